//! Functions under an axis subscript.

use std::mem::take;

use smallvec::SmallVec;

use super::reduce::{n_wise_directly, reduce_directly, scan_directly};
use crate::{Builtin, Callee, Context, Function, Result, Shape, Value, fail, primitives as p};

/// Applies a function along axes, which count from 1, to all its arguments.
pub fn subscripted(context: &mut dyn Context, function: &Function, axes: &[u8], args: &mut [Value]) -> Result<Value> {
    match function.callee {
        Callee::Builtin { builtin, float } if function.args.len() + args.len() == builtin.arity() => {
            builtin_along(context, builtin, float, axes, &mut all_args(function, args))
        }
        _ => at_front(single(axes, last_rank(args))?, args, |args| function.apply_all(context, args)),
    }
}

#[inline(never)]
fn all_args(function: &Function, args: &mut [Value]) -> SmallVec<[Value; 4]> {
    function.args.iter().cloned().chain(args.iter_mut().map(take)).collect()
}

fn last_rank(args: &[Value]) -> usize {
    args.last().map_or(0, Value::rank)
}

/// The axis from 0, if an array of this rank has it.
#[inline(never)]
fn from_zero(axis: u8, rank: usize) -> Result<usize> {
    if usize::from(axis) > rank.max(1) {
        fail!("axis", "an array of rank {rank} has no axis {axis}");
    }
    Ok(usize::from(axis) - 1)
}

fn checked(axes: &[u8], rank: usize) -> Result<Shape> {
    let mut checked = Shape::new();
    for &axis in axes {
        checked.push(from_zero(axis, rank)?);
    }
    Ok(checked)
}

#[inline(never)]
fn single(axes: &[u8], rank: usize) -> Result<usize> {
    if let &[axis] = axes {
        return from_zero(axis, rank);
    }
    checked(axes, rank)?;
    fail!("axis", "this function takes one axis, found {}", axes.len())
}

/// The general rule: the axis of the last argument is moved to the front for the call, and back afterwards.
#[inline(always)]
fn at_front(axis: usize, args: &mut [Value], call: impl FnOnce(&mut [Value]) -> Result<Value>) -> Result<Value> {
    let rank = last_rank(args);
    if let (Some(data), 1..) = (args.last_mut(), axis) {
        *data = p::move_axis(take(data), axis, 0)?;
    }
    moved_back(call(args)?, axis, rank)
}

#[inline(never)]
fn moved_back(result: Value, axis: usize, rank: usize) -> Result<Value> {
    match result.rank() {
        found if axis == 0 || found + 1 == rank => Ok(result),
        found if found == rank => p::move_axis(result, 0, axis),
        found => fail!("axis", "under a subscript, an array of rank {rank} cannot give a result of rank {found}"),
    }
}

fn builtin_along(
    context: &mut dyn Context,
    builtin: Builtin,
    float: bool,
    axes: &[u8],
    args: &mut [Value],
) -> Result<Value> {
    if let Some(result) = by_own_rule(builtin, axes, args)? {
        return Ok(result);
    }
    match (builtin, args) {
        (Builtin::Reduce | Builtin::Scan, [function, x]) if axes.len() > 1 => {
            along_each(context, builtin, float, axes, function, take(x))
        }
        (_, args) => along_one(context, builtin, float, single(axes, last_rank(args))?, args),
    }
}

/// The built-ins for which a subscript means something other than the general rule.
#[inline(never)]
fn by_own_rule(builtin: Builtin, axes: &[u8], args: &mut [Value]) -> Result<Option<Value>> {
    Ok(Some(match (builtin, args) {
        (Builtin::Rotate, [amounts, x]) => p::rotate_along(&checked(axes, x.rank())?, take(amounts), take(x))?,
        (Builtin::Cat, [x, y]) => p::cat_along(single(axes, x.rank().max(y.rank()))?, take(x), take(y))?,
        (Builtin::Amend, [x, change]) => p::amend_along(single(axes, x.rank())?, take(x), take(change))?,
        (Builtin::Transpose, [x]) => match checked(axes, x.rank())?[..] {
            [one, other] => p::swap_axes(take(x), one, other)?,
            _ => fail!("axis", "o_\\ swaps two axes, found {}", axes.len()),
        },
        _ => return Ok(None),
    }))
}

/// Reduces or scans along one axis after another.
#[inline(never)]
fn along_each(
    context: &mut dyn Context,
    builtin: Builtin,
    float: bool,
    axes: &[u8],
    function: &Value,
    mut x: Value,
) -> Result<Value> {
    let mut axes = checked(axes, x.rank())?;
    for step in 0..axes.len() {
        let rank = x.rank();
        let axis = from_zero(axes[step] as u8 + 1, rank)?;
        x = along_one(context, builtin, float, axis, &mut [function.clone(), x])?;
        axes.iter_mut().filter(|later| **later > axis && x.rank() < rank).for_each(|later| *later -= 1);
    }
    Ok(x)
}

#[inline(always)]
fn along_one(
    context: &mut dyn Context,
    builtin: Builtin,
    float: bool,
    axis: usize,
    args: &mut [Value],
) -> Result<Value> {
    match where_it_is(builtin, axis, args)? {
        Some(result) => Ok(result),
        None => at_front(axis, args, |args| builtin.call(context, float, args)),
    }
}

/// The general rule's result, for the built-ins that can reach it without moving the axis.
#[inline(never)]
fn where_it_is(builtin: Builtin, axis: usize, args: &mut [Value]) -> Result<Option<Value>> {
    Ok(match (builtin, args) {
        _ if axis == 0 => None,
        (Builtin::Reverse, [x]) => Some(p::reverse_along(axis, take(x))?),
        (Builtin::Take, [n, x]) => Some(p::take_along(axis, take(n), take(x))?),
        (Builtin::Drop, [n, x]) => Some(p::drop_along(axis, take(n), take(x))?),
        (Builtin::Replicate, [counts, x]) => Some(p::replicate_along(axis, take(counts), take(x))?),
        (Builtin::Select, [positions, x]) if positions.rank() <= 1 => {
            Some(p::select_along(axis, take(positions), take(x))?)
        }
        (Builtin::First, [x]) if x.shape()[axis] > 0 => Some(p::select_along(axis, Value::Int(1), take(x))?),
        (Builtin::Reduce, [Value::Function(function), Value::Array(x)]) => reduce_directly(function, x, axis)?,
        (Builtin::Scan, [Value::Function(function), Value::Array(x)]) => scan_directly(function, x, axis)?,
        (Builtin::NWise, [Value::Function(function), Value::Int(n), Value::Array(x)]) => {
            n_wise_directly(function, *n, x, axis)?
        }
        _ => None,
    })
}
