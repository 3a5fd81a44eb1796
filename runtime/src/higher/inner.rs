//! Inner products.

use std::mem::take;

use super::reduce::identities;
use super::{binary_op, windows};
use crate::error::shape_text;
use crate::primitives::stack;
use crate::scalar::{self, BinaryOp, Operand, Spread, small_whole};
use crate::simd::{Matrix, multiply};
use crate::storage::item_count;
use crate::{Array, Context, Function, Result, Shape, Storage, Value, fail};

/// Rows of the left and columns of the right, each of `depth` items, and the shape of their results.
struct Pairing {
    x: Array,
    y: Array,
    depth: usize,
    shape: Shape,
}

fn mismatch<T>(x: &[usize], y: &[usize]) -> Result<T> {
    let (x, y) = (shape_text(x), shape_text(y));
    fail!("shape-mismatch", "the last axis of the shape {x} differs from the first axis of the shape {y}")
}

impl Pairing {
    #[inline(never)]
    fn new(x: Value, y: Value) -> Result<Pairing> {
        let (x, y) = (x.into_array()?, y.into_array()?);
        let depth = match (x.shape().last(), y.shape().first()) {
            (Some(left), Some(right)) if left != right => return mismatch(x.shape(), y.shape()),
            (left, right) => left.or(right).copied().unwrap_or(1),
        };
        let spread = |side: Array| if side.rank() == 0 { Array::filled(&[depth], side.item(0)) } else { Ok(side) };
        let (x, y) = (spread(x)?, spread(y)?);
        let shape = x.shape()[..x.rank() - 1].iter().chain(y.cell_shape()).copied().collect();
        Ok(Pairing { x, y, depth, shape })
    }

    fn rows(&self) -> usize {
        self.x.len() / self.depth
    }

    fn columns(&self) -> usize {
        self.y.len() / self.depth
    }

    /// The sums of products, computed in Floats.
    fn multiplied(&self) -> Result<Array> {
        let (x, y) = (Value::from(self.x.clone()).into_floats()?, Value::from(self.y.clone()).into_floats()?);
        matrix_product(&x, false, &y, false)?.into_array()
    }

    /// A bound on every partial sum of products of Ints.
    fn int_bound(&self) -> Option<i64> {
        let largest = |side: &Array| {
            let (min, max) = side.min_max().filter(|_| side.storage().is_int())?;
            Some(min.checked_abs()?.max(max))
        };
        largest(&self.x)?.checked_mul(largest(&self.y)?)?.checked_mul(self.depth as i64)
    }

    #[inline(never)]
    fn without_calls(&self, pair: &Function, fold: &Function, float: bool) -> Result<Option<Value>> {
        if item_count(&self.shape)? == 0 {
            return Ok(Some(Array::blank(Storage::I8, &self.shape)?.into()));
        } else if self.depth == 0 {
            return identities(fold, float, &self.shape).map(Some);
        }
        let (Some(pair), Some(fold)) = (binary_op(pair), binary_op(fold)) else { return Ok(None) };
        Ok(self.by_loops(pair, fold)?.map(Value::from))
    }

    /// `None` if there is no loop for these items, or one of them fails.
    fn by_loops(&self, pair: BinaryOp, fold: BinaryOp) -> Result<Option<Array>> {
        if (fold, pair) == (BinaryOp::Add, BinaryOp::Multiply) {
            if self.x.storage() == Storage::F64 && self.y.storage() == Storage::F64 {
                return self.multiplied().map(Some);
            }
            // Floats this small are exact. Converting a large matrix pays only if its items are used often.
            let worth_converting = self.rows().min(self.columns()) > 2 || self.depth.max(self.columns()) < 256;
            if worth_converting && let Some(bound) = self.int_bound().filter(|&bound| bound < 1 << 51) {
                let floats = self.multiplied()?;
                let whole =
                    |out: &mut [i64]| out.iter_mut().zip(floats.items()).for_each(|(slot, &x)| *slot = small_whole(x));
                return Array::build(&self.shape, whole)?.to_storage(Storage::for_ints(0, bound)).map(Some);
            }
        }
        let (depth, columns) = (self.depth, self.columns());
        let mut rows = Array::blank(Storage::Values, &[self.rows()])?;
        for (row, slot) in rows.items_mut::<Value>().iter_mut().enumerate() {
            let spread = if columns == 1 { Spread::Cycled } else { Spread::Repeated(columns) };
            let row = Operand { array: self.x.view(row * depth, &[depth])?, spread };
            let Ok(paired) = scalar::pair(pair, &[depth, columns], row, Operand::new(self.y.clone())) else {
                return Ok(None);
            };
            let Some(folded) = windows::fold(fold, &paired, 0, depth as i64, self.y.cell_shape())? else {
                return Ok(None);
            };
            *slot = folded;
        }
        stack(rows.items())?.reshaped(&self.shape).map(Some)
    }
}

pub fn inner(context: &mut dyn Context, args: &mut [Value], float: bool) -> Result<Value> {
    let pairing = Pairing::new(take(&mut args[2]), take(&mut args[3]))?;
    let (pair, fold) = (args[0].as_function()?, args[1].as_function()?);
    if let Some(result) = pairing.without_calls(pair, fold, float)? {
        return Ok(result);
    }
    let Pairing { x, y, depth, shape } = &pairing;
    let (mut paired, columns) = (Array::scratch(Storage::Values, *depth)?, pairing.columns());
    let results = Array::collect(shape, |index| {
        let (row, column, paired) = (index / columns, index % columns, paired.items_mut::<Value>());
        for (step, slot) in paired.iter_mut().enumerate() {
            *slot = pair.apply2(context, x.item(row * depth + step), y.item(step * columns + column))?;
        }
        let mut from_the_right = paired.iter_mut().rev().map(take);
        let last = from_the_right.next().unwrap_or_default();
        from_the_right.try_fold(last, |folded, item| fold.apply2(context, item, folded))
    });
    results.map(Value::from)
}

/// `x '+ '* i_nner y` for Floats of rank 1 or more. A flag says that a side, a matrix or vector, is to be
/// transposed first, which costs nothing.
pub fn matrix_product(x: &Array, transpose_x: bool, y: &Array, transpose_y: bool) -> Result<Value> {
    let seen = |side: &Array, transposed: bool| match (side.shape(), transposed) {
        (&[rows, columns], true) => Shape::from_slice(&[columns, rows]),
        (shape, _) => Shape::from_slice(shape),
    };
    let (left, right) = (seen(x, transpose_x), seen(y, transpose_y));
    let (Some((&depth, rows)), Some((&first, columns))) = (left.split_last(), right.split_first()) else {
        return mismatch(&left, &right);
    };
    if depth != first {
        return mismatch(&left, &right);
    }
    let shape: Shape = rows.iter().chain(columns).copied().collect();
    if x.is_empty() || y.is_empty() {
        return Array::filled(&shape, Value::Float(0.0)).map(Value::from);
    }
    let matrix = |items, rows, columns, transposed| {
        if transposed {
            Matrix::by_rows(items, columns, rows).transposed()
        } else {
            Matrix::by_rows(items, rows, columns)
        }
    };
    let a = matrix(x.items(), x.len() / depth, depth, transpose_x && x.rank() == 2);
    let b = matrix(y.items(), depth, y.len() / depth, transpose_y && y.rank() == 2);
    Array::build(&shape, |out| multiply(a, b, out)).map(Value::from)
}
