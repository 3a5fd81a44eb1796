//! Splits text into tokens. Decorated text is read through its ASCII transcript.

mod literals;
mod names;
mod stray;

use std::ops::Range;

use xtl_runtime::Span;

use super::ascii::Transcript;
use super::{Diagnostic, Token, TokenKind};
pub(super) use literals::StringOpening;
pub(super) use names::is_mark;

/// The most in one file, before and after its macros are expanded. It bounds the memory of every later pass.
pub const MAX_TOKENS: usize = 2_000_000;

/// The tokens of a text that starts at offset `base`, without its comments.
pub fn lex(text: &str, base: u32) -> Result<Vec<Token>, Diagnostic> {
    let is_comment = |token: &Result<Token, _>| matches!(token, Ok(Token { kind: TokenKind::Comment, .. }));
    let tokens: Vec<_> = with_lexer(text, base, |lexer| {
        lexer.filter(|token| !is_comment(token)).take(MAX_TOKENS + 1).collect::<Result<_, _>>()
    })?;
    check_token_count(&tokens).map(|()| tokens)
}

pub(super) fn check_token_count(tokens: &[Token]) -> Result<(), Diagnostic> {
    let Some(excess) = tokens.get(MAX_TOKENS) else { return Ok(()) };
    Err(Diagnostic::error("too-large", format!("this file has more than {MAX_TOKENS} tokens"))
        .at(excess.span)
        .help("read data at run time, with `n_umbers []N_GET path`"))
}

/// Every token, comments included. Scanning goes on after an error, past the place that it marks.
pub fn scan(text: &str, base: u32) -> Vec<Result<Token, Diagnostic>> {
    with_lexer(text, base, |lexer| lexer.collect())
}

fn with_lexer<T>(text: &str, base: u32, read: impl FnOnce(Lexer) -> T) -> T {
    let transcript = (!text.is_ascii()).then(|| Transcript::of(text, false));
    let origins = transcript.as_ref().map(|transcript| &transcript.origins[..]);
    let text = transcript.as_ref().map_or(text, |transcript| &transcript.text);
    read(Lexer { text, origins, base, at: 0, previous: TokenKind::Newline, previous_end: 0 })
}

struct Lexer<'a> {
    text: &'a str,
    origins: Option<&'a [u32]>,
    base: u32,
    at: usize,
    previous: TokenKind,
    previous_end: usize,
}

type Lexed = Result<TokenKind, Diagnostic>;

/// Longest first.
const SYMBOLS: [&str; 13] = ["!=", "<=", ">=", "+", "-", "*", "/", "^", "=", "<", ">", "&", "|"];

impl Iterator for Lexer<'_> {
    type Item = Result<Token, Diagnostic>;

    fn next(&mut self) -> Option<Self::Item> {
        self.skip_while(|byte| matches!(byte, b' ' | b'\t' | b'\r'));
        let start = self.at;
        let first = self.rest().chars().next()?;
        let lexed = self.token(first);
        self.previous = lexed.clone().unwrap_or(TokenKind::Newline);
        self.previous_end = self.at;
        Some(lexed.map(|kind| Token { kind, span: self.span(start..self.at) }))
    }
}

impl Lexer<'_> {
    fn token(&mut self, first: char) -> Lexed {
        if let Some(opening) = StringOpening::at(self.rest()) {
            return self.string(opening);
        }
        let next = self.peek(1);
        match first {
            'a'..='z' | 'A'..='Z' => self.name(),
            '[' if next == b']' && self.peek(2).is_ascii_alphabetic() => self.system_name(),
            '_' => self.underscore(),
            '0'..='9' => self.number().map(TokenKind::Number),
            '-' if next.is_ascii_digit() => self.signed_number(),
            '^' if self.touching().is_some() => self.exponent(),
            '#' => self.comment(),
            _ => self.punctuation(first, next),
        }
    }

    /// Some editors break a line at a CR, and would show what follows it in a comment as code.
    fn comment(&mut self) -> Lexed {
        self.skip_while(|byte| !matches!(byte, b'\n' | b'\r'));
        if self.rest().trim_start_matches([' ', '\t', '\r']).bytes().next().is_none_or(|next| next == b'\n') {
            self.skip_while(|byte| byte != b'\n');
            return Ok(TokenKind::Comment);
        }
        let error = self.fail(1, "unexpected-char", "a carriage return (U+000D) alone does not end this comment");
        Err(error.help("the text mixes kinds of line end; save it with LF or CRLF throughout"))
    }

    fn punctuation(&mut self, first: char, next: u8) -> Lexed {
        let (length, kind) = match (first, next) {
            (':', b'=') => (2, TokenKind::Assign),
            ('-', b'>') => (2, TokenKind::Arrow),
            ('|', b'>') => (2, TokenKind::Pipe),
            ('\n', _) => (1, TokenKind::Newline),
            (';', _) => (1, TokenKind::Semicolon),
            (',', _) => (1, TokenKind::Comma),
            ('(', _) => (1, TokenKind::OpenParen),
            (')', _) => (1, TokenKind::CloseParen),
            ('{', _) => (1, TokenKind::OpenBrace),
            ('}', _) => (1, TokenKind::CloseBrace),
            ('[', _) => (1, TokenKind::OpenBracket),
            (']', _) => (1, TokenKind::CloseBracket),
            ('@', _) if matches!(self.touching(), Some(TokenKind::Function { .. })) => {
                return Err(self.fail(1, "no-niladic-sugar", "`@` is an argument: put a space before it"));
            }
            ('@', _) => (1, TokenKind::Unit),
            ('\'', _) if self.function_may_follow() => (1, TokenKind::Quote),
            ('\'', _) => {
                let error = self.fail(1, "bad-quote", "a quote must touch a function name, a symbol, `{` or `[`");
                return Err(error.help("text goes in double quotes: \"like this\""));
            }
            ('~', b'a'..=b'z' | b'A'..=b'Z' | b'_') => (1, TokenKind::Lazy),
            ('~', _) => {
                let error = self.fail(1, "bad-lazy", "`~` must touch the name of the parameter that it makes lazy");
                return Err(error.help("logical negation is `n_ot`"));
            }
            ('?', _) if self.touching().is_some() => {
                return Err(self.fail(1, "bad-guard", "put a space before the `?` of a guard"));
            }
            ('?', _) => (1, TokenKind::Guard),
            ('$', b'a'..=b'z' | b'A'..=b'Z' | b'(') => (1, TokenKind::Label),
            ('$', _) => return Err(self.fail(1, "bad-label", "`$` must touch a name or a `(`")),
            _ => match SYMBOLS.into_iter().find(|symbol| self.rest().starts_with(symbol)) {
                Some(symbol) => (symbol.len(), TokenKind::Symbol(symbol)),
                None => return Err(self.stray(first)),
            },
        };
        self.at += length;
        Ok(kind)
    }

    /// Whether the quote here touches something that can start a function. A character outside
    /// ASCII gets a better message of its own.
    fn function_may_follow(&self) -> bool {
        match self.peek(1) {
            b'-' => !self.peek(2).is_ascii_digit(),
            b'{' | b'[' | b'a'..=b'z' | b'A'..=b'Z' | 0x80.. => true,
            _ => SYMBOLS.iter().any(|symbol| self.rest()[1..].starts_with(symbol)),
        }
    }

    /// The token that ends right here, on this line.
    fn touching(&self) -> Option<&TokenKind> {
        (self.previous_end == self.at && self.previous != TokenKind::Newline).then_some(&self.previous)
    }

    fn rest(&self) -> &str {
        &self.text[self.at..]
    }

    /// Zero past the end.
    fn peek(&self, ahead: usize) -> u8 {
        self.text.as_bytes().get(self.at + ahead).copied().unwrap_or(0)
    }

    /// Gives the number of bytes skipped.
    fn skip_while(&mut self, accept: impl Fn(u8) -> bool) -> usize {
        let count = self.rest().bytes().take_while(|&byte| accept(byte)).count();
        self.at += count;
        count
    }

    fn span(&self, range: Range<usize>) -> Span {
        let offset = |at: usize| self.base + self.origins.map_or(at as u32, |origins| origins[at]);
        Span { start: offset(range.start), end: offset(range.end) }
    }

    /// An error on the next `length` bytes, which are skipped.
    fn fail(&mut self, length: usize, code: &'static str, message: impl Into<String>) -> Diagnostic {
        self.at += length;
        self.fail_since(self.at - length, code, message)
    }

    fn fail_since(&self, start: usize, code: &'static str, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(code, message).at(self.span(start..self.at))
    }
}
