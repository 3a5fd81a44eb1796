//! Puts off each edit of an array until its result is needed. Reads of the old array then come first, and the
//! edit is its last use, so that it happens in place.

use std::rc::Rc;

use crate::jit::build::{Builder, Rewrite};
use crate::jit::ir::{Block, Effects, Op, Stmt};
use crate::jit::rule::Rule;

pub fn run(b: &mut Builder) {
    let mut has_edits = false;
    b.functions.iter().for_each(|function| function.body.walk(&mut |stmt| has_edits |= is_edit(stmt)));
    if has_edits {
        Delayer(b).run();
    }
}

fn is_edit(stmt: &Stmt) -> bool {
    matches!(stmt.op, Op::Update(_) | Op::Join | Op::Slice | Op::Reshape) && !stmt.effects.intersects(Effects::BARRIER)
}

struct Delayer<'b>(&'b mut Builder);

impl Rewrite for Delayer<'_> {
    fn builder(&mut self) -> &mut Builder {
        self.0
    }

    fn schedule(&mut self, block: &Block) -> Vec<Rc<Stmt>> {
        let (mut order, mut waiting) = (Vec::new(), Vec::<Rc<Stmt>>::new());
        for stmt in &block.stmts {
            if is_edit(stmt) {
                waiting.push(stmt.clone());
                continue;
            }
            let mut due =
                if stmt.effects.intersects(Effects::BARRIER | Effects::CONTINUES) { waiting.len() } else { 0 };
            let mut overtakes = false;
            stmt.each_use(&mut |var| {
                due = due.max(waiting.iter().rposition(|edit| edit.results[0] == var).map_or(0, |place| place + 1));
                overtakes |= waiting.iter().any(|edit| edit.consumed().contains(&var));
            });
            if overtakes && due == 0 {
                self.0.fire(Rule::DelayEdit);
            }
            order.extend(waiting.drain(..due));
            order.push(stmt.clone());
        }
        order.extend(waiting);
        order
    }
}
