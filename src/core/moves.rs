//! Marks the last read of each slot as a move, so that an array with one owner can be updated in place.
//!
//! The walk runs against the order of evaluation. A lazy argument needs no care: its thunk copies the
//! slots that it reads at the moment when a strict argument would read them.

use std::collections::HashSet;
use std::rc::Rc;

use super::ir::{Expr, ExprKind, Function, Program, Slot, Statement, Variable};

/// `program` holds the functions nested in this one.
pub(super) fn mark_moves(function: &mut Function, program: &Program) {
    let mut live = Liveness { program, read_later: HashSet::new() };
    function.result.iter_mut().for_each(|result| live.expr(result));
    for statement in function.body.iter_mut().rev() {
        match statement {
            Statement::Bind(_, value) => live.expr(value),
            Statement::Guard { condition, result, .. } => {
                // Nothing runs after a guard's result.
                let mut branch = Liveness { program, read_later: HashSet::new() };
                branch.expr(result);
                live.read_later.extend(branch.read_later);
                live.expr(condition);
            }
        }
    }
}

struct Liveness<'a> {
    program: &'a Program,
    read_later: HashSet<Slot>,
}

impl Liveness<'_> {
    fn expr(&mut self, expr: &mut Expr) {
        match &mut expr.kind {
            &mut ExprKind::Read(Variable::Local(slot)) => {
                if self.read_later.insert(slot) {
                    expr.kind = ExprKind::Move(slot);
                }
            }
            // Only a capture can keep a `Read` from being the last: no cell or thunk is ever read by one.
            ExprKind::Closure(function) => {
                for capture in &self.program.functions[function.0 as usize].captures {
                    if let Variable::Local(slot) = capture {
                        self.read_later.insert(*slot);
                    }
                }
            }
            ExprKind::NewCell(inner)
            | ExprKind::WriteCell(_, inner)
            | ExprKind::WriteGlobal(_, inner)
            | ExprKind::Subscript { function: inner, .. } => self.expr(inner),
            ExprKind::Apply { function, left, right } => {
                for argument in left.iter_mut().chain([right]) {
                    self.expr(Rc::get_mut(argument).expect("nothing shares an expression before it has run"));
                }
                self.expr(function);
            }
            ExprKind::Tuple(parts) => parts.iter_mut().for_each(|part| self.expr(part)),
            ExprKind::Constant(_)
            | ExprKind::Read(_)
            | ExprKind::Move(_)
            | ExprKind::Global(_)
            | ExprKind::Force(_)
            | ExprKind::ReadCell(_)
            | ExprKind::Builtin { .. } => {}
        }
    }
}
