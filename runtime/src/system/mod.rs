//! The world outside a program, and the `[]` functions that reach it.

mod generator;
mod host;
mod input;
mod output;

pub use generator::Generator;
pub use host::{Checkpoint, Host};
pub use input::Input;
pub use output::{Capture, Output};
