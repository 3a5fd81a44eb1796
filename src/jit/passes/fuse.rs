//! Fusion: an array that is only read item by item is computed where it is read, if that beats storing it.
//!
//! Statements are visited last to first, so that by the time an array's definition is reached it is known how
//! often its items will be read, and whether each surely will be. Only then may an array whose items can fail
//! go unstored, since an item that is discarded must still raise its error.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::smallvec;
use xtl_runtime::Span;

use super::cost;
use crate::jit::build::{Builder, Flow, Rewrite};
use crate::jit::ir::{Binary, Block, Effects, Op, Output, Stmt, Unit, Var, Vars};
use crate::jit::rule::Rule;

/// The cost of storing an item and of loading one, and of making an array.
const STORE: f64 = 3.0;
const LOAD: f64 = 1.0;
const ALLOCATE: f64 = 100.0;
/// The cost of storing an item of an array that leaves the caches.
const STORE_TO_MEMORY: f64 = 8.0;
/// The most statements that fusing one array may add by copying them to several readers.
const MOST_COPIED: f64 = 160.0;

/// Why an array is stored.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Why {
    Escapes,
    Reread,
    MayFail,
    InOrder,
    SourceChanges,
    ForThreads,
}

pub type Stored = (Span, Why);

/// Fuses what it can. If that is nothing, it says why.
pub fn run(b: &mut Builder, into_sequential: bool) -> Option<Vec<Stored>> {
    let mut survey = Survey { into_sequential, ..Survey::default() };
    for function in &b.functions {
        survey.block(b, &function.body, Setting { runs: 1.0, copies: 1.0, latest: None, is_serial: false });
    }
    if survey.fused.is_empty() {
        return Some(survey.stored);
    }
    Fuser { b, fused: survey.fused }.run();
    None
}

/// How an array is used by the statements visited so far.
#[derive(Clone, Copy, Default)]
struct Usage {
    escapes: bool,
    reads: f64,
    sites: f64,
    /// A bit for each depth of block that, whenever it runs, reads every item.
    covered: u64,
    /// The clock of the last read.
    latest: Option<usize>,
    /// It is read by a loop that has to run in order on one thread.
    serially: bool,
}

/// What holds for the code being visited, given what has been fused.
#[derive(Clone, Copy)]
struct Setting {
    runs: f64,
    copies: f64,
    /// The clock at which it will really run, if it is fused into something later.
    latest: Option<usize>,
    is_serial: bool,
}

/// The indices and extents of an enclosing nest that will visit all of them, or `None` for any other block.
type Level = Option<(Vars, Vars)>;

#[derive(Default)]
struct Survey {
    into_sequential: bool,
    usage: FxHashMap<Var, Usage>,
    levels: Vec<Level>,
    /// The extents that earlier checks have found equal.
    equal: Vec<(Var, Var)>,
    /// Counts statements, last to first.
    clock: usize,
    barrier_at: usize,
    changed_at: FxHashMap<Var, usize>,
    in_independent_nest: bool,
    fused: FxHashMap<Var, Rc<Stmt>>,
    stored: Vec<Stored>,
}

pub fn checked_equal(unit: &Unit, stmt: &Stmt) -> Option<(Var, Var)> {
    if let Op::Check(_) = stmt.op { unit.operands(stmt.args[0], Binary::Equal) } else { None }
}

pub fn are_equal(equal: &[(Var, Var)], a: Var, b: Var) -> bool {
    let mut class = vec![a];
    while let Some(&(x, y)) = equal.iter().find(|(x, y)| class.contains(x) != class.contains(y)) {
        class.extend([x, y]);
    }
    class.contains(&b)
}

impl Survey {
    fn block(&mut self, unit: &Unit, block: &Block, setting: Setting) {
        block.exit.vars().iter().for_each(|&var| self.escape(unit, var));
        self.equal.extend(block.stmts.iter().filter_map(|stmt| checked_equal(unit, stmt)));
        for stmt in block.stmts.iter().rev() {
            if checked_equal(unit, stmt).is_some() {
                self.equal.pop();
            }
            self.clock += 1;
            self.stmt(unit, stmt, setting);
            self.clock += 1;
            if unit.holds_up_errors(stmt) {
                self.barrier_at = self.clock;
            }
            if !matches!(stmt.op, Op::Runtime(_)) && !stmt.results.iter().any(|result| self.fused.contains_key(result))
            {
                self.changed_at.extend(
                    stmt.consumed().iter().filter(|&&arg| unit.ty(arg).is_heap()).map(|&arg| (arg, self.clock)),
                );
            }
        }
    }

    fn escape(&mut self, unit: &Unit, var: Var) {
        if unit.ty(var).is_heap() {
            self.usage.entry(var).or_default().escapes = true;
        }
    }

    fn stmt(&mut self, unit: &Unit, stmt: &Rc<Stmt>, setting: Setting) {
        if stmt.op == Op::At {
            let (covered, now) = (self.covering(unit, stmt), setting.latest.unwrap_or(self.clock));
            let usage = self.usage.entry(stmt.args[0]).or_default();
            (usage.reads, usage.sites) = (usage.reads + setting.runs, usage.sites + setting.copies);
            (usage.covered, usage.latest) =
                (usage.covered | covered, Some(usage.latest.map_or(now, |latest| latest.min(now))));
            return usage.serially |= setting.is_serial;
        }
        stmt.args.iter().for_each(|&arg| self.escape(unit, arg));
        let (mut inner, mut visits_all) = (Setting { runs: setting.runs * steps(unit, stmt), ..setting }, true);
        if matches!(stmt.op, Op::Nest(_) | Op::Join) {
            let usage = self.combined_usage(stmt);
            let is_covered = usage.covered >> self.levels.len().min(63) & 1 == 1;
            match self.obstacle(unit, stmt, &usage, is_covered, setting) {
                None => {
                    self.fused.extend(stmt.results.iter().map(|&result| (result, stmt.clone())));
                    inner = Setting {
                        runs: usage.reads,
                        copies: usage.sites,
                        latest: usage.latest,
                        is_serial: usage.serially,
                    };
                    visits_all = is_covered;
                }
                Some(why) => {
                    let storing =
                        stmt.nest().filter(|nest| nest.outputs.iter().any(|output| matches!(output, Output::Array(_))));
                    self.stored.extend(storing.map(|nest| (nest.spans[0], why)));
                    inner.is_serial = stmt.nest().is_some_and(|nest| {
                        nest.carries()
                            && !self.in_independent_nest
                            && stmt.results.iter().any(|&result| !unit.ty(result).is_heap())
                    });
                }
            }
        }
        let was_independent = self.in_independent_nest;
        self.in_independent_nest |= stmt.nest().is_some_and(|nest| !nest.carries());
        for block in &stmt.blocks {
            let extents = stmt.extents().filter(|_| visits_all);
            self.levels.push(extents.map(|extents| (block.params[..extents.len()].into(), extents.into())));
            self.block(unit, block, inner);
            self.levels.pop();
        }
        self.in_independent_nest = was_independent;
    }

    fn combined_usage(&self, stmt: &Stmt) -> Usage {
        stmt.results.iter().filter_map(|result| self.usage.get(result)).fold(Usage::default(), |all, usage| Usage {
            escapes: all.escapes || usage.escapes,
            reads: all.reads + usage.reads,
            sites: all.sites + usage.sites,
            covered: all.covered | usage.covered,
            latest: all.latest.into_iter().chain(usage.latest).min(),
            serially: all.serially || usage.serially,
        })
    }

    fn obstacle(&self, unit: &Unit, stmt: &Stmt, usage: &Usage, is_covered: bool, setting: Setting) -> Option<Why> {
        if stmt.nest().is_some_and(|nest| !nest.only_builds()) || stmt.effects.intersects(Effects::BARRIER) {
            return Some(Why::InOrder);
        }
        let Some(latest) = usage.latest.filter(|_| !usage.escapes) else { return Some(Why::Escapes) };
        if stmt.effects.contains(Effects::FAILS) && (!is_covered || self.barrier_at > latest) {
            return Some(Why::MayFail);
        }
        let mut source_changes = false;
        stmt.each_use(&mut |var| {
            source_changes |= !unit.is_constant(var) && self.changed_at.get(&var).is_some_and(|&at| at > latest)
        });
        if source_changes {
            return Some(Why::SourceChanges);
        }
        let count: f64 = unit.array(stmt.results[0]).extents.iter().map(|&extent| cost::expected(extent)).product();
        let (item, size) = match stmt.blocks.first() {
            Some(body) => (cost::of_block(unit, body), body.size() as f64),
            None => (2.0, 8.0),
        };
        let store = if count > cost::CACHED_ITEMS { STORE_TO_MEMORY } else { STORE };
        let if_stored = setting.runs * (ALLOCATE + count * (item + store)) + usage.reads * LOAD;
        if usage.reads * item > if_stored || (usage.sites - setting.copies) * size > MOST_COPIED {
            return Some(Why::Reread);
        }
        let stays_apart =
            usage.serially && stmt.op != Op::Join && (!self.into_sequential || cost::is_better_apart(unit, stmt));
        stays_apart.then_some(Why::ForThreads)
    }

    /// The depths of the blocks that read every item of the array through this `At`.
    fn covering(&self, unit: &Unit, at: &Stmt) -> u64 {
        let Some(source) = unit.stmt(at.args[0]).filter(|source| source.nest().is_some_and(|nest| nest.only_builds()))
        else {
            return 0;
        };
        let (mut unmatched, mut depths) = (at.args[1..].iter().zip(&source.args).collect::<Vec<_>>(), 0);
        for (depth, level) in self.levels.iter().enumerate().rev() {
            let Some((indices, extents)) = level else { break };
            for (index, &extent) in indices.iter().zip(extents) {
                match unmatched
                    .iter()
                    .position(|&(position, &length)| position == index && are_equal(&self.equal, length, extent))
                {
                    Some(place) => _ = unmatched.swap_remove(place),
                    None if unit.ty(extent).range().lo > 0 => {}
                    None => return depths,
                }
            }
            if unmatched.is_empty() && depth < 63 {
                depths |= 1 << depth;
            }
        }
        depths
    }
}

/// A loop of unknown length counts as very long, so that nothing dear is moved into it.
fn steps(unit: &Unit, stmt: &Stmt) -> f64 {
    if matches!(stmt.op, Op::Loop(_)) { 1e9 } else { cost::steps(unit, stmt) }
}

struct Fuser<'b> {
    b: &'b mut Builder,
    fused: FxHashMap<Var, Rc<Stmt>>,
}

impl Rewrite for Fuser<'_> {
    fn builder(&mut self) -> &mut Builder {
        self.b
    }

    fn stmt(&mut self, stmt: &Rc<Stmt>) -> Flow {
        if stmt.results.first().is_some_and(|result| self.fused.contains_key(result)) {
            return Ok(stmt.results.clone());
        }
        let source = stmt.args.first().and_then(|array| self.fused.get(array)).cloned();
        let Some(source) = source else { return self.copy(stmt) };
        let index = self.b.images(&stmt.args[1..]);
        if source.op == Op::Join {
            self.b.fire(Rule::FuseJoin);
            let parts = self.b.images(&source.args);
            return Ok(smallvec![self.b.at_parts(&parts, 0, &index)]);
        }
        self.b.fire(Rule::Fuse);
        Ok(smallvec![self.inline_item(&source, stmt.args[0], &index)])
    }
}
