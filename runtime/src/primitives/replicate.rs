//! Filtering and repeating cells by counts.

use std::ops::Range;

use super::axis::{Axis, copy_run, in_blocks};
use super::select::gather;
use crate::scalar::TILE;
use crate::simd::{compress, widest};
use crate::{Array, Int, Item, Items, Result, Storage, Value, by_int, by_width, fail};

/// The counts of `r_eplicate` or the keys of `p_artition`, checked: a scalar, or a vector of length `len`.
pub(super) fn checked_counts(counts: Value, len: usize) -> Result<(Array, i64)> {
    let counts = counts.into_ints()?;
    let (min, max) = counts.min_max().unwrap_or((0, 0));
    match counts.shape() {
        _ if min < 0 => {
            fail!("domain", "a count cannot be negative, found {}", counts.ints().find(|&n| n < 0).unwrap_or(min))
        }
        [found] if *found != len => fail!("length-mismatch", "there are {found} counts for {len} cells"),
        [] | [_] => Ok((counts, max)),
        shape => fail!("rank", "the counts must be a scalar or a vector, found rank {}", shape.len()),
    }
}

fn count_ones(mask: &[i8]) -> usize {
    widest! {
        let mut total = 0;
        for block in mask.chunks(1 << 15) {
            total += usize::from(block.iter().fold(0u16, |sum, &one| sum + u16::from(one as u8)));
        }
        total
    }
}

pub fn replicate(counts: Value, x: Value) -> Result<Value> {
    replicate_along(0, counts, x)
}

pub fn replicate_along(axis: usize, counts: Value, x: Value) -> Result<Value> {
    let (counts, most) = checked_counts(counts, x.shape().get(axis).copied().unwrap_or(1))?;
    if let (Value::Range(range), 1, ..=1) = (&x, counts.rank(), most)
        && range.len <= crate::storage::max_items()
    {
        return super::select(ones(&counts)?.into(), x);
    }
    let x = x.into_cells()?;
    let along = Axis::of(x.shape(), axis);
    if counts.rank() == 1 && most <= 1 {
        return if x.rank() == 1 { filter(&counts, &x) } else { gather(axis, &ones(&counts)?, &x) }.map(Value::Array);
    }
    let total = match counts.rank() {
        0 => most.saturating_mul(along.len as i64),
        _ => counts.ints().fold(0, i64::saturating_add),
    };
    let shape = Axis::replaced(x.shape(), axis, &[total as usize]);
    if total == 0 || x.is_empty() {
        return x.empty_like(&shape).map(Value::Array);
    }
    let mut result = Array::blank(x.storage(), &shape)?;
    if counts.rank() == 0 {
        by_width!(x.storage(), T => repeat_evenly::<T>(most as usize, along.inner, x.items(), result.items_mut()));
    } else {
        let counts = counts.to_storage(counts.storage().max(Storage::I32))?;
        by_width!(x.storage(), T => match counts.typed() {
            Items::I32(counts) => repeat::<_, T>(counts, along, x.items(), result.items_mut()),
            _ => repeat::<i64, T>(counts.items(), along, x.items(), result.items_mut()),
        });
    }
    Ok(result.into())
}

/// Writes copies of an item over `run`. A short run is written at a fixed length, which takes no branch on its
/// own; the excess is left for later runs to overwrite.
#[inline(always)]
fn fill_run<T: Item>(out: &mut [T], run: Range<usize>, item: &T) {
    match out[run.start..].first_chunk_mut::<4>() {
        Some(short) if run.len() <= 4 && !std::mem::needs_drop::<T>() => short.fill(item.clone()),
        _ => out[run].fill(item.clone()),
    }
}

fn repeat_evenly<T: Item>(count: usize, inner: usize, items: &[T], out: &mut [T]) {
    in_blocks(items, out, count * inner, &|items, first, out| {
        if inner == 1 {
            let items = items[first..][..out.len() / count].iter().enumerate();
            items.for_each(|(index, item)| fill_run(out, index * count..(index + 1) * count, item));
        } else {
            for (copies, slice) in out.chunks_mut(count * inner).zip(items[first * inner..].chunks(inner)) {
                copies.chunks_mut(inner).for_each(|copy| copy_run(copy, slice));
            }
        }
    });
}

fn repeat<C: Int, T: Item>(counts: &[C], along: Axis, items: &[T], out: &mut [T]) {
    let mut at = 0;
    let mut next_run = |count: &C| {
        let end = at + count.wide() as usize * along.inner;
        std::mem::replace(&mut at, end)..end
    };
    for block in items.chunks(along.block()) {
        if along.inner == 1 {
            block.iter().zip(counts).for_each(|(item, count)| fill_run(out, next_run(count), item));
        } else {
            for (slice, count) in block.chunks(along.inner).zip(counts) {
                out[next_run(count)].chunks_mut(along.inner).for_each(|copy| copy_run(copy, slice));
            }
        }
    }
}

/// The items of a vector whose mask is 1.
pub(super) fn filter(mask: &Array, x: &Array) -> Result<Array> {
    let mask = mask.to_storage(Storage::I8)?;
    let kept = count_ones(mask.items());
    if kept == 0 {
        return x.empty_like(&[0]);
    }
    let mut result = Array::blank(x.storage(), &[kept])?;
    by_width!(x.storage(), T => compress::<T>(mask.items(), x.items(), result.items_mut()));
    Ok(result)
}

/// The positions at which a mask is 1.
pub(super) fn ones(mask: &Array) -> Result<Array> {
    fn ones<T: Int>(mask: &[i8], positions: &mut [T], out: &mut [T]) {
        let mut found = 0;
        for (tile, start) in mask.chunks(TILE).zip((0..).step_by(TILE)) {
            if mask.len() <= TILE || count_ones(tile) > 0 {
                widest! {
                    for (slot, offset) in positions.iter_mut().zip(1i32..) {
                        *slot = T::truncate(start + i64::from(offset));
                    }
                }
                found += compress(tile, &positions[..tile.len()], &mut out[found..]);
            }
        }
    }
    let (mask, storage) = (mask.to_storage(Storage::I8)?, Storage::for_ints(0, mask.len() as i64));
    let mut result = Array::blank(storage, &[count_ones(mask.items())])?;
    let mut positions = Array::scratch(storage, mask.len().min(TILE))?;
    by_int!(storage, T => ones::<T>(mask.items(), positions.items_mut(), result.items_mut()));
    Ok(result)
}

pub fn positions_of_ones(mask: Value) -> Result<Value> {
    let mut mask = mask.into_cells()?;
    if !mask.is_mask() {
        mask.iter().try_for_each(|item| item.as_bool().map(|_| ()))?;
        mask = mask.to_storage(Storage::I8)?;
    }
    if mask.rank() > 1 {
        fail!("rank", "w_here needs a vector, found rank {}", mask.rank());
    }
    ones(&mask).map(Value::Array)
}
