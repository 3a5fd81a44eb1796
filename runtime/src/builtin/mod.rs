//! The table of built-in functions, and how arguments reach them.

mod call;
mod table;

pub use call::Context;
pub use table::Builtin;

use crate::scalar::{BinaryOp, UnaryOp};
use crate::system::Host;
use crate::{Result, Value};

/// What a built-in does besides giving a result. The effects of a function that it is handed do not count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Effect {
    Pure,
    /// Writes to standard output or error.
    Prints,
    Rolls,
    /// Any other contact with the world.
    World,
    /// Catches errors or edits the session, which is the evaluator's work.
    Control,
    /// Has a meaning only while a macro runs.
    MacroHook,
}

/// The code behind a built-in. Arguments come in the order supplied, and may be taken out of their slice.
#[derive(Clone, Copy)]
pub enum Entry {
    Unary(UnaryOp),
    Binary(BinaryOp),
    Monadic(fn(Value) -> Result<Value>),
    Dyadic(fn(Value, Value) -> Result<Value>),
    /// Also told whether the result's items are Floats, which the storage of an empty argument does not show.
    Typed(fn(Value, Value, bool) -> Result<Value>),
    Hosted(fn(&mut Host, &mut [Value]) -> Result<Value>),
    /// Calls functions. The flag says that the result's items are Floats.
    Higher(fn(&mut dyn Context, &mut [Value], bool) -> Result<Value>),
    /// Left to `Context::call_special`.
    Special,
}

struct Row {
    name: &'static str,
    signature: &'static str,
    arity: usize,
    effect: Effect,
    entry: Entry,
    description: &'static str,
    example: &'static str,
}

/// The arrows of a signature that are outside all parentheses.
const fn count_arrows(signature: &str) -> usize {
    let (mut rest, mut depth, mut arrows) = (signature.as_bytes(), 0, 0);
    while let [first, tail @ ..] = rest {
        match first {
            b'(' => depth += 1,
            b')' => depth -= 1,
            b'-' if depth == 0 => arrows += 1,
            _ => {}
        }
        rest = tail;
    }
    arrows
}

impl Builtin {
    #[inline]
    fn row(self) -> &'static Row {
        &table::ROWS[self as usize]
    }

    /// As it is written in ASCII source, such as `r_/` or `[]T_RAP`.
    pub fn name(self) -> &'static str {
        self.row().name
    }

    pub fn signature(self) -> &'static str {
        self.row().signature
    }

    /// Zero for the system values, such as `[]A`.
    #[inline]
    pub fn arity(self) -> usize {
        self.row().arity
    }

    #[inline]
    pub fn effect(self) -> Effect {
        self.row().effect
    }

    #[inline]
    pub fn entry(self) -> Entry {
        self.row().entry
    }

    pub fn description(self) -> &'static str {
        self.row().description
    }

    /// One line of source that uses it.
    pub fn example(self) -> &'static str {
        self.row().example
    }
}
