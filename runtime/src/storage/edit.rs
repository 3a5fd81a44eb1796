//! Views of an array, and changes made in place to one that has a single owner.

use std::mem::{self, MaybeUninit};

use super::array::{header_bytes, item_count, layout};
use super::{Array, Shape, Storage};
use crate::{Result, Value};

/// Up to this many bytes, a copy is as cheap as a view.
const TINY_BYTES: usize = 128;
/// A block this large is not kept alive for the sake of a small part of it.
const LARGE_BYTES: usize = 4 << 10;
const HUGE_BYTES: usize = 1 << 20;
const SMALL_PART_BYTES: usize = 16 << 10;

impl Array {
    /// Whether the items may be changed in place. A view that is its owner's last holder becomes that owner.
    #[inline]
    pub fn make_unique(&mut self) -> bool {
        self.header().refs.get() == 1 && (self.header().owner.is_none() || self.replace_owner())
    }

    fn replace_owner(&mut self) -> bool {
        let Some(owner) = &self.header().owner else { return false };
        let start = (self.header().data.addr() - owner.header().data.addr()) / self.storage().width();
        if !owner.is_unique() || !owner.has_room_for_rank(self.rank()) {
            return false;
        }
        let (mut owner, shape, len) = (owner.clone(), Shape::from_slice(self.shape()), self.len());
        mem::swap(self, &mut owner);
        drop(owner);
        self.narrow_to(start, len, &shape);
        true
    }

    #[inline]
    fn has_room_for_rank(&self, rank: usize) -> bool {
        self.as_ptr().addr() + header_bytes(rank) <= self.header().data.addr()
    }

    /// Keeps `len` items from `start` of a unique array that has room for the shape.
    #[inline]
    fn narrow_to(&mut self, start: usize, len: usize, shape: &[usize]) {
        if self.storage() == Storage::Values {
            let items = self.items_mut::<Value>();
            items[..start].fill(Value::Unit);
            items[start + len..].fill(Value::Unit);
        }
        // SAFETY: callers have checked the owner, the room and the bounds; the items left out hold nothing.
        unsafe {
            let header = self.0.as_mut();
            header.data = header.data.add(start * header.storage.width());
            header.len = len;
            self.write_shape(shape);
        }
    }

    /// An array of `shape` whose items are those from `start` on. It shares them unless they are few.
    pub fn view(&self, start: usize, shape: &[usize]) -> Result<Array> {
        let len = item_count(shape)?;
        assert!(start + len <= self.len(), "a view outside its array");
        let (storage, owner) = (self.storage(), self.header().owner.as_ref().unwrap_or(self));
        let bytes = len * storage.width();
        if len == 0 {
            return self.empty_like(shape);
        }
        if bytes <= TINY_BYTES || (bytes <= SMALL_PART_BYTES && owner.dwarfs(bytes)) {
            let mut copy = Array::blank(storage, shape)?;
            copy.copy_from(0, self, start, len);
            return Ok(copy);
        }
        // SAFETY: the new header is completed at once, with items inside the owner that it keeps alive.
        unsafe {
            let mut view = Array::allocate(storage, shape, 0, [0, 0])?;
            let header = view.0.as_mut();
            (header.data, header.len) = (self.header().data.add(start * storage.width()), len);
            header.owner = Some(owner.clone());
            Ok(view)
        }
    }

    /// The same as `view`, reusing this array if it has one owner.
    #[inline]
    pub fn into_view(mut self, start: usize, shape: &[usize]) -> Result<Array> {
        let len = item_count(shape)?;
        if len == 0 || !self.make_unique() || !self.has_room_for_rank(shape.len()) {
            return self.view(start, shape);
        }
        assert!(start + len <= self.len(), "a view outside its array");
        if self.dwarfs(len * self.storage().width()) {
            let mut copy = Array::blank(self.storage(), shape)?;
            copy.copy_from(0, &self, start, len);
            return Ok(copy);
        }
        self.narrow_to(start, len, shape);
        Ok(self)
    }

    /// Whether a part of this size would keep too much else alive.
    fn dwarfs(&self, bytes: usize) -> bool {
        let block_bytes = self.header().block_bytes;
        block_bytes >= LARGE_BYTES && bytes < block_bytes / 32
    }

    /// The same items under a shape that has as many.
    #[inline]
    pub fn reshaped(self, shape: &[usize]) -> Result<Array> {
        if self.shape().iter().eq(shape) { Ok(self) } else { self.into_view(0, shape) }
    }

    /// This array with one owner and the given storage, which can hold its items: itself if possible.
    #[inline]
    pub fn into_unique(mut self, storage: Storage) -> Result<Array> {
        if self.storage() == storage && self.make_unique() { Ok(self) } else { self.copied_as(storage) }
    }

    /// A copy with this many spare bytes at each end, if the array is shared, tiny and not of values. A search
    /// makes one at each of its steps, so it goes the shortest way.
    #[inline(always)]
    pub(crate) fn tiny_copy(&self, spare: usize) -> Option<Array> {
        let (storage, bytes) = (self.storage(), self.len() * self.storage().width());
        if bytes > TINY_BYTES || storage == Storage::Values || self.is_unique() {
            return None;
        }
        type Chunk = MaybeUninit<[u8; layout::PADDING]>;
        // SAFETY: the last chunk ends within the padding of each array, which in the new one is nobody else's.
        unsafe {
            let copy = Array::allocate(storage, self.shape(), self.len(), [spare; 2]).ok()?;
            let (from, to) = (self.header().data.cast::<Chunk>(), copy.header().data.cast::<Chunk>());
            for chunk in (0..TINY_BYTES / layout::PADDING).take_while(|chunk| chunk * layout::PADDING < bytes) {
                to.add(chunk).write(from.add(chunk).read());
            }
            Some(copy)
        }
    }

    /// The bytes of the buffer before and after the items of an array that is not a view.
    #[inline]
    fn spare_bytes(&self) -> [usize; 2] {
        let header = self.header();
        let offset = header.data.addr() - self.as_ptr().addr();
        let used = offset + header.len * header.storage.width() + layout::PADDING;
        [offset - header_bytes(self.rank()), header.block_bytes - used]
    }

    /// Adds `cells` cells, whose items are those of `other`, before or after the cells of an array with items.
    ///
    /// An array with one owner grows in place, or else moves to a buffer with room to do so the next time,
    /// which makes a run of joins at either end take time in proportion to what is added.
    #[inline]
    pub fn joined(self, other: &Array, cells: usize, in_front: bool) -> Result<Array> {
        let (storage, at) = (self.storage().common(other.storage()), if in_front { 0 } else { self.len() });
        let mut grown = self.grown(storage, other.len(), cells, in_front)?;
        grown.copy_from(at, other, 0, other.len());
        Ok(grown)
    }

    /// `joined`, leaving the added items blank.
    #[inline]
    pub(crate) fn grown(mut self, storage: Storage, added: usize, cells: usize, in_front: bool) -> Result<Array> {
        assert!(self.rank() > 0, "a join needs a first axis");
        let (len, bytes) = (item_count(&[self.len() + added])?, added * storage.width());
        if !(self.make_unique() && storage == self.storage() && self.spare_bytes()[usize::from(!in_front)] >= bytes) {
            return self.grown_elsewhere(storage, added, cells, in_front);
        }
        // SAFETY: the array is unique and its buffer has the room; new `Values` items are written before use.
        unsafe {
            let header = self.0.as_mut();
            let fresh = if in_front { header.data.sub(bytes) } else { header.data.add(header.len * storage.width()) };
            if storage == Storage::Values {
                (0..added).for_each(|index| fresh.cast::<Value>().add(index).write(Value::Unit));
            }
            (header.data, header.len) = (header.data.min(fresh), len);
            *self.0.add(1).cast::<usize>().as_mut() += cells;
        }
        Ok(self)
    }

    #[inline(never)]
    fn grown_elsewhere(mut self, storage: Storage, added: usize, cells: usize, in_front: bool) -> Result<Array> {
        let old = self.len();
        let bytes = (old + added) * storage.width();
        // Only an array that has one owner is likely to be joined to again, but a little room costs nothing.
        let room = match bytes {
            ..64 => 64,
            _ if !self.is_unique() => 0,
            64..HUGE_BYTES => bytes.next_multiple_of(64),
            _ => (bytes / 2).next_multiple_of(64),
        };
        let spare = if in_front { [room, room / 4] } else { [room / 256 * 64, room] };
        let blank = |spare| Array::blank_with_room(storage, self.shape(), old + added, spare);
        let mut grown = blank(spare).or_else(|_| blank([0, 0]))?;
        // SAFETY: the array is new and has a first axis, whose length now agrees with the items.
        unsafe { *grown.0.add(1).cast::<usize>().as_mut() += cells };
        let at = if in_front { added } else { 0 };
        if self.storage() == Storage::Values && self.is_unique() {
            grown.items_mut::<Value>()[at..at + old].swap_with_slice(self.items_mut());
        } else {
            grown.copy_from(at, &self, 0, old);
        }
        Ok(grown)
    }
}
