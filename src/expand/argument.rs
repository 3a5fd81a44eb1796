//! The sides of a macro call, and the text written from them. Text remembers what it copied from a side,
//! so that an error in it is reported inside that string.

use std::ops::Range;
use std::rc::Rc;

use xtl_runtime::Span;

use crate::syntax::{Copied, SourceMap, StringForm, Token, TokenKind};

pub struct Argument {
    /// `None` for `@`.
    pub text: Option<Rc<str>>,
    pub is_code_string: bool,
    pub span: Span,
    /// Between the quotes.
    inside: Span,
    /// The offsets in `text` of the characters that were written as escapes.
    escapes: Vec<usize>,
}

/// Part of an argument's text.
#[derive(Clone, Copy)]
pub struct Excerpt<'a> {
    argument: &'a Argument,
    start: usize,
    end: usize,
}

#[derive(Default)]
pub struct Written {
    pub text: String,
    pub copies: Vec<Copied>,
}

impl Argument {
    /// `None` if the token can be no side of a call.
    pub fn of(token: &Token, sources: &SourceMap) -> Option<Self> {
        let span = token.span;
        let unit = Self { text: None, is_code_string: false, span, inside: span, escapes: Vec::new() };
        let TokenKind::String { value, form } = &token.kind else {
            return (token.kind == TokenKind::Unit).then_some(unit);
        };
        let literal = sources.slice(span);
        let opening = literal.find('"')? + 1;
        let hashes = opening.saturating_sub(2);
        let inside = Span { start: span.start + opening as u32, end: span.end - 1 - hashes as u32 };
        let mut escapes = Vec::new();
        if *form != StringForm::Raw && hashes == 0 {
            let mut bytes = sources.slice(inside).bytes().enumerate();
            while let Some((at, _)) = bytes.find(|(_, byte)| *byte == b'\\') {
                escapes.push(at - escapes.len());
                bytes.next();
            }
        }
        Some(Self { text: Some(value.clone()), is_code_string: *form == StringForm::Code, span, inside, escapes })
    }

    /// Empty for `@`.
    pub fn whole(&self) -> Excerpt<'_> {
        Excerpt { argument: self, start: 0, end: self.text.as_deref().map_or(0, str::len) }
    }

    pub fn trimmed(&self) -> Excerpt<'_> {
        self.whole().trimmed()
    }

    fn source_offset(&self, offset: usize) -> u32 {
        let backslashes = self.escapes.partition_point(|&escape| escape < offset);
        (self.inside.start + (offset + backslashes) as u32).min(self.inside.end)
    }
}

impl<'a> Excerpt<'a> {
    pub fn text(self) -> &'a str {
        &self.argument.text.as_deref().unwrap_or_default()[self.start..self.end]
    }

    pub fn slice(self, range: Range<usize>) -> Self {
        Self { start: self.start + range.start, end: self.start + range.end, ..self }
    }

    pub fn trimmed(self) -> Self {
        const BLANKS: [char; 3] = [' ', '\t', '\n'];
        let text = self.text().trim_end_matches(BLANKS);
        self.slice(text.len() - text.trim_start_matches(BLANKS).len()..text.len())
    }

    /// Where its bytes came from, when it stands at `at` in a macro's text. Each escape is a stretch of its own.
    fn copies(self, at: usize) -> impl Iterator<Item = Copied> + use<'a> {
        let Self { argument, start, end } = self;
        let later = &argument.escapes[argument.escapes.partition_point(|&escape| escape < start)..];
        let cuts = later.iter().take_while(move |&&escape| escape < end).flat_map(|&escape| [escape, escape + 1]);
        let stretches = cuts.chain([end]).scan(start, |from, to| Some(std::mem::replace(from, to)..to));
        stretches.filter(|stretch| !stretch.is_empty()).map(move |stretch| Copied {
            output: at + stretch.start - start..at + stretch.end - start,
            source: Span { start: argument.source_offset(stretch.start), end: argument.source_offset(stretch.end) },
        })
    }
}

impl Written {
    /// The text of a macro that ran as a program. Its copies are wherever an argument appears whole in it.
    pub fn traced(text: String, sides: &[Argument; 2]) -> Self {
        let is_word = |character: char| character.is_alphanumeric() || character == '_';
        let mut found: Vec<(usize, Excerpt)> = Vec::new();
        for excerpt in sides.iter().map(Argument::trimmed).filter(|excerpt| !excerpt.text().is_empty()) {
            let whole = |&(at, copy): &(usize, &str)| {
                let joins_before = copy.starts_with(is_word) && text[..at].ends_with(is_word);
                let joins_after = copy.ends_with(is_word) && text[at + copy.len()..].starts_with(is_word);
                !joins_before && !joins_after
            };
            found.extend(text.match_indices(excerpt.text()).filter(whole).map(|(at, _)| (at, excerpt)));
        }
        found.sort_by_key(|(at, excerpt)| (*at, std::cmp::Reverse(excerpt.text().len())));
        let mut copies: Vec<Copied> = Vec::new();
        for (at, excerpt) in found {
            if copies.last().is_none_or(|last| last.output.end <= at) {
                copies.extend(excerpt.copies(at));
            }
        }
        Self { text, copies }
    }

    pub fn is_copied(&self, offset: usize) -> bool {
        let next = self.copies.partition_point(|copy| copy.output.end <= offset);
        self.copies.get(next).is_some_and(|copy| copy.output.contains(&offset))
    }

    #[must_use]
    pub fn with(mut self, piece: impl Piece) -> Self {
        piece.write(&mut self);
        self
    }
}

/// Something that a system macro can write.
pub trait Piece {
    fn write(self, written: &mut Written);
}

impl Piece for &str {
    fn write(self, written: &mut Written) {
        written.text.push_str(self);
    }
}

impl Piece for Excerpt<'_> {
    fn write(self, written: &mut Written) {
        written.copies.extend(self.copies(written.text.len()));
        written.text.push_str(self.text());
    }
}

/// A text, to be written as a string literal.
pub struct Literal<'a>(pub &'a str);

impl Piece for Literal<'_> {
    fn write(self, Written { text, .. }: &mut Written) {
        text.push('"');
        for character in self.0.chars() {
            match character {
                '"' | '\\' => text.extend(['\\', character]),
                '\n' => text.push_str("\\n"),
                '\t' => text.push_str("\\t"),
                _ => text.push(character),
            }
        }
        text.push('"');
    }
}
