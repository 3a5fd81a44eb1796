//! The graph of types that inference works on: a union-find forest of shared nodes.

use std::cell::Cell;
use std::collections::HashMap;

use super::{Classes, Type};

/// The most parts that one type may have when written out. Sharing lets a short program double a type
/// on every line, so each traversal counts its steps against this.
pub const MAX_TYPE_SIZE: usize = 10_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TypeId(pub(super) u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Head {
    Int,
    Float,
    Bool,
    Char,
    Unit,
    Opaque(&'static str),
    Box,
    Outcome,
    Tuple,
    Function,
}

/// How deeply nested the outermost binding is that can see a variable. Only deeper ones are generalized.
pub(super) type Level = u32;
pub(super) const QUANTIFIED: Level = Level::MAX;

#[derive(Clone, Copy)]
pub(super) struct Variable {
    pub level: Level,
    pub classes: Classes,
    /// It prints as `Never`.
    pub never: bool,
    /// Of the tree of links that end here. The lower tree joins the higher, so paths stay short.
    pub height: u8,
}

impl Variable {
    pub fn new(level: Level, classes: Classes) -> Self {
        Self { level, classes, never: false, height: 0 }
    }
}

#[derive(Clone, Copy)]
pub(super) enum Node {
    Variable(Variable),
    Link(TypeId),
    /// Its parts are a range of `Table::parts`.
    Built {
        head: Head,
        start: u32,
        end: u32,
    },
}

pub(super) struct TooLarge;

/// The steps left to one traversal.
pub(super) struct Steps(usize);

impl Steps {
    pub fn new() -> Self {
        Self(MAX_TYPE_SIZE)
    }
}

#[derive(Default)]
pub(super) struct Table {
    nodes: Vec<Node>,
    parts: Vec<TypeId>,
    /// The number of nodes at the last commit, and what has been overwritten among them since.
    committed: usize,
    overwritten: Vec<(TypeId, Node)>,
    /// The steps that all traversals have taken since the last commit.
    work: Cell<usize>,
}

impl Table {
    pub fn step(&self, steps: &mut Steps) -> Result<(), TooLarge> {
        self.work.update(|work| work + 1);
        steps.0 = steps.0.checked_sub(1).ok_or(TooLarge)?;
        Ok(())
    }

    pub fn work(&self) -> usize {
        self.work.get()
    }

    /// Nodes are numbered in the order in which they are made; this is the next number.
    pub fn size(&self) -> u32 {
        self.nodes.len() as u32
    }

    fn push(&mut self, node: Node) -> TypeId {
        self.nodes.push(node);
        TypeId(self.size() - 1)
    }

    pub fn fresh(&mut self, variable: Variable) -> TypeId {
        self.push(Node::Variable(variable))
    }

    pub fn build(&mut self, head: Head, parts: &[TypeId]) -> TypeId {
        let start = self.parts.len() as u32;
        self.parts.extend(parts);
        self.push(Node::Built { head, start, end: self.parts.len() as u32 })
    }

    pub fn set(&mut self, ty: TypeId, node: Node) {
        let old = std::mem::replace(&mut self.nodes[ty.0 as usize], node);
        if (ty.0 as usize) < self.committed {
            self.overwritten.push((ty, old));
        }
    }

    pub fn commit(&mut self) {
        self.committed = self.nodes.len();
        self.overwritten.clear();
        self.work.set(0);
    }

    pub fn roll_back(&mut self) {
        for (ty, node) in self.overwritten.drain(..).rev() {
            self.nodes[ty.0 as usize] = node;
        }
    }

    /// The node that stands for the type, which is never a link.
    pub fn find(&self, mut ty: TypeId) -> TypeId {
        while let Node::Link(next) = self.nodes[ty.0 as usize] {
            ty = next;
        }
        ty
    }

    pub fn variable(&self, ty: TypeId) -> Option<Variable> {
        if let Node::Variable(variable) = self.nodes[self.find(ty).0 as usize] { Some(variable) } else { None }
    }

    pub fn head(&self, ty: TypeId) -> Option<Head> {
        if let Node::Built { head, .. } = self.nodes[self.find(ty).0 as usize] { Some(head) } else { None }
    }

    pub fn parts(&self, ty: TypeId) -> &[TypeId] {
        match self.nodes[self.find(ty).0 as usize] {
            Node::Built { start, end, .. } => &self.parts[start as usize..end as usize],
            _ => &[],
        }
    }

    /// The argument and result of a function type.
    pub fn arrow(&self, ty: TypeId) -> Option<(TypeId, TypeId)> {
        (self.head(ty)? == Head::Function).then(|| (self.parts(ty)[0], self.parts(ty)[1]))
    }

    /// All the arguments and the final result.
    pub fn uncurry(&self, mut ty: TypeId) -> (Vec<TypeId>, TypeId) {
        let mut arguments = Vec::new();
        while let Some((argument, result)) = self.arrow(ty) {
            arguments.push(argument);
            ty = result;
        }
        (arguments, ty)
    }

    /// Visits the type and all its parts, from left to right.
    pub fn walk(&self, ty: TypeId, visit: &mut impl FnMut(TypeId)) -> Result<(), TooLarge> {
        self.walk_within(ty, &mut Steps::new(), visit)
    }

    pub fn walk_within(&self, ty: TypeId, steps: &mut Steps, visit: &mut impl FnMut(TypeId)) -> Result<(), TooLarge> {
        self.step(steps)?;
        visit(self.find(ty));
        self.parts(ty).iter().try_for_each(|&part| self.walk_within(part, steps, visit))
    }

    /// Sorted, without repeats.
    pub fn variables_in(&self, ty: TypeId) -> Result<Vec<(TypeId, Variable)>, TooLarge> {
        let mut found = Vec::new();
        self.walk(ty, &mut |part| found.extend(self.variable(part).map(|variable| (part, variable))))?;
        found.sort_by_key(|(id, _)| *id);
        found.dedup_by_key(|(id, _)| *id);
        Ok(found)
    }

    /// A copy with each of the sorted variables `from` replaced by its counterpart in `to`.
    pub fn substitute(
        &mut self,
        ty: TypeId,
        from: &[TypeId],
        to: &[TypeId],
        steps: &mut Steps,
    ) -> Result<TypeId, TooLarge> {
        self.step(steps)?;
        let ty = self.find(ty);
        let Some(head) = self.head(ty) else { return Ok(from.binary_search(&ty).map_or(ty, |index| to[index])) };
        let mut parts = self.parts(ty).to_vec();
        for part in &mut parts {
            *part = self.substitute(*part, from, to, steps)?;
        }
        Ok(if parts == self.parts(ty) { ty } else { self.build(head, &parts) })
    }

    /// Adds a tree, with new variables at `level`. `made` holds those made so far, by number.
    pub fn import(&mut self, ty: &Type, level: Level, made: &mut Vec<(usize, TypeId)>) -> TypeId {
        if let Some((head, parts)) = ty.split() {
            let parts: Vec<_> = parts.into_iter().map(|part| self.import(part, level, made)).collect();
            return self.build(head, &parts);
        }
        let Type::Variable(index, classes) = *ty else {
            return self.fresh(Variable { never: true, ..Variable::new(level, Classes::ANY) });
        };
        made.iter().find(|(known, _)| *known == index).map(|(_, id)| *id).unwrap_or_else(|| {
            let id = self.fresh(Variable::new(level, classes));
            made.push((index, id));
            id
        })
    }

    /// The type as a tree. `shown` holds what its variables are shown as; others are numbered as they appear.
    pub fn export(&self, ty: TypeId, shown: &mut Shown) -> Result<Type, TooLarge> {
        self.walk(ty, &mut |_| {})?;
        Ok(self.tree(ty, shown))
    }

    fn tree(&self, ty: TypeId, shown: &mut Shown) -> Type {
        match self.nodes[self.find(ty).0 as usize] {
            Node::Built { head, .. } => {
                Type::build(head, self.parts(ty).iter().map(|&part| self.tree(part, shown)).collect())
            }
            Node::Variable(Variable { never: false, classes, .. }) => {
                let numbered = || {
                    shown.letters += 1;
                    Type::Variable(shown.letters - 1, classes)
                };
                shown.variables.entry(self.find(ty)).or_insert_with(numbered).clone()
            }
            _ => Type::Never,
        }
    }
}

/// Keeps the letters of variables the same across several types.
#[derive(Default)]
pub(super) struct Shown {
    pub variables: HashMap<TypeId, Type>,
    letters: usize,
}
