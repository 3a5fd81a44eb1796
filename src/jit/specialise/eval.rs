//! Walks the core in the language's order of evaluation.

use std::rc::Rc;

use xtl_runtime::{Span, Value};

use super::staged::{Staged, Thunk};
use super::{Out, Specialiser, Stop};
use crate::core::ir::{Expr, ExprKind, Function, GlobalId, Pattern, Statement, Variable};
use crate::jit::ir::{Effects, Head, Stmt};

#[derive(Clone, Default)]
pub struct Frame {
    pub slots: Vec<Option<Staged>>,
    /// The running closure, whose parts are its captures.
    pub closure: Option<Staged>,
}

/// The lowest inlined call on the stack of which an expression gives the result, if it is in tail position.
pub type Tail = Option<usize>;

/// The evaluator's time for one expression, in nanoseconds.
const EXPRESSION_NS: f64 = 6.0;

impl Specialiser<'_> {
    pub fn body(&mut self, function: &Function, from: usize, frame: &mut Frame, tail: Tail) -> Out<Staged> {
        for (place, statement) in function.body.iter().enumerate().skip(from) {
            match statement {
                Statement::Bind(pattern, expr) => {
                    let value = self.eval(expr, frame, None)?;
                    self.bind(pattern, value, &mut |slot, value| frame.slots[slot.0 as usize] = Some(value))?;
                }
                Statement::Guard { condition, result, span } => {
                    let condition = self.eval(condition, frame, None)?;
                    self.span = *span;
                    let condition = self.truth(&condition)?;
                    if self.b.constant(condition) != Some(0) {
                        return self.branch(condition, &mut |s, truth| match truth {
                            true => s.eval(result, frame, tail),
                            false => s.body(function, place + 1, frame, tail),
                        });
                    }
                }
            }
        }
        function.result.as_ref().map_or(self.fail(), |result| self.eval(result, frame, tail))
    }

    pub fn bind<P>(&mut self, pattern: &Pattern<P>, value: Staged, set: &mut impl FnMut(&P, Staged)) -> Out<()> {
        match (pattern, &value) {
            (Pattern::Bind(place), _) => set(place, value),
            (Pattern::Ignore, _) | (Pattern::Unit, Staged::Node(Head::Unit, _)) => {}
            (Pattern::Tuple(patterns), Staged::Node(Head::Tuple, parts)) if patterns.len() == parts.len() => {
                for (pattern, part) in patterns.iter().zip(parts.iter()) {
                    self.bind(pattern, part.clone(), set)?;
                }
            }
            (Pattern::Tuple(patterns), Staged::Held(..)) => {
                let parts = self.open_tuple(&value, patterns.len())?;
                self.bind(pattern, parts, set)?;
            }
            _ => return self.unsupported("a value may not fit its pattern"),
        }
        Ok(())
    }

    pub fn eval(&mut self, expr: &Expr, frame: &Frame, tail: Tail) -> Out<Staged> {
        self.spend()?;
        self.earn(EXPRESSION_NS);
        stacker::maybe_grow(256 << 10, 4 << 20, || self.eval_kind(expr, frame, tail))
    }

    fn eval_kind(&mut self, expr: &Expr, frame: &Frame, tail: Tail) -> Out<Staged> {
        self.span = expr.span;
        match &expr.kind {
            ExprKind::Constant(value) => self.lift(value),
            ExprKind::Read(variable) => self.read(*variable, frame),
            ExprKind::Move(slot) => self.read(Variable::Local(*slot), frame),
            ExprKind::Global(global) => self.global(*global),
            ExprKind::Force(variable) => match self.read(*variable, frame)? {
                Staged::Thunk(thunk) => self.force(&thunk),
                Staged::Foreign => self.unsupported("it reads a lazy argument of its caller"),
                value => Ok(value),
            },
            ExprKind::NewCell(value) => {
                let value = self.eval(value, frame, None)?;
                self.cells.push(value);
                Ok(Staged::Cell(self.cells.len() - 1))
            }
            ExprKind::ReadCell(variable) => {
                let cell = self.read(*variable, frame)?;
                self.cell(&cell).cloned()
            }
            ExprKind::WriteCell(variable, value) => {
                let (value, cell) = (self.eval(value, frame, None)?, self.read(*variable, frame)?);
                *self.cell(&cell)? = value.clone();
                Ok(value)
            }
            ExprKind::WriteGlobal(global, value) => {
                let (value, cell) = (self.eval(value, frame, None)?, self.mutable(*global)?);
                *self.cell(&cell)? = value.clone();
                Ok(value)
            }
            ExprKind::Closure(id) => {
                let captures = &self.cx.program.functions[id.0 as usize].captures;
                let parts = captures.iter().map(|&variable| self.read(variable, frame)).collect::<Out<_>>()?;
                Ok(Staged::Node(Head::Closure { code: id.0, captures: captures.len() }, parts))
            }
            // Applying it to nothing reads a system value, and leaves any other as it is.
            &ExprKind::Builtin { builtin, float } => self.apply(Staged::builtin(builtin, float), &[], None),
            ExprKind::Subscript { function, axes, arity } => {
                let function = self.eval(function, frame, None)?;
                Ok(Staged::Node(Head::Subscript { axes: axes.clone(), arity: *arity }, Rc::new([function])))
            }
            ExprKind::Apply { function, left, right } => {
                self.application(function, left.as_ref(), right, expr.span, frame, tail)
            }
            ExprKind::Tuple(parts) => {
                let parts: Vec<_> = parts.iter().rev().map(|part| self.eval(part, frame, None)).collect::<Out<_>>()?;
                Ok(Staged::tuple(parts.into_iter().rev()))
            }
        }
    }

    fn application(
        &mut self,
        function: &Expr,
        left: Option<&Rc<Expr>>,
        right: &Rc<Expr>,
        span: Span,
        frame: &Frame,
        tail: Tail,
    ) -> Out<Staged> {
        let function = self.eval(function, frame, None)?;
        let right = self.argument(&function, usize::from(left.is_some()), right, frame)?;
        let args = match left {
            Some(left) => vec![self.argument(&function, 0, left, frame)?, right],
            None => vec![right],
        };
        self.span = span;
        self.apply(function, &args, tail)
    }

    /// The argument for the parameter that is `ahead` of the function's next.
    fn argument(&mut self, function: &Staged, ahead: usize, expr: &Rc<Expr>, frame: &Frame) -> Out<Staged> {
        if let Staged::Node(Head::Closure { code, captures }, parts) = function
            && let Some(param) = self.cx.program.functions[*code as usize].params.get(parts.len() - captures + ahead)
            && param.lazy
        {
            let thunk = Thunk { expr: expr.clone(), frame: frame.clone(), loops: self.loops, was_forced: false.into() };
            return Ok(Staged::Thunk(Rc::new(thunk)));
        }
        self.eval(expr, frame, None)
    }

    /// Evaluates a lazy argument where it is read, which may be more than once if nothing could tell.
    fn force(&mut self, thunk: &Rc<Thunk>) -> Out<Staged> {
        if let Some((_, value)) = self.forced.iter().find(|(forced, _)| Rc::ptr_eq(forced, thunk)) {
            return Ok(value.clone());
        }
        let repeated = thunk.was_forced.replace(true) || self.loops > thunk.loops;
        let (mark, cell_uses) = (self.b.mark(), self.cell_uses);
        let value = self.eval(&thunk.expr, &thunk.frame, None)?;
        let matters =
            self.cell_uses > cell_uses || self.b.since(&mark).any(|stmt| stmt.effects.intersects(Effects::BARRIER));
        let is_dear = |stmt: &Rc<Stmt>| stmt.effects.contains(Effects::HEAP) || stmt.nest().is_some();
        if (repeated && matters) || (self.loops > thunk.loops && self.b.since(&mark).any(is_dear)) {
            return self.unsupported("a lazy argument is read in several places");
        }
        self.forced.push((thunk.clone(), value.clone()));
        Ok(value)
    }

    fn read(&self, variable: Variable, frame: &Frame) -> Out<Staged> {
        let value = match variable {
            Variable::Local(slot) => frame.slots[slot.0 as usize].clone(),
            Variable::Captured(place) => frame.closure.as_ref().map(|closure| closure.parts()[place as usize].clone()),
            Variable::Itself => frame.closure.clone(),
        };
        value.map_or_else(|| self.unsupported("it uses a mutable variable or a lazy argument of its caller"), Ok)
    }

    fn cell(&mut self, cell: &Staged) -> Out<&mut Staged> {
        self.cell_uses += 1;
        match *cell {
            Staged::Cell(place) if place < self.cells.len() => Ok(&mut self.cells[place]),
            _ => self.unsupported("it uses a mutable variable from outside"),
        }
    }

    fn mutable(&mut self, global: GlobalId) -> Out<Staged> {
        if let Some(place) = self.mutables.iter().position(|&known| known == global) {
            return Ok(Staged::Cell(place));
        }
        self.current(global)?;
        self.mutables.push(global);
        Err(Stop::NewMutable)
    }

    fn global(&mut self, global: GlobalId) -> Out<Staged> {
        if self.cx.program.globals[global.0 as usize].mutable {
            let cell = self.mutable(global)?;
            return self.cell(&cell).cloned();
        }
        match self.defined.get(&global) {
            Some(value) if !self.in_instance || self.is_portable(value) => Ok(value.clone()),
            Some(_) => self.unsupported("a recursive function reads a variable that is not computed yet"),
            None => self.current(global).and_then(|value| self.lift(&value)),
        }
    }

    fn current(&self, global: GlobalId) -> Out<Value> {
        let value = self.cx.globals.get(global.0 as usize).cloned().flatten();
        value.map_or_else(|| self.unsupported("it uses a name that is not defined yet"), Ok)
    }
}
