//! Expressions and applications.
//!
//! Whatever is rare is kept out of line, so that the native frames between one call and the next stay small.

use std::cell::RefCell;
use std::mem::take;

use xtl_runtime::{Builtin, Callee, Entry, Error, Function, Result, Value};

use super::{Evaluator, Frame};
use crate::core::ir::{Expr, ExprKind, GlobalId, Variable};

/// An application that calls a first-order built-in by name with all its arguments.
pub(super) struct Primitive<'e> {
    builtin: Builtin,
    left: Option<&'e Expr>,
    right: &'e Expr,
}

impl<'e> Primitive<'e> {
    #[inline]
    pub(super) fn of(expr: &'e Expr) -> Option<Self> {
        let ExprKind::Apply { function, left, right } = &expr.kind else { return None };
        let ExprKind::Builtin { builtin, .. } = function.kind else { return None };
        let saturated = builtin.arity() == 1 + usize::from(left.is_some());
        let needs_only_arguments = !matches!(builtin.entry(), Entry::Higher(_) | Entry::Typed(_) | Entry::Special);
        (saturated && needs_only_arguments).then_some(Self { builtin, left: left.as_deref(), right })
    }
}

impl Evaluator<'_> {
    #[inline(always)]
    pub(super) fn eval(&mut self, frame: &Frame, expr: &Expr) -> Result<Value> {
        match &expr.kind {
            ExprKind::Constant(value) => Ok(value.clone()),
            ExprKind::Read(Variable::Local(slot)) => Ok(self.stack[frame.base + slot.0 as usize].clone()),
            ExprKind::Move(slot) => Ok(take(&mut self.stack[frame.base + slot.0 as usize])),
            ExprKind::Apply { .. } => self.eval_application(frame, expr),
            _ => self.eval_other(frame, expr),
        }
    }

    #[inline(never)]
    fn eval_application(&mut self, frame: &Frame, expr: &Expr) -> Result<Value> {
        let Some(Primitive { builtin, left, right }) = Primitive::of(expr) else {
            let mark = self.stack.len();
            let function = self.gather(frame, expr)?;
            return self.call(function, mark, expr.span);
        };
        let right = self.eval(frame, right)?;
        match left {
            None => self.primitive(builtin, &mut [right]),
            Some(left) => {
                let left = self.eval(frame, left)?;
                self.primitive(builtin, &mut [left, right])
            }
        }
        .map_err(|error| error.at(expr.span))
    }

    #[inline(never)]
    fn primitive(&mut self, builtin: Builtin, args: &mut [Value]) -> Result<Value> {
        builtin.call(self, false, args)
    }

    /// Does all of an application but its call: gives the function, and pushes the arguments. Those of inner
    /// applications that leave it waiting for more are pushed too, so no partial application is built for them.
    #[inline(never)]
    pub(super) fn gather(&mut self, frame: &Frame, expr: &Expr) -> Result<Function> {
        let ExprKind::Apply { function: head, left, right } = &expr.kind else {
            return self.eval(frame, expr)?.into_function();
        };
        let mark = self.stack.len();
        let mut function = self.gather(frame, head).map_err(|error| error.at(expr.span))?;
        if self.stack.len() - mark >= self.missing_args(&function) {
            function = self.call(function, mark, head.span)?.into_function().map_err(|error| error.at(expr.span))?;
        }
        let params = self.waiting_params(&function).get(self.stack.len() - mark..).unwrap_or_default();
        let is_lazy = |index: usize| params.get(index).is_some_and(|param| param.lazy);
        let right = if is_lazy(left.is_some().into()) { self.delay(frame, right) } else { self.eval(frame, right) }?;
        if let Some(left) = left {
            let left = if is_lazy(0) { self.delay(frame, left) } else { self.eval(frame, left) }?;
            self.stack.push(left);
        }
        self.stack.push(right);
        Ok(function)
    }

    #[inline(never)]
    fn eval_other(&mut self, frame: &Frame, expr: &Expr) -> Result<Value> {
        match &expr.kind {
            ExprKind::Read(variable) => Ok(self.read(frame, *variable)),
            ExprKind::Global(global) => self.global(*global),
            ExprKind::Force(variable) => self.force(self.read(frame, *variable)),
            ExprKind::ReadCell(variable) => Ok(cell(&self.read(frame, *variable)).borrow().clone()),
            ExprKind::NewCell(value) | ExprKind::WriteCell(_, value) | ExprKind::WriteGlobal(_, value) => {
                let value = self.eval(frame, value)?;
                Ok(self.assign(frame, expr, value))
            }
            ExprKind::Tuple(parts) => self.tuple(frame, parts),
            _ => self.function_value(frame, expr),
        }
        .map_err(|error| error.at(expr.span))
    }

    pub(super) fn read(&self, frame: &Frame, variable: Variable) -> Value {
        match variable {
            Variable::Local(slot) => self.stack[frame.base + slot.0 as usize].clone(),
            Variable::Captured(index) => frame.captures[index as usize].clone(),
            Variable::Itself => match frame.closure.expect("only a lambda can name itself") {
                closure if closure.args.is_empty() => closure.clone().into(),
                partial => Function::new(partial.callee.clone()).into(),
            },
        }
    }

    #[inline]
    fn global(&self, global: GlobalId) -> Result<Value> {
        #[cold]
        fn undefined(name: &str) -> Error {
            Error::new("undefined-name", format!("`{name}` is used before its definition has run"))
        }
        let index = global.0 as usize;
        self.world.globals[index].clone().ok_or_else(|| undefined(&self.world.program.globals[index].name))
    }

    /// Finishes an assignment whose value is at hand.
    #[inline(never)]
    pub(super) fn assign(&mut self, frame: &Frame, assignment: &Expr, value: Value) -> Value {
        match assignment.kind {
            ExprKind::WriteCell(variable, _) => drop(cell(&self.read(frame, variable)).replace(value.clone())),
            ExprKind::WriteGlobal(global, _) => self.world.globals[global.0 as usize] = Some(value.clone()),
            _ => return Value::cell(value),
        }
        value
    }

    #[inline(never)]
    fn tuple(&mut self, frame: &Frame, parts: &[Expr]) -> Result<Value> {
        let mark = self.stack.len();
        for part in parts.iter().rev() {
            let value = self.eval(frame, part)?;
            self.stack.push(value);
        }
        Value::tuple(self.stack.drain(mark..).rev())
    }

    #[inline(never)]
    fn function_value(&mut self, frame: &Frame, expr: &Expr) -> Result<Value> {
        let callee = match &expr.kind {
            // A system value, such as `[]TS`, is read afresh at each use.
            ExprKind::Builtin { builtin, .. } if builtin.arity() == 0 => return self.primitive(*builtin, &mut []),
            ExprKind::Builtin { builtin, float } => Callee::Builtin { builtin: *builtin, float: *float },
            ExprKind::Closure(id) => {
                let captures = self.world.program.functions[id.0 as usize].captures.iter();
                Callee::Closure { code: id.0, captures: captures.map(|&variable| self.read(frame, variable)).collect() }
            }
            ExprKind::Subscript { function, axes, arity } => {
                let function = self.eval(frame, function)?.into_function()?;
                Callee::Subscript { function, axes: axes.clone(), arity: *arity }
            }
            _ => unreachable!("every other expression has been evaluated"),
        };
        Ok(Function::new(callee).into())
    }
}

fn cell(variable: &Value) -> &RefCell<Value> {
    let Value::Cell(cell) = variable else { unreachable!("a mutable variable holds a cell") };
    cell
}
