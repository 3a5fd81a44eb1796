//! Reductions, scans and windows, as the calls that define them.

use std::mem::take;

use super::{binary_op, prefixes, scalar_count, windows};
use crate::error::shape_text;
use crate::primitives::{Axis, cell, stack};
use crate::scalar::BinaryOp;
use crate::{Array, Context, Error, Function, Range, Result, Storage, Value, fail};

/// An array of the identity of a function.
pub fn identities(function: &Function, float: bool, shape: &[usize]) -> Result<Value> {
    let Some(identity) = binary_op(function).and_then(|op| op.identity(float)) else {
        let name = function.as_builtin().map_or("this function", |builtin| builtin.name());
        let error = Error::new("no-identity", format!("there is nothing to reduce, and {name} has no identity"));
        return Err(error.with_note("only + - * / & | = != have one"));
    };
    Array::filled(shape, identity).map(Value::from)
}

/// Folds the cells at these indices, which start from the rightmost. There is at least one.
pub fn fold(
    context: &mut dyn Context,
    function: &Function,
    x: &Array,
    mut indices: impl Iterator<Item = usize>,
) -> Result<Value> {
    let last = cell(x, indices.next().unwrap_or(0))?;
    indices.try_fold(last, |folded, index| function.apply2(context, cell(x, index)?, folded))
}

pub fn reduce(context: &mut dyn Context, args: &mut [Value], float: bool) -> Result<Value> {
    let x = take(&mut args[1]);
    let function = args[0].as_function()?;
    if let (Value::Range(range), Some(BinaryOp::Add)) = (&x, binary_op(function)) {
        return sum_range(range);
    }
    let x = x.into_cells()?;
    if x.tally() == 0 {
        return identities(function, float, x.cell_shape());
    }
    match reduce_directly(function, &x, 0)? {
        Some(result) => Ok(result),
        None => fold(context, function, &x, (0..x.tally()).rev()),
    }
}

/// The result of a reduction along any axis, if it can be had without calls.
pub fn reduce_directly(function: &Function, x: &Array, axis: usize) -> Result<Option<Value>> {
    let Some(op) = binary_op(function) else { return Ok(None) };
    let shape = Axis::replaced(x.shape(), axis, &[]);
    if shape.contains(&0) && x.shape()[axis] > 0 {
        return x.empty_like(&shape).map(|empty| Some(empty.into()));
    }
    windows::fold(op, x, axis, x.shape()[axis] as i64, &shape)
}

#[inline(never)]
fn sum_range(range: &Range) -> Result<Value> {
    let sum_from =
        |index: usize| (i128::from(range.at(index)) + i128::from(range.last())) * (range.len - index) as i128 / 2;
    // The partial sums are most extreme where the items change sign.
    let crossing = i128::from(range.start).checked_div(-i128::from(range.step)).unwrap_or(0);
    let extremes = [0, crossing, crossing + 1].map(|index| sum_from(index.clamp(0, range.len as i128 - 1) as usize));
    if extremes.iter().any(|&sum| i64::try_from(sum).is_err()) {
        fail!("integer-overflow", "the sum of {} to {} does not fit in an Int", range.start, range.last());
    }
    Ok(Value::Int(extremes[0] as i64))
}

/// Stacks `count` results, of which there is at least one.
#[inline(always)]
fn stacked(count: usize, mut result: impl FnMut(usize) -> Result<Value>) -> Result<Array> {
    let mut results = Array::blank(Storage::Values, &[count])?;
    for (index, slot) in results.items_mut().iter_mut().enumerate() {
        *slot = result(index)?;
    }
    stack(results.items())
}

pub fn scan(context: &mut dyn Context, args: &mut [Value], _: bool) -> Result<Value> {
    let x = take(&mut args[1]);
    if x.is_scalar() || x.tally() == 0 {
        return Ok(x);
    }
    let (function, x) = (args[0].as_function()?, x.into_array()?);
    if let Some(result) = scan_directly(function, &x, 0)? {
        return Ok(result);
    }
    let scanned = stacked(x.tally(), |last| {
        context.poll_interrupt()?;
        let folded = fold(context, function, &x, (0..=last).rev())?;
        if folded.shape() == x.cell_shape() { Ok(folded) } else { not_a_cell(x.cell_shape(), folded.shape()) }
    });
    scanned.map(Value::Array)
}

#[cold]
#[inline(never)]
fn not_a_cell(cell: &[usize], found: &[usize]) -> Result<Value> {
    let (cell, found) = (shape_text(cell), shape_text(found));
    fail!("shape-mismatch", "a scan's results must have the shape of a cell, {cell}, but one has {found}");
}

pub fn scan_directly(function: &Function, x: &Array, axis: usize) -> Result<Option<Value>> {
    binary_op(function).map_or(Ok(None), |op| prefixes::fold(op, x, axis))
}

pub fn n_wise(context: &mut dyn Context, args: &mut [Value], float: bool) -> Result<Value> {
    let (n, x) = (scalar_count(&args[1])?, take(&mut args[2]).into_cells()?);
    let (function, width) = (args[0].as_function()?, n.unsigned_abs() as usize);
    if let Some(result) = n_wise_without_calls(function, n, &x, float)? {
        return Ok(result);
    }
    let index = |first: usize, step: usize| if n < 0 { first + step } else { first + width - 1 - step };
    let window = |first| fold(context, function, &x, (0..width).map(|step| index(first, step)));
    stacked(x.tally() + 1 - width, window).map(Value::Array)
}

#[inline(never)]
fn n_wise_without_calls(function: &Function, n: i64, x: &Array, float: bool) -> Result<Option<Value>> {
    let width = n.unsigned_abs() as usize;
    let Some(count) = (x.tally() + 1).checked_sub(width) else {
        fail!("length", "a window of {width} is too long for {} cells", x.tally());
    };
    let shape = Axis::replaced(x.shape(), 0, &[count]);
    match (width, count) {
        (0, _) => identities(function, float, &shape).map(Some),
        (_, 0) => Ok(Some(Array::blank(Storage::I8, &shape)?.into())),
        _ => n_wise_directly(function, n, x, 0),
    }
}

pub fn n_wise_directly(function: &Function, n: i64, x: &Array, axis: usize) -> Result<Option<Value>> {
    let (Some(op), Some(spare)) = (binary_op(function), x.shape()[axis].checked_sub(n.unsigned_abs() as usize)) else {
        return Ok(None);
    };
    windows::fold(op, x, axis, n, &Axis::replaced(x.shape(), axis, &[spare + 1]))
}
