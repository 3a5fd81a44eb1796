//! Values, primitives and the C ABI that both engines call.
