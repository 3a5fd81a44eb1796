//! Errors and warnings of every phase, and how they are shown.

use std::borrow::Cow;
use std::ops::{Deref, Range};

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Renderer, Snippet};
use xtl_runtime::Span;

use super::{Position, SourceId, SourceMap};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Error,
    Warning,
}

/// Boxed, because nearly every function of the front end can return one.
#[derive(Clone, Debug)]
pub struct Diagnostic(Box<Details>);

#[derive(Clone, Debug)]
pub struct Details {
    pub severity: Severity,
    pub code: Cow<'static, str>,
    pub message: String,
    pub span: Option<Span>,
    pub labels: Vec<(Span, String)>,
    pub notes: Vec<String>,
    pub helps: Vec<String>,
}

impl Deref for Diagnostic {
    type Target = Details;

    fn deref(&self) -> &Details {
        &self.0
    }
}

impl From<xtl_runtime::Error> for Diagnostic {
    fn from(error: xtl_runtime::Error) -> Self {
        let mut diagnostic = Self::error(error.code.clone(), &error.message);
        diagnostic.0.span = error.span;
        diagnostic.0.notes.clone_from(&error.notes);
        diagnostic
    }
}

impl Diagnostic {
    pub fn error(code: impl Into<Cow<'static, str>>, message: impl Into<String>) -> Self {
        Self(Box::new(Details {
            severity: Severity::Error,
            code: code.into(),
            message: message.into(),
            span: None,
            labels: Vec::new(),
            notes: Vec::new(),
            helps: Vec::new(),
        }))
    }

    pub fn warning(code: &'static str, message: impl Into<String>) -> Self {
        let mut warning = Self::error(code, message);
        warning.0.severity = Severity::Warning;
        warning
    }

    /// Sets the place that the carets mark.
    #[must_use]
    pub fn at(mut self, span: Span) -> Self {
        self.0.span = Some(span);
        self
    }

    /// Adds a further place, with a remark.
    #[must_use]
    pub fn label(mut self, span: Span, remark: impl Into<String>) -> Self {
        self.0.labels.push((span, remark.into()));
        self
    }

    #[must_use]
    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.0.notes.push(note.into());
        self
    }

    #[must_use]
    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.0.helps.push(help.into());
        self
    }

    /// The whole report, without a final newline.
    pub fn render(&self, sources: &SourceMap) -> String {
        let level = match self.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
        };
        let report = Group::with_title(level.primary_title(&self.message).id(&*self.code))
            .elements(self.snippets(sources))
            .elements(self.notes.iter().map(|note| Level::NOTE.message(note)))
            .elements(self.helps.iter().map(|help| Level::HELP.message(help)));
        Renderer::plain().render(&[report])
    }

    /// One for each file, the primary span's first. Remarks on parts of the primary span would cut into its
    /// carets, so then the remarks follow in a snippet of their own.
    fn snippets<'a>(&'a self, sources: &'a SourceMap) -> Vec<Snippet<'a, Annotation<'a>>> {
        let place = |span| {
            let (file, range) = sources.file_range(span);
            (file, first_line(sources.text(file), range))
        };
        let overlaps = |((file, first), (other, second)): (Place, Place)| {
            file == other && first.start < second.end && second.start < first.end
        };
        let apart = self.labels.iter().any(|(span, _)| self.span.is_some_and(|it| overlaps((place(it), place(*span)))));
        let primary = self.span.map(|span| (span, None));
        let mut groups: Vec<((SourceId, bool), Vec<Mark>)> = Vec::new();
        for (span, remark) in primary.into_iter().chain(self.labels.iter().map(|(span, it)| (*span, Some(&**it)))) {
            let (file, range) = place(span);
            let (key, mark) = ((file, apart && remark.is_some()), Mark { at: sources.position(span), range, remark });
            match groups.iter_mut().find(|(known, _)| *known == key) {
                Some((_, marks)) => marks.push(mark),
                None => groups.push((key, vec![mark])),
            }
        }
        groups.into_iter().filter_map(|((file, _), marks)| snippet(sources.text(file), &marks)).collect()
    }
}

type Place = (SourceId, Range<usize>);

/// Carets, or an underline with a remark.
struct Mark<'a> {
    at: Position<'a>,
    range: Range<usize>,
    remark: Option<&'a str>,
}

/// Holds only the lines from the first mark to the last, so that a report does not cost as much as its file.
fn snippet<'a>(text: &'a str, marks: &[Mark<'a>]) -> Option<Snippet<'a, Annotation<'a>>> {
    let first = marks.iter().min_by_key(|mark| mark.range.start)?;
    let start = text[..first.range.start].rfind('\n').map_or(0, |newline| newline + 1);
    let end = first_line(text, marks.iter().map(|mark| mark.range.end).max()?..text.len()).end;
    let annotation = |Mark { range, remark, .. }: &Mark<'a>| {
        let kind = if remark.is_some() { AnnotationKind::Context } else { AnnotationKind::Primary };
        kind.span(range.start - start..range.end - start).label(*remark)
    };
    Some(
        Snippet::source(&text[start..end])
            .line_start(first.at.line)
            .path(first.at.file)
            .annotations(marks.iter().map(annotation)),
    )
}

fn first_line(text: &str, range: Range<usize>) -> Range<usize> {
    range.start..text[range.clone()].find('\n').map_or(range.end, |length| range.start + length)
}
