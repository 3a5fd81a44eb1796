//! The types of terms and of local bindings.

use std::rc::Rc;

use xtl_runtime::{Builtin, Span};

use super::explain::{Context, TypeSource, too_large};
use super::table::{Head, Level, Node, QUANTIFIED, Steps, TooLarge, TypeId, Variable};
use super::top_level::{GROUP, Group, STATEMENT};
use super::{Classes, Scheme, Type, Types};
use crate::scope::Scopes;
use crate::scope::term::{Action, BindingId, BindingKind, Lambda, Literal, Step, Target, Term, TermKind};
use crate::syntax::Diagnostic;
use crate::syntax::tree::Pattern;

pub(super) type Checked<T> = Result<T, Diagnostic>;

/// Inference may visit this many parts of types, and `WORK_PER_TERM` more for each term of the program.
const BASE_WORK: usize = 1 << 23;
const WORK_PER_TERM: usize = 32;

pub(super) struct Checker<'a> {
    pub types: &'a mut Types,
    pub scopes: &'a Scopes,
    pub level: Level,
    pub group: Group,
}

impl<'a> Checker<'a> {
    pub fn new(types: &'a mut Types, scopes: &'a Scopes) -> Self {
        types.schemes.resize(scopes.binding_count(), None);
        types.terms.resize(scopes.term_count(), TypeId::default());
        Self { types, scopes, level: STATEMENT, group: Group::default() }
    }

    pub fn fresh(&mut self, classes: Classes) -> TypeId {
        self.types.table.fresh(Variable::new(self.level, classes))
    }

    fn build(&mut self, head: Head, parts: &[TypeId]) -> TypeId {
        self.types.table.build(head, parts)
    }

    pub fn set_scheme(&mut self, binding: BindingId, scheme: Scheme) {
        self.types.schemes[binding.0 as usize] = Some(scheme);
    }

    pub fn unify(&mut self, expected: TypeId, found: TypeId, span: Span, context: Context) -> Checked<()> {
        self.types.table.unify(expected, found).map_err(|conflict| self.explain(conflict, expected, context).at(span))
    }

    pub fn term(&mut self, term: &Term) -> Checked<TypeId> {
        let ty = match &term.kind {
            TermKind::Literal(literal, _) => self.literal(*literal),
            TermKind::Variable(binding) => self.variable(*binding, term).map_err(|_| too_large().at(term.span))?,
            TermKind::Builtin(builtin) => {
                let signature = self.types.signature_of(*builtin);
                self.types.table.import(&signature, self.level, &mut Vec::new())
            }
            TermKind::Subscript(function, _) => {
                let ty = self.term(function)?;
                self.as_function(ty, term.span, Context::Callee { function, supplied: 0 })?;
                ty
            }
            TermKind::Tuple(parts) => {
                let parts = parts.iter().map(|part| self.term(part)).collect::<Checked<Vec<_>>>()?;
                self.build(Head::Tuple, &parts)
            }
            TermKind::Lambda(lambda) => self.lambda(lambda)?,
            TermKind::Apply { function, left, right } => {
                self.application(function, left.as_deref(), right, term.span)?
            }
        };
        if self.types.table.work() > BASE_WORK + WORK_PER_TERM * self.scopes.term_count() {
            return Err(too_large().at(term.span));
        }
        self.types.terms[term.id.0 as usize] = ty;
        Ok(ty)
    }

    fn literal(&mut self, literal: Literal) -> TypeId {
        match literal {
            Literal::Integer => self.fresh(Classes::NUM),
            Literal::Float => self.build(Head::Float, &[]),
            Literal::String => self.build(Head::Char, &[]),
            Literal::Strings => {
                let text = self.build(Head::Char, &[]);
                self.build(Head::Box, &[text])
            }
            Literal::Unit => self.build(Head::Unit, &[]),
        }
    }

    fn variable(&mut self, binding: BindingId, term: &Term) -> Result<TypeId, TooLarge> {
        let Scheme { body, quantified } = self.scheme_in_use(binding);
        if quantified.is_empty() {
            return Ok(body);
        }
        let (table, level) = (&mut self.types.table, self.level);
        let copy =
            |&id: &TypeId| table.variable(id).map_or(id, |old| table.fresh(Variable { level, height: 0, ..old }));
        let actual: Box<[TypeId]> = quantified.iter().map(copy).collect();
        let ty = table.substitute(body, &quantified, &actual, &mut Steps::new())?;
        self.types.instances.insert(term.id, actual);
        Ok(ty)
    }

    /// A hoisted name that is used before its definition gets one type, and holds its group open.
    fn scheme_in_use(&mut self, binding: BindingId) -> Scheme {
        if self.types.schemes[binding.0 as usize].is_none() {
            self.group.undefined.insert(binding);
        }
        self.monomorphic_type(binding);
        self.types.scheme(binding).clone()
    }

    /// The binding's type, which is a new variable if it has none yet.
    pub fn monomorphic_type(&mut self, binding: BindingId) -> TypeId {
        let level = if self.scopes[binding].kind == BindingKind::Hoisted { GROUP } else { self.level };
        let Types { schemes, table, .. } = &mut *self.types;
        let open = || Scheme::monomorphic(table.fresh(Variable::new(level, Classes::ANY)));
        schemes[binding.0 as usize].get_or_insert_with(open).body
    }

    fn application(&mut self, function: &Term, left: Option<&Term>, right: &Term, span: Span) -> Checked<TypeId> {
        let mut ty = self.term(function)?;
        for (supplied, argument) in left.into_iter().chain([right]).enumerate() {
            let found = self.term(argument)?;
            let (expected, result) = self.as_function(ty, span, Context::Callee { function, supplied })?;
            let earlier = left.filter(|_| supplied > 0);
            self.unify(expected, found, span, Context::Argument { function, earlier, argument })?;
            ty = result;
        }
        Ok(ty)
    }

    /// A known result is passed on as it is, so that it keeps a `Never` marker.
    pub fn as_function(&mut self, ty: TypeId, span: Span, context: Context) -> Checked<(TypeId, TypeId)> {
        if let Some(arrow) = self.types.table.arrow(ty) {
            return Ok(arrow);
        }
        let (argument, result) = (self.fresh(Classes::ANY), self.fresh(Classes::ANY));
        let function = self.build(Head::Function, &[argument, result]);
        self.unify(function, ty, span, context)?;
        Ok((argument, result))
    }

    fn lambda(&mut self, lambda: &Lambda) -> Checked<TypeId> {
        let params: Vec<_> = lambda.params.iter().map(|param| self.pattern(&param.pattern)).collect();
        let mut first_result = None;
        for step in &lambda.body {
            self.step(step, &mut first_result)?;
        }
        if let Some(result) = &lambda.result {
            self.result(result, &mut first_result)?;
        }
        let result = first_result.expect("a body ends in a result or a guard");
        let result = self.types.type_of(result.id);
        Ok(params.into_iter().rfold(result, |result, param| self.build(Head::Function, &[param, result])))
    }

    /// Every result of a lambda has the type of its first.
    fn result<'t>(&mut self, result: &'t Term, first: &mut Option<&'t Term>) -> Checked<()> {
        let found = self.term(result)?;
        let first = *first.get_or_insert(result);
        self.unify(self.types.type_of(first.id), found, result.span, Context::Result { first, later: result })
    }

    fn step<'t>(&mut self, step: &'t Step, first_result: &mut Option<&'t Term>) -> Checked<()> {
        match &step.action {
            Action::Evaluate(value) => self.term(value).map(drop),
            Action::Bind(pattern, value) => self.bind(pattern, value, step.span),
            Action::Define(binding, lambda) => {
                self.level += 1;
                let ty = self.define(*binding, lambda, step.span)?;
                self.level -= 1;
                let scheme = self.generalize(ty, self.level + 1, |_, _| true).map_err(|_| too_large().at(step.span))?;
                self.set_scheme(*binding, scheme);
                Ok(())
            }
            Action::Guard { condition, result } => {
                let (found, truth) = (self.term(condition)?, self.fresh(Classes::TRUTHY));
                self.unify(truth, found, condition.span, Context::Condition(condition))?;
                self.result(result, first_result)
            }
        }
    }

    /// The type of a lambda that sees itself, before it is generalized.
    pub fn define(&mut self, binding: BindingId, lambda: &Term, span: Span) -> Checked<TypeId> {
        let used_as = self.monomorphic_type(binding);
        let ty = self.term(lambda)?;
        self.unify(used_as, ty, span, Context::Definition { binding, value: lambda })?;
        Ok(ty)
    }

    pub fn bind(&mut self, pattern: &Pattern<Target>, value: &Term, span: Span) -> Checked<()> {
        let Pattern::Bind(Target { binding, assigns }) = *pattern else {
            let (found, expected) = (self.term(value)?, self.pattern(pattern));
            return self.unify(expected, found, span, Context::Pattern(value));
        };
        if !assigns && matches!(value.kind, TermKind::Lambda(_)) {
            return self.define(binding, value, span).map(drop);
        }
        let found = self.term(value)?;
        if !assigns && self.types.schemes[binding.0 as usize].is_none() {
            self.set_scheme(binding, Scheme::monomorphic(found));
            self.types.sources.extend(TypeSource::of(value).map(|source| (binding, source)));
            return Ok(());
        }
        let expected = self.pattern(pattern);
        let context =
            if assigns { Context::Assignment { binding, value } } else { Context::Definition { binding, value } };
        self.unify(expected, found, span, context)
    }

    fn pattern(&mut self, pattern: &Pattern<Target>) -> TypeId {
        match pattern {
            Pattern::Bind(Target { binding, assigns: true }) => self.scheme_in_use(*binding).body,
            Pattern::Bind(Target { binding, .. }) => self.monomorphic_type(*binding),
            Pattern::Ignore => self.fresh(Classes::ANY),
            Pattern::Unit => self.build(Head::Unit, &[]),
            Pattern::Tuple(parts) => {
                let parts: Vec<_> = parts.iter().map(|part| self.pattern(part)).collect();
                self.build(Head::Tuple, &parts)
            }
        }
    }

    /// Quantifies the chosen variables among those that no binding outside `level` can see.
    pub fn generalize(
        &mut self,
        body: TypeId,
        level: Level,
        chosen: impl Fn(TypeId, Variable) -> bool,
    ) -> Result<Scheme, TooLarge> {
        let mut variables = self.types.table.variables_in(body)?;
        variables.retain(|&(id, variable)| variable.level >= level && chosen(id, variable));
        for &(id, variable) in &variables {
            self.types.table.set(id, Node::Variable(Variable { level: QUANTIFIED, ..variable }));
        }
        Ok(Scheme { body, quantified: variables.into_iter().map(|(id, _)| id).collect() })
    }
}

impl Types {
    fn signature_of(&mut self, builtin: Builtin) -> Rc<Type> {
        self.signatures.entry(builtin).or_insert_with(|| Rc::new(Type::of_builtin(builtin))).clone()
    }
}

impl Type {
    pub fn of_builtin(builtin: Builtin) -> Type {
        Type::parse(builtin.signature()).expect("a test reads every built-in's signature")
    }
}
