//! The functions that apply item by item.

mod op;

pub use op::{
    BinaryOp, ROUNDING_LIMIT, TOLERANCE, UnaryOp, float_pow, floor_div, floor_mod, int_pow, near, whole_to_int,
};

use crate::{Result, Value};

pub fn unary(op: UnaryOp, x: Value) -> Result<Value> {
    Err(op.failure(&x))
}

pub fn binary(op: BinaryOp, x: Value, y: Value) -> Result<Value> {
    Err(op.failure(&x, &y))
}
