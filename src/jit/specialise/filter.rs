//! `r_eplicate` and `w_here`. A short mask becomes a set of bits, whose members a loop visits.

use smallvec::smallvec;

use super::builtin::Application;
use super::nest::Order;
use super::staged::{Kind, Operand};
use super::{Native, Origin, Specialiser};
use crate::jit::ir::{Binary, Exit, Leaf, Output, Range, Type, Unary};
use crate::jit::rule::Rule;

impl Specialiser<'_> {
    pub fn replicate(&mut self, call: &Application<'_>, counts: &Operand, x: &Operand) -> Native {
        let Some(axis) = call.axis(x).filter(|_| counts.kind == Kind::Int && counts.rank() <= 1) else {
            return Ok(None);
        };
        let (tally, times) = (x.extents[axis], self.b.range(counts.var));
        if let Some(times) = counts.as_int().filter(|_| times.within(Range::new(1, 1 << 16))) {
            let total = self.checked_count(&[tally, times]);
            self.require_extent(total)?;
            return Ok(Some(self.reindexed(x, axis, &[total], |b, index| b.binary(Binary::Div, index[0], times))));
        }
        let is_mask = counts.rank() == 1 && times.within(Range::BOOL);
        if is_mask {
            self.same_shape(&counts.extents, &[tally])?;
        }
        let most = self.b.range(tally).hi.saturating_mul(times.hi.max(0)).min(Range::EXTENT.hi);
        let leaf = self.resized(x, axis, Range::new(0, most));
        if is_mask && x.rank() == 1 { self.filter(call, leaf, counts, x) } else { self.typed(call, leaf, !is_mask) }
    }

    pub fn positions_of(&mut self, call: &Application<'_>, mask: &Operand) -> Native {
        let (&[tally], Kind::Int) = (&mask.extents[..], mask.kind) else { return Ok(None) };
        let positions = Range::new(1, self.b.range(tally).hi.max(1));
        let leaf = Leaf::array(positions.storage(), positions, [Range::new(0, positions.hi.min(Range::EXTENT.hi))]);
        if !self.b.range(mask.var).within(Range::BOOL) {
            return self.typed(call, leaf, true);
        }
        let counted = self.build_as(&[tally], positions.storage(), |b, index| b.add_constant(index[0], 1));
        self.filter(call, leaf, mask, &Operand { var: counted, ..mask.clone() })
    }

    /// The items of a vector at which a mask is 1, which `call` would give as this leaf.
    fn filter(&mut self, call: &Application<'_>, leaf: Leaf, mask: &Operand, data: &Operand) -> Native {
        let is_short = self.b.range(mask.extents[0]).within(Range::FEW);
        let result = if is_short { Some(self.filter_by_bits(mask, data)) } else { self.typed(call, leaf, false)? };
        Ok(result
            .inspect(|result| self.remember(result.var, Origin::Filter { mask: mask.clone(), data: data.clone() })))
    }

    fn filter_by_bits(&mut self, mask: &Operand, data: &Operand) -> Operand {
        self.b.fire(Rule::FilterByBits);
        self.credit(&mask.extents);
        let bits = self.combine(&mask.extents, Binary::Or, 0, |b, index| {
            let is_kept = mask.at(b, index);
            b.binary(Binary::ShiftLeft, is_kept, index[0])
        });
        let (lengths, b) = (self.b.range(mask.extents[0]), &mut self.b);
        let count = b.unary(Unary::CountOnes, bits);
        let count = b.assert_range(count, Range::new(0, lengths.hi));

        let (index, left) = (b.open_nest(&[count]), b.param(Type::Int(Range::ALL)));
        let position = b.unary(Unary::TrailingZeros, left);
        let position = b.assert_range(position, lengths.positions());
        let (item, below) = (data.at(b, &[position]), b.add_constant(left, -1));
        let exit = Exit::Yield(smallvec![b.binary(Binary::And, left, below), item]);
        let outputs = vec![Output::Carry, Output::Array(data.kind.storage(self.b.range(item)))];
        let nest = self.nest(1, outputs, Order::Forward);
        let results = self.b.close_nest(nest, smallvec![count, bits], smallvec![index[0], left], exit);
        Operand { var: results[1], kind: data.kind, extents: smallvec![count] }
    }
}
