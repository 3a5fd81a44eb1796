//! How arrays are laid out in memory, allocated, shared and freed.

mod array;
mod collect;
mod convert;
mod edit;
mod item;
pub(crate) mod nested;
mod pages;
mod pool;
mod references;

pub use crate::limit::{DEFAULT_MAX_ITEMS, max_items, set_max_items};
pub use array::{Array, Header, Shape, ensure_memory, item_count, layout};
pub(crate) use convert::CHUNK_BYTES;
pub use convert::min_max;
pub use item::{Int, Item, Items, Plain, Storage};
pub use pool::{bytes_allocated, live_arrays};
pub(crate) use references::Pinned;
