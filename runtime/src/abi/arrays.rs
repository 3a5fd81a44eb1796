//! Making and editing arrays. Each function takes over the arrays that it is given, and gives null in place
//! of an array that would be too large.

use crate::{Array, Shape, Storage};

const ROOM_TO_GROW: usize = 32;

/// # Safety
/// `lengths` points to `rank` lengths.
pub unsafe extern "C" fn allocate(storage: Storage, lengths: *const usize, rank: usize) -> Option<Array> {
    // SAFETY: as the caller promises.
    Array::blank(storage, unsafe { std::slice::from_raw_parts(lengths, rank) }).ok()
}

pub extern "C" fn release(array: Array) {
    drop(array);
}

pub extern "C" fn unique(array: Array) -> Option<Array> {
    let storage = array.storage();
    array.tiny_copy(0).or_else(|| array.into_unique(storage).ok())
}

/// The cells of two arrays of one storage and cell shape. The longer takes in the shorter.
pub extern "C" fn join(front: Array, back: Array) -> Option<Array> {
    let (front_cells, back_cells) = (front.tally(), back.tally());
    match (front.len(), back.len()) {
        _ if front_cells == 0 => Ok(back),
        _ if back_cells == 0 => Ok(front),
        (0, _) => Array::blank(front.storage(), &with_tally(&front, front_cells + back_cells)),
        (first, second) if first >= second => front.joined(&back, back_cells, false),
        _ => back.joined(&front, front_cells, true),
    }
    .ok()
}

/// The array with one owner and more cells, whose items the caller stores.
pub extern "C" fn grow(array: Array, cells: usize, items: usize, in_front: usize) -> Option<Array> {
    let storage = array.storage();
    array.tiny_copy(ROOM_TO_GROW).unwrap_or(array).grown(storage, items, cells, in_front != 0).ok()
}

fn with_tally(array: &Array, tally: usize) -> Shape {
    let mut shape = Shape::from_slice(array.shape());
    shape[0] = tally;
    shape
}

pub extern "C" fn slice(array: Array, start: usize, count: usize) -> Option<Array> {
    let (shape, cell) =
        (with_tally(&array, count), array.cell_shape().iter().fold(1usize, |cell, &length| cell.wrapping_mul(length)));
    array.into_view(start.wrapping_mul(cell), &shape).ok()
}

/// # Safety
/// `lengths` points to `rank` lengths, whose product is the array's count of items.
pub unsafe extern "C" fn reshape(array: Array, lengths: *const usize, rank: usize) -> Option<Array> {
    // SAFETY: as the caller promises.
    array.reshaped(unsafe { std::slice::from_raw_parts(lengths, rank) }).ok()
}

/// The address of an array's first item.
pub fn data_of(array: &Array) -> usize {
    crate::by_width!(array.storage(), T => array.items::<T>().as_ptr().expose_provenance())
}
