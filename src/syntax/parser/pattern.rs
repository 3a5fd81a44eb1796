//! What stands before `:=`, and tuple patterns.

use std::collections::HashSet;

use xtl_runtime::Span;

use super::{Parsed, Parser, join};
use crate::syntax::tree::Pattern;
use crate::syntax::{Diagnostic, Name, Token, TokenKind};

/// The first name that occurs twice, at its second place.
pub(super) fn repeated<'a>(names: impl IntoIterator<Item = &'a (Name, Span)>) -> Option<&'a (Name, Span)> {
    let mut seen = HashSet::new();
    names.into_iter().find(|(name, _)| !seen.insert(name))
}

impl<'a> Parser<'a> {
    /// If the statement here is a binding, takes its target and its `:=`.
    pub(super) fn binding_target(&mut self) -> Parsed<Option<Pattern>> {
        let [first, ..] = self.rest else { return Ok(None) };
        let length = if first.kind == TokenKind::OpenParen { group_length(self.rest) } else { 1 };
        if self.rest.get(length).is_none_or(|token| token.kind != TokenKind::Assign) {
            return Ok(None);
        }
        match &first.kind {
            TokenKind::Function { axes: Some(_), .. } => {
                return Err(
                    Diagnostic::error("bad-binding", "a name is bound without an axis subscript").at(first.span)
                );
            }
            TokenKind::Variable(_) | TokenKind::Function { .. } | TokenKind::Wildcard | TokenKind::OpenParen => {}
            _ => return Ok(None),
        }
        let target = self.pattern()?;
        self.advance();
        Ok(Some(target))
    }

    /// A name, `_` or a tuple pattern, with no name twice.
    pub(super) fn pattern(&mut self) -> Parsed<Pattern> {
        let pattern = self.pattern_part()?;
        match repeated(pattern.places()) {
            Some((name, span)) => Err(bad_pattern(format!("`{name}` occurs twice in this pattern"), *span)),
            None => Ok(pattern),
        }
    }

    fn pattern_part(&mut self) -> Parsed<Pattern> {
        self.skip_soft_newlines();
        let part = match self.advance() {
            Some(Token { kind: TokenKind::Variable(name) | TokenKind::Function { name, axes: None }, span }) => {
                Pattern::Bind((name.clone(), *span))
            }
            Some(Token { kind: TokenKind::Wildcard, .. }) => Pattern::Ignore,
            Some(opening @ Token { kind: TokenKind::OpenParen, .. }) => self.tuple_pattern(opening)?,
            _ => return Err(bad_pattern("each part of a pattern is a name, `_` or another pattern", self.previous)),
        };
        self.skip_soft_newlines();
        Ok(part)
    }

    fn tuple_pattern(&mut self, opening: &'a Token) -> Parsed<Pattern> {
        self.open(opening)?;
        let mut parts = vec![self.pattern_part()?];
        while self.eat(&TokenKind::Comma) {
            parts.push(self.pattern_part()?);
        }
        if let Some(token) = self.rest.first().filter(|token| token.kind != TokenKind::CloseParen) {
            return Err(bad_pattern("the parts of a pattern are separated by commas", token.span));
        }
        self.close(opening, &TokenKind::CloseParen)?;
        if parts.len() == 1 {
            return Err(bad_pattern("a pattern has two or more parts: `(a, b)`", join(opening.span, self.previous)));
        }
        Ok(Pattern::Tuple(parts))
    }
}

fn bad_pattern(message: impl Into<String>, span: Span) -> Diagnostic {
    Diagnostic::error("bad-pattern", message).at(span)
}

/// The number of tokens up to and including the `)` that closes the first one.
fn group_length(tokens: &[Token]) -> usize {
    let mut depth = 0;
    let closes = |token: &Token| {
        depth += isize::from(token.kind == TokenKind::OpenParen) - isize::from(token.kind == TokenKind::CloseParen);
        depth == 0
    };
    tokens.iter().position(closes).map_or(tokens.len(), |last| last + 1)
}
