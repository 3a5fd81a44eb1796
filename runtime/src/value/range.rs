//! Arithmetic sequences, which are stored only when a primitive needs their items.

use std::rc::Rc;

use crate::{Array, Int, Result, Storage, Value, by_int};

/// The Ints `start`, `start + step`, and so on. All `len` of them fit in 64 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub start: i64,
    pub step: i64,
    pub len: usize,
}

impl Range {
    /// Shorter ranges are stored at once.
    pub const SHORTEST_LAZY: usize = 1024;

    /// The item at an index from 0.
    #[inline]
    pub fn at(&self, index: usize) -> i64 {
        self.start.wrapping_add(self.step.wrapping_mul(index as i64))
    }

    #[inline]
    pub fn last(&self) -> i64 {
        self.at(self.len.saturating_sub(1))
    }

    #[inline]
    pub fn min_max(&self) -> (i64, i64) {
        (self.start.min(self.last()), self.start.max(self.last()))
    }

    pub fn into_value(self) -> Result<Value> {
        if self.len < Range::SHORTEST_LAZY {
            self.to_array().map(Value::Array)
        } else {
            Ok(Value::Range(Rc::new(self)))
        }
    }

    /// The narrowest storage for the items.
    pub fn storage(&self) -> Storage {
        let (min, max) = self.min_max();
        Storage::for_ints(min, max)
    }

    pub fn to_array(&self) -> Result<Array> {
        by_int!(self.storage(), T => Array::build(&[self.len], |out: &mut [T]| {
            let (mut next, step) = (T::truncate(self.start), T::truncate(self.step));
            for slot in out {
                *slot = next;
                next = next.wrapping_add(step);
            }
        }))
    }
}
