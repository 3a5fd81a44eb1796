//! Folds windows along an axis by a scalar built-in. A reduction is the one window that covers the axis.

use std::sync::atomic::{AtomicBool, Ordering};

use crate::primitives::Axis;
use crate::scalar::{BinaryOp, Lane, Stop, TILE, specialise, widening};
use crate::simd::{prefetch, widest};
use crate::storage::min_max;
use crate::value::{from_ordered_bits, ordered_bits};
use crate::{Array, Int, Result, Storage, Value, by_int, parallel};

/// With this many results side by side in memory, it pays to compute them together.
const SIDE_BY_SIDE: usize = 12;
/// The rows of Floats that are folded in step.
const ROWS: usize = 8;
/// The items that are worth a second thread.
const THREADED: usize = 1 << 18;

/// Where the items of each window lie.
#[derive(Clone, Copy)]
struct Windows {
    along: Axis,
    width: usize,
    reversed: bool,
    /// The results of one block. The window of the `n`th starts at the block's `n`th item.
    results: usize,
}

impl Windows {
    /// The distance from a window's start of the item that is folded at this step.
    #[inline(always)]
    fn offset(&self, step: usize) -> usize {
        self.along.inner * if self.reversed { step } else { self.width - 1 - step }
    }
}

/// The folds of all windows of `n` slices, reversed if `n` is negative, in `shape`.
/// `None` if there is no loop for these items, or one of them fails.
pub fn fold(op: BinaryOp, x: &Array, axis: usize, n: i64, shape: &[usize]) -> Result<Option<Value>> {
    let float = x.storage() == Storage::F64 && !op.is_test();
    if x.is_empty() || n == 0 || !(float || (x.storage().is_int() && op.keeps_ints())) {
        return Ok(None);
    }
    let (along, width) = (Axis::of(x.shape(), axis), n.unsigned_abs() as usize);
    let windows = Windows { along, width, reversed: n < 0, results: (along.len + 1 - width) * along.inner };
    let result = if float {
        let mut result = Array::blank(Storage::F64, shape)?;
        floats_on_threads(op, x.items(), windows, result.items_mut()).then_some(result)
    } else if windows.results >= SIDE_BY_SIDE {
        widening(x.storage(), |storage| by_int!(storage, T => by_tiles::<T>(op, x, windows, shape)))?
    } else {
        let mut result = Array::blank(Storage::I64, shape)?;
        let outcome = by_int!(x.storage(), T => fold_ints::<T>(op, x.items(), windows, result.items_mut()));
        outcome.map(|()| if shape.is_empty() { Ok(result) } else { result.narrowed() }).transpose()?
    };
    Ok(result.map(Value::from))
}

/// Gives whether every fold succeeded.
fn floats_on_threads(op: BinaryOp, items: &[f64], windows: Windows, out: &mut [f64]) -> bool {
    let Windows { along, results, width, .. } = windows;
    // A share is whole blocks, or part of the only one.
    let unit = if along.outer > 1 { results * ROWS } else { TILE / 2 };
    let share = if items.len() < THREADED { out.len() } else { (THREADED / 4).div_ceil(width).next_multiple_of(unit) };
    let valid = AtomicBool::new(true);
    parallel::for_chunks(out, share, &|start, out| {
        let items = &items[if along.outer > 1 { start / results * along.block() } else { start }..];
        if !if results >= SIDE_BY_SIDE {
            floats_side_by_side(op, items, windows, out)
        } else {
            fold_floats(op, items, windows, out).is_some()
        } {
            valid.store(false, Ordering::Relaxed);
        }
    });
    valid.into_inner()
}

fn floats_side_by_side(op: BinaryOp, items: &[f64], windows: Windows, out: &mut [f64]) -> bool {
    specialise!(op: BinaryOp in [Add, Subtract, Multiply, Max, Min] => widest! {
        let mut valid = true;
        for (block, out) in out.chunks_mut(windows.results).enumerate() {
            for (tile, folded) in out.chunks_mut(TILE).enumerate() {
                let items = &items[block * windows.along.block() + tile * TILE..];
                folded.copy_from_slice(&items[windows.offset(0)..][..folded.len()]);
                for step in 1..windows.width {
                    // The hardware does not foresee the jump to the next slice.
                    let next = &items[windows.offset((step + 1).min(windows.width - 1))];
                    (0..4).for_each(|line| prefetch(next, 64 * line));
                    for (folded, &item) in folded.iter_mut().zip(&items[windows.offset(step)..]) {
                        let result = op().on_floats(item, *folded);
                        (*folded, valid) = (result.unwrap_or(0.0), valid & result.is_some());
                    }
                }
            }
        }
        valid
    })
}

/// Folds a tile of neighbouring windows of Ints at a time, with the loops of the scalar functions.
fn by_tiles<T: Lane>(op: BinaryOp, x: &Array, windows: Windows, shape: &[usize]) -> Result<Result<Array, Stop>> {
    let mut result = Array::blank(T::STORAGE, shape)?;
    let buffer = || Array::scratch(T::STORAGE, windows.results.min(TILE));
    let (mut folded, mut next, mut widened) = (buffer()?, buffer()?, buffer()?);
    for block in 0..windows.along.outer {
        for first in (0..windows.results).step_by(TILE) {
            let (start, len) = (block * windows.along.block() + first, TILE.min(windows.results - first));
            folded.copy_from(0, x, start + windows.offset(0), len);
            for at in (1..windows.width).map(|step| start + windows.offset(step)) {
                let items = if x.storage() == T::STORAGE {
                    &x.items()[at..at + len]
                } else {
                    widened.copy_from(0, x, at, len);
                    &widened.items()[..len]
                };
                if let Err(stop) = T::combine(op, items, &folded.items()[..len], &mut next.items_mut()[..len]) {
                    return Ok(Err(stop));
                }
                std::mem::swap(&mut folded, &mut next);
            }
            result.copy_from(block * windows.results + first, &folded, 0, len);
        }
    }
    Ok(Ok(result))
}

/// Calls `fold` with the items from the start of each window on.
#[inline(always)]
fn one_by_one<T, R>(items: &[T], windows: Windows, out: &mut [R], fold: impl Fn(&[T]) -> Option<R>) -> Option<()> {
    for (block, out) in items.chunks(windows.along.block()).zip(out.chunks_mut(windows.results)) {
        for (first, slot) in out.iter_mut().enumerate() {
            *slot = fold(&block[first..])?;
        }
    }
    Some(())
}

#[inline(always)]
fn fold_window<T: Copy, R>(
    items: &[T],
    windows: Windows,
    load: impl Fn(T) -> R,
    f: impl Fn(R, R) -> Option<R>,
) -> Option<R> {
    let start = load(items[windows.offset(0)]);
    if windows.along.inner == 1 && !windows.reversed {
        items[..windows.width - 1].iter().try_rfold(start, |folded, &item| f(load(item), folded))
    } else {
        (1..windows.width).try_fold(start, |folded, step| f(load(items[windows.offset(step)]), folded))
    }
}

fn fold_floats(op: BinaryOp, items: &[f64], windows: Windows, out: &mut [f64]) -> Option<()> {
    if matches!(op, BinaryOp::Max | BinaryOp::Min) && windows.along.inner == 1 && windows.width >= 64 {
        let in_order = |window: &[f64]| fold_window(window, windows, |x| x, |x, y| op.on_floats(x, y));
        return one_by_one(items, windows, out, |window| {
            extreme(op, &window[..windows.width]).or_else(|| in_order(window))
        });
    }
    let rows = windows.results == 1 && !windows.reversed;
    let done = if rows { out.len() / ROWS * ROWS } else { 0 };
    let ((grouped, items), (grouped_out, out)) = (items.split_at(done * windows.width), out.split_at_mut(done));
    specialise!(op: BinaryOp in [Add, Multiply, Max, Min] => {
        let f = |x, y| op().on_floats(x, y);
        let mut groups = grouped.chunks(ROWS * windows.width).zip(grouped_out.as_chunks_mut().0);
        groups.try_for_each(|(rows, out)| fold_rows(rows, windows.width, f).map(|folded| *out = folded))?;
        one_by_one(items, windows, out, |window| fold_window(window, windows, |x| x, f))
    })
}

/// Folds several rows in step, so that one row's operations need not wait for another's.
#[inline(always)]
fn fold_rows(items: &[f64], width: usize, f: impl Fn(f64, f64) -> Option<f64>) -> Option<[f64; ROWS]> {
    let rows: [&[f64]; ROWS] = std::array::from_fn(|row| &items[row * width..][..width]);
    let mut folded = rows.map(|row| row[width - 1]);
    for column in (0..width - 1).rev() {
        for (folded, row) in folded.iter_mut().zip(rows) {
            *folded = f(row[column], *folded)?;
        }
    }
    Some(folded)
}

/// The greatest or least Float, unless a NaN or the sign of a zero could make the order matter.
fn extreme(op: BinaryOp, items: &[f64]) -> Option<f64> {
    let (min, max) = widest! {
        let (mut min, mut max) = (i64::MAX, i64::MIN);
        for key in items.iter().map(|&x| ordered_bits(x)) {
            (min, max) = (min.min(key), max.max(key));
        }
        (from_ordered_bits(min), from_ordered_bits(max))
    };
    Some(if op == BinaryOp::Max { max } else { min }).filter(|&found| found != 0.0 && !min.is_nan() && !max.is_nan())
}

fn fold_ints<T: Int>(op: BinaryOp, items: &[T], windows: Windows, out: &mut [i64]) -> Option<()> {
    let in_order = |window: &[T]| fold_window(window, windows, T::wide, |x, y| op.on_ints(x, y));
    if windows.along.inner == 1 && windows.width >= 32 {
        return one_by_one(items, windows, out, |window| {
            in_any_order(op, &window[..windows.width]).or_else(|| in_order(window))
        });
    }
    specialise!(op: BinaryOp in [Add, Max, Min, And, Or] => {
        one_by_one(items, windows, out, |window| fold_window(window, windows, T::wide, |x, y| op().on_ints(x, y)))
    }, else one_by_one(items, windows, out, in_order))
}

/// The fold of two or more Ints, if no grouping can change it or fail.
fn in_any_order<T: Int>(op: BinaryOp, items: &[T]) -> Option<i64> {
    if op == BinaryOp::Add {
        return sum(items);
    }
    let (min, max) = min_max(items);
    match op {
        BinaryOp::Max => Some(max),
        BinaryOp::Min => Some(min),
        BinaryOp::And | BinaryOp::Or => op.on_ints(min, max),
        BinaryOp::NotEqual if min >= 0 && max <= 1 => sum(items).map(|ones| ones & 1),
        _ => None,
    }
}

fn sum<T: Int>(items: &[T]) -> Option<i64> {
    widest! {
        let (mut total, mut magnitudes) = (0i64, if size_of::<T>() < 8 { T::MAX.wide() } else { 0 });
        if size_of::<T>() <= 2 {
            for block in items.chunks(1 << 15) {
                total += i64::from(block.iter().fold(0i32, |sum, item| sum + item.wide() as i32));
            }
        } else {
            for item in items.iter().map(|item| item.wide()) {
                total = total.wrapping_add(item);
                magnitudes |= if size_of::<T>() < 8 { 0 } else { item ^ (item >> 63) };
            }
        }
        magnitudes.checked_add(1)?.checked_mul(items.len() as i64).map(|_| total)
    }
}
