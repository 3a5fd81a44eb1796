//! Each thread's supply of memory blocks: free lists for small sizes, and huge pages for large ones.

use std::alloc::{self, Layout};
use std::cell::{Cell, RefCell};
use std::ptr::{self, NonNull};

use super::pages::{self, HUGE_PAGE, Pages};

/// Faulting in a huge page costs less than faulting in half as much in small ones.
const LARGEST_SMALL: usize = HUGE_PAGE / 2;
const CLASSES: usize = size_class(LARGEST_SMALL).0 + 1;
/// A free list holds this many bytes or this many blocks, whichever is more.
const LIST_BYTES: usize = 1 << 20;
const LIST_BLOCKS: usize = 12;
/// Boxes and what they hold come and go in great numbers, so the lists of blocks up to this size hold more.
const TINY_BYTES: usize = 512;
const TINY_LIST_BYTES: usize = 16 << 20;
/// Given back when memory runs out, so that the error can still be built and reported.
const RESERVE_BYTES: usize = 96 << 10;

#[derive(Clone, Copy)]
pub(super) struct Block {
    pub start: NonNull<u8>,
    pub bytes: usize,
}

/// Free blocks, each holding the address of the next.
struct FreeList {
    head: Cell<*mut u8>,
    /// Zero until the thread has a `Keeper` to empty the list when it ends.
    room: Cell<usize>,
}

/// What the fast paths touch. It has no destructor, so reaching it takes no check.
struct Pool {
    lists: [FreeList; CLASSES],
    live: Cell<isize>,
    allocated: Cell<u64>,
}

/// What must be given back when the thread ends.
struct Keeper {
    pages: RefCell<Pages>,
    reserve: Cell<Vec<u8>>,
}

thread_local! {
    static POOL: Pool = const {
        Pool {
            lists: [const { FreeList { head: Cell::new(ptr::null_mut()), room: Cell::new(0) } }; CLASSES],
            live: Cell::new(0),
            allocated: Cell::new(0),
        }
    };
    static KEEPER: Keeper = {
        reset_lists(true);
        Keeper { pages: RefCell::default(), reserve: Cell::new(Vec::with_capacity(RESERVE_BYTES)) }
    };
}

/// The arrays, boxes and tuples that this thread has made and not freed.
pub fn live_arrays() -> isize {
    POOL.with(|pool| pool.live.get())
}

/// The bytes that this thread has ever taken for arrays, reused blocks included.
pub fn bytes_allocated() -> u64 {
    POOL.with(|pool| pool.allocated.get())
}

/// The index and block size of the class that holds `bytes`. There are four classes to each doubling.
#[inline]
const fn size_class(bytes: usize) -> (usize, usize) {
    let last = if bytes > 64 { bytes - 1 } else { 64 };
    let shift = last.ilog2() as usize - 2;
    let quarters = last >> shift;
    ((shift - 4) * 4 + (quarters & 3), (quarters + 1) << shift)
}

fn small_layout(bytes: usize) -> Layout {
    Layout::from_size_align(bytes, if bytes > 512 { 64 } else { 16 }).expect("a small size")
}

/// A block of at least `bytes`, or `None` if memory has run out.
#[inline]
pub(super) fn allocate(bytes: usize) -> Option<Block> {
    let block = take_listed(bytes).or_else(|| allocate_slowly(bytes))?;
    POOL.with(|pool| {
        pool.live.set(pool.live.get() + 1);
        pool.allocated.set(pool.allocated.get() + block.bytes as u64);
    });
    Some(block)
}

#[inline]
fn take_listed(bytes: usize) -> Option<Block> {
    let (class, bytes) = size_class(bytes);
    POOL.with(|pool| {
        let list = pool.lists.get(class)?;
        let start = NonNull::new(list.head.get())?;
        // SAFETY: `free` wrote the link into this block, and nothing has touched it since.
        list.head.set(unsafe { start.cast::<*mut u8>().read() });
        list.room.set(list.room.get() + bytes);
        Some(Block { start, bytes })
    })
}

#[inline(never)]
fn allocate_slowly(bytes: usize) -> Option<Block> {
    let take = |pages: &mut Pages| {
        if bytes <= LARGEST_SMALL { allocate_small(size_class(bytes).1) } else { pages.take(bytes) }
    };
    let kept = KEEPER.try_with(|keeper| {
        let pages = &mut *keeper.pages.borrow_mut();
        let block = take(pages).or_else(|| {
            *pages = Pages::default();
            reset_lists(true);
            take(pages)
        });
        if block.is_none() {
            keeper.reserve.take();
        }
        block
    });
    kept.unwrap_or_else(|_| take(&mut Pages::default()))
}

fn allocate_small(bytes: usize) -> Option<Block> {
    // SAFETY: no class has size zero.
    NonNull::new(unsafe { alloc::alloc(small_layout(bytes)) }).map(|start| Block { start, bytes })
}

/// # Safety
/// `block` came from `allocate` and is not used again.
#[inline]
pub(super) unsafe fn free(block: Block) {
    let listed = POOL.with(|pool| {
        pool.live.set(pool.live.get() - 1);
        let Some(list) = pool.lists.get(size_class(block.bytes).0) else { return false };
        let Some(room) = list.room.get().checked_sub(block.bytes) else { return false };
        list.room.set(room);
        // SAFETY: the block is ours, aligned, and larger than a pointer.
        unsafe { block.start.cast::<*mut u8>().write(list.head.replace(block.start.as_ptr())) };
        true
    });
    if !listed {
        give_back(block);
    }
}

/// Gives up a block that nothing refers to any more and that no list is to hold.
#[inline(never)]
fn give_back(block: Block) {
    if block.bytes <= LARGEST_SMALL {
        // SAFETY: `allocate_small` made it with this layout.
        unsafe { alloc::dealloc(block.start.as_ptr(), small_layout(block.bytes)) };
    } else if KEEPER.try_with(|keeper| keeper.pages.borrow_mut().put(block)).is_err() {
        pages::unmap(block);
    }
}

/// Empties the free lists, and opens or closes them to more blocks.
fn reset_lists(open: bool) {
    let mut bytes = 0;
    while bytes < LARGEST_SMALL {
        bytes = size_class(bytes + 1).1;
        std::iter::from_fn(|| take_listed(bytes)).for_each(give_back);
        let room = match bytes {
            _ if !open => 0,
            ..=TINY_BYTES => TINY_LIST_BYTES,
            _ => LIST_BYTES.max(LIST_BLOCKS * bytes),
        };
        POOL.with(|pool| pool.lists[size_class(bytes).0].room.set(room));
    }
}

impl Drop for Keeper {
    fn drop(&mut self) {
        reset_lists(false);
    }
}
