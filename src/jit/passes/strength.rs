//! Strength reduction: divisions become multiplications, and addresses shed their invariant terms.

use std::rc::Rc;

use smallvec::smallvec;

use crate::jit::build::{Builder, Flow, Rewrite};
use crate::jit::ir::{Access, Binary, Effects, Op, Range, Stmt, Unary, Unit, Var};
use crate::jit::rule::Rule;

/// Fewer tests of a number's low bits are as quick one by one.
const FEWEST_COUNTED: u32 = 6;
const DEEPEST_SUM: usize = 64;

pub fn run(b: &mut Builder) {
    Reducer(b).run();
}

struct Reducer<'b>(&'b mut Builder);

impl Rewrite for Reducer<'_> {
    fn builder(&mut self) -> &mut Builder {
        self.0
    }

    fn stmt(&mut self, stmt: &Rc<Stmt>) -> Flow {
        let (mut args, b) = (self.0.images(&stmt.args), &mut *self.0);
        let range = stmt.results.first().map_or(Range::ALL, |&result| b.ty(result).range());
        Ok(smallvec![match stmt.op {
            Op::Load(access) => {
                let access = split_address(b, access, &mut args[1..3]);
                // The new index knows nothing of the checks that were made on the old one.
                b.read(Op::Load(access), args, false)
            }
            Op::Store(access) => {
                let access = split_address(b, access, &mut args[1..3]);
                return Ok(b.add(Op::Store(access), args, Vec::new(), &[], Effects::STORES));
            }
            Op::Binary(Binary::Wrap) => {
                let before = b.binary(Binary::Less, args[0], args[1]);
                b.wrapped(args[0], args[1], before, range)
            }
            Op::Binary(op @ (Binary::Div | Binary::Mod)) => {
                let quotient = quotient(b, args[0], args[1]);
                let multiple = b.binary(Binary::Mul, quotient, args[1]);
                let result = if op == Binary::Div { quotient } else { b.binary(Binary::Sub, args[0], multiple) };
                b.assert_range(result, range)
            }
            Op::Binary(op @ (Binary::Equal | Binary::NotEqual)) if let Some(divides) = divisibility(b, stmt) => {
                if op == Binary::Equal { divides } else { b.not(divides) }
            }
            Op::Binary(Binary::Add)
                if let Some((Some(x), powers)) = low_bit_tests(b, stmt.results[0], DEEPEST_SUM)
                    && powers.count_ones() >= FEWEST_COUNTED =>
            {
                let count = count_divisors(b, b.image(x), powers);
                b.assert_range(count, range)
            }
            _ => return self.copy(stmt),
        }])
    }
}

/// Leaves in the index only the terms that change fastest.
fn split_address(b: &mut Builder, access: Access, address: &mut [Var]) -> Access {
    let mut outer = b.linear(&[(address[1], 1)]);
    let inner = b.innermost_terms(&mut outer);
    let displacement = i16::try_from(outer.constant).map_or(0, i32::from);
    outer.constant -= i64::from(displacement);
    let items = b.sum(&outer);
    let bytes = b.scale(items, access.storage.width() as i64);
    (address[0], address[1]) = (b.binary(Binary::Add, address[0], bytes), b.sum(&inner));
    Access { displacement, ..access }
}

/// `x` divided by a positive number and rounded down. Complementing a negative `x` before and after does that.
fn quotient(b: &mut Builder, x: Var, divisor: Var) -> Var {
    let range = b.range(x);
    let sign =
        b.with_constant(Binary::ShiftRight, x, if range.lo < 0 { range.storage().width() as i64 * 8 - 1 } else { 63 });
    let (magnitude, most) = (b.binary(Binary::Xor, x, sign), range.hi.max(!range.lo).max(0));
    let magnitude = b.assert_range(magnitude, Range::new(0, most));
    let quotient = match b.constant(divisor) {
        Some(divisor @ 2..) => by_constant(b, magnitude, most, divisor),
        None if b.varies_more(x, divisor) => by_invariant(b, magnitude, divisor),
        _ => b.binary(Binary::UnsignedDiv, magnitude, divisor),
    };
    let quotient = b.assert_range(quotient, Range::new(0, most / b.range(divisor).lo.max(1)));
    b.binary(Binary::Xor, quotient, sign)
}

/// Uses the smallest multiplier that is exact up to `most`, so that the product fits the narrowest lanes.
fn by_constant(b: &mut Builder, x: Var, most: i64, divisor: i64) -> Var {
    b.fire(Rule::DivideByConstant);
    let (most, divisor) = (most as u128, divisor as u128);
    let multiplier = |shift: u32| (1u128 << shift).div_ceil(divisor);
    let is_exact = |&shift: &u32| (multiplier(shift) * divisor - (1 << shift)) * most < 1 << shift;
    let shift = (0..127).find(is_exact).expect("a shift of 63 more than the divisor's bits is exact");
    let (op, shift, rest) = match multiplier(shift) * most {
        ..0x8000_0000_0000_0000 if shift < 64 => (Binary::Mul, shift, shift),
        _ => (Binary::MulHigh, shift.max(64), shift.max(64) - 64),
    };
    let product = b.with_constant(op, x, multiplier(shift) as i64);
    let product = b.assert_range(product, Range::NATURAL);
    b.with_constant(Binary::ShiftRight, product, rest.into())
}

/// The reciprocal is rounded down, which leaves the quotient at most 1 short.
fn by_invariant(b: &mut Builder, x: Var, divisor: Var) -> Var {
    b.fire(Rule::DivideByInvariant);
    let (all_ones, divisor) = (b.int(-1), b.at_least_one(divisor));
    let reciprocal = b.binary(Binary::UnsignedDiv, all_ones, divisor);
    let estimate = b.binary(Binary::MulHigh, x, reciprocal);
    let multiple = b.binary(Binary::Mul, estimate, divisor);
    let remainder = b.binary(Binary::Sub, x, multiple);
    let is_short = b.binary(Binary::AtMost, divisor, remainder);
    b.binary(Binary::Add, estimate, is_short)
}

/// For 16-bit numbers, `d` divides `x` just when `x * ceil(2^32 / d)` wraps round to below that multiplier
/// (Lemire, Kaser and Kurz), which needs only 32-bit lanes.
fn divisibility(b: &mut Builder, test: &Stmt) -> Option<Var> {
    const SIXTEEN_BITS: Range = Range::new(0, 0xFFFF);
    let (x, divisor) = b.operands(test.args[0], Binary::Mod).filter(|_| b.as_int(test.args[1]) == Some(0))?;
    let (x, divisor) = (b.image(x), b.image(divisor));
    if !b.range(x).hull(b.range(divisor)).within(SIXTEEN_BITS) || !b.varies_more(x, divisor) {
        return None;
    }
    b.fire(Rule::TestDivisibility);
    let (all_ones, one, divisor) = (b.int(u32::MAX.into()), b.int(1), b.at_least_one(divisor));
    let bound = b.binary(Binary::UnsignedDiv, all_ones, divisor);
    let multiplier = b.add_constant(bound, 1);
    let [bound, multiplier] = [bound, multiplier].map(|number| b.binary(Binary::MulLow, number, one));
    let wrapped = b.binary(Binary::MulLow, x, multiplier);
    Some(b.binary(Binary::UnsignedAtMost, wrapped, bound))
}

/// If `sum` counts which of several powers of two divide one number: that number, and the powers as a set of bits.
fn low_bit_tests(unit: &Unit, sum: Var, depth: usize) -> Option<(Option<Var>, i64)> {
    let with = |var, op| unit.operands(var, op).and_then(|(x, n)| Some((x, unit.as_int(n)?)));
    if let Some((early, late)) = unit.operands(sum, Binary::Add) {
        let (x, early) = low_bit_tests(unit, early, depth.checked_sub(1)?)?;
        let (y, late) = low_bit_tests(unit, late, depth - 1)?;
        return (early & late == 0 && x.or(y) == y.or(x)).then_some((x.or(y), early | late));
    }
    let (x, mask) = match (with(sum, Binary::Equal), with(sum, Binary::Xor)) {
        (Some((low, 0)), _) => with(low, Binary::And)?,
        (_, Some((low, 1))) => with(low, Binary::And).filter(|&(_, mask)| mask == 1)?,
        _ => return (unit.as_int(sum) == Some(1)).then_some((None, 1)),
    };
    mask.checked_add(1).filter(|&power| power > 1 && power.count_ones() == 1).map(|power| (Some(x), power))
}

/// `x ^ (x - 1)` has the bit of each power of two that divides `x`, and no other.
fn count_divisors(b: &mut Builder, x: Var, powers: i64) -> Var {
    b.fire(Rule::CountBits);
    let before = b.add_constant(x, -1);
    let divisors = b.binary(Binary::Xor, x, before);
    let passed = b.with_constant(Binary::And, divisors, powers);
    b.unary(Unary::CountOnes, passed)
}
