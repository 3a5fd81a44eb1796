//! Taking boxes apart, and cutting arrays into them.

use super::replicate::checked_counts;
use crate::error::shape_text;
use crate::{Array, Items, Result, Shape, Storage, Value, fail};

pub fn disclose(boxed: Value) -> Result<Value> {
    match boxed {
        Value::Boxed(boxed) => Ok(boxed.into_content()),
        _ if boxed.is_scalar() => Err(boxed.mismatch("type", "a box")),
        _ => fail!("rank", "d_isclose needs a single box, found an array of shape {}", shape_text(boxed.shape())),
    }
}

pub fn mix(boxes: Value) -> Result<Value> {
    if boxes.is_scalar() {
        return disclose(boxes);
    }
    let array = boxes.into_array()?;
    if let Some(item) = array.iter().find(|item| !matches!(item, Value::Boxed(_))) {
        return Err(item.mismatch("type", "a box"));
    }
    let boxes = if let Items::Values(boxes) = array.typed() { boxes } else { &[] };
    let content = |index: usize| if let Value::Boxed(boxed) = &boxes[index] { boxed.content() } else { &boxes[index] };
    mix_contents(array.shape(), &content).map(Value::Array)
}

/// Lays out one content for each place in a frame, padded to a common shape.
pub fn mix_contents<'a>(frame: &[usize], content: &dyn Fn(usize) -> &'a Value) -> Result<Array> {
    let count = crate::storage::item_count(frame)?;
    let rank = (0..count).map(|index| content(index).rank()).max().unwrap_or(0);
    let (mut common, mut storage, mut smallest) = (Shape::from_elem(0, rank), None, usize::MAX);
    for content in (0..count).map(content) {
        let lengths = std::iter::repeat_n(&1, rank - content.rank()).chain(content.shape());
        common.iter_mut().zip(lengths).for_each(|(common, &length)| *common = length.max(*common));
        smallest = smallest.min(content.item_count());
        if content.item_count() > 0 {
            let own = storage_of(content)?;
            storage = Some(own.common(storage.unwrap_or(own)));
        }
    }
    let storage = storage.map_or_else(|| if count == 0 { Ok(Storage::I8) } else { storage_of(content(0)) }, Ok)?;
    let shape: Shape = frame.iter().chain(&common).copied().collect();
    let mut mixed = Array::blank(storage, &shape)?;
    if mixed.is_empty() {
        return Ok(mixed);
    }
    let cell = mixed.len() / count;
    if smallest < cell {
        let padding = match storage {
            Storage::F64 => Value::Float(0.0),
            Storage::Char => Value::Char(' '),
            Storage::Values => Value::boxed(Value::ints(&[])?)?,
            _ => Value::Int(0),
        };
        mixed.fill(padding);
    }
    for index in 0..count {
        match content(index) {
            scalar if scalar.is_scalar() => mixed.set_item(index * cell, scalar.clone()),
            array => place(&mut mixed, index * cell, &common, &array.to_array()?),
        }
    }
    Ok(mixed)
}

fn storage_of(content: &Value) -> Result<Storage> {
    match content {
        Value::Array(array) => Ok(array.storage()),
        Value::Range(range) => Ok(range.storage()),
        Value::Tuple(_) => Err(content.mismatch("type", "an array")),
        scalar => Ok(Storage::of(scalar)),
    }
}

/// Copies an array into the first corner of the cell of shape `common` that starts at `at`.
fn place(target: &mut Array, at: usize, common: &[usize], array: &Array) {
    let agreeing =
        array.cell_shape().iter().rev().zip(common.iter().rev()).take_while(|(own, common)| own == common).count();
    let (leading, trailing) = array.shape().split_at(array.rank() - agreeing - 1);
    let (common_leading, common_trailing) = common.split_at(common.len() - trailing.len());
    if array.is_empty() {
        return;
    }
    let (run, padded_run) = (trailing.iter().product::<usize>(), common_trailing.iter().product::<usize>());
    for nth in 0..array.len() / run {
        let (mut rest, mut offset, mut stride) = (nth, at, padded_run);
        for (own, common) in leading.iter().rev().zip(common_leading.iter().rev()) {
            (rest, offset, stride) = (rest / own, offset + rest % own * stride, stride * common);
        }
        target.copy_from(offset, array, nth * run, run);
    }
}

pub fn partition(keys: Value, x: Value) -> Result<Value> {
    let (keys, _) = checked_counts(keys, x.tally())?;
    let x = x.into_cells()?;
    let (mut shape, inner) = (Shape::from_slice(x.shape()), x.len() / x.tally().max(1));
    // Each key with the one before it, and a final 0 that ends the last piece.
    let steps = || keys.ints().chain([0]).scan(0, |before, key| Some((std::mem::replace(before, key), key)));
    let count = if x.tally() == 0 { 0 } else { steps().filter(|(before, key)| key > before).count() };
    let mut pieces = Array::blank(Storage::Values, &[count])?;
    let (mut slots, mut start) = (pieces.items_mut::<Value>().iter_mut(), 0);
    for (index, (before, key)) in steps().enumerate() {
        if before > 0
            && (key == 0 || key > before)
            && let Some(slot) = slots.next()
        {
            shape[0] = if keys.rank() == 0 { x.tally() } else { index - start };
            *slot = Value::boxed(x.view(start * inner, &shape)?.into())?;
        }
        if key > before {
            start = index;
        }
    }
    Ok(pieces.into())
}
