//! Each tuned primitive against a naive model, on generated arrays.

mod arrays;
mod engine;
mod higher;
mod memory;
mod order;
mod scalar;
mod structure;
mod text;
