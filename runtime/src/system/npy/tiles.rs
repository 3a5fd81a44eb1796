//! Reads a file in Fortran order, whose first axis is contiguous, into an array, whose last axis is.
//!
//! It goes a tile at a time: a box of items that fits the cache, and has long runs both in the file and in the array.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

use crate::simd::prefetch;
use crate::{Plain, Shape, parallel};

const TILE_BYTES: usize = 512 << 10;
/// What a tile fills at one place in the array. The rest of its size goes to its runs in the file.
const ARRAY_RUN_BYTES: usize = 128;
/// The least that a thread fills at a time.
const BAND_BYTES: usize = 4 << 20;
/// The side of the squares in which a tile is turned.
const SIDE: usize = 8;
const CACHE_LINE: usize = 64;

/// The items start at byte `start`. `shape` has two axes or more, none of them empty.
pub(super) fn read<T: Plain, const WIDTH: usize>(
    file: &File,
    start: u64,
    shape: &[usize],
    big_endian: bool,
    from_little_endian: impl Fn([u8; WIDTH]) -> T + Sync + Copy,
    out: &mut [T],
) -> io::Result<()> {
    let tiling = Tiling::new(shape, size_of::<T>());
    let axis = tiling.band_axis;
    let read_band = |band: &mut Band<'_, T>| {
        let mut band_shape = Shape::from_slice(shape);
        band_shape[axis] = band.pieces[0].len() / tiling.array_strides[axis];
        let (mut buffer, mut tile) = (vec![[0; WIDTH]; tiling.lengths.iter().product()], Tile::default());
        for corner in corners(&band_shape, &tiling.lengths) {
            let lengths: Shape =
                (0..shape.len()).map(|at| tiling.lengths[at].min(band_shape[at] - corner[at])).collect();
            if lengths != tile.lengths {
                tile = tiling.tile(lengths);
            }
            let first = band.start * tiling.file_strides[axis] + offset(&corner, &tiling.file_strides);
            let items = &mut buffer[..tile.len()];
            for (run, at) in items.chunks_mut(tile.len() / tile.file_runs.len()).zip(&tile.file_runs) {
                file.read_exact_at(run.as_flattened_mut(), start + ((first + at) * WIDTH) as u64)?;
            }
            if big_endian {
                items.iter_mut().for_each(|bytes| bytes.reverse());
            }
            tile.turn(items, from_little_endian, &mut band.pieces, offset(&corner, &tiling.array_strides));
        }
        Ok(())
    };
    parallel::try_for_each(&mut tiling.bands(out), &|_, band| read_band(band))
}

struct Tiling<'a> {
    shape: &'a [usize],
    /// Of a tile that no edge cuts short.
    lengths: Shape,
    /// The axes from this one on make a tile's runs in the array.
    first_column_axis: usize,
    /// Threads divide this axis among them. A tile spans all those before it.
    band_axis: usize,
    file_strides: Shape,
    array_strides: Shape,
}

/// The part of the array that lies along one stretch of the band axis.
struct Band<'a, T> {
    start: usize,
    /// One for each index of the axes before.
    pieces: Vec<&'a mut [T]>,
}

impl<'a> Tiling<'a> {
    /// A tile takes in the last axes until it has a run for the array, and then the first until it is full.
    fn new(shape: &'a [usize], item_bytes: usize) -> Self {
        let mut lengths = Shape::from_elem(1, shape.len());
        let mut fills = |axis: usize, bytes: usize| {
            let others = lengths.iter().product::<usize>() / lengths[axis];
            lengths[axis] = (bytes / item_bytes / others).clamp(lengths[axis], shape[axis]);
            lengths[axis] < shape[axis]
        };
        let first_column_axis = (1..shape.len()).rev().find(|&axis| fills(axis, ARRAY_RUN_BYTES)).unwrap_or(1);
        let band_axis = (0..=first_column_axis).find(|&axis| fills(axis, TILE_BYTES)).unwrap_or(0);
        let mut array_strides = strides(shape.iter().rev());
        array_strides.reverse();
        Self { shape, lengths, first_column_axis, band_axis, file_strides: strides(shape.iter()), array_strides }
    }

    fn bands<'o, T>(&self, out: &'o mut [T]) -> Vec<Band<'o, T>> {
        let (whole, stride) = (self.shape[self.band_axis], self.array_strides[self.band_axis]);
        let length = BAND_BYTES.div_ceil(size_of_val(out) / whole).next_multiple_of(self.lengths[self.band_axis]);
        let mut bands: Vec<_> = (0..whole).step_by(length).map(|start| Band { start, pieces: Vec::new() }).collect();
        for block in out.chunks_mut(whole * stride) {
            bands.iter_mut().zip(block.chunks_mut(length * stride)).for_each(|(band, piece)| band.pieces.push(piece));
        }
        bands
    }

    fn tile(&self, lengths: Shape) -> Tile {
        let whole_axes = lengths.iter().zip(self.shape).take_while(|(own, all)| own == all).count();
        let (own_strides, block) =
            (strides(lengths.iter()), self.shape[self.band_axis] * self.array_strides[self.band_axis]);
        let rows = offsets(lengths.iter().zip(&self.array_strides).take(self.first_column_axis));
        Tile {
            file_runs: offsets(lengths.iter().zip(&self.file_strides).skip(whole_axes + 1)),
            rows: rows.into_iter().map(|row| (row / block, row % block)).collect(),
            columns: offsets(lengths.iter().zip(&own_strides).skip(self.first_column_axis).rev()),
            lengths,
        }
    }
}

/// A tile as a matrix, whose columns are contiguous as it is read and whose rows are contiguous in the array.
#[derive(Default)]
struct Tile {
    lengths: Shape,
    /// Where each run starts in the file, from the tile's corner.
    file_runs: Vec<usize>,
    /// The piece of its band in which each row lies, and where it starts there, from the tile's corner.
    rows: Vec<(usize, usize)>,
    /// Where each column starts among the items read.
    columns: Vec<usize>,
}

impl Tile {
    fn len(&self) -> usize {
        self.rows.len() * self.columns.len()
    }

    /// Writes the items read to their places in a band, in whose pieces the tile starts at `corner`.
    fn turn<S: Copy, T>(&self, items: &[S], convert: impl Fn(S) -> T, pieces: &mut [&mut [T]], corner: usize) {
        let (groups, rest) = self.columns.as_chunks::<SIDE>();
        for (top, rows) in (0..).step_by(SIDE).zip(self.rows.chunks(SIDE)) {
            // Rows are too far apart for the hardware to foresee them.
            for &(piece, start) in self.rows.iter().skip(top + SIDE).take(SIDE) {
                let first = &pieces[piece][corner + start];
                (0..=ARRAY_RUN_BYTES).step_by(CACHE_LINE).for_each(|ahead| prefetch(first, ahead));
            }
            for (left, group) in (corner..).step_by(SIDE).zip(groups) {
                let mut columns = [items; SIDE];
                columns.iter_mut().zip(group).for_each(|(column, start)| *column = &items[start + top..][..rows.len()]);
                for (row, &(piece, start)) in rows.iter().enumerate() {
                    let out = &mut pieces[piece][left + start..][..SIDE];
                    out.iter_mut().zip(&columns).for_each(|(slot, column)| *slot = convert(column[row]));
                }
            }
            for (at, column) in (corner + groups.len() * SIDE..).zip(rest) {
                for (&item, &(piece, start)) in items[column + top..].iter().zip(rows) {
                    pieces[piece][at + start] = convert(item);
                }
            }
        }
    }
}

/// Where each of the boxes of shape `part` that cover `whole` starts, in Fortran order.
fn corners(whole: &[usize], part: &[usize]) -> impl Iterator<Item = Shape> {
    std::iter::successors(Some(Shape::from_elem(0, whole.len())), |corner| {
        let axis = (0..whole.len()).find(|&axis| corner[axis] + part[axis] < whole[axis])?;
        let mut next = Shape::from_slice(corner);
        next[..axis].fill(0);
        next[axis] += part[axis];
        Some(next)
    })
}

/// Of axes whose lengths come with the contiguous one first.
fn strides<'a>(lengths: impl Iterator<Item = &'a usize>) -> Shape {
    lengths.scan(1, |stride, length| Some(std::mem::replace(stride, *stride * length))).collect()
}

fn offset(index: &[usize], strides: &[usize]) -> usize {
    index.iter().zip(strides).map(|(at, stride)| at * stride).sum()
}

/// Of every index along axes with these lengths and strides, the first axis moving fastest.
fn offsets<'a>(axes: impl Iterator<Item = (&'a usize, &'a usize)>) -> Vec<usize> {
    axes.fold(vec![0], |inner, (&length, stride)| {
        (0..length).flat_map(|at| inner.iter().map(move |offset| offset + at * stride)).collect()
    })
}
