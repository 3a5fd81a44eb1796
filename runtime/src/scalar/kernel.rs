//! The inner loops of the two-argument scalar functions, over tiles of one item type.

use super::{BinaryOp, specialise};
use crate::simd::widest;
use crate::{Array, Int, Plain, Result, Storage};

/// The items handled at a time, few enough for the first-level cache.
pub const TILE: usize = 1024;

/// Why a tile could not be computed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// A result needs a wider storage.
    TooNarrow,
    /// The operation raises an error.
    Failed,
}

/// Tries a computation in ever wider storage, until its results fit. `None` means that it failed.
pub fn widening(
    mut storage: Storage,
    mut attempt: impl FnMut(Storage) -> Result<Result<Array, Stop>>,
) -> Result<Option<Array>> {
    loop {
        storage = match (attempt(storage)?, storage) {
            (Err(Stop::TooNarrow), Storage::I8) => Storage::I16,
            (Err(Stop::TooNarrow), Storage::I16) => Storage::I32,
            (Err(Stop::TooNarrow), Storage::I32) => Storage::I64,
            (outcome, _) => return Ok(outcome.ok()),
        }
    }
}

pub trait Lane: Plain {
    /// An operation whose results are of this type.
    fn combine(op: BinaryOp, x: &[Self], y: &[Self], out: &mut [Self]) -> Result<(), Stop>;

    /// An operation whose results are 0 or 1.
    fn test(op: BinaryOp, x: &[Self], y: &[Self], out: &mut [i8]) -> Result<(), Stop> {
        let (op, x, y) = match op {
            BinaryOp::Greater => (BinaryOp::Less, y, x),
            BinaryOp::GreaterOrEqual => (BinaryOp::LessOrEqual, y, x),
            _ => (op, x, y),
        };
        specialise!(op: BinaryOp in [Equal, NotEqual, Less, LessOrEqual] => {
            each_pair(x, y, out, |x, y| (op().compare(x, y).into(), true));
            Ok(())
        }, else Self::test_near(x, y, out))
    }

    fn test_near(_: &[Self], _: &[Self], _: &mut [i8]) -> Result<(), Stop> {
        Err(Stop::Failed)
    }
}

/// Gives whether every result was valid. Nothing branches on that, so the loop is vectorised.
#[inline(never)]
fn each_pair<T: Copy, R>(x: &[T], y: &[T], out: &mut [R], f: impl Fn(T, T) -> (R, bool)) -> bool {
    widest! {
        let mut valid = true;
        for ((slot, &x), &y) in out.iter_mut().zip(x).zip(y) {
            let (result, ok) = f(x, y);
            *slot = result;
            valid &= ok;
        }
        valid
    }
}

impl Lane for f64 {
    fn combine(op: BinaryOp, x: &[f64], y: &[f64], out: &mut [f64]) -> Result<(), Stop> {
        let checked = |result: Option<f64>| (result.unwrap_or(0.0), result.is_some());
        let exponent_is = |exponent| op == BinaryOp::Pow && y.iter().fold(true, |all, &y| all & (y == exponent));
        let valid = if exponent_is(2.0) {
            each_pair(x, y, out, |x, _| checked(super::float_pow(x, 2.0)))
        } else if exponent_is(0.5) {
            each_pair(x, y, out, |x, _| checked(super::float_pow(x, 0.5)))
        } else {
            specialise!(op: BinaryOp in [Add, Subtract, Multiply, Divide, Max, Min] => {
                each_pair(x, y, out, |x, y| checked(op().on_floats(x, y)))
            })
        };
        if valid { Ok(()) } else { Err(Stop::Failed) }
    }

    fn test_near(x: &[f64], y: &[f64], out: &mut [i8]) -> Result<(), Stop> {
        each_pair(x, y, out, |x, y| (super::near(x, y).into(), true));
        Ok(())
    }
}

/// A whole Float below 2^51 as an Int. Unlike a cast, which saturates, this vectorises.
#[inline(always)]
pub fn small_whole(x: f64) -> i64 {
    const SHIFTER: f64 = (3u64 << 51) as f64;
    (x + SHIFTER).to_bits().wrapping_sub(SHIFTER.to_bits()) as i64
}

/// The rounded-down quotient by Float division, which vectorises, and whether that is sure to be exact.
#[inline(always)]
fn quotient(x: i64, y: i64) -> (i64, bool) {
    let small = |n: i64| (n.wrapping_add(1 << 50) as u64) < 1 << 51;
    (small_whole((x as f64 / y as f64).floor()), small(x) & small(y) & (y != 0))
}

/// The definition, an item at a time, for what the vector loops cannot vouch for.
fn combine_exactly<T: Int>(op: BinaryOp, x: &[T], y: &[T], out: &mut [T]) -> Result<(), Stop> {
    for ((slot, x), y) in out.iter_mut().zip(x).zip(y) {
        let result = op.on_ints(x.wide(), y.wide()).ok_or(Stop::Failed)?;
        *slot = T::truncate(result);
        if slot.wide() != result {
            return Err(Stop::TooNarrow);
        }
    }
    Ok(())
}

macro_rules! int_lane {
    ($type:ty, |$x:ident, $y:ident| $product_fits:expr) => {
        impl Lane for $type {
            fn combine(op: BinaryOp, x: &[Self], y: &[Self], out: &mut [Self]) -> Result<(), Stop> {
                let multiply = |$x: Self, $y: Self| ($x.wrapping_mul($y), $product_fits);
                let valid = match op {
                    BinaryOp::Add => each_pair(x, y, out, |x, y| {
                        let sum = x.wrapping_add(y);
                        (sum, (sum ^ x) & (sum ^ y) >= 0)
                    }),
                    BinaryOp::Subtract => each_pair(x, y, out, |x, y| {
                        let difference = x.wrapping_sub(y);
                        (difference, (x ^ y) & (difference ^ x) >= 0)
                    }),
                    BinaryOp::Multiply => each_pair(x, y, out, multiply),
                    BinaryOp::Pow => y.iter().fold(true, |all, &y| all & (y == 2)) && each_pair(x, x, out, multiply),
                    BinaryOp::Div => each_pair(x, y, out, |x, y| {
                        let (quotient, exact) = quotient(x.wide(), y.wide());
                        (Self::truncate(quotient), exact & (x != Self::MIN))
                    }),
                    BinaryOp::Mod => each_pair(x, y, out, |x, y| {
                        let (quotient, exact) = quotient(x.wide(), y.wide());
                        (x.wrapping_sub(Self::truncate(quotient).wrapping_mul(y)), exact)
                    }),
                    BinaryOp::Max => each_pair(x, y, out, |x, y| (x.max(y), true)),
                    BinaryOp::Min => each_pair(x, y, out, |x, y| (x.min(y), true)),
                    BinaryOp::And => each_pair(x, y, out, |x, y| (x & y, (x | y) & !1 == 0)),
                    BinaryOp::Or => each_pair(x, y, out, |x, y| (x | y, (x | y) & !1 == 0)),
                    _ => false,
                };
                if valid { Ok(()) } else { combine_exactly(op, x, y, out) }
            }
        }
    };
}

int_lane!(i8, |x, y| i16::from(x) * i16::from(y) == i16::from(x.wrapping_mul(y)));
int_lane!(i16, |x, y| i32::from(x) * i32::from(y) == i32::from(x.wrapping_mul(y)));
int_lane!(i32, |x, y| (x as f32 * y as f32).abs() < 2e9);
int_lane!(i64, |x, y| (x as f64 * y as f64).abs() < 9e18);
