//! Sorting and grading.

use std::cmp::Ordering;

use super::radix_sort::{self, span_bits};
use super::select::gather;
use crate::simd::widest;
use crate::value::{float_key, from_ordered_bits};
use crate::{Array, Int, Range, Result, Storage, Value, by_int, parallel};

/// The items that a thread maps at a time.
const CHUNK: usize = 1 << 16;

/// An array of the same shape, of Ints or characters that order and match as the items do.
pub(super) fn ordinals(x: &Array) -> Result<Array> {
    match x.storage() {
        Storage::F64 => map(x.shape(), x.items::<f64>(), |_, x| float_key(x)),
        Storage::Values => {
            let narrowed = x.clone().narrowed()?;
            ordinals(&if narrowed.storage() == Storage::Values {
                Value::from(narrowed).into_floats()?
            } else {
                narrowed
            })
        }
        _ => Ok(x.clone()),
    }
}

/// What `f` makes of each item and its index.
pub(super) fn map<S: crate::Plain, T: crate::Plain>(
    shape: &[usize],
    items: &[S],
    f: impl Fn(usize, S) -> T + Sync + Copy,
) -> Result<Array> {
    Array::build(shape, |out| {
        parallel::for_chunks(out, CHUNK, &|start, out| {
            widest! {
                // A copy of its own lets the compiler keep what `f` captures in registers.
                let (f, start) = (f, start);
                for (offset, (slot, &item)) in out.iter_mut().zip(&items[start..]).enumerate() {
                    *slot = f(start + offset, item);
                }
            }
        });
    })
}

pub fn sort(x: Value) -> Result<Value> {
    let x = x.into_cells()?;
    if x.is_empty() {
        return Array::blank(Storage::I8, x.shape()).map(Value::Array);
    }
    // Equal Floats with different bits must keep their order, and cannot be rebuilt from their keys.
    let has_twins =
        |items: &[f64]| widest!(items.iter().fold(false, |any, x| any | x.is_nan() | (x.to_bits() == 1 << 63)));
    match x.storage() {
        Storage::F64 if x.rank() == 1 && !has_twins(x.items()) => {
            let sorted = sort_ordinals(&ordinals(&x)?)?;
            map(x.shape(), sorted.items::<i64>(), |_, key| from_ordered_bits(key))
        }
        storage if x.rank() == 1 && (storage.is_int() || storage == Storage::Char) => sort_ordinals(&x),
        _ => gather(0, &grade_cells(&x)?, &x),
    }
    .map(Value::Array)
}

fn sort_ordinals(x: &Array) -> Result<Array> {
    let (min, max) = x.min_max().unwrap_or_default();
    let needed = Storage::for_ints(min, max);
    if x.storage() == Storage::I64 && needed < Storage::I64 && x.len() > CHUNK {
        return sort_ordinals(&x.to_storage(needed)?)?.to_storage(Storage::I64);
    }
    let mut sorted = Array::blank(x.storage(), x.shape())?;
    if max.abs_diff(min) < (x.len() as u64 / 4).min(1 << 16) {
        let mut counts = Array::filled_as(Storage::I64, &[(max - min) as usize + 1], Value::Int(0))?;
        by_int!(x.storage(), T => sort_by_counting::<T>(x.items(), min, counts.items_mut(), sorted.items_mut()));
    } else {
        by_int!(x.storage(), T => radix_sort::sort_into::<T>(x.items(), (min, max), 0, sorted.items_mut()))?;
    }
    Ok(sorted)
}

fn sort_by_counting<T: Int>(items: &[T], min: i64, counts: &mut [i64], mut out: &mut [T]) {
    items.iter().for_each(|item| counts[(item.wide() - min) as usize] += 1);
    for (offset, &count) in counts.iter().enumerate() {
        out.split_off_mut(..count as usize).unwrap_or_default().fill(T::truncate(min + offset as i64));
    }
}

pub fn grade(x: Value) -> Result<Value> {
    let x = x.into_cells()?;
    if x.is_empty() {
        return Range { start: 1, step: 1, len: x.tally() }.into_value();
    }
    grade_cells(&x).map(Value::Array)
}

/// Sorts words that hold as much of each cell as fits above its index, and then compares the cells that tie.
fn grade_cells(x: &Array) -> Result<Array> {
    let (x, tally) = (ordinals(x)?, x.tally());
    let ((min, max), inner) = (x.min_max().unwrap_or_default(), x.len() / tally);
    let (item_bits, index_bits) = (span_bits(min, max).max(1), span_bits(0, tally as i64));
    let room = 63 - index_bits;
    let (packed, lost) = (((room / item_bits) as usize).clamp(1, inner), item_bits.saturating_sub(room));
    let distance = move |item: i64| (item.wrapping_sub(min) as u64 >> lost) as i64;
    let words = by_int!(x.storage(), T => match x.items::<T>() {
        items if inner == 1 => map(&[tally], items, move |index, item| distance(item.wide()) << index_bits | index as i64),
        items => Array::build(&[tally], |out: &mut [i64]| {
            for ((slot, cell), index) in out.iter_mut().zip(items.chunks(inner)).zip(0..) {
                let prefix = cell[..packed].iter().fold(0, |prefix, item| prefix << (item_bits - lost) | distance(item.wide()));
                *slot = prefix << index_bits | index;
            }
        }),
    })?;
    let mut sorted = Array::scratch(Storage::I64, tally)?;
    let greatest = i64::MAX >> (room - packed as u32 * (item_bits - lost));
    radix_sort::sort_into::<i64>(words.items(), (0, greatest), index_bits, sorted.items_mut())?;
    drop(words);
    let index = move |word: i64| word & ((1 << index_bits) - 1);
    if packed < inner || lost > 0 {
        let compare = |a: &i64, b: &i64| {
            compare_cells(&x, index(*a) as usize * inner, index(*b) as usize * inner, inner).then(a.cmp(b))
        };
        let ties = sorted.items_mut::<i64>().chunk_by_mut(|a, b| a >> index_bits == b >> index_bits);
        ties.filter(|ties| ties.len() > 1).for_each(|ties| ties.sort_unstable_by(compare));
    }
    by_int!(Storage::for_ints(0, tally as i64), T => map(&[tally], sorted.items::<i64>(), move |_, word| T::truncate(index(word) + 1)))
}

fn compare_cells(x: &Array, one: usize, other: usize, len: usize) -> Ordering {
    by_int!(x.storage(), T => x.items::<T>()[one..one + len].cmp(&x.items::<T>()[other..other + len]))
}
