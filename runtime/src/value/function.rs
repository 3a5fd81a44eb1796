//! Function values, as plain data that either engine can inspect and build.

use std::ops::Deref;
use std::rc::Rc;

use smallvec::SmallVec;

use crate::{Builtin, Shared, Value};

#[derive(Clone, Debug)]
#[repr(transparent)]
pub struct Function(pub(super) Shared<FunctionData>);

#[derive(Clone, Debug)]
pub struct FunctionData {
    pub callee: Callee,
    /// Those supplied so far, in order: always fewer than the callee takes.
    pub args: SmallVec<[Value; 2]>,
}

#[derive(Clone, Debug)]
pub enum Callee {
    /// `float` says that the result's items are Floats, which decides an empty reduction's identity.
    Builtin { builtin: Builtin, float: bool },
    /// `code` is the evaluator's number for the lambda.
    Closure { code: u32, captures: Rc<[Value]> },
    /// Axes count from 1.
    Subscript { function: Function, axes: Rc<[u8]>, arity: usize },
    /// `e_ach` waiting for its second array.
    Each(Waiting),
}

/// What `e_ach` has made of its first array.
#[derive(Clone, Debug)]
pub enum Waiting {
    /// A function for each item.
    Functions(Value),
    /// Nothing yet, since the operand does nothing until it has both items.
    Items { operand: Function, left: Value },
}

impl Function {
    #[inline]
    pub fn new(callee: Callee) -> Function {
        Function::partial(callee, SmallVec::new())
    }

    #[inline]
    pub fn partial(callee: Callee, args: SmallVec<[Value; 2]>) -> Function {
        Function(Shared::new(FunctionData { callee, args }))
    }

    pub fn builtin(builtin: Builtin, float: bool) -> Function {
        Function::new(Callee::Builtin { builtin, float })
    }

    #[inline]
    pub fn closure(code: u32, captures: Rc<[Value]>) -> Function {
        Function::new(Callee::Closure { code, captures })
    }

    /// The built-in that this is, if it has had no arguments.
    #[inline]
    pub fn as_builtin(&self) -> Option<Builtin> {
        match self.callee {
            Callee::Builtin { builtin, .. } if self.args.is_empty() => Some(builtin),
            _ => None,
        }
    }

    /// This function with one more argument, which is not its last.
    #[inline]
    pub fn with_arg(mut self, arg: Value) -> Function {
        if let Some(data) = self.0.get_mut() {
            data.args.push(arg);
            return self;
        }
        Function::partial(self.callee.clone(), self.args.iter().cloned().chain([arg]).collect())
    }

    /// The arguments supplied so far, moved out if nothing else holds the function, so that arrays among them
    /// keep a single owner.
    #[inline]
    pub fn take_args(&mut self) -> SmallVec<[Value; 2]> {
        match self.0.get_mut() {
            Some(data) => std::mem::take(&mut data.args),
            None => self.args.clone(),
        }
    }

    pub fn ptr_eq(&self, other: &Function) -> bool {
        self.0.ptr_eq(&other.0)
    }
}

impl Deref for Function {
    type Target = FunctionData;

    #[inline]
    fn deref(&self) -> &FunctionData {
        &self.0
    }
}
