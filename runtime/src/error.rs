//! Run-time errors.

use std::borrow::Cow;
use std::fmt;
use std::ops::{Deref, DerefMut};

/// Byte offsets into the source, the end excluded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// One pointer wide, so that a `Result<Value>` is no larger than a `Value`.
#[derive(Clone, Debug, PartialEq)]
pub struct Error(Box<ErrorData>);

#[derive(Clone, Debug, PartialEq)]
pub struct ErrorData {
    pub code: Cow<'static, str>,
    pub message: String,
    /// The failing application. Primitives leave it to the evaluator.
    pub span: Option<Span>,
    pub notes: Vec<String>,
}

impl Error {
    #[cold]
    pub fn new(code: impl Into<Cow<'static, str>>, message: impl Into<String>) -> Error {
        Error(Box::new(ErrorData { code: code.into(), message: message.into(), span: None, notes: Vec::new() }))
    }

    /// Places the error, unless an inner application already has.
    pub fn at(mut self, span: Span) -> Error {
        self.span.get_or_insert(span);
        self
    }

    pub fn with_note(mut self, note: impl Into<String>) -> Error {
        self.notes.push(note.into());
        self
    }
}

/// Returns from the function with an error of this code and a formatted message.
#[macro_export]
macro_rules! fail {
    ($code:expr, $($message:tt)+) => {
        return Err($crate::Error::new($code, format!($($message)+)))
    };
}

impl Deref for Error {
    type Target = ErrorData;

    fn deref(&self) -> &ErrorData {
        &self.0
    }
}

impl DerefMut for Error {
    fn deref_mut(&mut self) -> &mut ErrorData {
        &mut self.0
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "error[{}]: {}", self.code, self.message)
    }
}

impl std::error::Error for Error {}

/// A shape, for messages.
pub fn shape_text(shape: &[usize]) -> String {
    let lengths: Vec<String> = shape.iter().map(usize::to_string).collect();
    if shape.is_empty() { "(a scalar)".to_owned() } else { lengths.join(" ") }
}
