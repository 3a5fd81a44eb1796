//! Finds Ints among Ints: by scanning, in a table indexed by value, or by hashing, whichever costs least.

use std::hint::select_unpredictable;

use super::buckets::Buckets;
use super::order::map;
use super::radix_sort::bucket_bits;
use crate::simd::widest;
use crate::storage::min_max;
use crate::{Array, Int, Result, Storage, Value, fail, parallel};

/// Up to this many pairs of a key and a probe, setting up a table costs more than it saves.
const FEW_PAIRS: usize = 512;
/// Up to this many keys, one hash table stays in the cache.
const CACHED_KEYS: usize = 1 << 15;
const CHUNK: usize = 1 << 14;

/// The position after the last key. Tables hold 32-bit positions.
fn one_past<T>(keys: &[T]) -> Result<i32> {
    let Ok(position) = i32::try_from(keys.len() + 1) else {
        fail!("too-large", "cannot search among {} cells", keys.len())
    };
    Ok(position)
}

/// For each probe, the position from 1 of the first equal key, or one past the last. There are keys.
pub fn positions<T: Int>(keys: &[T], probes: &[T], shape: &[usize]) -> Result<Array> {
    let absent = one_past(keys)?;
    if probes.len() <= 4 || keys.len() * probes.len() <= FEW_PAIRS {
        return Array::build(shape, |out: &mut [i32]| {
            out.iter_mut().zip(probes).for_each(|(slot, &probe)| *slot = scan(keys, probe) as i32 + 1);
        });
    }
    if let Some(span) = Span::of(keys, 4 * (keys.len() + probes.len()).min(1 << 22)) {
        let mut table = span.table(Storage::I32, absent.into())?;
        let table = table.items_mut::<i32>();
        keys.iter().enumerate().rev().for_each(|(index, &key)| table[span.slot(key)] = index as i32 + 1);
        let table = &*table;
        return map(shape, probes, move |_, probe| table[span.slot(probe)]);
    }
    find_by_hash::<T, i32>(keys, probes, shape)
}

/// For each probe, whether it is a key.
pub fn presence<T: Int>(keys: &[T], probes: &[T], shape: &[usize]) -> Result<Array> {
    if probes.len() <= 4 || keys.len() * probes.len() <= FEW_PAIRS {
        return Array::build(shape, |out: &mut [i8]| {
            out.iter_mut().zip(probes).for_each(|(slot, &probe)| *slot = (scan(keys, probe) < keys.len()).into());
        });
    }
    if let Some(span) = Span::of(keys, 16 * (keys.len() + probes.len()).min(1 << 20)) {
        let mut table = span.table(Storage::I8, 0)?;
        let table = table.items_mut::<i8>();
        keys.iter().for_each(|&key| table[span.slot(key)] = 1);
        let table = &*table;
        return map(shape, probes, move |_, probe| table[span.slot(probe)]);
    }
    find_by_hash::<T, i8>(keys, probes, shape)
}

/// For each key, whether it is the first of its value.
pub fn firsts<T: Int>(keys: &[T]) -> Result<Array> {
    let shape = [keys.len()];
    if let Some(span) = Span::of(keys, 16 * keys.len().clamp(16, 1 << 20)) {
        let mut table = span.table(Storage::I8, 1)?;
        let unseen = table.items_mut::<i8>();
        return Array::build(&shape, |out: &mut [i8]| {
            out.iter_mut().zip(keys).for_each(|(slot, &key)| *slot = std::mem::take(&mut unseen[span.slot(key)]));
        });
    }
    map(&shape, positions(keys, keys, &shape)?.items::<i32>(), |index, position| {
        i8::from(position as usize == index + 1)
    })
}

/// The index of the first key equal to the probe, or the number of keys.
#[inline]
fn scan<T: Int>(keys: &[T], probe: T) -> usize {
    let blocks = keys.as_chunks::<32>().0;
    let lacks = |block: &&[T; 32]| block.iter().fold(true, |all, &key| all & (key != probe));
    let skipped = if blocks.is_empty() { 0 } else { 32 * widest!(blocks.iter().take_while(lacks).count()) };
    skipped + keys[skipped..].iter().take_while(|&&key| key != probe).count()
}

/// The values from the least key to the greatest, each with a slot; one more slot serves for all others.
#[derive(Clone, Copy)]
struct Span {
    min: i64,
    len: usize,
}

impl Span {
    fn of<T: Int>(keys: &[T], longest: usize) -> Option<Span> {
        let (min, max) = min_max(keys);
        (max.abs_diff(min) < longest as u64).then(|| Span { min, len: (max - min) as usize + 1 })
    }

    fn table(self, storage: Storage, initial: i64) -> Result<Array> {
        let mut table = Array::scratch(storage, self.len + 1)?;
        table.fill(Value::Int(initial));
        Ok(table)
    }

    #[inline(always)]
    fn slot<T: Int>(self, value: T) -> usize {
        (value.wide().wrapping_sub(self.min) as usize).min(self.len)
    }
}

/// Only the high bits are well mixed, which is enough to pick a bucket.
#[inline(always)]
fn mix<T: Int>(key: T) -> u64 {
    (key.wide() as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15)
}

#[inline(always)]
fn hash<T: Int>(key: T) -> u64 {
    (mix(key) ^ (mix(key) >> 32)).wrapping_mul(0xD1B5_4A32_D192_ED03)
}

/// Open addressing over indices of keys. It is kept so sparse that the first slot nearly always decides,
/// and an empty slot is the index 0, so that deciding takes no branch.
#[derive(Clone, Copy)]
struct HashTable<'a, T> {
    keys: &'a [T],
    slots: &'a [u32],
}

impl<T: Int> HashTable<'_, T> {
    fn slots(keys: &[T]) -> Result<Array> {
        let len = (keys.len() * if keys.len() <= CACHED_KEYS { 8 } else { 2 }).next_power_of_two();
        let mut array = Array::scratch(Storage::I32, len)?;
        let slots = array.items_mut::<u32>();
        slots.fill(0);
        for (index, &key) in keys.iter().enumerate() {
            let (slot, held, found) = HashTable { keys, slots }.seek(key);
            slots[slot] = select_unpredictable(found, held, index) as u32;
        }
        Ok(array)
    }

    /// The slot that holds the key or would, the index in it, and whether that is the key's.
    #[inline(always)]
    fn seek(&self, key: T) -> (usize, usize, bool) {
        let mut slot = (hash(key) >> (64 - self.slots.len().trailing_zeros())) as usize;
        loop {
            let held = self.slots[slot] as usize;
            let difference = (self.keys[held].wide() ^ key.wide()) as usize;
            if held.min(difference) == 0 {
                return (slot, held, difference == 0);
            }
            slot = (slot + 1) & (self.slots.len() - 1);
        }
    }

    /// Writes what `find_by_hash` does for each probe.
    #[inline(always)]
    fn find_all<R: Int>(self, probes: &[T], out: &mut [R], absent: i32, position: impl Fn(usize) -> i32) {
        for (slot, &probe) in out.iter_mut().zip(probes) {
            let (_, held, found) = self.seek(probe);
            let answer =
                if is_position::<R>() { select_unpredictable(found, position(held), absent) } else { found.into() };
            *slot = R::truncate(answer.into());
        }
    }
}

const fn is_position<R>() -> bool {
    size_of::<R>() > 1
}

/// For each probe, its position as an `i32`, or whether it is present as an `i8`.
fn find_by_hash<T: Int, R: Int>(keys: &[T], probes: &[T], shape: &[usize]) -> Result<Array> {
    let (absent, mut result) = (one_past(keys)?, Array::blank(R::STORAGE, shape)?);
    if keys.len() <= CACHED_KEYS {
        let slots = HashTable::slots(keys)?;
        let table = HashTable { keys, slots: slots.items() };
        parallel::for_chunks(result.items_mut::<R>(), CHUNK, &|start, out| {
            table.find_all(&probes[start..], out, absent, |index| index as i32 + 1);
        });
        return Ok(result);
    }
    // Keys and probes are dealt into the same buckets, so that each bucket's table stays in the cache.
    let bits = bucket_bits(8 * keys.len());
    let bucket_of = move |key: T| (mix(key) >> (64 - bits)) as usize;
    let (key_buckets, probe_buckets) =
        (Buckets::count(keys, 1 << bits, bucket_of), Buckets::count(probes, 1 << bits, bucket_of));
    let dealt_keys = key_buckets.dealt(|_, key| key)?;
    let places = if is_position::<R>() {
        key_buckets.dealt(|index, _| index as i32 + 1)?
    } else {
        Array::scratch(Storage::I32, 0)?
    };
    let dealt_probes =
        if std::ptr::eq(keys, probes) { dealt_keys.clone() } else { probe_buckets.dealt(|_, probe| probe)? };
    let (dealt_keys, dealt_probes, places) =
        (dealt_keys.items::<T>(), dealt_probes.items::<T>(), places.items::<i32>());
    let mut answers = Array::scratch(R::STORAGE, probes.len())?;
    let mut tasks: Vec<_> =
        key_buckets.ranges().zip(probe_buckets.ranges()).zip(probe_buckets.split(answers.items_mut::<R>())).collect();
    parallel::try_for_each(&mut tasks, &|_, ((own_keys, own_probes), answers)| {
        let (keys, places) = (&dealt_keys[own_keys.clone()], places.get(own_keys.clone()).unwrap_or_default());
        if keys.is_empty() || answers.is_empty() {
            answers.fill(R::truncate(if is_position::<R>() { absent.into() } else { 0 }));
        } else {
            let slots = HashTable::slots(keys)?;
            let table = HashTable { keys, slots: slots.items() };
            table.find_all(&dealt_probes[own_probes.clone()], answers, absent, |index| places[index]);
        }
        Ok(())
    })?;
    probe_buckets.restore(answers.items::<R>(), result.items_mut());
    Ok(result)
}
