//! Gives every text a range of one offset space, so that a span alone says which text it lies in.

use std::ops::Range;
use std::rc::Rc;

use xtl_runtime::Span;

use super::Diagnostic;

/// The most that one file, or the output of one macro call, may hold.
pub const MAX_SOURCE_BYTES: usize = 16 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SourceId(usize);

#[derive(Default)]
pub struct SourceMap {
    texts: Vec<Text>,
}

struct Text {
    start: u32,
    text: Rc<str>,
    origin: Origin,
}

enum Origin {
    File { name: String, line_starts: std::cell::OnceCell<Vec<usize>> },
    Expansion { call: Span, copies: Vec<Copied> },
}

/// Bytes of a macro's output that it took verbatim from an argument.
#[derive(Clone, Debug)]
pub struct Copied {
    pub output: Range<usize>,
    pub source: Span,
}

/// Line and column count from 1, columns in characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position<'a> {
    pub file: &'a str,
    pub line: usize,
    pub column: usize,
}

impl SourceMap {
    pub fn add_file(&mut self, name: impl Into<String>, text: impl Into<Rc<str>>) -> Result<SourceId, Diagnostic> {
        let (name, text) = (name.into(), text.into());
        let start = self.reserve(&name, &text)?;
        Ok(self.push(Text { start, text, origin: Origin::File { name, line_starts: Default::default() } }))
    }

    /// `copies` must not overlap in the output.
    pub fn add_expansion(
        &mut self,
        text: impl Into<Rc<str>>,
        call: Span,
        mut copies: Vec<Copied>,
    ) -> Result<SourceId, Diagnostic> {
        let text = text.into();
        let start = self.reserve("the text of this macro", &text).map_err(|error| error.at(call))?;
        copies.sort_by_key(|copy| copy.output.start);
        Ok(self.push(Text { start, text, origin: Origin::Expansion { call, copies } }))
    }

    /// One offset is left between texts, so that the end of each belongs to it alone.
    fn reserve(&self, what: &str, text: &str) -> Result<u32, Diagnostic> {
        if text.len() > MAX_SOURCE_BYTES {
            let message = format!("{what} is larger than the limit of {} MiB", MAX_SOURCE_BYTES >> 20);
            return Err(Diagnostic::error("too-large", message).help("read data at run time, with `[]N_GET`"));
        }
        let start = self.texts.last().map_or(0, |last| last.start as usize + last.text.len() + 1);
        match u32::try_from(start + text.len() + 1) {
            Ok(_) => Ok(start as u32),
            Err(_) => Err(Diagnostic::error("too-large", "the source texts together are larger than 4 GiB")),
        }
    }

    fn push(&mut self, text: Text) -> SourceId {
        self.texts.push(text);
        SourceId(self.texts.len() - 1)
    }

    pub fn start(&self, id: SourceId) -> u32 {
        self.texts[id.0].start
    }

    pub fn text(&self, id: SourceId) -> &Rc<str> {
        &self.texts[id.0].text
    }

    /// The text in which a span starts, which may be a macro's output.
    pub fn source_of(&self, span: Span) -> SourceId {
        SourceId(self.texts.partition_point(|text| text.start <= span.start).saturating_sub(1))
    }

    /// The text that a span covers.
    pub fn slice(&self, span: Span) -> &str {
        &self.text(self.source_of(span))[self.range(span)]
    }

    /// A span's bytes within its own text, cut to that text and to whole characters.
    fn range(&self, span: Span) -> Range<usize> {
        let Text { start, text, .. } = &self.texts[self.source_of(span).0];
        let from = text.floor_char_boundary((span.start - start) as usize);
        from..text.ceil_char_boundary(span.end.saturating_sub(*start) as usize).max(from)
    }

    /// The place in a file that a span stands for: in macro output, the argument that it was copied
    /// from, or else the whole call.
    pub fn locate(&self, mut span: Span) -> Span {
        while let Text { start, origin: Origin::Expansion { call, copies }, .. } = &self.texts[self.source_of(span).0] {
            let copied = |offset: u32| {
                let offset = (offset - start) as usize;
                let copy = copies[..copies.partition_point(|copy| copy.output.start <= offset)].last()?;
                let start = (copy.source.start + (offset - copy.output.start) as u32).min(copy.source.end);
                // An escape is one byte of output from two of source.
                let end = if offset + 1 == copy.output.end { copy.source.end } else { start + 1 };
                copy.output.contains(&offset).then_some(Span { start, end })
            };
            span = match (copied(span.start), copied(span.end.saturating_sub(1).max(span.start))) {
                (Some(first), Some(last)) if first.start <= last.start => Span { start: first.start, end: last.end },
                _ => *call,
            };
        }
        span
    }

    /// The file that a span stands for, and the bytes within it.
    pub fn file_range(&self, span: Span) -> (SourceId, Range<usize>) {
        let span = self.locate(span);
        (self.source_of(span), self.range(span))
    }

    /// Byte offsets within the file, as `[]E_WHERE` gives them.
    pub fn offsets(&self, span: Span) -> Range<usize> {
        self.file_range(span).1
    }

    pub fn position(&self, span: Span) -> Position<'_> {
        let ((file, line), (id, range)) = (self.file_and_line(span), self.file_range(span));
        let before = self.text(id)[..range.start].rsplit('\n').next().unwrap_or_default();
        Position { file, line, column: before.chars().count() + 1 }
    }

    /// Unlike a column, these are quick to find however long the line is.
    pub fn file_and_line(&self, span: Span) -> (&str, usize) {
        let (id, range) = self.file_range(span);
        let Text { text, origin: Origin::File { name, line_starts }, .. } = &self.texts[id.0] else {
            unreachable!("a located span lies in a file")
        };
        let starts = line_starts
            .get_or_init(|| std::iter::once(0).chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect());
        (name, starts.partition_point(|&start| start <= range.start))
    }
}
