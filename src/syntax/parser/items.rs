//! The values and functions that an expression is a row of.

use xtl_runtime::Span;

use super::chain::apply;
use super::{Parsed, Parser, join};
use crate::syntax::tree::{Expr, ExprKind};
use crate::syntax::{Diagnostic, Number, Token, TokenKind};

pub(super) struct Item {
    pub role: Role,
    pub expr: Expr,
    /// With its parentheses or quote.
    pub span: Span,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Value,
    /// A value, unless a function follows and takes it as an operand.
    Quoted,
    Function,
    /// A function that needs a left argument.
    Symbol,
}

impl Item {
    pub fn new(role: Role, expr: Expr) -> Self {
        Self { role, span: expr.span, expr }
    }

    pub fn is_function(&self) -> bool {
        matches!(self.role, Role::Function | Role::Symbol)
    }

    /// An application that has this item as its left argument starts inside its parentheses if they hold
    /// another application. `[]E_WHERE` shows this.
    pub fn span_as_left_argument(&self) -> Span {
        if matches!(self.expr.kind, ExprKind::Apply { .. }) { self.expr.span } else { self.span }
    }
}

impl<'a> Parser<'a> {
    /// `None` before a token that starts no item.
    pub(super) fn item(&mut self) -> Parsed<Option<Item>> {
        use TokenKind::*;
        self.skip_soft_newlines();
        let starts_item = |token: &&Token| {
            matches!(token.kind, Number(_) | String { .. } | Variable(_) | Function { .. } | Symbol(_) | Unit | Quote)
                || matches!(token.kind, Argument(_) | ArgumentFunction(_) | Unused | Wildcard)
                || matches!(token.kind, OpenParen | OpenBrace | OpenBracket)
        };
        let Some(token) = self.rest.first().filter(starts_item) else { return Ok(None) };
        self.advance();
        let leaf = |role, kind| Item::new(role, Expr { kind, span: token.span });
        let item = match &token.kind {
            Number(first) => return Ok(Some(Item::new(Role::Value, self.numbers(*first)))),
            String { value, .. } => Item::new(Role::Value, self.strings(value.clone())),
            Variable(name) => leaf(Role::Value, ExprKind::Name(name.clone())),
            Function { name, axes } => {
                let function = Expr { kind: ExprKind::Name(name.clone()), span: token.span };
                match axes {
                    Some(axes) => leaf(Role::Function, ExprKind::Subscript(Box::new(function), axes.clone())),
                    None => Item::new(Role::Function, function),
                }
            }
            Symbol(symbol) => leaf(Role::Symbol, ExprKind::Symbol(symbol)),
            Unit => leaf(Role::Value, ExprKind::Unit),
            Argument(side) => leaf(Role::Value, self.argument(*side, token.span)?),
            ArgumentFunction(side) => leaf(Role::Function, self.argument(*side, token.span)?),
            Quote => self.quoted()?,
            OpenParen => self.parenthesized(token)?,
            OpenBrace => Item::new(Role::Function, self.lambda(token)?),
            OpenBracket => Item::new(Role::Function, self.train(token)?),
            _ => {
                let error = Diagnostic::error("bad-lambda-arg", "`_` and `_u` bind nothing, so they cannot be read");
                return Err(error.at(token.span).help("give the value a name; a lambda's arguments are `_l` and `_r`"));
            }
        };
        self.raised(item, token).map(Some)
    }

    fn exponent(&mut self) -> Option<Number> {
        let TokenKind::Exponent(exponent) = self.peek()? else { return None };
        self.advance();
        Some(*exponent)
    }

    /// Applies an exponent, if one follows the item that began with `first`.
    fn raised(&mut self, item: Item, first: &Token) -> Parsed<Item> {
        let Some(exponent) = self.exponent() else { return Ok(item) };
        let span = join(item.span, self.previous);
        match (&first.kind, exponent) {
            (TokenKind::Function { .. }, Number::Int(count)) => {
                Ok(Item::new(Role::Function, Expr { kind: ExprKind::Repeated(Box::new(item.expr), count), span }))
            }
            _ if item.role == Role::Value => {
                let span = join(item.span_as_left_argument(), self.previous);
                Ok(Item::new(Role::Value, power(item.expr, vec![exponent], self.previous, span)))
            }
            _ => Err(Diagnostic::error("bad-exponent", "a power goes on a function's name, as in `f_^3`")
                .at(self.previous)
                .help("for any other function, write `3 'f_ p_ower x`")),
        }
    }

    /// In a strand with some exponents, the other numbers are raised to 1.
    fn numbers(&mut self, first: Number) -> Expr {
        let mut span = self.previous;
        let (mut bases, mut exponents) = (vec![first], Vec::new());
        loop {
            if let Some(exponent) = self.exponent() {
                exponents.resize(bases.len() - 1, Number::Int(1));
                exponents.push(exponent);
            }
            span = join(span, self.previous);
            self.skip_soft_newlines();
            let Some(TokenKind::Number(number)) = self.peek() else { break };
            bases.push(*number);
            self.advance();
        }
        if exponents.is_empty() {
            return Expr { kind: ExprKind::Numbers(bases), span };
        }
        exponents.resize(bases.len(), Number::Int(1));
        power(Expr { kind: ExprKind::Numbers(bases), span }, exponents, span, span)
    }

    fn strings(&mut self, first: std::rc::Rc<str>) -> Expr {
        let (mut span, mut strings) = (self.previous, vec![first]);
        loop {
            self.skip_soft_newlines();
            let Some(TokenKind::String { value, .. }) = self.peek() else { break };
            strings.push(value.clone());
            self.advance();
            span = join(span, self.previous);
        }
        Expr { kind: ExprKind::Strings(strings), span }
    }

    fn quoted(&mut self) -> Parsed<Item> {
        let quote = self.previous;
        match (self.peek() != Some(&TokenKind::Quote)).then(|| self.item()).transpose()?.flatten() {
            Some(item) if item.is_function() => {
                Ok(Item { role: Role::Quoted, span: join(quote, item.span), expr: item.expr })
            }
            other => Err(Diagnostic::error("bad-quote", "only a function can be quoted")
                .at(other.map_or(quote, |item| join(quote, item.span)))
                .help("a variable is a value already, and text goes in double quotes")),
        }
    }

    fn parenthesized(&mut self, opening: &'a Token) -> Parsed<Item> {
        self.open(opening)?;
        let mut parts = vec![self.chain()?];
        let mut commas = Vec::new();
        while self.eat(&TokenKind::Comma) {
            commas.push(self.previous);
            parts.push(self.chain()?);
        }
        let span = self.close(opening, &TokenKind::CloseParen)?;
        if let Some(empty) = parts.iter().position(Option::is_none) {
            return Err(match commas.get(empty).or(commas.last()) {
                Some(comma) => Diagnostic::error("empty-tuple-part", "a comma needs a value on each side").at(*comma),
                None => {
                    Diagnostic::error("missing-value", "`()` holds no value").at(span).help("the unit value is `@`")
                }
            });
        }
        let (role, expr) = match <[Item; 1]>::try_from(parts.into_iter().flatten().collect::<Vec<_>>()) {
            Ok([only]) => (if only.is_function() { Role::Function } else { Role::Value }, only.expr),
            Err(parts) => {
                let kind = ExprKind::Tuple(parts.into_iter().map(|part| part.expr).collect());
                (Role::Value, Expr { kind, span })
            }
        };
        if self.eat(&TokenKind::Applied) {
            let span = join(span, self.previous);
            return Ok(Item::new(Role::Function, Expr { kind: ExprKind::Applied(Box::new(expr)), span }));
        }
        Ok(Item { role, expr, span })
    }

    fn train(&mut self, opening: &'a Token) -> Parsed<Expr> {
        self.open(opening)?;
        let items = self.row()?;
        let span = self.close(opening, &TokenKind::CloseBracket)?;
        if let Some(value) = items.iter().find(|item| !item.is_function()) {
            return Err(Diagnostic::error("bad-train", "`[ ]` is a train, which holds only functions")
                .at(value.span)
                .help("a vector is written without brackets, `1 2 3`, and indexed with `i s_elect v`"));
        }
        if items.len() < 2 {
            return Err(Diagnostic::error("bad-train", "a train needs two or more functions").at(span));
        }
        Ok(Expr { kind: ExprKind::Train(items.into_iter().map(|item| item.expr).collect()), span })
    }
}

/// A negative whole exponent counts as a Float, since the result is not whole.
fn power(base: Expr, mut exponents: Vec<Number>, exponent_span: Span, span: Span) -> Expr {
    for exponent in &mut exponents {
        if let Number::Int(negative @ ..0) = *exponent {
            *exponent = Number::Float(negative as f64);
        }
    }
    let at_exponent = |kind| Expr { kind, span: exponent_span };
    apply(at_exponent(ExprKind::Symbol("^")), Some(base), at_exponent(ExprKind::Numbers(exponents)), span)
}
