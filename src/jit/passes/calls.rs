//! What recursive functions do, and inlining small ones into themselves, which halves their calls.

use std::rc::Rc;

use crate::jit::build::{Builder, Flow, Plain, Rewrite};
use crate::jit::ir::{Effects, Function, Op, Stmt, Type};
use crate::jit::rule::Rule;

/// The most statements that inlining adds to a function.
const MOST_INLINED: usize = 48;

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
    let is_small = |(index, function): (usize, &Function)| {
        let mut calls = 0;
        function.body.walk(&mut |stmt| calls += usize::from(stmt.op == Op::Call(index)));
        (calls > 0 && calls * function.body.size() <= MOST_INLINED).then(|| function.clone())
    };
    let small: Vec<_> = b.functions.iter().enumerate().map(is_small).collect();
    if small.iter().any(Option::is_some) {
        // A body cannot be copied inside a copy of itself, so the callers are first given other variables.
        Plain(b).run();
        Inliner { b, small, function: 0, inlining: false }.run();
    }
}

struct Inliner<'b> {
    b: &'b mut Builder,
    small: Vec<Option<Function>>,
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
        self.b.fire(Rule::InlineRecursion);
        let args = self.b.images(&stmt.args);
        self.inlining = true;
        let results = self.inline(&callee.body, &args);
        self.inlining = false;
        results
    }
}
