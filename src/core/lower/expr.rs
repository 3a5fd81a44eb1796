//! Expressions, and the reading of variables.

use std::rc::Rc;

use xtl_runtime::Value;

use super::{Lowered, Lowering};
use crate::core::ir::{Expr, ExprKind, Function, Param, Pattern, Slot, Variable};
use crate::scope::term::{BindingId, Literal, Target, Term, TermKind};
use crate::types::{Floats, Type};

impl Lowering<'_> {
    pub(super) fn expr(&mut self, term: &Term) -> Lowered<Expr> {
        self.applied(term, 0)
    }

    /// The right side of a binding, which gives its name to a lambda.
    pub(super) fn bound_value(&mut self, pattern: &Pattern<Target>, value: &Term) -> Lowered<Expr> {
        match pattern {
            Pattern::Bind(target) => self.named(target.binding, value),
            _ => self.expr(value),
        }
    }

    pub(super) fn named(&mut self, binding: BindingId, value: &Term) -> Lowered<Expr> {
        match &value.kind {
            TermKind::Lambda(lambda) => self.closure(lambda, Some(binding), value.span),
            _ => self.expr(value),
        }
    }

    /// A term that the expression around it gives `supplied` arguments.
    fn applied(&mut self, term: &Term, supplied: usize) -> Lowered<Expr> {
        self.spend(1, term.span)?;
        let kind = match &term.kind {
            TermKind::Literal(Literal::Integer, ints) if self.gives_floats(term) => {
                ExprKind::Constant(self.as_floats(term, ints)?)
            }
            TermKind::Literal(_, value) => ExprKind::Constant(value.clone()),
            TermKind::Variable(binding) => self.read(*binding, term)?,
            TermKind::Builtin(builtin) => ExprKind::Builtin { builtin: *builtin, float: self.gives_floats(term) },
            TermKind::Subscript(function, axes) => {
                let arity = self.arity(function).unwrap_or(supplied).max(1);
                ExprKind::Subscript { function: Box::new(self.expr(function)?), axes: axes.clone(), arity }
            }
            TermKind::Tuple(parts) => {
                ExprKind::Tuple(parts.iter().map(|part| self.expr(part)).collect::<Lowered<_>>()?)
            }
            TermKind::Lambda(lambda) => return self.closure(lambda, None, term.span),
            TermKind::Apply { function, left, right } => ExprKind::Apply {
                function: Box::new(self.applied(function, supplied + 1 + usize::from(left.is_some()))?),
                left: left.as_ref().map(|left| self.expr(left).map(Rc::new)).transpose()?,
                right: Rc::new(self.expr(right)?),
            },
        };
        Ok(Expr { kind, span: term.span })
    }

    fn gives_floats(&self, term: &Term) -> bool {
        self.types.is_some_and(|types| types.gives_floats(term.id, &self.floats))
    }

    /// Every copy of a definition shares one array for a strand.
    fn as_floats(&mut self, term: &Term, ints: &Value) -> Lowered<Value> {
        if let Value::Int(int) = ints {
            return Ok(Value::Float(*int as f64));
        }
        if let Some(floats) = self.float_strands.get(&term.id) {
            return Ok(floats.clone());
        }
        let floats = Value::from(ints.clone().into_floats().map_err(|error| error.at(term.span))?);
        self.float_strands.insert(term.id, floats.clone());
        Ok(floats)
    }

    /// Without types, only a built-in or a name bound to a lambda tells how many arguments it takes.
    fn arity(&self, function: &Term) -> Option<usize> {
        match (self.types, &function.kind) {
            (Some(types), _) => Some(types.arity(function.id)),
            (None, TermKind::Builtin(builtin)) => Some(Type::of_builtin(*builtin).parameters().len()),
            (None, TermKind::Variable(binding)) => self.scopes[*binding].arity,
            (None, _) => None,
        }
    }

    fn read(&mut self, id: BindingId, term: &Term) -> Lowered<ExprKind> {
        let binding = &self.scopes[id];
        let floats = match self.types {
            Some(types) if binding.arity.is_some() => types.floats_at_use(id, term.id, &self.floats),
            _ => Floats::new(),
        };
        if binding.is_global() {
            return Ok(ExprKind::Global(self.global((id, floats))));
        }
        let variable = self.local(&(id, floats), term.span)?;
        let at_term = |kind| Expr { kind, span: term.span };
        Ok(match (binding.name.is_mutable(), binding.is_lazy()) {
            (false, false) => ExprKind::Read(variable),
            (false, true) => ExprKind::Force(variable),
            (true, false) => ExprKind::ReadCell(variable),
            (true, true) => call(at_term(ExprKind::ReadCell(variable)), at_term(ExprKind::Constant(Value::Unit))),
        })
    }

    /// `{ x @ -> x } value`. A parameter that is both lazy and mutable holds such a function, so that
    /// reading it is the same before and after it is assigned.
    pub(super) fn suspended(&mut self, value: Expr, lazy: bool) -> Expr {
        let (span, slot) = (value.span, Slot(0));
        let params = vec![Param { pattern: Pattern::Bind(slot), lazy }, Param { pattern: Pattern::Unit, lazy: false }];
        let read = if lazy { ExprKind::Force } else { ExprKind::Read };
        let (captures, body, result) = (Vec::new(), Vec::new(), Some(Expr { kind: read(Variable::Local(slot)), span }));
        let constant = self.finish(Function { name: None, span, params, captures, frame_size: 1, body, result });
        Expr { kind: call(constant, value), span }
    }
}

fn call(function: Expr, argument: Expr) -> ExprKind {
    ExprKind::Apply { function: Box::new(function), left: None, right: Rc::new(argument) }
}
