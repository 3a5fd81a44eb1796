//! What recursive functions do, and inlining small ones into themselves, which halves their calls.
//! Inlining their guards as well spares the calls that would return at once.

use std::rc::Rc;

use crate::jit::build::{Builder, Control, Flow, Plain, Rewrite};
use crate::jit::ir::{Block, Effects, Exit, Function, Op, Stmt, Type, Vars};
use crate::jit::rule::Rule;

/// The most statements that inlining adds to a function.
const MOST_INLINED: usize = 64;

/// Replaces the worst case that calls were given with what any of the functions can really do.
pub fn summarise_effects(b: &mut Builder) {
    if b.functions.len() == 1 {
        return;
    }
    let mut effects = Effects::FAILS | Effects::UNBOUNDED;
    for function in &b.functions[1..] {
        function.body.walk(&mut |stmt| {
            if !matches!(stmt.op, Op::Call(_)) {
                effects |= stmt.own_effects & (Effects::HEAP | Effects::ORDERED | Effects::MAIN_THREAD);
            }
        });
        let mut crossing = function.results.clone();
        function.body.each_use(&mut |var| crossing.extend((*b.ty(var) == Type::Held).then_some(Type::Held)));
        for ty in function.body.params.iter().map(|&param| b.ty(param)).chain(&crossing).filter(|ty| ty.is_heap()) {
            effects |= if *ty == Type::Held { Effects::HEAP | Effects::MAIN_THREAD } else { Effects::HEAP };
        }
    }
    // A call's arguments may be in range only because of the checks before it.
    b.unit.functions.iter_mut().for_each(|function| function.effects = effects | Effects::GUARDED);
    Plain(b).run();
}

pub fn inline_recursion(b: &mut Builder) {
    let originals = b.functions.clone();
    inline_small(b, originals.iter().map(|function| Some(function.body.clone())).collect(), 1, Rule::InlineRecursion);
    let guards = (0..).zip(&originals).map(|(index, function)| guards_of(b, function, index, &function.body)).collect();
    // In a chain of single calls, a guard would save only the last.
    inline_small(b, guards, 2, Rule::InlineGuards);
}

/// Replaces each function's calls of itself by these bodies, where that adds little.
fn inline_small(b: &mut Builder, bodies: Vec<Option<Block>>, fewest_calls: usize, rule: Rule) {
    let if_small = |(index, body): (usize, Option<Block>)| {
        let calls = calls(&b.functions[index].body, index);
        body.filter(|body| calls >= fewest_calls && calls * body.size() <= MOST_INLINED)
    };
    let small: Vec<_> = bodies.into_iter().enumerate().map(if_small).collect();
    if small.iter().any(Option::is_some) {
        b.fire(rule);
        // A body cannot be copied inside a copy of itself, so the callers are first given other variables.
        Plain(b).run();
        Inliner { b, small, function: 0, inlining: false }.run();
    }
}

fn calls(block: &Block, function: usize) -> usize {
    let mut count = 0;
    block.walk(&mut |stmt| count += usize::from(stmt.op == Op::Call(function)));
    count
}

/// A block that gives a function's results, cut down to the cheap tests that end the recursion and what they give.
/// Where they do not, it calls the function, which makes them again.
fn guards_of(b: &mut Builder, function: &Function, index: usize, block: &Block) -> Option<Block> {
    let is_cheap = |stmts: &[Rc<Stmt>]| {
        stmts.iter().all(|stmt| stmt.blocks.is_empty() && !stmt.effects.intersects(Effects::BARRIER | Effects::HEAP))
    };
    if is_cheap(&block.stmts) {
        return Some(block.clone());
    }
    let (last, tests) = block.stmts.split_last()?;
    let is_guard = last.op == Op::If && matches!(&block.exit, Exit::Yield(results) if *results == last.results);
    let sides: Vec<_> = last
        .blocks
        .iter()
        .filter(|_| is_guard && is_cheap(tests))
        .map(|side| guards_of(b, function, index, side))
        .collect();
    sides.iter().flatten().next()?;
    let call = |b: &mut Builder| {
        b.open(Control::Function);
        let results =
            b.add(Op::Call(index), function.body.params.clone(), Vec::new(), &function.results, function.effects);
        b.close(Vars::new(), Exit::Yield(results))
    };
    let sides = sides.into_iter().map(|side| side.unwrap_or_else(|| call(b))).collect();
    let guard = b.unit.define(Op::If, last.args.clone(), sides, last.results.clone(), Effects::empty());
    Some(Block { stmts: [tests, &[guard]].concat(), ..block.clone() })
}

struct Inliner<'b> {
    b: &'b mut Builder,
    small: Vec<Option<Block>>,
    function: usize,
    inlining: bool,
}

impl Rewrite for Inliner<'_> {
    fn builder(&mut self) -> &mut Builder {
        self.b
    }

    fn begin(&mut self, function: usize) {
        self.function = function;
    }

    fn stmt(&mut self, stmt: &Rc<Stmt>) -> Flow {
        let is_wanted = !self.inlining && stmt.op == Op::Call(self.function);
        let Some(callee) = self.small[self.function].as_ref().filter(|_| is_wanted).cloned() else {
            return self.copy(stmt);
        };
        let args = self.b.images(&stmt.args);
        self.inlining = true;
        let results = self.inline(&callee, &args);
        self.inlining = false;
        results
    }
}
