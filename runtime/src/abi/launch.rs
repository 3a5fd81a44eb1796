//! Shares the steps of a generated loop among threads.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::{Environment, stack_limit, status};
use crate::parallel;

/// A loop that costs less than this many simple instructions is not worth sharing.
pub const WORK_FOR_THREADS: i64 = 120_000;
/// Enough for steps of uneven cost to even out.
const MOST_CHUNKS_EACH: usize = 32;
const WORK_IN_CHUNK: usize = 300_000;
/// The bit of the interrupt flag by which a thread that gives up stops the others.
const CANCELLED: u32 = 1 << 31;

type Kernel = unsafe extern "C" fn(*const Environment<'_>, *mut u64, usize, usize) -> u64;

/// What all threads see of a launch.
struct Launch<'e> {
    environment: Environment<'e>,
    captures: *mut u64,
    outcome: AtomicU64,
}

// SAFETY: a kernel counts no references and uses neither the host nor call sites. It only reads its captures,
// combines totals atomically, and stores items that no other step does.
unsafe impl Sync for Launch<'_> {}

/// Runs the steps from 0 to `steps`, each of which costs about `cost` sixteenths of an instruction.
///
/// # Safety
/// Only generated code calls this, with a kernel and the buffer of what it captures.
pub unsafe extern "C" fn launch(
    environment: &Environment<'_>,
    kernel: Kernel,
    captures: *mut u64,
    steps: usize,
    cost: usize,
) -> u64 {
    let work = steps.saturating_mul(cost) / 16;
    let threads = if work >= WORK_FOR_THREADS as usize && environment.uses_threads { parallel::threads() } else { 1 };
    if steps == 0 {
        return status::DONE;
    } else if threads == 1 {
        // SAFETY: as the caller promises.
        return unsafe { kernel(environment, captures, 0, steps) };
    }
    let chunks = threads * (work / WORK_IN_CHUNK / threads).clamp(1, MOST_CHUNKS_EACH);
    // Whole runs of lanes, and where there is room for it whole cache lines.
    let grain = [64, 8, 1].into_iter().find(|grain| steps / chunks >= 4 * grain).unwrap_or(1);
    let chunk = steps.div_ceil(chunks).next_multiple_of(grain);
    let shared = &Launch { environment: *environment, captures, outcome: AtomicU64::new(status::DONE) };
    let launcher = stack_limit(0);
    // SAFETY: the flag outlives the call of the code that launches.
    let interrupt = unsafe { &*environment.interrupt };
    parallel::run(steps.div_ceil(chunk), &|place| {
        let Launch { mut environment, captures, ref outcome } = *shared;
        if !(environment.stack_limit..launcher + (1 << 20)).contains(&stack_limit(0)) {
            environment.stack_limit = stack_limit(parallel::WORKER_STACK_BYTES - (1 << 20));
        }
        let status = match interrupt.load(Relaxed) {
            // SAFETY: as the caller promises, and each chunk is run once.
            0 => unsafe { kernel(&environment, captures, place * chunk, steps.min((place + 1) * chunk)) },
            _ => status::INTERRUPTED,
        };
        if status != status::DONE && outcome.compare_exchange(status::DONE, status, Relaxed, Relaxed).is_ok() {
            interrupt.fetch_or(CANCELLED, Relaxed);
        }
    });
    let outcome = shared.outcome.load(Relaxed);
    if outcome != status::DONE {
        interrupt.fetch_and(!CANCELLED, Relaxed);
    }
    outcome
}
