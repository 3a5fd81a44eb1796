//! The only way that IR is made. As each statement is added it is folded, given a range, shared with an
//! equal one, and placed outside the loops that it does not depend on. A pass is a copy through a builder,
//! so every pass gets all of that for the code that it exposes.

mod array;
mod copy;
mod facts;
mod linear;
mod nest;
mod ranges;
mod simplify;

use std::collections::BTreeSet;
use std::ops::Deref;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use xtl_runtime::{Span, Value};

pub use copy::{Flow, Plain, Rewrite};
pub use linear::Linear;
pub use nest::reduced;

use super::ir::{Block, Def, Effects, Exit, Op, Range, Stmt, Type, Unit, Var, Vars};
use super::rule::Rule;

const MOST_NEEDLESS_STEPS: f64 = 1e7;

#[derive(Default)]
pub struct Builder {
    pub unit: Unit,
    pub fired: BTreeSet<Rule>,
    known: Vec<Known>,
    scopes: Vec<Scope>,
    shared: FxHashMap<(Op, Vars), Vars>,
    /// By whether it is a Float, and its bits.
    literals: FxHashMap<(bool, u64), Var>,
}

/// What is known of a variable at the point being built.
#[derive(Clone, Copy)]
struct Known {
    range: Range,
    /// The outermost scope in which the variable exists and `range` holds.
    depth: usize,
    /// A bit for each scope whose parameters it depends on.
    varies: u64,
    /// It is a position along an axis of this length.
    below: Option<Var>,
    /// It is an array that may have been changed in place.
    consumed: bool,
    /// Its counterpart in the copy being made.
    image: Var,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Control {
    /// A function's body, which nothing leaves.
    Function,
    Branch,
    /// The body of a loop, which is `certain` to run at least once.
    Repeat {
        certain: bool,
    },
}

struct Scope {
    control: Control,
    stmts: Vec<Rc<Stmt>>,
    /// The applications whose nests have been inlined here.
    spans: Vec<Span>,
    /// It has a check on which what follows may rely.
    guarded: bool,
    shared: Vec<(Op, Vars)>,
    /// What was known of each variable before a fact in this scope narrowed it.
    narrowed: Vec<(Var, Range, usize)>,
}

/// A point that the builder can go back to.
pub struct Mark(Vec<[usize; 3]>);

/// The scopes of a function, put aside while another is built.
pub struct Suspended(Vec<Scope>, FxHashMap<(Op, Vars), Vars>);

impl Deref for Builder {
    type Target = Unit;

    fn deref(&self) -> &Unit {
        &self.unit
    }
}

impl Builder {
    pub fn fire(&mut self, rule: Rule) {
        self.fired.insert(rule);
    }

    fn fresh(&mut self, ty: Type, def: Def, depth: usize, varies: u64) -> Var {
        let var = Var(self.known.len() as u32);
        self.known.push(Known { range: ty.range(), depth, varies, below: None, consumed: false, image: var });
        self.unit.vars.push((ty, def));
        var
    }

    fn known(&self, var: Var) -> &Known {
        &self.known[var.0 as usize]
    }

    fn known_mut(&mut self, var: Var) -> &mut Known {
        &mut self.known[var.0 as usize]
    }

    /// The range of an Int or of an array's items, given the checks and branches that lead here.
    pub fn range(&self, var: Var) -> Range {
        self.known(var).range
    }

    pub fn constant(&self, var: Var) -> Option<i64> {
        if matches!(self.ty(var), Type::Int(_)) { self.range(var).constant() } else { None }
    }

    /// Whether some loop around here changes `var` but not `other`.
    pub fn varies_more(&self, var: Var, other: Var) -> bool {
        self.known(var).varies & !self.known(other).varies != 0
    }

    fn literal(&mut self, key: (bool, u64), ty: Type, def: Def) -> Var {
        if let Some(&var) = self.literals.get(&key) {
            return var;
        }
        let var = self.fresh(ty, def, 0, 0);
        self.literals.insert(key, var);
        var
    }

    pub fn int(&mut self, n: i64) -> Var {
        self.literal((false, n as u64), Type::Int(Range::only(n)), Def::Int(n))
    }

    pub fn float(&mut self, x: f64) -> Var {
        self.literal((true, x.to_bits()), Type::Float, Def::Float(x))
    }

    /// An array or a held value that the unit keeps.
    pub fn keep(&mut self, value: Value, ty: Type) -> Var {
        self.fresh(ty, Def::Constant(value), 0, 0)
    }

    /// The constant that `var` is known to be here, or else `var`.
    fn settled(&mut self, var: Var) -> Var {
        self.constant(var).map_or(var, |n| self.int(n))
    }

    pub fn open(&mut self, control: Control) {
        self.scopes.push(Scope {
            control,
            stmts: Vec::new(),
            spans: Vec::new(),
            guarded: false,
            shared: Vec::new(),
            narrowed: Vec::new(),
        });
    }

    /// Opens a scope again, to add to a block that `close` gave.
    pub fn reopen(&mut self, control: Control, stmts: Vec<Rc<Stmt>>) {
        self.open(control);
        (self.scope().stmts, self.scope().guarded) = (stmts, true);
    }

    fn scope(&mut self) -> &mut Scope {
        self.scopes.last_mut().expect("a scope is open")
    }

    /// Notes that the innermost loop does the work of these applications too.
    fn note_spans(&mut self, spans: &[Span]) {
        if let Some(scope) = self.scopes.iter_mut().rfind(|scope| scope.control != Control::Branch) {
            scope.spans.extend(spans);
        }
    }

    pub fn depth(&self) -> usize {
        self.scopes.len() - 1
    }

    pub fn param(&mut self, ty: Type) -> Var {
        let repeats = matches!(self.scope().control, Control::Repeat { .. });
        self.fresh(ty, Def::Param, self.depth(), u64::from(repeats) << self.depth().min(63))
    }

    /// A parameter that takes positions along an axis of length `extent`.
    pub fn index(&mut self, extent: Var) -> Var {
        let index = self.param(Type::Int(self.range(extent).positions()));
        self.known_mut(index).below = Some(extent);
        index
    }

    pub fn close(&mut self, params: Vars, exit: Exit) -> Block {
        let mut scope = self.scopes.pop().expect("a scope is open");
        self.forget(&mut scope, 0, 0);
        Block { params, stmts: scope.stmts, exit }
    }

    fn forget(&mut self, scope: &mut Scope, shared: usize, narrowed: usize) {
        for key in scope.shared.drain(shared..) {
            self.shared.remove(&key);
        }
        for (var, range, depth) in scope.narrowed.drain(narrowed..).rev() {
            (self.known_mut(var).range, self.known_mut(var).depth) = (range, depth);
        }
    }

    pub fn mark(&self) -> Mark {
        Mark(self.scopes.iter().map(|scope| [scope.stmts.len(), scope.shared.len(), scope.narrowed.len()]).collect())
    }

    /// Discards everything built since the mark, scopes left open included.
    pub fn rewind(&mut self, mark: &Mark) {
        let mut scopes = std::mem::take(&mut self.scopes);
        for (depth, scope) in scopes.iter_mut().enumerate().rev() {
            let [stmts, shared, narrowed] = mark.0.get(depth).copied().unwrap_or_default();
            scope.stmts.truncate(stmts);
            self.forget(scope, shared, narrowed);
        }
        scopes.truncate(mark.0.len());
        self.scopes = scopes;
    }

    /// The statements added since the mark to the scopes that are still open.
    pub fn since(&self, mark: &Mark) -> impl Iterator<Item = &Rc<Stmt>> {
        self.scopes.iter().zip(&mark.0).flat_map(|(scope, [stmts, ..])| &scope.stmts[*stmts..])
    }

    /// The statements of the innermost scope.
    pub fn open_stmts(&self) -> &[Rc<Stmt>] {
        &self.scopes[self.depth()].stmts
    }

    pub fn suspend(&mut self) -> Suspended {
        Suspended(std::mem::take(&mut self.scopes), std::mem::take(&mut self.shared))
    }

    pub fn resume(&mut self, suspended: Suspended) {
        Suspended(self.scopes, self.shared) = suspended;
    }

    /// Adds a statement without blocks, unless an equal one is in scope.
    fn share(&mut self, op: Op, args: Vars, types: &[Type], effects: Effects) -> Vars {
        let key = (op, args);
        if let Some(results) = self.shared.get(&key) {
            return results.clone();
        }
        let depth = self.placement(&key.0, &key.1, &[], effects);
        let results = self.push(depth, key.0.clone(), key.1.clone(), Vec::new(), types, effects);
        self.scopes[depth].shared.push(key.clone());
        self.shared.insert(key, results.clone());
        results
    }

    /// Adds a statement with its own effects and those of its blocks.
    pub fn add(&mut self, op: Op, args: Vars, blocks: Vec<Block>, types: &[Type], own: Effects) -> Vars {
        let takes_heap = !matches!(op, Op::Store(_)) && args.iter().any(|&arg| self.ty(arg).is_heap());
        let own = if takes_heap || types.iter().any(Type::is_heap) { own | Effects::HEAP } else { own };
        let holds = args.iter().map(|&arg| self.ty(arg)).chain(types).any(|ty| *ty == Type::Held);
        let own = if holds { own | Effects::MAIN_THREAD } else { own };
        let effects = blocks.iter().fold(own, |effects, block| effects | block.effects());
        let depth = self.placement(&op, &args, &blocks, effects);
        self.push(depth, op, args, blocks, types, own)
    }

    /// Adds a scalar operation whose range the caller knows better than its operands tell. That knowledge
    /// may hold only here, so the statement is neither moved nor shared.
    pub fn assert_range(&mut self, var: Var, range: Range) -> Var {
        let (Some(stmt), false) = (self.stmt(var).cloned(), self.range(var).within(range)) else { return var };
        if !matches!(stmt.op, Op::Unary(_) | Op::Binary(_) | Op::Select) {
            return var;
        }
        let ty = Type::Int(range.meet(self.range(var)));
        self.push(
            self.depth(),
            stmt.op.clone(),
            stmt.args.clone(),
            Vec::new(),
            &[ty],
            stmt.own_effects | Effects::ASSERTED,
        )[0]
    }

    /// The scope for a statement: outside every loop that it can safely leave.
    fn placement(&mut self, op: &Op, args: &[Var], blocks: &[Block], effects: Effects) -> usize {
        let here = self.depth();
        let pinned = Effects::BARRIER | Effects::STORES | Effects::CONTINUES;
        let in_loop = self.scopes.iter().any(|scope| matches!(scope.control, Control::Repeat { .. }));
        if !in_loop
            || effects.intersects(pinned)
            || matches!(op, Op::Allocate | Op::Unique | Op::Grow { .. } | Op::For(_) | Op::Parallel(_))
        {
            return here;
        }
        let free = blocks.iter().flat_map(Block::free_vars);
        let floor = args.iter().copied().chain(free).map(|var| self.known(var).depth).max().unwrap_or(0);
        let mut loops = !blocks.is_empty() && *op != Op::If;
        for block in blocks {
            block.walk(&mut |stmt| loops |= !stmt.blocks.is_empty() && stmt.op != Op::If);
        }
        // Work that may not be wanted is done early only if there is little of it.
        let extents = if let Op::Nest(nest) = op { &args[..nest.rank] } else { &[] };
        let careful = effects.intersects(Effects::FAILS | Effects::GUARDED)
            || (loops && self.fewest_steps(extents, blocks) > MOST_NEEDLESS_STEPS);
        let mut chosen = here;
        for depth in (floor + 1..=here).rev() {
            let scope = &self.scopes[depth];
            let relies = effects.contains(Effects::GUARDED) && scope.guarded;
            if (careful && (relies || scope.control != Control::Repeat { certain: true }))
                || (loops && scope.control == Control::Branch)
            {
                break;
            }
            if scope.control != Control::Branch {
                chosen = depth - 1;
            }
        }
        if chosen < here && !blocks.is_empty() {
            self.fire(Rule::Hoist);
        }
        chosen
    }

    fn push(&mut self, depth: usize, op: Op, args: Vars, blocks: Vec<Block>, types: &[Type], effects: Effects) -> Vars {
        let mut varies = 0;
        args.iter().for_each(|&arg| varies |= self.known(arg).varies);
        blocks.iter().for_each(|block| block.each_use(&mut |var| varies |= self.known(var).varies));
        varies &= u64::MAX >> (63 - depth.min(63));
        let results: Vars = types.iter().map(|ty| self.fresh(ty.clone(), Def::Param, depth, varies)).collect();
        let stmt = self.unit.define(op, args, blocks, results.clone(), effects);
        self.scopes[depth].guarded |= matches!(stmt.op, Op::Check(_));
        self.scopes[depth].stmts.push(stmt);
        results
    }
}
