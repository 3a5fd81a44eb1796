//! The least engine that can call built-ins.

use xtl_runtime::system::Host;
use xtl_runtime::{Builtin, Callee, Context, Function, Result, Value};

use crate::arrays::{Outcome, outcome};

/// Its closures take two arguments and pass them to the function that they capture.
struct Engine(Host);

impl Context for Engine {
    fn host(&mut self) -> &mut Host {
        &mut self.0
    }

    fn apply_closure(&mut self, closure: &Function, arg: Value) -> Result<Value> {
        match (&closure.callee, &closure.args[..]) {
            (Callee::Closure { captures, .. }, [left]) => captures[0].as_function()?.apply2(self, left.clone(), arg),
            _ => Ok(closure.clone().with_arg(arg).into()),
        }
    }

    fn closure_arity(&self, _: u32) -> usize {
        2
    }

    fn poll_interrupt(&mut self) -> Result<()> {
        Ok(())
    }

    fn call_special(&mut self, builtin: Builtin, _: &mut [Value]) -> Result<Value> {
        panic!("{} needs the evaluator", builtin.name())
    }

    fn as_dyn(&mut self) -> &mut dyn Context {
        self
    }
}

pub fn function(name: &str) -> Value {
    Function::builtin(Builtin::from_name(name).unwrap(), false).into()
}

/// A built-in inside a closure, where no fast path can see it.
pub fn hidden(name: &str) -> Value {
    Function::closure(0, [function(name)].into()).into()
}

pub fn call<const N: usize>(function: Value, mut args: [Value; N]) -> Outcome {
    outcome(function.as_function().unwrap().apply_all(&mut Engine(Host::standard()), &mut args))
}

/// Calls a function along an axis, counted from 0.
pub fn along<const N: usize>(axis: usize, function: Value, args: [Value; N]) -> Outcome {
    let (function, axes) = (function.into_function().unwrap(), [axis as u8 + 1].into());
    call(Function::new(Callee::Subscript { function, axes, arity: N }).into(), args)
}
