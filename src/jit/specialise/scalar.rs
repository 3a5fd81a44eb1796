//! The scalar functions: each as checks and IR operations on one item, and then over whole arrays.

use smallvec::smallvec;
use xtl_runtime::Builtin;
use xtl_runtime::Entry;
use xtl_runtime::abi::Maths;
use xtl_runtime::scalar::{BinaryOp, ROUNDING_LIMIT, TOLERANCE, UnaryOp};

use super::builtin::Application;
use super::staged::{Kind, Operand, Staged};
use super::{Native, Out, Specialiser};
use crate::jit::guess::Guess;
use crate::jit::ir::{Binary, Effects, Failure, Leaf, Op, Range, Type, Unary, Var, Vars};
use crate::jit::rule::Rule;

/// Powers up to this one are multiplied out.
const LARGEST_EXPANDED_POWER: i64 = 16;

/// The kind of an operation's result, unless these kinds need the runtime.
pub fn result_kind(op: BinaryOp, x: Kind, y: Kind) -> Option<Kind> {
    use BinaryOp::*;
    match (op, x) {
        _ if x != y => None,
        _ if op.is_comparison() => Some(Kind::Int),
        (_, Kind::Char) | (Div | Mod | And | Or, Kind::Float) => None,
        (Divide, _) => Some(Kind::Float),
        (Near, _) => Some(Kind::Int),
        _ => Some(x),
    }
}

impl Specialiser<'_> {
    /// The operation of a function that is a scalar built-in of two arguments.
    pub fn scalar_op(&self, function: &Staged) -> Option<BinaryOp> {
        if let Entry::Binary(op) = function.as_builtin()?.0.entry() { Some(op) } else { None }
    }

    /// The shape of two arguments that are paired item by item.
    pub fn paired_shape(&mut self, x: &Operand, y: &Operand) -> Out<Vars> {
        match (x.rank(), y.rank()) {
            (_, 0) => Ok(x.extents.clone()),
            (0, _) => Ok(y.extents.clone()),
            _ => self.same_shape(&x.extents, &y.extents),
        }
    }

    pub fn same_shape(&mut self, a: &[Var], b: &[Var]) -> Out<Vars> {
        if a.len() != b.len() {
            return self.fail();
        }
        let same = |(&a, &b): (&Var, &Var)| {
            let equal = self.b.binary(Binary::Equal, a, b);
            self.require(equal, Failure::Error)?;
            Ok(if self.b.is_constant(b) {
                b
            } else if self.b.is_constant(a) {
                a
            } else {
                a.min(b)
            })
        };
        a.iter().zip(b).map(same).collect()
    }

    /// Whether a result of this shape can be given its own kind. An empty one would take its source's.
    pub fn kind_is_settled(&mut self, extents: &[Var], source: Kind, result: Kind) -> bool {
        (source == Kind::Char) == (result == Kind::Char) || {
            let count = self.b.product(extents);
            let has_items = self.b.with_constant(Binary::NotEqual, count, 0);
            self.presume(has_items, Guess::NotEmpty)
        }
    }

    /// Whether nothing bounds the items of a long array, so that arithmetic on them needs checks and wide lanes.
    fn has_unknown_items(&self, operand: &Operand) -> bool {
        let is_long = operand.rank() > 0 && self.b.array(operand.var).count().hi >= Range::WORTH_NARROWING;
        is_long && self.b.range(operand.var) == Range::ALL
    }

    pub fn binary(&mut self, op: BinaryOp, x: &Operand, y: &Operand) -> Native {
        let Some(kind) = result_kind(op, x.kind, y.kind) else { return Ok(None) };
        if let Some(progression) = self.map_progression(op, x, y) {
            return Ok(Some(progression));
        }
        let extents = self.paired_shape(x, y)?;
        if !self.kind_is_settled(&extents, x.kind, kind) {
            return Ok(None);
        }
        let grows = x.kind == Kind::Int && matches!(op, BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Multiply);
        let unknown = [x, y].map(|operand| grows && self.has_unknown_items(operand));
        let modest = if unknown.contains(&true) { self.dare(Guess::Small) } else { None };
        let mut item = |s: &mut Self, index: &[Var]| {
            let (left, right) = (x.at(&mut s.b, index), y.at(&mut s.b, index));
            for (item, unknown) in [left, right].into_iter().zip(unknown) {
                modest
                    .into_iter()
                    .filter(|_| unknown)
                    .for_each(|failure| s.b.check_range(item, Range::MODEST, failure));
            }
            Ok(s.binary_item(op, x.kind, left, right))
        };
        self.try_build(&extents, kind, &mut item).map(Some)
    }

    pub fn unary(&mut self, op: UnaryOp, x: &Operand) -> Native {
        let kind = match (op, x.kind) {
            (_, Kind::Char) | (UnaryOp::Not, Kind::Float) => return Ok(None),
            (UnaryOp::Floor | UnaryOp::Ceiling, Kind::Int) | (UnaryOp::Float, Kind::Float) => {
                return Ok(Some(x.clone()));
            }
            (UnaryOp::Floor | UnaryOp::Ceiling, _) => Kind::Int,
            _ if op.keeps_ints() => x.kind,
            _ => Kind::Float,
        };
        let mut item = |s: &mut Self, index: &[Var]| {
            let item = x.at(&mut s.b, index);
            Ok(match x.kind {
                Kind::Int if op.keeps_ints() => s.int_unary(op, item),
                _ => {
                    let item = s.float_of(x.kind, item);
                    s.float_unary(op, item)
                }
            })
        };
        self.try_build(&x.extents, kind, &mut item).map(Some)
    }

    fn float_of(&mut self, kind: Kind, x: Var) -> Var {
        if kind == Kind::Float { x } else { self.b.unary(Unary::ToFloat, x) }
    }

    /// The operation on two items of one kind, for which `result_kind` gives a kind.
    pub fn binary_item(&mut self, op: BinaryOp, kind: Kind, x: Var, y: Var) -> Var {
        if kind != Kind::Float && op.keeps_ints() {
            return self.int_binary(op, x, y);
        }
        let (x, y) = (self.float_of(kind, x), self.float_of(kind, y));
        self.float_binary(op, x, y)
    }

    fn int_unary(&mut self, op: UnaryOp, x: Var) -> Var {
        self.b.check_range(x, if op == UnaryOp::Not { Range::BOOL } else { Range::from(-i64::MAX) }, Failure::Error);
        let zero = self.b.int(0);
        match op {
            UnaryOp::Not => self.b.not(x),
            UnaryOp::Abs => self.b.unary(Unary::Abs, x),
            _ => self.b.binary(Binary::Sub, zero, x),
        }
    }

    fn int_binary(&mut self, op: BinaryOp, x: Var, y: Var) -> Var {
        let (op, x, y) = match op {
            BinaryOp::Add => return self.b.checked(Binary::Add, x, y, Failure::Error),
            BinaryOp::Subtract => return self.b.checked(Binary::Sub, x, y, Failure::Error),
            BinaryOp::Multiply => return self.b.checked(Binary::Mul, x, y, Failure::Error),
            BinaryOp::Pow => return self.int_power(x, y),
            BinaryOp::Div => return self.divide(Binary::Div, x, y),
            BinaryOp::Mod => return self.divide(Binary::Mod, x, y),
            BinaryOp::And | BinaryOp::Or => {
                self.b.check_range(x, Range::BOOL, Failure::Error);
                self.b.check_range(y, Range::BOOL, Failure::Error);
                (if op == BinaryOp::And { Binary::And } else { Binary::Or }, x, y)
            }
            BinaryOp::Max => (Binary::Max, x, y),
            BinaryOp::Min => (Binary::Min, x, y),
            BinaryOp::Equal => (Binary::Equal, x, y),
            BinaryOp::NotEqual => (Binary::NotEqual, x, y),
            BinaryOp::Less => (Binary::Less, x, y),
            BinaryOp::Greater => (Binary::Less, y, x),
            BinaryOp::LessOrEqual => (Binary::AtMost, x, y),
            BinaryOp::GreaterOrEqual => (Binary::AtMost, y, x),
            BinaryOp::Divide | BinaryOp::Near => unreachable!("these convert their arguments"),
        };
        self.b.binary(op, x, y)
    }

    /// The IR divides only by positive numbers, so a negative divisor changes both signs.
    fn divide(&mut self, op: Binary, x: Var, y: Var) -> Var {
        let range = self.b.range(y);
        let positive = if range.lo >= 0 { Some(Failure::Error) } else { None };
        if let Some(failure) = positive.or_else(|| self.dare_if_hot(Guess::PositiveDivisor).filter(|_| range.hi > 0)) {
            self.b.check_range(y, Range::from(1), failure);
            return self.b.binary(op, x, y);
        }
        let negative = self.b.with_constant(Binary::Less, y, 0);
        let (minus, plus) = (self.b.int(-1), self.b.int(1));
        let sign = self.b.select(negative, minus, plus);
        let [x, y] = [x, y].map(|side| self.b.checked(Binary::Mul, side, sign, Failure::Error));
        self.b.check_range(y, Range::from(1), Failure::Error);
        let result = self.b.binary(op, x, y);
        if op == Binary::Mod { self.b.binary(Binary::Mul, result, sign) } else { result }
    }

    fn int_power(&mut self, x: Var, y: Var) -> Var {
        match (self.b.constant(x), self.b.constant(y)) {
            (_, Some(0)) => self.b.int(1),
            (_, Some(1)) => x,
            (_, Some(exponent @ 2..=LARGEST_EXPANDED_POWER)) => {
                let half = self.b.int(exponent / 2);
                let root = self.int_power(x, half);
                let square = self.b.checked(Binary::Mul, root, root, Failure::Error);
                if exponent % 2 == 0 { square } else { self.b.checked(Binary::Mul, square, x, Failure::Error) }
            }
            (Some(base @ 2..), _) if base.count_ones() == 1 => {
                self.b.fire(Rule::Shift);
                self.b.check_range(y, Range::new(0, 62 / i64::from(base.ilog2())), Failure::Error);
                let (one, bits) = (self.b.int(1), self.b.scale(y, base.ilog2().into()));
                self.b.binary(Binary::ShiftLeft, one, bits)
            }
            _ => {
                self.b.check_range(y, Range::new(0, u32::MAX.into()), Failure::Error);
                let (base, exponent) = (self.b.range(x), self.b.range(y));
                let magnitude = base.lo.checked_neg().map(|lo| lo.max(base.hi).max(1));
                let bound = magnitude
                    .zip(u32::try_from(exponent.hi).ok())
                    .and_then(|(base, exponent)| base.checked_pow(exponent));
                let range =
                    bound.map_or(Range::ALL, |hi| Range::new(if base.lo < 0 { -hi } else { base.lo.min(1) }, hi));
                let power = self.b.maths(Maths::IntPower, &[x, y], Type::Int(range));
                self.b.check_range(power, Range::from(-i64::MAX), Failure::Error);
                power
            }
        }
    }

    fn with_float(&mut self, op: Binary, x: Var, y: f64) -> Var {
        let y = self.b.float(y);
        self.b.binary(op, x, y)
    }

    fn rule_out(&mut self, wrong: Var) {
        let right = self.b.not(wrong);
        self.b.check(right, Failure::Error);
    }

    fn float_unary(&mut self, op: UnaryOp, x: Var) -> Var {
        let outside_domain = match op {
            UnaryOp::Log => Some((Binary::FloatAtMost, 0.0)),
            UnaryOp::Log1p => Some((Binary::FloatAtMost, -1.0)),
            UnaryOp::Sqrt => Some((Binary::FloatLess, 0.0)),
            _ => None,
        };
        if let Some((test, bound)) = outside_domain {
            let wrong = self.with_float(test, x, bound);
            self.rule_out(wrong);
        }
        match op {
            UnaryOp::Float => x,
            UnaryOp::Neg => self.b.unary(Unary::FloatNeg, x),
            UnaryOp::Abs => self.b.unary(Unary::FloatAbs, x),
            UnaryOp::Sqrt => self.b.unary(Unary::Sqrt, x),
            UnaryOp::Floor => self.round(Unary::Floor, x),
            UnaryOp::Ceiling => self.round(Unary::Ceiling, x),
            _ => self.b.maths(Maths::Unary(op), &[x], Type::Float),
        }
    }

    fn round(&mut self, direction: Unary, x: Var) -> Var {
        let small = self.dare_if_hot(Guess::Small).map(|failure| (f64::from(i32::MAX), failure));
        let (limit, failure) = small.unwrap_or((ROUNDING_LIMIT, Failure::Error));
        let whole = self.b.unary(direction, x);
        let magnitude = self.b.unary(Unary::FloatAbs, whole);
        let fits = self.with_float(Binary::FloatLess, magnitude, limit);
        self.b.check(fits, failure);
        self.b.unary(Unary::ToInt { limit: limit as i64 }, whole)
    }

    fn float_binary(&mut self, op: BinaryOp, x: Var, y: Var) -> Var {
        let (op, x, y) = match op {
            BinaryOp::Add => (Binary::FloatAdd, x, y),
            BinaryOp::Subtract => (Binary::FloatSub, x, y),
            BinaryOp::Multiply => (Binary::FloatMul, x, y),
            BinaryOp::Divide => {
                let usable = self.with_float(Binary::FloatNotEqual, y, 0.0);
                self.b.check(usable, Failure::Error);
                (Binary::FloatDiv, x, y)
            }
            BinaryOp::Pow => return self.float_power(x, y),
            BinaryOp::Max | BinaryOp::Min => {
                let (lesser, greater) = if op == BinaryOp::Max { (y, x) } else { (x, y) };
                let keeps_left = self.b.binary(Binary::FloatAtMost, lesser, greater);
                return self.b.select(keeps_left, x, y);
            }
            BinaryOp::Near => {
                let gap = self.b.binary(Binary::FloatSub, x, y);
                let [gap, x, y] = [gap, x, y].map(|number| self.b.unary(Unary::FloatAbs, number));
                let larger = self.float_binary(BinaryOp::Max, x, y);
                (Binary::FloatAtMost, gap, self.with_float(Binary::FloatMul, larger, TOLERANCE))
            }
            BinaryOp::Equal => (Binary::FloatEqual, x, y),
            BinaryOp::NotEqual => (Binary::FloatNotEqual, x, y),
            BinaryOp::Less => (Binary::FloatLess, x, y),
            BinaryOp::Greater => (Binary::FloatLess, y, x),
            BinaryOp::LessOrEqual => (Binary::FloatAtMost, x, y),
            BinaryOp::GreaterOrEqual => (Binary::FloatAtMost, y, x),
            BinaryOp::Div | BinaryOp::Mod | BinaryOp::And | BinaryOp::Or => unreachable!("these take only Ints"),
        };
        self.b.binary(op, x, y)
    }

    fn float_power(&mut self, x: Var, y: Var) -> Var {
        match self.b.as_float(y) {
            Some(2.0) => self.b.binary(Binary::FloatMul, x, x),
            Some(0.5) => {
                let root = self.float_unary(UnaryOp::Sqrt, x);
                self.with_float(Binary::FloatAdd, root, 0.0)
            }
            exponent => {
                if exponent.is_none_or(|exponent| exponent.fract() != 0.0) {
                    let whole = self.b.unary(Unary::Floor, y);
                    let fraction = self.b.binary(Binary::FloatSub, y, whole);
                    let (negative, broken) = (
                        self.with_float(Binary::FloatLess, x, 0.0),
                        self.with_float(Binary::FloatNotEqual, fraction, 0.0),
                    );
                    let complex = self.b.binary(Binary::And, negative, broken);
                    self.rule_out(complex);
                }
                self.b.maths(Maths::FloatPower, &[x, y], Type::Float)
            }
        }
    }

    pub fn roll(&mut self, call: &Application<'_>, sides: &Operand) -> Native {
        if sides.kind != Kind::Int {
            return Ok(None);
        }
        let faces = Range::new(1, self.b.range(sides.var).hi.max(1));
        if !self.is_short(sides) {
            return self.typed(call, self.leaf_of(Kind::Int, faces, &sides.extents), true);
        }
        Ok(Some(self.build(&sides.extents, Kind::Int, |b, index| {
            let sides = sides.at(b, index);
            b.check_range(sides, Range::from(1), Failure::Error);
            b.add(Op::Roll, smallvec![sides], Vec::new(), &[Type::Int(faces)], Effects::ORDERED)[0]
        })))
    }

    /// `[]U_CS` and `[]U_CHAR`.
    pub fn recode(&mut self, builtin: Builtin, x: &Operand) -> Option<Operand> {
        const BELOW_SURROGATES: Range = Range::new(0, 0xD7FF);
        let (from, to) = if builtin == Builtin::CodePoints { (Kind::Char, Kind::Int) } else { (Kind::Int, Kind::Char) };
        let failure = self.dare(Guess::Small)?;
        (x.kind == from && self.kind_is_settled(&x.extents, from, to)).then(|| {
            self.build(&x.extents, to, |b, index| {
                let code = x.at(b, index);
                b.check_range(code, if to == Kind::Char { BELOW_SURROGATES } else { Range::CHAR }, failure);
                code
            })
        })
    }

    /// The leaf for a scalar or an array of this kind, range and shape.
    pub fn leaf_of(&self, kind: Kind, range: Range, extents: &[Var]) -> Leaf {
        match (kind, extents) {
            (Kind::Int, []) => Leaf::Int(range),
            (Kind::Float, []) => Leaf::Float,
            (Kind::Char, []) => Leaf::Char,
            _ => Leaf::array(kind.storage(range), range, extents.iter().map(|&extent| self.b.range(extent))),
        }
    }
}
