//! Checks and branches, and what they teach about the ranges of the variables that they test.

use smallvec::smallvec;

use super::{Builder, Control};
use crate::jit::ir::{Binary, Effects, Failure, Op, Range, Var};
use crate::jit::rule::Rule;

impl Builder {
    pub fn check(&mut self, condition: Var, failure: Failure) {
        if self.constant(condition) == Some(1) {
            return;
        }
        if let Some((x, y)) = self.operands(condition, Binary::And).filter(|&(x, y)| self.are_truths(x, y)) {
            self.check(x, failure);
            return self.check(y, failure);
        }
        let (op, args) = (Op::Check(failure), smallvec![condition]);
        let depth = self.placement(&op, &[condition], &[], Effects::FAILS);
        self.share(op, args, &[], Effects::FAILS);
        self.assume(condition, true, depth);
    }

    pub fn are_truths(&self, x: Var, y: Var) -> bool {
        self.range(x).hull(self.range(y)).within(Range::BOOL)
    }

    /// Whether `x` lies in a range, as one comparison.
    pub fn lies_in(&mut self, x: Var, range: Range) -> Var {
        let (lo, hi, known) = (self.int(range.lo), self.int(range.hi), self.range(x));
        if known.lo >= range.lo {
            self.binary(Binary::AtMost, x, hi)
        } else if known.hi <= range.hi {
            self.binary(Binary::AtMost, lo, x)
        } else {
            let (offset, width) = (self.binary(Binary::Sub, x, lo), self.int(range.hi.wrapping_sub(range.lo)));
            self.binary(Binary::UnsignedAtMost, offset, width)
        }
    }

    pub fn check_range(&mut self, x: Var, range: Range, failure: Failure) {
        let inside = self.lies_in(x, range);
        self.check(inside, failure);
    }

    /// Checks that `index` is a position, from 0, on an axis of length `extent`.
    pub fn check_index(&mut self, index: Var, extent: Var) {
        if self.is_position(index, extent) {
            return self.fire(Rule::ProveIndex);
        }
        self.check_range(extent, Range::from(1), Failure::Error);
        let last = self.add_constant(extent, -1);
        let inside = self.binary(Binary::UnsignedAtMost, index, last);
        self.check(inside, Failure::Error);
    }

    pub fn is_position(&self, index: Var, extent: Var) -> bool {
        self.known(index).below == Some(extent)
            || (self.range(index).lo >= 0 && self.range(index).hi < self.range(extent).lo)
    }

    /// Opens the branch in which `condition` has this truth.
    pub fn open_branch(&mut self, condition: Var, truth: bool) {
        self.open(Control::Branch);
        self.assume(condition, truth, self.depth());
    }

    /// Narrows ranges until the open scope closes. The facts hold from scope `depth` inward.
    fn assume(&mut self, condition: Var, truth: bool, depth: usize) {
        self.narrow(condition, Range::only(truth.into()), depth);
        let Some(stmt) = self.stmt(condition).cloned() else { return };
        let (Op::Binary(op), &[x, y]) = (&stmt.op, &stmt.args[..]) else { return };
        match (op, truth) {
            (Binary::Equal, true) | (Binary::NotEqual, false) => {
                self.assume_order(x, y, 0, depth);
                self.assume_order(y, x, 0, depth);
            }
            (Binary::Equal, false) | (Binary::NotEqual, true) => self.assume_distinct(x, y, depth),
            (Binary::Less | Binary::Before, true) => self.assume_order(x, y, 1, depth),
            (Binary::Less | Binary::Before, false) => self.assume_order(y, x, 0, depth),
            (Binary::AtMost, true) => self.assume_order(x, y, 0, depth),
            (Binary::AtMost, false) => self.assume_order(y, x, 1, depth),
            (Binary::UnsignedAtMost, true) if self.range(y).lo >= 0 => {
                self.narrow(x, Range::new(0, self.range(y).hi), depth.max(self.known(y).depth));
            }
            (Binary::And, true) | (Binary::Or, false) if self.are_truths(x, y) => {
                let depth = depth.max(self.known(x).depth).max(self.known(y).depth);
                self.assume(x, truth, depth);
                self.assume(y, truth, depth);
            }
            (Binary::Xor, _) if self.as_int(y) == Some(1) => self.assume(x, !truth, depth),
            _ => {}
        }
    }

    /// `x + gap <= y`
    fn assume_order(&mut self, x: Var, y: Var, gap: i64, depth: usize) {
        let depth = depth.max(self.known(x).depth).max(self.known(y).depth);
        self.narrow(x, Range::up_to(self.range(y).hi.saturating_sub(gap)), depth);
        self.narrow(y, Range::from(self.range(x).lo.saturating_add(gap)), depth);
    }

    fn assume_distinct(&mut self, x: Var, y: Var, depth: usize) {
        let (range, Some(excluded)) = (self.range(x), self.as_int(y)) else { return };
        if range.lo == excluded {
            self.narrow(x, Range::from(excluded.saturating_add(1)), depth);
        } else if range.hi == excluded {
            self.narrow(x, Range::up_to(excluded.saturating_sub(1)), depth);
        }
    }

    fn narrow(&mut self, var: Var, range: Range, depth: usize) {
        let before = *self.known(var);
        let after = before.range.meet(range);
        if after == before.range {
            return;
        }
        self.scope().narrowed.push((var, before.range, before.depth));
        (self.known_mut(var).range, self.known_mut(var).depth) = (after, before.depth.max(depth));
        // A bound on `x + c` is one on `x`, which is how a position from 1 learns of its index check.
        if let Some((x, c)) = self.operands(var, Binary::Add)
            && self.as_int(c).is_some()
            && let Some(range) = after.corners(self.range(c), |sum, c| sum - c).fit()
        {
            self.narrow(x, range, before.depth.max(depth));
        }
    }
}
