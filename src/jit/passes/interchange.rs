//! A loop whose every step maps its arrays item by item takes each item through all the steps instead, so that
//! the state stays in registers.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::smallvec;

use crate::jit::build::{Builder, Flow, Plain, Rewrite};
use crate::jit::ir::{Effects, Exit, Nest, Op, Output, Stmt, Unit, Var, Vars};
use crate::jit::rule::Rule;

/// An error in the first step of the last item waits for every step of the other items.
const MOST_STEPS_BEFORE_AN_ERROR: f64 = 1e11;

/// Says whether it found any such loop.
pub fn run(b: &mut Builder) -> bool {
    let mut found = false;
    b.functions.iter().for_each(|function| function.body.walk(&mut |stmt| found |= map_inside(b, stmt).is_some()));
    if found {
        b.fire(Rule::Interchange);
        Interchanger { b, items: FxHashMap::default() }.run();
        // Totals are bounded when a loop is copied, which the new loops have yet to be.
        Plain(b).run();
    }
    found
}

/// The nest that is all of a loop's body, if it reads the state only at its own index.
fn map_inside<'s>(unit: &Unit, outer: &'s Stmt) -> Option<&'s Rc<Stmt>> {
    outer.nest().filter(|nest| nest.rank == 1 && nest.outputs.iter().all(|&output| output == Output::Carry))?;
    let body = &outer.blocks[0];
    let ([map], Exit::Yield(next), state) = (&body.stmts[..], &body.exit, &body.params[1..]) else { return None };
    map.nest().filter(|nest| nest.only_builds() && !map.effects.intersects(Effects::BARRIER))?;
    let most_steps = unit.ty(outer.args[0]).range().hi as f64 * unit.fewest_steps(&[], &outer.blocks);
    if map.effects.contains(Effects::FAILS) && most_steps > MOST_STEPS_BEFORE_AN_ERROR {
        return None;
    }
    let has_shape = |&array: &Var| {
        unit.array(array)
            .extents
            .iter()
            .zip(&map.args)
            .all(|(extent, &length)| unit.as_int(length).is_some() && extent.constant() == unit.as_int(length))
    };
    let inner = &map.blocks[0];
    let (mut uses, mut in_step) = (0, 0);
    map.each_use(&mut |var| uses += usize::from(state.contains(&var)));
    inner.walk(&mut |stmt| {
        in_step += usize::from(stmt.op == Op::At && state.contains(&stmt.args[0]) && stmt.args[1..] == inner.params[..])
    });
    (!next.is_empty()
        && next.iter().all(|array| map.results.contains(array))
        && state.iter().all(has_shape)
        && uses == in_step)
        .then_some(map)
}

struct Interchanger<'b> {
    b: &'b mut Builder,
    /// The current item of each array of the state.
    items: FxHashMap<Var, Var>,
}

impl Rewrite for Interchanger<'_> {
    fn builder(&mut self) -> &mut Builder {
        self.b
    }

    fn stmt(&mut self, stmt: &Rc<Stmt>) -> Flow {
        if let Some(&item) = stmt.args.first().and_then(|array| self.items.get(array)) {
            return Ok(smallvec![item]);
        }
        let Some(map) = map_inside(self.b, stmt) else { return self.copy(stmt) };
        let (body, extents, args) = (&stmt.blocks[0], self.b.images(&map.args), self.b.images(&stmt.args));
        let state = &body.params[1..];

        let index = self.b.open_nest(&extents);
        let starts: Vars = args[1..].iter().map(|&start| self.b.at(start, &index)).collect();
        let mut params = self.b.open_nest(&args[..1]);
        self.b.bind(&body.params[..1], &params);
        params.extend(state.iter().map(|&array| self.b.param(self.b.array(array).item())));
        self.items.extend(state.iter().copied().zip(params[1..].iter().copied()));
        let items = self.inline_step(map, &index);
        let next = body.exit.vars().iter().map(|&array| items[map.result_index(array)]).collect();
        let steps = stmt.nest().expect("a nest").clone();
        let lasts = self.b.close_nest(steps, [&args[..1], &starts].concat().into(), params, Exit::Yield(next));

        let outputs = state.iter().map(|&array| Output::Array(self.b.array(array).storage)).collect();
        Ok(self.b.close_nest(
            Nest { outputs, ..map.nest().expect("a nest").clone() },
            extents,
            index,
            Exit::Yield(lasts),
        ))
    }
}
