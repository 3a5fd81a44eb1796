//! Keeps small arrays in their function's frame, if nothing but their items is ever used.

use rustc_hash::FxHashSet;

use crate::jit::build::Builder;
use crate::jit::ir::Op;
use crate::jit::rule::Rule;

/// These keep a frame far smaller than the stack that is held in reserve.
const LARGEST_BYTES: i64 = 512;
const MOST_ARRAYS: usize = 64;

pub fn run(b: &mut Builder) {
    let (mut small, mut escaping) = (Vec::new(), FxHashSet::default());
    for function in &b.functions {
        escaping.extend(function.body.exit.vars().iter().copied());
        function.body.walk(&mut |stmt| {
            let by_items = usize::from(matches!(stmt.op, Op::Data | Op::Load(_) | Op::Store(_)));
            escaping.extend(stmt.args[by_items..].iter().chain(stmt.blocks.iter().flat_map(|block| block.exit.vars())));
            if matches!(stmt.op, Op::Allocate | Op::Pack) && b.array(stmt.results[0]).most_bytes() <= LARGEST_BYTES {
                small.push(stmt.results[0]);
            }
        });
    }
    b.unit.framed = small.into_iter().filter(|array| !escaping.contains(array)).take(MOST_ARRAYS).collect();
    if !b.framed.is_empty() {
        b.fire(Rule::Frame);
    }
}
