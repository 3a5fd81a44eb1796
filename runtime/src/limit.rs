//! The most items that a stored array may have, which each thread sets for itself.

use std::cell::Cell;

pub const DEFAULT_MAX_ITEMS: usize = 1 << 28;

thread_local! {
    static MAX_ITEMS: Cell<usize> = const { Cell::new(DEFAULT_MAX_ITEMS) };
}

#[inline]
pub fn max_items() -> usize {
    MAX_ITEMS.get()
}

pub fn set_max_items(limit: usize) {
    // No machine has more, and below it no size in bytes can overflow.
    MAX_ITEMS.set(limit.min(1 << 48));
}
