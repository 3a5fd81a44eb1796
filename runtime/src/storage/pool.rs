//! Each thread's supply of memory blocks: free lists for small sizes, a cache of mappings for large ones.

use std::alloc::{self, Layout};
use std::cell::{Cell, RefCell};
use std::ptr::{self, NonNull};

pub const DEFAULT_MAX_ITEMS: usize = 1 << 28;

/// Larger blocks are mapped from the system.
pub(super) const LARGEST_SMALL: usize = 256 << 10;
const CLASSES: usize = size_class(LARGEST_SMALL).0 + 1;
/// The most that one free list holds.
const LIST_BYTES: usize = 1 << 20;
const HUGE_PAGE: usize = 2 << 20;
const CACHED_BLOCKS: usize = 32;
const CACHED_BYTES: usize = 1 << 30;
/// What the cache shrinks to before the process grows, so that it adds little to the peak.
const CACHED_BYTES_WHILE_GROWING: usize = 24 << 20;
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
    max_items: Cell<usize>,
}

/// What must be given back when the thread ends.
struct Keeper {
    /// Oldest first.
    cached: RefCell<Vec<Block>>,
    reserve: Cell<Vec<u8>>,
}

thread_local! {
    static POOL: Pool = const {
        Pool {
            lists: [const { FreeList { head: Cell::new(ptr::null_mut()), room: Cell::new(0) } }; CLASSES],
            live: Cell::new(0),
            allocated: Cell::new(0),
            max_items: Cell::new(DEFAULT_MAX_ITEMS),
        }
    };
    static KEEPER: Keeper = {
        reset_lists(LIST_BYTES);
        Keeper { cached: RefCell::default(), reserve: Cell::new(Vec::with_capacity(RESERVE_BYTES)) }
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

#[inline]
pub fn max_items() -> usize {
    POOL.with(|pool| pool.max_items.get())
}

/// Sets the most items that a stored array may have on this thread.
pub fn set_max_items(limit: usize) {
    // No machine has more, and below it no size in bytes can overflow.
    POOL.with(|pool| pool.max_items.set(limit.min(1 << 48)));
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
    let fresh = || if bytes <= LARGEST_SMALL { allocate_small(size_class(bytes).1) } else { map(bytes) };
    let kept = KEEPER.try_with(|keeper| {
        if bytes > LARGEST_SMALL {
            if let Some(block) = keeper.take_cached(bytes) {
                return Some(block);
            }
            keeper.trim(CACHED_BYTES_WHILE_GROWING);
        }
        fresh().or_else(|| {
            keeper.trim(0);
            reset_lists(LIST_BYTES);
            fresh().or_else(|| {
                keeper.reserve.take();
                None
            })
        })
    });
    kept.unwrap_or_else(|_| fresh())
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
        free_slowly(block);
    }
}

#[inline(never)]
fn free_slowly(block: Block) {
    let cache = |keeper: &Keeper| {
        keeper.cached.borrow_mut().push(block);
        keeper.trim(CACHED_BYTES);
    };
    if block.bytes <= LARGEST_SMALL || KEEPER.try_with(cache).is_err() {
        give_back(block);
    }
}

/// Returns a block that nothing refers to any more to the system.
fn give_back(Block { start, bytes }: Block) {
    if bytes <= LARGEST_SMALL {
        // SAFETY: `allocate_small` made it with this layout.
        unsafe { alloc::dealloc(start.as_ptr(), small_layout(bytes)) };
    } else {
        // SAFETY: it is a mapping, or the unused end of one, made by `map`.
        unsafe { libc::munmap(start.as_ptr().cast(), bytes) };
    }
}

fn reset_lists(room: usize) {
    let mut bytes = 0;
    while bytes < LARGEST_SMALL {
        bytes = size_class(bytes + 1).1;
        std::iter::from_fn(|| take_listed(bytes)).for_each(give_back);
        POOL.with(|pool| pool.lists[size_class(bytes).0].room.set(room));
    }
}

fn map(bytes: usize) -> Option<Block> {
    // Faulting in one huge page costs about as much as a tenth of its small ones.
    let huge = bytes >= HUGE_PAGE / 2;
    let (bytes, slack) = if huge { (bytes.next_multiple_of(HUGE_PAGE), HUGE_PAGE) } else { (size_class(bytes).1, 0) };
    let (access, kind) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
    // SAFETY: the mapping is new, so cutting off its unaligned ends and advising on the rest affects nothing else.
    unsafe {
        let mut start = libc::mmap(ptr::null_mut(), bytes + slack, access, kind, -1, 0);
        if start == libc::MAP_FAILED {
            return None;
        }
        if huge {
            let skipped = start.addr().wrapping_neg() % HUGE_PAGE;
            if skipped > 0 {
                libc::munmap(start, skipped);
            }
            start = start.add(skipped);
            libc::munmap(start.add(bytes), slack - skipped);
            #[cfg(target_os = "linux")]
            libc::madvise(start, bytes, libc::MADV_HUGEPAGE);
        }
        Some(Block { start: NonNull::new(start.cast())?, bytes })
    }
}

impl Keeper {
    /// The smallest cached block that fits without much waste; of equals the newest, which is the warmest.
    fn take_cached(&self, bytes: usize) -> Option<Block> {
        let mut cached = self.cached.borrow_mut();
        let fitting = cached.iter().enumerate().rev().filter(|(_, block)| (bytes..=4 * bytes).contains(&block.bytes));
        let (place, _) = fitting.min_by_key(|(_, block)| block.bytes)?;
        Some(cached.remove(place))
    }

    fn trim(&self, limit: usize) {
        let mut cached = self.cached.borrow_mut();
        while cached.len() > CACHED_BLOCKS || cached.iter().map(|block| block.bytes).sum::<usize>() > limit {
            give_back(cached.remove(0));
        }
    }
}

impl Drop for Keeper {
    fn drop(&mut self) {
        self.trim(0);
        reset_lists(0);
    }
}
