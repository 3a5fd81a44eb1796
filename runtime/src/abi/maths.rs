//! The scalar functions that generated code does not inline. It checks their domains itself.

use std::slice;

use crate::scalar::{UnaryOp, float_pow, int_pow};
use crate::simd::widest;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Maths {
    /// Of a Float.
    Unary(UnaryOp),
    FloatPower,
    /// Gives the least Int if it overflows.
    IntPower,
}

extern "C" fn float_power(x: f64, y: f64) -> f64 {
    float_pow(x, y).unwrap_or(f64::NAN)
}

extern "C" fn int_power(x: i64, y: i64) -> i64 {
    int_pow(x, y).unwrap_or(i64::MIN)
}

/// # Safety
/// There are `count` operands, and elsewhere room for as many roots.
pub unsafe extern "C" fn square_roots(operands: *const f64, roots: *mut f64, count: usize) {
    // SAFETY: as the caller promises.
    let (operands, roots) =
        unsafe { (slice::from_raw_parts(operands, count), slice::from_raw_parts_mut(roots, count)) };
    widest! {
        for (root, operand) in roots.iter_mut().zip(operands) {
            *root = operand.sqrt();
        }
    }
}

impl Maths {
    /// The address of a C function of one or two numbers.
    pub fn address(self) -> *const () {
        macro_rules! unary {
            ($op:expr, $($name:ident)*) => {
                match $op {
                    $(UnaryOp::$name => {
                        extern "C" fn function(x: f64) -> f64 {
                            UnaryOp::$name.on_float(x).unwrap_or(f64::NAN)
                        }
                        function as _
                    })*
                }
            };
        }
        match self {
            Maths::Unary(op) => {
                unary!(op, Neg Abs Floor Ceiling Float Not Exp Log Expm1 Log1p Sqrt Sin Cos Atan Tanh Erf Erfc)
            }
            Maths::FloatPower => float_power as _,
            Maths::IntPower => int_power as _,
        }
    }
}
