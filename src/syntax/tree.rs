//! The program as it was written, with chains grouped into applications.

use std::rc::Rc;

use xtl_runtime::Span;

use super::{Name, Number, Side};

pub struct Statement {
    pub kind: StatementKind,
    pub span: Span,
}

pub enum StatementKind {
    Binding { target: Pattern, value: Expr },
    Guard { condition: Expr, result: Expr },
    Expr(Expr),
}

/// Later phases put what a name stands for in its `Place`.
pub enum Pattern<Place = (Name, Span)> {
    Bind(Place),
    /// `_`, or the parameter `_u`.
    Ignore,
    Unit,
    Tuple(Vec<Pattern<Place>>),
}

pub struct Expr {
    pub kind: ExprKind,
    /// Without the parentheses around it.
    pub span: Span,
}

pub enum ExprKind {
    /// One number or a strand.
    Numbers(Vec<Number>),
    /// One string or a strand.
    Strings(Vec<Rc<str>>),
    Unit,
    Name(Name),
    Symbol(&'static str),
    Argument(Side),
    Subscript(Box<Expr>, Rc<[u8]>),
    /// `f_^3`.
    Repeated(Box<Expr>, i64),
    /// `(expr)_`.
    Applied(Box<Expr>),
    Tuple(Vec<Expr>),
    Lambda(Lambda),
    /// Two or more functions.
    Train(Vec<Expr>),
    /// An operand is a right argument, and `x^2` is `x ^ 2`.
    Apply {
        function: Box<Expr>,
        left: Option<Box<Expr>>,
        right: Box<Expr>,
    },
}

pub struct Lambda {
    pub params: Params,
    /// Never empty.
    pub body: Vec<Statement>,
}

pub enum Params {
    Named(Vec<Param>),
    /// `_r`, and `_l` before it if `dyadic`.
    Implicit {
        dyadic: bool,
    },
}

pub struct Param<Place = (Name, Span)> {
    pub pattern: Pattern<Place>,
    pub lazy: bool,
}

impl<Place> Pattern<Place> {
    /// From left to right.
    pub fn places(&self) -> Vec<&Place> {
        match self {
            Pattern::Bind(place) => vec![place],
            Pattern::Ignore | Pattern::Unit => Vec::new(),
            Pattern::Tuple(parts) => parts.iter().flat_map(Pattern::places).collect(),
        }
    }

    pub fn try_map<New, E>(&self, convert: &mut impl FnMut(&Place) -> Result<New, E>) -> Result<Pattern<New>, E> {
        Ok(match self {
            Pattern::Bind(place) => Pattern::Bind(convert(place)?),
            Pattern::Ignore => Pattern::Ignore,
            Pattern::Unit => Pattern::Unit,
            Pattern::Tuple(parts) => {
                Pattern::Tuple(parts.iter().map(|part| part.try_map(convert)).collect::<Result<_, _>>()?)
            }
        })
    }

    pub fn map<New>(&self, mut convert: impl FnMut(&Place) -> New) -> Pattern<New> {
        let Ok(pattern) = self.try_map(&mut |place| Ok::<_, std::convert::Infallible>(convert(place)));
        pattern
    }
}

/// Every name that these statements bind, as a parameter or otherwise, at any depth.
pub fn binders(statements: &[Statement]) -> Vec<(Name, Span)> {
    let mut found = Vec::new();
    statement_binders(statements, &mut found);
    found.into_iter().cloned().collect()
}

fn statement_binders<'a>(statements: &'a [Statement], found: &mut Vec<&'a (Name, Span)>) {
    for statement in statements {
        match &statement.kind {
            StatementKind::Binding { target, value } => {
                found.extend(target.places());
                expr_binders(value, found);
            }
            StatementKind::Guard { condition, result } => {
                expr_binders(condition, found);
                expr_binders(result, found);
            }
            StatementKind::Expr(expr) => expr_binders(expr, found),
        }
    }
}

fn expr_binders<'a>(expr: &'a Expr, found: &mut Vec<&'a (Name, Span)>) {
    match &expr.kind {
        ExprKind::Applied(inner) => expr_binders(inner, found),
        ExprKind::Tuple(parts) | ExprKind::Train(parts) => parts.iter().for_each(|part| expr_binders(part, found)),
        ExprKind::Apply { function, left, right } => {
            left.iter().chain([function, right]).for_each(|part| expr_binders(part, found));
        }
        ExprKind::Lambda(Lambda { params, body }) => {
            if let Params::Named(params) = params {
                found.extend(params.iter().flat_map(|param| param.pattern.places()));
            }
            statement_binders(body, found);
        }
        _ => {}
    }
}
