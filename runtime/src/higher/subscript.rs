//! Functions under an axis subscript.

use std::mem::take;

use smallvec::SmallVec;

use super::reduce::{n_wise_directly, reduce_directly, scan_directly};
use crate::{Builtin, Callee, Context, Function, Result, Shape, Value, fail, primitives as p};

/// Applies a function along axes, which count from 1, to all its arguments.
pub fn subscripted(context: &mut dyn Context, function: &Function, axes: &[u8], args: &mut [Value]) -> Result<Value> {
    if let Callee::Builtin { builtin, float } = function.callee
        && function.args.len() + args.len() == builtin.arity()
    {
        let mut args: SmallVec<[Value; 4]> = function.args.iter().cloned().chain(args.iter_mut().map(take)).collect();
        return builtin_along(context, builtin, float, axes, &mut args);
    }
    let axis = single(&checked(axes, args.last().map_or(0, Value::rank))?)?;
    at_front(axis, args, |args| function.apply_all(context, args))
}

/// The axes from 0, if an array of this rank has them.
fn checked(axes: &[u8], rank: usize) -> Result<Shape> {
    if let Some(axis) = axes.iter().find(|&&axis| usize::from(axis) > rank.max(1)) {
        fail!("axis", "an array of rank {rank} has no axis {axis}");
    }
    Ok(axes.iter().map(|&axis| usize::from(axis) - 1).collect())
}

fn single(axes: &[usize]) -> Result<usize> {
    let &[axis] = axes else { fail!("axis", "this function takes one axis, found {}", axes.len()) };
    Ok(axis)
}

/// The general rule: the axis of the last argument is moved to the front for the call, and back afterwards.
fn at_front(axis: usize, args: &mut [Value], call: impl FnOnce(&mut [Value]) -> Result<Value>) -> Result<Value> {
    let (Some(data), 1..) = (args.last_mut(), axis) else { return call(args) };
    let rank = data.rank();
    *data = p::move_axis(take(data), axis, 0)?;
    let result = call(args)?;
    match result.rank() {
        found if found == rank => p::move_axis(result, 0, axis),
        found if found + 1 == rank => Ok(result),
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
    let rank = match (builtin, &*args) {
        (Builtin::Cat, [x, y]) => x.rank().max(y.rank()),
        (Builtin::Amend, [x, _]) => x.rank(),
        _ => args.last().map_or(0, Value::rank),
    };
    let mut axes = checked(axes, rank)?;
    match (builtin, args) {
        (Builtin::Rotate, [amounts, x]) => p::rotate_along(&axes, take(amounts), take(x)),
        (Builtin::Cat, [x, y]) => p::cat_along(single(&axes)?, take(x), take(y)),
        (Builtin::Amend, [x, change]) => p::amend_along(single(&axes)?, take(x), take(change)),
        (Builtin::Transpose, [x]) => match axes[..] {
            [one, other] => p::swap_axes(take(x), one, other),
            _ => fail!("axis", "o_\\ swaps two axes, found {}", axes.len()),
        },
        (Builtin::Reduce | Builtin::Scan, [function, x]) => {
            for step in 0..axes.len() {
                let (axis, rank) = (axes[step], x.rank());
                checked(&[axis as u8 + 1], rank)?;
                *x = along_one(context, builtin, float, axis, &mut [function.clone(), take(x)])?;
                axes.iter_mut().filter(|later| **later > axis && x.rank() < rank).for_each(|later| *later -= 1);
            }
            Ok(take(x))
        }
        (_, args) => along_one(context, builtin, float, single(&axes)?, args),
    }
}

/// The general rule, without moving any axis for the built-ins that can work where it is.
fn along_one(
    context: &mut dyn Context,
    builtin: Builtin,
    float: bool,
    axis: usize,
    args: &mut [Value],
) -> Result<Value> {
    let direct = match (builtin, &mut *args) {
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
    };
    direct.map_or_else(|| at_front(axis, args, |args| builtin.call(context, float, args)), Ok)
}
