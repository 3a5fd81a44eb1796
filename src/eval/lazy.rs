//! Arguments for lazy parameters.

use std::any::Any;
use std::cell::RefCell;
use std::rc::Rc;

use xtl_runtime::{Callee, Lazy, Result, Value, fail};

use super::stack::has_room;
use super::{Evaluator, Frame};
use crate::core::ir::{Expr, ExprKind, Program, Slot, Variable};

struct Thunk(RefCell<State>);

enum State {
    Waiting(Box<Delayed>),
    Running,
    Known(Value),
}

/// An expression, and as much of its scope as it reads.
struct Delayed {
    expr: Rc<Expr>,
    /// The running closure, if the expression needs it.
    closure: Option<Value>,
    locals: Vec<(Slot, Value)>,
}

impl Lazy for Thunk {
    fn each_value(&self, visit: &mut dyn FnMut(&Value)) {
        match &*self.0.borrow() {
            State::Waiting(delayed) => {
                delayed.locals.iter().map(|(_, value)| value).chain(&delayed.closure).for_each(visit)
            }
            State::Running => {}
            State::Known(value) => visit(value),
        }
    }

    fn empty(&self) {
        self.0.replace(State::Known(Value::Unit));
    }
}

impl Evaluator<'_> {
    #[inline(never)]
    pub(super) fn delay(&mut self, frame: &Frame, expr: &Rc<Expr>) -> Result<Value> {
        match expr.kind {
            ExprKind::Constant(_) | ExprKind::Read(_) | ExprKind::Move(_) => return self.eval(frame, expr),
            // Handed on as it is, so that a loop does not build a chain.
            ExprKind::Force(variable) => return Ok(self.read(frame, variable)),
            _ => {}
        }
        let mut delayed = Delayed { expr: Rc::clone(expr), closure: None, locals: Vec::new() };
        each_variable(self.world.program, expr, &mut |variable| match variable {
            Variable::Local(slot) => delayed.locals.push((slot, self.read(frame, variable))),
            Variable::Captured(_) | Variable::Itself => delayed.closure = frame.closure.cloned().map(Value::from),
        });
        Ok(Value::thunk(Thunk(RefCell::new(State::Waiting(Box::new(delayed))))))
    }

    #[inline(never)]
    pub(super) fn force(&mut self, argument: Value) -> Result<Value> {
        let Value::Thunk(thunk) = &argument else { return Ok(argument) };
        let Thunk(state) = <dyn Any>::downcast_ref(thunk.as_ref()).expect("only the evaluator makes thunks");
        let value = match state.replace(State::Running) {
            State::Running => fail!("infinite-recursion", "this lazy argument needs its own value"),
            State::Known(value) => value,
            State::Waiting(delayed) => {
                let result = self.eval_delayed(&delayed);
                let value = result.inspect_err(|_| drop(state.replace(State::Waiting(delayed))))?;
                self.world.note_change(&argument, &value);
                value
            }
        };
        state.replace(State::Known(value.clone()));
        Ok(value)
    }

    fn eval_delayed(&mut self, delayed: &Delayed) -> Result<Value> {
        if !has_room() {
            return self.on_new_segment(|this| this.eval_delayed(delayed));
        }
        self.check_depth()?;
        let base = self.stack.len();
        self.push_slots(delayed.locals.iter().map(|(slot, _)| slot.0 as usize + 1).max().unwrap_or(0))?;
        for (slot, value) in &delayed.locals {
            self.stack[base + slot.0 as usize] = value.clone();
        }
        let closure = delayed.closure.as_ref().map(Value::as_function).transpose()?;
        let captures = match closure.map(|closure| &closure.callee) {
            Some(Callee::Closure { captures, .. }) => &captures[..],
            _ => &[],
        };
        self.depth += 1;
        let result = self.eval(&Frame { base, closure, captures }, &delayed.expr);
        self.depth -= 1;
        self.stack.truncate(base);
        result
    }
}

fn each_variable(program: &Program, expr: &Expr, visit: &mut impl FnMut(Variable)) {
    match &expr.kind {
        ExprKind::Constant(_) | ExprKind::Global(_) | ExprKind::Builtin { .. } => {}
        ExprKind::Read(variable) | ExprKind::Force(variable) | ExprKind::ReadCell(variable) => visit(*variable),
        ExprKind::Move(slot) => visit(Variable::Local(*slot)),
        ExprKind::WriteCell(variable, value) => {
            visit(*variable);
            each_variable(program, value, visit);
        }
        ExprKind::NewCell(inner) | ExprKind::WriteGlobal(_, inner) | ExprKind::Subscript { function: inner, .. } => {
            each_variable(program, inner, visit);
        }
        ExprKind::Closure(id) => program.functions[id.0 as usize].captures.iter().copied().for_each(visit),
        ExprKind::Apply { function, left, right } => {
            for part in [&**function, right].into_iter().chain(left.as_deref()) {
                each_variable(program, part, visit);
            }
        }
        ExprKind::Tuple(parts) => parts.iter().for_each(|part| each_variable(program, part, visit)),
    }
}
