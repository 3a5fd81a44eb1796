//! Supplying arguments to every kind of function but closures.

use std::mem::take;

use super::{Builtin, Entry};
use crate::system::Host;
use crate::{Callee, Function, Result, Value, higher, scalar};

/// What the runtime needs from an engine.
pub trait Context {
    fn host(&mut self) -> &mut Host;

    /// Gives a closure one more argument.
    fn apply_closure(&mut self, closure: &Function, arg: Value) -> Result<Value>;

    /// Gives a closure `left` and then the result `right`.
    fn apply_closure2(&mut self, closure: &Function, left: Value, right: Value) -> Result<Value> {
        let partial = self.apply_closure(closure, left)?.into_function()?;
        partial.apply_once(self.as_dyn(), right)
    }

    /// The number of parameters of the lambda with this code.
    fn closure_arity(&self, code: u32) -> usize;

    /// Fails if the program has been asked to stop. Loops that may call only built-ins ask on each round.
    fn poll_interrupt(&mut self) -> Result<()>;

    /// Runs an operand that is no closure. Operands can be nested to any depth, so an engine finds stack here.
    fn call_operand(&mut self, callee: &Callee, args: &mut [Value]) -> Result<Value> {
        callee.call(self.as_dyn(), args)
    }

    /// Runs a built-in whose entry is `Entry::Special`.
    fn call_special(&mut self, builtin: Builtin, args: &mut [Value]) -> Result<Value>;

    fn as_dyn(&mut self) -> &mut dyn Context;
}

impl Builtin {
    /// Runs the built-in on all its arguments, which it may take. `float` is as in `Callee::Builtin`.
    #[inline]
    pub fn call(self, context: &mut dyn Context, float: bool, args: &mut [Value]) -> Result<Value> {
        match self.entry() {
            Entry::Unary(op) => scalar::unary(op, take(&mut args[0])),
            Entry::Binary(op) => scalar::binary(op, take(&mut args[0]), take(&mut args[1])),
            Entry::Monadic(run) => run(take(&mut args[0])),
            Entry::Dyadic(run) => run(take(&mut args[0]), take(&mut args[1])),
            Entry::Typed(run) => run(take(&mut args[0]), take(&mut args[1]), float),
            Entry::Hosted(run) => run(context.host(), args),
            Entry::Higher(run) => run(context, args, float),
            Entry::Special => context.call_special(self, args),
        }
    }

    /// Whether it needs nothing but its arguments, so that any thread can run it.
    pub fn stands_alone(self) -> bool {
        !matches!(self.entry(), Entry::Hosted(_) | Entry::Higher(_) | Entry::Special)
    }
}

impl Function {
    /// How many more arguments it takes before it runs.
    #[inline]
    pub fn missing_args(&self, context: &dyn Context) -> usize {
        let arity = match self.callee {
            Callee::Builtin { builtin, .. } => builtin.arity(),
            Callee::Closure { code, .. } => context.closure_arity(code),
            Callee::Subscript { arity, .. } => arity,
            Callee::Each(_) => 1,
        };
        arity.saturating_sub(self.args.len())
    }

    /// Supplies one argument.
    #[inline(always)]
    pub fn apply(&self, context: &mut dyn Context, arg: Value) -> Result<Value> {
        match self.callee {
            Callee::Closure { .. } => context.apply_closure(self, arg),
            _ => self.apply_operand(context, arg),
        }
    }

    /// Out of line, like `apply_operand2`, so that a call of a closure does not wait under its frame.
    #[inline(never)]
    fn apply_operand(&self, context: &mut dyn Context, arg: Value) -> Result<Value> {
        match self.callee {
            Callee::Builtin { builtin, float } if builtin.arity() == 1 => builtin.call(context, float, &mut [arg]),
            _ => self.clone().apply_once(context, arg),
        }
    }

    /// Supplies one argument to a function that the caller has no more use for.
    pub fn apply_once(mut self, context: &mut dyn Context, arg: Value) -> Result<Value> {
        if let Callee::Closure { .. } = self.callee {
            return context.apply_closure(&self, arg);
        }
        if self.missing_args(context) > 1 {
            return Ok(self.with_arg(arg).into());
        }
        let mut args = self.take_args();
        args.push(arg);
        context.call_operand(&self.callee, &mut args)
    }

    /// Supplies `left` and then `right`.
    #[inline(always)]
    pub fn apply2(&self, context: &mut dyn Context, left: Value, right: Value) -> Result<Value> {
        match self.callee {
            Callee::Closure { .. } => context.apply_closure2(self, left, right),
            _ => self.apply_operand2(context, left, right),
        }
    }

    #[inline(never)]
    fn apply_operand2(&self, context: &mut dyn Context, left: Value, right: Value) -> Result<Value> {
        match (&self.args[..], self.missing_args(context)) {
            ([], 2) => context.call_operand(&self.callee, &mut [left, right]),
            ([first], 2) => context.call_operand(&self.callee, &mut [first.clone(), left, right]),
            _ => self.apply(context, left)?.into_function()?.apply_once(context, right),
        }
    }

    /// Supplies the arguments one after another.
    pub fn apply_all(&self, context: &mut dyn Context, args: &mut [Value]) -> Result<Value> {
        match args {
            [left, right] => self.apply2(context, take(left), take(right)),
            _ => args.iter_mut().try_fold(self.clone().into(), |function: Value, arg| {
                function.into_function()?.apply_once(context, take(arg))
            }),
        }
    }
}

impl Callee {
    /// Runs it on all its arguments, which it may take.
    #[inline]
    pub fn call(&self, context: &mut dyn Context, args: &mut [Value]) -> Result<Value> {
        match self {
            Callee::Builtin { builtin, float } => builtin.call(context, *float, args),
            Callee::Subscript { function, axes, .. } => higher::subscripted(context, function, axes, args),
            Callee::Each(waiting) => higher::each_pair(context, waiting, take(&mut args[0])),
            Callee::Closure { .. } => Function::new(self.clone()).apply_all(context, args),
        }
    }
}
