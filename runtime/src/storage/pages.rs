//! Large blocks, made of huge pages that are used again before any fresh one is touched.
//!
//! The system must clear each fresh page, which costs more than most loops over it. So a program touches
//! no more pages than its arrays need at their peak, whatever their sizes and order.

use std::ptr::{self, NonNull};

use super::pool::Block;

pub const HUGE_PAGE: usize = 2 << 20;
const MOST_SPARE_BYTES: usize = 1 << 30;

/// Runs of huge pages that no array uses, in address order. Neighbours are merged.
#[derive(Default)]
pub struct Pages {
    spare: Vec<Block>,
}

impl Block {
    fn end(self) -> usize {
        self.start.addr().get() + self.bytes
    }

    /// Removes the first `bytes` and gives them as a block.
    fn split_off(&mut self, bytes: usize) -> Block {
        let first = Block { start: self.start, bytes };
        *self = Block { start: self.start.map_addr(|start| start.saturating_add(bytes)), bytes: self.bytes - bytes };
        first
    }
}

impl Pages {
    pub fn take(&mut self, bytes: usize) -> Option<Block> {
        let bytes = bytes.next_multiple_of(HUGE_PAGE);
        let block = match self.spare.iter_mut().filter(|run| run.bytes >= bytes).min_by_key(|run| run.bytes) {
            Some(run) => run.split_off(bytes),
            None => {
                let block = map(bytes)?;
                let mut untouched = block;
                for run in &mut self.spare {
                    while run.bytes > 0 && untouched.bytes > 0 {
                        move_page(run.split_off(HUGE_PAGE), untouched.split_off(HUGE_PAGE));
                    }
                }
                block
            }
        };
        self.spare.retain(|run| run.bytes > 0);
        Some(block)
    }

    pub fn put(&mut self, block: Block) {
        if self.spare.iter().map(|run| run.bytes).sum::<usize>() + block.bytes > MOST_SPARE_BYTES {
            return unmap(block);
        }
        self.spare.insert(self.spare.partition_point(|run| run.start < block.start), block);
        self.spare.dedup_by(|later, earlier| {
            let touching = earlier.end() == later.start.addr().get();
            earlier.bytes += if touching { later.bytes } else { 0 };
            touching
        });
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        self.spare.drain(..).for_each(unmap);
    }
}

/// Fresh huge pages.
fn map(bytes: usize) -> Option<Block> {
    let (access, kind) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
    // SAFETY: a new anonymous mapping affects nothing else.
    let start = unsafe { libc::mmap(ptr::null_mut(), bytes + HUGE_PAGE, access, kind, -1, 0) };
    let mut mapping =
        Block { start: NonNull::new(start.cast()).filter(|_| start != libc::MAP_FAILED)?, bytes: bytes + HUGE_PAGE };
    unmap(mapping.split_off(start.addr().wrapping_neg() % HUGE_PAGE));
    let aligned = mapping.split_off(bytes);
    unmap(mapping);
    // SAFETY: advice does not change the contents.
    #[cfg(target_os = "linux")]
    unsafe {
        libc::madvise(aligned.start.as_ptr().cast(), bytes, libc::MADV_HUGEPAGE);
    }
    Some(aligned)
}

/// Returns pages from `map`, which nothing refers to any more, to the system.
pub fn unmap(block: Block) {
    if block.bytes > 0 {
        // SAFETY: the pages are ours and unused.
        unsafe { libc::munmap(block.start.as_ptr().cast(), block.bytes) };
    }
}

/// Gives up a spare page. Where the system can, it takes the place of a fresh one.
#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
fn move_page(spare: Block, fresh: Block) {
    // SAFETY: both pages are ours and unused.
    #[cfg(target_os = "linux")]
    unsafe {
        let (from, to) = (spare.start.as_ptr().cast(), fresh.start.as_ptr());
        if libc::mremap(from, HUGE_PAGE, HUGE_PAGE, libc::MREMAP_MAYMOVE | libc::MREMAP_FIXED, to) != libc::MAP_FAILED {
            return;
        }
    }
    unmap(spare);
}
