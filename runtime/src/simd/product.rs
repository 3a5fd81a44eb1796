//! The matrix product of Floats, in the language's order: each sum runs from its last product to its first,
//! and nothing is fused. Vectors therefore run across a row of results, never along a sum.

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::*;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::sync::atomic::{AtomicPtr, Ordering};

use super::{Level, level};
use crate::parallel;

/// The products that one pass adds to each sum, chosen so that a panel stays in the cache.
const DEPTH: usize = 256;
/// The most columns in a panel.
const PANEL: usize = 24;
/// The most rows that pass over a panel before the next is loaded.
const BAND: usize = 256;
/// The products that make a second thread worth its while.
const THREADED: usize = 100_000;
const LONG: usize = 8_000_000;

/// Floats seen as a matrix, by rows or by columns.
#[derive(Clone, Copy)]
pub struct Matrix<'a> {
    items: &'a [f64],
    rows: usize,
    columns: usize,
    row_step: usize,
    column_step: usize,
}

impl<'a> Matrix<'a> {
    pub fn by_rows(items: &'a [f64], rows: usize, columns: usize) -> Self {
        assert_eq!(items.len(), rows * columns);
        Matrix { items, rows, columns, row_step: columns, column_step: 1 }
    }

    pub fn transposed(self) -> Self {
        Matrix {
            rows: self.columns,
            columns: self.rows,
            row_step: self.column_step,
            column_step: self.row_step,
            ..self
        }
    }

    fn has_contiguous_rows(&self) -> bool {
        self.column_step == 1 || self.columns == 1
    }

    #[inline(always)]
    fn address(&self, row: usize, column: usize) -> *const f64 {
        self.items.as_ptr().wrapping_add(row * self.row_step + column * self.column_step)
    }
}

/// Writes `a` times `b` by rows. No length is zero.
pub fn multiply(a: Matrix<'_>, b: Matrix<'_>, out: &mut [f64]) {
    multiply_at(level(), a, b, out);
}

fn multiply_at(level: Level, a: Matrix<'_>, b: Matrix<'_>, out: &mut [f64]) {
    assert!(a.columns == b.rows && out.len() == a.rows * b.columns && !out.is_empty() && b.rows > 0);
    let out = AtomicPtr::new(out.as_mut_ptr());
    // Lanes past the last column are wasted, so a narrow result may be better computed as its transpose.
    let lanes_used = |rows: usize, columns: usize| rows * columns.next_multiple_of(8);
    let flip = if a.rows == 1 || b.columns == 1 {
        (a.rows == 1 && !b.has_contiguous_rows()) || (a.rows > 1 && a.row_step == 1)
    } else {
        a.row_step == 1 && 5 * lanes_used(b.columns, a.rows) < 4 * lanes_used(a.rows, b.columns)
    };
    let product = if flip {
        Product { a: b.transposed(), b: a.transposed(), out, out_steps: [1, b.columns] }
    } else {
        Product { a, b, out, out_steps: [b.columns, 1] }
    };
    let (rows, columns) = (product.a.rows, product.b.columns);
    let work = lanes_used(rows, columns) * b.rows;
    let is_shared = work >= THREADED && parallel::threads() > 1 && (work >= LONG || parallel::pays_for_short_job());
    let threads = if is_shared { parallel::threads() } else { 1 };
    let band = rows.div_ceil(rows.div_ceil(BAND).next_multiple_of(threads)).next_multiple_of(8);
    let bands = rows.div_ceil(band);
    let strip = columns.div_ceil(threads.div_ceil(bands)).next_multiple_of(PANEL);
    parallel::run(bands * columns.div_ceil(strip), &|block| {
        let (top, left) = (block % bands * band, block / bands * strip);
        let (rows, columns) = (top..rows.min(top + band), left..columns.min(left + strip));
        // SAFETY: the CPU has this level, and the blocks are disjoint parts of the result.
        unsafe {
            match level {
                _ if product.b.columns == 1 => product.block::<f64, 8, 1>(rows, columns),
                Level::Baseline => product.block::<[f64; 2], 4, 2>(rows, columns),
                #[cfg(target_arch = "x86_64")]
                Level::Avx2 => product.block_avx2(rows, columns),
                #[cfg(target_arch = "x86_64")]
                Level::Avx512 => product.block_avx512(rows, columns),
            }
        }
    });
}

/// A register of Floats. Every method needs the CPU to have its instructions.
trait Vector: Copy {
    const LANES: usize = size_of::<Self>() / size_of::<f64>();

    unsafe fn splat(x: f64) -> Self;

    /// `a * b + self`, rounded twice.
    unsafe fn plus_product(self, a: Self, b: Self) -> Self;
}

macro_rules! vector {
    ($type:ty, $splat:expr, $add:expr, $multiply:expr) => {
        #[allow(unused_unsafe)]
        impl Vector for $type {
            #[inline(always)]
            unsafe fn splat(x: f64) -> Self {
                // SAFETY: the caller has the instruction.
                unsafe { $splat(x) }
            }

            #[inline(always)]
            unsafe fn plus_product(self, a: Self, b: Self) -> Self {
                // SAFETY: the caller has the instructions.
                unsafe { $add($multiply(a, b), self) }
            }
        }
    };
}

type Pair = [f64; 2];

vector!(f64, f64::from, std::ops::Add::add, std::ops::Mul::mul);
vector!(Pair, |x| [x; 2], |a: Pair, b: Pair| [a[0] + b[0], a[1] + b[1]], |a: Pair, b: Pair| [a[0] * b[0], a[1] * b[1]]);
#[cfg(target_arch = "x86_64")]
vector!(__m256d, _mm256_set1_pd, _mm256_add_pd, _mm256_mul_pd);
#[cfg(target_arch = "x86_64")]
vector!(__m512d, _mm512_set1_pd, _mm512_add_pd, _mm512_mul_pd);

struct Product<'a> {
    a: Matrix<'a>,
    b: Matrix<'a>,
    out: AtomicPtr<f64>,
    /// From one row of the result to the next, and from one column.
    out_steps: [usize; 2],
}

/// Some rows and columns of `b`. Each row can be read up to a whole number of vectors.
struct Panel {
    first: *const f64,
    row_step: usize,
    rows: Range<usize>,
    columns: Range<usize>,
}

#[repr(align(64))]
struct PanelBuffer([MaybeUninit<f64>; DEPTH * PANEL]);

/// Every method needs the CPU to have `V`, and the caller to be alone in writing that part of the result.
impl Product<'_> {
    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2")]
    unsafe fn block_avx2(&self, rows: Range<usize>, columns: Range<usize>) {
        // SAFETY: passed on from the caller.
        unsafe { self.block::<__m256d, 4, 2>(rows, columns) }
    }

    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx512f")]
    unsafe fn block_avx512(&self, rows: Range<usize>, columns: Range<usize>) {
        // SAFETY: passed on from the caller.
        unsafe { self.block::<__m512d, 8, 3>(rows, columns) }
    }

    /// Computes a block of the result in tiles of up to `ROWS` by `VECTORS` registers.
    #[inline(always)]
    unsafe fn block<V: Vector, const ROWS: usize, const VECTORS: usize>(
        &self,
        rows: Range<usize>,
        columns: Range<usize>,
    ) {
        let mut buffer = PanelBuffer([MaybeUninit::uninit(); DEPTH * PANEL]);
        let depth = match self.b.columns {
            1 if self.b.row_step == 1 => self.b.rows,
            // With nothing to reuse, what matters is to read `b` in few enough streams for the prefetcher.
            129.. if rows.len() < ROWS && self.b.has_contiguous_rows() => 16,
            _ => DEPTH,
        };
        for shallowest in (0..self.b.rows).step_by(depth).rev() {
            for left in columns.clone().step_by(VECTORS * V::LANES) {
                let (deep, wide) =
                    (shallowest..self.b.rows.min(shallowest + depth), left..columns.end.min(left + VECTORS * V::LANES));
                let panel = self.panel::<V>(deep, wide, rows.len() > ROWS, &mut buffer);
                // SAFETY: passed on from the caller.
                unsafe {
                    match panel.columns.len().div_ceil(V::LANES) {
                        1 => self.tiles::<V, ROWS, 1>(rows.clone(), &panel),
                        2 if VECTORS > 2 => self.tiles::<V, ROWS, 2>(rows.clone(), &panel),
                        _ => self.tiles::<V, ROWS, VECTORS>(rows.clone(), &panel),
                    }
                }
            }
        }
    }

    /// Part of `b` where it lies, or if that is unfit or too scattered to reuse, copied into the buffer.
    #[inline(always)]
    fn panel<V: Vector>(
        &self,
        rows: Range<usize>,
        columns: Range<usize>,
        reused: bool,
        buffer: &mut PanelBuffer,
    ) -> Panel {
        let (b, width) = (&self.b, columns.len().next_multiple_of(V::LANES));
        let scattered = reused && b.row_step > 2 * PANEL && V::LANES > 1;
        if b.has_contiguous_rows() && width == columns.len() && !scattered {
            return Panel { first: b.address(rows.start, columns.start), row_step: b.row_step, rows, columns };
        }
        for (row, packed) in rows.clone().zip(buffer.0.chunks_exact_mut(width)) {
            let start = row * b.row_step + columns.start * b.column_step;
            // Spare lanes may hold any items: their results are never stored.
            if let Some(items) = b.items.get(start..start + width).filter(|_| b.column_step == 1) {
                for (to, from) in packed.chunks_exact_mut(V::LANES).zip(items.chunks_exact(V::LANES)) {
                    to.write_copy_of_slice(from);
                }
            } else {
                for (column, slot) in packed.iter_mut().enumerate() {
                    slot.write(b.items[start + column.min(columns.len() - 1) * b.column_step]);
                }
            }
        }
        Panel { first: buffer.0.as_ptr().cast(), row_step: width, rows, columns }
    }

    #[inline(always)]
    unsafe fn tiles<V: Vector, const ROWS: usize, const VECTORS: usize>(&self, mut rows: Range<usize>, panel: &Panel) {
        while !rows.is_empty() {
            // SAFETY: passed on from the caller; each tile lies within `rows`.
            rows.start += unsafe {
                match rows.len() {
                    left if left >= ROWS => self.tile::<V, ROWS, VECTORS>(rows.start, panel),
                    1 => self.tile::<V, 1, VECTORS>(rows.start, panel),
                    _ => self.tile::<V, 2, VECTORS>(rows.start, panel),
                }
            };
        }
    }

    /// Adds a panel's products to `ROWS` rows of the result, and gives that number.
    #[inline(always)]
    unsafe fn tile<V: Vector, const ROWS: usize, const VECTORS: usize>(&self, top: usize, panel: &Panel) -> usize {
        let ([row_step, column_step], width) = (self.out_steps, panel.columns.len());
        let whole = width == VECTORS * V::LANES && column_step == 1;
        // SAFETY: the rows of `a` and of the result are in bounds, as are `width` columns of the result;
        // the panel's rows are `VECTORS` vectors long.
        unsafe {
            let out = self.out.load(Ordering::Relaxed).add(top * row_step + panel.columns.start * column_step);
            // Adding to -0.0 changes nothing, not even a zero's sign, so the last product is the start.
            let mut sums = [[V::splat(-0.0); VECTORS]; ROWS];
            if panel.rows.end < self.b.rows {
                for (row, sums) in sums.iter_mut().enumerate() {
                    let (mut saved, out) = (*sums, out.add(row * row_step));
                    if whole {
                        *sums = out.cast::<[V; VECTORS]>().read_unaligned();
                    } else {
                        copy_strided(out, column_step, saved.as_mut_ptr().cast(), 1, width);
                        *sums = saved;
                    }
                }
            }
            for step in (0..panel.rows.len()).rev() {
                let b = panel.first.add(step * panel.row_step).cast::<V>();
                let b: [V; VECTORS] = std::array::from_fn(|vector| b.add(vector).read_unaligned());
                for (row, sums) in sums.iter_mut().enumerate() {
                    let a = V::splat(*self.a.address(top + row, panel.rows.start + step));
                    for (sum, &b) in sums.iter_mut().zip(&b) {
                        *sum = sum.plus_product(a, b);
                    }
                }
            }
            for (row, &sums) in sums.iter().enumerate() {
                if whole {
                    out.add(row * row_step).cast::<[V; VECTORS]>().write_unaligned(sums);
                } else {
                    let saved = sums;
                    copy_strided(saved.as_ptr().cast(), 1, out.add(row * row_step), column_step, width);
                }
            }
        }
        ROWS
    }
}

/// # Safety
/// Both runs are in bounds and do not overlap.
#[inline(always)]
unsafe fn copy_strided(from: *const f64, from_step: usize, to: *mut f64, to_step: usize, count: usize) {
    for index in 0..count {
        // SAFETY: promised by the caller.
        unsafe { to.add(index * to_step).write(from.add(index * from_step).read()) };
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn every_level_sums_from_the_right(
            (rows, depth, columns) in prop_oneof![(1..40usize, 1..20usize, 1..60usize), (1..12usize, 250..530usize, 1..150usize)],
            flips: [bool; 2],
            phase in 0.1..3.0f64,
        ) {
            let noise = |len| (0..len).map(|index| (phase * (index * index) as f64).sin()).collect::<Vec<_>>();
            let (left, right) = (noise(rows * depth), noise(depth * columns));
            let view = |items, rows, columns, flip| {
                if flip { Matrix::by_rows(items, columns, rows).transposed() } else { Matrix::by_rows(items, rows, columns) }
            };
            let (a, b) = (view(&left, rows, depth, flips[0]), view(&right, depth, columns, flips[1]));
            let at = |matrix: Matrix<'_>, row, column| matrix.items[row * matrix.row_step + column * matrix.column_step];
            let sum = |i, j| (0..depth).rev().map(|k| at(a, i, k) * at(b, k, j)).reduce(|sum, product| product + sum);
            let expected: Vec<_> = (0..rows * columns).filter_map(|n| sum(n / columns, n % columns)).map(f64::to_bits).collect();
            #[cfg(target_arch = "x86_64")]
            let levels = [Level::Baseline, Level::Avx2, Level::Avx512];
            #[cfg(not(target_arch = "x86_64"))]
            let levels = [Level::Baseline];
            for level in levels.into_iter().filter(|&candidate| candidate <= level()) {
                let mut out = vec![f64::NAN; rows * columns];
                multiply_at(level, a, b, &mut out);
                prop_assert!(out.iter().map(|x| x.to_bits()).eq(expected.iter().copied()), "{level:?}");
            }
        }
    }
}
