//! Finds the square roots in a vectorised loop that are quicker taken ahead, a batch at a time, by the runtime.
//!
//! Some processors take eight roots in the time of two, but only in registers that Cranelift does not have.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::{Form, Plan, steps};
use crate::jit::ir::{Effects, Op, Stmt, Type, Unary, Unit, Var};
use crate::jit::passes::cost;

/// The lanes in a batch: enough to pay for a call, and few enough that it overlaps the work around it.
pub const BATCH_ITEMS: usize = 64;
/// These keep the buffers of a frame far smaller than the stack that is held in reserve.
const MOST_ROOTS: usize = 4;
pub const MOST_BATCHES: usize = 8;
/// What the operands may cost, since the loop may have to work out their terms again.
const DEAREST_OPERANDS: f64 = 24.0;
/// Beyond this cost for each root, the rest of a step hides the time that the roots take.
const DEAREST_STEP: f64 = 100.0;

pub struct Batch {
    /// The statements of the loop's body that give the operands, in order.
    pub operands: Vec<Rc<Stmt>>,
    pub roots: Vec<Rc<Stmt>>,
}

impl Batch {
    /// The batch for a loop that takes this many steps at once.
    pub fn of(unit: &Unit, plan: &Plan, stmt: &Stmt, stride: usize, eager: bool) -> Option<Batch> {
        let body = &stmt.blocks[0];
        let is_root = |stmt: &&Rc<Stmt>| {
            stmt.op == Op::Unary(Unary::Sqrt)
                && matches!(plan.form(stmt.results[0]), Some(Form::Packed(_)))
                && body.stmts.iter().any(|own| own.results.contains(&stmt.args[0]))
        };
        let roots: Vec<_> = body.stmts.iter().filter(is_root).cloned().collect();
        if !(1..=MOST_ROOTS).contains(&roots.len()) || !matches!(&stmt.op, Op::For(each) if !each.may_settle) {
            return None;
        }
        let mut needed: FxHashSet<Var> = roots.iter().map(|root| root.args[0]).collect();
        let (mut operands, mut uses_ints) = (Vec::new(), false);
        for stmt in body.stmts.iter().rev() {
            // Any earlier check may be what keeps an index in bounds, or a divisor from being 0.
            let guards = uses_ints && stmt.effects.contains(Effects::FAILS);
            if guards || stmt.results.iter().any(|result| needed.contains(result)) {
                if !stmt.op.is_scalar() || matches!(stmt.op, Op::Maths(_) | Op::Unary(Unary::Sqrt)) {
                    return None;
                }
                uses_ints |= stmt.args.iter().any(|&arg| *unit.ty(arg) != Type::Float);
                needed.extend(&stmt.args);
                operands.push(stmt.clone());
            }
        }
        operands.reverse();
        let count = roots.len() as f64;
        let pays = steps(unit, stmt) * (plan.lanes / stride) as f64 >= BATCH_ITEMS as f64
            && operands.iter().map(|stmt| cost::of_stmt(unit, stmt)).sum::<f64>() <= DEAREST_OPERANDS * count
            && cost::of_block(unit, body) <= DEAREST_STEP * count;
        let is_carried = body.params[1..].iter().any(|param| needed.contains(param));
        (!is_carried && (pays || eager)).then_some(Batch { operands, roots })
    }
}
