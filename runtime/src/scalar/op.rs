//! The one definition of each scalar operation. `None` stands for the error that `failure` describes.

use crate::{Error, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOp {
    Neg,
    Abs,
    Floor,
    Ceiling,
    Float,
    Not,
    Exp,
    Log,
    Expm1,
    Log1p,
    Sqrt,
    Sin,
    Cos,
    Atan,
    Tanh,
    Erf,
    Erfc,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    Subtract,
    Multiply,
    Divide,
    Pow,
    Div,
    Mod,
    Max,
    Min,
    Equal,
    NotEqual,
    Less,
    Greater,
    LessOrEqual,
    GreaterOrEqual,
    Near,
    And,
    Or,
}

/// Rounding a Float to an Int fails from this magnitude on.
pub const ROUNDING_LIMIT: f64 = 9.0e18;
/// The relative tolerance of `e_q~`.
pub const TOLERANCE: f64 = 1e-14;

#[inline(always)]
pub fn floor_div(x: i64, y: i64) -> Option<i64> {
    let quotient = x.checked_div(y)?;
    Some(quotient - i64::from(x % y != 0 && (x ^ y) < 0))
}

#[inline(always)]
pub fn floor_mod(x: i64, y: i64) -> Option<i64> {
    let remainder = x.checked_rem(y)?;
    Some(if remainder != 0 && (remainder ^ y) < 0 { remainder + y } else { remainder })
}

#[inline(always)]
pub fn int_pow(x: i64, y: i64) -> Option<i64> {
    x.checked_pow(u32::try_from(y).ok()?)
}

#[inline(always)]
pub fn float_pow(x: f64, y: f64) -> Option<f64> {
    if y == 2.0 {
        Some(x * x)
    } else if x < 0.0 && y.fract() != 0.0 {
        None
    } else if y == 0.5 {
        // Adding zero turns the root of -0.0 into the 0.0 that `pow` gives.
        Some(x.sqrt() + 0.0)
    } else {
        Some(x.powf(y))
    }
}

#[inline(always)]
pub fn near(x: f64, y: f64) -> bool {
    (x - y).abs() <= TOLERANCE * x.abs().max(y.abs())
}

/// A whole Float as an Int.
#[inline(always)]
pub fn whole_to_int(x: f64) -> Option<i64> {
    (x.abs() < ROUNDING_LIMIT).then_some(x as i64)
}

impl UnaryOp {
    /// Whether an Int gives an Int. For the others an Int is first converted.
    #[inline(always)]
    pub fn keeps_ints(self) -> bool {
        matches!(self, Self::Neg | Self::Abs | Self::Floor | Self::Ceiling | Self::Not)
    }

    /// For the operations that keep Ints.
    #[inline(always)]
    pub fn on_int(self, x: i64) -> Option<i64> {
        match self {
            Self::Neg => x.checked_neg(),
            Self::Abs => x.checked_abs(),
            Self::Not => (x & !1 == 0).then_some(x ^ 1),
            _ => Some(x),
        }
    }

    /// `Floor` and `Ceiling` give a Float that `whole_to_int` has yet to check.
    #[inline(always)]
    pub fn on_float(self, x: f64) -> Option<f64> {
        Some(match self {
            Self::Not => return None,
            Self::Log if x <= 0.0 => return None,
            Self::Log1p if x <= -1.0 => return None,
            Self::Sqrt if x < 0.0 => return None,
            Self::Neg => -x,
            Self::Abs => x.abs(),
            Self::Floor => x.floor(),
            Self::Ceiling => x.ceil(),
            Self::Float => x,
            Self::Exp => x.exp(),
            Self::Log => x.ln(),
            Self::Expm1 => x.exp_m1(),
            Self::Log1p => x.ln_1p(),
            Self::Sqrt => x.sqrt(),
            Self::Sin => x.sin(),
            Self::Cos => x.cos(),
            Self::Atan => x.atan(),
            Self::Tanh => x.tanh(),
            Self::Erf => libm::erf(x),
            Self::Erfc => libm::erfc(x),
        })
    }

    /// Why the operation fails on this scalar.
    #[cold]
    pub(crate) fn failure(self, x: &Value) -> Error {
        match (self, x.as_float()) {
            (Self::Not, _) => x.not_a_bool(),
            (_, Err(error)) => error,
            (Self::Log, _) => Error::new("domain", format!("l_og needs a number above 0, found {x}")),
            (Self::Log1p, _) => Error::new("domain", format!("l_og1p needs a number above -1, found {x}")),
            (Self::Sqrt, _) => Error::new("domain", format!("s_qrt needs a number that is not negative, found {x}")),
            (Self::Floor | Self::Ceiling, Ok(x)) => {
                Error::new("integer-overflow", format!("{x:e} does not round to an Int"))
            }
            _ => Error::new("integer-overflow", format!("the magnitude of {x} does not fit in an Int")),
        }
    }
}

impl BinaryOp {
    /// Whether the result is 0 or 1 and comes from `compare`.
    #[inline(always)]
    pub fn is_comparison(self) -> bool {
        use BinaryOp::*;
        matches!(self, Equal | NotEqual | Less | Greater | LessOrEqual | GreaterOrEqual)
    }

    /// Whether two Ints are used as they are. For the others they are first converted.
    #[inline(always)]
    pub fn keeps_ints(self) -> bool {
        !matches!(self, Self::Divide | Self::Near)
    }

    /// Whether Floats give 0 or 1, which comes from `test_floats`.
    #[inline(always)]
    pub fn is_test(self) -> bool {
        self.is_comparison() || self == Self::Near
    }

    #[inline(always)]
    pub fn compare<T: PartialOrd>(self, x: T, y: T) -> bool {
        match self {
            Self::NotEqual => x != y,
            Self::Less => x < y,
            Self::Greater => x > y,
            Self::LessOrEqual => x <= y,
            Self::GreaterOrEqual => x >= y,
            _ => x == y,
        }
    }

    #[inline(always)]
    pub fn test_floats(self, x: f64, y: f64) -> bool {
        if self == Self::Near { near(x, y) } else { self.compare(x, y) }
    }

    /// For the operations that keep Ints.
    #[inline(always)]
    pub fn on_ints(self, x: i64, y: i64) -> Option<i64> {
        match self {
            Self::Add => x.checked_add(y),
            Self::Subtract => x.checked_sub(y),
            Self::Multiply => x.checked_mul(y),
            Self::Pow => int_pow(x, y),
            Self::Div => floor_div(x, y),
            Self::Mod => floor_mod(x, y),
            Self::Max => Some(x.max(y)),
            Self::Min => Some(x.min(y)),
            Self::And => ((x | y) & !1 == 0).then_some(x & y),
            Self::Or => ((x | y) & !1 == 0).then_some(x | y),
            Self::Divide | Self::Near => None,
            _ => Some(self.compare(x, y).into()),
        }
    }

    /// For the operations that give Floats.
    #[inline(always)]
    pub fn on_floats(self, x: f64, y: f64) -> Option<f64> {
        match self {
            Self::Add => Some(x + y),
            Self::Subtract => Some(x - y),
            Self::Multiply => Some(x * y),
            Self::Divide => (y != 0.0).then_some(x / y),
            Self::Pow => float_pow(x, y),
            Self::Max => Some(if x >= y { x } else { y }),
            Self::Min => Some(if x <= y { x } else { y }),
            _ => None,
        }
    }

    /// What a reduction of no cells gives.
    pub fn identity(self, float: bool) -> Option<Value> {
        let number = |n: u8| if float { Value::Float(n.into()) } else { Value::Int(n.into()) };
        match self {
            Self::Add | Self::Subtract => Some(number(0)),
            Self::Multiply => Some(number(1)),
            Self::Divide => Some(Value::Float(1.0)),
            Self::And | Self::Equal => Some(Value::Int(1)),
            Self::Or | Self::NotEqual => Some(Value::Int(0)),
            _ => None,
        }
    }

    /// Why the operation fails on these scalars.
    #[cold]
    pub(crate) fn failure(self, x: &Value, y: &Value) -> Error {
        let overflow = |sign| Error::new("integer-overflow", format!("{x} {sign} {y} does not fit in an Int"));
        let ints = x.as_int().and(y.as_int());
        match (self, x.as_float().and(y.as_float())) {
            (Self::And | Self::Or, _) => if x.as_bool().is_ok() { y } else { x }.not_a_bool(),
            (Self::Div | Self::Mod, _) if let Err(error) = &ints => error.clone(),
            _ if self.is_comparison() => {
                Error::new("type", format!("cannot compare {} with {}", x.description(), y.description()))
            }
            (_, Err(error)) => error,
            (Self::Divide | Self::Div | Self::Mod, Ok(0.0)) => {
                Error::new("division-by-zero", format!("{x} is divided by zero"))
            }
            (Self::Pow, _) if ints.is_err() => Error::new("complex-result", format!("{x} ^ {y} is not a real number")),
            (Self::Pow, Ok(..0.0)) => Error::new("negative-exponent", format!("{x} ^ {y} is not an Int"))
                .with_note("f_loat turns the base into a Float, which takes any exponent"),
            (Self::Pow, _) => overflow("^"),
            (Self::Add, _) => overflow("+"),
            (Self::Subtract, _) => overflow("-"),
            (Self::Multiply, _) => overflow("*"),
            _ => overflow("divided by"),
        }
    }
}
