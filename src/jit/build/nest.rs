//! Loops over the indices of a shape.

use std::rc::Rc;

use super::{Builder, Control, ranges};
use crate::jit::ir::{Binary, Effects, Exit, Nest, Op, Output, Range, Type, Var, Vars};
use xtl_runtime::Span;

/// A loop that carries arrays for more steps than this may as well never end.
const ENDLESS_STEPS: i64 = 1 << 12;

impl Builder {
    /// Opens the body of a nest or an update, and gives its indices.
    pub fn open_nest(&mut self, extents: &[Var]) -> Vars {
        let certain = extents.iter().all(|&extent| self.range(extent).lo > 0);
        self.open(Control::Repeat { certain });
        extents.iter().map(|&extent| self.index(extent)).collect()
    }

    pub fn most_steps(&self, extents: &[Var]) -> i64 {
        extents.iter().fold(1, |count, &extent| count.saturating_mul(self.range(extent).hi))
    }

    /// Closes the body, whose parameters are the indices and then the carried values. A body that always
    /// fails has no results to tell the types of its arrays, which then hold whatever their storage can.
    pub fn close_nest(&mut self, mut nest: Nest, args: Vars, params: Vars, exit: Exit) -> Vars {
        let items: Vec<_> = exit.vars().iter().map(|&item| self.range(item)).collect();
        for span in std::mem::take(&mut self.scope().spans) {
            if !nest.spans.contains(&span) {
                nest.spans.push(span);
            }
        }
        let body = self.close(params, exit);
        let (extents, mut starts) = (&args[..nest.rank], args[nest.rank..].iter());
        let mut carried = body.params[nest.rank..].iter();
        let count = self.most_steps(extents);
        let mut types = Vec::new();
        for (place, output) in nest.outputs.iter().enumerate() {
            let item = items.get(place).copied().unwrap_or(Range::ALL);
            types.push(match *output {
                Output::Array(storage) => self.array_type(storage, item, extents),
                Output::Reduce(op) => Type::Int(reduced(op, self.range(*starts.next().expect("a start")), item, count)),
                Output::Carry => {
                    starts.next();
                    self.ty(*carried.next().expect("a parameter")).clone()
                }
            });
        }
        let mut repeats_loops = body.effects().contains(Effects::HEAP);
        body.walk(&mut |stmt| repeats_loops |= stmt.nest().is_some());
        let endless = nest.carries() && (count > Range::EXTENT.hi || (count > ENDLESS_STEPS && repeats_loops));
        let effects = if endless { Effects::UNBOUNDED } else { Effects::empty() };
        self.add(Op::Nest(Rc::new(nest)), args, vec![body], &types, effects)
    }

    /// Closes the body of an update, whose exit gives an offset and the item for it.
    pub fn close_update(&mut self, span: Span, args: Vars, params: Vars, exit: Exit) -> Var {
        let range = exit.vars().last().map_or(Range::ALL, |&item| self.range(item)).hull(self.range(args[0]));
        let body = self.close(params, exit);
        let extents = self.extents(args[0]);
        let ty = self.array_type(self.array(args[0]).storage, range, &extents);
        self.consume(args[0]);
        self.add(Op::Update(span), args, vec![body], &[ty], Effects::GUARDED)[0]
    }
}

/// The range of every partial result of combining a start with up to `count` items.
pub fn reduced(op: Binary, start: Range, item: Range, count: i64) -> Range {
    match op {
        Binary::Add => start.hull(Range::only(0)).totals(item, count).clamped(),
        Binary::Min | Binary::Max => ranges::of_binary(op, start, item).hull(start),
        _ => start.hull(item).whole_bits(),
    }
}
