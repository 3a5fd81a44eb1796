//! The instructions for each scalar operation, whether on one Int or Float or on a register of lanes.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::{Endianness, InstBuilder, MemFlagsData, Type, Value, types};
use xtl_runtime::Storage;
use xtl_runtime::abi::{self, Maths};

use super::function::{Emitter, status_of};
use crate::jit::ir::{Access, Binary, Op, Stmt, Unary};

/// Between 2^52 and 2^53 a Float's low bits are its integer value, which converts where no instruction does.
const INTEGER_BIAS: f64 = (3u64 << 51) as f64;

pub fn item_type(storage: Storage) -> Type {
    if storage == Storage::F64 {
        types::F64
    } else {
        Type::int_with_byte_size(storage.width() as u16).expect("1 to 8 bytes")
    }
}

pub fn item_flags() -> MemFlagsData {
    MemFlagsData::new().with_notrap()
}

impl Emitter<'_> {
    pub fn type_of(&self, value: Value) -> Type {
        self.f.func.dfg.value_type(value)
    }

    /// The same bits as another type.
    pub fn cast(&mut self, value: Value, ty: Type) -> Value {
        if self.type_of(value) == ty {
            value
        } else {
            self.f.ins().bitcast(ty, MemFlagsData::new().with_endianness(Endianness::Little), value)
        }
    }

    pub fn widened(&mut self, x: Value) -> Value {
        if matches!(self.type_of(x), types::I64 | types::F64) { x } else { self.f.ins().sextend(types::I64, x) }
    }

    pub fn narrowed(&mut self, x: Value, ty: Type) -> Value {
        if self.type_of(x) == ty { x } else { self.f.ins().ireduce(ty, x) }
    }

    pub fn unary(&mut self, op: Unary, x: Value) -> Value {
        let is_vector = self.type_of(x).is_vector();
        match op {
            Unary::Abs => self.f.ins().iabs(x),
            Unary::CountOnes => self.f.ins().popcnt(x),
            Unary::TrailingZeros => self.f.ins().ctz(x),
            Unary::FloatNeg => self.f.ins().fneg(x),
            Unary::FloatAbs => self.f.ins().fabs(x),
            Unary::Sqrt => self.f.ins().sqrt(x),
            Unary::Floor => self.f.ins().floor(x),
            Unary::Ceiling => self.f.ins().ceil(x),
            Unary::ToFloat if !is_vector => self.f.ins().fcvt_from_sint(types::F64, x),
            Unary::ToInt { .. } if !is_vector => self.f.ins().fcvt_to_sint_sat(types::I64, x),
            Unary::ToFloat | Unary::ToInt { .. } => {
                let bits = self.constant_lanes(types::I64X2, |_| INTEGER_BIAS.to_bits() as i64);
                let (bias, from, to) = (
                    self.cast(bits, types::F64X2),
                    self.type_of(x),
                    if op == Unary::ToFloat { types::F64X2 } else { types::I64X2 },
                );
                let biased = if from == types::I64X2 { self.f.ins().iadd(x, bits) } else { self.f.ins().fadd(x, bias) };
                let biased = self.cast(biased, to);
                if from == types::I64X2 { self.f.ins().fsub(biased, bias) } else { self.f.ins().isub(biased, bits) }
            }
        }
    }

    /// A comparison gives a flag, or a mask of lanes. The count of a shift is a scalar.
    pub fn binary(&mut self, op: Binary, x: Value, y: Value) -> Value {
        let (ty, ins) = (self.type_of(x), self.f.ins());
        match op {
            Binary::Add => ins.iadd(x, y),
            Binary::Sub => ins.isub(x, y),
            Binary::Mul => ins.imul(x, y),
            Binary::MulHigh => ins.umulhi(x, y),
            Binary::UnsignedDiv => ins.udiv(x, y),
            Binary::MulLow => {
                let product = ins.imul(x, y);
                if ty.is_vector() { product } else { self.narrowed(product, types::I32) }
            }
            // Neither target has these, and a comparison and a blend is the shortest way round.
            Binary::Min | Binary::Max if ty == types::I64X2 => {
                let is_greater = ins.icmp(IntCC::SignedGreaterThan, x, y);
                let (then, otherwise) = if op == Binary::Max { (x, y) } else { (y, x) };
                self.f.ins().bitselect(is_greater, then, otherwise)
            }
            Binary::Min => ins.smin(x, y),
            Binary::Max => ins.smax(x, y),
            Binary::And => ins.band(x, y),
            Binary::Or => ins.bor(x, y),
            Binary::Xor => ins.bxor(x, y),
            Binary::ShiftLeft => ins.ishl(x, y),
            Binary::ShiftRight => ins.sshr(x, y),
            Binary::Equal => ins.icmp(IntCC::Equal, x, y),
            Binary::NotEqual => ins.icmp(IntCC::NotEqual, x, y),
            Binary::Less | Binary::Before => ins.icmp(IntCC::SignedLessThan, x, y),
            Binary::AtMost => ins.icmp(IntCC::SignedLessThanOrEqual, x, y),
            Binary::UnsignedAtMost => ins.icmp(IntCC::UnsignedLessThanOrEqual, x, y),
            Binary::FloatAdd => ins.fadd(x, y),
            Binary::FloatSub => ins.fsub(x, y),
            Binary::FloatMul => ins.fmul(x, y),
            Binary::FloatDiv => ins.fdiv(x, y),
            Binary::FloatEqual => ins.fcmp(FloatCC::Equal, x, y),
            Binary::FloatNotEqual => ins.fcmp(FloatCC::NotEqual, x, y),
            Binary::FloatLess => ins.fcmp(FloatCC::LessThan, x, y),
            Binary::FloatAtMost => ins.fcmp(FloatCC::LessThanOrEqual, x, y),
            Binary::Div | Binary::Mod | Binary::Wrap => unreachable!("strength reduction leaves no {op:?}"),
        }
    }

    /// The address of an item, less its displacement.
    pub fn address(&mut self, access: Access, base: Value, index: Value) -> Value {
        let shift = self.int(access.storage.width().ilog2().into());
        let bytes = self.f.ins().ishl(index, shift);
        self.f.ins().iadd(base, bytes)
    }

    /// The operands of `x + n`, `x - n` or, for a positive `n`, `x * n`.
    fn constant_operand(&self, stmt: &Stmt, op: Binary, args: &[Value]) -> Option<(Value, i64)> {
        let right = self.unit.as_int(stmt.args[1]).map(|n| (args[0], n));
        let left = self.unit.as_int(stmt.args[0]).filter(|_| op.commutes()).map(|n| (args[1], n));
        right.or(left).filter(|&(_, n)| op != Binary::Mul || n > 0)
    }

    fn lies_between(&mut self, x: Value, lo: i64, hi: i64) -> Value {
        let (test, x, bound) = match (lo, hi) {
            (i64::MIN, _) => (IntCC::SignedLessThanOrEqual, x, hi),
            (_, i64::MAX) => (IntCC::SignedGreaterThanOrEqual, x, lo),
            _ => (IntCC::UnsignedLessThanOrEqual, self.offset(x, lo.wrapping_neg()), hi.wrapping_sub(lo)),
        };
        let bound = self.int(bound);
        self.f.ins().icmp(test, x, bound)
    }

    /// Both targets add a shifted operand in less time than they multiply.
    pub fn multiple(&mut self, x: Value, n: i64) -> Value {
        if matches!(n, 3 | 5 | 9) {
            let bits = self.int(n.ilog2().into());
            let shifted = self.f.ins().ishl(x, bits);
            return self.f.ins().iadd(x, shifted);
        }
        let n = self.int(n);
        self.f.ins().imul(x, n)
    }

    /// An operation for which `Op::is_scalar` holds, on one value of each argument.
    pub fn scalar(&mut self, stmt: &Stmt, args: &[Value]) -> Option<Value> {
        Some(match stmt.op {
            Op::Unary(op) => self.unary(op, args[0]),
            Op::Binary(Binary::Mul) if let Some(n) = self.unit.as_int(stmt.args[1]) => self.multiple(args[0], n),
            Op::Binary(op) => {
                let result = self.binary(op, args[0], args[1]);
                if op.compares() { self.f.ins().uextend(types::I64, result) } else { self.widened(result) }
            }
            Op::Select => self.f.ins().select(args[0], args[1], args[2]),
            Op::Checked(op, failure) if let Some((x, n)) = self.constant_operand(stmt, op, args) => {
                // Testing the other operand keeps the check off the path from operand to result.
                let (min, max) = (i128::from(i64::MIN), i128::from(i64::MAX));
                let (lo, hi) = match (op, i128::from(n)) {
                    (Binary::Mul, n) => (min / n, max / n),
                    (Binary::Add, n) => (min - n, max - n),
                    (_, n) => (min + n, max + n),
                };
                let fits = self.lies_between(x, lo.max(min) as i64, hi.min(max) as i64);
                self.unless(fits, status_of(failure));
                if op == Binary::Mul { self.multiple(x, n) } else { self.binary(op, args[0], args[1]) }
            }
            Op::Checked(op, failure) => {
                let (result, overflows) = match op {
                    Binary::Add => self.f.ins().sadd_overflow(args[0], args[1]),
                    Binary::Sub => self.f.ins().ssub_overflow(args[0], args[1]),
                    _ => self.f.ins().smul_overflow(args[0], args[1]),
                };
                self.give_up_if(overflows, status_of(failure));
                result
            }
            Op::Check(failure) => {
                match self
                    .unit
                    .operands(stmt.args[0], Binary::Xor)
                    .filter(|&(_, one)| self.unit.as_int(one) == Some(1) && self.plan.is_none())
                {
                    Some((wrong, _)) if self.values.contains_key(&wrong) => {
                        let wrong = self.value(wrong);
                        self.give_up_if(wrong, status_of(failure));
                    }
                    _ => self.unless(args[0], status_of(failure)),
                }
                return None;
            }
            Op::Maths(function) => self.call(
                function.address(),
                args,
                Some(if function == Maths::IntPower { types::I64 } else { types::F64 }),
            )?,
            Op::Roll => self.call_for_word(abi::roll as _, &[self.environment, args[0]]),
            Op::Load(access) => {
                let address = self.address(access, args[1], args[2]);
                let item = self.f.ins().load(item_type(access.storage), item_flags(), address, access.bytes(0));
                self.widened(item)
            }
            Op::Store(access) => {
                let (address, item) =
                    (self.address(access, args[1], args[2]), self.narrowed(args[3], item_type(access.storage)));
                self.f.ins().store(item_flags(), item, address, access.bytes(0));
                return None;
            }
            ref other => unreachable!("{other:?} is not scalar"),
        })
    }
}
