//! Branches and loops. The same code serves one lane and many.

use std::rc::Rc;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self as clif, InstBuilder, Value, types};
use xtl_runtime::abi;

use super::function::{Emitter, LoopHead, Values, block_args};
use super::lanes::Wide;
use crate::jit::ir::{Block, For, Op, Range, Stmt, Var};
use crate::jit::passes::cost;
use crate::jit::passes::vectorise::Plan;

/// A loop whose state may settle looks at it once in this many steps.
const STEPS_IN_ROUND: i64 = 8;
/// A loop polls for an interrupt if one step costs this much.
const WORTH_A_POLL: f64 = 2000.0;

impl<'a> Emitter<'a> {
    /// A block with parameters for these variables.
    pub fn block_for(&mut self, vars: &[Var]) -> clif::Block {
        let block = self.f.create_block();
        for &var in vars {
            let (ty, count) = self.slots(var);
            (0..count).for_each(|_| _ = self.f.append_block_param(block, ty));
        }
        block
    }

    /// Goes on in a block made by `block_for`, and gives its parameters.
    pub fn arrive(&mut self, block: clif::Block, vars: &[Var]) -> Values {
        self.f.switch_to_block(block);
        let params: Values = self.f.block_params(block).into();
        self.define(vars, &params);
        params
    }

    pub fn jump(&mut self, block: clif::Block, values: Option<Values>) {
        if let Some(values) = values {
            self.f.ins().jump(block, &block_args(&values));
        }
    }

    pub fn branch(&mut self, stmt: &Stmt, dying: &[Var]) {
        let (sides, after) = ([self.f.create_block(), self.f.create_block()], self.block_for(&stmt.results));
        let (condition, owned) = (self.value(stmt.args[0]), self.owned.clone());
        self.f.ins().brif(condition, sides[0], &[], sides[1], &[]);
        for (side, block) in sides.into_iter().zip(&stmt.blocks) {
            self.f.switch_to_block(side);
            let results = self.block(block, dying, Some(&stmt.results));
            self.jump(after, results);
            self.owned.clone_from(&owned);
        }
        self.owned.retain(|var| !dying.contains(var));
        self.arrive(after, &stmt.results);
    }

    pub fn repeat(&mut self, stmt: &Stmt) {
        let body = &stmt.blocks[0];
        let (header, after, starts) =
            (self.block_for(&body.params), self.block_for(&stmt.results), self.scalars(&stmt.args));
        self.jump(header, Some(starts));
        self.loops.push(LoopHead { header, params: body.params.clone(), outer: self.owned.clone() });
        self.arrive(header, &body.params);
        if stmt.may_not_end() {
            self.poll();
        }
        let results = self.block(body, &body.params, Some(&stmt.results));
        self.jump(after, results);
        self.owned = self.loops.pop().expect("it was pushed").outer;
        self.arrive(after, &stmt.results);
    }

    pub fn count(&mut self, stmt: &Rc<Stmt>, each: &For) {
        let range = (self.value(stmt.args[0]), self.value(stmt.args[1]));
        let (after, starts) = (self.block_for(&stmt.results), self.flatten(&stmt.args[2..], &stmt.results));
        match self.plan.or(self.plans.of(stmt)).and_then(|plan| Some((plan, plan.batch(stmt)?))) {
            Some(batch) => self.count_in_batches((stmt, each), batch, range, starts, after),
            None => self.count_range(stmt, each, range, starts, after),
        }
        self.arrive(after, &stmt.results);
    }

    /// Takes some of a loop's steps, and goes to `after` with the carried values.
    pub fn count_range(
        &mut self,
        stmt: &Rc<Stmt>,
        each: &For,
        (from, to): (Value, Value),
        starts: Values,
        after: clif::Block,
    ) {
        let rest = match self.plans.of(stmt).filter(|_| self.plan.is_none()) {
            Some(plan) => self.count_in_lanes(stmt, plan, (from, to), starts, after),
            None => Some((from, starts)),
        };
        match rest {
            Some((from, starts)) if each.may_settle => self.count_until_settled(stmt, each, (from, to), starts, after),
            Some((from, starts)) => self.count_singly(stmt, each, (from, to), starts, after),
            None => {}
        }
    }

    pub fn offset(&mut self, x: Value, n: i64) -> Value {
        let n = self.int(n);
        self.f.ins().iadd(x, n)
    }

    /// One step of a loop whose parameters have been defined.
    fn step(&mut self, stmt: &Stmt, outer: &[Var]) -> Option<Values> {
        let body = &stmt.blocks[0];
        let is_long = stmt.may_not_end()
            || cost::of_block(self.unit, body) >= WORTH_A_POLL
            || cost::steps(self.unit, stmt) > Range::EXTENT.hi as f64;
        if is_long {
            self.poll();
        }
        let next = self.block(body, &body.params, Some(&body.params[1..]));
        self.owned = outer.to_vec();
        next
    }

    fn count_singly(
        &mut self,
        stmt: &Stmt,
        each: &For,
        (from, to): (Value, Value),
        starts: Values,
        after: clif::Block,
    ) {
        let (header, outer) = (self.block_for(&stmt.blocks[0].params), self.owned.clone());
        let first = if each.backward { self.offset(to, -1) } else { from };
        let has_steps = self.f.ins().icmp(IntCC::SignedLessThan, from, to);
        self.f.ins().brif(
            has_steps,
            header,
            &block_args(&[&[first], &starts[..]].concat()),
            after,
            &block_args(&starts),
        );
        let params = self.arrive(header, &stmt.blocks[0].params);
        let Some(next) = self.step(stmt, &outer) else { return };
        let index = self.offset(params[0], if each.backward { -1 } else { 1 });
        let (test, bound) =
            if each.backward { (IntCC::SignedGreaterThanOrEqual, from) } else { (IntCC::SignedLessThan, to) };
        let has_more = self.f.ins().icmp(test, index, bound);
        self.f.ins().brif(has_more, header, &block_args(&[&[index], &next[..]].concat()), after, &block_args(&next));
    }

    /// Runs the steps in rounds. Once a round leaves the state as it was, all later whole rounds are skipped.
    fn count_until_settled(
        &mut self,
        stmt: &Stmt,
        each: &For,
        (from, to): (Value, Value),
        starts: Values,
        after: clif::Block,
    ) {
        let (round, look) = (self.block_for(&stmt.blocks[0].params), self.block_for(&stmt.results));
        self.jump(round, Some([&[from], &starts[..]].concat().into()));
        let before = self.arrive(round, &stmt.blocks[0].params);
        let end = self.offset(before[0], STEPS_IN_ROUND);
        let end = self.f.ins().smin(end, to);
        self.count_singly(stmt, each, (before[0], end), before[1..].into(), look);
        let now = self.arrive(look, &stmt.results);
        let bits = if self.plan.is_some() { types::I8X16 } else { types::I64 };
        let mut changes = Values::new();
        for (&before, &now) in before[1..].iter().zip(&now) {
            let (before, now) = (self.cast(before, bits), self.cast(now, bits));
            changes.push(self.f.ins().bxor(before, now));
        }
        let changes = changes.into_iter().reduce(|a, b| self.f.ins().bor(a, b)).expect("it has a state");
        let has_changed = if self.plan.is_some() { self.f.ins().vany_true(changes) } else { changes };
        let (left, mask) = (self.f.ins().isub(to, end), self.int(STEPS_IN_ROUND - 1));
        let odd = self.f.ins().band(left, mask);
        let last_round = self.f.ins().isub(to, odd);
        let next = self.f.ins().select(has_changed, end, last_round);
        let has_more = self.f.ins().icmp(IntCC::SignedLessThan, next, to);
        self.f.ins().brif(has_more, round, &block_args(&[&[next], &now[..]].concat()), after, &block_args(&now));
    }

    /// Gives a hot loop its own copies of the addresses that it uses, and returns the originals. The register
    /// allocator would otherwise spill and reload them inside it, for the sake of the loops around it.
    fn isolate_bases(&mut self, body: &Block) -> Vec<(Var, Wide)> {
        let (mut bases, outer) = (Vec::new(), body.free_vars());
        body.walk(&mut |stmt| bases.extend(matches!(stmt.op, Op::Load(_) | Op::Store(_)).then(|| stmt.args[1])));
        let zero = self.field(self.environment, abi::ZERO);
        let isolate = |base: Var| {
            let original = self.value(base);
            let copy = self.f.ins().bor(original, zero);
            self.values.insert(base, Wide::Uniform(copy));
            (base, Wide::Uniform(original))
        };
        outer.into_iter().filter(|var| bases.contains(var)).map(isolate).collect()
    }

    /// Gives where the steps that are left over start, and the totals so far, if there can be any.
    fn count_in_lanes(
        &mut self,
        stmt: &Stmt,
        plan: &'a Plan,
        (from, to): (Value, Value),
        starts: Values,
        after: clif::Block,
    ) -> Option<(Value, Values)> {
        let (body, lanes) = (&stmt.blocks[0], plan.lanes as i64);
        let steps = self.unit.as_int(stmt.args[1]).zip(self.unit.as_int(stmt.args[0])).map(|(to, from)| to - from);
        let has_rest = steps.is_none_or(|steps| steps < lanes || (steps % lanes != 0 && !starts.is_empty()));
        let (rest, finish, last) = (self.block_for(&body.params), self.f.create_block(), self.offset(to, -lanes));

        let outer_bases = self.isolate_bases(body);
        self.plan = Some(plan);
        let header = self.f.create_block();
        let mut first = vec![from];
        first.extend(plan.totals.iter().zip(&starts).map(|(&total, &start)| self.start_total(total, start)));
        for &value in &first {
            self.f.append_block_param(header, self.f.func.dfg.value_type(value));
        }
        if has_rest {
            let fills_lanes = self.f.ins().icmp(IntCC::SignedLessThanOrEqual, from, last);
            self.f.ins().brif(
                fills_lanes,
                header,
                &block_args(&first),
                rest,
                &block_args(&[&[from], &starts[..]].concat()),
            );
        } else {
            self.f.ins().jump(header, &block_args(&first));
        }

        self.f.switch_to_block(header);
        let (params, one): (Values, _) = (self.f.block_params(header).into(), self.int(1));
        self.values.insert(body.params[0], Wide::Affine { first: params[0], step: one });
        self.define(&body.params[1..], &params[1..]);
        let totals = self.step(stmt, &self.owned.clone()).expect("a vectorised body gives its results");
        let index = self.offset(params[0], lanes);
        let has_more = self.f.ins().icmp(IntCC::SignedLessThanOrEqual, index, last);
        self.f.ins().brif(has_more, header, &block_args(&[&[index], &totals[..]].concat()), finish, &[]);

        self.f.switch_to_block(finish);
        let totals: Values = (0..totals.len())
            .map(|place| self.finish_total(plan.totals[place], totals[place], starts[place]))
            .collect();
        self.plan = None;
        self.values.extend(outer_bases);
        if starts.is_empty() {
            // The last lanes overlap steps that are done, which only stores the same items again.
            let is_short = self.f.ins().icmp(IntCC::SignedLessThan, index, to);
            self.f.ins().brif(is_short, header, &[last.into()], after, &[]);
        } else if has_rest {
            self.jump(rest, Some([&[index], &totals[..]].concat().into()));
        } else {
            self.jump(after, Some(totals));
        }
        has_rest.then(|| {
            self.f.switch_to_block(rest);
            let params = self.f.block_params(rest);
            (params[0], params[1..].into())
        })
    }
}
