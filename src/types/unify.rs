//! Makes two types equal, or says why they cannot be.

use super::Classes;
use super::table::{Level, Node, Steps, Table, TooLarge, TypeId, Variable};

pub(super) enum Conflict {
    /// The innermost pair that differs. One of them may be a variable whose classes exclude the other.
    Mismatch {
        expected: TypeId,
        found: TypeId,
    },
    /// The variable occurs in the type that it would have to equal.
    Infinite {
        variable: TypeId,
        whole: TypeId,
    },
    TooLarge,
}

impl From<TooLarge> for Conflict {
    fn from(_: TooLarge) -> Self {
        Conflict::TooLarge
    }
}

impl Table {
    pub fn unify(&mut self, expected: TypeId, found: TypeId) -> Result<(), Conflict> {
        self.unify_within(expected, found, &mut Steps::new())
    }

    fn unify_within(&mut self, expected: TypeId, found: TypeId, steps: &mut Steps) -> Result<(), Conflict> {
        let (expected, found) = (self.find(expected), self.find(found));
        let mismatch = Conflict::Mismatch { expected, found };
        match (self.variable(expected), self.variable(found)) {
            _ if expected == found => Ok(()),
            (Some(first), Some(second)) => {
                let (level, never) = (first.level.min(second.level), first.never && second.never);
                let (root, other) = if first.height < second.height { (found, expected) } else { (expected, found) };
                let height = first.height.max(second.height) + u8::from(first.height == second.height);
                let classes = first.classes.with(second.classes);
                self.set(root, Node::Variable(Variable { level, classes, never, height }));
                self.set(other, Node::Link(root));
                Ok(())
            }
            (Some(variable), None) => self.bind(expected, variable, found, steps)?.then_some(()).ok_or(mismatch),
            (None, Some(variable)) => self.bind(found, variable, expected, steps)?.then_some(()).ok_or(mismatch),
            _ if self.head(expected) != self.head(found) => Err(mismatch),
            _ if self.parts(expected).len() != self.parts(found).len() => Err(mismatch),
            _ => (0..self.parts(expected).len()).try_for_each(|at| {
                self.step(steps)?;
                self.unify_within(self.parts(expected)[at], self.parts(found)[at], steps)
            }),
        }
    }

    /// Gives whether the variable's classes admit the type.
    fn bind(&mut self, id: TypeId, variable: Variable, whole: TypeId, steps: &mut Steps) -> Result<bool, Conflict> {
        let mut inside = Vec::new();
        self.walk_within(whole, steps, &mut |part| inside.extend(self.variable(part).map(|_| part)))?;
        if inside.contains(&id) {
            return Err(Conflict::Infinite { variable: id, whole });
        }
        if !self.constrain(whole, variable.classes) {
            return Ok(false);
        }
        inside.into_iter().for_each(|inner| self.expose(inner, variable.level));
        self.set(id, Node::Link(whole));
        Ok(true)
    }

    fn constrain(&mut self, ty: TypeId, classes: Classes) -> bool {
        let ty = self.find(ty);
        match (self.head(ty), self.variable(ty)) {
            _ if classes == Classes::ANY => true,
            (Some(head), _) => {
                classes.admits(head)
                    && (0..self.parts(ty).len()).all(|at| self.constrain(self.parts(ty)[at], classes.of_parts()))
            }
            (_, variable) => {
                let narrowed = |old: Variable| Variable { classes: old.classes.with(classes), never: false, ..old };
                variable.into_iter().for_each(|old| self.set(ty, Node::Variable(narrowed(old))));
                true
            }
        }
    }

    /// Records that a binding at `level` can see the variable.
    pub fn expose(&mut self, id: TypeId, level: Level) {
        if let Some(variable) = self.variable(id).filter(|variable| variable.level > level) {
            self.set(id, Node::Variable(Variable { level, ..variable }));
        }
    }
}
