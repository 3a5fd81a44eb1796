//! Hindley-Milner inference with classes. It records the type of every term and changes nothing.

mod classes;
mod explain;
mod infer;
mod notation;
mod table;
mod top_level;
mod unify;

use std::collections::HashMap;
use std::rc::Rc;

use xtl_runtime::Builtin;

use crate::scope::term::{BindingId, TermId};
pub use classes::Classes;
pub use notation::Type;
use table::{Head, Table};
pub use table::{MAX_TYPE_SIZE, TypeId};

/// What inference has found so far.
#[derive(Default)]
pub struct Types {
    table: Table,
    /// By binding; `None` until it is defined or first used.
    schemes: Vec<Option<Scheme>>,
    /// By term.
    terms: Vec<TypeId>,
    /// For each use of a generalized binding, what its quantified variables stand for there.
    instances: HashMap<TermId, Box<[TypeId]>>,
    /// For reports.
    sources: HashMap<BindingId, explain::TypeSource>,
    signatures: HashMap<Builtin, Rc<Type>>,
}

#[derive(Clone)]
struct Scheme {
    body: TypeId,
    /// Sorted.
    quantified: Rc<[TypeId]>,
}

impl Scheme {
    fn monomorphic(body: TypeId) -> Self {
        Self { body, quantified: Rc::default() }
    }
}

/// The quantified variables that stand for Float in one copy of a definition. Any other number is an Int.
pub type Floats = Vec<TypeId>;

impl Types {
    fn scheme(&self, binding: BindingId) -> &Scheme {
        self.schemes[binding.0 as usize].as_ref().expect("a binding is typed before anything asks for its type")
    }

    fn type_of(&self, term: TermId) -> TypeId {
        self.terms[term.0 as usize]
    }

    /// Whether the term's items, or those of its final result, are Floats.
    pub fn gives_floats(&self, term: TermId, floats: &Floats) -> bool {
        self.is_float(self.table.uncurry(self.type_of(term)).1, floats)
    }

    fn is_float(&self, ty: TypeId, floats: &Floats) -> bool {
        self.table.head(ty) == Some(Head::Float) || floats.contains(&self.table.find(ty))
    }

    /// The number of arrows in the term's type.
    pub fn arity(&self, term: TermId) -> usize {
        self.table.uncurry(self.type_of(term)).0.len()
    }

    /// Which copy of `binding` is meant by `term`, a use of it inside a copy with these `floats`.
    pub fn floats_at_use(&self, binding: BindingId, term: TermId, floats: &Floats) -> Floats {
        let quantified = &self.scheme(binding).quantified;
        // A recursive use is not instantiated: it shares the variables themselves.
        let actual = self.instances.get(&term).map_or(&quantified[..], |actual| actual);
        quantified.iter().zip(actual).filter(|(_, ty)| self.is_float(**ty, floats)).map(|(var, _)| *var).collect()
    }

    pub fn may_hold_function(&self, binding: BindingId) -> bool {
        let mut found = false;
        let walk = self.table.walk(self.scheme(binding).body, &mut |ty| {
            found |= self.table.variable(ty).map_or(self.table.head(ty) == Some(Head::Function), |variable| {
                variable.classes.admits(Head::Function)
            });
        });
        found || walk.is_err()
    }

    pub fn commit(&mut self) {
        self.table.commit();
    }

    /// Reopens the variables of earlier definitions that were decided since the last commit.
    pub fn roll_back(&mut self) {
        self.table.roll_back();
    }
}
