//! The scalars that only system functions look into.

use std::fmt;

use crate::{Error, Value};

#[derive(Clone, Debug)]
pub enum Opaque {
    Error(Error),
    Outcome(Outcome),
    /// An index into `Opaque::COLORS`.
    Color(u8),
    /// An index into `Opaque::SCALES`.
    Scale(u8),
    Key(Key),
    Event(Event),
}

/// What a trap's handler decides.
#[derive(Clone, Debug)]
pub enum Outcome {
    Recover(Value),
    Retry(Error),
    Halt(Error),
    Continue(Error),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Key {
    /// An index into `Key::NAMES`.
    Named(u8),
    Char(char),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    /// The first word of its line.
    pub kind: &'static str,
    pub at: Vec<f64>,
    pub key: Option<Key>,
}

impl Opaque {
    pub const COLORS: [&str; 8] = ["BLACK", "RED", "GREEN", "YELLOW", "BLUE", "MAGENTA", "CYAN", "WHITE"];
    pub const SCALES: [&str; 3] = ["GRAY", "HEAT", "DIVERGING"];
}

impl Key {
    pub const NAMES: [&str; 11] =
        ["UP", "DOWN", "LEFT", "RIGHT", "ENTER", "ESCAPE", "BACKSPACE", "TAB", "DELETE", "HOME", "END"];
}

impl fmt::Display for Opaque {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Opaque::Error(error) => error.fmt(f),
            Opaque::Outcome(_) => f.write_str("<outcome>"),
            Opaque::Color(index) => f.write_str(Opaque::COLORS[usize::from(*index)]),
            Opaque::Scale(index) => f.write_str(Opaque::SCALES[usize::from(*index)]),
            Opaque::Key(key) => key.fmt(f),
            Opaque::Event(event) => event.fmt(f),
        }
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Key::Named(index) => f.write_str(Key::NAMES[usize::from(*index)]),
            Key::Char(c) => c.fmt(f),
        }
    }
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.kind)?;
        self.at.iter().try_for_each(|number| write!(f, " {number}"))?;
        self.key.iter().try_for_each(|key| write!(f, " {key}"))
    }
}
