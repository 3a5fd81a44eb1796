//! The functions that apply item by item.

mod kernel;
mod monadic;
mod op;
mod pairing;

pub(crate) use kernel::{Lane, Stop, TILE, small_whole, widening};
pub use op::{
    BinaryOp, ROUNDING_LIMIT, TOLERANCE, UnaryOp, float_pow, floor_div, floor_mod, int_pow, near, whole_to_int,
};
pub(crate) use pairing::{Operand, Spread, pair, paired_shape};

use crate::{Result, Value};

#[inline]
pub fn unary(op: UnaryOp, x: Value) -> Result<Value> {
    if x.is_scalar() { unary_scalar(op, &x) } else { monadic::map(op, x) }
}

#[inline]
pub fn binary(op: BinaryOp, x: Value, y: Value) -> Result<Value> {
    if x.is_scalar() && y.is_scalar() { binary_scalars(op, &x, &y) } else { pairing::zip(op, x, y) }
}

fn unary_scalar(op: UnaryOp, x: &Value) -> Result<Value> {
    let on_float = |x| match op {
        UnaryOp::Floor | UnaryOp::Ceiling => op.on_float(x).and_then(whole_to_int).map(Value::Int),
        _ => op.on_float(x).map(Value::Float),
    };
    let result = match *x {
        Value::Int(n) if op.keeps_ints() => op.on_int(n).map(Value::Int),
        Value::Int(n) => on_float(n as f64),
        Value::Float(x) => on_float(x),
        _ => None,
    };
    result.ok_or_else(|| op.failure(x))
}

fn binary_scalars(op: BinaryOp, x: &Value, y: &Value) -> Result<Value> {
    use Value::{Boxed, Char, Float, Int, Opaque};
    let on_floats = |x, y| if op.is_test() { Some(op.test_floats(x, y).into()) } else { op.on_floats(x, y).map(Float) };
    let result = match (x, y) {
        (&Int(x), &Int(y)) if op.keeps_ints() => op.on_ints(x, y).map(Int),
        (&Float(x), &Float(y)) => on_floats(x, y),
        (Int(_) | Float(_), Int(_) | Float(_)) => on_floats(x.as_float()?, y.as_float()?),
        (Char(x), Char(y)) if op.is_comparison() => Some(op.compare(x, y).into()),
        (Boxed(_), Boxed(_)) | (Opaque(_), Opaque(_)) if matches!(op, BinaryOp::Equal | BinaryOp::NotEqual) => {
            Some((x.matches(y) == (op == BinaryOp::Equal)).into())
        }
        _ => None,
    };
    result.ok_or_else(|| op.failure(x, y))
}

/// Evaluates `$body` with `$op` as a constant for each operation listed, so that those get loops of their own.
/// The others share one version, or take the `else`.
macro_rules! specialise {
    ($op:ident: $type:ident in [$($variant:ident),*] => $body:expr) => {
        $crate::scalar::specialise!($op: $type in [$($variant),*] => $body, else { let $op = || $op; $body })
    };
    ($op:ident: $type:ident in [$($variant:ident),*] => $body:expr, else $otherwise:expr) => {
        match $op {
            $($type::$variant => {
                let $op = || $type::$variant;
                $body
            })*
            _ => $otherwise,
        }
    };
}
pub(crate) use specialise;
