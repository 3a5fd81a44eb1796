//! Splits work between the calling thread and a crew of its own.
//!
//! Waking a sleeping thread takes longer than many kernels do. So each worker is a task in a rayon pool that
//! stays in its seat for a moment after a job, watching for the next, before it lets its thread sleep.

mod trial;

use std::any::Any;
use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicU8, AtomicUsize};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};
use std::{hint, slice, thread};

use rayon_core::{ThreadPool, ThreadPoolBuilder};

use crate::Result;
use crate::limit::{max_items, set_max_items};

pub use trial::pays_for_short_job;

pub const WORKER_STACK_BYTES: usize = 16 << 20;
const MAX_THREADS: usize = 256;
const PATIENCE: Duration = Duration::from_micros(300);

thread_local! {
    /// Zero until it is set or first needed.
    static THREADS: Cell<usize> = const { Cell::new(0) };
    static CREW: Cell<Option<Crew>> = const { Cell::new(None) };
}

/// Sets how many threads share the work that this thread starts, itself included. Zero means one for each core.
pub fn set_threads(count: usize) {
    THREADS.set(count.min(MAX_THREADS));
}

/// How many threads would share a job started now: one, inside another job.
pub fn threads() -> usize {
    if THREADS.get() == 0 {
        set_threads(thread::available_parallelism().map_or(1, usize::from));
    }
    THREADS.get()
}

/// Calls `work` once with each number below `chunks`, and returns when all calls have.
///
/// Each thread starts on the same share of the chunks every time, and then takes what others have not begun.
pub fn run(chunks: usize, work: &(dyn Fn(usize) + Sync)) {
    let threads = if chunks > 1 { threads() } else { 1 };
    let hire = || CREW.take().filter(|crew| crew.seats.len() == threads).or_else(|| Crew::new(threads));
    let Some(crew) = (threads > 1).then(hire).flatten() else { return (0..chunks).for_each(work) };
    THREADS.set(1);
    let panic = crew.run(chunks, work);
    THREADS.set(threads);
    CREW.set(Some(crew));
    if let Some(panic) = panic {
        panic::resume_unwind(panic);
    }
}

/// Calls `work` on each run of `chunk_len` items, with the index of the run's first item.
#[inline]
pub fn for_chunks<T: Send>(items: &mut [T], chunk_len: usize, work: &(dyn Fn(usize, &mut [T]) + Sync)) {
    let (len, first) = (items.len(), AtomicPtr::new(items.as_mut_ptr()));
    if len <= chunk_len {
        return work(0, items);
    }
    run(len.div_ceil(chunk_len), &|chunk| {
        let start = chunk * chunk_len;
        // SAFETY: `run` gives out each chunk once, and chunks are disjoint parts of the borrowed items.
        work(start, unsafe { slice::from_raw_parts_mut(first.load(Relaxed).add(start), chunk_len.min(len - start)) });
    });
}

/// Calls `work` on each task, with its index.
pub fn for_each<T: Send>(tasks: &mut [T], work: &(dyn Fn(usize, &mut T) + Sync)) {
    for_chunks(tasks, 1, &|index, chunk| chunk.iter_mut().for_each(|task| work(index, task)));
}

/// The same for work that can fail.
pub fn try_for_each<T: Send, E: Send + Sync>(
    tasks: &mut [T],
    work: &(dyn Fn(usize, &mut T) -> Result<(), E> + Sync),
) -> Result<(), E> {
    let failure = OnceLock::new();
    for_each(tasks, &|index, task| _ = work(index, task).map_err(|error| failure.set(error)));
    failure.into_inner().map_or(Ok(()), Err)
}

type Panic = Box<dyn Any + Send>;

struct Job<'a> {
    work: &'a (dyn Fn(usize) + Sync),
    chunks: usize,
    threads: usize,
    max_items: usize,
    panic: Mutex<Option<Panic>>,
}

/// No task is in the seat or on its way to it.
const VACANT: u8 = 0;
const WAITING: u8 = 1;
/// There is a job, which the caller can still withdraw.
const OFFERED: u8 = 2;
const WORKING: u8 = 3;

/// Aligned so that threads do not share cache lines. The first seat is the caller's.
#[derive(Default)]
#[repr(align(128))]
struct Seat {
    state: AtomicU8,
    job: AtomicPtr<()>,
    next_chunk: AtomicUsize,
}

struct Crew {
    pool: ThreadPool,
    seats: Arc<[Seat]>,
}

impl Crew {
    fn new(threads: usize) -> Option<Crew> {
        let builder = ThreadPoolBuilder::new().num_threads(threads - 1).stack_size(WORKER_STACK_BYTES);
        let pool = builder.start_handler(|_| set_threads(1)).build().inspect_err(|_| set_threads(1)).ok()?;
        Some(Crew { pool, seats: (0..threads).map(|_| Seat::default()).collect() })
    }

    fn run(&self, chunks: usize, work: &(dyn Fn(usize) + Sync)) -> Option<Panic> {
        let seats = &self.seats[..chunks.min(self.seats.len())];
        let job = Job { work, chunks, threads: seats.len(), max_items: max_items(), panic: Mutex::new(None) };
        for (place, seat) in seats.iter().enumerate() {
            seat.next_chunk.store(job.first_chunk(place), Relaxed);
            seat.job.store((&raw const job).cast_mut().cast(), Relaxed);
        }
        for (place, seat) in seats.iter().enumerate().skip(1) {
            if seat.state.swap(OFFERED, AcqRel) == VACANT {
                let seats = Arc::clone(&self.seats);
                self.pool.spawn(move || serve(&seats, place));
            }
        }
        job.work_from(seats, 0);
        for seat in &seats[1..] {
            if seat.state.compare_exchange(OFFERED, WAITING, Acquire, Acquire).is_err() {
                while !spin_until(|| seat.state.load(Acquire) != WORKING) {
                    thread::yield_now();
                }
            }
        }
        job.panic.into_inner().ok().flatten()
    }
}

impl Job<'_> {
    fn first_chunk(&self, place: usize) -> usize {
        (self.chunks * place).div_ceil(self.threads)
    }

    fn work_from(&self, seats: &[Seat], own: usize) {
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| {
            for place in (own..self.threads).chain(0..own) {
                let (next, end) = (&seats[place].next_chunk, self.first_chunk(place + 1));
                while next.load(Relaxed) < end {
                    Some(next.fetch_add(1, Relaxed)).into_iter().filter(|&chunk| chunk < end).for_each(self.work);
                }
            }
        }));
        if let Err(panic) = outcome
            && let Ok(mut slot) = self.panic.lock()
        {
            *slot = Some(panic);
        }
    }
}

/// Waits a few microseconds at most.
fn spin_until(ready: impl Fn() -> bool) -> bool {
    (0..256).any(|_| {
        hint::spin_loop();
        ready()
    })
}

fn serve(seats: &[Seat], place: usize) {
    let seat = &seats[place];
    let mut idle_since = None;
    loop {
        if !spin_until(|| seat.state.load(Relaxed) == OFFERED) {
            let bored = idle_since.get_or_insert_with(Instant::now).elapsed() > PATIENCE;
            if bored && seat.state.compare_exchange(WAITING, VACANT, AcqRel, Relaxed).is_ok() {
                return;
            }
            thread::yield_now();
        } else if seat.state.compare_exchange(OFFERED, WORKING, Acquire, Relaxed).is_ok() {
            // SAFETY: the caller keeps the job alive until this seat is no longer `WORKING`.
            let job = unsafe { &*seat.job.load(Relaxed).cast::<Job<'_>>() };
            set_max_items(job.max_items);
            job.work_from(seats, place);
            seat.state.store(WAITING, Release);
            idle_since = None;
        }
    }
}
