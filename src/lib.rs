//! A JIT compiler and reference evaluator for the X_eTaL array language.
//!
//! To embed it, start from [`Session`]. The other modules are the compiler's phases, and may change.

pub mod cli;
pub mod core;
pub mod eval;
pub mod expand;
pub mod jit;
pub mod scope;
pub mod session;
pub mod stdlib;
pub mod syntax;
pub mod types;

pub use jit::CodeForm;
pub use session::{Array, Data, Definition, Engine, Error, Mode, Options, Place, Session, Source};
pub use xtl_runtime::system::{Capture, Generator, Host, Input, Output};
