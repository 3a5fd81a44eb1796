//! Vectors of evenly spaced Ints. Their two ends tell whether any item overflows, and what their sum is.

use xtl_runtime::scalar::BinaryOp;

use super::staged::{Kind, Operand};
use super::{Native, Origin, Specialiser};
use crate::jit::ir::{Binary, Var};
use crate::jit::rule::Rule;

#[derive(Clone, Copy)]
pub struct Progression {
    first: Var,
    /// Of an empty one, the same as the first.
    last: Var,
    rises_by_one: bool,
}

impl Specialiser<'_> {
    pub fn count_from(&mut self, first: i64, count: &Operand) -> Native {
        let Some(count) = count.as_int() else { return Ok(None) };
        self.require_extent(count)?;
        let result = self.build(&[count], Kind::Int, |b, index| b.add_constant(index[0], first));
        let steps = self.b.with_constant(Binary::Max, count, 1);
        let (first, last) = (self.b.int(first), self.b.add_constant(steps, first - 1));
        Ok(Some(self.note_progression(result, Progression { first, last, rises_by_one: true })))
    }

    fn note_progression(&mut self, array: Operand, progression: Progression) -> Operand {
        if self.is_computed(array.var) {
            self.remember(array.var, Origin::Progression(progression));
        }
        array
    }

    fn progression(&self, x: &Operand) -> Option<Progression> {
        if let Origin::Progression(progression) = self.origin(x.var)? { Some(*progression) } else { None }
    }

    /// A progression shifted or scaled by one Int.
    pub fn map_progression(&mut self, op: BinaryOp, x: &Operand, y: &Operand) -> Option<Operand> {
        let wrapping = match op {
            BinaryOp::Add => Binary::Add,
            BinaryOp::Subtract => Binary::Sub,
            BinaryOp::Multiply => Binary::Mul,
            _ => return None,
        };
        let is_left = y.rank() == 0;
        let (array, scalar) = if is_left { (x, y.as_int()?) } else { (y, x.as_int()?) };
        let source = self.progression(array)?;
        let in_order = |item| if is_left { (item, scalar) } else { (scalar, item) };
        let [first, last] = [source.first, source.last].map(|end| {
            let (x, y) = in_order(end);
            self.binary_item(op, Kind::Int, x, y)
        });
        let result = self.build(&array.extents, Kind::Int, |b, index| {
            let (x, y) = in_order(array.at(b, index));
            b.binary(wrapping, x, y)
        });
        let rises_by_one = source.rises_by_one && (wrapping == Binary::Add || (wrapping == Binary::Sub && is_left));
        Some(self.note_progression(result, Progression { first, last, rises_by_one }))
    }

    pub fn sum_progression(&mut self, x: &Operand) -> Option<Operand> {
        let Progression { first, last, .. } = self.progression(x)?;
        self.b.fire(Rule::Progression);
        // If neither of these overflows, nor does any partial sum.
        let [first, last] = [first, last].map(|end| self.binary_item(BinaryOp::Multiply, Kind::Int, x.extents[0], end));
        let twice = self.binary_item(BinaryOp::Add, Kind::Int, first, last);
        Some(Kind::Int.scalar(self.b.with_constant(Binary::ShiftRight, twice, 1)))
    }

    /// Whether each needle is among consecutive Ints.
    pub fn member_of_run(&mut self, needles: &Operand, run: &Operand) -> Option<Operand> {
        let Progression { first, last, .. } =
            self.progression(run).filter(|run| run.rises_by_one && needles.kind == Kind::Int)?;
        self.b.fire(Rule::Progression);
        let has_items = self.b.with_constant(Binary::NotEqual, run.extents[0], 0);
        Some(self.build(&needles.extents, Kind::Int, |b, index| {
            let needle = needles.at(b, index);
            let (from_first, to_last) =
                (b.binary(Binary::AtMost, first, needle), b.binary(Binary::AtMost, needle, last));
            let is_between = b.binary(Binary::And, from_first, to_last);
            b.binary(Binary::And, is_between, has_items)
        }))
    }
}
