//! Unrolls short loops, and takes the items of short arrays from registers.

use std::rc::Rc;

use smallvec::smallvec;

use crate::jit::build::{Builder, Flow, Rewrite};
use crate::jit::ir::{Binary, Effects, Op, Stmt, Var, Vars};
use crate::jit::rule::Rule;

/// A longer loop that stores is better vectorised.
const LONGEST_STORING: i64 = 4;
const LONGEST: i64 = 32;
/// The most statements that a loop is unrolled into.
const LARGEST: usize = 256;

pub fn run(b: &mut Builder) {
    Unroller { b }.run();
}

struct Unroller<'b> {
    b: &'b mut Builder,
}

impl Unroller<'_> {
    /// Independent steps, with their totals combined as a tree so that none waits for all the others.
    fn balanced(&mut self, stmt: &Stmt, ops: &[Binary], starts: &[Var], steps: std::ops::Range<i64>) -> Flow {
        let middle = steps.start.midpoint(steps.end);
        if middle == steps.start {
            let index = self.b.int(middle);
            return self.inline(&stmt.blocks[0], &[&[index], starts].concat());
        }
        let early = self.balanced(stmt, ops, starts, steps.start..middle)?;
        let late = self.balanced(stmt, ops, starts, middle..steps.end)?;
        Ok((0..ops.len()).map(|place| self.b.binary(ops[place], early[place], late[place])).collect())
    }

    /// The size of a statement once this pass is done with it, and its steps if it is to be unrolled.
    fn outlook(&self, stmt: &Stmt) -> (usize, Option<i64>) {
        let (mut size, mut largest) = (0, LARGEST);
        for inner in stmt.blocks.iter().flat_map(|block| &block.stmts) {
            let (inner_size, steps) = self.outlook(inner);
            size += inner_size;
            if inner.effects.contains(Effects::STORES) && !inner.blocks.is_empty() && steps.is_none() {
                largest = LARGEST / 4;
            }
        }
        let longest = if stmt.effects.contains(Effects::STORES) { LONGEST_STORING } else { LONGEST };
        let is_worthwhile = |&steps: &i64| {
            steps <= 1
                || (steps <= longest && size * steps as usize <= largest && !stmt.effects.contains(Effects::HEAP))
        };
        let steps = matches!(stmt.op, Op::For(_)).then(|| self.b.as_int(stmt.args[1])).flatten().filter(is_worthwhile);
        (steps.map_or(1 + size, |steps| size * steps.max(0) as usize), steps)
    }
}

impl Rewrite for Unroller<'_> {
    fn builder(&mut self) -> &mut Builder {
        self.b
    }

    fn stmt(&mut self, stmt: &Rc<Stmt>) -> Flow {
        let args = self.b.images(&stmt.args);
        match &stmt.op {
            Op::Load(_) => {
                self.b.known_item(args[0], args[2], true).map_or_else(|| self.copy(stmt), |item| Ok(smallvec![item]))
            }
            Op::For(each) if let Some(steps) = self.outlook(stmt).1 => {
                if steps > 1 {
                    self.b.fire(Rule::Unroll);
                }
                if let Some(ops) = each.reductions.as_ref().filter(|_| steps > 0) {
                    return self.balanced(stmt, ops, &args[2..], 0..steps);
                }
                (0..steps).try_fold(Vars::from(&args[2..]), |carried, step| {
                    let index = self.b.int(if each.backward { steps - 1 - step } else { step });
                    self.inline(&stmt.blocks[0], &[&[index], &carried[..]].concat())
                })
            }
            _ => self.copy(stmt),
        }
    }
}
