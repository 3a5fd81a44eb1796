//! An array's count of references.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::Array;

/// It is read and written as a plain word, which is cheap, and exact while only one thread does so.
#[repr(transparent)]
pub(super) struct References(AtomicUsize);

/// So far from zero that no number of lost updates could bring a count near it.
const PINNED: usize = 1 << 62;

impl References {
    pub const fn one() -> References {
        References(AtomicUsize::new(1))
    }

    #[inline]
    pub fn get(&self) -> usize {
        self.0.load(Relaxed)
    }

    #[inline]
    pub fn set(&self, count: usize) {
        self.0.store(count, Relaxed);
    }
}

/// Arrays of numbers or characters that several threads may take and drop references to, as long as this lives
/// and each drops all that it takes. They are then neither changed in place nor freed.
pub(crate) struct Pinned<'a>(Vec<(&'a References, usize)>);

impl<'a> Pinned<'a> {
    pub fn new(arrays: impl Iterator<Item = &'a Array>) -> Pinned<'a> {
        let with_owners = arrays.flat_map(|array| std::iter::once(array).chain(&array.header().owner));
        let pin = |array: &'a Array| (&array.header().refs, array.header().refs.0.swap(PINNED, Relaxed));
        Pinned(with_owners.map(pin).collect())
    }
}

impl Drop for Pinned<'_> {
    fn drop(&mut self) {
        // Backwards, for an array that was pinned twice.
        self.0.iter().rev().for_each(|&(references, count)| references.set(count));
    }
}
