//! Calls: partial application, the bodies of lambdas, tail calls, and the offers made to the hook.

use std::mem::{replace, take};

use xtl_runtime::system::Host;
use xtl_runtime::{Builtin, Callee, Context, Entry, Error, Function, Result, Span, Value};

use super::expression::primitive_of;
use super::hook::Offer;
use super::stack::has_room;
use super::{Evaluator, Frame, destructure};
use crate::core::ir::{self, Expr, ExprKind, FunctionId, Param, Pattern, Slot, Statement};

type Arguments = smallvec::SmallVec<[Value; 4]>;

/// How a lambda's body ends.
enum Exit {
    Value(Value),
    /// Its frame has given way to the arguments of this call.
    TailCall(Function, Span),
}

impl<'a> Evaluator<'a> {
    fn lambda(&self, code: u32) -> &'a ir::Function {
        &self.world.program.functions[code as usize]
    }

    #[inline]
    pub(super) fn missing_args(&self, function: &Function) -> usize {
        match function.callee {
            Callee::Closure { .. } => self.waiting_params(function).len(),
            _ => function.missing_args(self),
        }
    }

    /// The parameters of a closure that have no argument yet.
    #[inline]
    pub(super) fn waiting_params(&self, function: &Function) -> &'a [Param] {
        match function.callee {
            Callee::Closure { code, .. } => &self.lambda(code).params[function.args.len()..],
            _ => &[],
        }
    }

    /// Supplies the values above `mark` in the stack to `function`, and takes them off. Makes every tail call
    /// that this leads to.
    #[inline(never)]
    pub(super) fn call(&mut self, mut function: Function, mark: usize, mut span: Span) -> Result<Value> {
        if !has_room() {
            return self.call_on_new_segment(function, mark, span);
        }
        let depth = self.depth;
        self.world.profile.iter_mut().for_each(|profile| profile.remember_caller());
        let mut result = loop {
            let (supplied, missing) = (self.stack.len() - mark, self.missing_args(&function));
            let exit = if supplied < missing {
                break Ok(self.partial(function, mark));
            } else if supplied > missing {
                self.call_without_last(function, mark, span)
            } else if let Callee::Closure { .. } = function.callee {
                self.depth = depth + 1;
                self.activate(function, mark)
            } else {
                break self.call_builtin(function, mark, span);
            };
            match exit {
                Ok(Exit::TailCall(next, at)) => (function, span) = (next, at),
                Ok(Exit::Value(value)) => break Ok(value),
                Err(error) => break Err(error),
            }
        };
        if let Err(error) = &mut result {
            error.span.get_or_insert(span);
        }
        self.depth = depth;
        self.stack.truncate(mark);
        if self.world.profile.is_some() {
            self.world.return_to_caller();
        }
        result
    }

    #[cold]
    #[inline(never)]
    fn call_on_new_segment(&mut self, function: Function, mark: usize, span: Span) -> Result<Value> {
        let result = self.on_new_segment(|this| this.call(function, mark, span));
        self.stack.truncate(mark);
        result.map_err(|error| error.at(span))
    }

    #[inline(never)]
    fn partial(&mut self, function: Function, mark: usize) -> Value {
        self.stack.drain(mark..).fold(function, Function::with_arg).into()
    }

    /// The result of the call is the function that is to receive the last argument.
    #[inline(never)]
    fn call_without_last(&mut self, function: Function, mark: usize, span: Span) -> Result<Exit> {
        let last = self.stack.pop();
        let next = self.call(function, mark, span)?.into_function()?;
        self.stack.extend(last);
        Ok(Exit::TailCall(next, span))
    }

    #[inline(never)]
    fn call_builtin(&mut self, mut function: Function, mark: usize, span: Span) -> Result<Value> {
        self.poll_interrupt()?;
        if let Some(value) = self.offer_builtin(&function, mark, span) {
            return Ok(value);
        }
        let mut args = Arguments::new();
        self.pop_args(&mut function, mark, &mut args);
        let outer = replace(&mut self.application, span);
        let result = match function.callee {
            Callee::Builtin { builtin, float } if let Entry::Higher(run) = builtin.entry() => {
                run(self, &mut args, float)
            }
            ref callee => self.call_operand(callee, &mut args),
        };
        self.application = outer;
        result
    }

    #[inline(never)]
    fn pop_args(&mut self, function: &mut Function, mark: usize, args: &mut Arguments) {
        args.extend(function.take_args());
        args.extend(self.stack.drain(mark..));
    }

    #[inline(never)]
    fn offer_builtin(&mut self, function: &Function, mark: usize, span: Span) -> Option<Value> {
        let (hook, cx) = self.world.hook_and_context()?;
        match function.callee {
            Callee::Builtin { builtin, .. } if !matches!(builtin.entry(), Entry::Higher(_)) => None,
            _ => hook.builtin(cx, &function.clone().into(), &self.stack[mark..], span),
        }
    }

    /// Runs the body of a closure whose last arguments are on the stack.
    #[inline(never)]
    fn activate(&mut self, mut closure: Function, mark: usize) -> Result<Exit> {
        self.check_depth()?;
        self.poll_memory()?;
        self.poll_interrupt()?;
        if !closure.args.is_empty() {
            self.push_earlier_args(&mut closure, mark);
        }
        let Callee::Closure { code, captures } = &closure.callee else { unreachable!("only a closure has a body") };
        let (id, lambda) = (FunctionId(*code), self.lambda(*code));
        let piecewise = match self.offer_call(id, captures, mark) {
            Offer::Done(value) => return Ok(Exit::Value(value)),
            Offer::Declined => false,
            Offer::Piecewise => true,
        };
        let frame = &Frame { base: mark, closure: Some(&closure), captures };
        self.bind_params(lambda, mark)?;

        let mut result = lambda.result.as_ref();
        for statement in &lambda.body {
            let (Statement::Bind(_, expr) | Statement::Guard { condition: expr, .. }) = statement;
            self.attribute(Some(id), expr.span);
            let value = if piecewise { self.eval_piece(frame, id, expr) } else { self.eval(frame, expr) }?;
            match statement {
                Statement::Bind(pattern, _) => self.bind(frame.base, pattern, value).map_err(|e| e.at(expr.span))?,
                Statement::Guard { result: chosen, span, .. } => {
                    if value.as_bool().map_err(|error| error.at(*span))? {
                        result = Some(chosen);
                        break;
                    }
                }
            }
        }

        let result = result.ok_or_else(|| no_guard_matched(lambda))?;
        self.attribute(Some(id), result.span);
        if !is_call(result) {
            let value = if piecewise { self.eval_piece(frame, id, result) } else { self.eval(frame, result) };
            return value.map(Exit::Value);
        }
        if piecewise && let Some(value) = self.offer_expression(frame, id, result) {
            return Ok(Exit::Value(value));
        }
        let top = self.stack.len();
        let next = self.gather(frame, result)?;
        self.drop_frame(mark, top);
        Ok(Exit::TailCall(next, result.span))
    }

    #[inline(never)]
    fn push_earlier_args(&mut self, closure: &mut Function, mark: usize) {
        let last_args = self.stack.len() - mark;
        self.stack.extend(closure.take_args());
        self.stack[mark..].rotate_left(last_args);
    }

    /// Turns the arguments into a frame. Most are in their slots already.
    #[inline(never)]
    fn bind_params(&mut self, lambda: &ir::Function, mark: usize) -> Result<()> {
        let is_in_slot = |param: &Param, slot| matches!(param.pattern, Pattern::Bind(bound) if bound == Slot(slot));
        let placed = lambda.params.iter().zip(0..).take_while(|&(param, slot)| is_in_slot(param, slot)).count();
        if placed < lambda.params.len() {
            return self.bind_displaced_params(lambda, mark, placed);
        }
        self.push_slots(lambda.frame_size - placed)
    }

    #[inline(never)]
    fn bind_displaced_params(&mut self, lambda: &ir::Function, mark: usize, placed: usize) -> Result<()> {
        let mut args: Arguments = self.stack.drain(mark + placed..).collect();
        self.push_slots(lambda.frame_size - placed)?;
        let mut pairs = lambda.params[placed..].iter().zip(&mut args);
        pairs.try_for_each(|(param, arg)| self.bind(mark, &param.pattern, take(arg)))
    }

    #[inline]
    fn bind(&mut self, base: usize, pattern: &Pattern<Slot>, value: Value) -> Result<()> {
        destructure(pattern, value, &mut |slot, part| self.stack[base + slot.0 as usize] = part)
    }

    /// Moves the values above `top` down to `mark`.
    #[inline]
    fn drop_frame(&mut self, mark: usize, top: usize) {
        let kept = self.stack.len() - top;
        (0..kept).for_each(|index| self.stack.swap(mark + index, top + index));
        self.stack.truncate(mark + kept);
    }

    #[inline]
    fn offer_call(&mut self, id: FunctionId, captures: &[Value], mark: usize) -> Offer {
        if self.world.profile.is_some() {
            self.count_call(id);
        }
        match self.world.hook_and_context() {
            Some((hook, cx)) => hook.call(cx, id, captures, &self.stack[mark..]),
            None => Offer::Declined,
        }
    }

    #[cold]
    fn count_call(&mut self, id: FunctionId) {
        self.attribute(Some(id), self.lambda(id.0).span);
        self.world.profile.iter_mut().for_each(|profile| profile.count_call(id));
    }

    /// Evaluates a statement's expression, unless the hook does.
    #[inline(never)]
    fn eval_piece(&mut self, frame: &Frame, id: FunctionId, expr: &Expr) -> Result<Value> {
        if let ExprKind::NewCell(value) | ExprKind::WriteCell(_, value) | ExprKind::WriteGlobal(_, value) = &expr.kind {
            let value = self.eval_piece(frame, id, value)?;
            return Ok(self.assign(frame, expr, value));
        }
        self.offer_expression(frame, id, expr).map_or_else(|| self.eval(frame, expr), Ok)
    }

    #[inline(never)]
    fn offer_expression(&mut self, frame: &Frame, id: FunctionId, expr: &Expr) -> Option<Value> {
        let (hook, cx) = self.world.hook_and_context()?;
        hook.expression(cx, id, expr, &self.stack[frame.base..], frame.captures)
    }
}

/// Whether an expression goes through `call`, so that as a result it is a tail call.
#[inline]
fn is_call(expr: &Expr) -> bool {
    let ExprKind::Apply { function, left, .. } = &expr.kind else { return false };
    primitive_of(function, left.as_deref()).is_none()
}

#[cold]
fn no_guard_matched(lambda: &ir::Function) -> Error {
    let last_guard = lambda.body.iter().rev().find_map(|statement| match statement {
        Statement::Guard { span, .. } => Some(*span),
        Statement::Bind(..) => None,
    });
    Error::new("no-guard-matched", "no guard of this function holds")
        .with_note("an expression after the last guard would be the result for every other case")
        .at(last_guard.unwrap_or(lambda.span))
}

impl Context for Evaluator<'_> {
    fn host(&mut self) -> &mut Host {
        self.world.host
    }

    fn apply_closure(&mut self, closure: &Function, arg: Value) -> Result<Value> {
        let mark = self.stack.len();
        self.stack.push(arg);
        self.call(closure.clone(), mark, self.application)
    }

    fn apply_closure2(&mut self, closure: &Function, left: Value, right: Value) -> Result<Value> {
        let mark = self.stack.len();
        self.stack.push(left);
        self.stack.push(right);
        self.call(closure.clone(), mark, self.application)
    }

    fn poll_interrupt(&mut self) -> Result<()> {
        self.poll_memory()?;
        Evaluator::poll_interrupt(self)
    }

    fn closure_arity(&self, code: u32) -> usize {
        self.lambda(code).params.len()
    }

    #[inline(never)]
    fn call_operand(&mut self, callee: &Callee, args: &mut [Value]) -> Result<Value> {
        if has_room() { callee.call(self, args) } else { self.on_new_segment(|this| this.call_operand(callee, args)) }
    }

    fn call_special(&mut self, builtin: Builtin, args: &mut [Value]) -> Result<Value> {
        self.special(builtin, args)
    }

    fn as_dyn(&mut self) -> &mut dyn Context {
        self
    }
}
