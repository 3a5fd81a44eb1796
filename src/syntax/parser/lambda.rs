//! Lambdas and their parameters.

use xtl_runtime::Span;

use super::pattern::repeated;
use super::{Parsed, Parser};
use crate::syntax::tree::{Expr, ExprKind, Lambda, Param, Params, Pattern};
use crate::syntax::{Diagnostic, Side, Token, TokenKind};

/// Where a lambda's own body first mentions `_l` and `_r`.
#[derive(Default)]
pub(super) struct Mentions {
    left: Option<Span>,
    right: Option<Span>,
}

impl<'a> Parser<'a> {
    pub(super) fn argument(&mut self, side: Side, span: Span) -> Parsed<ExprKind> {
        let Some(Mentions { left, right }) = &mut self.mentions else {
            let message = "`_l` and `_r` are the arguments of a lambda, and there is none here";
            return Err(Diagnostic::error("arg-outside-lambda", message).at(span));
        };
        (if side == Side::Left { left } else { right }).get_or_insert(span);
        Ok(ExprKind::Argument(side))
    }

    pub(super) fn lambda(&mut self, opening: &'a Token) -> Parsed<Expr> {
        self.open(opening)?;
        while self.eat(&TokenKind::Newline) {}
        let named = self.has_parameter_list().then(|| self.parameter_list()).transpose()?;
        let outer = self.mentions.replace(Mentions::default());
        let body = self.statements()?;
        let Mentions { left, right } = std::mem::replace(&mut self.mentions, outer).unwrap_or_default();
        let span = self.close(opening, &TokenKind::CloseBrace)?;
        let params = match (named, left, right) {
            _ if body.is_empty() => return Err(bad_lambda("a lambda needs a body", span)),
            (Some(params), None, None) => Params::Named(params),
            (None, _, Some(_)) => Params::Implicit { dyadic: left.is_some() },
            (Some(_), Some(mention), _) | (Some(_), _, Some(mention)) => {
                let error = bad_lambda("a lambda with named parameters cannot use `_l` or `_r`", span);
                return Err(error.label(mention, "this belongs to the nearest lambda").help("name this argument too"));
            }
            (None, Some(_), None) => {
                return Err(bad_lambda("this lambda uses `_l` but not `_r`", span).help("a lone argument is `_r`"));
            }
            (None, None, None) => {
                let error = bad_lambda("this lambda has no parameters and does not use `_r`", span);
                return Err(error.help("for a function of nothing, write `{ @ -> ... }` and call it with `@`"));
            }
        };
        Ok(Expr { kind: ExprKind::Lambda(Lambda { params, body }), span })
    }

    fn has_parameter_list(&self) -> bool {
        let mut depth = 0usize;
        for token in self.rest {
            match token.kind {
                TokenKind::Arrow => return true,
                TokenKind::OpenParen => depth += 1,
                TokenKind::CloseParen => depth = depth.saturating_sub(1),
                TokenKind::Newline if depth > 0 => {}
                TokenKind::Newline | TokenKind::Semicolon | TokenKind::OpenBrace | TokenKind::CloseBrace => break,
                _ => {}
            }
        }
        false
    }

    fn parameter_list(&mut self) -> Parsed<Vec<Param>> {
        let mut params = Vec::new();
        while !self.eat(&TokenKind::Arrow) {
            let lazy = self.eat(&TokenKind::Lazy);
            params.push(Param { pattern: self.parameter()?, lazy });
        }
        if params.is_empty() {
            return Err(bad_lambda("`->` needs a parameter before it", self.previous).help("for none, write `@ ->`"));
        }
        let names = || params.iter().flat_map(|param| param.pattern.places());
        if let Some((name, span)) = names().find(|(name, _)| !name.is_plain()) {
            return Err(bad_lambda(format!("`{name}` cannot be a parameter: a parameter's name has no prefix"), *span));
        }
        match repeated(names()) {
            Some((name, span)) => Err(bad_lambda(format!("`{name}` occurs twice among the parameters"), *span)),
            None => Ok(params),
        }
    }

    fn parameter(&mut self) -> Parsed<Pattern> {
        if let Some(TokenKind::Variable(_) | TokenKind::Function { axes: None, .. } | TokenKind::OpenParen) =
            self.peek()
        {
            return self.pattern();
        }
        match self.advance().map(|token| &token.kind) {
            Some(TokenKind::Unused) => Ok(Pattern::Ignore),
            Some(TokenKind::Unit) => Ok(Pattern::Unit),
            _ => Err(bad_lambda("a parameter is a name, a tuple pattern, `@`, or `_u` if unused", self.previous)),
        }
    }
}

fn bad_lambda(message: impl Into<String>, span: Span) -> Diagnostic {
    Diagnostic::error("bad-lambda", message).at(span)
}
