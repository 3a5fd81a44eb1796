//! Where a program's input lines come from.

use std::collections::VecDeque;
use std::io::{self, BufRead, IsTerminal, Read};
use std::sync::{Arc, Mutex};

use super::output::lock;

const MAX_LINE_BYTES: u64 = 128 << 20;

#[derive(Clone)]
pub enum Input {
    Stdin,
    Lines(VecDeque<String>),
    /// Standard input, of which each clone reads every line. It is read no further than one of them asks.
    SharedStdin {
        read_so_far: Arc<Mutex<Vec<Option<String>>>>,
        next: usize,
    },
}

impl Input {
    /// Every line of `text`.
    pub fn text(text: &str) -> Self {
        Self::Lines(text.lines().map(String::from).collect())
    }

    /// The lines of an `--events` file, which may hold blank lines and comments.
    pub fn events(text: &str) -> Self {
        let is_event = |line: &&str| !line.trim().is_empty() && !line.trim_start().starts_with('#');
        Self::Lines(text.lines().filter(is_event).map(String::from).collect())
    }

    /// This input, in a form whose clones all read the same lines.
    #[must_use]
    pub fn repeatable(self) -> Self {
        if let Self::Stdin = self { Self::SharedStdin { read_so_far: Arc::default(), next: 0 } } else { self }
    }

    /// The next line without its ending, or `None` at the end of input.
    pub(super) fn read_line(&mut self) -> io::Result<Option<String>> {
        Ok(match self {
            Self::Stdin => read_stdin_line()?,
            Self::Lines(lines) => lines.pop_front(),
            Self::SharedStdin { read_so_far, next } => {
                let mut lines = lock(read_so_far);
                if *next == lines.len() {
                    lines.push(Self::Stdin.read_line()?);
                }
                *next += 1;
                lines[*next - 1].clone()
            }
        })
    }

    pub fn is_terminal(&self) -> bool {
        matches!(self, Self::Stdin) && io::stdin().is_terminal()
    }
}

fn read_stdin_line() -> io::Result<Option<String>> {
    let mut stdin = io::stdin().lock().take(MAX_LINE_BYTES);
    let line = (&mut stdin).lines().next().transpose()?;
    if stdin.limit() == 0 {
        return Err(io::Error::new(io::ErrorKind::OutOfMemory, "a line is over the limit of 128 MiB"));
    }
    Ok(line.map(|line| line.trim_start_matches('\u{FEFF}').trim_end_matches('\r').to_owned()))
}
