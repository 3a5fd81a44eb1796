//! Splits a loop where its index crosses a seam: the wrap of a rotation, or the end of a part of a join. Each
//! such test is then decided before a piece starts.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::smallvec;

use super::cost;
use crate::jit::build::{Builder, Control, Flow, Linear, Plain, Rewrite};
use crate::jit::ir::{Binary, Block, Effects, Exit, Op, Range, Stmt, Var, Vars};
use crate::jit::rule::Rule;

/// In a shorter loop, or with more seams, the pieces would be too short to gain.
const FEWEST_STEPS: f64 = 12.0;
const MOST_SEAMS: usize = 64;
const MOST_EDGE_STEPS: i64 = 8;

/// A rotation of a rotation shows its second seam only once the first is split.
pub fn run(b: &mut Builder) {
    for _ in 0..2 {
        if has_seams(b) {
            Splitter { b, before: FxHashMap::default() }.run();
        }
    }
}

fn is_test(stmt: &Stmt) -> bool {
    matches!(stmt.op, Op::Binary(Binary::Before | Binary::Wrap))
}

fn has_seams(b: &Builder) -> bool {
    let mut found = false;
    b.functions.iter().for_each(|function| function.body.walk(&mut |stmt| found |= !seams(b, stmt).is_empty()));
    found
}

/// A test that holds before an index, or else from it on.
struct Seam {
    test: Var,
    index: Linear,
    holds_before: bool,
}

fn has_storing_loop(stmt: &Stmt) -> bool {
    stmt.blocks[0].stmts.iter().any(|inner| !inner.blocks.is_empty() && inner.effects.contains(Effects::STORES))
}

fn seams(b: &Builder, stmt: &Stmt) -> Vec<Seam> {
    let mut seams = Vec::new();
    let is_innermost = matches!(&stmt.op, Op::For(each) if !each.backward) && !has_storing_loop(stmt);
    if !is_innermost || cost::steps(b, stmt) < FEWEST_STEPS || stmt.effects.intersects(Effects::HEAP | Effects::ORDERED)
    {
        return seams;
    }
    let (body, inside) = (&stmt.blocks[0], stmt.blocks[0].defined_vars());
    body.walk(&mut |test| {
        if !is_test(test) {
            return;
        }
        // The test is `slope * index + rest < 0`.
        let mut rest = b.linear(&[(test.args[0], 1), (test.args[1], -1)]);
        let slope = rest.take(body.params[0]);
        let is_small =
            |&(var, scale): &(Var, i64)| b.range(var).corners(Range::only(scale), |x, y| x * y * 64).fit().is_some();
        if slope.abs() == 1 && rest.terms.iter().all(|term| !inside.contains(&term.0) && is_small(term)) {
            rest.terms.iter_mut().for_each(|term| term.1 *= -slope);
            rest.constant = if slope == 1 { -rest.constant } else { rest.constant + 1 };
            seams.push(Seam { test: test.results[0], index: rest, holds_before: slope == 1 });
        }
    });
    seams.truncate(MOST_SEAMS);
    seams
}

/// The piece between constant seams that is nearly all of the loop, as in a stencil.
fn long_middle(b: &Builder, stmt: &Stmt, seams: &[Seam]) -> Option<std::ops::Range<i64>> {
    // Doing the edges first changes the order of the stores.
    let may_reorder = matches!(&stmt.op, Op::For(each) if each.shareable);
    let length = b.as_int(stmt.args[1]).filter(|_| may_reorder && b.as_int(stmt.args[0]) == Some(0))?;
    let cuts = seams.iter().map(|seam| seam.index.terms.is_empty().then(|| seam.index.constant.clamp(0, length)));
    let mut cuts: Vec<_> = cuts.chain([Some(0), Some(length)]).collect::<Option<_>>()?;
    cuts.sort_unstable();
    let middle = cuts.windows(2).map(|ends| ends[0]..ends[1]).max_by_key(|piece| piece.end - piece.start)?;
    (length - (middle.end - middle.start) <= MOST_EDGE_STEPS).then_some(middle)
}

struct Splitter<'b> {
    b: &'b mut Builder,
    /// For each test, whether its left side is before its right in the current piece.
    before: FxHashMap<Var, Var>,
}

impl Rewrite for Splitter<'_> {
    fn builder(&mut self) -> &mut Builder {
        self.b
    }

    fn stmt(&mut self, stmt: &Rc<Stmt>) -> Flow {
        if let Some(&before) = stmt.results.first().and_then(|test| self.before.get(test)) {
            let args = self.b.images(&stmt.args);
            let range = self.b.ty(stmt.results[0]).range();
            return Ok(smallvec![if stmt.op == Op::Binary(Binary::Wrap) {
                self.b.wrapped(args[0], args[1], before, range)
            } else {
                before
            }]);
        }
        let seams = seams(self.b, stmt);
        if seams.is_empty() {
            return self.copy(stmt);
        }
        self.b.fire(Rule::SplitSeams);
        Ok(match long_middle(self.b, stmt, &seams) {
            Some(middle) => self.peel(stmt, &seams, middle),
            None => self.split(stmt, seams),
        })
    }
}

impl Splitter<'_> {
    /// One loop for the few steps at both edges, with their tests, and one for the middle, with none.
    fn peel(&mut self, stmt: &Rc<Stmt>, seams: &[Seam], middle: std::ops::Range<i64>) -> Vars {
        let (b, body) = (&mut *self.b, &stmt.blocks[0]);
        let (mut args, skipped) = (b.images(&stmt.args), middle.end - middle.start);
        args[1] = b.add_constant(args[1], -skipped);
        let mut params = b.open_nest(&args[1..2]);
        params.extend(b.params_like(&body.params[1..]));
        let (is_early, late) =
            (b.with_constant(Binary::Less, params[0], middle.start), b.add_constant(params[0], skipped));
        let index = b.select(is_early, params[0], late);
        let exit = Plain(b).exit(body, &[&[index], &params[1..]].concat());
        let edges = b.close(params, exit);
        let totals = b.add_like(stmt, args, vec![edges]);
        for seam in seams {
            self.before.insert(seam.test, b.int(((middle.start < seam.index.constant) == seam.holds_before).into()));
        }
        let args = [&[b.int(middle.start), b.int(middle.end)], &totals[..]].concat().into();
        self.copy_loop(stmt, args)
    }

    /// A loop over the pieces, around the old loop over the steps of one.
    fn split(&mut self, stmt: &Rc<Stmt>, seams: Vec<Seam>) -> Vars {
        let (b, Op::For(each)) = (&mut *self.b, &stmt.op) else { unreachable!("only loops have seams") };
        let args = b.images(&stmt.args);
        b.open(Control::Repeat { certain: true });
        let mut params = b.params_like(&stmt.blocks[0].params);
        params[0] = b.param(b.ty(params[0]).clone());
        let (from, mut to, mut ends) = (params[0], args[1], Vec::new());
        for mut seam in seams {
            seam.index.terms.iter_mut().for_each(|term| term.0 = b.image(term.0));
            let index = b.sum(&seam.index);
            let is_ahead = b.binary(Binary::Less, from, index);
            if !ends.contains(&index) {
                ends.push(index);
                let nearer = b.binary(Binary::Min, to, index);
                to = b.select(is_ahead, nearer, to);
            }
            self.before.insert(seam.test, if seam.holds_before { is_ahead } else { b.not(is_ahead) });
        }
        let carried = self.copy_loop(stmt, [&[from, to], &params[1..]].concat().into());

        let b = &mut *self.b;
        let types: Vec<_> = stmt.results.iter().map(|&result| b.ty(result).clone()).collect();
        let exits = [Exit::Continue { outer: 0, state: [&[to], &carried[..]].concat().into() }, Exit::Yield(carried)];
        let blocks = exits.map(|exit| Block { params: Vars::new(), stmts: Vec::new(), exit }).into();
        let has_more = b.binary(Binary::Less, to, args[1]);
        let results = b.add(Op::If, smallvec![has_more], blocks, &types, Effects::empty());
        let body = b.close(params, Exit::Yield(results));
        b.add(Op::Loop(each.spans[0]), [&args[..1], &args[2..]].concat().into(), vec![body], &types, Effects::empty())
    }
}
