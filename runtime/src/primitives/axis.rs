//! An array seen from one of its axes.

use crate::storage::CHUNK_BYTES;
use crate::{Array, Item, Shape, by_width};

/// The items are `outer` blocks, each of `len` slices, each of `inner` items.
/// For an array without items `outer` and `inner` may have saturated.
#[derive(Clone, Copy, Debug)]
pub struct Axis {
    pub outer: usize,
    pub len: usize,
    pub inner: usize,
}

impl Axis {
    #[inline]
    pub fn of(shape: &[usize], axis: usize) -> Axis {
        let product = |lengths: &[usize]| lengths.iter().fold(1usize, |count, &length| count.saturating_mul(length));
        Axis { outer: product(&shape[..axis]), len: shape[axis], inner: product(&shape[axis + 1..]) }
    }

    /// The items in a block.
    #[inline]
    pub fn block(self) -> usize {
        self.len * self.inner
    }

    /// The shape with these lengths in place of one axis.
    #[inline]
    pub fn replaced(shape: &[usize], axis: usize, lengths: &[usize]) -> Shape {
        let mut replaced = Shape::from_elem(0, shape.len() - 1 + lengths.len());
        let all = shape[..axis].iter().chain(lengths).chain(&shape[axis + 1..]);
        let slots = &mut replaced[..];
        all.enumerate().for_each(|(index, &length)| slots[index] = length);
        replaced
    }
}

/// Where a run of items starts in the first block, and how long the blocks are.
#[derive(Clone, Copy)]
pub struct Runs {
    pub start: usize,
    pub step: usize,
}

/// Copies a run of `count` items from each of `blocks` blocks into a unique array that can hold them.
#[inline]
pub fn copy_runs(target: &mut Array, to: Runs, source: &Array, from: Runs, count: usize, blocks: usize) {
    fn copy<T: Item>(target: &mut [T], to: Runs, source: &[T], from: Runs, count: usize, blocks: usize) {
        let (skipped, to_step) = (to.start, to.step);
        let target = &mut target[skipped..skipped + (blocks - 1) * to_step + count];
        in_blocks(source, target, to_step, &|source, first, target| {
            let sources = source[from.start + first * from.step..].chunks(from.step);
            target.chunks_mut(to_step).zip(sources).for_each(|(to, from)| copy_run(&mut to[..count], &from[..count]));
        });
    }
    if count == 0 {
    } else if target.storage() == source.storage() {
        by_width!(target.storage(), T => copy::<T>(target.items_mut(), to, source.items(), from, count, blocks));
    } else {
        for block in 0..blocks {
            target.copy_from(to.start + block * to.step, source, from.start + block * from.step, count);
        }
    }
}

/// Calls `work` on groups of whole blocks of `out`, with the number of the first, on threads if there are many.
#[inline(always)]
pub fn in_blocks<T: Item>(source: &[T], out: &mut [T], block: usize, work: &(impl Fn(&[T], usize, &mut [T]) + Sync)) {
    let chunk = CHUNK_BYTES / 4 / size_of::<T>();
    if out.len() <= chunk {
        return work(source, 0, out);
    }
    T::fill_chunks(source, out, chunk.next_multiple_of(block), &|source, start, out| work(source, start / block, out));
}

/// Copies between runs of one length, the shortest without a call.
#[inline(always)]
pub fn copy_run<T: Item>(target: &mut [T], source: &[T]) {
    match (target, source) {
        ([a], [x]) => a.clone_from(x),
        ([a, b], [x, y]) => (*a, *b) = (x.clone(), y.clone()),
        ([a, b, c], [x, y, z]) => (*a, *b, *c) = (x.clone(), y.clone(), z.clone()),
        ([a, b, c, d], [w, x, y, z]) => (*a, *b, *c, *d) = (w.clone(), x.clone(), y.clone(), z.clone()),
        (target, _) => target.clone_from_slice(source),
    }
}
