//! Calling a function on every item, pair of items or subarray.

use std::mem::take;

use super::{binary_op, scalar_count};
use crate::primitives::{grade, mix_contents, ravel, replicate, reshape, sort};
use crate::scalar::{self, Operand, Spread, paired_shape};
use crate::storage::item_count;
use crate::{
    Array, Builtin, Callee, Context, Entry, Function, Int, Result, Shape, Storage, Value, Waiting, by_int, parallel,
};

/// The items that make rows worth sorting on threads.
const THREADED: usize = 1 << 13;

/// The results of `e_ach`: if they are functions, they wait for another array.
#[inline(never)]
fn results_or_waiting(results: Array) -> Value {
    if results.iter().next().is_some_and(|first| matches!(first, Value::Function(_))) {
        return Function::new(Callee::Each(Waiting::Functions(results.into()))).into();
    }
    results.into()
}

#[inline(never)]
fn waiting_for_right(operand: &Function, left: Value) -> Value {
    Function::new(Callee::Each(Waiting::Items { operand: operand.clone(), left })).into()
}

pub fn each(context: &mut dyn Context, args: &mut [Value], _: bool) -> Result<Value> {
    let x = take(&mut args[1]);
    let function = args[0].as_function()?;
    if let Some(Entry::Unary(op)) = function.as_builtin().map(Builtin::entry) {
        return scalar::unary(op, x);
    }
    if function.missing_args(context) > 1 {
        return Ok(waiting_for_right(function, x));
    }
    let x = x.into_array()?;
    if x.is_empty() {
        return Ok(x.into());
    }
    Array::collect(x.shape(), |index| function.apply(context, x.item(index))).map(results_or_waiting)
}

/// Two sides as arrays, each of rank 0 or of the shape of the other.
#[inline(never)]
fn paired(x: &Value, y: Value) -> Result<[Array; 2]> {
    paired_shape(x, &y)?;
    Ok([x.to_array()?, y.into_array()?])
}

/// Gives `e_ach` the array that it was waiting for.
#[inline(never)]
pub fn each_pair(context: &mut dyn Context, waiting: &Waiting, y: Value) -> Result<Value> {
    let (operand, x) = match waiting {
        Waiting::Functions(functions) => (None, functions),
        Waiting::Items { operand, left } => (Some(operand), left),
    };
    if let Some(op) = operand.and_then(binary_op) {
        return scalar::binary(op, x.clone(), y);
    }
    let [x, y] = &paired(x, y)?;
    let whole = if y.rank() == 0 { x } else { y };
    if whole.is_empty() {
        return Ok(whole.clone().into());
    }
    let item = |side: &Array, index| side.item(if side.rank() == 0 { 0 } else { index });
    let results = Array::collect(whole.shape(), |index| match operand {
        Some(operand) => operand.apply2(context, item(x, index), item(y, index)),
        None => item(x, index).into_function()?.apply_once(context, item(y, index)),
    });
    results.map(results_or_waiting)
}

pub fn map(context: &mut dyn Context, args: &mut [Value], _: bool) -> Result<Value> {
    let x = take(&mut args[1]).into_array()?;
    let (function, mut boxes) = (args[0].as_function()?, Array::blank(Storage::Values, x.shape())?);
    for (slot, item) in boxes.items_mut().iter_mut().zip(x.iter()) {
        *slot = Value::boxed(function.apply(context, item)?)?;
    }
    Ok(boxes.into())
}

pub fn table(context: &mut dyn Context, args: &mut [Value], _: bool) -> Result<Value> {
    let (x, y) = (take(&mut args[1]).into_array()?, take(&mut args[2]).into_array()?);
    let (function, shape) = (args[0].as_function()?, x.shape().iter().chain(y.shape()).copied().collect::<Shape>());
    if let Some(table) = table_without_calls(function, &x, &y, &shape)? {
        return Ok(table.into());
    }
    let pair = |index| function.apply2(context, x.item(index / y.len()), y.item(index % y.len()));
    Array::collect(&shape, pair).map(Value::from)
}

#[inline(never)]
fn table_without_calls(function: &Function, x: &Array, y: &Array, shape: &[usize]) -> Result<Option<Array>> {
    let len = item_count(shape)?;
    Ok(Some(if len == 0 {
        y.empty_like(shape)?
    } else if let Some(op) = binary_op(function) {
        let x = Operand { spread: Spread::Repeated(y.len()), array: x.clone() };
        scalar::pair(op, shape, x, Operand::new(y.clone()))?
    } else if function.as_builtin() == Some(Builtin::Left) {
        replicate(Value::Int(y.len() as i64), ravel(x.clone().into())?)?.into_array()?.reshaped(shape)?
    } else if function.as_builtin() == Some(Builtin::Right) {
        reshape(Value::Int(len as i64), y.clone().into())?.into_array()?.reshaped(shape)?
    } else {
        return Ok(None);
    }))
}

pub fn rank(context: &mut dyn Context, args: &mut [Value], _: bool) -> Result<Value> {
    let (x, k) = (take(&mut args[2]), scalar_count(&args[1])?);
    let (function, magnitude) = (args[0].as_function()?, x.rank().min(k.unsigned_abs() as usize));
    let frame_rank = if k < 0 { magnitude } else { x.rank() - magnitude };
    if frame_rank == 0 {
        return function.apply(context, x);
    }
    let x = x.into_array()?;
    let (frame, shape) = x.shape().split_at(frame_rank);
    if let Some(builtin @ (Builtin::Sort | Builtin::Grade)) = function.as_builtin()
        && shape.len() == 1
        && x.len() >= THREADED
        && x.storage() != Storage::Values
    {
        return order_rows(builtin, &x, shape[0]).map(Value::Array);
    }
    let mut results = Array::blank(Storage::Values, frame)?;
    let inner = x.len() / results.len().max(1);
    for (index, slot) in results.items_mut().iter_mut().enumerate() {
        *slot = function
            .apply(context, if shape.is_empty() { x.item(index) } else { x.view(index * inner, shape)?.into() })?;
    }
    mix_contents(frame, &|index| &results.items()[index]).map(Value::Array)
}

/// Sorts or grades each row, on threads.
#[inline(never)]
fn order_rows(builtin: Builtin, x: &Array, width: usize) -> Result<Array> {
    fn on_threads<T: Int, R: Int>(
        order: fn(Value) -> Result<Value>,
        x: &Array,
        width: usize,
        out: &mut [R],
    ) -> Result<()> {
        let (storage, share) = (x.storage(), (THREADED / 2).next_multiple_of(width));
        let mut shares: Vec<_> = x.items::<T>().chunks(share).zip(out.chunks_mut(share)).collect();
        parallel::try_for_each(&mut shares, &|_, (items, out)| {
            items.chunks(width).zip(out.chunks_mut(width)).try_for_each(|(items, out)| {
                let mut row = Array::blank(storage, &[width])?;
                row.items_mut().copy_from_slice(items);
                out.copy_from_slice(order(row.into())?.into_array()?.items());
                Ok(())
            })
        })
    }
    let (order, storage): (fn(Value) -> Result<Value>, _) = match builtin {
        Builtin::Sort => (sort, x.storage()),
        _ => (grade, Storage::for_ints(0, width as i64)),
    };
    let mut result = Array::blank(storage, x.shape())?;
    by_int!(x.storage(), T => by_int!(storage, R => on_threads::<T, R>(order, x, width, result.items_mut())))?;
    Ok(result)
}
