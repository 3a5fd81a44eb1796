//! Calls: partial application, the bodies of lambdas, tail calls, and the offers made to the hook.

use std::mem::{replace, take};

use xtl_runtime::system::Host;
use xtl_runtime::{Builtin, Callee, Context, Entry, Error, Function, Result, Span, Value};

use super::expression::Primitive;
use super::hook::Offer;
use super::{Evaluator, Frame, destructure};
use crate::core::ir::{self, Expr, ExprKind, FunctionId, Param, Pattern, Slot, Statement};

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

    /// Supplies the values above `mark` in the stack to `function`, and takes them off.
    #[inline]
    pub(super) fn call(&mut self, function: Function, mark: usize, span: Span) -> Result<Value> {
        let result = if self.world.profile.is_some() {
            self.call_for_profile(function, mark, span)
        } else {
            self.nested(|this| this.call_to_the_end(function, mark, span))
        };
        self.stack.truncate(mark);
        result.map_err(|error| error.at(span))
    }

    #[cold]
    fn call_for_profile(&mut self, function: Function, mark: usize, span: Span) -> Result<Value> {
        let caller = self.world.profile.as_ref().and_then(|profile| profile.site());
        let result = self.nested(|this| this.call_to_the_end(function, mark, span));
        self.world.switch_site(caller);
        result
    }

    /// Makes a call, and every tail call that it leads to.
    #[inline(never)]
    fn call_to_the_end(&mut self, mut function: Function, mark: usize, mut span: Span) -> Result<Value> {
        loop {
            let (supplied, missing) = (self.stack.len() - mark, self.missing_args(&function));
            if supplied < missing {
                return Ok(self.partial(function, mark));
            }
            let exit = if supplied > missing {
                self.call_without_last(function, mark, span).map(|next| Exit::TailCall(next, span))
            } else if let Callee::Closure { .. } = function.callee {
                self.activate(function, mark)
            } else {
                return self.call_builtin(function, mark, span).map_err(|error| error.at(span));
            };
            match exit.map_err(|error| error.at(span))? {
                Exit::Value(value) => return Ok(value),
                Exit::TailCall(next, at) => (function, span) = (next, at),
            }
        }
    }

    #[inline(never)]
    fn partial(&mut self, function: Function, mark: usize) -> Value {
        self.stack.drain(mark..).fold(function, Function::with_arg).into()
    }

    /// Gives the function that is to receive the last argument, which stays on the stack.
    #[inline(never)]
    fn call_without_last(&mut self, function: Function, mark: usize, span: Span) -> Result<Function> {
        let last = self.stack.pop();
        let next = self.call(function, mark, span)?.into_function()?;
        self.stack.extend(last);
        Ok(next)
    }

    #[inline(never)]
    fn call_builtin(&mut self, mut function: Function, mark: usize, span: Span) -> Result<Value> {
        self.poll_interrupt()?;
        if let Some(value) = self.offer_builtin(&function, mark, span) {
            return Ok(value);
        }
        let mut args: smallvec::SmallVec<[Value; 4]> = function.take_args().into_iter().collect();
        args.extend(self.stack.drain(mark..));
        let outer = replace(&mut self.application, span);
        // Only the lambdas that a built-in calls count toward the limit.
        self.depth -= 1;
        let result = function.callee.call(self, &mut args);
        self.depth += 1;
        self.application = outer;
        result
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
    #[inline(always)]
    fn activate(&mut self, mut closure: Function, mark: usize) -> Result<Exit> {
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
        let frame = &Frame { base: self.stack.len(), closure: Some(&closure), captures };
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
        if !matches!(result.kind, ExprKind::Apply { .. }) || Primitive::of(result).is_some() {
            return if piecewise { self.eval_piece(frame, id, result) } else { self.eval(frame, result) }
                .map(Exit::Value);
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

    /// Makes a frame above the arguments, and moves them into it.
    #[inline(never)]
    fn bind_params(&mut self, lambda: &ir::Function, mark: usize) -> Result<()> {
        let base = self.stack.len();
        self.push_slots(lambda.frame_size)?;
        for (index, param) in lambda.params.iter().enumerate() {
            let arg = take(&mut self.stack[mark + index]);
            self.bind(base, &param.pattern, arg)?;
        }
        Ok(())
    }

    #[inline]
    fn bind(&mut self, base: usize, pattern: &Pattern<Slot>, value: Value) -> Result<()> {
        destructure(pattern, value, &mut |slot, part| self.stack[base + slot.0 as usize] = part)
    }

    #[inline(never)]
    fn drop_frame(&mut self, mark: usize, top: usize) {
        self.stack.drain(mark..top);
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
        self.stack.extend([left, right]);
        self.call(closure.clone(), mark, self.application)
    }

    fn poll_interrupt(&mut self) -> Result<()> {
        Evaluator::poll_interrupt(self)
    }

    fn closure_arity(&self, code: u32) -> usize {
        self.lambda(code).params.len()
    }

    fn call_operand(&mut self, callee: &Callee, args: &mut [Value]) -> Result<Value> {
        self.with_room(|this| callee.call(this, args))
    }

    fn call_special(&mut self, builtin: Builtin, args: &mut [Value]) -> Result<Value> {
        self.special(builtin, args)
    }

    fn as_dyn(&mut self) -> &mut dyn Context {
        self
    }
}
