//! Room to run, and errors when there is none. The native stack grows in segments, so a program pays only for the
//! depth that it reaches.

use xtl_runtime::storage::ensure_memory;
use xtl_runtime::{Error, Result, Value};

use super::Evaluator;

/// The most calls of lambdas, and reads of lazy arguments, that may wait for a result at once.
const MAX_DEPTH: usize = 2_100_000;

/// Enough for the longest chain of applications between one call and the next.
const RED_ZONE_BYTES: usize = 8 << 20;
const SEGMENT_BYTES: usize = 128 << 20;
const MAX_SEGMENTS: usize = 48;
/// Enough for what 2^16 calls allocate outside arrays.
const HEADROOM_BYTES: usize = 48 << 20;
/// What the front end needs for the longest chain that it accepts.
const FRONT_END_BYTES: usize = 64 << 20;

/// Runs `work` with enough stack to compile, run and drop any program.
pub fn with_deep_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(FRONT_END_BYTES, SEGMENT_BYTES, work)
}

impl Evaluator<'_> {
    #[inline]
    pub(super) fn check_depth(&self) -> Result<()> {
        if self.depth > MAX_DEPTH { Err(overflow(MAX_DEPTH)) } else { Ok(()) }
    }

    #[cold]
    #[inline(never)]
    pub(super) fn on_new_segment(&mut self, work: impl FnOnce(&mut Self) -> Result<Value>) -> Result<Value> {
        // `stacker` panics if it cannot map a segment. The headroom makes endless recursion end here, not on the heap.
        if self.stack_segments == MAX_SEGMENTS || ensure_memory(SEGMENT_BYTES + 2 * HEADROOM_BYTES).is_err() {
            return Err(overflow(self.depth));
        }
        self.stack_segments += 1;
        let result = stacker::grow(SEGMENT_BYTES, || work(self));
        self.stack_segments -= 1;
        result
    }

    /// Closures and thunks are small allocations that cannot fail, so now and then see that there is room for many.
    #[inline]
    pub(super) fn poll_memory(&mut self) -> Result<()> {
        self.steps = self.steps.wrapping_add(1);
        if self.steps == 0 { ensure_memory(HEADROOM_BYTES) } else { Ok(()) }
    }

    /// Adds empty slots, and room above them for the arguments that a body gathers.
    #[inline]
    pub(super) fn push_slots(&mut self, count: usize) -> Result<()> {
        let needed = count + 256;
        if self.stack.capacity() - self.stack.len() < needed {
            self.stack.try_reserve(needed).map_err(|_| overflow(self.depth))?;
        }
        (0..count).for_each(|_| self.stack.push(Value::Unit));
        Ok(())
    }
}

/// Whether the native stack can take another call. If not, it goes on a new segment.
#[inline]
pub(super) fn has_room() -> bool {
    stacker::remaining_stack().is_some_and(|bytes| bytes >= RED_ZONE_BYTES)
}

#[cold]
fn overflow(depth: usize) -> Error {
    Error::new("stack-overflow", format!("the recursion is too deep: {depth} calls are waiting for a result"))
        .with_note("a call that is the whole result of its function takes no stack")
}
