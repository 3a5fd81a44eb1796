//! Unroll-and-jam: makes several rows of a stencil in one inner loop, where they share loads and partial sums.

use std::rc::Rc;

use crate::jit::build::{Builder, Flow, Plain, Rewrite};
use crate::jit::ir::{Binary, Block, Effects, Exit, Op, Stmt, Vars};
use crate::jit::rule::Rule;

const ROWS: i64 = 4;
/// The loads that each row has to save, since the code grows by the number of rows.
const FEWEST_SAVED: usize = 3;
const LARGEST_ROW: usize = 96;
/// Fewer items than this would not repay compiling that much more.
const FEWEST_ITEMS: i64 = 1024;

pub fn run(b: &mut Builder) {
    let mut found = false;
    b.functions.iter().for_each(|function| function.body.walk(&mut |stmt| found |= row_loop(b, stmt).is_some()));
    if found {
        Jammer(b).run();
    }
}

fn loads(block: &Block) -> usize {
    let mut count = 0;
    block.walk(&mut |stmt| count += usize::from(matches!(stmt.op, Op::Load(_))));
    count
}

/// The inner loop, and the number of rows, of two loops of constant lengths that only store.
fn row_loop<'s>(b: &Builder, outer: &'s Stmt) -> Option<(&'s Rc<Stmt>, i64)> {
    let length = |stmt: &Stmt| {
        let only_stores = matches!(&stmt.op, Op::For(each) if each.shareable) && stmt.results.is_empty();
        only_stores.then(|| b.as_int(stmt.args[1]).filter(|_| matches!(stmt.blocks[0].exit, Exit::Yield(_))))?
    };
    let rows = length(outer).filter(|&rows| rows >= 2 * ROWS)?;
    let (inner, before) = outer.blocks[0].stmts.split_last()?;
    let is_large = length(inner)?.saturating_mul(rows) >= FEWEST_ITEMS;
    let is_flat = before.iter().chain(&inner.blocks[0].stmts).all(|stmt| stmt.op == Op::If || stmt.op.is_scalar());
    let is_plain = is_flat && outer.size <= LARGEST_ROW && !outer.is_unforeseeable();
    (is_large && is_plain && loads(&inner.blocks[0]) > FEWEST_SAVED).then_some((inner, rows))
}

struct Jammer<'b>(&'b mut Builder);

impl Rewrite for Jammer<'_> {
    fn builder(&mut self) -> &mut Builder {
        self.0
    }

    fn stmt(&mut self, stmt: &Rc<Stmt>) -> Flow {
        let Some((inner, rows)) = row_loop(self.0, stmt) else { return self.copy(stmt) };
        let (b, outer) = (&mut *self.0, &stmt.blocks[0]);
        let (mark, zero, bands) = (b.mark(), b.int(0), b.int((rows + ROWS - 1) / ROWS));
        let band = b.open_nest(&[bands]);
        // The last band overlaps the one before it, which only stores the same items again.
        let first = b.scale(band[0], ROWS);
        let first = b.with_constant(Binary::Min, first, rows - ROWS);
        let column = b.open_nest(&inner.args[1..2]);
        // Each row's own statements are copied inside too, and the builder moves them back out.
        let stmts = [&outer.stmts[..outer.stmts.len() - 1], &inner.blocks[0].stmts].concat();
        let row = Block {
            params: [outer.params[0], inner.blocks[0].params[0]][..].into(),
            stmts,
            exit: Exit::Yield(Vars::new()),
        };
        let finishes = (0..ROWS).all(|offset| {
            let index = b.add_constant(first, offset);
            Plain(b).inline(&row, &[index, column[0]]).is_ok()
        });
        let body = b.close(column, Exit::Yield(Vars::new()));
        if !finishes || loads(&body) + ROWS as usize * FEWEST_SAVED > ROWS as usize * loads(&inner.blocks[0]) {
            b.rewind(&mark);
            return self.copy(stmt);
        }
        b.fire(Rule::Jam);
        b.add(inner.op.clone(), inner.args.clone(), vec![body], &[], Effects::empty());
        let body = b.close(band, Exit::Yield(Vars::new()));
        Ok(b.add_like(stmt, [zero, bands][..].into(), vec![body]))
    }
}
