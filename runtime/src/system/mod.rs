//! The world outside a program, and the `[]` functions that reach it.

pub(crate) mod characters;
pub(crate) mod clock;
pub(crate) mod events;
mod files;
mod generator;
pub(crate) mod hooks;
mod host;
mod input;
mod macro_call;
pub(crate) mod npy;
mod output;
pub mod raising;
mod roll;
pub(crate) mod streams;
pub mod tables;
pub(crate) mod terminal;

pub use files::{read_lines, read_text};
pub use generator::Generator;
pub use host::{Checkpoint, Host};
pub use input::Input;
pub use macro_call::{MacroCall, Place};
pub use output::{Capture, Output};
pub use roll::roll;
