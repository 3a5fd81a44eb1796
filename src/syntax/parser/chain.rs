//! Groups a row of items into applications, from right to left.

use xtl_runtime::{Builtin, Span};

use super::items::{Item, Role};
use super::{MAX_CHAIN, Parsed, Parser, join, unclosed};
use crate::syntax::tree::{Expr, ExprKind};
use crate::syntax::{Diagnostic, Token, TokenKind};

pub(super) fn apply(function: Expr, left: Option<Expr>, right: Expr, span: Span) -> Expr {
    let kind = ExprKind::Apply { function: Box::new(function), left: left.map(Box::new), right: Box::new(right) };
    Expr { kind, span }
}

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Parsed<Option<Expr>> {
        Ok(self.chain()?.map(|item| item.expr))
    }

    /// The expression that must follow the token just taken.
    pub(super) fn expression_after(&mut self, token: &str) -> Parsed<Expr> {
        let span = self.previous;
        let missing = || Diagnostic::error("missing-value", format!("{token} needs a value after it")).at(span);
        match self.expression()? {
            Some(expr) => Ok(expr),
            None if self.peek() == Some(&TokenKind::Newline) => {
                Err(missing().help("a statement ends with its line, unless a bracket is open"))
            }
            None => self.end_of_statement().and_then(|()| Err(missing())),
        }
    }

    /// The items up to the next separator or closing bracket, each function joined with its operands.
    pub(super) fn row(&mut self) -> Parsed<Vec<Item>> {
        let outer_height = std::mem::take(&mut self.height);
        let (mut row, mut links) = (Vec::<Item>::new(), 0);
        while let Some(mut item) = self.item()? {
            links += usize::from(item.role != Role::Value);
            if links + self.height > MAX_CHAIN {
                let message = format!("this expression chains more than {MAX_CHAIN} functions");
                return Err(Diagnostic::error("too-deep", message).at(item.span).help("split it into statements"));
            }
            while let Some(operand) = row.pop_if(|last| item.is_function() && last.role == Role::Quoted) {
                let span = join(operand.span, item.span);
                item = Item::new(Role::Function, apply(item.expr, None, operand.expr, span));
            }
            row.push(item);
        }
        self.height = outer_height.max(links + self.height);
        // A fault in the row matters less than the reason why the row ends here.
        match (self.rest.first(), self.open_brackets.last()) {
            (None, Some(opening)) => Err(unclosed(opening)),
            (Some(token @ Token { kind: TokenKind::Pipe | TokenKind::Label | TokenKind::Lazy, .. }), _) => {
                Err(self.unexpected(token))
            }
            _ => Ok(row),
        }
    }

    /// A lone function keeps its role; anything else is a value.
    pub(super) fn chain(&mut self) -> Parsed<Option<Item>> {
        let mut row = self.row()?;
        if let Some([first, second]) = row.array_windows().find(|pair| !pair.iter().any(Item::is_function)) {
            return Err(adjacent_values(first, second));
        }
        let Some(mut right) = row.pop() else { return Ok(None) };
        if right.is_function() && !row.is_empty() {
            return Err(Diagnostic::error("missing-argument", "this function needs an argument on its right")
                .at(right.span)
                .help("to pass a function, quote it: `'f_`; to compose two, write a train: `[f_ g_]`"));
        }
        while let Some(function) = row.pop() {
            let left = row.pop_if(|item| !item.is_function());
            if left.is_none() && function.role == Role::Symbol {
                return Err(symbol_needs_left(&function, &right));
            }
            let span = join(left.as_ref().map_or(function.span, Item::span_as_left_argument), right.span);
            right = Item::new(Role::Value, apply(function.expr, left.map(|item| item.expr), right.expr, span));
        }
        Ok(Some(right))
    }
}

fn adjacent_values(first: &Item, second: &Item) -> Diagnostic {
    let error = Diagnostic::error("adjacent-values", "two values stand side by side, with no function between them")
        .at(first.span)
        .label(second.span, "the second value");
    if let Some(builtin) = [first, second].into_iter().find_map(builtin_without_underline) {
        return error.help(format!("did you mean the function `{builtin}`?"));
    }
    let help = match (first.role, &first.expr.kind) {
        (Role::Quoted, _) => "to call this function, drop its quote",
        (_, ExprKind::Name(_) | ExprKind::Argument(_)) => {
            "join them with `c_at`; a function's name has a `_`, and one held in a variable is called as `(f)_ x`"
        }
        _ => "only number literals, or only strings, form a vector; join anything else with `c_at`",
    };
    error.help(help)
}

/// The built-in that a variable would be if it had a `_`.
fn builtin_without_underline(item: &Item) -> Option<&'static str> {
    let ExprKind::Name(name) = &item.expr.kind else { return None };
    let mut names = Builtin::ALL.iter().map(|builtin| builtin.name());
    names.find(|builtin| name.as_str().len() > 2 && builtin.replace('_', "") == name.as_str())
}

fn symbol_needs_left(symbol: &Item, right: &Item) -> Diagnostic {
    let error = Diagnostic::error("symbol-needs-left", "this symbol needs a value on its left").at(symbol.span);
    match (&symbol.expr.kind, &right.expr.kind) {
        (ExprKind::Symbol("-"), _) => error.help("to negate, write `n_eg x`"),
        (ExprKind::Symbol(text), ExprKind::Apply { left: None, .. }) => {
            error.help(format!("to pass it to the function after it, quote it: `'{text}`"))
        }
        _ => error,
    }
}
