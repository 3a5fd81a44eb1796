//! Frees values nested to any depth on a bounded stack.

use std::any::Any;
use std::cell::{Cell, RefCell};

const MAX_DEPTH: u32 = 64;

thread_local! {
    static DEPTH: Cell<u32> = const { Cell::new(0) };
    static HAS_POSTPONED: Cell<bool> = const { Cell::new(false) };
    static POSTPONED: RefCell<Vec<Box<dyn Any>>> = const { RefCell::new(Vec::new()) };
}

/// Drops something that holds other values: now, or if the stack is deep, before the outermost drop ends.
#[inline]
pub fn release<T: 'static>(holder: T) {
    let depth = DEPTH.get();
    if depth >= MAX_DEPTH {
        return postpone(Box::new(holder));
    }
    DEPTH.set(depth + 1);
    drop(holder);
    if depth == 0 && HAS_POSTPONED.get() {
        release_postponed();
    }
    DEPTH.set(depth);
}

#[cold]
fn postpone(holder: Box<dyn Any>) {
    // A thread that is ending may have lost its list, and then leaks instead of recursing.
    let holder = std::mem::ManuallyDrop::new(holder);
    let kept = POSTPONED.try_with(|list| list.borrow_mut().push(std::mem::ManuallyDrop::into_inner(holder)));
    HAS_POSTPONED.set(kept.is_ok());
}

#[cold]
fn release_postponed() {
    while let Some(holder) = POSTPONED.with_borrow_mut(Vec::pop) {
        drop(holder);
    }
    HAS_POSTPONED.set(false);
}
