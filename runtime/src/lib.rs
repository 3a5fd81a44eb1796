//! Values, primitives and the C ABI that both engines call.

pub mod abi;
mod builtin;
mod error;
mod higher;
mod limit;
pub mod parallel;
mod picture;
pub mod primitives;
pub mod scalar;
mod simd;
pub mod storage;
pub mod system;
pub mod text;
mod value;

pub use builtin::{Builtin, Context, Effect, Entry};
pub use error::{Error, ErrorData, Result, Span};
pub use higher::matrix_product;
pub use storage::{Array, Int, Item, Items, Plain, Shape, Storage};
pub use system::{MacroCall, Place};
pub use value::{
    Boxed, Callee, Cycles, Event, Function, FunctionData, Key, Lazy, Opaque, Outcome, Range, Shared, Tuple, Value,
    Waiting,
};
