//! The range of each scalar operation's result, and its value on constants.

use crate::jit::ir::{Binary, Bounds, Range};

/// The exact bounds of `Add`, `Sub` or `Mul`.
pub fn exact(op: Binary, x: Range, y: Range) -> Bounds {
    match op {
        Binary::Add => x.corners(y, |x, y| x + y),
        Binary::Sub => x.corners(y, |x, y| x - y),
        _ => x.corners(y, |x, y| x * y),
    }
}

pub fn of_binary(op: Binary, x: Range, y: Range) -> Range {
    if let Some(n) = x.constant().zip(y.constant()).and_then(|(x, y)| fold(op, x, y)) {
        return Range::only(n);
    }
    let truth = |always: bool, never: bool| Range::new(always.into(), (always || !never).into());
    let divisor = Range::new(y.lo.max(1), y.hi.max(1));
    let shift = if y.within(Range::new(0, 63)) { y } else { Range::new(0, 63) };
    let apart = x.hi < y.lo || y.hi < x.lo;
    let natural = x.lo >= 0 && y.lo >= 0;
    match op {
        Binary::Add | Binary::Sub | Binary::Mul => exact(op, x, y).fit().unwrap_or(Range::ALL),
        Binary::Div => x.corners(divisor, i128::div_euclid).clamped(),
        Binary::UnsignedDiv if natural => x.corners(divisor, i128::div_euclid).clamped(),
        Binary::Mod | Binary::Wrap => Range::new(0, if x.lo >= 0 { x.hi.min(divisor.hi - 1) } else { divisor.hi - 1 }),
        Binary::Min => Range::new(x.lo.min(y.lo), x.hi.min(y.hi)),
        Binary::Max => Range::new(x.lo.max(y.lo), x.hi.max(y.hi)),
        Binary::And if natural => Range::new(0, x.hi.min(y.hi)),
        Binary::And if y.lo >= 0 => Range::new(0, y.hi),
        Binary::And | Binary::Or | Binary::Xor => x.hull(y).whole_bits(),
        Binary::ShiftLeft => x.corners(shift, |x, y| x << y).fit().unwrap_or(Range::ALL),
        Binary::ShiftRight => x.corners(shift, |x, y| x >> y).clamped(),
        Binary::MulHigh if x.lo >= 0 => Range::new(0, x.hi),
        Binary::MulLow => Range::I32,
        Binary::Equal => truth(false, apart),
        Binary::NotEqual => truth(apart, false),
        Binary::Less | Binary::Before => truth(x.hi < y.lo, x.lo >= y.hi),
        Binary::AtMost => truth(x.hi <= y.lo, x.lo > y.hi),
        Binary::UnsignedAtMost if natural => truth(x.hi <= y.lo, x.lo > y.hi),
        _ if op.compares() => Range::BOOL,
        _ => Range::ALL,
    }
}

fn fold(op: Binary, x: i64, y: i64) -> Option<i64> {
    Some(match op {
        Binary::Add => x.wrapping_add(y),
        Binary::Sub => x.wrapping_sub(y),
        Binary::Mul => x.wrapping_mul(y),
        Binary::Mod | Binary::Wrap if y > 0 => x.rem_euclid(y),
        Binary::And => x & y,
        Binary::Or => x | y,
        Binary::Xor => x ^ y,
        Binary::Equal => (x == y).into(),
        Binary::NotEqual => (x != y).into(),
        Binary::UnsignedAtMost => (x as u64 <= y as u64).into(),
        _ => return None,
    })
}
