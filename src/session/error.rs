//! The error that a session gives for a fault in any phase.

use std::fmt;

use crate::eval::Failure;
use crate::syntax::{Diagnostic, SourceMap};

/// Displays as the whole report, with the source line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// Such as `shape-mismatch`.
    pub code: String,
    pub message: String,
    pub place: Option<Box<Place>>,
    /// Whether the program had started to run.
    pub at_run_time: bool,
    report: String,
}

/// Line and column count from 1, columns in characters.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    pub file: String,
    pub line: usize,
    pub column: usize,
}

impl Error {
    pub(super) fn before_run(fault: &Diagnostic, sources: &SourceMap) -> Self {
        let place = fault.span.map(|span| sources.position(span));
        Self {
            code: fault.code.to_string(),
            message: fault.message.clone(),
            place: place.map(|at| Box::new(Place { file: at.file.to_owned(), line: at.line, column: at.column })),
            at_run_time: false,
            report: fault.render(sources),
        }
    }

    pub(crate) fn with_help(mut self, help: Option<impl AsRef<str>>) -> Self {
        self.report.extend(help.iter().flat_map(|help| ["\n  = help: ", help.as_ref()]));
        self
    }

    pub(super) fn from_run(Failure { error, statement }: Failure, sources: &SourceMap) -> Self {
        let (failed, running) = (sources.locate(error.span.unwrap_or(statement)), sources.locate(statement));
        let mut fault = Diagnostic::from(error);
        if !(running.start..=running.end).contains(&failed.start) {
            fault = fault.label(statement, "while this was running");
        }
        Self { at_run_time: true, ..Self::before_run(&fault, sources) }
    }
}

/// For a failure that has no place in any source, such as an unreadable file.
impl From<xtl_runtime::Error> for Error {
    fn from(mut error: xtl_runtime::Error) -> Self {
        error.span = None;
        Self::before_run(&error.into(), &SourceMap::default())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.report)
    }
}

impl std::error::Error for Error {}
