//! All the integration tests, in one binary because each binary links Cranelift.

mod cases;
mod command_line;
mod demos;
mod embedding;
mod files;
mod front_end_limits;
mod incremental;
mod limits;
mod manual;
mod programs;
mod repl;
mod shrinking;
mod support;
