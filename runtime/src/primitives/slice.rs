//! Runs of consecutive cells.

use super::axis::{Axis, Runs, copy_runs};
use crate::{Array, Range, Result, Value, fail};

/// The cell at an index from 0, which exists.
#[inline]
pub fn cell(x: &Array, index: usize) -> Result<Value> {
    if x.rank() == 1 {
        Ok(x.item(index))
    } else {
        x.view(index * (x.len() / x.tally()), x.cell_shape()).map(Value::Array)
    }
}

pub fn first(x: Value) -> Result<Value> {
    match x {
        _ if x.tally() == 0 => fail!("empty", "an array with no cells has no first one"),
        Value::Range(range) => Ok(Value::Int(range.start)),
        x => cell(&x.into_cells()?, 0),
    }
}

pub fn take(n: Value, x: Value) -> Result<Value> {
    take_along(0, n, x)
}

pub fn drop(n: Value, x: Value) -> Result<Value> {
    drop_along(0, n, x)
}

fn length_along(axis: usize, x: &Value) -> usize {
    x.shape().get(axis).copied().unwrap_or(1)
}

pub fn take_along(axis: usize, n: Value, x: Value) -> Result<Value> {
    let (n, len) = (n.as_int()?, length_along(axis, &x));
    let count = n.unsigned_abs() as usize;
    if count <= len {
        return slices(axis, x, if n < 0 { len - count } else { 0 }, count);
    }
    let x = x.into_cells()?;
    let shape = Axis::replaced(x.shape(), axis, &[count]);
    if shape.contains(&0) {
        return x.empty_like(&shape).map(Value::Array);
    }
    let fill = match x.iter().next() {
        Some(Value::Int(_)) => Value::Int(0),
        Some(Value::Float(_)) => Value::Float(0.0),
        Some(Value::Char(_)) => Value::Char(' '),
        Some(item) => {
            fail!("empty", "cannot take {count} of {len}: there is nothing to pad {} with", item.description())
        }
        None => fail!("empty", "cannot take {count} from an array with no items"),
    };
    let mut padded = Array::filled_as(x.storage(), &shape, fill)?;
    let along = Axis::of(x.shape(), axis);
    let to = Runs { start: if n < 0 { (count - len) * along.inner } else { 0 }, step: count * along.inner };
    copy_runs(&mut padded, to, &x, Runs { start: 0, step: along.block() }, along.block(), along.outer);
    Ok(padded.into())
}

pub fn drop_along(axis: usize, n: Value, x: Value) -> Result<Value> {
    let (n, len) = (n.as_int()?, length_along(axis, &x));
    let dropped = len.min(n.unsigned_abs() as usize);
    slices(axis, x, if n < 0 { 0 } else { dropped }, len - dropped)
}

/// `count` slices from `start` on, all of which exist.
pub(super) fn slices(axis: usize, x: Value, start: usize, count: usize) -> Result<Value> {
    if let Value::Range(range) = &x {
        return Range { start: range.at(start), step: range.step, len: count }.into_value();
    }
    let x = x.into_cells()?;
    let (along, shape) = (Axis::of(x.shape(), axis), Axis::replaced(x.shape(), axis, &[count]));
    if count == 0 || x.is_empty() {
        return x.empty_like(&shape).map(Value::Array);
    }
    if along.outer == 1 || count == along.len {
        return x.into_view(start * along.inner, &shape).map(Value::Array);
    }
    let (mut result, run) = (Array::blank(x.storage(), &shape)?, count * along.inner);
    let from = Runs { start: start * along.inner, step: along.block() };
    copy_runs(&mut result, Runs { start: 0, step: run }, &x, from, run, along.outer);
    Ok(result.into())
}
