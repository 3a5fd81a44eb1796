//! Expressions and applications.
//!
//! Whatever is rare is kept out of line, so that the native frames between one call and the next stay small.

use std::cell::RefCell;
use std::mem::take;

use xtl_runtime::{Builtin, Callee, Entry, Error, Function, Result, Span, Value, scalar};

use super::{Evaluator, Frame};
use crate::core::ir::{Expr, ExprKind, GlobalId, Variable};

/// The built-in that an application calls by name, if it gets all its arguments and needs nothing else.
#[inline(always)]
pub(super) fn primitive_of(function: &Expr, left: Option<&Expr>) -> Option<Builtin> {
    let ExprKind::Builtin { builtin, .. } = function.kind else { return None };
    let saturated = builtin.arity() == 1 + usize::from(left.is_some());
    (saturated && !matches!(builtin.entry(), Entry::Higher(_) | Entry::Typed(_) | Entry::Special)).then_some(builtin)
}

impl Evaluator<'_> {
    #[inline(always)]
    pub(super) fn eval(&mut self, frame: &Frame, expr: &Expr) -> Result<Value> {
        match &expr.kind {
            ExprKind::Constant(value) => Ok(copy(value)),
            ExprKind::Read(Variable::Local(slot)) => Ok(copy(&self.stack[frame.base + slot.0 as usize])),
            ExprKind::Move(slot) => Ok(take(&mut self.stack[frame.base + slot.0 as usize])),
            ExprKind::Apply { function, left, right } => match primitive_of(function, left.as_deref()) {
                Some(builtin) => self.eval_primitive(frame, builtin, left.as_deref(), right, expr.span),
                None => self.eval_call(frame, expr),
            },
            _ => self.eval_other(frame, expr),
        }
    }

    #[inline(never)]
    fn eval_call(&mut self, frame: &Frame, expr: &Expr) -> Result<Value> {
        let mark = self.stack.len();
        let function = self.gather(frame, expr)?;
        self.call(function, mark, expr.span)
    }

    #[inline(never)]
    fn eval_primitive(
        &mut self,
        frame: &Frame,
        builtin: Builtin,
        left: Option<&Expr>,
        right: &Expr,
        span: Span,
    ) -> Result<Value> {
        let right = self.eval(frame, right)?;
        let left = match left {
            Some(left) => self.eval(frame, left)?,
            None => Value::Unit,
        };
        self.primitive(builtin, left, right, span)
    }

    /// A built-in of one argument takes only `right`, and a system value neither.
    #[inline(never)]
    fn primitive(&mut self, builtin: Builtin, left: Value, right: Value, span: Span) -> Result<Value> {
        match builtin.entry() {
            Entry::Binary(op) => scalar::binary(op, left, right),
            _ => builtin.call(self, false, &mut [left, right][2 - builtin.arity()..]),
        }
        .map_err(|error| error.at(span))
    }

    /// Does all of an application but its call: gives the function, and pushes the arguments. Those of inner
    /// applications that leave it waiting for more are pushed too, so no partial application is built for them.
    #[inline(never)]
    pub(super) fn gather(&mut self, frame: &Frame, expr: &Expr) -> Result<Function> {
        let ExprKind::Apply { function: head, left, right } = &expr.kind else {
            unreachable!("this is an application")
        };
        let mark = self.stack.len();
        let function = match head.kind {
            ExprKind::Global(global)
                if let Some(Value::Function(function)) = &self.world.globals[global.0 as usize] =>
            {
                function.clone()
            }
            _ => self.gather_head(frame, head).map_err(|error| error.at(expr.span))?,
        };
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
    fn gather_head(&mut self, frame: &Frame, head: &Expr) -> Result<Function> {
        let ExprKind::Apply { .. } = head.kind else { return self.eval(frame, head)?.into_function() };
        let mark = self.stack.len();
        let function = self.gather(frame, head)?;
        let is_waiting = self.stack.len() - mark < self.missing_args(&function);
        if is_waiting { Ok(function) } else { self.call(function, mark, head.span)?.into_function() }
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
            ExprKind::WriteCell(variable, _) => {
                let variable = self.read(frame, variable);
                cell(&variable).replace(value.clone());
                self.world.note_change(&variable, &value);
            }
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
            ExprKind::Builtin { builtin, .. } if builtin.arity() == 0 => {
                return self.primitive(*builtin, Value::Unit, Value::Unit, expr.span);
            }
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

/// A clone, without a call for the commonest values.
#[inline(always)]
fn copy(value: &Value) -> Value {
    match *value {
        Value::Int(n) => Value::Int(n),
        Value::Float(x) => Value::Float(x),
        _ => value.clone(),
    }
}

fn cell(variable: &Value) -> &RefCell<Value> {
    let Value::Cell(cell) = variable else { unreachable!("a mutable variable holds a cell") };
    cell
}
