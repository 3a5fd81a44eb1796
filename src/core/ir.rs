//! The program as both engines run it: names resolved, trains and powers spelled out as calls, and
//! every definition copied once for each choice of Int or Float for its numbers.

use std::rc::Rc;

use xtl_runtime::{Builtin, Span, Value};

pub use crate::syntax::tree::Pattern;

/// Everything defined so far. A session only ever appends to it.
#[derive(Default)]
pub struct Program {
    pub functions: Vec<Rc<Function>>,
    pub globals: Vec<Global>,
    /// Some mutable variable may hold a function. Without that, no value can come to hold itself.
    pub stores_functions: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FunctionId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct GlobalId(pub u32);

/// A place in the frame of one call. No two bindings of a function share one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Slot(pub u32);

/// A top-level binding. Unless it is mutable it is set once and never changes.
pub struct Global {
    pub name: String,
    pub mutable: bool,
}

pub struct TopStatement {
    pub action: Action,
    pub value: Expr,
    pub span: Span,
    /// Globals that nothing after this statement can read.
    pub releases: Vec<GlobalId>,
}

pub enum Action {
    Print,
    /// Also assigns a mutable global.
    Define(Pattern<GlobalId>),
}

pub struct Function {
    /// The name it is bound to, for reports.
    pub name: Option<String>,
    pub span: Span,
    /// Curried, the left argument first. Directly nested lambdas are one function.
    pub params: Vec<Param>,
    /// What a closure copies when it is made, as the enclosing function names it.
    pub captures: Vec<Variable>,
    pub frame_size: usize,
    pub body: Vec<Statement>,
    /// `None` after a final guard, where falling through is `no-guard-matched`.
    pub result: Option<Expr>,
}

pub struct Param {
    pub pattern: Pattern<Slot>,
    /// The slot holds a thunk, read through `Force`.
    pub lazy: bool,
}

pub enum Statement {
    /// An expression statement binds `Pattern::Ignore`.
    Bind(Pattern<Slot>, Expr),
    Guard {
        condition: Expr,
        result: Expr,
        span: Span,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Variable {
    Local(Slot),
    /// An index into the running closure's captures.
    Captured(u32),
    /// The running closure with no argument supplied, through which local functions recurse.
    Itself,
}

pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

pub enum ExprKind {
    Constant(Value),
    Read(Variable),
    /// The last read of a slot on this path, which may take the value out of it.
    Move(Slot),
    /// `undefined-name` if its definition has not run yet.
    Global(GlobalId),
    /// The value of a lazy parameter.
    Force(Variable),
    /// A fresh mutable variable with this first value.
    NewCell(Box<Expr>),
    ReadCell(Variable),
    /// Gives the value assigned, as does `WriteGlobal`.
    WriteCell(Variable, Box<Expr>),
    WriteGlobal(GlobalId, Box<Expr>),
    Closure(FunctionId),
    /// `float` says that the result's items are Floats, which decides an empty reduction's identity.
    Builtin {
        builtin: Builtin,
        float: bool,
    },
    /// A function under an axis subscript, taking `arity` arguments. Axes count from 1.
    Subscript {
        function: Box<Expr>,
        axes: Rc<[u8]>,
        arity: usize,
    },
    /// Evaluates `function`, `right`, `left`, then supplies `left` and `right` in that order.
    /// Arguments are shared because a lazy parameter keeps its expression.
    Apply {
        function: Box<Expr>,
        left: Option<Rc<Expr>>,
        right: Rc<Expr>,
    },
    /// Parts are evaluated last to first.
    Tuple(Vec<Expr>),
}
