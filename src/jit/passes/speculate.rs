//! Turns a branch between two cheap scalar computations into a select, which is never mispredicted and which
//! lanes can do.

use std::rc::Rc;

use smallvec::smallvec;

use super::cost;
use crate::jit::build::{Builder, Flow, Rewrite};
use crate::jit::ir::{Binary, Block, Effects, Exit, Failure, Op, Stmt, Unit, Vars};
use crate::jit::rule::Rule;

/// The most that the side not taken may cost.
const DEAREST: f64 = 16.0;

/// A side that may overflow is only computed needlessly if there is a `guess` to blame.
pub fn run(b: &mut Builder, guess: Option<Failure>) {
    let mut found = false;
    b.functions
        .iter()
        .for_each(|function| function.body.walk(&mut |stmt| found |= selection(b, stmt, guess.is_some()).is_some()));
    if found {
        Speculator { b, guess, is_speculating: false }.run();
    }
}

/// How a branch that can become a select ends: by continuing a loop, or else by giving results.
type Ending = Option<usize>;

fn selection(unit: &Unit, stmt: &Stmt, may_overflow: bool) -> Option<Ending> {
    let (Op::If, [then, otherwise]) = (&stmt.op, &stmt.blocks[..]) else { return None };
    let endings = [then, otherwise]
        .map(|side| ending(unit, side, may_overflow).filter(|_| cost::of_block(unit, side) <= DEAREST));
    let selects_array =
        then.exit.vars().iter().zip(otherwise.exit.vars()).any(|(&a, &b)| a != b && unit.ty(a).is_heap());
    endings[0].filter(|_| endings[0] == endings[1] && !selects_array && !continues_with_arrays(unit, stmt))
}

fn continues_with_arrays(unit: &Unit, stmt: &Stmt) -> bool {
    let mut found = false;
    if stmt.blocks.iter().any(|side| matches!(side.exit, Exit::Unreachable)) {
        stmt.each_use(&mut |var| found |= unit.ty(var).is_heap());
    }
    found
}

fn ending(unit: &Unit, side: &Block, may_overflow: bool) -> Option<Ending> {
    let mut last = None;
    for stmt in &side.stmts {
        last = match stmt.op {
            _ if last.is_some() => return None,
            // Its divisor may be positive only on this side.
            Op::Binary(Binary::UnsignedDiv) => return None,
            Op::Unary(_) | Op::Binary(_) | Op::Select if !stmt.effects.contains(Effects::GUARDED) => None,
            Op::Checked(..) if may_overflow => None,
            Op::If => selection(unit, stmt, may_overflow)?,
            _ => return None,
        };
    }
    match (&side.exit, last) {
        (Exit::Yield(_), None) => Some(None),
        (&Exit::Continue { outer, .. }, None) | (Exit::Unreachable, Some(outer)) => Some(Some(outer)),
        _ => None,
    }
}

struct Speculator<'b> {
    b: &'b mut Builder,
    guess: Option<Failure>,
    is_speculating: bool,
}

impl Rewrite for Speculator<'_> {
    fn builder(&mut self) -> &mut Builder {
        self.b
    }

    fn stmt(&mut self, stmt: &Rc<Stmt>) -> Flow {
        let args = self.b.images(&stmt.args);
        if let (Op::Checked(op, _), Some(guess), true) = (&stmt.op, self.guess, self.is_speculating) {
            return Ok(smallvec![self.b.checked(*op, args[0], args[1], guess)]);
        }
        let Some(ending) = selection(self.b, stmt, self.guess.is_some()) else { return self.copy(stmt) };
        self.b.fire(Rule::Speculate);
        let was_speculating = std::mem::replace(&mut self.is_speculating, true);
        let [then, otherwise] = [0, 1].map(|side| self.exit(&stmt.blocks[side], &[]));
        self.is_speculating = was_speculating;
        let chosen: Vars =
            then.vars().iter().zip(otherwise.vars()).map(|(&a, &b)| self.b.select(args[0], a, b)).collect();
        match ending {
            Some(outer) => Err(Exit::Continue { outer, state: chosen }),
            None => Ok(chosen
                .iter()
                .zip(&stmt.results)
                .map(|(&var, &old)| self.b.assert_range(var, self.b.ty(old).range()))
                .collect()),
        }
    }
}
