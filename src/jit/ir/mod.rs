//! The JIT's one IR: structured SSA in which an array is a shape and a function of its index.
//!
//! Compiled code reports no errors. It only *fails*, whereupon the evaluator redoes the work. So checks may
//! be reordered freely, as long as each is made before anything that is printed or that may never end.

mod layout;
mod op;
mod print;
mod range;
mod site;
mod verify;

use std::rc::Rc;

use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use xtl_runtime::{Array, Span, Storage, Value};

pub use layout::{Head, Layout, Leaf, item_range};
pub use op::{Access, Binary, Effects, Failure, For, Nest, Op, Output, Unary};
pub use range::{Bounds, Range};
pub use site::{Site, Task};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Var(pub u32);

pub type Vars = SmallVec<[Var; 4]>;

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    /// Also a truth value, a character's code or an address.
    Int(Range),
    Float,
    Array(Rc<ArrayType>),
    /// Any value of the language, which only the runtime looks into.
    Held,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ArrayType {
    pub storage: Storage,
    pub range: Range,
    pub extents: SmallVec<[Range; 4]>,
}

/// Arrays of constant shape with up to this many items live in registers.
pub const SHORT: usize = 16;

impl ArrayType {
    pub fn item(&self) -> Type {
        if self.storage == Storage::F64 { Type::Float } else { Type::Int(self.range) }
    }

    pub fn count(&self) -> Range {
        let product = |count: Range, &extent| count.corners(extent, |x, y| x * y).clamped();
        self.extents.iter().fold(Range::only(1), product)
    }

    pub fn most_bytes(&self) -> i64 {
        self.count().hi.saturating_mul(self.storage.width() as i64)
    }

    pub fn constant_shape(&self) -> Option<Vec<usize>> {
        self.extents.iter().map(|extent| extent.constant().map(|length| length as usize)).collect()
    }

    pub fn is_short(&self) -> bool {
        self.constant_shape().is_some() && self.count().hi <= SHORT as i64
    }
}

impl Type {
    pub fn is_heap(&self) -> bool {
        matches!(self, Type::Array(_) | Type::Held)
    }

    /// The range of an Int, or of an array's items.
    pub fn range(&self) -> Range {
        match self {
            Type::Int(range) => *range,
            Type::Array(array) => array.range,
            _ => Range::ALL,
        }
    }
}

#[derive(Debug)]
pub struct Stmt {
    pub op: Op,
    pub args: Vars,
    pub blocks: Vec<Block>,
    pub results: Vars,
    /// Without those of its blocks.
    pub own_effects: Effects,
    pub effects: Effects,
    /// The number of statements in it, itself included.
    pub size: usize,
}

#[derive(Clone, Debug)]
pub struct Block {
    pub params: Vars,
    pub stmts: Vec<Rc<Stmt>>,
    pub exit: Exit,
}

#[derive(Clone, Debug)]
pub enum Exit {
    Yield(Vars),
    /// Starts again the `Loop` that has `outer` other `Loop`s between it and here.
    Continue {
        outer: usize,
        state: Vars,
    },
    Fail(Failure),
    /// The statement before it never gives its results.
    Unreachable,
}

impl Exit {
    pub fn vars(&self) -> &[Var] {
        match self {
            Exit::Yield(vars) | Exit::Continue { state: vars, .. } => vars,
            Exit::Fail(_) | Exit::Unreachable => &[],
        }
    }
}

impl Block {
    pub fn effects(&self) -> Effects {
        let own = match self.exit {
            Exit::Yield(_) | Exit::Unreachable => Effects::empty(),
            Exit::Continue { .. } => Effects::CONTINUES,
            Exit::Fail(_) => Effects::FAILS,
        };
        self.stmts.iter().fold(own, |effects, stmt| effects | stmt.effects)
    }

    pub fn size(&self) -> usize {
        self.stmts.iter().map(|stmt| stmt.size).sum()
    }

    /// Visits every statement, at any depth, before those inside it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Rc<Stmt>)) {
        for stmt in &self.stmts {
            visit(stmt);
            stmt.blocks.iter().for_each(|block| block.walk(visit));
        }
    }

    pub fn each_use(&self, visit: &mut impl FnMut(Var)) {
        self.stmts.iter().for_each(|stmt| stmt.each_use(visit));
        self.exit.vars().iter().copied().for_each(visit);
    }

    /// The variables that it defines, at any depth.
    pub fn defined_vars(&self) -> Vec<Var> {
        let mut defined = self.params.to_vec();
        self.walk(&mut |stmt| {
            defined.extend(stmt.results.iter().chain(stmt.blocks.iter().flat_map(|block| &block.params)))
        });
        defined
    }

    /// The variables that it uses but does not define, in order of first use.
    pub fn free_vars(&self) -> Vec<Var> {
        let mut known: FxHashSet<Var> = self.defined_vars().into_iter().collect();
        let mut free = Vec::new();
        self.each_use(&mut |var| free.extend(known.insert(var).then_some(var)));
        free
    }
}

impl Stmt {
    pub fn each_use(&self, visit: &mut impl FnMut(Var)) {
        self.args.iter().for_each(|&arg| visit(arg));
        self.blocks.iter().for_each(|block| block.each_use(visit));
    }

    pub fn result_index(&self, var: Var) -> usize {
        self.results.iter().position(|&result| result == var).expect("the statement defines the variable")
    }

    /// Whether it is a loop that has to watch for an interrupt.
    pub fn may_not_end(&self) -> bool {
        self.own_effects.contains(Effects::UNBOUNDED)
    }

    /// Whether its cost depends on more than the lengths of its loops.
    pub fn is_unforeseeable(&self) -> bool {
        self.effects.intersects(Effects::HEAP | Effects::UNBOUNDED)
    }

    /// The shape whose indices a nest or an update visits.
    pub fn extents(&self) -> Option<&[Var]> {
        match &self.op {
            Op::Nest(nest) => Some(&self.args[..nest.rank]),
            Op::Update(_) => Some(&self.args[1..]),
            _ => None,
        }
    }

    pub fn nest(&self) -> Option<&Nest> {
        if let Op::Nest(nest) = &self.op { Some(nest) } else { None }
    }

    /// The arguments whose references it takes over, and which it may therefore change in place.
    pub fn consumed(&self) -> &[Var] {
        match self.op {
            Op::Slice | Op::Reshape | Op::Update(_) | Op::Unique | Op::Grow { .. } => &self.args[..1],
            Op::Join | Op::Loop(_) | Op::Call(_) | Op::Runtime(_) | Op::Nest(_) | Op::For(_) => &self.args,
            _ => &[],
        }
    }
}

/// Where a variable's value comes from. Constants belong to no block.
#[derive(Clone, Debug)]
pub enum Def {
    Param,
    Int(i64),
    Float(f64),
    /// An array or held value that the unit keeps alive.
    Constant(Value),
    Stmt(Rc<Stmt>),
}

#[derive(Clone, Debug)]
pub struct Function {
    pub name: String,
    pub span: Span,
    pub body: Block,
    pub results: Vec<Type>,
    pub effects: Effects,
}

/// What one region compiles to. Every pass draws its variables from the same table.
#[derive(Default)]
pub struct Unit {
    /// The first is the entry.
    pub functions: Vec<Function>,
    pub sites: Vec<Rc<Site>>,
    pub vars: Vec<(Type, Def)>,
    /// The arrays that are only items in a frame, and so have no header.
    pub framed: FxHashSet<Var>,
    /// Items are now read by loads, and arrays made by loops that store.
    pub is_lowered: bool,
}

impl Unit {
    /// A statement, recorded as the definition of its results.
    pub fn define(&mut self, op: Op, args: Vars, blocks: Vec<Block>, results: Vars, own_effects: Effects) -> Rc<Stmt> {
        let size = 1 + blocks.iter().map(Block::size).sum::<usize>();
        let mut effects = blocks.iter().fold(own_effects, |effects, block| effects | block.effects());
        effects -= if matches!(op, Op::If) { Effects::empty() } else { Effects::CONTINUES };
        effects -= Effects::ASSERTED;
        let stmt = Rc::new(Stmt { op, args, blocks, results, own_effects, effects, size });
        for result in &stmt.results {
            self.vars[result.0 as usize].1 = Def::Stmt(stmt.clone());
        }
        stmt
    }

    /// The steps of the longest chain of loops in these blocks, if they run for each index of a shape.
    pub fn fewest_steps(&self, extents: &[Var], blocks: &[Block]) -> f64 {
        let of_stmt = |stmt: &Rc<Stmt>| self.fewest_steps(stmt.extents().unwrap_or(&[]), &stmt.blocks);
        let inner = blocks.iter().flat_map(|block| &block.stmts).map(of_stmt).fold(1.0, f64::max);
        extents.iter().fold(inner, |steps, &extent| steps * self.ty(extent).range().lo as f64)
    }

    /// Whether an error that comes before a statement must not be left until after it.
    pub fn holds_up_errors(&self, stmt: &Stmt) -> bool {
        const STEPS: f64 = 1e11;
        stmt.effects.intersects(Effects::BARRIER)
            || self.fewest_steps(stmt.extents().unwrap_or(&[]), &stmt.blocks) > STEPS
    }

    pub fn ty(&self, var: Var) -> &Type {
        &self.vars[var.0 as usize].0
    }

    pub fn def(&self, var: Var) -> &Def {
        &self.vars[var.0 as usize].1
    }

    /// Whether code has to count its references to a value.
    pub fn is_counted(&self, var: Var) -> bool {
        self.ty(var).is_heap() && !self.framed.contains(&var)
    }

    pub fn is_constant(&self, var: Var) -> bool {
        !matches!(self.def(var), Def::Param | Def::Stmt(_))
    }

    pub fn as_int(&self, var: Var) -> Option<i64> {
        if let Def::Int(n) = *self.def(var) { Some(n) } else { None }
    }

    pub fn as_array(&self, var: Var) -> Option<&Array> {
        if let Def::Constant(Value::Array(array)) = self.def(var) { Some(array) } else { None }
    }

    pub fn stmt(&self, var: Var) -> Option<&Rc<Stmt>> {
        if let Def::Stmt(stmt) = self.def(var) { Some(stmt) } else { None }
    }

    /// The operands of `var`, if `op` defines it.
    pub fn operands(&self, var: Var, op: Binary) -> Option<(Var, Var)> {
        self.stmt(var).filter(|stmt| stmt.op == Op::Binary(op)).map(|stmt| (stmt.args[0], stmt.args[1]))
    }

    pub fn array(&self, var: Var) -> &Rc<ArrayType> {
        match self.ty(var) {
            Type::Array(array) => array,
            other => unreachable!("{var:?} is {other:?}, not an array"),
        }
    }
}
