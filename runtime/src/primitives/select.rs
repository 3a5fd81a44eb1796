//! Reading and replacing the cells at given positions.

use super::axis::{Axis, copy_run, in_blocks};
use super::slice::{cell, slices};
use super::transpose::move_axis;
use crate::error::shape_text;
use crate::scalar::{BinaryOp, binary};
use crate::simd::prefetch;
use crate::{Array, Error, Int, Item, Range, Result, Storage, Value, by_int, by_width, fail};

#[cold]
fn outside(position: i64, len: usize) -> Error {
    let bounds = if len == 0 { "an array with no cells".to_owned() } else { format!("1 to {len}") };
    Error::new("index", format!("position {position} is outside {bounds}"))
}

/// The index from 0 of a position.
#[inline]
fn index(position: i64, len: usize) -> Result<usize> {
    let index = (position as usize).wrapping_sub(1);
    if index < len { Ok(index) } else { Err(outside(position, len)) }
}

fn checked_positions(positions: Value, len: usize) -> Result<Array> {
    let positions = positions.into_ints()?;
    if positions.min_max().is_some_and(|(min, max)| min < 1 || max as usize > len) {
        positions.ints().try_for_each(|position| index(position, len).map(|_| ()))?;
    }
    Ok(positions)
}

pub fn select(positions: Value, x: Value) -> Result<Value> {
    match (&positions, &x) {
        (&Value::Int(position), Value::Array(array)) => cell(array, index(position, array.tally())?),
        (_, Value::Range(range)) => select_in_range(positions, range),
        _ => select_along(0, positions, x),
    }
}

fn select_in_range(positions: Value, range: &Range) -> Result<Value> {
    if let Value::Range(inner) = &positions {
        let (first, _) = (index(inner.start, range.len)?, index(inner.last(), range.len)?);
        return Range { start: range.at(first), step: range.step.wrapping_mul(inner.step), len: inner.len }
            .into_value();
    }
    if let Value::Int(position) = positions {
        return Ok(Value::Int(range.at(index(position, range.len)?)));
    }
    let positions = checked_positions(positions, range.len)?;
    if let (1, Some(offset)) = (range.step, range.start.checked_sub(1)) {
        return binary(BinaryOp::Add, positions.into(), Value::Int(offset));
    }
    let items = Array::build(positions.shape(), |out: &mut [i64]| {
        out.iter_mut().zip(positions.ints()).for_each(|(slot, position)| *slot = range.at(position as usize - 1));
    })?;
    items.to_storage(range.storage()).map(Value::from)
}

/// The shape of the positions takes the place of the axis.
pub fn select_along(axis: usize, positions: Value, x: Value) -> Result<Value> {
    let x = x.into_cells()?;
    let len = x.shape()[axis];
    if let Value::Range(range) = &positions
        && let (1, Ok(start), Ok(_)) = (range.step, index(range.start, len), index(range.last(), len))
    {
        return slices(axis, x.into(), start, range.len);
    }
    gather(axis, &checked_positions(positions, len)?, &x).map(Value::from)
}

/// The slices at positions that are known to exist.
pub(super) fn gather(axis: usize, positions: &Array, x: &Array) -> Result<Array> {
    fn gather<P: Int, T: Item>(along: Axis, positions: &[P], items: &[T], out: &mut [T]) {
        let Axis { outer, inner, .. } = along;
        let unit = if outer == 1 { inner } else { positions.len() * inner };
        in_blocks(items, out, unit, &|items, first, out| {
            let (items, positions) =
                if outer == 1 { (items, &positions[first..]) } else { (&items[first * along.block()..], positions) };
            let index = |position: &P| position.wide() as usize - 1;
            if let ([position], 1) = (positions, inner) {
                return out
                    .iter_mut()
                    .zip(items[index(position)..].iter().step_by(along.len))
                    .for_each(|(slot, item)| slot.clone_from(item));
            }
            for (out, block) in out.chunks_mut(positions.len() * inner).zip(items.chunks(along.block())) {
                let indices = positions.iter().map(index);
                if inner == 1 {
                    out.iter_mut().zip(indices).for_each(|(slot, index)| slot.clone_from(&block[index]));
                } else {
                    out.chunks_mut(inner)
                        .zip(indices)
                        .for_each(|(slice, index)| copy_run(slice, &block[index * inner..][..inner]));
                }
            }
        });
    }
    let shape = Axis::replaced(x.shape(), axis, positions.shape());
    if positions.is_empty() || x.is_empty() {
        return x.empty_like(&shape);
    }
    let (mut result, along) = (Array::blank(x.storage(), &shape)?, Axis::of(x.shape(), axis));
    by_int!(positions.storage(), P => by_width!(x.storage(), T => {
        gather::<P, T>(along, positions.items(), x.items(), result.items_mut());
    }));
    Ok(result)
}

pub fn amend(x: Value, change: Value) -> Result<Value> {
    amend_along(0, x, change)
}

pub fn amend_along(axis: usize, x: Value, change: Value) -> Result<Value> {
    let (positions, cells) = match change {
        Value::Tuple(mut parts) if parts.len() == 2 => (parts.take_part(0), parts.take_part(1)),
        other => return Err(other.mismatch("type", "a pair of positions and cells")),
    };
    let x = x.into_cells()?;
    if let (1, &Value::Int(position), Value::Int(_) | Value::Float(_) | Value::Char(_) | Value::Boxed(_)) =
        (x.rank(), &positions, &cells)
    {
        let (index, storage) = (index(position, x.len())?, x.storage().common(Storage::of(&cells)));
        let mut x = x.into_unique(storage)?;
        x.set_item(index, cells);
        return Ok(Value::Array(x));
    }
    let (along, cell_shape) = (Axis::of(x.shape(), axis), Axis::replaced(x.shape(), axis, &[]));
    let one_for_all = cells.shape() == &cell_shape[..];
    if !one_for_all && cells.shape().split_first() != Some((&positions.item_count(), &cell_shape)) {
        let (count, cell, found) = (positions.item_count(), shape_text(&cell_shape), shape_text(cells.shape()));
        fail!(
            "shape-mismatch",
            "a_mend needs one cell of shape {cell}, or {count} such cells, but found the shape {found}"
        );
    }
    let positions = checked_positions(positions, along.len)?;
    if positions.is_empty() || x.is_empty() {
        return Ok(x.into());
    }
    let cells = if one_for_all || axis == 0 { cells } else { move_axis(cells, 0, axis)? }.into_array()?;
    let storage = x.storage().common(cells.storage());
    let (cells, mut x) = (cells.to_storage(storage)?, x.into_unique(storage)?);
    by_int!(positions.storage(), P => by_width!(storage, T => {
        scatter::<P, T>(along, positions.items(), cells.items(), one_for_all, x.items_mut());
    }));
    Ok(x.into())
}

fn scatter<P: Int, T: Item>(along: Axis, positions: &[P], cells: &[T], one_for_all: bool, items: &mut [T]) {
    let (inner, step) = (along.inner, if one_for_all { 0 } else { along.inner });
    for (block, cells) in items.chunks_mut(along.block()).zip(cells.chunks(cells.len() / along.outer)) {
        let indices = positions.iter().map(|position| position.wide() as usize - 1).enumerate();
        if inner == 1 {
            for (nth, index) in indices {
                if let Some(later) = positions.get(nth + 32) {
                    prefetch(&block[later.wide() as usize - 1], 0);
                }
                block[index].clone_from(&cells[nth * step]);
            }
        } else {
            indices
                .for_each(|(nth, index)| copy_run(&mut block[index * inner..][..inner], &cells[nth * step..][..inner]));
        }
    }
}
