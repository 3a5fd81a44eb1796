//! Values while a program is specialised. Tuples and functions exist only now; their leaves become variables.

use std::cell::Cell;
use std::rc::Rc;

use smallvec::smallvec;
use xtl_runtime::{Storage, Value};

use super::eval::Frame;
use super::{Out, Specialiser};
use crate::core::ir::Expr;
use crate::jit::ir::{Head, Layout, Leaf, Range, Type, Var, Vars};

#[derive(Clone)]
pub enum Staged {
    /// An Int or a Float, as the variable's type says.
    Number(Var),
    Char(Var),
    Array(Var),
    /// Any value, with the likely layout of what its boxes hold.
    Held(Var, Option<Rc<Layout>>),
    /// A constant that has no variable yet: a range, boxes, or an opaque value.
    Known(Value),
    Node(Head, Rc<[Staged]>),
    /// `e_ach` with its function and first array, waiting for the second.
    Each(Rc<[Staged; 2]>),
    /// A mutable variable, by its place among the specialiser's cells.
    Cell(usize),
    Thunk(Rc<Thunk>),
    /// State of the evaluator's, which compiled code can only leave alone.
    Foreign,
}

pub struct Thunk {
    pub expr: Rc<Expr>,
    pub frame: Frame,
    /// The number of loops around the place where it was made.
    pub loops: usize,
    pub was_forced: Cell<bool>,
}

/// What an array's items are, to the language.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Int,
    Float,
    Char,
}

impl Kind {
    pub fn storage(self, range: Range) -> Storage {
        match self {
            Kind::Int => range.storage(),
            Kind::Float => Storage::F64,
            Kind::Char => Storage::Char,
        }
    }

    pub fn scalar(self, var: Var) -> Operand {
        Operand { var, kind: self, extents: smallvec![] }
    }
}

/// A scalar or an array whose items compiled code can reach.
#[derive(Clone)]
pub struct Operand {
    pub var: Var,
    pub kind: Kind,
    pub extents: Vars,
}

impl Operand {
    pub fn rank(&self) -> usize {
        self.extents.len()
    }

    pub fn staged(&self) -> Staged {
        match (self.rank(), self.kind) {
            (0, Kind::Char) => Staged::Char(self.var),
            (0, _) => Staged::Number(self.var),
            _ => Staged::Array(self.var),
        }
    }
}

impl Staged {
    pub fn unit() -> Staged {
        Staged::Node(Head::Unit, Rc::new([]))
    }

    pub fn tuple(parts: impl IntoIterator<Item = Staged>) -> Staged {
        Staged::Node(Head::Tuple, parts.into_iter().collect())
    }

    pub fn of_leaf(leaf: &Leaf, var: Var) -> Staged {
        match leaf {
            Leaf::Int(_) | Leaf::Float => Staged::Number(var),
            Leaf::Char => Staged::Char(var),
            Leaf::Array(_) => Staged::Array(var),
            Leaf::Held(contents) => Staged::Held(var, contents.clone()),
        }
    }

    pub fn var(&self) -> Option<Var> {
        match *self {
            Staged::Number(var) | Staged::Char(var) | Staged::Array(var) | Staged::Held(var, _) => Some(var),
            _ => None,
        }
    }

    pub fn parts(&self) -> &[Staged] {
        if let Staged::Node(_, parts) = self { parts } else { &[] }
    }

    pub fn leaves(&self) -> Vec<Staged> {
        match self {
            Staged::Node(_, parts) => parts.iter().flat_map(Staged::leaves).collect(),
            leaf => vec![leaf.clone()],
        }
    }

    /// The same structure around other leaves.
    pub fn with_leaves(&self, leaves: &mut impl Iterator<Item = Staged>) -> Staged {
        match self {
            Staged::Node(head, parts) => {
                Staged::Node(head.clone(), parts.iter().map(|part| part.with_leaves(leaves)).collect())
            }
            _ => leaves.next().expect("as many leaves as before"),
        }
    }

    /// Whether both are made of the same tuples and functions.
    pub fn same_structure(&self, other: &Staged) -> bool {
        match (self, other) {
            (Staged::Node(head, a), Staged::Node(other, b)) => {
                head == other && a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| a.same_structure(b))
            }
            (Staged::Node(..), _) | (_, Staged::Node(..)) => false,
            _ => true,
        }
    }

    /// Whether two leaves are surely one value.
    pub fn is(&self, other: &Staged) -> bool {
        use Staged::*;
        match (self, other) {
            (Number(a), Number(b)) | (Char(a), Char(b)) | (Array(a), Array(b)) | (Held(a, _), Held(b, _)) => a == b,
            (Known(Value::Range(a)), Known(Value::Range(b))) => a == b,
            (Known(Value::Array(a)), Known(Value::Array(b))) => a.as_ptr() == b.as_ptr(),
            (Cell(a), Cell(b)) => a == b,
            (Thunk(a), Thunk(b)) => Rc::ptr_eq(a, b),
            _ => false,
        }
    }
}

/// How deeply a constant's tuples and closures may nest.
const DEEPEST_CONSTANT: usize = 16;

impl Specialiser<'_> {
    pub fn lift(&mut self, value: &Value) -> Out<Staged> {
        self.lift_nested(value, DEEPEST_CONSTANT)
    }

    fn lift_nested(&mut self, value: &Value, depth: usize) -> Out<Staged> {
        self.spend()?;
        if let Some((head, parts)) = Head::split(value).filter(|_| depth > 0) {
            let parts = parts.iter().map(|part| self.lift_nested(part, depth - 1));
            return Ok(Staged::Node(head, parts.collect::<Out<_>>()?));
        }
        Ok(match value {
            &Value::Int(n) => Staged::Number(self.b.int(n)),
            &Value::Float(x) => Staged::Number(self.b.float(x)),
            &Value::Char(c) => Staged::Char(self.b.int(c as i64)),
            Value::Array(array) if array.storage() != Storage::Values => {
                let var = self.constants.entry(array.as_ptr().addr());
                Staged::Array(*var.or_insert_with(|| self.b.constant_array(array.clone())))
            }
            Value::Boxed(boxed) if self.unboxes && depth > 0 => {
                let content = self.lift_nested(boxed.content(), depth - 1)?;
                self.enclose(&content).unwrap_or_else(|| Staged::Known(value.clone()))
            }
            Value::Array(_) | Value::Range(_) | Value::Boxed(_) | Value::Opaque(_) => Staged::Known(value.clone()),
            _ => Staged::Foreign,
        })
    }

    /// The value, if all of it is constant.
    pub fn as_value(&self, staged: &Staged) -> Option<Value> {
        match staged {
            Staged::Number(var) => self.b.as_scalar(*var, false),
            Staged::Char(var) => self.b.as_scalar(*var, true),
            Staged::Array(var) => self.b.as_array(*var).cloned().map(Value::Array),
            Staged::Known(value) => Some(value.clone()),
            Staged::Node(head, parts) => {
                head.assemble(parts.iter().map(|part| self.as_value(part)).collect::<Option<Vec<_>>>()?.into_iter())
            }
            _ => None,
        }
    }

    /// Whether it means the same in every function and scope.
    pub fn is_portable(&self, staged: &Staged) -> bool {
        match staged {
            Staged::Node(_, parts) => parts.iter().all(|part| self.is_portable(part)),
            Staged::Known(_) | Staged::Cell(_) | Staged::Foreign => true,
            _ => staged.var().is_some_and(|var| self.b.is_constant(var)),
        }
    }

    pub fn leaf(&self, staged: &Staged) -> Option<Leaf> {
        Some(match staged {
            Staged::Number(var) if self.is_float(*var) => Leaf::Float,
            Staged::Number(var) => Leaf::Int(self.b.range(*var)),
            Staged::Char(_) => Leaf::Char,
            Staged::Array(var) => Leaf::Array(self.b.array(*var).clone()),
            Staged::Held(_, contents) => Leaf::Held(contents.clone()),
            Staged::Known(value) => Leaf::of(value, 0),
            _ => return None,
        })
    }

    /// The value that has this layout, with these variables for its leaves.
    pub fn assemble(&mut self, layout: &Layout, vars: &mut impl Iterator<Item = Var>) -> Out<Staged> {
        match layout {
            Layout::Leaf(leaf) => Ok(Staged::of_leaf(leaf, vars.next().expect("a variable for each leaf"))),
            Layout::Constant(value) => self.lift(value),
            Layout::Foreign => Ok(Staged::Foreign),
            Layout::Node(head, parts) => {
                Ok(Staged::Node(head.clone(), parts.iter().map(|part| self.assemble(part, vars)).collect::<Out<_>>()?))
            }
        }
    }

    /// How the runtime is to put a value together from the variables that this adds to `vars`.
    pub fn layout(&mut self, staged: &Staged, vars: &mut Vars) -> Out<Layout> {
        if let Some(value) = self.as_value(staged) {
            return Ok(Layout::Constant(value));
        }
        if let Staged::Node(head, parts) = staged {
            return Ok(Layout::Node(
                head.clone(),
                parts.iter().map(|part| self.layout(part, vars)).collect::<Out<_>>()?,
            ));
        }
        let Some((var, leaf)) = staged.var().zip(self.leaf(staged)) else {
            return self.unsupported("a mutable variable or a lazy argument outlives it");
        };
        vars.push(var);
        Ok(Layout::Leaf(leaf))
    }

    pub fn operand(&mut self, staged: &Staged) -> Option<Operand> {
        Some(match *staged {
            Staged::Number(var) => if self.is_float(var) { Kind::Float } else { Kind::Int }.scalar(var),
            Staged::Char(var) => Kind::Char.scalar(var),
            Staged::Array(var) => {
                let kind = match self.b.array(var).storage {
                    Storage::F64 => Kind::Float,
                    Storage::Char => Kind::Char,
                    _ => Kind::Int,
                };
                Operand { var, kind, extents: self.b.extents(var) }
            }
            Staged::Known(Value::Range(ref range)) => {
                let (start, step, extents) = (range.start, range.step, [self.b.int(range.len as i64)]);
                self.build(&extents, Kind::Int, |b, index| {
                    let offset = b.scale(index[0], step);
                    b.add_constant(offset, start)
                })
            }
            _ => return None,
        })
    }

    /// The variable of an Int scalar.
    pub fn int(&self, staged: &Staged) -> Option<Var> {
        match *staged {
            Staged::Number(var) if !self.is_float(var) => Some(var),
            _ => None,
        }
    }

    pub fn is_float(&self, var: Var) -> bool {
        *self.b.ty(var) == Type::Float
    }
}
