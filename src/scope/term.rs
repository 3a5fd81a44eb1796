//! The program with its names resolved and its shorthands spelled out.

use std::rc::Rc;

use xtl_runtime::{Builtin, Span, Value};

use crate::syntax::Name;
use crate::syntax::tree::{Param, Pattern};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct BindingId(pub u32);

#[derive(Clone)]
pub struct Binding {
    pub name: Name,
    pub span: Span,
    pub kind: BindingKind,
    /// How many lambdas enclose it.
    pub depth: u32,
    /// The number of parameters, if it is bound to a lambda.
    pub arity: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BindingKind {
    /// Visible throughout its file, earlier lines included.
    Hoisted,
    Statement,
    /// Bound by a tuple pattern, which leaves the name free to be bound again.
    Part,
    Param {
        lazy: bool,
    },
}

impl Binding {
    pub fn is_global(&self) -> bool {
        self.depth == 0
    }

    pub fn is_lazy(&self) -> bool {
        self.kind == BindingKind::Param { lazy: true }
    }
}

/// Where a pattern puts a value.
#[derive(Clone, Copy)]
pub struct Target {
    pub binding: BindingId,
    /// The mutable variable exists already.
    pub assigns: bool,
}

pub struct Step {
    pub action: Action,
    pub span: Span,
}

pub enum Action {
    /// Printed at the top level, and dropped in a lambda.
    Evaluate(Term),
    Bind(Pattern<Target>, Term),
    /// Binds a lambda, which is generalized and sees itself.
    Define(BindingId, Rc<Term>),
    Guard {
        condition: Term,
        result: Term,
    },
}

impl Action {
    /// Those that it binds or assigns.
    pub fn bindings(&self) -> Vec<BindingId> {
        match self {
            Action::Bind(pattern, _) => pattern.places().into_iter().map(|target| target.binding).collect(),
            Action::Define(binding, _) => vec![*binding],
            Action::Evaluate(_) | Action::Guard { .. } => Vec::new(),
        }
    }
}

/// Numbers a term, so that inference can record its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TermId(pub u32);

pub struct Term {
    pub id: TermId,
    pub kind: TermKind,
    pub span: Span,
}

pub enum TermKind {
    Literal(Literal, Value),
    Variable(BindingId),
    Builtin(Builtin),
    Subscript(Box<Term>, Rc<[u8]>),
    Tuple(Vec<Term>),
    Lambda(Lambda),
    Apply { function: Box<Term>, left: Option<Box<Term>>, right: Box<Term> },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Literal {
    /// Int or Float, as inference decides.
    Integer,
    Float,
    String,
    Strings,
    Unit,
}

pub struct Lambda {
    pub params: Vec<Param<Target>>,
    pub body: Vec<Step>,
    /// `None` after a final guard.
    pub result: Option<Box<Term>>,
}
