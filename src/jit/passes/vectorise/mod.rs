//! Chooses which loops run several steps at once, in how many lanes and how wide.
//!
//! The lanes are steps of one independent loop, and everything inside it, inner loops included, runs on all of
//! them. So an ordered Float sum is vectorised across its results, and keeps its order.

mod batch;
mod plan;
mod trial;

use std::rc::Rc;

use rustc_hash::FxHashMap;
use xtl_runtime::abi;

pub use batch::{BATCH_ITEMS, Batch};
pub use plan::{Form, Plan, REGISTER_BYTES, Total};
use trial::Trial;

use super::cost;
use crate::jit::ir::{Binary, Block, Effects, Op, Range, Stmt, Type, Unit, Var};

/// Instructions that the processor can start in a cycle.
const ISSUE_WIDTH: f64 = 4.0;
/// A guess at the calls of a recursive function for each that comes from outside.
const RECURSIVE_CALLS: f64 = 1000.0;
const LOOP_OVERHEAD: f64 = 2.0;
/// Instructions that run in the time that it takes to compile one.
const COMPILE_COST: f64 = 10_000.0;

fn totals(unit: &Unit, body: &Block) -> Option<Vec<Total>> {
    let uses = |var: Var| {
        let mut count = 0;
        body.each_use(&mut |used| count += usize::from(used == var));
        count
    };
    let total = |(&param, &next): (&Var, &Var)| {
        use Binary::*;
        let stmt = unit.stmt(next).filter(|stmt| body.stmts.iter().any(|own| Rc::ptr_eq(own, stmt)))?;
        let (Op::Binary(op @ (Add | Min | Max | And | Or | Xor)), &[x, y]) = (&stmt.op, &stmt.args[..]) else {
            return None;
        };
        let term = if x == param { y } else { x };
        (stmt.args.contains(&param) && uses(param) == 1 && !body.params[1..].contains(&term)).then(|| Total {
            param,
            op: *op,
            term,
            is_running: uses(next) > 1,
        })
    };
    body.params[1..].iter().zip(body.exit.vars()).map(total).collect()
}

#[derive(Default)]
pub struct Plans {
    loops: FxHashMap<*const Stmt, Plan>,
    /// For each `Parallel`, the share of its cost that is left once it is vectorised.
    shares: FxHashMap<*const Stmt, f64>,
}

impl Plans {
    pub fn of(&self, stmt: &Rc<Stmt>) -> Option<&Plan> {
        self.loops.get(&Rc::as_ptr(stmt))
    }

    pub fn share(&self, stmt: &Rc<Stmt>) -> f64 {
        self.shares.get(&Rc::as_ptr(stmt)).copied().unwrap_or(1.0)
    }
}

/// Plans for a unit that will be run about `runs` times. With `eager` it vectorises whatever it can.
pub fn plan(unit: &Unit, runs: f64, eager: bool) -> Plans {
    let mut planner = Planner { unit, eager, plans: Plans::default(), batches: 0 };
    for (index, function) in unit.functions.iter().enumerate() {
        planner.block(&function.body, if index == 0 { runs } else { runs * RECURSIVE_CALLS });
    }
    planner.plans
}

struct Planner<'u> {
    unit: &'u Unit,
    eager: bool,
    plans: Plans,
    batches: usize,
}

/// The steps that a loop is expected to take. A piece of a loop is taken to be as long as the whole.
fn steps(unit: &Unit, stmt: &Stmt) -> f64 {
    if let Op::For(_) = stmt.op { cost::steps(unit, stmt).max(1.0) } else { cost::steps(unit, stmt) }
}

impl Planner<'_> {
    /// The cost of one of this many runs of a block, with the best plan for each loop in it.
    fn block(&mut self, block: &Block, runs: f64) -> f64 {
        block.stmts.iter().map(|stmt| self.stmt(stmt, runs)).sum()
    }

    fn stmt(&mut self, stmt: &Rc<Stmt>, runs: f64) -> f64 {
        let (unit, steps) = (self.unit, steps(self.unit, stmt));
        let inner = stmt.blocks.iter().map(|block| self.block(block, runs * steps)).fold(0.0, f64::max);
        let Op::For(each) = &stmt.op else {
            if matches!(stmt.op, Op::Parallel(_)) && !self.eager {
                self.plans.shares.insert(Rc::as_ptr(stmt), (inner / cost::of_stmt(unit, stmt)).min(1.0));
            }
            return scalar_cost(unit, stmt) + steps * inner;
        };
        let scalar_step = (inner + LOOP_OVERHEAD).max(latency(unit, &stmt.blocks[0]) * ISSUE_WIDTH);
        let (mut best, mut best_plan) = (if self.eager { f64::INFINITY } else { steps * scalar_step }, None);
        // Several registers of lanes hide the latency of an inner loop, and otherwise only save counting.
        let unrolls: &[usize] = if stmt.blocks[0].stmts.iter().any(|inner| matches!(inner.op, Op::For(_))) {
            &[1, 2, 3, 4, 8]
        } else {
            &[1, 2, 4]
        };
        let is_regular = each.reductions.is_some() || !(each.backward || each.may_settle || stmt.results.is_empty());
        let totals = totals(unit, &stmt.blocks[0])
            .filter(|_| is_regular && !stmt.effects.intersects(Effects::HEAP | Effects::BARRIER));
        for (base, unroll) in
            [8, 4, 2, 1].into_iter().flat_map(|base| unrolls.iter().map(move |&unroll| (base, unroll)))
        {
            let (Some(totals), lanes) = (&totals, REGISTER_BYTES / base * unroll) else { break };
            let Some(trial) = (lanes as f64 <= steps).then(|| Trial::of(unit, stmt, lanes, base, totals)).flatten()
            else {
                continue;
            };
            let is_exact = unit.is_constant(stmt.args[1]);
            let rest = if is_exact { steps % lanes as f64 } else { (lanes - 1) as f64 / 2.0 };
            let tail = match stmt.results.len() {
                0 => trial.cost * if is_exact { rest.min(1.0) } else { 0.5 },
                totals => rest * scalar_step + totals as f64 * 10.0,
            };
            let compiling = if self.eager { 0.0 } else { trial.size * COMPILE_COST / runs };
            let total = (steps - rest) / lanes as f64 * trial.cost + tail + compiling;
            if total < best * 0.93 {
                (best, best_plan) = (total, Some(trial.plan));
            }
        }
        let Some(mut plan) = best_plan else { return steps * scalar_step };
        if unit.ty(stmt.args[1]).range().hi < Range::EXTENT.hi {
            // Steps that are left over are too few to be worth vector code of their own.
            stmt.blocks[0].walk(&mut |inner| _ = self.plans.loops.remove(&Rc::as_ptr(inner)));
        }
        self.add_batches(&mut plan, stmt);
        self.plans.loops.insert(Rc::as_ptr(stmt), plan);
        best
    }

    fn add_batches(&mut self, plan: &mut Plan, outer: &Rc<Stmt>) {
        let mut loops = vec![(outer, plan.lanes)];
        outer.blocks[0].walk(&mut |inner| loops.extend(matches!(inner.op, Op::For(_)).then_some((inner, 1))));
        for (stmt, stride) in loops {
            if let Some(batch) = Batch::of(self.unit, plan, stmt, stride, self.eager)
                && self.batches < batch::MOST_BATCHES
                && (self.eager || abi::has_wide_divider())
            {
                plan.batches.insert(Rc::as_ptr(stmt), batch);
                self.batches += 1;
            }
        }
    }
}

/// The cost of an operation outside the lanes, where there are more units for Ints and a choice of Floats branches.
fn scalar_cost(unit: &Unit, stmt: &Stmt) -> f64 {
    match (&stmt.op, stmt.args.iter().chain(&stmt.results).any(|&var| *unit.ty(var) == Type::Float)) {
        (Op::Select, true) => 6.0,
        (_, is_float) => cost::of_op(unit, stmt) * if is_float { 1.0 } else { 0.75 },
    }
}

/// The cycles that the carried values of a loop's body take to go round.
fn latency(unit: &Unit, body: &Block) -> f64 {
    let mut ready: FxHashMap<Var, f64> = body.params[1..].iter().map(|&param| (param, 0.0)).collect();
    for stmt in &body.stmts {
        let Some(start) = stmt.args.iter().filter_map(|arg| ready.get(arg).copied()).reduce(f64::max) else { continue };
        let is_slow = |&result: &Var| *unit.ty(result) == Type::Float || matches!(stmt.op, Op::Binary(Binary::Mul));
        let delay = cost::of_op(unit, stmt).min(20.0).max(if stmt.results.iter().any(is_slow) { 2.5 } else { 1.0 });
        ready.extend(stmt.results.iter().map(|&result| (result, start + delay)));
    }
    body.exit.vars().iter().filter_map(|var| ready.get(var).copied()).fold(0.0, f64::max)
}
