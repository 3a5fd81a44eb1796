//! Chooses which loops run several steps at once, in how many lanes and how wide.
//!
//! The lanes are steps of one independent loop, and everything inside it, inner loops included, runs on all of
//! them. So an ordered Float sum is vectorised across its results, and keeps its order.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::cost;
use crate::jit::ir::{Binary, Block, Effects, Exit, Op, Range, Stmt, Type, Unary, Unit, Var};

pub const REGISTER_BYTES: usize = 16;
/// Ints of up to this magnitude become Floats, and back, by one addition to their bits.
const EXACT_IN_FLOAT: Range = Range::new(-1 << 51, (1 << 51) - 1);
const SPARE_REGISTERS: usize = 10;
/// Instructions that the processor can start in a cycle.
const ISSUE_WIDTH: f64 = 4.0;
/// A guess at the calls of a recursive function for each that comes from outside.
const RECURSIVE_CALLS: f64 = 1000.0;
const LOOP_OVERHEAD: f64 = 2.0;
/// Instructions that run in the time that it takes to compile one.
const COMPILE_COST: f64 = 10_000.0;

/// How a variable differs from lane to lane. One that has no form is the same in all.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    /// It grows by a fixed step, which may be known now.
    Affine(Option<i64>),
    /// Vector registers, with lanes of this many bytes.
    Packed(usize),
    /// A scalar for each lane.
    Split,
    /// One register that the loop carries, with lanes of this many bytes.
    Total(usize),
}

pub struct Plan {
    pub lanes: usize,
    /// The bytes in the narrowest lane.
    pub base: usize,
    pub forms: FxHashMap<Var, Form>,
    /// For each value that the loop carries.
    pub totals: Vec<Total>,
}

/// An Int to which each step adds a term, by an operation that can be regrouped.
#[derive(Clone, Copy)]
pub struct Total {
    pub param: Var,
    pub op: Binary,
    pub term: Var,
    /// Each step uses the total so far, so all lanes of the register hold that. Otherwise each holds a part.
    pub is_running: bool,
}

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
        (stmt.args.contains(&param) && uses(param) == 1).then(|| Total {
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

impl Plan {
    pub fn form(&self, var: Var) -> Option<Form> {
        self.forms.get(&var).copied()
    }

    pub fn registers(&self, width: usize) -> usize {
        (self.lanes * width).div_ceil(REGISTER_BYTES)
    }

    /// The narrowest lane that holds a variable.
    pub fn width(&self, unit: &Unit, var: Var) -> usize {
        unit.ty(var).range().storage().width().max(self.base)
    }

    /// The total to which a statement adds.
    pub fn total(&self, stmt: &Stmt) -> Option<Total> {
        self.totals.iter().copied().find(|total| stmt.args.contains(&total.param))
    }

    /// Whether a load picks bytes from a table that fits one register.
    pub fn looks_up(&self, unit: &Unit, stmt: &Stmt) -> bool {
        let is_of_bytes = matches!(stmt.op, Op::Load(access) if access.storage.width() == 1);
        let is_near = unit.ty(stmt.args[2]).range().within(Range::new(0, REGISTER_BYTES as i64 - 1));
        is_of_bytes
            && is_near
            && self.form(stmt.args[1]).is_none()
            && matches!(self.form(stmt.args[2]), Some(Form::Packed(_)))
    }

    /// The width in which a variable is held, or else would be.
    pub fn held_width(&self, unit: &Unit, var: Var) -> usize {
        if let Some(Form::Packed(width) | Form::Total(width)) = self.form(var) { width } else { self.width(unit, var) }
    }

    pub fn varies(&self, stmt: &Stmt) -> bool {
        let mut varies = stmt.effects.contains(Effects::STORES);
        stmt.each_use(&mut |var| varies |= self.forms.contains_key(&var));
        varies
    }

    /// The form in which an operation is done, which is that of its result.
    pub fn operation(&self, unit: &Unit, stmt: &Stmt) -> Option<Form> {
        use Binary::*;
        let own = stmt.results.first().map_or(self.base, |&result| self.width(unit, result));
        let widest = stmt.args.iter().map(|&arg| self.width(unit, arg)).fold(own, usize::max);
        let held = |&arg: &Var| if let Some(Form::Packed(width)) = self.form(arg) { Some(width) } else { None };
        let is_truth = |&var: &Var| unit.ty(var).range().within(Range::BOOL);
        let step = |var: Var| match self.form(var) {
            None => Some(Some(0)),
            Some(Form::Affine(step)) => Some(step),
            Some(_) => None,
        };
        Some(match (&stmt.op, &stmt.args[..]) {
            (_, _) if let Some(total) = self.total(stmt) => Form::Packed(self.held_width(unit, total.param)),
            (Op::Load(_), _) if self.looks_up(unit, stmt) => Form::Packed(self.base),
            (&Op::Binary(op @ (Add | Sub)), &[x, y]) if let Some((x, y)) = step(x).zip(step(y)) => {
                Form::Affine(x.zip(y).map(|(x, y)| if op == Add { x.wrapping_add(y) } else { x.wrapping_sub(y) }))
            }
            (Op::Binary(Mul), &[x, y])
                if let Some((a, b)) = step(x).zip(step(y))
                    && self.form(x).and(self.form(y)).is_none() =>
            {
                Form::Affine(
                    a.zip(unit.as_int(y)).or(b.zip(unit.as_int(x))).map(|(step, scale)| step.wrapping_mul(scale)),
                )
            }
            // Truths stay as wide as the comparisons that they come from.
            (Op::Binary(And | Or | Xor), args) if args.iter().all(is_truth) => {
                Form::Packed(args.iter().filter_map(held).max().unwrap_or(own))
            }
            (Op::Binary(Mul), args) if !args.iter().any(is_truth) => Form::Packed(own.max(2)),
            (Op::Binary(Add | Sub | Mul | And | Or | Xor) | Op::Select, _) => Form::Packed(own),
            (Op::Binary(ShiftLeft | ShiftRight), &[_, bits]) => {
                let fits =
                    self.form(bits).is_none() && unit.ty(bits).range().within(Range::new(0, widest as i64 * 8 - 1));
                if fits { Form::Packed(widest) } else { Form::Split }
            }
            (Op::Binary(MulLow), _) if self.base <= 4 => Form::Packed(4),
            (Op::Binary(MulLow | MulHigh | UnsignedDiv) | Op::Checked(Mul, _) | Op::Maths(_), _) => Form::Split,
            (Op::Checked(..), _) => Form::Packed(8),
            (Op::Unary(Unary::ToFloat), &[x]) if !unit.ty(x).range().within(EXACT_IN_FLOAT) => Form::Split,
            (Op::Unary(Unary::ToInt { .. }), _) if !unit.ty(stmt.results[0]).range().within(EXACT_IN_FLOAT) => {
                Form::Split
            }
            (Op::Unary(_) | Op::Binary(_), _) => Form::Packed(widest),
            (Op::Check(_), args) => Form::Packed(args.iter().find_map(held).unwrap_or(self.base)),
            (Op::Load(access), _) if matches!(self.stride(stmt), Some(1 | -1)) => {
                Form::Packed(access.storage.width().max(self.base))
            }
            (Op::Store(access), args) if self.stride(stmt) == Some(1) => {
                Form::Packed(held(&args[3]).unwrap_or(access.storage.width().max(self.base)))
            }
            (Op::Load(_) | Op::Store(_), _) => Form::Split,
            _ => return None,
        })
    }

    /// The step from lane to lane of a load's or a store's address, in items, if it is known.
    pub fn stride(&self, stmt: &Stmt) -> Option<i64> {
        match (self.form(stmt.args[1]), self.form(stmt.args[2])) {
            (None, Some(Form::Affine(step))) => step,
            _ => None,
        }
    }
}

/// Plans for a unit that will be run about `runs` times. With `eager` it vectorises whatever it can.
pub fn plan(unit: &Unit, runs: f64, eager: bool) -> Plans {
    let mut planner = Planner { unit, eager, plans: Plans::default() };
    for (index, function) in unit.functions.iter().enumerate() {
        planner.block(&function.body, if index == 0 { runs } else { runs * RECURSIVE_CALLS });
    }
    planner.plans
}

struct Planner<'u> {
    unit: &'u Unit,
    eager: bool,
    plans: Plans,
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
        let Some(plan) = best_plan else { return steps * scalar_step };
        if unit.ty(stmt.args[1]).range().hi < Range::EXTENT.hi {
            // Steps that are left over are too few to be worth vector code of their own.
            stmt.blocks[0].walk(&mut |inner| _ = self.plans.loops.remove(&Rc::as_ptr(inner)));
        }
        self.plans.loops.insert(Rc::as_ptr(stmt), plan);
        best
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

/// One way to vectorise a loop, and what a step of all its lanes costs.
struct Trial<'u> {
    unit: &'u Unit,
    plan: Plan,
    cost: f64,
    /// The instructions to compile.
    size: f64,
    converted: FxHashSet<(Var, Option<usize>)>,
}

impl<'u> Trial<'u> {
    fn of(unit: &'u Unit, stmt: &Stmt, lanes: usize, base: usize, totals: &[Total]) -> Option<Trial<'u>> {
        let body = &stmt.blocks[0];
        let mut plan = Plan { lanes, base, forms: FxHashMap::default(), totals: totals.to_vec() };
        plan.forms.insert(body.params[0], Form::Affine(Some(1)));
        for (total, &next) in totals.iter().zip(body.exit.vars()) {
            let width =
                [total.param, total.term, next].map(|var| plan.width(unit, var)).into_iter().fold(base, usize::max);
            plan.forms.insert(total.param, Form::Total(width));
        }
        let mut trial = Trial { unit, plan, cost: 0.0, size: 0.0, converted: FxHashSet::default() };
        trial.cost = trial.block(body, &[])? + LOOP_OVERHEAD;
        Some(trial)
    }

    fn total(&mut self, total: Total, width: usize) -> f64 {
        let from = if total.is_running { width } else { self.plan.held_width(self.unit, total.term).min(width) };
        let instructions = match total.is_running {
            true => self.plan.registers(width) * (3 + 2 * (REGISTER_BYTES / width).ilog2() as usize),
            false => self.plan.registers(from) + 2 * (width / from).ilog2() as usize,
        };
        self.size += instructions as f64;
        let is_compound = width == 8 && matches!(total.op, Binary::Min | Binary::Max);
        instructions as f64 * if is_compound { 4.0 } else { 1.25 } + self.convert(total.term, Some(from))
    }

    fn pack(&mut self, vars: &[Var]) {
        for &var in vars {
            self.plan.forms.insert(var, Form::Packed(self.plan.width(self.unit, var)));
        }
    }

    fn registers_of(&self, var: Var) -> usize {
        self.plan.form(var).map_or(0, |_| self.plan.registers(self.plan.width(self.unit, var)))
    }

    fn loop_body(&mut self, body: &Block) -> Option<f64> {
        let carried: usize = {
            self.pack(&body.params[1..]);
            body.params[1..].iter().map(|&param| self.registers_of(param)).sum()
        };
        let kept: usize = body.free_vars().into_iter().map(|var| self.registers_of(var)).sum();
        // A value that is only read can be an operand in memory, but a carried one is stored and loaded again.
        let spills = 4 * carried.saturating_sub(SPARE_REGISTERS)
            + (carried + kept).saturating_sub(SPARE_REGISTERS).min(kept) / 2;
        let work = self.block(body, &body.params[1..])? + LOOP_OVERHEAD + spills as f64;
        Some(work.max(latency(self.unit, body) * ISSUE_WIDTH))
    }

    /// The cost of a block whose results go to these variables.
    fn block(&mut self, block: &Block, targets: &[Var]) -> Option<f64> {
        let mut total = 0.0;
        for stmt in &block.stmts {
            total += self.stmt(stmt)?;
        }
        let Exit::Yield(results) = &block.exit else { return None };
        Some(total + self.hand_over(results, targets))
    }

    fn hand_over(&mut self, vars: &[Var], targets: &[Var]) -> f64 {
        vars.iter()
            .zip(targets)
            .map(|(&var, &target)| self.convert(var, Some(self.plan.width(self.unit, target))))
            .sum()
    }

    fn stmt(&mut self, stmt: &Stmt) -> Option<f64> {
        if !self.plan.varies(stmt) {
            self.size += stmt.size as f64;
            return Some(cost::of_stmt(self.unit, stmt));
        }
        let is_uniform = |count: usize| stmt.args[..count].iter().all(|&arg| self.plan.form(arg).is_none());
        match stmt.op {
            Op::If if is_uniform(1) => {
                self.pack(&stmt.results);
                Some(self.block(&stmt.blocks[0], &stmt.results)?.max(self.block(&stmt.blocks[1], &stmt.results)?) + 2.0)
            }
            Op::For(_) if is_uniform(2) && !stmt.effects.contains(Effects::STORES) => {
                self.pack(&stmt.results);
                Some(
                    self.hand_over(&stmt.args[2..], &stmt.results)
                        + steps(self.unit, stmt) * self.loop_body(&stmt.blocks[0])?,
                )
            }
            _ if !stmt.blocks.is_empty() => None,
            _ => {
                let form = self.plan.operation(self.unit, stmt)?;
                let total = self.operation(stmt, form);
                self.plan.forms.extend(stmt.results.iter().map(|&result| (result, form)));
                Some(total)
            }
        }
    }

    fn operation(&mut self, stmt: &Stmt, form: Form) -> f64 {
        let operands = match (&stmt.op, form) {
            (_, Form::Packed(width)) if let Some(total) = self.plan.total(stmt) => return self.total(total, width),
            (Op::Load(_) | Op::Store(_), Form::Packed(_)) if self.plan.stride(stmt).is_some() => &stmt.args[3..],
            _ => &stmt.args[..],
        };
        let (instructions, width) = match form {
            Form::Affine(_) => (1.0, None),
            Form::Split => (self.plan.lanes as f64, None),
            Form::Packed(width) | Form::Total(width) => {
                let each = match stmt.op {
                    Op::Checked(..) => 3.0,
                    Op::Binary(Binary::Mul | Binary::Min | Binary::Max | Binary::UnsignedAtMost) if width == 8 => 2.0,
                    Op::Select | Op::Unary(Unary::ToFloat | Unary::ToInt { .. }) => 1.5,
                    Op::Store(access) | Op::Load(access) if access.storage.width() != width => 2.0,
                    _ => 1.0,
                };
                (self.plan.registers(width) as f64 * each, Some(width))
            }
        };
        self.size += instructions;
        let conversions: f64 =
            operands.iter().filter(|_| !matches!(form, Form::Affine(_))).map(|&arg| self.convert(arg, width)).sum();
        instructions * cost::of_op(self.unit, stmt) + conversions
    }

    /// The cost of having a variable in lanes of this width, or else as scalars.
    fn convert(&mut self, var: Var, width: Option<usize>) -> f64 {
        let (Some(form), lanes) = (self.plan.form(var), self.plan.lanes as f64) else { return 0.0 };
        let instructions = match (form, width) {
            _ if !self.converted.insert((var, width)) => 0.0,
            (Form::Packed(from), Some(to)) if from == to => 0.0,
            (Form::Packed(from), Some(to)) => 1.5 * self.plan.registers(from.max(to)) as f64,
            (Form::Affine(Some(_)), Some(to)) => 2.0 + self.plan.registers(to) as f64,
            (Form::Split, None) => 0.0,
            (Form::Affine(_), None) => lanes,
            _ => 2.0 * lanes,
        };
        self.size += instructions;
        instructions
    }
}
