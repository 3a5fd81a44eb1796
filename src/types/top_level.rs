//! What happens between top-level statements: groups, generalization and defaulting.

use std::collections::HashSet;
use std::ops::Range;

use super::explain::{Context, too_large};
use super::infer::{Checked, Checker};
use super::table::{Head, Level, Node, QUANTIFIED, Shown, TooLarge, TypeId, Variable};
use super::{Classes, Scheme, Type, Types};
use crate::scope::Scopes;
use crate::scope::term::{Action, BindingId, BindingKind, Step, Term, TermKind};

/// Variables of finished monomorphic bindings, which later statements may still decide.
const SETTLED: Level = 0;
/// Variables of hoisted definitions whose group is open.
pub(super) const GROUP: Level = 1;
pub(super) const STATEMENT: Level = 2;

/// Hoisted definitions stay monomorphic until every name that they use has been defined.
#[derive(Default)]
pub(super) struct Group {
    pub undefined: HashSet<BindingId>,
    lambdas: Vec<BindingId>,
    values: Vec<BindingId>,
    /// The nodes made for the statements that bind `values`.
    to_default: Vec<Range<u32>>,
}

impl Types {
    /// Infers the types of top-level steps, which must define every name that they use.
    pub fn check(&mut self, scopes: &Scopes, steps: &[Step]) -> Checked<()> {
        let mut checker = Checker::new(self, scopes);
        let first = checker.types.table.size();
        for step in steps {
            checker.top_level(step)?;
        }
        // No number may be left open, since its code is about to be made.
        checker.apply_defaults(first..checker.types.table.size());
        Ok(())
    }

    /// The type of the result when `function` is given arguments of these types.
    pub fn check_call(&mut self, scopes: &Scopes, function: &Term, arguments: &[Type]) -> Checked<Type> {
        let mut checker = Checker::new(self, scopes);
        let first = checker.types.table.size();
        let (mut ty, mut made) = (checker.term(function)?, Vec::new());
        for (supplied, argument) in arguments.iter().enumerate() {
            let found = checker.types.table.import(argument, STATEMENT, &mut made);
            let expected;
            (expected, ty) = checker.as_function(ty, function.span, Context::Callee { function, supplied })?;
            checker.unify(expected, found, function.span, Context::Call(function))?;
        }
        checker.apply_defaults(first..checker.types.table.size());
        self.table.export(ty, &mut Shown::default()).map_err(|_| too_large().at(function.span))
    }

    pub fn of_term(&self, term: &Term) -> Checked<Type> {
        self.table.export(self.type_of(term.id), &mut Shown::default()).map_err(|_| too_large().at(term.span))
    }

    /// A value's conditions, which each use may take as Bool or as Int, are shown as Bool.
    pub fn of_binding(&self, scopes: &Scopes, binding: BindingId) -> Checked<Type> {
        let Scheme { body, quantified } = self.scheme(binding);
        let mut shown = Shown::default();
        if scopes[binding].arity.is_none() {
            shown.variables.extend(quantified.iter().map(|&variable| (variable, Type::Bool)));
        }
        self.table.export(*body, &mut shown).map_err(|_| too_large().at(scopes[binding].span))
    }
}

impl Checker<'_> {
    fn top_level(&mut self, step: &Step) -> Checked<()> {
        let first = self.types.table.size();
        match &step.action {
            Action::Evaluate(value) => self.term(value).map(drop)?,
            Action::Bind(pattern, value) => self.bind(pattern, value, step.span)?,
            Action::Define(binding, lambda) => self.define(*binding, lambda, step.span).map(drop)?,
            Action::Guard { .. } => unreachable!("the parser keeps guards inside lambdas"),
        }
        self.finish(&step.action, first..self.types.table.size()).map_err(|_| too_large().at(step.span))
    }

    /// `nodes` are those that arose in the statement.
    fn finish(&mut self, action: &Action, nodes: Range<u32>) -> Result<(), TooLarge> {
        match action {
            Action::Evaluate(lambda @ Term { kind: TermKind::Lambda(_), .. }) => {
                self.generalize_lambdas(&[self.types.type_of(lambda.id)], STATEMENT)?;
            }
            Action::Define(binding, _) if self.is_hoisted(*binding) => {
                self.group.undefined.remove(binding);
                self.group.lambdas.push(*binding);
            }
            Action::Define(binding, _) => self.close_lambdas(&[*binding], STATEMENT)?,
            Action::Bind(pattern, _) => {
                let bound = pattern.places().into_iter().filter(|target| !target.assigns).map(|target| target.binding);
                let (hoisted, plain): (Vec<_>, Vec<_>) = bound.partition(|&binding| self.is_hoisted(binding));
                plain.into_iter().try_for_each(|binding| self.close_value(binding, STATEMENT))?;
                for &binding in &hoisted {
                    self.group.undefined.remove(&binding);
                    self.expose(self.types.scheme(binding).body, GROUP)?;
                }
                if hoisted.is_empty() {
                    self.apply_defaults(nodes)
                } else {
                    self.group.to_default.push(nodes)
                }
                self.group.values.extend(hoisted);
            }
            Action::Evaluate(_) | Action::Guard { .. } => self.apply_defaults(nodes),
        }
        if self.group.undefined.is_empty() { self.close_group() } else { Ok(()) }
    }

    fn is_hoisted(&self, binding: BindingId) -> bool {
        self.scopes[binding].kind == BindingKind::Hoisted
    }

    fn close_group(&mut self) -> Result<(), TooLarge> {
        let Group { lambdas, values, to_default, .. } = std::mem::take(&mut self.group);
        // Values first: a variable that one of them holds must not be generalized by a lambda that reads it.
        values.into_iter().try_for_each(|binding| self.close_value(binding, GROUP))?;
        self.close_lambdas(&lambdas, GROUP)?;
        to_default.into_iter().for_each(|nodes| self.apply_defaults(nodes));
        Ok(())
    }

    fn close_lambdas(&mut self, bindings: &[BindingId], level: Level) -> Result<(), TooLarge> {
        let types: Vec<_> = bindings.iter().map(|&binding| self.types.scheme(binding).body).collect();
        for (&binding, scheme) in bindings.iter().zip(self.generalize_lambdas(&types, level)?) {
            self.expose(scheme.body, SETTLED)?;
            self.set_scheme(binding, scheme);
        }
        Ok(())
    }

    /// No caller can choose a variable that only the result has, if it can be only Int or nothing at all.
    fn generalize_lambdas(&mut self, types: &[TypeId], level: Level) -> Result<Vec<Scheme>, TooLarge> {
        let table = &mut self.types.table;
        let mut in_arguments = HashSet::new();
        for argument in types.iter().flat_map(|&ty| table.uncurry(ty).0) {
            in_arguments.extend(table.variables_in(argument)?.into_iter().map(|(id, _)| id));
        }
        for &ty in types {
            for (id, variable) in table.variables_in(table.uncurry(ty).1)? {
                if variable.level < level || in_arguments.contains(&id) {
                    continue;
                }
                if variable.classes == Classes::ANY {
                    table.set(id, Node::Variable(Variable { never: true, ..variable }));
                } else if variable.classes == Classes::NUM.with(Classes::TRUTHY) {
                    let int = table.build(Head::Int, &[]);
                    table.set(id, Node::Link(int));
                }
            }
        }
        types.iter().map(|&ty| self.generalize(ty, level, |_, _| true)).collect()
    }

    /// Of a value's variables only `Never` is quantified, and the conditions of an unprefixed one.
    fn close_value(&mut self, binding: BindingId, level: Level) -> Result<(), TooLarge> {
        let body = self.types.scheme(binding).body;
        self.types.table.walk(body, &mut |_| {})?;
        let mut conditions = HashSet::new();
        if !self.is_hoisted(binding) {
            self.find_conditions(body, &mut conditions);
        }
        let is_fixed = !self.scopes[binding].name.is_mutable();
        let scheme =
            self.generalize(body, level, |id, variable| is_fixed && (variable.never || conditions.contains(&id)))?;
        self.set_scheme(binding, scheme);
        self.expose(body, SETTLED)
    }

    fn find_conditions(&self, ty: TypeId, found: &mut HashSet<TypeId>) {
        let table = &self.types.table;
        if table.variable(ty).is_some_and(|variable| variable.classes == Classes::TRUTHY) {
            found.insert(table.find(ty));
        } else if let Some(Head::Tuple | Head::Box) = table.head(ty) {
            table.parts(ty).iter().for_each(|&part| self.find_conditions(part, found));
        }
    }

    /// Records that a binding at `level` can see the type's free variables.
    fn expose(&mut self, ty: TypeId, level: Level) -> Result<(), TooLarge> {
        let table = &mut self.types.table;
        let free = table.variables_in(ty)?.into_iter().filter(|(_, variable)| variable.level != QUANTIFIED);
        free.for_each(|(id, _)| table.expose(id, level));
        Ok(())
    }

    fn apply_defaults(&mut self, nodes: Range<u32>) {
        let table = &mut self.types.table;
        for id in nodes {
            let root = table.find(TypeId(id));
            let open = table.variable(root).filter(|variable| variable.level != QUANTIFIED);
            if let Some(head) = open.and_then(|variable| variable.classes.default_type()) {
                let default = table.build(head, &[]);
                table.set(root, Node::Link(default));
            }
        }
    }
}
