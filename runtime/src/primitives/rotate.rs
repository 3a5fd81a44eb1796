//! Reversal and rotation.

use super::axis::{Axis, Runs, copy_run, copy_runs, in_blocks};
use crate::simd::widest;
use crate::{Array, Item, Range, Result, Shape, Value, by_width, fail};

pub fn reverse(x: Value) -> Result<Value> {
    reverse_along(0, x)
}

pub fn reverse_along(axis: usize, x: Value) -> Result<Value> {
    fn reverse<T: Item>(along: Axis, items: &[T], out: &mut [T]) {
        let Axis { outer, inner, .. } = along;
        // The slices of a single block are shared out; otherwise whole blocks are.
        in_blocks(items, out, if outer == 1 { inner } else { along.block() }, &|items, first, out| {
            let (items, len) = match outer {
                1 => (&items[items.len() - first * inner - out.len()..], out.len()),
                _ => (&items[first * along.block()..], along.block()),
            };
            let blocks = out.chunks_mut(len).zip(items.chunks(len));
            if inner == 1 {
                widest! {
                    for (out, block) in blocks {
                        for (slot, item) in out.iter_mut().zip(block.iter().rev()) {
                            slot.clone_from(item);
                        }
                    }
                }
            } else {
                for (out, block) in blocks {
                    out.chunks_mut(inner).zip(block.rchunks(inner)).for_each(|(out, slice)| copy_run(out, slice));
                }
            }
        });
    }
    match &x {
        Value::Range(range) => {
            Range { start: range.last(), step: range.step.wrapping_neg(), len: range.len }.into_value()
        }
        Value::Array(array) if !array.is_empty() => {
            let (mut result, along) = (Array::blank(array.storage(), array.shape())?, Axis::of(array.shape(), axis));
            by_width!(array.storage(), T => reverse::<T>(along, array.items(), result.items_mut()));
            Ok(Value::Array(result))
        }
        _ => Ok(x),
    }
}

pub fn rotate(amounts: Value, x: Value) -> Result<Value> {
    rotate_along(&[0], amounts, x)
}

/// A vector of amounts gives every combination of them, with a new leading axis for each axis turned.
pub fn rotate_along(axes: &[usize], amounts: Value, x: Value) -> Result<Value> {
    if amounts.rank() > 1 {
        fail!("rank", "the amounts of a rotation must be a scalar or a vector, found rank {}", amounts.rank());
    }
    let (amounts, mut x) = (amounts.into_ints()?, x.into_array()?);
    for (done, axis) in axes.iter().rev().enumerate() {
        let shape: Shape = amounts.shape().iter().chain(x.shape()).copied().collect();
        let mut turned = if shape.contains(&0) { x.empty_like(&shape)? } else { Array::blank(x.storage(), &shape)? };
        if !turned.is_empty() {
            let along =
                if x.rank() == 0 { Axis::of(&[1], 0) } else { Axis::of(x.shape(), axis + done * amounts.rank()) };
            for (copy, amount) in amounts.ints().enumerate() {
                turn(&mut turned, copy * x.len(), &x, along, amount);
            }
        }
        x = turned;
    }
    Ok(x.into())
}

fn turn(target: &mut Array, at: usize, x: &Array, along: Axis, amount: i64) {
    let (step, moved) = (along.block(), amount.rem_euclid(along.len as i64) as usize * along.inner);
    let runs = |start| Runs { start, step };
    // One long copy places the greater part of every block; short ones then put the rest right.
    if moved <= step / 2 {
        target.copy_from(at, x, moved, x.len() - moved);
        copy_runs(target, runs(at + step - moved), x, runs(0), moved, along.outer);
    } else {
        target.copy_from(at + step - moved, x, 0, x.len() - (step - moved));
        copy_runs(target, runs(at), x, runs(moved), step - moved, along.outer);
    }
}
