//! What a session is given: its options and its sources.

use std::path::{Path, PathBuf};
use std::time::Duration;

use xtl_runtime::storage::DEFAULT_MAX_ITEMS;

use crate::jit::CodeForm;

/// Every engine gives the same results.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Engine {
    /// The reference evaluator alone.
    Interpreter,
    /// Compiles what is hot.
    #[default]
    Jit,
    /// Compiles all that it can, however cold.
    JitAlways,
}

/// What may follow a source that has been loaded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    /// Nothing, so each value is freed after its last use.
    Script,
    /// More sources, and calls.
    #[default]
    Incremental,
    /// The same, and `[]E_X` may unbind names.
    Interactive,
}

#[derive(Clone, Debug)]
pub struct Options {
    pub engine: Engine,
    pub mode: Mode,
    /// Whether programs are type-checked.
    pub typed: bool,
    /// How many threads share a large loop; 0 means one for each core.
    pub threads: usize,
    /// The most items that a stored array may have.
    pub max_items: usize,
    /// The names for which `c_fg<` holds.
    pub facts: Vec<String>,
    /// More directories in which to look for libraries.
    pub search_path: Vec<PathBuf>,
    /// Prints each statement, and pauses this long, before running it.
    pub echo: Option<Duration>,
    /// Gathers what `Session::profile` reports.
    pub profile: bool,
    /// Adds the generated code to `Session::explanation`.
    pub show_code: Option<CodeForm>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            engine: Engine::default(),
            mode: Mode::default(),
            typed: true,
            threads: 0,
            max_items: DEFAULT_MAX_ITEMS,
            facts: Vec::new(),
            search_path: Vec::new(),
            echo: None,
            profile: false,
            show_code: None,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Source<'a> {
    File(&'a Path),
    /// Reports call it `name`. Its imports are relative to the working directory.
    Text {
        name: &'a str,
        text: &'a str,
    },
}

impl<'a> Source<'a> {
    pub fn file(path: &'a (impl AsRef<Path> + ?Sized)) -> Self {
        Self::File(path.as_ref())
    }

    /// Text with the name that the command line gives it, `-e`.
    pub fn text(text: &'a str) -> Self {
        Self::Text { name: "-e", text }
    }

    pub fn path(self) -> Option<&'a Path> {
        if let Self::File(path) = self { Some(path) } else { None }
    }
}
