//! Deals a long array into buckets that each fit the cache, on all threads, keeping the order within each.

use std::ops::Range;
use std::slice::{Iter, IterMut};

use crate::simd::prefetch;
use crate::{Array, Plain, Result, parallel};

/// There are more buckets than the hardware follows, so each asks for its own next line.
const AHEAD: usize = 64;

/// How many keys of each share of an array fall in each bucket.
pub struct Buckets<'a, K, F> {
    keys: &'a [K],
    bucket_of: F,
    share: usize,
    counts: Vec<Vec<usize>>,
}

impl<'a, K: Plain, F: Fn(K) -> usize + Sync + Copy> Buckets<'a, K, F> {
    pub fn count(keys: &'a [K], buckets: usize, bucket_of: F) -> Self {
        let share = keys.len().div_ceil(parallel::threads()).max(1);
        let mut counts = vec![vec![0; buckets]; keys.len().div_ceil(share).max(1)];
        parallel::for_each(&mut counts, &|index, counts| {
            let (counts, bucket_of) = (&mut counts[..], bucket_of);
            keys[index * share..].iter().take(share).for_each(|&key| counts[bucket_of(key)] += 1);
        });
        Buckets { keys, bucket_of, share, counts }
    }

    /// Where each bucket lies in a dealt array.
    pub fn ranges(&self) -> impl Iterator<Item = Range<usize>> {
        let sizes =
            (0..self.counts[0].len()).map(|bucket| self.counts.iter().map(|counts| counts[bucket]).sum::<usize>());
        sizes.scan(0, |start, size| Some(std::mem::replace(start, *start + size)..*start))
    }

    /// Cuts a dealt array into its buckets.
    pub fn split<'b, T>(&self, mut dealt: &'b mut [T]) -> Vec<&'b mut [T]> {
        self.ranges().filter_map(|range| dealt.split_off_mut(..range.len())).collect()
    }

    /// For each share, a cursor over its part of each bucket. `next_part` gives the parts in their order.
    fn cursors<C>(&self, mut next_part: impl FnMut(usize) -> Option<C>) -> Vec<Vec<C>> {
        let mut cursors: Vec<Vec<C>> = self.counts.iter().map(|counts| Vec::with_capacity(counts.len())).collect();
        for bucket in 0..self.counts[0].len() {
            for (cursors, counts) in cursors.iter_mut().zip(&self.counts) {
                cursors.extend(next_part(counts[bucket]));
            }
        }
        cursors
    }

    /// Writes into `dealt`, bucket by bucket, what `item` makes of each key and its index.
    pub fn deal<T: Send>(&self, mut dealt: &mut [T], item: impl Fn(usize, K) -> T + Sync) {
        let mut cursors: Vec<Vec<IterMut<T>>> = self.cursors(|len| dealt.split_off_mut(..len).map(<[T]>::iter_mut));
        parallel::for_each(&mut cursors, &|share, cursors| {
            let (start, cursors, bucket_of) = (share * self.share, &mut cursors[..], self.bucket_of);
            for (offset, &key) in self.keys[start..].iter().take(self.share).enumerate() {
                if let Some(slot) = cursors[bucket_of(key)].next() {
                    prefetch(slot, AHEAD);
                    *slot = item(start + offset, key);
                }
            }
        });
    }

    /// The same into a new array.
    pub fn dealt<T: Plain>(&self, item: impl Fn(usize, K) -> T + Sync) -> Result<Array> {
        let mut dealt = Array::scratch(T::STORAGE, self.keys.len())?;
        self.deal(dealt.items_mut(), item);
        Ok(dealt)
    }

    /// Puts each dealt item back in the place of its key.
    pub fn restore<T: Plain>(&self, mut dealt: &[T], out: &mut [T]) {
        let cursors: Vec<Vec<Iter<T>>> = self.cursors(|len| dealt.split_off(..len).map(<[T]>::iter));
        parallel::for_chunks(out, self.share, &|start, out| {
            let (mut cursors, bucket_of) = (cursors[start / self.share].clone(), self.bucket_of);
            for (slot, &key) in out.iter_mut().zip(&self.keys[start..]) {
                if let Some(dealt) = cursors[bucket_of(key)].next() {
                    prefetch(dealt, AHEAD);
                    *slot = *dealt;
                }
            }
        });
    }
}
