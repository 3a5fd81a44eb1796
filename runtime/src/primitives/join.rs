//! Joining arrays along an axis.

use super::axis::{Axis, Runs, copy_runs};
use crate::error::shape_text;
use crate::{Array, Error, Result, Shape, Value};

pub fn cat(x: Value, y: Value) -> Result<Value> {
    match (x, y) {
        (Value::Array(x), Value::Array(y))
            if !x.is_empty() && !y.is_empty() && x.cell_shape().iter().eq(y.cell_shape()) =>
        {
            let (left, right) = (x.tally(), y.tally());
            if left >= right { x.joined(&y, right, false) } else { y.joined(&x, left, true) }.map(Value::Array)
        }
        (x, y) => cat_along(0, x, y),
    }
}

/// The axis is one of the argument of higher rank.
pub fn cat_along(axis: usize, x: Value, y: Value) -> Result<Value> {
    let (x, y) = (x.into_array()?, y.into_array()?);
    let mut shape = Shape::from_slice(if x.rank() >= y.rank() { x.shape() } else { y.shape() });
    if shape.is_empty() {
        shape.push(1);
    }
    let (Some(left), Some(right)) = (slice_count(axis, x.shape(), &shape), slice_count(axis, y.shape(), &shape)) else {
        return Err(mismatch(&x, &y));
    };
    let (x, y) = (as_slices(axis, x, &mut shape)?, as_slices(axis, y, &mut shape)?);
    shape[axis] = left.saturating_add(right);
    let Axis { outer, inner, .. } = Axis::of(&shape, axis);
    let joined = if x.is_empty() || y.is_empty() {
        if x.is_empty() { y } else { x }.reshaped(&shape)?
    } else if axis == 0 && x.rank() == shape.len() && (left >= right || y.rank() < shape.len()) {
        x.joined(&y, right, false)?
    } else if axis == 0 && y.rank() == shape.len() {
        y.joined(&x, left, true)?
    } else {
        let mut joined = Array::blank(x.storage().common(y.storage()), &shape)?;
        for (part, start, count) in [(x, 0, left * inner), (y, left * inner, right * inner)] {
            let (part, to) = (part.to_storage(joined.storage())?, Runs { start, step: shape[axis] * inner });
            copy_runs(&mut joined, to, &part, Runs { start: 0, step: count }, count, outer);
        }
        joined
    };
    Ok(Value::Array(joined))
}

#[cold]
fn mismatch(x: &Array, y: &Array) -> Error {
    Error::new(
        "shape-mismatch",
        format!("cannot join the shapes {} and {}", shape_text(x.shape()), shape_text(y.shape())),
    )
}

/// How many slices an argument adds to an array like `whole`, if it fits.
#[inline]
fn slice_count(axis: usize, part: &[usize], whole: &[usize]) -> Option<usize> {
    let (before, after) = (&whole[..axis], &whole[axis + 1..]);
    let agrees = |skipped: usize| part[..axis].iter().eq(before) && part[axis + skipped..].iter().eq(after);
    match whole.len() - part.len() {
        _ if part.is_empty() => Some(1),
        0 => agrees(1).then(|| part[axis]),
        1 => agrees(0).then_some(1),
        _ => None,
    }
}

/// Spreads a scalar over one slice.
#[inline]
fn as_slices(axis: usize, part: Array, shape: &mut Shape) -> Result<Array> {
    if part.rank() > 0 || shape.len() == 1 {
        return Ok(part);
    }
    shape[axis] = 1;
    Array::filled(shape, part.item(0))
}

/// One or more values along a new first axis, if they have one shape.
pub fn stack(cells: &[Value]) -> Result<Array> {
    let cell_shape = cells[0].shape();
    if let Some(other) = cells.iter().find(|cell| cell.shape() != cell_shape) {
        let (first, other) = (shape_text(cell_shape), shape_text(other.shape()));
        return Err(Error::new("shape-mismatch", format!("the results differ in shape: {first} and {other}")));
    }
    super::mix_contents(&[cells.len()], &|index| &cells[index])
}
