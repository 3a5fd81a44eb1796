//! Reading shapes, and making arrays of a given one.

use crate::error::shape_text;
use crate::storage::item_count;
use crate::{Array, Int, Range, Result, Shape, Storage, Value, by_int, fail};

fn refuse_tuple(x: &Value) -> Result<()> {
    if let Value::Tuple(_) = x { Err(x.mismatch("type", "an array")) } else { Ok(()) }
}

pub fn shape(x: Value) -> Result<Value> {
    refuse_tuple(&x)?;
    let longest = x.shape().iter().copied().max().unwrap_or(0);
    by_int!(Storage::for_ints(0, longest as i64), T => Array::build(&[x.rank()], |out: &mut [T]| {
        out.iter_mut().zip(x.shape()).for_each(|(slot, &length)| *slot = T::truncate(length as i64));
    }))
    .map(Value::Array)
}

pub fn tally(x: Value) -> Result<Value> {
    refuse_tuple(&x).map(|()| Value::Int(x.tally() as i64))
}

pub fn range(n: Value) -> Result<Value> {
    count_from(1, &n)
}

pub fn offsets(n: Value) -> Result<Value> {
    count_from(0, &n)
}

fn count_from(start: i64, n: &Value) -> Result<Value> {
    Range { start, step: 1, len: length(n.as_int()?)? }.into_value()
}

#[inline]
fn length(n: i64) -> Result<usize> {
    let Ok(length) = usize::try_from(n) else { fail!("domain", "a length cannot be negative, found {n}") };
    Ok(length)
}

pub fn ravel(x: Value) -> Result<Value> {
    if x.rank() == 1 {
        return item_count(x.shape()).map(|_| x);
    }
    let len = x.item_count();
    x.into_cells()?.reshaped(&[len]).map(Value::Array)
}

pub fn reshape(lengths: Value, x: Value) -> Result<Value> {
    let mut shape = Shape::new();
    match lengths {
        Value::Int(n) => shape.push(length(n)?),
        lengths => lengths.into_ints()?.ints().try_for_each(|n| length(n).map(|n| shape.push(n)))?,
    }
    let len = item_count(&shape)?;
    let x = match x {
        Value::Range(range) if len < range.len => Range { len, ..*range }.to_array()?,
        x => x.into_array()?,
    };
    if len <= x.len() {
        return x.into_view(0, &shape).map(Value::from);
    }
    if x.is_empty() {
        fail!("empty", "there are no items to fill the shape {} with", shape_text(&shape));
    }
    if x.len() == 1 {
        return Array::filled(&shape, x.item(0)).map(Value::from);
    }
    let mut result = Array::blank(x.storage(), &shape)?;
    result.cycle_from(&x, 0, len);
    Ok(result.into())
}

pub fn require_shape(lengths: Value, x: Value) -> Result<Value> {
    let lengths = lengths.into_ints()?;
    if !lengths.ints().eq(x.shape().iter().map(|&length| length as i64)) {
        let required = if lengths.is_empty() { shape_text(&[]) } else { ravel(lengths.into())?.to_string() };
        fail!("shape-mismatch", "expected the shape {required}, found {}", shape_text(x.shape()));
    }
    Ok(x)
}
