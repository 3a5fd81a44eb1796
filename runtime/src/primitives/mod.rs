//! The built-ins that rearrange, search and build arrays. Each takes its arguments by value, so that an array
//! with one owner can be reused. Those named `_along` work on any axis, counted from 0, that the array has.

mod axis;
mod boxes;
mod buckets;
mod join;
mod lookup;
mod order;
mod radix;
mod radix_sort;
mod replicate;
mod rotate;
mod search;
mod select;
mod shape;
mod slice;
mod transpose;

pub(crate) use axis::Axis;
pub(crate) use boxes::mix_contents;
pub use boxes::{disclose, mix, partition};
pub(crate) use join::stack;
pub use join::{cat, cat_along};
pub use order::{grade, sort};
pub use radix::{decode, encode};
pub use replicate::{positions_of_ones, replicate, replicate_along};
pub use rotate::{reverse, reverse_along, rotate, rotate_along};
pub use search::{index_of, member, unique};
pub use select::{amend, amend_along, select, select_along};
pub use shape::{offsets, range, ravel, require_shape, reshape, shape, tally};
pub(crate) use slice::cell;
pub use slice::{drop, drop_along, first, take, take_along};
pub use transpose::{move_axis, permute, swap_axes, transpose};

use crate::{Result, Value};

pub fn pi(unit: Value) -> Result<Value> {
    unit.as_unit().map(|()| Value::Float(std::f64::consts::PI))
}

pub fn matches(x: Value, y: Value) -> Result<Value> {
    Ok(x.matches(&y).into())
}
