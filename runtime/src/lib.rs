//! Values, primitives and the C ABI that both engines call.

mod span;

pub use span::Span;
