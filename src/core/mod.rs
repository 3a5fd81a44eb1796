//! The small program form that both engines run, and the passes that lead to it.

mod compiler;
pub mod ir;
mod lower;
mod moves;
mod releases;

pub use compiler::{Compiler, Definition, Instance, Listing, Options, Piece};
