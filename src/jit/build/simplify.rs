//! Scalar operations, and the identities that make them cheaper. None changes a bit of any Float.

use smallvec::smallvec;
use xtl_runtime::abi::Maths;
use xtl_runtime::scalar::UnaryOp;

use super::{Builder, ranges};
use crate::jit::ir::{Binary, Def, Effects, Failure, Op, Range, SHORT, Type, Unary, Var, Vars};
use crate::jit::rule::Rule;

impl Builder {
    fn scalar(&mut self, op: Op, args: Vars, ty: Type, effects: Effects) -> Var {
        let result = self.share(op, args, &[ty], effects)[0];
        self.settled(result)
    }

    pub fn as_float(&self, var: Var) -> Option<f64> {
        if let Def::Float(x) = *self.def(var) { Some(x) } else { None }
    }

    pub fn add_constant(&mut self, x: Var, n: i64) -> Var {
        self.with_constant(Binary::Add, x, n)
    }

    pub fn scale(&mut self, x: Var, n: i64) -> Var {
        self.with_constant(Binary::Mul, x, n)
    }

    pub fn with_constant(&mut self, op: Binary, x: Var, n: i64) -> Var {
        let n = self.int(n);
        self.binary(op, x, n)
    }

    pub fn not(&mut self, truth: Var) -> Var {
        self.with_constant(Binary::Xor, truth, 1)
    }

    pub fn unary(&mut self, op: Unary, x: Var) -> Var {
        let (x, range) = (self.settled(x), self.range(x));
        let ty = match op {
            Unary::Abs if range.lo >= 0 => return x,
            Unary::Abs if range.lo == i64::MIN => Type::Int(Range::ALL),
            Unary::Abs if range.lo == range.hi => return self.int(-range.lo),
            Unary::Abs => Type::Int(Range::new((-range.hi).max(0), range.hi.max(-range.lo))),
            Unary::CountOnes if range.lo >= 0 => {
                Type::Int(Range::new(0, (i64::BITS - range.hi.leading_zeros()).into()))
            }
            Unary::CountOnes | Unary::TrailingZeros => Type::Int(Range::new(0, i64::BITS.into())),
            Unary::ToFloat if range.lo == range.hi => return self.float(range.lo as f64),
            Unary::ToInt { limit } => Type::Int(Range::new(-limit, limit)),
            _ => Type::Float,
        };
        let effects = if matches!(op, Unary::ToInt { .. }) { Effects::GUARDED } else { Effects::empty() };
        self.scalar(Op::Unary(op), smallvec![x], ty, effects)
    }

    pub fn maths(&mut self, function: Maths, args: &[Var], ty: Type) -> Var {
        // An Int power's range rests on the checks of its arguments.
        let effects = if ty == Type::Float { Effects::empty() } else { Effects::GUARDED };
        self.scalar(Op::Maths(function), args.into(), ty, effects)
    }

    pub fn binary(&mut self, op: Binary, x: Var, y: Var) -> Var {
        if *self.ty(x) == Type::Float {
            return self.float_binary(op, x, y);
        }
        let (x, y) = (self.settled(x), self.settled(y));
        let (x, y) = if op.commutes() && (self.is_constant(x), x) > (self.is_constant(y), y) { (y, x) } else { (x, y) };
        let range = ranges::of_binary(op, self.range(x), self.range(y));
        if let Some(n) = range.constant() {
            return self.int(n);
        }
        if let Some(simpler) = self.identity(op, x, y).or_else(|| self.by_constant(op, x, self.as_int(y)?)) {
            return simpler;
        }
        let traps = matches!(op, Binary::Div | Binary::Mod | Binary::UnsignedDiv) && self.range(y).lo < 1;
        let effects = if traps { Effects::GUARDED } else { Effects::empty() };
        self.scalar(Op::Binary(op), smallvec![x, y], Type::Int(range), effects)
    }

    /// A lower bound on a Float that is surely neither negative nor -0.0, as a sum of squares is, unless it is NaN.
    fn least_unsigned(&self, x: Var, depth: usize) -> Option<f64> {
        let Some(stmt) = self.stmt(x).filter(|_| depth < 8) else {
            return self.as_float(x).filter(|x| x.is_sign_positive() && x.is_finite());
        };
        let least = |x| self.least_unsigned(x, depth + 1);
        // Rounding keeps order, so the bounds can go through the same operations.
        Some(match (&stmt.op, &stmt.args[..]) {
            (Op::Binary(Binary::FloatMul), &[x, y]) if x == y => 0.0,
            (Op::Binary(Binary::FloatMul), &[x, y]) => least(x)? * least(y)?,
            (Op::Binary(Binary::FloatAdd), &[x, y]) => least(x)? + least(y)?,
            (Op::Binary(Binary::FloatDiv), &[x, y]) => least(x).and(least(y)).and(Some(0.0))?,
            (Op::Unary(Unary::Sqrt), &[x]) => least(x)?.sqrt(),
            (Op::Unary(Unary::ToFloat), &[n]) => u64::try_from(self.ty(n).range().lo).ok()? as f64,
            (Op::Unary(Unary::FloatAbs) | Op::Maths(Maths::Unary(UnaryOp::Exp)), _) => 0.0,
            _ => return None,
        })
    }

    fn float_binary(&mut self, op: Binary, x: Var, y: Var) -> Var {
        if let (Some(x), Some(y)) = (self.as_float(x), self.as_float(y)) {
            match op {
                Binary::FloatNotEqual => return self.int((x != y).into()),
                Binary::FloatLess => return self.int((x < y).into()),
                _ => {}
            }
        }
        if let Some(zero) = self.as_float(y).filter(|&y| y == 0.0) {
            match (op, self.least_unsigned(x, 0)) {
                (Binary::FloatAdd, least) if least.is_some() || zero.is_sign_negative() => return x,
                (Binary::FloatLess, Some(_)) => return self.int(0),
                (Binary::FloatAtMost, Some(least)) if least > 0.0 => return self.int(0),
                (Binary::FloatNotEqual, Some(least)) if least > 0.0 => return self.int(1),
                _ => {}
            }
        }
        // The reciprocal of a power of two is exact.
        if let Some(divisor) = self.as_float(y).filter(|_| op == Binary::FloatDiv)
            && divisor.to_bits() << 12 == 0
            && divisor.is_normal()
            && divisor.recip().is_normal()
        {
            let reciprocal = self.float(divisor.recip());
            return self.binary(Binary::FloatMul, x, reciprocal);
        }
        let ty = if op.compares() { Type::Int(Range::BOOL) } else { Type::Float };
        self.scalar(Op::Binary(op), smallvec![x, y], ty, Effects::empty())
    }

    fn identity(&mut self, op: Binary, x: Var, y: Var) -> Option<Var> {
        use Binary::*;
        let (left, right) = (self.range(x), self.range(y));
        Some(match op {
            Sub | Xor | NotEqual | Less | Before if x == y => self.int(0),
            Equal | AtMost if x == y => self.int(1),
            Min | Max | And | Or if x == y => x,
            Min if left.hi <= right.lo => x,
            Min if right.hi <= left.lo => y,
            Max if left.hi <= right.lo => y,
            Max if right.hi <= left.lo => x,
            Mul if self.are_truths(x, y) => self.binary(And, x, y),
            Less | Before if self.is_position(x, y) => self.int(1),
            Mod | Wrap if self.is_position(x, y) => x,
            Wrap if left.lo >= right.hi => self.binary(Sub, x, y),
            Mod if left.lo >= 0
                && left.hi / 2 < right.lo
                && (left.hi - right.lo < SHORT as i64 || right.hi.count_ones() > 1) =>
            {
                self.binary(Wrap, x, y)
            }
            UnsignedAtMost if left.lo >= 0 && right.lo >= 0 => self.binary(AtMost, x, y),
            Sub => {
                let difference = self.linear(&[(x, 1), (y, -1)]);
                let cancels = difference.terms.len() < self.linear(&[(x, 1)]).terms.len();
                return (cancels && difference.terms.len() <= 1).then(|| self.sum(&difference));
            }
            Div | Mod => {
                let (_, bits) = self.operands(y, ShiftLeft).filter(|&(one, _)| self.as_int(one) == Some(1))?;
                self.fire(Rule::Shift);
                let mask = self.add_constant(y, -1);
                if op == Div { self.binary(ShiftRight, x, bits) } else { self.binary(And, x, mask) }
            }
            _ => return None,
        })
    }

    fn by_constant(&mut self, op: Binary, x: Var, n: i64) -> Option<Var> {
        use Binary::*;
        let is_truth = self.range(x).within(Range::BOOL);
        let inner = |op| self.operands(x, op).and_then(|(x, m)| Some((x, self.as_int(m)?)));
        Some(match (op, n) {
            (Add | Or | Xor | ShiftLeft | ShiftRight, 0) | (Mul | Div, 1) => x,
            (And | Equal, 1) | (NotEqual, 0) if is_truth => x,
            (Equal, 0) | (NotEqual, 1) if is_truth => self.not(x),
            (Sub, _) => self.add_constant(x, n.wrapping_neg()),
            (Add, _) => {
                let (x, m) = inner(Add)?;
                self.add_constant(x, m.wrapping_add(n))
            }
            (Xor, 1) => {
                let stmt = self.stmt(x)?.clone();
                match (&stmt.op, &stmt.args[..]) {
                    (Op::Binary(Xor), &[x, one]) if self.as_int(one) == Some(1) => x,
                    (Op::Binary(Equal), &[x, y]) => self.binary(NotEqual, x, y),
                    (Op::Binary(NotEqual), &[x, y]) => self.binary(Equal, x, y),
                    _ => return None,
                }
            }
            (Div | Mod, 1..) => {
                if let Some((quotient, remainder)) = self.divide_exactly(x, n) {
                    return Some(if op == Div { quotient } else { remainder });
                }
                if n.count_ones() != 1 {
                    return None;
                }
                self.fire(Rule::Shift);
                if op == Div {
                    self.with_constant(ShiftRight, x, n.ilog2().into())
                } else {
                    self.with_constant(And, x, n - 1)
                }
            }
            _ => return None,
        })
    }

    /// `Wrap` spelled out, given whether `x` is before `length`. The result is known to lie in `range`.
    pub fn wrapped(&mut self, x: Var, length: Var, is_before: Var, range: Range) -> Var {
        let zero = self.int(0);
        let excess = self.select(is_before, zero, length);
        let wrapped = self.binary(Binary::Sub, x, excess);
        self.assert_range(wrapped, range)
    }

    /// A positive divisor, in a form that is safe to divide by even where it is not known to be positive.
    pub fn at_least_one(&mut self, divisor: Var) -> Var {
        self.with_constant(Binary::Max, divisor, 1)
    }

    /// `Add`, `Sub` or `Mul`, with a check unless the ranges rule out overflow.
    pub fn checked(&mut self, op: Binary, x: Var, y: Var, failure: Failure) -> Var {
        let (x, y) = (self.settled(x), self.settled(y));
        let mut bounds = ranges::exact(op, self.range(x), self.range(y));
        if bounds.fit().is_some() {
            self.fire(Rule::ProveNoOverflow);
            return self.binary(op, x, y);
        }
        if op == Binary::Mul && x == y {
            bounds.lo = 0;
        }
        self.scalar(Op::Checked(op, failure), smallvec![x, y], Type::Int(bounds.clamped()), Effects::FAILS)
    }

    pub fn select(&mut self, condition: Var, then: Var, otherwise: Var) -> Var {
        if let Some((opposite, _)) = self
            .operands(condition, Binary::Xor)
            .filter(|&(x, one)| self.as_int(one) == Some(1) && self.are_truths(x, x))
        {
            return self.select(opposite, otherwise, then);
        }
        let (then, otherwise) = (self.settled(then), self.settled(otherwise));
        match (self.constant(condition), self.as_int(then), self.as_int(otherwise)) {
            (Some(0), ..) => otherwise,
            (Some(_), ..) => then,
            _ if then == otherwise => then,
            (_, Some(1), Some(0)) => condition,
            (_, Some(0), Some(1)) => self.not(condition),
            _ => {
                let range = self.range(then).hull(self.range(otherwise));
                let ty = if *self.ty(then) == Type::Float { Type::Float } else { Type::Int(range) };
                self.scalar(Op::Select, smallvec![condition, then, otherwise], ty, Effects::empty())
            }
        }
    }
}
