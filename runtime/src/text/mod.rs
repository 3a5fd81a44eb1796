//! Values as text, and text as numbers.

mod flat;
mod frame;
mod numbers;

pub use numbers::numbers;

use std::fmt;

pub(crate) use flat::{is_text, write_scalar};

use crate::{Array, Result, Value};

/// The command-line options that change how values print.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Style {
    /// Frames are drawn in ASCII.
    pub ascii: bool,
    /// Arrays without boxes are framed too.
    pub boxed: bool,
}

/// Deeper nesting, which only an untyped program can build, cannot be printed.
const MAX_NESTING: usize = 256;

/// What a statement with this value prints, without the final line feed.
pub fn render(value: &Value, style: Style) -> Result<String> {
    frame::Painter::new(style).text(value)
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&render(self, Style::default()).unwrap_or_else(|error| error.to_string()))
    }
}

pub fn format(x: Value) -> Result<Value> {
    Value::text(&render(&x, Style::default())?)
}

pub fn display(x: Value) -> Result<Value> {
    let text = render(&x, Style { ascii: false, boxed: true })?;
    let width = text.split('\n').map(|line| line.chars().count()).max().unwrap_or(0);
    let mut matrix = Array::filled(&[text.split('\n').count(), width], Value::Char(' '))?;
    for (row, line) in matrix.items_mut::<u32>().chunks_mut(width.max(1)).zip(text.split('\n')) {
        row.iter_mut().zip(line.chars()).for_each(|(slot, c)| *slot = c.into());
    }
    Ok(matrix.into())
}
