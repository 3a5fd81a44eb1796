//! Shares the steps of a generated loop among threads.

use std::cell::Cell;
use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::{Environment, stack_limit, status};
use crate::storage::Pinned;
use crate::{Array, parallel};

/// A loop that costs less than this many simple instructions is not worth sharing.
pub const WORK_FOR_THREADS: i64 = 120_000;
const LONG_WORK: usize = 2_000_000;
const TIME_FOR_THREADS: Duration = Duration::from_micros(30);
/// Enough for steps of uneven cost to even out.
const MOST_CHUNKS_EACH: usize = 32;
const WORK_IN_CHUNK: usize = 300_000;
/// After this many loops in a row that were timed and proved short, only one in as many is timed.
const SHORT_STREAK: u32 = 32;
/// The bit of the interrupt flag by which a thread that gives up stops the others.
const CANCELLED: u32 = 1 << 31;

thread_local! {
    static SHORT_LOOPS: Cell<u32> = const { Cell::new(0) };
}

type Kernel = unsafe extern "C" fn(*const Environment<'_>, *mut u64, usize, usize) -> u64;

#[derive(Clone, Copy)]
struct Launch<'e> {
    environment: &'e Environment<'e>,
    kernel: Kernel,
    captures: *mut u64,
}

// SAFETY: a kernel uses no host, and counts references only to its own arrays and to pinned ones. It only reads
// its captures, combines totals atomically, and stores items that no other step does.
unsafe impl Sync for Launch<'_> {}

/// Runs the steps from 0 to `steps`, each of which costs about `cost` sixteenths of an instruction.
///
/// # Safety
/// Only generated code calls this, with a kernel that counts no references and the buffer of what it captures.
pub unsafe extern "C" fn launch(
    environment: &Environment<'_>,
    kernel: Kernel,
    captures: *mut u64,
    steps: usize,
    cost: usize,
) -> u64 {
    let (launch, work) = (Launch { environment, kernel, captures }, steps.saturating_mul(cost) / 16);
    let is_worth_sharing = work >= WORK_FOR_THREADS as usize && launch.has_threads();
    if !is_worth_sharing || (work < LONG_WORK && !parallel::pays_for_short_job()) {
        return launch.run(environment, 0..steps);
    }
    launch.share(0..steps, (work / WORK_IN_CHUNK / parallel::threads()).clamp(1, MOST_CHUNKS_EACH))
}

/// `launch` for steps whose cost cannot be foreseen: it runs them alone until they have taken long enough.
///
/// # Safety
/// As for `launch`, but the kernel may count references to constants and to the `count` captures at `arrays`.
pub unsafe extern "C" fn launch_timed(
    environment: &Environment<'_>,
    kernel: Kernel,
    captures: *mut u64,
    steps: usize,
    arrays: *const Array,
    count: usize,
) -> u64 {
    let launch = Launch { environment, kernel, captures };
    if steps < 3 || !launch.has_threads() || !is_worth_timing() {
        return launch.run(environment, 0..steps);
    }
    let (start, mut done) = (Instant::now(), 0);
    while done == 0
        || (done + 1 < steps && start.elapsed().mul_f64((steps - done) as f64 / (done + 1) as f64) < TIME_FOR_THREADS)
    {
        let (from, to) = (done, steps.min(2 * done + 1));
        match launch.run(environment, from..to) {
            status::DONE => done = to,
            status => return status,
        }
    }
    if done + 1 >= steps {
        return launch.run(environment, done..steps);
    }
    SHORT_LOOPS.set(0);
    // SAFETY: as the caller promises.
    let _pinned = Pinned::new(unsafe { std::slice::from_raw_parts(arrays, count) }.iter().chain(environment.constants));
    launch.share(done..steps, MOST_CHUNKS_EACH)
}

fn is_worth_timing() -> bool {
    let streak = SHORT_LOOPS.replace(SHORT_LOOPS.get().wrapping_add(1));
    streak < SHORT_STREAK || streak.is_multiple_of(SHORT_STREAK)
}

impl Launch<'_> {
    fn has_threads(self) -> bool {
        self.environment.uses_threads && parallel::threads() > 1
    }

    fn run(self, environment: &Environment<'_>, steps: Range<usize>) -> u64 {
        // SAFETY: as the callers of `launch` promise, and each step is run once.
        if steps.is_empty() {
            status::DONE
        } else {
            unsafe { (self.kernel)(environment, self.captures, steps.start, steps.end) }
        }
    }

    fn share(&self, steps: Range<usize>, chunks_each: usize) -> u64 {
        let chunks = chunks_each * parallel::threads();
        // Whole runs of lanes, and where there is room for it whole cache lines.
        let grain = [64, 8, 1].into_iter().find(|grain| steps.len() / chunks >= 4 * grain).unwrap_or(1);
        let chunk = steps.len().div_ceil(chunks).next_multiple_of(grain);
        let (outcome, interrupt) = (AtomicU64::new(status::DONE), self.environment.interrupt);
        let own_stack = self.environment.stack_limit..stack_limit(0) + (1 << 20);
        parallel::run(steps.len().div_ceil(chunk), &|place| {
            let launch = *self;
            let mut environment =
                Environment { host: std::ptr::null_mut(), uses_threads: false, ..*launch.environment };
            if !own_stack.contains(&stack_limit(0)) {
                environment.stack_limit = stack_limit(parallel::WORKER_STACK_BYTES - (1 << 20));
            }
            let from = steps.start + place * chunk;
            let status = match interrupt.load(Relaxed) {
                0 => launch.run(&environment, from..steps.end.min(from + chunk)),
                _ => status::INTERRUPTED,
            };
            if status != status::DONE && outcome.compare_exchange(status::DONE, status, Relaxed, Relaxed).is_ok() {
                interrupt.fetch_or(CANCELLED, Relaxed);
            }
        });
        let outcome = outcome.into_inner();
        if outcome != status::DONE {
            interrupt.fetch_and(!CANCELLED, Relaxed);
        }
        outcome
    }
}
