//! Tokens to statements. An expression is first read as a flat row of items, then grouped.

mod chain;
mod items;
mod lambda;
mod pattern;

use xtl_runtime::Span;

use super::lexer::check_token_count;
use super::tree::{Statement, StatementKind};
use super::{Diagnostic, Token, TokenKind};
use lambda::Mentions;

pub const MAX_NESTING: usize = 64;
/// The most applications that may wait for one another, which bounds every later pass's recursion.
pub const MAX_CHAIN: usize = 10_000;

type Parsed<T> = Result<T, Diagnostic>;

/// The statements of a file.
pub fn parse(tokens: &[Token]) -> Parsed<Vec<Statement>> {
    Parser::new(tokens, None).all_statements()
}

/// Statements that will stand inside a lambda, where guards, `_l` and `_r` are allowed.
pub fn parse_body(tokens: &[Token]) -> Parsed<Vec<Statement>> {
    Parser::new(tokens, Some(Mentions::default())).all_statements()
}

struct Parser<'a> {
    rest: &'a [Token],
    /// The last token taken.
    previous: Span,
    /// Innermost last.
    open_brackets: Vec<&'a Token>,
    /// Of the innermost lambda; `None` outside any.
    mentions: Option<Mentions>,
    /// The height of the tallest expression finished within the one being read.
    height: usize,
}

/// From the start of one to the end of the other. Macros may reorder text, so neither is assumed first.
fn join(first: Span, second: Span) -> Span {
    Span { start: first.start.min(second.start), end: first.end.max(second.end) }
}

impl<'a> Parser<'a> {
    fn new(tokens: &'a [Token], mentions: Option<Mentions>) -> Self {
        Self { rest: tokens, previous: Span::default(), open_brackets: Vec::new(), mentions, height: 0 }
    }

    fn all_statements(mut self) -> Parsed<Vec<Statement>> {
        check_token_count(self.rest)?;
        let statements = self.statements()?;
        self.rest.first().map_or(Ok(statements), |token| Err(self.unexpected(token)))
    }

    /// Stops before a `}` or at the end.
    fn statements(&mut self) -> Parsed<Vec<Statement>> {
        let mut statements = Vec::new();
        loop {
            while self.eat(&TokenKind::Newline) || self.eat(&TokenKind::Semicolon) {}
            let Some(first) = self.rest.first().filter(|token| token.kind != TokenKind::CloseBrace) else {
                return Ok(statements);
            };
            let kind = self.statement(first)?;
            statements.push(Statement { kind, span: join(first.span, self.previous) });
            self.end_of_statement()?;
        }
    }

    fn statement(&mut self, first: &Token) -> Parsed<StatementKind> {
        if let Some(target) = self.binding_target()? {
            let value = self.expression_after("`:=`")?;
            return Ok(StatementKind::Binding { target, value });
        }
        let Some(expr) = self.expression()? else { return Err(self.unexpected(first)) };
        if !self.eat(&TokenKind::Guard) {
            return Ok(StatementKind::Expr(expr));
        }
        if self.mentions.is_none() {
            return Err(Diagnostic::error(
                "guard-outside-lambda",
                "a guard returns from a lambda, so it must be in one",
            )
            .at(self.previous)
            .help("wrap it and call it at once: `{ @ -> c ? a; b } @`"));
        }
        Ok(StatementKind::Guard { condition: expr, result: self.expression_after("`?`")? })
    }

    fn end_of_statement(&self) -> Parsed<()> {
        match self.rest.first() {
            None | Some(Token { kind: TokenKind::Newline | TokenKind::Semicolon | TokenKind::CloseBrace, .. }) => {
                Ok(())
            }
            Some(token) => Err(self.unexpected(token)),
        }
    }

    fn peek(&self) -> Option<&'a TokenKind> {
        self.rest.first().map(|token| &token.kind)
    }

    fn advance(&mut self) -> Option<&'a Token> {
        let token = self.rest.split_off_first()?;
        self.previous = token.span;
        Some(token)
    }

    fn eat(&mut self, kind: &TokenKind) -> bool {
        self.peek() == Some(kind) && self.advance().is_some()
    }

    /// Directly inside `( )` and `[ ]` a line break is white space.
    fn skip_soft_newlines(&mut self) {
        if self.open_brackets.last().is_some_and(|bracket| bracket.kind != TokenKind::OpenBrace) {
            while self.eat(&TokenKind::Newline) {}
        }
    }

    fn open(&mut self, bracket: &'a Token) -> Parsed<()> {
        self.open_brackets.push(bracket);
        if self.open_brackets.len() > MAX_NESTING {
            return Err(Diagnostic::error("too-deep", format!("brackets nest more than {MAX_NESTING} deep"))
                .at(bracket.span)
                .help("bind the inner parts to names"));
        }
        Ok(())
    }

    /// Takes the bracket that closes the innermost one, and gives the span of the pair.
    fn close(&mut self, opening: &Token, closing: &TokenKind) -> Parsed<Span> {
        if self.eat(closing) {
            self.open_brackets.pop();
            return Ok(join(opening.span, self.previous));
        }
        Err(self.rest.first().map_or_else(|| unclosed(opening), |token| self.unexpected(token)))
    }

    fn unexpected(&self, token: &Token) -> Diagnostic {
        let error =
            Diagnostic::error("unexpected-token", format!("unexpected {}", describe(&token.kind))).at(token.span);
        match (&token.kind, self.open_brackets.last()) {
            (TokenKind::Comma, _) => Diagnostic::error(
                "comma-outside-tuple",
                "a comma separates the parts of a tuple, directly inside `( )`",
            )
            .at(token.span)
            .help("the numbers of a vector are separated by spaces, and `c_at` joins arrays"),
            (TokenKind::CloseParen | TokenKind::CloseBrace | TokenKind::CloseBracket, None) => {
                error.note("no bracket is open here")
            }
            (TokenKind::Assign, Some(open)) if open.kind != TokenKind::OpenBrace => {
                error.label(open.span, "this is still open").note("a binding is a statement, not part of an expression")
            }
            (TokenKind::Assign, _) => error.note("only a name, `_` or a tuple pattern can stand before `:=`"),
            (TokenKind::Arrow, _) => error.note("`->` ends the parameters of a lambda, on the same line as they are"),
            (TokenKind::Pipe | TokenKind::Label, _) => error.note("it has a meaning only in the text given to a macro"),
            (TokenKind::Guard, _) => error.note("a guard is a whole statement of a lambda: `condition ? result`"),
            (_, Some(open)) => error.label(open.span, "this is still open"),
            (_, None) => error,
        }
    }
}

fn unclosed(opening: &Token) -> Diagnostic {
    Diagnostic::error("unclosed", format!("this {} is never closed", describe(&opening.kind))).at(opening.span)
}

fn describe(kind: &TokenKind) -> &'static str {
    match kind {
        TokenKind::Assign => "`:=`",
        TokenKind::Arrow => "`->`",
        TokenKind::Semicolon => "`;`",
        TokenKind::Guard => "`?`",
        TokenKind::Lazy => "`~`",
        TokenKind::Pipe => "`|>`",
        TokenKind::Label => "`$`",
        TokenKind::OpenParen => "`(`",
        TokenKind::CloseParen => "`)`",
        TokenKind::OpenBrace => "`{`",
        TokenKind::CloseBrace => "`}`",
        TokenKind::OpenBracket => "`[`",
        TokenKind::CloseBracket => "`]`",
        TokenKind::Exponent(_) => "exponent",
        _ => "token",
    }
}
