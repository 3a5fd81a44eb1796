//! Sorts Ints by their digits.

use super::buckets::Buckets;
use crate::storage::min_max;
use crate::{Array, Int, Result, parallel};

/// Up to this many items, comparing is quicker than counting.
const FEW: usize = 200;
/// Up to this many bytes of items, passes over all of them stay in the cache.
const CACHED_BYTES: usize = 640 << 10;
const DIGIT_BITS: u32 = 11;

/// The bits needed for the distance of any item from the least.
pub fn span_bits(min: i64, max: i64) -> u32 {
    u64::BITS - max.abs_diff(min).leading_zeros()
}

/// The distance of an item from the least, without its low bits.
#[inline(always)]
fn high_bits<T: Int>(item: T, min: i64, shift: u32) -> usize {
    (item.wide().wrapping_sub(min) as u64 >> shift) as usize
}

/// How many buckets, as a power of two, leave each about 32 KiB.
pub fn bucket_bits(bytes: usize) -> u32 {
    (bytes >> 15).max(2).ilog2().min(DIGIT_BITS)
}

fn fits_cache<T>(len: usize) -> bool {
    len * size_of::<T>() <= CACHED_BYTES
}

/// Writes `source`, whose bounds are given, to `out` in ascending order.
/// Items that differ only in their `settled` low bits are in order already.
pub fn sort_into<T: Int>(source: &[T], (min, max): (i64, i64), settled: u32, out: &mut [T]) -> Result<()> {
    if fits_cache::<T>(source.len()) {
        out.copy_from_slice(source);
        return sort(out, settled);
    }
    let min = min >> settled << settled;
    let shift = span_bits(min, max).saturating_sub(bucket_bits(size_of_val(source))).max(settled);
    let buckets = Buckets::count(source, high_bits(max, min, shift) + 1, move |item| high_bits(item, min, shift));
    buckets.deal(out, |_, item| item);
    parallel::try_for_each(&mut buckets.split(out), &|_, bucket| sort(bucket, settled))
}

/// The same in place.
pub fn sort<T: Int>(items: &mut [T], settled: u32) -> Result<()> {
    if items.len() <= FEW {
        items.sort_unstable();
        return Ok(());
    }
    let (min, max) = min_max(items);
    if min >> settled == max >> settled {
        return Ok(());
    }
    let mut scratch = Array::scratch(T::STORAGE, items.len())?;
    if fits_cache::<T>(items.len()) {
        return sort_cached(items, (min >> settled << settled, max), settled, scratch.items_mut());
    }
    scratch.items_mut().copy_from_slice(items);
    sort_into(scratch.items(), (min, max), settled, items)
}

/// Sorts by the two highest digits, which nearly always tell the items apart, and then sorts any ties.
fn sort_cached<T: Int>(items: &mut [T], (min, max): (i64, i64), settled: u32, scratch: &mut [T]) -> Result<()> {
    let span = span_bits(min, max);
    let digit_bits = (span - settled).div_ceil(2).min(DIGIT_BITS).min(items.len().ilog2());
    let shift = span.saturating_sub(2 * digit_bits).max(settled);
    let digits = |item| {
        let bits = high_bits(item, min, shift);
        [bits & ((1 << digit_bits) - 1), bits >> digit_bits].map(|digit| digit % (1 << DIGIT_BITS))
    };
    let mut starts = [[0u32; 1 << DIGIT_BITS]; 2];
    for &item in &*items {
        let [low, high] = digits(item);
        starts[0][low] += 1;
        starts[1][high] += 1;
    }
    for starts in &mut starts {
        starts[..1 << digit_bits].iter_mut().fold(0, |total, count| total + std::mem::replace(count, total));
    }
    let mut pass = |digit: usize, from: &[T], to: &mut [T]| {
        for &item in from {
            let start = &mut starts[digit][digits(item)[digit]];
            to[*start as usize] = item;
            *start += 1;
        }
    };
    pass(0, items, scratch);
    pass(1, scratch, items);
    if shift > settled {
        let mut index = 1;
        while let Some(offset) = items[index - 1..].windows(2).position(|pair| pair[0] > pair[1]) {
            let tie = high_bits(items[index + offset], min, shift);
            let tied = |item: &&T| high_bits(**item, min, shift) == tie;
            let start = index + offset - items[..index + offset].iter().rev().take_while(tied).count();
            index = start + items[start..].iter().take_while(tied).count();
            sort(&mut items[start..index], settled)?;
        }
    }
    Ok(())
}
