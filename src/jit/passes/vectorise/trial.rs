//! The cost of one way to vectorise a loop.

use rustc_hash::FxHashSet;

use super::{Form, ISSUE_WIDTH, LOOP_OVERHEAD, Plan, REGISTER_BYTES, Total, latency, steps};
use crate::jit::ir::{Binary, Block, Effects, Exit, Op, Stmt, Unary, Unit, Var};
use crate::jit::passes::cost;

const SPARE_REGISTERS: usize = 10;

/// One way to vectorise a loop, and what a step of all its lanes costs.
pub struct Trial<'u> {
    unit: &'u Unit,
    pub plan: Plan,
    pub cost: f64,
    /// The instructions to compile.
    pub size: f64,
    converted: FxHashSet<(Var, Option<usize>)>,
}

impl<'u> Trial<'u> {
    pub fn of(unit: &'u Unit, stmt: &Stmt, lanes: usize, base: usize, totals: &[Total]) -> Option<Trial<'u>> {
        let body = &stmt.blocks[0];
        let (forms, batches) = Default::default();
        let mut plan = Plan { lanes, base, forms, totals: totals.to_vec(), batches };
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
