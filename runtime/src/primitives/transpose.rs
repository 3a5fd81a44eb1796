//! Reordering axes.

use smallvec::SmallVec;

use super::axis::copy_run;
use crate::{Array, Item, Result, Shape, Value, by_width, fail};

/// The items that a thread writes at a time.
const CHUNK: usize = 1 << 16;
/// The side of the squares in which a matrix is turned, so that whole cache lines are read and written.
const SIDE: usize = 8;
const STRETCH: usize = 256;

pub fn transpose(x: Value) -> Result<Value> {
    let order: Shape = (0..x.rank()).rev().collect();
    reorder(x, &order)
}

pub fn permute(places: Value, x: Value) -> Result<Value> {
    let (places, rank) = (places.into_ints()?, x.rank());
    if places.len() != rank {
        fail!("length", "t_ranspose needs a place for each of {rank} axes, found {}", places.len());
    }
    let mut order = Shape::from_elem(rank, rank);
    for (axis, place) in places.ints().enumerate() {
        match order.get_mut((place as usize).wrapping_sub(1)) {
            Some(source) if *source == rank => *source = axis,
            _ => fail!("domain", "t_ranspose needs each of 1 to {rank} once, found {}", Value::from(places.clone())),
        }
    }
    reorder(x, &order)
}

/// Moves one axis to another place; the others keep their order.
pub fn move_axis(x: Value, from: usize, to: usize) -> Result<Value> {
    let mut order: Shape = (0..x.rank()).filter(|&axis| axis != from).collect();
    order.insert(to, from);
    reorder(x, &order)
}

pub fn swap_axes(x: Value, one: usize, other: usize) -> Result<Value> {
    let mut order: Shape = (0..x.rank()).collect();
    order.swap(one, other);
    reorder(x, &order)
}

/// An axis of the result, with its strides in the source and in the result.
#[derive(Clone, Copy)]
struct Walk {
    len: usize,
    from: usize,
    to: usize,
}

/// Axis `i` of the result is axis `order[i]` of `x`.
fn reorder(x: Value, order: &[usize]) -> Result<Value> {
    if x.rank() < 2 {
        return Ok(x);
    }
    let x = x.into_array()?;
    let shape: Shape = order.iter().map(|&axis| x.shape()[axis]).collect();
    if x.is_empty() {
        return x.empty_like(&shape).map(Value::Array);
    }
    let walks = walks(x.shape(), order);
    if walks.len() < 2 {
        return x.reshaped(&shape).map(Value::Array);
    }
    let mut result = Array::blank(x.storage(), &shape)?;
    let slice = walks[0].to;
    let chunk = CHUNK.next_multiple_of(if walks[0].from == 1 { 4 * SIDE * slice } else { slice });
    by_width!(x.storage(), T => T::fill_chunks(x.items(), result.items_mut(), chunk, &|items, start, out| {
        let mut walks = walks.clone();
        walks[0].len = out.len() / slice;
        // The axis that is contiguous in the source is walked last but one, unless it is the last.
        let last = walks.len() - 1;
        let items = &items[start / slice * walks[0].from..];
        if let Some(contiguous) = walks[..last].iter().position(|walk| walk.from == 1) {
            walks[contiguous..last].rotate_left(1);
        }
        walk(&walks, items, out);
    }));
    Ok(Value::Array(result))
}

/// The result's axes, without those of length 1, and with neighbours that stay together merged.
fn walks(shape: &[usize], order: &[usize]) -> SmallVec<[Walk; 4]> {
    let mut strides = Shape::from_elem(1, shape.len());
    for axis in (1..shape.len()).rev() {
        strides[axis - 1] = strides[axis] * shape[axis];
    }
    let (mut walks, mut to) = (SmallVec::<[Walk; 4]>::new(), 1);
    for &axis in order.iter().rev().filter(|&&axis| shape[axis] > 1) {
        match walks.last_mut() {
            Some(inner) if inner.from * inner.len == strides[axis] => inner.len *= shape[axis],
            _ => walks.push(Walk { len: shape[axis], from: strides[axis], to }),
        }
        to *= shape[axis];
    }
    walks.reverse();
    walks
}

fn walk<T: Item>(walks: &[Walk], items: &[T], out: &mut [T]) {
    match *walks {
        [rows, run] if run.from == 1 => {
            for row in 0..rows.len {
                copy_run(&mut out[row * rows.to..][..run.len], &items[row * rows.from..][..run.len]);
            }
        }
        [rows, columns] => turn_matrix(rows, columns, items, out),
        [outer, rows, columns] if rows.len * columns.len <= SIDE * SIDE && outer.len > SIDE => {
            // Too small to turn one by one, so each place is copied for a run of matrices at a time.
            for first in (0..outer.len).step_by(SIDE * SIDE) {
                for (row, column) in (0..rows.len).flat_map(|row| (0..columns.len).map(move |column| (row, column))) {
                    let (from, to) = (row * rows.from + column * columns.from, row * rows.to + column * columns.to);
                    for at in first..outer.len.min(first + SIDE * SIDE) {
                        out[at * outer.to + to].clone_from(&items[at * outer.from + from]);
                    }
                }
            }
        }
        [outer, ref inner @ ..] => {
            (0..outer.len).for_each(|at| walk(inner, &items[at * outer.from..], &mut out[at * outer.to..]))
        }
        [] => {}
    }
}

/// The rows of the result are contiguous in the source, and its columns in the result.
fn turn_matrix<T: Item>(rows: Walk, columns: Walk, items: &[T], out: &mut [T]) {
    let (whole_rows, whole_columns) = (rows.len / SIDE * SIDE, columns.len / SIDE * SIDE);
    for left in (0..whole_columns).step_by(SIDE) {
        for top in (0..whole_rows).step_by(SIDE) {
            let square: [&[T]; SIDE] =
                std::array::from_fn(|column| &items[(left + column) * columns.from + top..][..SIDE]);
            for row in 0..SIDE {
                let out = &mut out[(top + row) * rows.to + left..][..SIDE];
                out.iter_mut().zip(&square).for_each(|(slot, column)| slot.clone_from(&column[row]));
            }
        }
    }
    // The rows left over take turns on each stretch of the source while it is in the cache.
    for left in (0..whole_columns).step_by(STRETCH) {
        for row in whole_rows..rows.len {
            let out = out[row * rows.to..][left..whole_columns.min(left + STRETCH)].iter_mut();
            out.zip(items[left * columns.from + row..].iter().step_by(columns.from))
                .for_each(|(slot, item)| slot.clone_from(item));
        }
    }
    for column in whole_columns..columns.len {
        let items = items[column * columns.from..][..rows.len].iter();
        items.enumerate().for_each(|(row, item)| out[row * rows.to + column].clone_from(item));
    }
}
