//! Merges nests over one shape into a single pass, where one reads what another reads or makes. An array that
//! is then read only at the index where it is made need not be stored.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::smallvec;

use super::cost;
use super::fuse::{are_equal, checked_equal};
use crate::jit::build::{Builder, Flow, Rewrite};
use crate::jit::ir::{Block, Effects, Exit, Nest, Op, Output, Stmt, Unit, Var, Vars};
use crate::jit::rule::Rule;

/// How many statements back a partner is looked for.
const REACH: usize = 48;
/// Beyond this many statements, a merged body would run out of registers.
const LARGEST_BODY: usize = 320;

/// Says whether it merged any.
pub fn run(b: &mut Builder, with_sequential: bool) -> bool {
    let mut planner =
        Planner { with_sequential, equal: Vec::new(), orders: FxHashMap::default(), groups: FxHashMap::default() };
    b.functions.iter().for_each(|function| planner.block(b, &function.body, false));
    let Planner { orders, groups, .. } = planner;
    let merges = !groups.is_empty();
    if merges {
        b.fire(Rule::Merge);
        Merger { b, orders, groups, items: FxHashMap::default() }.run();
    }
    merges
}

/// One statement, or nests that are to be merged.
struct Group {
    members: Vec<Rc<Stmt>>,
    uses: FxHashSet<Var>,
}

impl Group {
    fn of(stmt: &Rc<Stmt>) -> Group {
        let mut uses = FxHashSet::default();
        stmt.each_use(&mut |var| _ = uses.insert(var));
        Group { members: vec![stmt.clone()], uses }
    }

    fn results(&self) -> impl Iterator<Item = Var> {
        self.members.iter().flat_map(|stmt| stmt.results.iter().copied())
    }

    fn needs(&self, other: &Group) -> bool {
        other.results().any(|result| self.uses.contains(&result))
    }
}

type Key = *const Stmt;

struct Planner {
    with_sequential: bool,
    equal: Vec<(Var, Var)>,
    /// The new order of a block's statements, by its first.
    orders: FxHashMap<Key, Vec<Rc<Stmt>>>,
    /// The nests that each statement stands for in that order.
    groups: FxHashMap<Key, Vec<Rc<Stmt>>>,
}

/// The nest, if its steps may be interleaved with another's.
fn mergeable<'s>(unit: &Unit, stmt: &'s Stmt) -> Option<&'s Nest> {
    let is_plain = !unit.holds_up_errors(stmt) && !stmt.args.iter().any(|&arg| unit.ty(arg).is_heap());
    stmt.nest().filter(|_| is_plain && matches!(stmt.blocks[0].exit, Exit::Yield(_)))
}

impl Planner {
    fn block(&mut self, unit: &Unit, block: &Block, in_independent_nest: bool) {
        let (known, merged) = (self.equal.len(), self.groups.len());
        let mut order: Vec<Group> = Vec::new();
        for stmt in &block.stmts {
            self.equal.extend(checked_equal(unit, stmt));
            let is_independent = in_independent_nest || stmt.nest().is_some_and(|nest| !nest.carries());
            stmt.blocks.iter().for_each(|inner| self.block(unit, inner, is_independent));
            let next = Group::of(stmt);
            let suits =
                |group: &Group| mergeable(unit, stmt).is_some() && self.suits(unit, group, &next, in_independent_nest);
            let partner = (0..order.len())
                .rev()
                .take(REACH)
                .filter(|&place| suits(&order[place]))
                .find_map(|place| Some((place, must_follow(unit, &order[place..], &next)?)));
            match partner {
                Some((place, follows)) => {
                    let (after, before): (Vec<_>, Vec<_>) =
                        order.drain(place..).zip(follows).partition(|(_, follows)| *follows);
                    order.extend(before.into_iter().map(|(group, _)| group));
                    let place = order.len();
                    order.extend(after.into_iter().map(|(group, _)| group));
                    order[place].members.extend(next.members);
                    order[place].uses.extend(next.uses);
                }
                None => order.push(next),
            }
        }
        self.equal.truncate(known);
        let merging = order.iter().filter(|group| group.members.len() > 1);
        self.groups.extend(merging.map(|group| (Rc::as_ptr(&group.members[0]), group.members.clone())));
        if self.groups.len() > merged {
            self.orders
                .insert(Rc::as_ptr(&block.stmts[0]), order.iter().map(|group| group.members[0].clone()).collect());
        }
    }

    /// Whether a nest can join a group, and gains by it.
    fn suits(&self, unit: &Unit, group: &Group, next: &Group, in_independent_nest: bool) -> bool {
        let stmt = &next.members[0];
        let nest = stmt.nest().expect("it is mergeable");
        let agrees = |member: &Rc<Stmt>| {
            mergeable(unit, member).is_some_and(|other| {
                let is_same_shape = other.rank == nest.rank
                    && (0..nest.rank).all(|axis| are_equal(&self.equal, stmt.args[axis], member.args[axis]));
                is_same_shape
                    && match (nest.carries(), other.carries()) {
                        (true, true) => nest.backward == other.backward,
                        (false, false) => true,
                        (carries, _) => {
                            in_independent_nest
                                || (self.with_sequential
                                    && !cost::is_better_apart(unit, if carries { member } else { stmt }))
                        }
                    }
            })
        };
        if !group.members.iter().all(agrees)
            || group.members.iter().map(|member| member.size).sum::<usize>() + stmt.size > LARGEST_BODY
        {
            return false;
        }
        let shares = next.uses.iter().any(|&var| unit.ty(var).is_heap() && group.uses.contains(&var));
        (shares || next.needs(group)) && group.members.iter().all(|member| reads_in_step(stmt, member))
    }
}

/// Whether a nest uses another's results only by reading its arrays at its own index.
fn reads_in_step(reader: &Stmt, source: &Stmt) -> bool {
    let (body, nest) = (&reader.blocks[0], source.nest().expect("a nest"));
    let is_array = |var: Var| {
        source
            .results
            .iter()
            .zip(&nest.outputs)
            .any(|(&result, output)| result == var && matches!(output, Output::Array(_)))
    };
    let (mut uses, mut in_step) = (0, 0);
    reader.each_use(&mut |var| uses += usize::from(source.results.contains(&var)));
    body.walk(&mut |stmt| {
        in_step +=
            usize::from(stmt.op == Op::At && is_array(stmt.args[0]) && stmt.args[1..] == body.params[..nest.rank])
    });
    uses == in_step
}

/// Which of a partner and the groups after it have to come after the merged nest, if `next` needs none of those.
fn must_follow(unit: &Unit, groups: &[Group], next: &Group) -> Option<Vec<bool>> {
    let mut follows = vec![true];
    for (place, group) in groups.iter().enumerate().skip(1) {
        let stmt = &group.members[0];
        let stays = unit.holds_up_errors(stmt)
            || stmt.effects.contains(Effects::CONTINUES)
            || stmt.consumed().iter().any(|&arg| unit.ty(arg).is_heap());
        let is_later = stays || (0..place).any(|earlier| follows[earlier] && group.needs(&groups[earlier]));
        if is_later && (next.needs(group) || matches!(stmt.op, Op::Check(_))) {
            return None;
        }
        follows.push(is_later);
    }
    Some(follows)
}

struct Merger<'b> {
    b: &'b mut Builder,
    orders: FxHashMap<Key, Vec<Rc<Stmt>>>,
    groups: FxHashMap<Key, Vec<Rc<Stmt>>>,
    /// The current item of each array that is being made.
    items: FxHashMap<Var, Var>,
}

impl Rewrite for Merger<'_> {
    fn builder(&mut self) -> &mut Builder {
        self.b
    }

    fn schedule(&mut self, block: &Block) -> Vec<Rc<Stmt>> {
        block.stmts.first().and_then(|first| self.orders.get(&Rc::as_ptr(first))).unwrap_or(&block.stmts).clone()
    }

    fn stmt(&mut self, stmt: &Rc<Stmt>) -> Flow {
        if let Some(&item) = stmt.args.first().and_then(|array| self.items.get(array)) {
            return Ok(smallvec![item]);
        }
        match self.groups.get(&Rc::as_ptr(stmt)).cloned() {
            Some(members) => Ok(self.merge(&members)),
            None => self.copy(stmt),
        }
    }
}

impl Merger<'_> {
    fn merge(&mut self, members: &[Rc<Stmt>]) -> Vars {
        let rank = members[0].nest().expect("a nest").rank;
        let mut merged = Nest { rank, outputs: Vec::new(), backward: false, spans: Vec::new() };
        let mut args = self.b.images(&members[0].args[..rank]);
        let index = self.b.open_nest(&args);
        let (mut params, mut yielded) = (index.clone(), Vars::new());
        for member in members {
            let (nest, own_args) = (member.nest().expect("a nest"), self.b.images(&member.args));
            let carried = self.b.carried_params(member, &own_args);
            let items = self.inline_step(member, &[&index[..], &carried].concat());
            self.items.extend(member.results.iter().copied().zip(items.iter().copied()));
            args.extend_from_slice(&own_args[rank..]);
            params.extend(carried);
            yielded.extend(items);
            merged.outputs.extend(&nest.outputs);
            merged.spans.extend(&nest.spans);
            merged.backward |= nest.backward && nest.carries();
        }
        let old: Vars = members.iter().flat_map(|member| member.results.clone()).collect();
        old.iter().for_each(|result| _ = self.items.remove(result));
        let results = self.b.close_nest(merged, args, params, Exit::Yield(yielded));
        self.b.bind(&old, &results);
        results[..members[0].results.len()].into()
    }
}
