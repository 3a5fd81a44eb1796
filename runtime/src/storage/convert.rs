//! Building arrays from items, and moving items between storages.

use super::{Array, Int, Item, Storage};
use crate::simd::widest;
use crate::{Result, Value, by_int, by_storage, by_width, parallel};

/// The least and greatest of some Ints, or `(MAX, MIN)` if there are none.
pub fn min_max<T: Int>(items: &[T]) -> (i64, i64) {
    if let [first, rest @ ..] = items
        && items.len() < 8
    {
        return rest
            .iter()
            .fold((first.wide(), first.wide()), |(min, max), item| (min.min(item.wide()), max.max(item.wide())));
    }
    if size_of_val(items) > 2 * CHUNK_BYTES && parallel::threads() > 1 {
        let mut parts: Vec<_> = items.chunks(CHUNK_BYTES / size_of::<T>()).map(|part| (part, (0, 0))).collect();
        parallel::for_each(&mut parts, &|_, (part, bounds)| *bounds = min_max(part));
        return parts
            .iter()
            .fold((i64::MAX, i64::MIN), |(min, max), &(_, bounds)| (min.min(bounds.0), max.max(bounds.1)));
    }
    widest! {
        let (mut min, mut max) = (T::MAX, T::MIN);
        for &item in items {
            (min, max) = (min.min(item), max.max(item));
        }
        (min.wide(), max.wide())
    }
}

/// What a thread moves at a time. One core cannot use all the bandwidth of the memory.
pub const CHUNK_BYTES: usize = 1 << 20;

/// Copies a few bytes as two words that may overlap, which is quicker than a call.
#[inline(always)]
fn copy_bytes(from: &[u8], to: &mut [u8]) {
    #[inline(always)]
    fn ends<const N: usize>(from: &[u8], to: &mut [u8]) {
        let last = from.len() - N;
        to[..N].copy_from_slice(&from[..N]);
        to[last..last + N].copy_from_slice(&from[last..]);
    }
    match from.len() {
        0 => {}
        1 => ends::<1>(from, to),
        2..4 => ends::<2>(from, to),
        4..8 => ends::<4>(from, to),
        8..=16 => ends::<8>(from, to),
        _ => to.copy_from_slice(from),
    }
}

fn resize<S: Int, T: Int>(source: &[S], target: &mut [T]) {
    parallel::for_chunks(target, CHUNK_BYTES / 4, &|start, target| {
        widest! {
            for (slot, item) in target.iter_mut().zip(&source[start..]) {
                *slot = T::truncate(item.wide());
            }
        }
    });
}

impl Array {
    /// An array whose items `fill` writes, all of them.
    #[inline]
    pub fn build<T: Item>(shape: &[usize], fill: impl FnOnce(&mut [T])) -> Result<Array> {
        let mut array = Array::blank(T::STORAGE, shape)?;
        fill(array.items_mut());
        Ok(array)
    }

    /// `items` has as many items as the shape.
    pub fn from_items<T: Item>(shape: &[usize], items: &[T]) -> Result<Array> {
        Array::build(shape, |out: &mut [T]| out.clone_from_slice(items))
    }

    pub fn vector<T: Item>(items: &[T]) -> Result<Array> {
        Array::from_items(&[items.len()], items)
    }

    /// An array of these scalars, as many as the shape has, in the narrowest storage.
    pub fn from_scalars(shape: &[usize], scalars: &[Value]) -> Result<Array> {
        let storage = scalars.iter().map(Storage::of).reduce(Storage::common).unwrap_or(Storage::I8);
        by_storage!(storage, T => Array::build(shape, |out: &mut [T]| {
            out.iter_mut().zip(scalars).for_each(|(slot, scalar)| *slot = T::from_value(scalar.clone()));
        }))
    }

    /// An array of which every item is this scalar.
    pub fn filled(shape: &[usize], scalar: Value) -> Result<Array> {
        Array::filled_as(Storage::of(&scalar), shape, scalar)
    }

    #[inline]
    pub(crate) fn filled_as(storage: Storage, shape: &[usize], scalar: Value) -> Result<Array> {
        let mut array = Array::blank(storage, shape)?;
        array.fill(scalar);
        Ok(array)
    }

    /// Sets every item of a unique array to a scalar that it can hold.
    #[inline]
    pub(crate) fn fill(&mut self, scalar: Value) {
        by_storage!(self.storage(), T => {
            let fill = |item: &[T], _, out: &mut [T]| out.fill(Clone::clone(&item[0]));
            T::fill_chunks(&[T::from_value(scalar)], self.items_mut(), CHUNK_BYTES / size_of::<T>(), &fill);
        })
    }

    /// An array with no items, of this one's kind.
    pub fn empty_like(&self, shape: &[usize]) -> Result<Array> {
        let plain = self.storage() == Storage::Values && !self.is_empty() && !matches!(self.item(0), Value::Boxed(_));
        Array::blank(if plain { Storage::I8 } else { self.storage() }, shape)
    }

    /// Writes a scalar that the storage can hold into a unique array.
    #[inline]
    pub fn set_item(&mut self, index: usize, scalar: Value) {
        by_storage!(self.storage(), T => self.items_mut::<T>()[index] = T::from_value(scalar))
    }

    /// Writes `count` items of `source`, from `start` on, at `at` in a unique array that can hold them.
    #[inline]
    pub fn copy_from(&mut self, at: usize, source: &Array, start: usize, count: usize) {
        if self.storage() != source.storage() {
            return self.convert_from(at, source, start, count);
        }
        if self.storage() != Storage::Values && count * self.storage().width() <= CHUNK_BYTES {
            let width = self.storage().width();
            let from = &source.bytes()[start * width..][..count * width];
            return copy_bytes(from, &mut self.bytes_mut()[at * width..][..from.len()]);
        }
        self.copy_many(at, source, start, count);
    }

    #[inline(never)]
    fn copy_many(&mut self, at: usize, source: &Array, start: usize, count: usize) {
        by_width!(self.storage(), T => {
            let (from, to) = (&source.items::<T>()[start..start + count], &mut self.items_mut::<T>()[at..at + count]);
            T::fill_chunks(from, to, CHUNK_BYTES / size_of::<T>(), &|from, start, to| to.clone_from_slice(&from[start..][..to.len()]));
        })
    }

    /// Writes the first `len` items of a unique array from those of `source`, from `start` on and round again.
    pub(crate) fn cycle_from(&mut self, source: &Array, start: usize, len: usize) {
        let head = len.min(source.len() - start);
        let mut filled = len.min(source.len());
        self.copy_from(0, source, start, head);
        self.copy_from(head, source, 0, filled - head);
        by_width!(self.storage(), T => {
            // Copies double in length only while their source stays in the cache.
            let items = &mut self.items_mut::<T>()[..len];
            while filled < len && filled * size_of::<T>() < 8192 {
                let (done, rest) = items.split_at_mut(filled);
                let count = filled.min(rest.len());
                rest[..count].clone_from_slice(&done[..count]);
                filled += count;
            }
            let (period, rest) = items.split_at_mut(filled);
            T::fill_chunks(period, rest, (CHUNK_BYTES / size_of::<T>()).next_multiple_of(filled.max(1)), &|period, _, rest| {
                rest.chunks_mut(period.len().max(1)).for_each(|copy| copy.clone_from_slice(&period[..copy.len()]));
            });
        })
    }

    #[inline(never)]
    fn convert_from(&mut self, at: usize, source: &Array, start: usize, count: usize) {
        if self.storage().is_int() && source.storage().is_int() {
            by_int!(source.storage(), S => by_int!(self.storage(), T => {
                resize(&source.items::<S>()[start..start + count], &mut self.items_mut::<T>()[at..at + count]);
            }))
        } else {
            (0..count).for_each(|index| self.set_item(at + index, source.item(start + index)));
        }
    }

    pub(super) fn copied_as(&self, storage: Storage) -> Result<Array> {
        let mut copy = Array::blank(storage, self.shape())?;
        copy.copy_from(0, self, 0, self.len());
        Ok(copy)
    }

    /// The same array in a storage that can hold its items.
    #[inline]
    pub fn to_storage(&self, storage: Storage) -> Result<Array> {
        if self.storage() == storage { Ok(self.clone()) } else { self.copied_as(storage) }
    }

    /// The least and greatest item of an array of Ints or characters; `None` for any other, or if it is empty.
    pub fn min_max(&self) -> Option<(i64, i64)> {
        let ordinal = self.storage().is_int() || self.storage() == Storage::Char;
        (ordinal && !self.is_empty()).then(|| by_int!(self.storage(), T => min_max(self.items::<T>())))
    }

    /// The items of an array that is stored as Ints.
    #[inline]
    pub fn ints(&self) -> impl DoubleEndedIterator<Item = i64> + ExactSizeIterator {
        (0..self.len()).map(|index| by_int!(self.storage(), T => self.items::<T>()[index].wide()))
    }

    /// Whether the array is stored as Ints that are all 0 or 1.
    pub fn is_mask(&self) -> bool {
        self.storage().is_int() && self.min_max().is_none_or(|(min, max)| min >= 0 && max <= 1)
    }

    /// The same array in the narrowest storage.
    pub fn narrowed(self) -> Result<Array> {
        match self.storage() {
            Storage::Values if !self.is_empty() => Array::from_scalars(self.shape(), self.items()),
            Storage::I16 | Storage::I32 | Storage::I64 => {
                self.to_storage(self.min_max().map_or(Storage::I8, |(min, max)| Storage::for_ints(min, max)))
            }
            _ => Ok(self),
        }
    }
}
