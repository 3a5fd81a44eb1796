//! The reference-counted array and the header that generated code reads.

use std::ptr::{self, NonNull};
use std::{fmt, slice};

use smallvec::SmallVec;

use super::pool::{self, Block};
use super::references::References;
use super::{Item, Items, Storage, nested};
use crate::limit::max_items;
use crate::{Error, Result, Value, by_storage};

pub type Shape = SmallVec<[usize; 4]>;

/// The start of an array's block. The shape follows it; then, unless the array is a view, comes its buffer,
/// which ends `layout::PADDING` before the block does. The items may lie anywhere in the buffer.
#[repr(C)]
pub struct Header {
    pub(super) refs: References,
    pub(super) data: *mut u8,
    pub(super) len: usize,
    pub(super) storage: Storage,
    pub(super) rank: u32,
    /// For a view, the array in whose buffer the items lie, which is never a view itself.
    pub(super) owner: Option<Array>,
    pub(super) block_bytes: usize,
}

/// Byte offsets from an array's pointer. The fields are 64 bits wide unless they say otherwise.
pub mod layout {
    use std::mem::offset_of;

    use super::Header;

    pub const REFS: usize = offset_of!(Header, refs);
    pub const DATA: usize = offset_of!(Header, data);
    pub const LEN: usize = offset_of!(Header, len);
    /// 8 bits.
    pub const STORAGE: usize = offset_of!(Header, storage);
    /// Null unless the array is a view.
    pub const OWNER: usize = offset_of!(Header, owner);
    pub const BLOCK_BYTES: usize = offset_of!(Header, block_bytes);
    pub const SHAPE: usize = size_of::<Header>();
    /// This many bytes after the last item may be read, but not written.
    pub const PADDING: usize = 16;
}

/// A shape and its items in row-major order. Primitives also use rank 0 inside, but no `Value::Array` has it.
#[repr(transparent)]
pub struct Array(pub(super) NonNull<Header>);

/// The number of items in an array of this shape, or `too-large` if it may not be stored.
#[inline]
pub fn item_count(shape: &[usize]) -> Result<usize> {
    let count = shape.iter().fold(1usize, |count, &length| count.saturating_mul(length));
    match count {
        // Lengths that grow saturate, and without items nothing else would stop them.
        0 if shape.iter().any(|&length| length >= i64::MAX as usize) => {
            Err(Error::new("too-large", "an axis is too long"))
        }
        _ if count > max_items() => Err(over_the_limit(count)),
        _ => Ok(count),
    }
}

#[cold]
fn over_the_limit(count: usize) -> Error {
    let count = if count == usize::MAX { "over 2^64".to_owned() } else { count.to_string() };
    Error::new("too-large", format!("an array of {count} items is over the limit of {}", max_items()))
        .with_note("--max-items moves the limit")
}

/// Fails with `too-large` unless this much memory is free. It goes before allocations that abort when they fail.
pub fn ensure_memory(bytes: usize) -> Result<()> {
    let mut probe = Vec::<u8>::new();
    probe.try_reserve_exact(bytes).map_err(|_| out_of_memory(bytes))?;
    // Or the optimiser would remove the allocation, and take it to have worked.
    std::hint::black_box(probe);
    Ok(())
}

#[cold]
fn out_of_memory(bytes: usize) -> Error {
    Error::new("too-large", format!("out of memory: {bytes} more bytes were needed"))
}

/// Where the buffer may begin in the block of an array of this rank.
#[inline]
pub(super) fn header_bytes(rank: usize) -> usize {
    layout::SHAPE + rank * size_of::<usize>()
}

impl Array {
    /// An array of one owner with `front` spare bytes before its items and at least `back` after them.
    ///
    /// # Safety
    /// The caller initialises `Values` items before anything reads or drops them.
    #[inline(always)]
    pub(super) unsafe fn allocate(storage: Storage, shape: &[usize], len: usize, spare: [usize; 2]) -> Result<Array> {
        let mut offset = header_bytes(shape.len()).next_multiple_of(64) + spare[0];
        let rest = len * storage.width() + spare[1] + layout::PADDING;
        if rest > 128 << 10 {
            // Staggered, so that arrays that are read side by side do not compete for the same cache sets.
            offset += (pool::live_arrays() as usize).wrapping_mul(11) % 64 * 64;
        }
        let block = pool::allocate(offset + rest).ok_or_else(|| out_of_memory(offset + rest))?;
        let header = block.start.cast::<Header>();
        // SAFETY: the block is new, aligned, and long enough for the header, the shape and the items.
        unsafe {
            let data = block.start.as_ptr().add(offset);
            header.write(Header {
                refs: References::one(),
                data,
                len,
                storage,
                rank: 0,
                owner: None,
                block_bytes: block.bytes,
            });
            let mut array = Array(header);
            array.write_shape(shape);
            Ok(array)
        }
    }

    /// An array for the caller to fill. Until then `Values` items are `Unit`, and others are arbitrary.
    #[inline]
    pub fn blank(storage: Storage, shape: &[usize]) -> Result<Array> {
        Array::blank_with_room(storage, shape, item_count(shape)?, [0, 0])
    }

    #[inline]
    pub(super) fn blank_with_room(storage: Storage, shape: &[usize], len: usize, spare: [usize; 2]) -> Result<Array> {
        // SAFETY: `Values` items are written here.
        unsafe {
            let array = Array::allocate(storage, shape, len, spare)?;
            if storage == Storage::Values {
                (0..len).for_each(|index| array.header().data.cast::<Value>().add(index).write(Value::Unit));
            }
            Ok(array)
        }
    }

    /// A blank vector for a primitive's own use, to which the limit on items does not apply.
    #[inline]
    pub(crate) fn scratch(storage: Storage, len: usize) -> Result<Array> {
        Array::blank_with_room(storage, &[len], len, [0, 0])
    }

    /// The parts of a box or tuple, to which the limit on items does not apply.
    #[inline]
    pub(crate) fn of_parts(parts: impl ExactSizeIterator<Item = Value>) -> Result<Array> {
        let mut array = Array::scratch(Storage::Values, parts.len())?;
        // Forgetting the `Unit` that was there saves a test of its tag.
        array
            .items_mut()
            .iter_mut()
            .zip(parts)
            .for_each(|(slot, part)| std::mem::forget(std::mem::replace(slot, part)));
        Ok(array)
    }

    /// # Safety
    /// Nothing else refers to the header, and the shape ends before the first item.
    #[inline]
    pub(super) unsafe fn write_shape(&mut self, shape: &[usize]) {
        // SAFETY: the caller promises the room.
        unsafe {
            self.0.as_mut().rank = shape.len() as u32;
            let lengths = self.0.add(1).cast::<usize>();
            match *shape {
                [length] => lengths.write(length),
                [rows, columns] => lengths.cast::<[usize; 2]>().write([rows, columns]),
                _ => ptr::copy(shape.as_ptr(), lengths.as_ptr(), shape.len()),
            }
        }
    }

    #[inline]
    pub(super) fn header(&self) -> &Header {
        // SAFETY: this reference keeps the header alive.
        unsafe { self.0.as_ref() }
    }

    #[inline]
    pub fn storage(&self) -> Storage {
        self.header().storage
    }

    /// The number of items.
    #[inline]
    pub fn len(&self) -> usize {
        self.header().len
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn rank(&self) -> usize {
        self.header().rank as usize
    }

    #[inline]
    pub fn shape(&self) -> &[usize] {
        // SAFETY: `rank` lengths follow the header.
        unsafe { slice::from_raw_parts(self.0.add(1).cast().as_ptr(), self.rank()) }
    }

    /// The length of the first axis, or 1 at rank 0.
    #[inline]
    pub fn tally(&self) -> usize {
        self.shape().first().copied().unwrap_or(1)
    }

    #[inline]
    pub fn cell_shape(&self) -> &[usize] {
        self.shape().get(1..).unwrap_or_default()
    }

    /// The items as any type of their width.
    #[inline]
    pub fn items<T: Item>(&self) -> &[T] {
        assert!(size_of::<T>() == self.storage().width(), "items read at the wrong width");
        // SAFETY: `Item` types of one width accept each other's bits, and shared items never change.
        unsafe { slice::from_raw_parts(self.header().data.cast(), self.len()) }
    }

    /// The items of an array that is new, or for which `make_unique` has returned true.
    #[inline]
    pub fn items_mut<T: Item>(&mut self) -> &mut [T] {
        assert!(size_of::<T>() == self.storage().width() && self.is_unique(), "items written while shared");
        // SAFETY: as for `items`, and nothing else can reach them.
        unsafe { slice::from_raw_parts_mut(self.header().data.cast(), self.len()) }
    }

    /// The items of any storage but `Values`.
    #[inline]
    pub(super) fn bytes(&self) -> &[u8] {
        assert!(self.storage() != Storage::Values);
        // SAFETY: such items are plain bits.
        unsafe { slice::from_raw_parts(self.header().data, self.len() * self.storage().width()) }
    }

    #[inline]
    pub(super) fn bytes_mut(&mut self) -> &mut [u8] {
        assert!(self.is_unique(), "items written while shared");
        // SAFETY: as for `bytes`, and nothing else can reach them.
        unsafe { slice::from_raw_parts_mut(self.header().data, self.bytes().len()) }
    }

    #[inline]
    pub fn typed(&self) -> Items<'_> {
        match self.storage() {
            Storage::I8 => Items::I8(self.items()),
            Storage::I16 => Items::I16(self.items()),
            Storage::I32 => Items::I32(self.items()),
            Storage::I64 => Items::I64(self.items()),
            Storage::F64 => Items::F64(self.items()),
            Storage::Char => Items::Char(self.items()),
            Storage::Values => Items::Values(self.items()),
        }
    }

    /// The item at this row-major index, from 0.
    #[inline]
    pub fn item(&self, index: usize) -> Value {
        by_storage!(self.storage(), T => self.items::<T>()[index].to_value())
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Value> + ExactSizeIterator {
        (0..self.len()).map(|index| self.item(index))
    }

    /// Whether this is the only reference to the array and the items are its own.
    #[inline]
    pub fn is_unique(&self) -> bool {
        self.header().refs.get() == 1 && self.header().owner.is_none()
    }

    pub(crate) fn references(&self) -> usize {
        self.header().refs.get()
    }

    /// Of a view, the array that holds its items.
    pub(crate) fn owner(&self) -> Option<&Array> {
        self.header().owner.as_ref()
    }

    /// The header's address, without giving up this reference.
    #[inline]
    pub fn as_ptr(&self) -> *mut Header {
        self.0.as_ptr()
    }

    /// # Safety
    /// `header` is a live array, and the caller hands over one reference to it.
    #[inline]
    pub unsafe fn from_raw(header: *mut Header) -> Array {
        // SAFETY: a live array is not at address zero.
        Array(unsafe { NonNull::new_unchecked(header) })
    }

    #[inline(never)]
    fn free(&mut self) {
        // SAFETY: the last reference is gone, so the header, and the items of an owner, are ours to destroy.
        unsafe {
            let owner = self.0.as_mut().owner.take();
            if owner.is_none() && self.storage() == Storage::Values {
                return nested::release(DeadValues(self.0));
            }
            pool::free(Block { start: self.0.cast(), bytes: self.header().block_bytes });
        }
    }
}

/// An array without references that still holds its values.
struct DeadValues(NonNull<Header>);

impl Drop for DeadValues {
    fn drop(&mut self) {
        // SAFETY: only `Array::free` makes one, from an owner of initialised values that nothing else refers to.
        unsafe {
            let Header { data, len, block_bytes, .. } = *self.0.as_ptr();
            ptr::slice_from_raw_parts_mut(data.cast::<Value>(), len).drop_in_place();
            pool::free(Block { start: self.0.cast(), bytes: block_bytes });
        }
    }
}

impl Clone for Array {
    #[inline]
    fn clone(&self) -> Array {
        self.header().refs.set(self.header().refs.get() + 1);
        Array(self.0)
    }
}

impl Drop for Array {
    #[inline]
    fn drop(&mut self) {
        match self.header().refs.get() {
            1 => self.free(),
            refs => self.header().refs.set(refs - 1),
        }
    }
}

impl fmt::Debug for Array {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} {:?}", self.shape(), self.typed())
    }
}
