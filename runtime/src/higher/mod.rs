//! The built-ins that take functions, and axis subscripts.
//!
//! Each is defined by the calls it makes. When its operand is a scalar built-in it first tries a loop that
//! makes none; if an item fails there, the definition runs and raises the right error.
//!
//! A recursion can pass through any of these two million times, so whatever calls no function is kept out of line,
//! and out of the frames that wait.

mod each;
mod inner;
mod prefixes;
mod reduce;
mod subscript;
mod windows;

use std::mem::take;

pub use each::{each, each_pair, map, rank, table};
pub use inner::{inner, matrix_product};
pub use reduce::{n_wise, reduce, scan};
pub use subscript::subscripted;

use crate::scalar::BinaryOp;
use crate::{Context, Entry, Function, Result, Value, fail};

/// The scalar built-in of two arguments that a function is.
fn binary_op(function: &Function) -> Option<BinaryOp> {
    if let Entry::Binary(op) = function.as_builtin()?.entry() { Some(op) } else { None }
}

/// The left argument of `n_wise`, `r_ank` or `p_ower`.
fn scalar_count(count: &Value) -> Result<i64> {
    if !count.is_scalar() {
        fail!(
            "domain",
            "the count must be a single Int, found an array of shape {}",
            crate::error::shape_text(count.shape())
        );
    }
    count.as_int()
}

pub fn power(context: &mut dyn Context, args: &mut [Value], _: bool) -> Result<Value> {
    let (mut state, count) = (take(&mut args[2]), scalar_count(&args[1])?);
    if count < 0 {
        fail!("domain", "a function cannot be applied {count} times");
    }
    let step = args[0].as_function()?;
    for _ in 0..count {
        context.poll_interrupt()?;
        state = step.apply(context, state)?;
    }
    Ok(state)
}

pub fn compose(context: &mut dyn Context, args: &mut [Value], _: bool) -> Result<Value> {
    let x = take(&mut args[2]);
    let halfway = args[0].as_function()?.apply(context, x)?;
    args[1].as_function()?.apply(context, halfway)
}

pub fn swap(context: &mut dyn Context, args: &mut [Value], _: bool) -> Result<Value> {
    let (x, y) = (take(&mut args[1]), take(&mut args[2]));
    args[0].as_function()?.apply2(context, y, x)
}
