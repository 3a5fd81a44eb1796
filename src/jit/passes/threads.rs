//! Shares among threads the outermost loops whose steps are independent and may be many.

use std::rc::Rc;

use smallvec::smallvec;
use xtl_runtime::abi::WORK_FOR_THREADS;

use super::cost;
use crate::jit::build::{Builder, Control, Flow, Plain, Rewrite};
use crate::jit::ir::{Binary, Effects, Exit, Op, Range, Stmt, Task, Type, Var};
use crate::jit::rule::Rule;

/// How much smaller a loop may be and still gain, if the threads already hold its data.
const SPREAD_GAIN: i64 = 10;
/// When thresholds are off, a loop of this many steps is shared however little they cost.
const EAGER_STEPS: f64 = 64.0;

pub fn run(b: &mut Builder, eager: bool) {
    Sharer { b, eager, is_spread: false }.run();
}

struct Sharer<'b> {
    b: &'b mut Builder,
    eager: bool,
    /// The loop around this has other work on threads, which leaves each one's rows in its own cache.
    is_spread: bool,
}

impl Sharer<'_> {
    fn copy_serial(&mut self, stmt: &Rc<Stmt>) -> Flow {
        let uses_threads = |inner: &Rc<Stmt>| matches!(inner.op, Op::Runtime(site) if matches!(self.b.sites[site].task, Task::Multiply(_)));
        let is_spread = matches!(stmt.op, Op::For(_) | Op::Loop(_)) && stmt.blocks[0].stmts.iter().any(uses_threads);
        let was_spread = self.is_spread;
        self.is_spread |= is_spread;
        let results = self.copy(stmt);
        self.is_spread = was_spread;
        results
    }

    /// The cost of one step, which may depend on the length of an inner loop.
    fn step_cost(&mut self, stmt: &Stmt) -> Var {
        let body = &stmt.blocks[0];
        let (fixed, outer) = (cost::of_block(self.b, body).clamp(1.0, 1e9), body.free_vars());
        let mut inner = None;
        body.walk(&mut |stmt| {
            if matches!(stmt.op, Op::For(_)) && !self.b.is_constant(stmt.args[1]) && outer.contains(&stmt.args[1]) {
                inner.get_or_insert(stmt);
            }
        });
        match inner {
            _ if self.eager && cost::steps(self.b, stmt) >= EAGER_STEPS => self.b.int(WORK_FOR_THREADS),
            Some(inner) => {
                self.b.scale(self.b.image(inner.args[1]), (fixed / cost::steps(self.b, inner).max(1.0)).ceil() as i64)
            }
            None => self.b.int(fixed as i64),
        }
    }
}

impl Rewrite for Sharer<'_> {
    fn builder(&mut self) -> &mut Builder {
        self.b
    }

    fn stmt(&mut self, stmt: &Rc<Stmt>) -> Flow {
        let Op::For(each) = &stmt.op else { return self.copy_serial(stmt) };
        let is_free = each.shareable && !stmt.effects.intersects(Effects::MAIN_THREAD | Effects::ORDERED);
        let Some(reductions) = each.reductions.as_ref().filter(|_| is_free) else { return self.copy_serial(stmt) };
        let (args, work) = (self.b.images(&stmt.args), self.step_cost(stmt));
        let (b, length) = (&mut *self.b, args[1]);
        let work = if self.is_spread { b.scale(work, SPREAD_GAIN) } else { work };
        let most = b.binary(Binary::Mul, length, work);
        let is_timed = stmt.is_unforeseeable();
        if b.range(most).hi < WORK_FOR_THREADS && !(is_timed && stmt.effects.contains(Effects::UNBOUNDED)) {
            return Plain(b).copy(stmt);
        }
        b.fire(Rule::Threads);
        b.open(Control::Repeat { certain: b.range(length).lo > 0 });
        let (from, to) = (b.index(length), b.param(Type::Int(b.range(length).hull(Range::only(1)))));
        b.set_below(from, to);
        let range = [&[from, to], &args[2..]].concat().into();
        // The first steps of a timed loop run alone, and meanwhile the loops inside it can have the threads.
        let partials = if is_timed { self.copy_loop(stmt, range) } else { Plain(b).copy_loop(stmt, range) };
        let b = &mut *self.b;
        let body = b.close(smallvec![from, to], Exit::Yield(partials));
        let types: Vec<_> = stmt.results.iter().map(|&result| b.ty(result).clone()).collect();
        let args = [&[length, work], &args[2..]].concat().into();
        Ok(b.add(Op::Parallel(reductions[..].into()), args, vec![body], &types, Effects::empty()))
    }
}
