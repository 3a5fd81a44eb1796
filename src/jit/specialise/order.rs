//! `s_ort`, `g_rade` and `u_nique`: calls, except for a short vector, or where only the first few items are wanted.

use smallvec::smallvec;
use xtl_runtime::Builtin;

use super::builtin::Application;
use super::nest::Order;
use super::staged::{Kind, Operand};
use super::{Native, Origin, Specialiser};
use crate::jit::build::Builder;
use crate::jit::guess::Guess;
use crate::jit::ir::{Binary, Effects, Exit, Op, Output, Range, Type, Var, Vars};
use crate::jit::rule::Rule;

/// The most items that are kept in order in registers while a vector is searched for its least.
const MOST_SELECTED: i64 = 12;

/// The sorted items and then their positions, once an item has taken its place among them and the last has left.
fn inserted(b: &mut Builder, less: Binary, kept: &[Var], item: Var, position: Var) -> Vars {
    let (items, positions) = kept.split_at(kept.len() / 2);
    let goes_before: Vars = items.iter().map(|&other| b.binary(less, item, other)).collect();
    let mut shifted = Vars::new();
    for (old, new) in [(items, item), (positions, position)] {
        for place in 0..old.len() {
            let arrival = if place == 0 { new } else { b.select(goes_before[place - 1], old[place - 1], new) };
            shifted.push(b.select(goes_before[place], arrival, old[place]));
        }
    }
    shifted
}

impl Specialiser<'_> {
    pub fn order(&mut self, call: &Application<'_>, x: &Operand) -> Native {
        let Some(axis) = call.axis(x) else { return Ok(None) };
        let tally = self.b.range(x.extents[axis]);
        let leaf = match call.builtin {
            Builtin::Sort if x.rank() == 1 && x.kind != Kind::Float && tally.lo > 0 && self.is_short(x) => {
                return Ok(Some(self.sort_in_registers(x)));
            }
            Builtin::Sort => self.resized(x, axis, tally),
            Builtin::Unique => self.resized(x, axis, Range::new(tally.lo.min(1), tally.hi)),
            _ => self.leaf_of(Kind::Int, Range::new(1, tally.hi.max(1)), &x.extents[axis..=axis]),
        };
        let result = self.typed(call, leaf, x.rank() > 1)?;
        if let Some(result) = result.as_ref().filter(|_| x.rank() == 1 && call.builtin != Builtin::Unique) {
            self.remember(result.var, Origin::Order { source: x.clone(), is_grade: call.builtin == Builtin::Grade });
        }
        Ok(result)
    }

    /// Batcher's odd-even merge sort, which has no branches and so can run in lanes.
    fn sort_in_registers(&mut self, x: &Operand) -> Operand {
        self.b.fire(Rule::SortingNetwork);
        let mut items = self.items(x);
        let count = items.len();
        for run in (0..count.next_power_of_two().ilog2()).map(|power| 1 << power) {
            for gap in std::iter::successors(Some(run), |gap| (*gap > 1).then_some(gap / 2)) {
                let firsts = (gap % run..count).step_by(2 * gap).flat_map(|start| start..start + gap);
                for first in
                    firsts.filter(|first| first + gap < count && first / (2 * run) == (first + gap) / (2 * run))
                {
                    let pair = (items[first], items[first + gap]);
                    [items[first], items[first + gap]] =
                        [Binary::Min, Binary::Max].map(|op| self.b.binary(op, pair.0, pair.1));
                }
            }
        }
        self.pack(x.kind, &[count], &items)
    }

    /// The first `count` items of a vector that a sort or a grade gives, found in one pass over its source.
    pub fn select_least(&mut self, ordered: &Operand, count: Var) -> Option<Operand> {
        let Origin::Order { source, is_grade } = self.origin(ordered.var)?.clone() else { return None };
        let few = self.b.constant(count).filter(|count| (1..=MOST_SELECTED).contains(count))? as usize;
        let (tally, range, failure) = (source.extents[0], self.b.range(source.var), self.dare(Guess::Small)?);
        let has_enough = self.b.binary(Binary::AtMost, count, tally);
        if !self.presume(has_enough, Guess::NoPadding) {
            return None;
        }
        self.b.fire(Rule::SelectLeast);
        self.credit(&source.extents);
        let (b, beyond) = (&mut self.b, range.hi.saturating_add(1));
        let (less, ceiling, ty) = match source.kind {
            Kind::Float => (Binary::FloatLess, b.float(f64::INFINITY), Type::Float),
            _ => (Binary::Less, b.int(beyond), Type::Int(Range::new(range.lo, beyond))),
        };
        let positions = Type::Int(Range::new(1, b.range(tally).hi.max(1)));
        let types = [vec![ty; few], vec![positions; few]].concat();
        let starts = [vec![tally], vec![ceiling; few], vec![b.int(1); few]].concat();

        let index = b.open_nest(&[tally]);
        let kept: Vars = types.iter().map(|ty| b.param(ty.clone())).collect();
        let (item, position) = (source.at(b, &index), b.add_constant(index[0], 1));
        // This also rules out NaN, which has no place in an order.
        let is_ordinary = b.binary(less, item, ceiling);
        b.check(is_ordinary, failure);
        let next = if few == 1 {
            inserted(b, less, &kept, item, position)
        } else {
            let enters = b.binary(less, item, kept[few - 1]);
            let sides = [true, false].map(|truth| {
                b.open_branch(enters, truth);
                let next = if truth { inserted(b, less, &kept, item, position) } else { kept.clone() };
                b.close(Vars::new(), Exit::Yield(next))
            });
            b.add(Op::If, smallvec![enters], sides.into(), &types, Effects::empty())
        };
        let nest = self.nest(1, vec![Output::Carry; 2 * few], Order::Forward);
        let least = self.b.close_nest(nest, starts.into(), [index, kept].concat().into(), Exit::Yield(next));

        let mut item =
            |item| if source.kind == Kind::Float { item } else { self.b.with_constant(Binary::Min, item, range.hi) };
        let items: Vars =
            if is_grade { least[few..].into() } else { least[..few].iter().map(|&var| item(var)).collect() };
        Some(self.pack(ordered.kind, &[few], &items))
    }
}
