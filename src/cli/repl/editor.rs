//! Line editing at a terminal: history, completion, highlighting and entries of several lines.

use std::borrow::Cow;
use std::path::PathBuf;
use std::sync::atomic::Ordering;

use rustyline::completion::Completer;
use rustyline::error::ReadlineError;
use rustyline::highlight::{CmdKind, Highlighter};
use rustyline::hint::Hinter;
use rustyline::history::DefaultHistory;
use rustyline::validate::{ValidationContext, ValidationResult, Validator};
use rustyline::{CompletionType, Config, Context, Helper};
use xtl_runtime::{Builtin, Error, Result};

use super::commands::COMMANDS;
use super::is_unfinished;
use crate::cli::{rainbow, settings};
use crate::syntax::notation;
use crate::{Definition, Host};

const PROMPT: &str = "xtl> ";
const GREETING: &str = concat!("xtl ", env!("CARGO_PKG_VERSION"), ". Type )help for the commands, Ctrl-D to leave.");

pub(super) struct Editor {
    lines: rustyline::Editor<Assistant, DefaultHistory>,
    history: Option<PathBuf>,
}

impl Editor {
    /// From now on Ctrl-C interrupts the host's program, instead of ending the process.
    pub(super) fn new(host: &mut Host) -> Result<Self> {
        let interrupt = host.interrupt.clone();
        ctrlc::set_handler(move || interrupt.store(1, Ordering::Relaxed)).map_err(terminal_failure)?;
        let config = Config::builder().completion_type(CompletionType::List).auto_add_history(true);
        let config = config.max_history_size(1000).map_err(terminal_failure)?.build();
        let mut lines = rustyline::Editor::with_config(config).map_err(terminal_failure)?;
        let history = std::env::home_dir().map(|home| home.join(".xtl_history"));
        if let Some(history) = &history {
            // There is none the first time.
            let _ = lines.load_history(history);
        }
        host.write_line(GREETING)?;
        Ok(Self { lines, history })
    }

    /// `None` at the end of input. Ctrl-C drops what has been typed.
    pub(super) fn read_entry(&mut self, definitions: Vec<Definition>) -> Result<Option<String>> {
        self.lines.set_helper(Some(Assistant { definitions, rainbow: settings::rainbow_brackets() }));
        let entry = match self.lines.readline(PROMPT) {
            Ok(entry) => entry,
            Err(ReadlineError::Interrupted) => String::new(),
            Err(ReadlineError::Eof) => return Ok(None),
            Err(cause) => return Err(terminal_failure(cause)),
        };
        if let Some(history) = &self.history {
            // A home that cannot be written is no reason to stop.
            let _ = self.lines.append_history(history);
        }
        Ok(Some(entry))
    }
}

fn terminal_failure(cause: impl std::fmt::Display) -> Error {
    Error::new("io", format!("cannot use the terminal: {cause}"))
}

struct Assistant {
    definitions: Vec<Definition>,
    rainbow: bool,
}

impl Assistant {
    /// Where the name that ends `typed` starts, and the names that it could grow into.
    fn completions(&self, typed: &str) -> (usize, Vec<String>) {
        let before = typed.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | ':'));
        let start = if before == ")" { 0 } else { before.strip_suffix("[]").unwrap_or(before).len() };
        let commands = COMMANDS.iter().filter_map(|(form, _)| form.split(' ').next());
        let builtins = Builtin::ALL.iter().map(|builtin| builtin.name());
        let names = self.definitions.iter().map(|definition| &*definition.name).chain(builtins).chain(commands);
        let fits = |name: &&str| start < typed.len() && name.starts_with(&typed[start..]);
        let mut names: Vec<_> = names.filter(fits).map(String::from).collect();
        names.sort();
        (start, names)
    }
}

impl Completer for Assistant {
    type Candidate = String;

    fn complete(&self, line: &str, cursor: usize, _: &Context<'_>) -> rustyline::Result<(usize, Vec<String>)> {
        Ok(self.completions(&line[..cursor]))
    }
}

impl Highlighter for Assistant {
    fn highlight<'l>(&self, line: &'l str, _: usize) -> Cow<'l, str> {
        let code_start = if line.starts_with(')') { line.find(' ').unwrap_or(line.len()) } else { 0 };
        let (command, code) = line.split_at(code_start);
        let runs = notation::classify(code).into_iter().map(|(range, class)| (class, &code[range]));
        let painted =
            if self.rainbow { rainbow::paint(runs) } else { runs.map(|(class, text)| class.paint(text)).collect() };
        Cow::Owned(format!("{command}{painted}"))
    }

    fn highlight_char(&self, _: &str, _: usize, cause: CmdKind) -> bool {
        cause != CmdKind::MoveCursor
    }
}

impl Validator for Assistant {
    fn validate(&self, entry: &mut ValidationContext<'_>) -> rustyline::Result<ValidationResult> {
        Ok(if is_unfinished(entry.input()) { ValidationResult::Incomplete } else { ValidationResult::Valid(None) })
    }
}

impl Hinter for Assistant {
    type Hint = String;
}

impl Helper for Assistant {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn completes_definitions_builtins_and_commands() {
        let area =
            Definition { name: "u:a_rea".into(), is_function: true, type_text: String::new(), source: String::new() };
        let assistant = Assistant { definitions: vec![area], rainbow: false };
        assert_eq!(assistant.completions("1 + u:a"), (4, vec!["u:a_rea".into()]));
        assert_eq!(assistant.completions("(r_ang"), (1, vec!["r_ange".into()]));
        assert_eq!(assistant.completions("x []N_P"), (2, vec!["[]N_PUT".into()]));
        assert_eq!(assistant.completions(")v"), (0, vec![")vars".into()]));
        assert_eq!(assistant.completions("1 + "), (4, vec![]));
    }

    #[test]
    fn highlighting_keeps_the_text_and_colours_brackets_on_request() {
        let highlight = |rainbow, line| Assistant { definitions: Vec::new(), rainbow }.highlight(line, 0).into_owned();
        assert_eq!(highlight(false, ")time (x)"), ")time (x)");
        assert_eq!(highlight(true, ")time (x)"), ")time \x1b[31m(\x1b[0mx\x1b[31m)\x1b[0m");
    }
}
