//! Lambdas: their frames, captures, parameters and statements.

use std::collections::HashMap;
use std::rc::Rc;

use xtl_runtime::{Span, Value};

use super::{BindingCopy, Lowered, Lowering};
use crate::core::ir::{self, Expr, ExprKind, Function, FunctionId, Pattern, Slot, Statement, Variable};
use crate::core::moves::mark_moves;
use crate::scope::term::{Action, BindingId, Lambda, Step, Target, Term, TermKind};
use crate::syntax::tree::Param;
use crate::types::Floats;

#[derive(Default)]
pub(super) struct Frame {
    /// The local definition of which this is the code.
    itself: Option<BindingId>,
    variables: HashMap<BindingCopy, Variable>,
    /// For each local definition passed so far, the copies that have been asked for.
    requested: HashMap<BindingId, Vec<(Floats, Slot)>>,
    captures: Vec<Variable>,
    size: u32,
}

impl Frame {
    fn slot(&mut self) -> Slot {
        self.size += 1;
        Slot(self.size - 1)
    }

    fn slot_for(&mut self, copy: BindingCopy) -> Slot {
        let slot = self.slot();
        self.variables.insert(copy, Variable::Local(slot));
        slot
    }

    /// `None` if the frame would have to capture it.
    fn find(&mut self, copy: &BindingCopy) -> Option<Variable> {
        if self.itself == Some(copy.0) {
            return Some(Variable::Itself);
        }
        if !self.variables.contains_key(copy) && self.requested.contains_key(&copy.0) {
            let slot = self.slot_for(copy.clone());
            self.requested.entry(copy.0).or_default().push((copy.1.clone(), slot));
        }
        self.variables.get(copy).copied()
    }
}

impl Lowering<'_> {
    fn frame(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("only a lambda has locals")
    }

    /// How the innermost function reaches a local, which every function on the way then captures.
    pub(super) fn local(&mut self, copy: &BindingCopy, span: Span) -> Lowered<Variable> {
        let found = self.frames.iter_mut().enumerate().rev().find_map(|(at, frame)| Some((at, frame.find(copy)?)));
        let (holder, mut variable) = found.expect("a local is bound before it is read");
        for frame in &mut self.frames[holder + 1..] {
            frame.captures.push(variable);
            variable = Variable::Captured(frame.captures.len() as u32 - 1);
            frame.variables.insert(copy.clone(), variable);
        }
        self.spend(self.frames.len() - holder - 1, span)?;
        Ok(variable)
    }

    pub(super) fn closure(&mut self, lambda: &Lambda, bound_to: Option<BindingId>, span: Span) -> Lowered<Expr> {
        let (mut params, mut innermost) = (Vec::from_iter(&lambda.params), lambda);
        while let ([], Some(Term { kind: TermKind::Lambda(inner), .. })) =
            (&innermost.body[..], innermost.result.as_deref())
        {
            params.extend(&inner.params);
            innermost = inner;
        }
        self.function(&params, innermost, bound_to, span)
    }

    fn function(
        &mut self,
        params: &[&Param<Target>],
        lambda: &Lambda,
        bound_to: Option<BindingId>,
        span: Span,
    ) -> Lowered<Expr> {
        let (own, later) = params.split_at(self.params_in_one_call(params));
        self.spend(own.len() + lambda.body.len(), span)?;
        let itself = bound_to.filter(|&binding| self.scopes[binding].arity.is_some());
        self.frames.push(Frame { itself, ..Frame::default() });
        let mut body = Vec::new();
        let mut param = |param: &&Param<Target>| {
            Ok(ir::Param { pattern: self.receive(&param.pattern, param.lazy, &mut body, span)?, lazy: param.lazy })
        };
        let params = own.iter().map(&mut param).collect::<Lowered<_>>()?;
        let result = match later {
            [] => self.body(lambda, &mut body)?,
            _ => Some(self.function(later, lambda, None, span)?),
        };
        let Frame { captures, size, .. } = self.frames.pop().unwrap_or_default();
        let name = bound_to.map(|binding| self.scopes[binding].name.to_string());
        Ok(self.finish(Function { name, span, params, captures, frame_size: size as usize, body, result }))
    }

    /// Adds a function to the program, and gives its closure.
    pub(super) fn finish(&mut self, mut function: Function) -> Expr {
        let span = function.span;
        mark_moves(&mut function, self.program);
        self.program.functions.push(Rc::new(function));
        Expr { kind: ExprKind::Closure(FunctionId(self.program.functions.len() as u32 - 1)), span }
    }

    /// A mutable parameter is made when its argument arrives and is shared by every call of the partial
    /// application, so a function ends after one. A lazy parameter must stay with the one before it.
    fn params_in_one_call(&self, params: &[&Param<Target>]) -> usize {
        let is_mutable = |target: &&Target| self.scopes[target.binding].name.is_mutable();
        let ends = |[param, next]: &[&Param<Target>; 2]| param.pattern.places().iter().any(is_mutable) && !next.lazy;
        params.array_windows().position(ends).map_or(params.len(), |last| last + 1)
    }

    fn body(&mut self, lambda: &Lambda, body: &mut Vec<Statement>) -> Lowered<Option<Expr>> {
        // The statements of each step. Those of a definition are made last, once all its uses are known.
        let mut lowered = lambda.body.iter().map(|step| self.step(step)).collect::<Lowered<Vec<_>>>()?;
        let result = lambda.result.as_ref().map(|result| self.expr(result)).transpose()?;
        for (step, statements) in lambda.body.iter().zip(&mut lowered).rev() {
            let Action::Define(binding, definition) = &step.action else { continue };
            for (floats, slot) in self.frame().requested.remove(binding).unwrap_or_default() {
                let outer = self.floats.len();
                self.floats.extend(floats);
                statements.push(Statement::Bind(Pattern::Bind(slot), self.named(*binding, definition)?));
                self.floats.truncate(outer);
            }
        }
        body.extend(lowered.into_iter().flatten());
        Ok(result)
    }

    fn step(&mut self, Step { action, span }: &Step) -> Lowered<Vec<Statement>> {
        Ok(match action {
            Action::Evaluate(value) => vec![Statement::Bind(Pattern::Ignore, self.expr(value)?)],
            Action::Bind(Pattern::Bind(target), value) if self.scopes[target.binding].name.is_mutable() => {
                self.mutable_binding(*target, value)?
            }
            Action::Bind(pattern, value) => {
                let (value, mut stores) = (self.bound_value(pattern, value)?, Vec::new());
                let received = Statement::Bind(self.receive(pattern, false, &mut stores, *span)?, value);
                [received].into_iter().chain(stores).collect()
            }
            Action::Define(binding, _) => {
                self.frame().requested.insert(*binding, Vec::new());
                Vec::new()
            }
            Action::Guard { condition, result } => {
                vec![Statement::Guard { condition: self.expr(condition)?, result: self.expr(result)?, span: *span }]
            }
        })
    }

    fn mutable_binding(&mut self, mut target: Target, value: &Term) -> Lowered<Vec<Statement>> {
        let mut statements = Vec::new();
        if !target.assigns && matches!(value.kind, TermKind::Lambda(_)) {
            // The lambda sees the variable, which must therefore exist first.
            statements.push(self.store(target, Expr { kind: ExprKind::Constant(Value::Unit), span: value.span })?);
            target.assigns = true;
        }
        let value = self.named(target.binding, value)?;
        statements.push(self.store(target, value)?);
        Ok(statements)
    }

    /// Gives each name a slot. A mutable one passes through its slot, by a statement added to `stores`.
    fn receive(
        &mut self,
        pattern: &Pattern<Target>,
        lazy: bool,
        stores: &mut Vec<Statement>,
        span: Span,
    ) -> Lowered<Pattern<Slot>> {
        pattern.try_map(&mut |&target| {
            self.spend(1, span)?;
            if !self.scopes[target.binding].name.is_mutable() {
                return Ok(self.frame().slot_for((target.binding, Floats::new())));
            }
            let slot = self.frame().slot();
            let read = if lazy { ExprKind::Force } else { ExprKind::Read };
            stores.push(self.store(target, Expr { kind: read(Variable::Local(slot)), span })?);
            Ok(slot)
        })
    }

    /// Creates or assigns a mutable variable.
    fn store(&mut self, Target { binding, assigns }: Target, value: Expr) -> Lowered<Statement> {
        let value = if self.scopes[binding].is_lazy() { self.suspended(value, !assigns) } else { value };
        let (copy, span, value) = ((binding, Floats::new()), value.span, Box::new(value));
        let (pattern, kind) = if self.scopes[binding].is_global() {
            (Pattern::Ignore, ExprKind::WriteGlobal(self.global(copy), value))
        } else if assigns {
            (Pattern::Ignore, ExprKind::WriteCell(self.local(&copy, span)?, value))
        } else {
            self.note_storage(binding);
            (Pattern::Bind(self.frame().slot_for(copy)), ExprKind::NewCell(value))
        };
        Ok(Statement::Bind(pattern, Expr { kind, span }))
    }
}
