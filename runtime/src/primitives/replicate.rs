//! Filtering and repeating cells by counts.

use super::axis::{Axis, copy_run};
use super::select::gather;
use crate::scalar::TILE;
use crate::simd::{compress, widest};
use crate::{Array, Int, Item, Result, Storage, Value, by_int, by_width, fail};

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
    let counts = counts.to_storage(Storage::I64)?;
    by_width!(x.storage(), T => repeat::<T>(counts.items(), along.inner, x.items(), result.items_mut()));
    Ok(result.into())
}

/// The counts are used again and again.
fn repeat<T: Item>(counts: &[i64], inner: usize, items: &[T], out: &mut [T]) {
    /// A short run is written as this many items, whatever its length, and the excess overwritten.
    const SHORT: usize = 8;
    let mut at = 0;
    for (slice, &count) in items.chunks(inner).zip(counts.iter().cycle()) {
        let end = at + count as usize * inner;
        match (slice, out.get_mut(at..at + SHORT)) {
            ([item], Some(short)) if end <= at + SHORT && !std::mem::needs_drop::<T>() => short.fill(item.clone()),
            ([item], _) => out[at..end].fill(item.clone()),
            _ => out[at..end].chunks_mut(inner).for_each(|copy| copy_run(copy, slice)),
        }
        at = end;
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
