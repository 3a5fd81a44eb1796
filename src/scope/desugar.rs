//! Expressions to terms. Trains, powers and `_l`/`_r` become plain lambdas and applications.

use xtl_runtime::{Builtin, Span, Value};

use super::term::{Action, BindingId, BindingKind, Lambda, Literal, Step, Target, Term, TermKind};
use super::{Resolved, Resolver};
use crate::syntax::tree::{self, Expr, ExprKind, Param, Params, Pattern, Statement, StatementKind};
use crate::syntax::{Diagnostic, Name, Number, Side};

const STRICT: BindingKind = BindingKind::Param { lazy: false };

/// The parameters of the lambda that a train stands for.
#[derive(Clone, Copy)]
struct TrainArguments {
    left: Option<BindingId>,
    right: BindingId,
}

impl Resolver<'_> {
    pub(super) fn step(&mut self, statement: &Statement) -> Resolved<Step> {
        let action = match &statement.kind {
            StatementKind::Binding { target, value } => self.binding(target, value, statement.span)?,
            StatementKind::Guard { condition, result } => {
                Action::Guard { condition: self.expr(condition)?, result: self.expr(result)? }
            }
            StatementKind::Expr(expr) => Action::Evaluate(self.expr(expr)?),
        };
        Ok(Step { action, span: statement.span })
    }

    pub(super) fn expr(&mut self, expr: &Expr) -> Resolved<Term> {
        let span = expr.span;
        let kind = match &expr.kind {
            ExprKind::Numbers(numbers) => number_literal(numbers, span)?,
            ExprKind::Strings(strings) => match &strings[..] {
                [text] => literal(Literal::String, Value::text(text), span)?,
                _ => literal(Literal::Strings, Value::boxed_texts(&[strings.len()], strings), span)?,
            },
            ExprKind::Unit => TermKind::Literal(Literal::Unit, Value::Unit),
            ExprKind::Name(name) => self.name(name, span)?,
            ExprKind::Symbol(symbol) => builtin(symbol),
            ExprKind::Argument(side) => self.name(&argument_name(*side), span)?,
            ExprKind::Subscript(function, axes) => TermKind::Subscript(Box::new(self.expr(function)?), axes.clone()),
            ExprKind::Repeated(function, count) => {
                let power = self.scopes.term(builtin("p_ower"), span);
                let count = self.scopes.term(TermKind::Literal(Literal::Integer, Value::Int(*count)), span);
                application(power, Some(self.expr(function)?), count)
            }
            ExprKind::Applied(inner) => return self.expr(inner),
            ExprKind::Tuple(parts) => {
                TermKind::Tuple(parts.iter().map(|part| self.expr(part)).collect::<Resolved<_>>()?)
            }
            ExprKind::Lambda(lambda) => TermKind::Lambda(self.in_lambda(|this| this.lambda(lambda, span))?),
            ExprKind::Train(_) => return self.function(expr, false),
            ExprKind::Apply { function, left, right } => {
                let left = left.as_ref().map(|left| self.expr(left)).transpose()?;
                application(self.function(function, left.is_some())?, left, self.expr(right)?)
            }
        };
        Ok(self.scopes.term(kind, span))
    }

    fn lambda(&mut self, lambda: &tree::Lambda, span: Span) -> Resolved<Lambda> {
        let params = match &lambda.params {
            Params::Named(params) => params.iter().map(|param| self.param(param)).collect::<Resolved<_>>()?,
            Params::Implicit { dyadic } => {
                let sides = dyadic.then_some(Side::Left).into_iter().chain([Side::Right]);
                let param = |side| Param { pattern: Pattern::Bind((argument_name(side), span)), lazy: false };
                sides.map(|side| self.param(&param(side))).collect::<Resolved<_>>()?
            }
        };
        let mut body = lambda.body.iter().map(|statement| self.step(statement)).collect::<Resolved<Vec<_>>>()?;
        let result = body.pop().and_then(|last| self.result(last, &mut body)).map(Box::new);
        Ok(Lambda { params, body, result })
    }

    fn param(&mut self, Param { pattern, lazy }: &Param) -> Resolved<Param<Target>> {
        let kind = if let Pattern::Bind(_) = pattern { BindingKind::Param { lazy: *lazy } } else { BindingKind::Part };
        Ok(Param { pattern: pattern.try_map(&mut |(name, span)| self.declare(name, *span, kind))?, lazy: *lazy })
    }

    /// The value that a lambda's last step gives. What else it does goes back into `body`.
    fn result(&mut self, Step { action, span }: Step, body: &mut Vec<Step>) -> Option<Term> {
        let mut keep = |action| body.push(Step { action, span });
        let binding = match action {
            Action::Evaluate(value) | Action::Bind(Pattern::Ignore, value) => return Some(value),
            Action::Guard { .. } => {
                keep(action);
                return None;
            }
            Action::Define(binding, _) | Action::Bind(Pattern::Bind(Target { binding, .. }), _) => {
                keep(action);
                binding
            }
            Action::Bind(pattern, value) => {
                let whole = self.hidden_binding(Name::new(""), value.span, BindingKind::Statement);
                let read = self.scopes.term(TermKind::Variable(whole), value.span);
                keep(Action::Bind(fresh(whole), value));
                keep(Action::Bind(pattern, read));
                whole
            }
        };
        Some(self.scopes.term(TermKind::Variable(binding), span))
    }

    /// A function about to be given one argument, or two if `dyadic`, which matters to a train.
    fn function(&mut self, function: &Expr, dyadic: bool) -> Resolved<Term> {
        match &function.kind {
            ExprKind::Train(elements) => self.train(elements, dyadic, function.span),
            _ => self.expr(function),
        }
    }

    fn train(&mut self, elements: &[Expr], dyadic: bool, span: Span) -> Resolved<Term> {
        let lambda = self.in_lambda(|this| {
            let left = dyadic.then(|| this.hidden_binding(Name::new(""), span, STRICT));
            let right = this.hidden_binding(Name::new(""), span, STRICT);
            let params = left.into_iter().chain([right]).map(|it| Param { pattern: fresh(it), lazy: false }).collect();
            let result = this.train_applied(elements, TrainArguments { left, right })?;
            Resolved::Ok(Lambda { params, body: Vec::new(), result: Some(Box::new(result)) })
        })?;
        Ok(self.scopes.term(TermKind::Lambda(lambda), span))
    }

    /// Each application has the span of its element.
    fn train_applied(&mut self, elements: &[Expr], arguments: TrainArguments) -> Resolved<Term> {
        let (left, middle, rest) = match elements {
            [Expr { kind: ExprKind::Train(inner), .. }] => return self.train_applied(inner, arguments),
            [tine] => {
                let mut read = |binding| self.scopes.term(TermKind::Variable(binding), tine.span);
                let (left, right) = (arguments.left.map(&mut read), read(arguments.right));
                let kind = application(self.expr(tine)?, left, right);
                return Ok(self.scopes.term(kind, tine.span));
            }
            _ if elements.len().is_multiple_of(2) => (None, &elements[0], &elements[1..]),
            _ => (Some(self.train_applied(&elements[..1], arguments)?), &elements[1], &elements[2..]),
        };
        let kind = application(self.function(middle, left.is_some())?, left, self.train_applied(rest, arguments)?);
        Ok(self.scopes.term(kind, middle.span))
    }
}

fn fresh(binding: BindingId) -> Pattern<Target> {
    Pattern::Bind(Target { binding, assigns: false })
}

fn argument_name(side: Side) -> Name {
    Name::new(if side == Side::Left { "_l" } else { "_r" })
}

fn application(function: Term, left: Option<Term>, right: Term) -> TermKind {
    TermKind::Apply { function: Box::new(function), left: left.map(Box::new), right: Box::new(right) }
}

fn builtin(name: &str) -> TermKind {
    TermKind::Builtin(Builtin::from_name(name).expect("the symbols and `p_ower` are built in"))
}

fn number_literal(numbers: &[Number], span: Span) -> Resolved<TermKind> {
    let as_int = |number: &Number| if let Number::Int(int) = *number { Some(int) } else { None };
    let as_float = |number: &Number| match *number {
        Number::Int(int) => int as f64,
        Number::Float(float) => float,
    };
    match (numbers, numbers.iter().map(as_int).collect::<Option<Vec<_>>>()) {
        ([Number::Int(int)], _) => Ok(TermKind::Literal(Literal::Integer, Value::Int(*int))),
        ([Number::Float(float)], _) => Ok(TermKind::Literal(Literal::Float, Value::Float(*float))),
        (_, Some(ints)) => literal(Literal::Integer, Value::ints(&ints), span),
        (_, None) => literal(Literal::Float, Value::floats(&numbers.iter().map(as_float).collect::<Vec<_>>()), span),
    }
}

fn literal(kind: Literal, value: xtl_runtime::Result<Value>, span: Span) -> Resolved<TermKind> {
    value.map(|value| TermKind::Literal(kind, value)).map_err(|error| Diagnostic::from(error.at(span)))
}
