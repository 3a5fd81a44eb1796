//! Searches and radixes: loops where they are short, and otherwise calls whose results have
//! a known rank and range.

use xtl_runtime::scalar::BinaryOp;

use super::builtin::Application;
use super::nest::Order;
use super::staged::{Kind, Operand, Staged};
use super::{Native, Specialiser};
use crate::jit::build::Builder;
use crate::jit::ir::{Binary, Leaf, Range, Var, Vars};
use crate::jit::rule::Rule;

/// Up to this length, comparing with every item beats a call that can stop early.
const LONGEST_INLINE_SEARCH: i64 = 256;

/// Whether two items count as the same in a search, where a NaN is itself.
fn same(b: &mut Builder, kind: Kind, x: Var, y: Var) -> Var {
    if kind != Kind::Float {
        return b.binary(Binary::Equal, x, y);
    }
    let [x_is_nan, y_is_nan] = [x, y].map(|item| b.binary(Binary::FloatNotEqual, item, item));
    let (equal, both_nan) = (b.binary(Binary::FloatEqual, x, y), b.binary(Binary::And, x_is_nan, y_is_nan));
    b.binary(Binary::Or, equal, both_nan)
}

impl Specialiser<'_> {
    pub fn matches(&mut self, x: &Operand, y: &Operand) -> Option<Operand> {
        let is_inline = x.extents.iter().all(|&extent| self.b.is_constant(extent))
            && self.expected_count(&x.extents) <= LONGEST_INLINE_SEARCH as f64;
        if x.kind != y.kind || x.extents != y.extents || !is_inline {
            return None;
        }
        Some(Kind::Int.scalar(self.combine(&x.extents, Binary::And, 1, |b, index| {
            let (left, right) = (x.at(b, index), y.at(b, index));
            same(b, x.kind, left, right)
        })))
    }

    /// For each needle, a value combined over the haystack from whether and where it matches.
    fn search(
        &mut self,
        needles: &Operand,
        haystack: &Operand,
        op: Binary,
        start: i64,
        found: impl Fn(&mut Builder, Var, &[Var]) -> Var,
    ) -> Option<Operand> {
        let count = self.b.product(&haystack.extents);
        let is_inline =
            self.is_short(haystack) || (needles.rank() == 0 && self.b.range(count).hi <= LONGEST_INLINE_SEARCH);
        if !is_inline || needles.kind != haystack.kind {
            return None;
        }
        let mut item = |s: &mut Self, outer: &[Var]| {
            let needle = needles.at(&mut s.b, outer);
            Ok(s.combine(&haystack.extents, op, start, |b, index| {
                let item = haystack.at(b, index);
                let is_match = same(b, needles.kind, needle, item);
                found(b, is_match, index)
            }))
        };
        self.try_build(&needles.extents, Kind::Int, &mut item).ok()
    }

    pub fn index_of(&mut self, call: &Application<'_>, x: &Operand, y: &Operand) -> Native {
        let Some(rank) = x.rank().checked_sub(1).and_then(|cell| y.rank().checked_sub(cell)) else { return Ok(None) };
        let absent = self.b.add_constant(x.extents[0], 1);
        let beyond = self.b.range(absent).hi;
        if x.rank() == 1 && self.b.constant(absent).is_some() {
            let position = |b: &mut Builder, is_match, index: &[Var]| {
                let position = b.add_constant(index[0], 1);
                b.select(is_match, position, absent)
            };
            if let Some(positions) = self.search(y, x, Binary::Min, beyond, position) {
                return Ok(Some(positions));
            }
        }
        self.typed(call, self.leaf_of(Kind::Int, Range::new(1, beyond), &y.extents[..rank]), true)
    }

    pub fn member(&mut self, call: &Application<'_>, x: &Operand, y: &Operand) -> Native {
        if let Some(found) = self.member_of_run(x, y).or_else(|| self.member_by_bits(x, y)) {
            return Ok(Some(found));
        }
        match self.search(x, y, Binary::Or, 0, |_, is_match, _| is_match) {
            Some(found) => Ok(Some(found)),
            None => self.typed(call, self.leaf_of(Kind::Int, Range::BOOL, &x.extents), true),
        }
    }

    /// Needles that span fewer values than an Int has bits are looked up in the set of those that are present.
    fn member_by_bits(&mut self, needles: &Operand, haystack: &Operand) -> Option<Operand> {
        let Range { lo, hi } = self.b.range(needles.var);
        let is_few = hi.checked_sub(lo).is_some_and(|span| span < 62)
            && self.expected_count(&haystack.extents) <= LONGEST_INLINE_SEARCH as f64;
        if !is_few
            || needles.kind != haystack.kind
            || needles.kind == Kind::Float
            || needles.rank() == 0
            || !self.is_short(needles)
        {
            return None;
        }
        self.b.fire(Rule::BitSet);
        let present = self.combine_items(haystack, (Binary::Or, 0), &|b, item| {
            let (is_wanted, place) = (b.lies_in(item, Range::new(lo, hi)), b.add_constant(item, lo.wrapping_neg()));
            let place = b.with_constant(Binary::And, place, 63);
            b.binary(Binary::ShiftLeft, is_wanted, place)
        });
        Some(self.build(&needles.extents, Kind::Int, |b, index| {
            let needle = needles.at(b, index);
            let place = b.add_constant(needle, lo.wrapping_neg());
            let bits = b.binary(Binary::ShiftRight, present, place);
            b.with_constant(Binary::And, bits, 1)
        }))
    }

    /// The leaf of `x` with another range of lengths along one axis.
    pub fn resized(&self, x: &Operand, axis: usize, lengths: Range) -> Leaf {
        let mut ty = (**self.b.array(x.var)).clone();
        ty.extents[axis] = lengths;
        Leaf::Array(ty.into())
    }

    pub fn encode(&mut self, call: &Application<'_>, radixes: &Operand, x: &Operand) -> Native {
        if (radixes.kind, x.kind) != (Kind::Int, Kind::Int) || radixes.rank() > 1 || x.rank() > 1 {
            return Ok(None);
        }
        let (extents, bases): (Vars, _) =
            ([&radixes.extents[..], &x.extents].concat().into(), self.b.range(radixes.var));
        if let (Some(radix @ 2..), &[count]) = (bases.constant(), &radixes.extents[..])
            && radix.count_ones() == 1
        {
            self.b.fire(Rule::Shift);
            let last = self.b.add_constant(count, -1);
            return Ok(Some(self.build(&extents, Kind::Int, |b, index| {
                let (number, later) = (x.at(b, &index[1..]), b.binary(Binary::Sub, last, index[0]));
                let bits = b.scale(later, radix.ilog2().into());
                // Bounds on both sides keep a shift in narrow lanes. The sign fills the rest.
                let width = b.range(number).storage().width() as i64 * 8;
                let (bits, zero) = (b.with_constant(Binary::Min, bits, width - 1), b.int(0));
                let bits = b.binary(Binary::Max, bits, zero);
                let shifted = b.binary(Binary::ShiftRight, number, bits);
                b.with_constant(Binary::And, shifted, radix - 1)
            })));
        }
        let constants = self
            .is_short(radixes)
            .then(|| self.items(radixes))
            .and_then(|items| items.iter().map(|&item| self.b.constant(item)).collect::<Option<Vec<_>>>());
        let weight = |place: usize, radixes: &[i64]| {
            radixes[place + 1..].iter().try_fold(1i64, |weight, &radix| weight.checked_mul(radix))
        };
        let weights = constants
            .filter(|_| bases.lo > 0)
            .and_then(|radixes| (0..radixes.len()).map(|place| weight(place, &radixes)).collect::<Option<Vec<_>>>());
        let Some(weights) = weights else {
            return self.typed(
                call,
                self.leaf_of(Kind::Int, if bases.lo > 0 { bases.positions() } else { Range::ALL }, &extents),
                true,
            );
        };
        let weights: Vars = weights.into_iter().map(|weight| self.b.int(weight)).collect();
        let weights = self.pack(Kind::Int, &self.short_shape(&radixes.extents).expect("it is short"), &weights);
        Ok(Some(self.build(&extents, Kind::Int, |b, index| {
            let (place, number) = index.split_at(radixes.rank());
            let (number, weight, radix) = (x.at(b, number), weights.at(b, place), radixes.at(b, place));
            let shifted = b.binary(Binary::Div, number, weight);
            b.binary(Binary::Mod, shifted, radix)
        })))
    }

    pub fn decode(&mut self, radixes: &Operand, digits: &Operand) -> Native {
        let kind = digits.kind;
        if kind != radixes.kind || kind == Kind::Char || radixes.rank() > 1 || !(1..=2).contains(&digits.rank()) {
            return Ok(None);
        }
        let (count, numbers) = digits.extents.split_at(1);
        if radixes.rank() == 1 {
            self.same_shape(&radixes.extents, count)?;
        }
        let zero = Staged::Number(if kind == Kind::Float { self.b.float(0.0) } else { self.b.int(0) });
        self.credit(&digits.extents);
        let mut number = |s: &mut Self, column: &[Var]| {
            let mut step = |s: &mut Self, place: &[Var], total: Staged| {
                let (radix, digit) = (radixes.at(&mut s.b, place), digits.at(&mut s.b, &[place, column].concat()));
                let shifted = s.binary_item(BinaryOp::Multiply, kind, total.var().expect("a number"), radix);
                Ok((Staged::Number(s.binary_item(BinaryOp::Add, kind, shifted, digit)), None))
            };
            Ok(s.sweep(count, Order::Forward, true, zero.clone(), &mut step)?.0.var().expect("a number"))
        };
        self.try_build(numbers, kind, &mut number).map(Some)
    }
}
