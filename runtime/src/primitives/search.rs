//! `i_ndexOf`, `m_ember?` and `u_nique`.

use super::lookup;
use super::order::{map, ordinals};
use super::replicate::{filter, ones};
use super::select::gather;
use crate::error::shape_text;
use crate::value::{hash_items, same_items};
use crate::{Array, Range, Result, Storage, Value, by_int, fail};

/// Up to this many probes, comparing each with every cell is quicker than hashing the cells.
const FEW_PROBES: usize = 2;

/// The index of an Int in a range.
fn find_in_range(range: &Range, probe: i64) -> Option<usize> {
    let (distance, step) = (i128::from(probe) - i128::from(range.start), i128::from(range.step));
    let index = usize::try_from(distance.checked_div(step).unwrap_or(0)).ok()?;
    (index < range.len && range.at(index) == probe).then_some(index)
}

/// Both arrays as Ints of one width that are equal where the items match, if their items allow it.
fn as_ordinals(keys: &Array, probes: &Array) -> Result<Option<(Array, Array)>> {
    Ok(match keys.storage().common(probes.storage()) {
        Storage::Values => None,
        Storage::F64 => Some((ordinals(keys)?, ordinals(probes)?)),
        Storage::I64 if keys.len() > 1 << 16 && probes.len() > 1 << 10 => {
            let (keys, probes) = (keys.clone().narrowed()?, probes.clone().narrowed()?);
            let storage = keys.storage().max(probes.storage());
            Some((keys.to_storage(storage)?, probes.to_storage(storage)?))
        }
        storage => Some((keys.to_storage(storage)?, probes.to_storage(storage)?)),
    })
}

/// For each run of `inner` probes, the position of the first such run of keys that matches it, or one past the
/// last, as 32-bit Ints in `shape`. Both arrays have items.
fn find_cells(keys: &Array, probes: &Array, inner: usize, shape: &[usize]) -> Result<Array> {
    if inner == 1
        && let Some((keys, probes)) = as_ordinals(keys, probes)?
    {
        return by_int!(keys.storage(), T => lookup::positions::<T>(keys.items(), probes.items(), shape));
    }
    let hashes = |array: &Array| {
        Array::build(&[array.len() / inner], |out: &mut [i64]| {
            out.iter_mut()
                .zip((0..).step_by(inner))
                .for_each(|(slot, at)| *slot = hash_items(array, at..at + inner) as i64);
        })
    };
    let mut found = if probes.len() / inner <= FEW_PROBES {
        Array::filled_as(Storage::I32, shape, Value::Int(1))?
    } else {
        let key_hashes = hashes(keys)?;
        let probe_hashes = if keys.as_ptr() == probes.as_ptr() { key_hashes.clone() } else { hashes(probes)? };
        lookup::positions::<i64>(key_hashes.items(), probe_hashes.items(), shape)?
    };
    // No match comes before the first cell with the same hash, and nearly always that cell is the match.
    let count = keys.len() / inner;
    for (position, at) in found.items_mut::<i32>().iter_mut().zip((0..).step_by(inner)) {
        while *position as usize <= count && !same_items(keys, (*position as usize - 1) * inner, probes, at, inner) {
            *position += 1;
        }
    }
    Ok(found)
}

pub fn index_of(keys: Value, probes: Value) -> Result<Value> {
    if let (Value::Range(range), &Value::Int(probe)) = (&keys, &probes) {
        return Ok(Value::Int((find_in_range(range, probe).unwrap_or(range.len) as i64).saturating_add(1)));
    }
    let (keys, probes) = (keys.into_cells()?, probes.into_array()?);
    let Some(shape) = probes.shape().strip_suffix(keys.cell_shape()) else {
        let (cell, found) = (shape_text(keys.cell_shape()), shape_text(probes.shape()));
        fail!("shape-mismatch", "cannot look for cells of shape {cell} in the shape {found}");
    };
    if keys.is_empty() || probes.is_empty() {
        return Array::filled(shape, Value::Int(1)).map(Value::from);
    }
    let found = find_cells(&keys, &probes, keys.len() / keys.tally(), shape)?;
    if shape.is_empty() {
        return Ok(found.into());
    }
    found.to_storage(Storage::for_ints(0, keys.tally() as i64 + 1)).map(Value::Array)
}

pub fn member(probes: Value, keys: Value) -> Result<Value> {
    if let (&Value::Int(probe), Value::Range(range)) = (&probes, &keys) {
        return Ok(find_in_range(range, probe).is_some().into());
    }
    let (probes, keys) = (probes.into_array()?, keys.into_array()?);
    let shape = probes.shape();
    let present = if keys.is_empty() || probes.is_empty() {
        Array::filled(shape, Value::Int(0))
    } else if let Some((keys, probes)) = as_ordinals(&keys, &probes)? {
        by_int!(keys.storage(), T => lookup::presence::<T>(keys.items(), probes.items(), shape))
    } else {
        let count = keys.len();
        map(shape, find_cells(&keys, &probes, 1, shape)?.items::<i32>(), |_, position| {
            i8::from(position as usize <= count)
        })
    };
    present.map(Value::from)
}

pub fn unique(x: Value) -> Result<Value> {
    let x = x.into_cells()?;
    if x.is_empty() {
        return Array::blank(Storage::I8, &super::Axis::replaced(x.shape(), 0, &[x.tally().min(1)])).map(Value::Array);
    }
    let (tally, inner) = (x.tally(), x.len() / x.tally());
    let firsts = if inner == 1 && x.storage() != Storage::Values {
        let keys = ordinals(&x)?;
        by_int!(keys.storage(), T => lookup::firsts::<T>(keys.items()))?
    } else {
        let positions = find_cells(&x, &x, inner, &[tally])?;
        map(&[tally], positions.items::<i32>(), |index, position| i8::from(position as usize == index + 1))?
    };
    if x.rank() == 1 { filter(&firsts, &x) } else { gather(0, &ones(&firsts)?, &x) }.map(Value::Array)
}
