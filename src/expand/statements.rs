//! The little that expansion must know of the grammar: brackets, and where statements begin and end.

use xtl_runtime::Span;

use crate::syntax::{Name, Token, TokenKind};

pub fn is_separator(kind: &TokenKind) -> bool {
    matches!(kind, TokenKind::Newline | TokenKind::Semicolon)
}

/// The brackets that are open at some point of a text.
#[derive(Default)]
pub struct Brackets {
    /// Whether each is a brace, outermost first.
    open: Vec<bool>,
}

impl Brackets {
    pub fn pass(&mut self, kind: &TokenKind) {
        match kind {
            TokenKind::OpenBrace => self.open.push(true),
            TokenKind::OpenParen | TokenKind::OpenBracket => self.open.push(false),
            TokenKind::CloseBrace | TokenKind::CloseParen | TokenKind::CloseBracket => drop(self.open.pop()),
            _ => {}
        }
    }

    pub fn depth(&self) -> usize {
        self.open.len()
    }

    pub fn hold_statements(&self) -> bool {
        self.open.last().copied().unwrap_or(true)
    }
}

/// The statements that no bracket encloses, each followed by its separator if it has one.
pub fn top_level(tokens: &[Token]) -> impl Iterator<Item = (&[Token], Option<&Token>)> {
    let mut brackets = Brackets::default();
    let mut rest = tokens;
    std::iter::from_fn(move || {
        let ends = |token: &Token| {
            brackets.pass(&token.kind);
            brackets.depth() == 0 && is_separator(&token.kind)
        };
        let length = rest.iter().position(ends).unwrap_or(rest.len());
        let found = (!rest.is_empty()).then(|| (&rest[..length], rest.get(length)));
        rest = rest.get(length + 1..).unwrap_or_default();
        found
    })
}

/// The tokens that top-level statements bind: all that stands before each one's `:=`.
pub fn targets(tokens: &[Token]) -> impl Iterator<Item = &Token> {
    top_level(tokens).flat_map(|(statement, _)| {
        let end = statement.iter().position(|token| matches!(token.kind, TokenKind::Assign | TokenKind::OpenBrace));
        &statement[..end.filter(|&end| statement[end].kind == TokenKind::Assign).unwrap_or(0)]
    })
}

pub fn name_of(token: &Token) -> Option<&Name> {
    match &token.kind {
        TokenKind::Variable(name) | TokenKind::Function { name, .. } => Some(name),
        _ => None,
    }
}

pub fn macro_of(token: &Token) -> Option<&Name> {
    name_of(token).filter(|name| name.is_macro())
}

/// From the first token to the last, which lie in one text.
pub fn span_of(tokens: &[Token]) -> Span {
    let (first, last) = (tokens.first().map(|token| token.span), tokens.last().map(|token| token.span));
    Span { start: first.unwrap_or_default().start, end: last.unwrap_or_default().end }
}
