//! The one-argument scalar functions over arrays.

use std::sync::atomic::{AtomicBool, Ordering};

use super::{BinaryOp, ROUNDING_LIMIT, UnaryOp, binary, specialise, unary_scalar};
use crate::simd::widest;
use crate::{Array, Result, Storage, Value, parallel};

/// The items that make a call of the maths library on each worth a thread.
const THREADED: usize = 2048;

pub fn map(op: UnaryOp, x: Value) -> Result<Value> {
    let array = x.into_array()?;
    let whole = || Value::Array(array.clone());
    let outcome = match (op, array.storage()) {
        _ if array.is_empty() => return Ok(array.into()),
        (_, Storage::Char | Storage::Values) => None,
        (UnaryOp::Float, _) => return whole().into_floats().map(Value::Array),
        (UnaryOp::Floor | UnaryOp::Ceiling, Storage::F64) => round(op, &array)?,
        (UnaryOp::Floor | UnaryOp::Ceiling, _) => return Ok(array.into()),
        (_, storage) if storage == Storage::F64 || !op.keeps_ints() => map_floats(op, &whole().into_floats()?)?,
        (UnaryOp::Not, _) if !array.is_mask() => None,
        (UnaryOp::Not, _) => return binary(BinaryOp::Equal, Value::Int(0), whole()),
        _ => match binary(BinaryOp::Subtract, Value::Int(0), whole()) {
            Ok(negated) if op == UnaryOp::Abs => return binary(BinaryOp::Max, negated, whole()),
            negated => negated.ok(),
        },
    };
    if let Some(result) = outcome {
        return Ok(result);
    }
    Array::collect(array.shape(), |index| unary_scalar(op, &array.item(index))).map(Value::Array)
}

/// `None` if an item fails.
fn map_floats(op: UnaryOp, x: &Array) -> Result<Option<Value>> {
    #[inline(always)]
    fn each(x: &[f64], out: &mut [f64], op: impl Fn() -> UnaryOp) -> bool {
        let mut valid = true;
        for (slot, &x) in out.iter_mut().zip(x) {
            let result = op().on_float(x);
            *slot = result.unwrap_or(0.0);
            valid &= result.is_some();
        }
        valid
    }
    let (items, mut result) = (x.items::<f64>(), Array::blank(Storage::F64, x.shape())?);
    let out = result.items_mut::<f64>();
    let valid = specialise!(op: UnaryOp in [Neg, Abs, Sqrt] => widest!(each(items, out, op)), else {
        let valid = AtomicBool::new(true);
        parallel::for_chunks(out, THREADED / 2, &|start, out| {
            if !specialise!(op: UnaryOp in [Exp, Log, Sin, Cos] => each(&items[start..], out, op)) {
                valid.store(false, Ordering::Relaxed);
            }
        });
        valid.into_inner()
    });
    Ok(valid.then(|| result.into()))
}

/// `None` if an item fails.
fn round(op: UnaryOp, x: &Array) -> Result<Option<Value>> {
    let items = x.items::<f64>();
    // Magnitudes order as their bits do, with NaN above all.
    let largest = f64::from_bits(widest!(items.iter().fold(0, |largest, x| x.abs().to_bits().max(largest))));
    if largest.is_nan() || largest >= ROUNDING_LIMIT {
        return Ok(None);
    }
    let whole = move |x: f64| if op == UnaryOp::Floor { x.floor() } else { x.ceil() };
    let result = if largest < f64::from(i32::MAX) {
        let narrow = |out: &mut [i32]| {
            widest! {
                for (slot, &x) in out.iter_mut().zip(items) {
                    *slot = super::kernel::small_whole(whole(x)) as i32;
                }
            }
        };
        Array::build(x.shape(), narrow)?
    } else {
        Array::build(x.shape(), |out: &mut [i64]| {
            widest!(out.iter_mut().zip(items).for_each(|(slot, &x)| *slot = whole(x) as i64))
        })?
    };
    Ok(Some(result.into()))
}
