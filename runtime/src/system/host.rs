//! Everything outside a running program: its streams, its random numbers and its settings.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use super::files::io_failure;
use super::{Generator, Input, MacroCall, Output};
use crate::text::{Style, render};
use crate::{Error, Result, Value};

pub struct Host {
    pub stdout: Output,
    pub stderr: Output,
    pub input: Input,
    pub generator: Generator,
    pub style: Style,
    /// What `[]A_RGS` gives.
    pub arguments: Vec<String>,
    pub picture_directory: PathBuf,
    picture_stem: String,
    /// Not zero once the program has been asked to stop. Compiled loops poll it.
    pub interrupt: Arc<AtomicU32>,
    /// Set while a macro runs.
    pub macro_call: Option<MacroCall>,
    pub pictures_shown: u64,
    /// Writes that the program has made on the path it is now on.
    position: u64,
    /// Writes that really went out; above `position` while a rewound region is replayed.
    written: u64,
}

/// A moment to which a host can be rewound.
#[derive(Clone, Copy, Debug)]
pub struct Checkpoint {
    generator: Generator,
    position: u64,
}

impl Host {
    /// On the standard streams of the process, with an unpredictable seed.
    pub fn standard() -> Self {
        Self::new(Output::stdout(), Output::Stderr, Input::Stdin)
    }

    pub fn new(stdout: Output, stderr: Output, input: Input) -> Self {
        Self {
            stdout,
            stderr,
            input,
            generator: Generator::unpredictable(),
            style: Style::default(),
            arguments: Vec::new(),
            picture_directory: PathBuf::from("."),
            picture_stem: String::from("eval"),
            interrupt: Arc::default(),
            macro_call: None,
            pictures_shown: 0,
            position: 0,
            written: 0,
        }
    }

    /// Prints a value as a statement does.
    pub fn print(&mut self, value: &Value) -> Result<()> {
        self.write_line(&render(value, self.style)?)
    }

    /// Writes `line` and a line feed to standard output.
    pub fn write_line(&mut self, line: &str) -> Result<()> {
        self.write(line, "\n")
    }

    /// Writes `line` and a line feed to standard error, after all that was printed before it.
    pub fn write_error_line(&mut self, line: &str) -> Result<()> {
        self.write_error(line, "\n")
    }

    pub(super) fn write(&mut self, text: &str, ending: &str) -> Result<()> {
        if self.is_replayed_write() {
            return Ok(());
        }
        self.stdout.write(text, ending).map_err(stdout_failure)
    }

    pub(super) fn write_error(&mut self, text: &str, ending: &str) -> Result<()> {
        if self.is_replayed_write() {
            return Ok(());
        }
        self.flush()?;
        self.stderr.write(text, ending).map_err(|cause| io_failure("write standard error", &cause))
    }

    pub fn flush(&mut self) -> Result<()> {
        self.stdout.flush().map_err(stdout_failure)
    }

    /// The next line of input, or `None` at its end.
    pub fn read_line(&mut self) -> Result<Option<String>> {
        self.flush()?;
        self.input.read_line().map_err(|cause| io_failure("read standard input", &cause))
    }

    pub fn name_pictures_after(&mut self, program: &Path) {
        self.picture_stem = program.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    }

    /// Where the picture with this number, from 1, is written.
    pub fn picture_path(&self, number: u64) -> PathBuf {
        self.picture_directory.join(format!("{}-{number}.svg", self.picture_stem))
    }

    #[inline]
    pub fn is_interrupted(&self) -> bool {
        self.interrupt.load(Ordering::Relaxed) != 0
    }

    pub fn checkpoint(&self) -> Checkpoint {
        Checkpoint { generator: self.generator, position: self.position }
    }

    /// Makes ready to run again from `checkpoint`: the same numbers are rolled, and lines that have
    /// already gone out are not written a second time.
    pub fn rewind(&mut self, checkpoint: Checkpoint) {
        self.generator = checkpoint.generator;
        self.position = checkpoint.position;
    }

    /// Gives up a replay that was cut short, so that the next line is written whatever came before.
    pub fn abandon_replay(&mut self) {
        self.position = self.written;
    }

    /// Counts one write, and says whether it went out before the last rewind.
    fn is_replayed_write(&mut self) -> bool {
        let replaying = self.position < self.written;
        self.position += 1;
        self.written = self.written.max(self.position);
        replaying
    }
}

fn stdout_failure(cause: std::io::Error) -> Error {
    io_failure("write standard output", &cause)
}
