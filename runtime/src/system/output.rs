//! Where a program's text goes: a stream of the process, or memory.

use std::io::{self, IsTerminal, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::thread;
use std::time::Duration;

/// Writes that go straight out, so that a program which prints little never starts the flushing thread.
const UNBUFFERED_WRITES: u32 = 200;
const BUFFER_BYTES: usize = 64 * 1024;
/// The longest that buffered text waits to be shown.
const FLUSH_INTERVAL: Duration = Duration::from_millis(25);

/// Text kept in memory. Clones share it, so one goes to the host and another reads it back.
#[derive(Clone, Default)]
pub struct Capture {
    text: Arc<Mutex<String>>,
    max_bytes: Option<usize>,
}

impl Capture {
    pub fn with_limit(max_bytes: usize) -> Self {
        Self { max_bytes: Some(max_bytes), ..Self::default() }
    }

    /// The text written since the last call.
    pub fn take(&self) -> String {
        std::mem::take(&mut lock(&self.text))
    }

    fn write(&self, text: &str, ending: &str) -> io::Result<()> {
        let mut kept = lock(&self.text);
        if let Some(limit) = self.max_bytes.filter(|&limit| kept.len() + text.len() > limit) {
            return Err(io::Error::new(io::ErrorKind::OutOfMemory, format!("it is over the limit of {limit} bytes")));
        }
        kept.try_reserve(text.len() + ending.len())?;
        kept.extend([text, ending]);
        Ok(())
    }
}

pub enum Output {
    Stdout(Stdout),
    Stderr,
    Capture(Capture),
    Discard,
}

impl Output {
    pub fn stdout() -> Self {
        Self::Stdout(Stdout::default())
    }

    pub(super) fn write(&mut self, text: &str, ending: &str) -> io::Result<()> {
        match self {
            Self::Stdout(stdout) => stdout.write(text, ending),
            Self::Stderr => write!(io::stderr().lock(), "{text}{ending}"),
            Self::Capture(capture) => capture.write(text, ending),
            Self::Discard => Ok(()),
        }
    }

    pub(super) fn flush(&mut self) -> io::Result<()> {
        match self {
            Self::Stdout(stdout) => lock(&stdout.pending).flush(),
            _ => Ok(()),
        }
    }

    pub fn is_terminal(&self) -> bool {
        matches!(self, Self::Stdout(_)) && io::stdout().is_terminal()
    }
}

/// Standard output, buffered once a program prints a lot. A thread then flushes it on a timer, since
/// the program may compute for hours between one line and the next.
#[derive(Default)]
pub struct Stdout {
    pending: Arc<Mutex<Pending>>,
    unbuffered_writes: u32,
    flushed_by_timer: bool,
}

impl Stdout {
    fn write(&mut self, text: &str, ending: &str) -> io::Result<()> {
        if !self.flushed_by_timer {
            self.unbuffered_writes += 1;
            if self.unbuffered_writes > UNBUFFERED_WRITES {
                self.unbuffered_writes = 0;
                let pending = Arc::downgrade(&self.pending);
                self.flushed_by_timer = thread::Builder::new().spawn(move || flush_on_a_timer(&pending)).is_ok();
            }
        }
        let mut pending = lock(&self.pending);
        if text.len() >= BUFFER_BYTES {
            pending.flush()?;
            io::stdout().write_all(text.as_bytes())?;
        } else {
            pending.text.push_str(text);
        }
        pending.text.push_str(ending);
        if self.flushed_by_timer && pending.text.len() < BUFFER_BYTES { Ok(()) } else { pending.flush() }
    }
}

impl Drop for Stdout {
    fn drop(&mut self) {
        // Whoever cares about a failure has flushed already.
        let _ = lock(&self.pending).flush();
    }
}

#[derive(Default)]
struct Pending {
    text: String,
    /// Met by the timer, and kept for the program's next flush.
    failure: Option<io::Error>,
}

impl Pending {
    fn flush(&mut self) -> io::Result<()> {
        if let Some(failure) = self.failure.take() {
            return Err(failure);
        }
        if self.text.is_empty() {
            return Ok(());
        }
        let mut stdout = io::stdout().lock();
        let written = stdout.write_all(self.text.as_bytes()).and_then(|()| stdout.flush());
        self.text.clear();
        written
    }
}

fn flush_on_a_timer(pending: &Weak<Mutex<Pending>>) {
    loop {
        thread::sleep(FLUSH_INTERVAL);
        let Some(pending) = pending.upgrade() else { return };
        let mut pending = lock(&pending);
        pending.failure = pending.flush().err();
    }
}

/// Text is whole after any panic, so a poisoned lock is still good.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
