//! What is seen of a region's inputs, and how that is generalised when they vary.

use xtl_runtime::Value;

use super::ir::{Layout, Leaf, Range, SHORT};
use crate::core::ir::GlobalId;
use crate::eval::hook::Context;

/// The ranges to which an Int, or the items of an array, are widened once they have been seen to vary.
const CLASSES: [Range; 7] = [
    Range::new(0, 63),
    Range::SLIGHT,
    Range::new(0, Range::MODEST.hi),
    Range::MODEST,
    Range::I32,
    Range::NATURAL,
    Range::ALL,
];

/// The layouts of the inputs and then of the mutable globals.
pub fn observe(cx: &Context<'_>, inputs: &[&Value], mutables: &[GlobalId]) -> Vec<Layout> {
    let globals = mutables.iter().filter_map(|global| cx.globals[global.0 as usize].as_ref());
    inputs.iter().copied().chain(globals).map(|value| Layout::of(value, usize::MAX)).collect()
}

/// Layouts that admit both, with room for whatever has varied to vary further.
pub fn covering(old: &[Layout], new: &[Layout]) -> Option<Vec<Layout>> {
    let layouts = old.iter().zip(new).map(|(old, new)| old.combine(new, &widened));
    layouts.collect::<Option<_>>().filter(|_| old.len() == new.len())
}

fn widened(old: &Leaf, new: &Leaf) -> Option<Leaf> {
    let class = |old: Range, hull: Range, classes: &[Range]| match hull == old {
        true => old,
        false => classes.iter().copied().find(|&class| hull.within(class)).unwrap_or(hull),
    };
    Some(match (old, new, old.hull(new)?) {
        // Narrow lanes matter less to a scalar, and a counter would soon outgrow them.
        (Leaf::Int(old), _, Leaf::Int(hull)) => Leaf::Int(class(*old, hull, &[&CLASSES[..1], &CLASSES[2..]].concat())),
        (Leaf::Array(old), Leaf::Array(new), Leaf::Array(hull)) => {
            let any_length = [Range::FEW, Range::new(1, Range::EXTENT.hi), Range::EXTENT];
            let extents = old.extents.iter().zip(&hull.extents).map(|(&old, &hull)| class(old, hull, &any_length));
            // A long array is never copied to fit, so its storage is taken as it comes.
            let storage = if hull.count().hi <= SHORT as i64 { hull.storage } else { new.storage };
            Leaf::array(storage, class(old.range, hull.range, &CLASSES).meet(Range::of_storage(storage)), extents)
        }
        (.., hull) => hull,
    })
}

/// The items of an array, or of the arrays of a tuple.
pub fn total_items(value: &Value) -> usize {
    if let Value::Tuple(parts) = value { parts.iter().map(Value::item_count).sum() } else { value.item_count() }
}

/// The mean axis of the largest input, which stands in for lengths that are not constant when costs are estimated.
pub fn typical_extent(inputs: &[&Value]) -> i64 {
    let longest = |value: &Value| (value.item_count() as f64).powf(1.0 / value.rank().max(1) as f64) as usize;
    let inside = |value: &&Value| match value {
        Value::Tuple(parts) => parts.iter().map(longest).max().unwrap_or(0),
        Value::Boxed(boxed) => longest(boxed.content()),
        _ => longest(value),
    };
    inputs.iter().map(inside).max().unwrap_or(0) as i64
}
