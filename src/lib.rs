//! A JIT compiler and reference evaluator for the X_eTaL array language.

pub mod stdlib;
pub mod syntax;
pub mod scope;
pub mod types;
pub mod core;
