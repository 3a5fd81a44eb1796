//! Where a program's input lines come from.

use std::collections::VecDeque;
use std::io::{self, BufRead, IsTerminal, Read};
use std::sync::{Arc, Mutex};

use encoding_rs::{Encoding, UTF_8};

use super::files::{decode, with_line_feeds};
use super::output::lock;

const MAX_LINE_BYTES: u64 = 128 << 20;

#[derive(Clone)]
pub enum Input {
    Stdin,
    Lines(VecDeque<String>),
    /// Standard input, of which each clone reads every line. It is read no further than one of them asks.
    SharedStdin {
        record: Arc<Mutex<Record>>,
        next: usize,
    },
}

/// An input, and what it has given so far.
pub struct Record {
    input: Input,
    lines: Vec<Option<String>>,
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
        let Self::Stdin = self else { return self };
        Self::SharedStdin { record: Arc::new(Mutex::new(Record { input: self, lines: Vec::new() })), next: 0 }
    }

    /// The next line without its ending, or `None` at the end of input.
    pub(super) fn read_line(&mut self) -> io::Result<Option<String>> {
        Ok(match self {
            Self::Stdin => self.read_stdin_line()?,
            Self::Lines(lines) => lines.pop_front(),
            Self::SharedStdin { record, next } => {
                let Record { input, lines } = &mut *lock(record);
                if *next == lines.len() {
                    lines.push(input.read_line()?);
                }
                *next += 1;
                lines[*next - 1].clone()
            }
        })
    }

    pub fn is_terminal(&self) -> bool {
        matches!(self, Self::Stdin) && io::stdin().is_terminal()
    }

    /// Input that LF bytes do not divide, being UTF-16 or having CR alone for line ends, is read whole, as a file is.
    fn read_stdin_line(&mut self) -> io::Result<Option<String>> {
        let (mut stdin, mut bytes) = (io::stdin().lock(), Vec::new());
        if (&mut stdin).take(MAX_LINE_BYTES).read_until(b'\n', &mut bytes)? as u64 == MAX_LINE_BYTES {
            return Err(io::Error::new(io::ErrorKind::OutOfMemory, "a line is over the limit of 128 MiB"));
        }
        let is_utf16 = Encoding::for_bom(&bytes).is_some_and(|(encoding, _)| encoding != UTF_8);
        if is_utf16 || (!bytes.ends_with(b"\n") && bytes.contains(&b'\r')) {
            *self = Self::text(&with_line_feeds(decode(bytes.chain(stdin))?));
            return self.read_line();
        }
        let line = bytes.lines().next().transpose()?;
        Ok(line.map(|line| line.trim_start_matches('\u{FEFF}').trim_end_matches('\r').to_owned()))
    }
}
