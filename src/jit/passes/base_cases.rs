//! Most calls of a branching recursion are near its base. Where an Int argument counts down to that, the last
//! few levels are worked out now, as one case without calls.

use std::rc::Rc;

use smallvec::smallvec;

use crate::jit::build::{Builder, Control, Flow, Plain, Rewrite};
use crate::jit::ir::{Binary, Block, Effects, Exit, Function, Op, Stmt, Var, Vars};
use crate::jit::rule::Rule;

/// The most calls that one case stands for, and the most statements that they may hold between them.
const MOST_CALLS: usize = 16;
const LARGEST: usize = 600;
const HIGHEST_LEVEL: i64 = 5;

pub fn run(b: &mut Builder) {
    for index in 1..b.functions.len() {
        let function = b.functions[index].clone();
        if let Some(counter) = counter(b, index, &function.body) {
            add_case(b, index, function, counter);
        }
    }
}

/// The place of a parameter from which each of several recursive calls subtracts a constant.
fn counter(b: &Builder, index: usize, body: &Block) -> Option<usize> {
    let mut calls = Vec::new();
    body.walk(&mut |stmt| calls.extend((stmt.op == Op::Call(index)).then_some(stmt)));
    let counts_down = |place: usize, call: &Stmt| {
        b.operands(call.args[place], Binary::Add)
            .or_else(|| {
                let checked = b.stmt(call.args[place]).filter(|stmt| matches!(stmt.op, Op::Checked(Binary::Sub, _)))?;
                Some((checked.args[0], checked.args[1]))
            })
            .is_some_and(|(x, step)| x == body.params[place] && b.is_constant(step))
    };
    (0..body.params.len()).find(|&place| calls.len() > 1 && calls.iter().all(|call| counts_down(place, call)))
}

fn add_case(b: &mut Builder, index: usize, function: Function, counter: usize) {
    b.open(Control::Function);
    let (params, mark) = (b.params_like(&function.body.params), b.mark());
    for level in (1..=HIGHEST_LEVEL).rev() {
        let is_level = b.with_constant(Binary::Equal, params[counter], level);
        b.open_branch(is_level, true);
        let calls_left = MOST_CALLS.min(LARGEST / function.body.size());
        let mut unroller = Unroller { b, index, body: &function.body, calls_left, has_run_out: false };
        let exit = unroller.call(&params).map_or_else(|exit| exit, Exit::Yield);
        if unroller.has_run_out || b.constant(is_level) != Some(1) || b.is_constant(is_level) {
            b.rewind(&mark);
            continue;
        }
        b.fire(Rule::UnrollBaseCases);
        let case = b.close(Vars::new(), exit);
        b.open_branch(is_level, false);
        let exit = Plain(b).exit(&function.body, &params);
        let blocks = vec![case, b.close(Vars::new(), exit)];
        let results = b.add(Op::If, smallvec![is_level], blocks, &function.results, Effects::empty());
        b.unit.functions[index].body = b.close(params, Exit::Yield(results));
        return;
    }
    b.close(params, Exit::Unreachable);
}

struct Unroller<'b> {
    b: &'b mut Builder,
    index: usize,
    body: &'b Block,
    calls_left: usize,
    has_run_out: bool,
}

impl Unroller<'_> {
    fn call(&mut self, args: &[Var]) -> Flow {
        self.has_run_out |= self.calls_left == 0;
        if self.has_run_out {
            return Err(Exit::Unreachable);
        }
        self.calls_left -= 1;
        // The body is copied inside a copy of itself, which has to find its own variables again afterwards.
        let vars = self.body.defined_vars();
        let images = self.b.images(&vars);
        let results = self.inline(self.body, args);
        self.b.bind(&vars, &images);
        results
    }
}

impl Rewrite for Unroller<'_> {
    fn builder(&mut self) -> &mut Builder {
        self.b
    }

    fn stmt(&mut self, stmt: &Rc<Stmt>) -> Flow {
        if stmt.op == Op::Call(self.index) { self.call(&self.b.images(&stmt.args)) } else { self.copy(stmt) }
    }
}
