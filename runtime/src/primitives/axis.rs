//! An array seen from one of its axes.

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
        let mut replaced = Shape::new();
        for &length in shape[..axis].iter().chain(lengths).chain(&shape[axis + 1..]) {
            replaced.push(length);
        }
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
        for block in 0..blocks {
            let (to, from) = (to.start + block * to.step, from.start + block * from.step);
            copy_run(&mut target[to..to + count], &source[from..from + count]);
        }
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

/// Copies between runs of one length, the shortest without a call.
#[inline(always)]
pub fn copy_run<T: Item>(target: &mut [T], source: &[T]) {
    match (target, source) {
        ([a], [x]) => a.clone_from(x),
        ([a, b], [x, y]) => (*a, *b) = (x.clone(), y.clone()),
        ([a, b, c], [x, y, z]) => (*a, *b, *c) = (x.clone(), y.clone(), z.clone()),
        (target, _) => target.clone_from_slice(source),
    }
}
