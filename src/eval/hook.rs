//! How the evaluator offers work to a compiler.
//!
//! A hook either does the whole of the work offered, with its effects, or declines and leaves no trace
//! (see [`Host::rewind`]). It never fails and never calls back: every error comes from the evaluator.

use std::time::Duration;

use xtl_runtime::system::Host;
use xtl_runtime::{Span, Value};

use crate::core::ir::{Expr, FunctionId, Program, TopStatement};

/// What a hook may read and change.
pub struct Context<'a> {
    pub program: &'a Program,
    /// By `GlobalId`; `None` before the definition has run, and once released.
    pub globals: &'a mut [Option<Value>],
    pub host: &'a mut Host,
}

/// A hook's answer to the offer of a call.
pub enum Offer {
    Done(Value),
    Declined,
    /// The evaluator runs the call, and offers each statement's expression to [`Hook::expression`].
    Piecewise,
}

pub trait Hook {
    /// Offered the rest of the top level before each statement. Gives how many statements it ran,
    /// printing and defining as they say; the evaluator then applies their releases.
    fn statements(&mut self, cx: Context<'_>, statements: &[TopStatement]) -> usize;

    /// Offered every call of a closure that has all its arguments, tail calls too. The argument for a
    /// lazy parameter is a thunk, or a plain value if there was nothing to delay.
    fn call(&mut self, cx: Context<'_>, function: FunctionId, captures: &[Value], args: &[Value]) -> Offer;

    /// Offered, in a [`Offer::Piecewise`] call, the expression of each binding, guard and result; of an
    /// assignment, the value written. A slot that is unset or moved from holds the unit value.
    fn expression(
        &mut self,
        cx: Context<'_>,
        function: FunctionId,
        expr: &Expr,
        frame: &[Value],
        captures: &[Value],
    ) -> Option<Value>;

    /// Offered a higher-order or subscripted built-in, with any arguments it holds, and its last ones.
    fn builtin(&mut self, cx: Context<'_>, function: &Value, args: &[Value], span: Span) -> Option<Value>;

    /// The time spent compiling so far, which a profile keeps apart.
    fn compile_time(&self) -> Duration;
}
