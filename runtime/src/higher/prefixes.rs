//! Scans along an axis by a scalar built-in.

use crate::primitives::Axis;
use crate::scalar::{BinaryOp, specialise};
use crate::simd::widest;
use crate::{Array, Int, Result, Storage, Value, by_int, parallel};

/// A Float sum or product folds this many prefixes from the right; later ones extend the one before.
pub const EXACT_PREFIXES: usize = 1024;
const THREADED_SUMS: usize = 1 << 16;

/// `None` if there is no loop for these items, or one of them fails.
pub fn fold(op: BinaryOp, x: &Array, axis: usize) -> Result<Option<Value>> {
    let along = Axis::of(x.shape(), axis);
    let result = match x.storage() {
        _ if x.is_empty() || along.len == 1 => Some(x.clone()),
        Storage::F64 => fold_floats(op, x, along)?,
        storage if storage.is_int() => fold_ints(op, x, along)?,
        _ => None,
    };
    Ok(result.map(Value::Array))
}

/// From slice `from` on, replaces each by the one before it combined with itself.
#[inline(always)]
fn accumulate<T: Copy>(items: &mut [T], along: Axis, from: usize, mut f: impl FnMut(T, T) -> T) {
    for block in items.chunks_mut(along.block()) {
        if along.inner == 1 {
            let mut total = block[from - 1];
            for item in &mut block[from..] {
                total = f(total, *item);
                *item = total;
            }
        } else {
            for slice in from..along.len {
                let (before, own) = block[(slice - 1) * along.inner..].split_at_mut(along.inner);
                own.iter_mut().zip(before).for_each(|(item, total)| *item = f(*total, *item));
            }
        }
    }
}

fn fold_floats(op: BinaryOp, x: &Array, along: Axis) -> Result<Option<Array>> {
    let exact = match op {
        BinaryOp::Max | BinaryOp::Min => return running_extremes(op, x, along).map(Some),
        BinaryOp::Add | BinaryOp::Multiply => along.len.min(EXACT_PREFIXES),
        BinaryOp::Subtract => along.len,
        _ => return Ok(None),
    };
    let mut result = x.clone().into_unique(Storage::F64)?;
    fold_each_prefix(op, result.items_mut(), along, exact)?;
    specialise!(op: BinaryOp in [Add, Multiply] => {
        accumulate(result.items_mut::<f64>(), along, exact, |total, x| op().on_floats(total, x).unwrap_or(x));
    }, else ());
    Ok(Some(result))
}

/// Folded from the right, a prefix that ends in a NaN gives that, and any other passes over its NaNs.
fn running_extremes(op: BinaryOp, x: &Array, along: Axis) -> Result<Array> {
    let (mut result, mut has_nan) = (x.clone().into_unique(Storage::F64)?, false);
    let items = result.items_mut::<f64>();
    specialise!(op: BinaryOp in [Max, Min] => accumulate(items, along, 1, |total, x| {
        let never_wins = if op() == BinaryOp::Max { f64::NEG_INFINITY } else { f64::INFINITY };
        has_nan |= x.is_nan();
        op().on_floats(total, if x.is_nan() { never_wins } else { x }).unwrap_or(x)
    }), else ());
    if has_nan {
        items.iter_mut().zip(x.items::<f64>()).filter(|(_, x)| x.is_nan()).for_each(|(slot, &nan)| *slot = nan);
    }
    Ok(result)
}

/// Replaces the first `count` items of every lane along the axis by the right folds of its prefixes.
fn fold_each_prefix(op: BinaryOp, items: &mut [f64], along: Axis, count: usize) -> Result<()> {
    let lanes_a_task = ((1 << 18) / (count * count)).max(1);
    if along.inner == 1 {
        parallel::for_chunks(items, lanes_a_task * along.len, &|_, items| {
            items.chunks_mut(along.len).for_each(|lane| fold_lane(op, &mut lane[..count]));
        });
        return Ok(());
    }
    const LANES: usize = 64;
    // With a length that is a power of two, all lanes would share a few cache sets.
    let len = count | 8;
    let mut lanes = Array::scratch(Storage::F64, len * along.inner.min(LANES))?;
    for block in items.chunks_mut(along.block()) {
        for first in (0..along.inner).step_by(LANES) {
            let width = LANES.min(along.inner - first);
            let lanes = &mut lanes.items_mut::<f64>()[..len * width];
            let mut exchange = |lanes: &mut [f64]| {
                for (step, slice) in block.chunks_mut(along.inner).take(count).enumerate() {
                    let own = slice[first..first + width].iter_mut().enumerate();
                    own.for_each(|(lane, item)| std::mem::swap(item, &mut lanes[lane * len + step]));
                }
            };
            exchange(lanes);
            fold_each_prefix(op, lanes, Axis { outer: width, len, inner: 1 }, count)?;
            exchange(lanes);
        }
    }
    Ok(())
}

/// Folds many prefixes at once, the longest first so that the items before them are still there.
fn fold_lane(op: BinaryOp, lane: &mut [f64]) {
    /// Folds the last `N` prefixes, as long as there are so many, and gives what is left.
    #[inline(always)]
    fn groups<const N: usize>(mut lane: &mut [f64], f: impl Fn(f64, f64) -> f64) -> &mut [f64] {
        while lane.len() >= N {
            let (before, group) = lane.split_at_mut(lane.len() - N);
            let mut totals: [f64; N] = std::array::from_fn(|index| group[index]);
            for (index, &x) in group.iter().enumerate().rev() {
                for (own, total) in totals.iter_mut().enumerate() {
                    *total = if own > index { f(x, *total) } else { *total };
                }
            }
            for &x in before.iter().rev() {
                for total in &mut totals {
                    *total = f(x, *total);
                }
            }
            group.copy_from_slice(&totals);
            lane = before;
        }
        lane
    }
    specialise!(op: BinaryOp in [Add, Multiply, Subtract] => widest! {
        let f = |x, total| op().on_floats(x, total).unwrap_or(x);
        groups::<1>(groups::<8>(groups::<32>(lane, f), f), f);
    }, else ())
}

fn fold_ints(op: BinaryOp, x: &Array, along: Axis) -> Result<Option<Array>> {
    use BinaryOp::*;
    let (min, max) = x.min_max().unwrap_or_default();
    let bound =
        min.unsigned_abs().max(max.unsigned_abs()).checked_mul(along.len as u64).and_then(|n| i64::try_from(n).ok());
    let (running, storage) = match (op, bound) {
        (Max | Min, _) => (op, x.storage()),
        (And, _) if min >= 0 && max <= 1 => (Min, Storage::I8),
        (Or, _) if min >= 0 && max <= 1 => (Max, Storage::I8),
        (Equal | NotEqual, _) if min >= 0 && max <= 1 => (op, Storage::I8),
        (Add | Subtract, Some(bound)) => (Add, Storage::for_ints(0, bound)),
        (Add | Multiply, _) => {
            check_every_run(op, &x.to_storage(Storage::I64)?, along)?;
            (op, Storage::I64)
        }
        _ => return Ok(None),
    };
    if op == Add && along.len == x.len() && x.len() >= THREADED_SUMS {
        let sums = by_int!(x.storage(), S => by_int!(storage, T => Array::build(x.shape(), |out| running_sums::<S, T>(x.items(), out))));
        return sums.map(Some);
    }
    let mut result = x.clone().into_unique(storage)?;
    by_int!(storage, T => {
        let items = result.items_mut::<T>();
        if op == Subtract {
            // Folded from the right, differences are sums with alternating signs.
            let odd_slices = items.chunks_mut(along.block()).flat_map(|block| block.chunks_mut(along.inner).skip(1).step_by(2));
            odd_slices.flatten().for_each(|item| *item = -*item);
        }
        match running {
            Add => accumulate(items, along, 1, T::wrapping_add),
            NotEqual => accumulate(items, along, 1, |total, n| total ^ n),
            Equal => accumulate(items, along, 1, |total, n| total ^ (n ^ 1)),
            Max => accumulate(items, along, 1, T::max),
            Min => accumulate(items, along, 1, T::min),
            _ => accumulate(items, along, 1, |total, n| T::truncate(running.on_ints(total.wide(), n.wide()).unwrap_or(0))),
        }
    });
    Ok(Some(result))
}

/// Each thread takes a part, once the sums of the parts before it are known. None of them overflows.
fn running_sums<S: Int, T: Int>(items: &[S], out: &mut [T]) {
    let part = items.len().div_ceil(parallel::threads());
    // Every thread helps with every part's sum, since the last part needs none.
    let share = part.div_ceil(parallel::threads());
    let before_last = items[..(items.len() - 1) / part * part].chunks(part);
    let mut sums: Vec<_> = before_last.flat_map(|part| part.chunks(share)).map(|run| (run, 0)).collect();
    parallel::for_each(&mut sums, &|_, (run, sum)| {
        *sum = widest!(run.iter().fold(0, |sum, n| n.wide().wrapping_add(sum)))
    });
    parallel::for_chunks(out, part, &|start, out| {
        let earlier = &sums[..start / part * part.div_ceil(share)];
        let mut total = earlier.iter().fold(0, |total: i64, run| total.wrapping_add(run.1));
        for (slot, n) in out.iter_mut().zip(&items[start..]) {
            total = total.wrapping_add(n.wide());
            *slot = T::truncate(total);
        }
    });
}

/// Folding every prefix from the right folds every run of neighbours. Following the least and greatest fold
/// that ends at each item finds an overflow among them in one pass.
fn check_every_run(op: BinaryOp, x: &Array, along: Axis) -> Result<()> {
    for block in x.items::<i64>().chunks(along.block()) {
        for lane in 0..along.inner {
            let (mut least, mut greatest) = (block[lane], block[lane]);
            for &item in block[lane..].iter().step_by(along.inner).skip(1) {
                let extend =
                    |fold| op.on_ints(fold, item).ok_or_else(|| op.failure(&Value::Int(fold), &Value::Int(item)));
                let (one, other) = (extend(least)?, extend(greatest)?);
                (least, greatest) = (one.min(other).min(item), one.max(other).max(item));
            }
        }
    }
    Ok(())
}
