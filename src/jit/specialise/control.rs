//! Branches.

use std::rc::Rc;

use smallvec::smallvec;

use super::junction::Junction;
use super::staged::Staged;
use super::{Out, Specialiser, Stop};
use crate::jit::build::Control;
use crate::jit::ir::{Effects, Exit, Failure, Head, Layout, Leaf, Op, Range, Var, Vars};
use crate::jit::rule::Rule;

impl Specialiser<'_> {
    /// A guard's condition, checked to be a scalar 0 or 1.
    pub fn truth(&mut self, condition: &Staged) -> Out<Var> {
        let condition = match condition {
            Staged::Held(..) => self.convert(condition, Layout::Leaf(Leaf::Int(Range::BOOL)), Failure::Error)?,
            other => other.clone(),
        };
        let Some(var) = self.int(&condition) else { return self.fail() };
        self.require_range(var, Range::BOOL)?;
        Ok(var)
    }

    /// Two different lambdas in one form, which holds both and tells which is meant.
    fn as_choices(&mut self, then: &Staged, otherwise: &Staged) -> Option<[Staged; 2]> {
        let is_strict_lambda = |function: &Staged| match *function {
            Staged::Node(Head::Closure { code, .. }, _) => {
                self.cx.program.functions[code as usize].params.iter().all(|param| !param.lazy)
            }
            _ => matches!(function, Staged::Node(Head::Choice, _)),
        };
        if then.same_structure(otherwise) || !is_strict_lambda(then) || !is_strict_lambda(otherwise) {
            return None;
        }
        let (no_then, no_otherwise) = (self.stand_in(then)?, self.stand_in(otherwise)?);
        self.b.fire(Rule::ChooseFunction);
        let mut choice = |truth, then, otherwise| {
            Staged::Node(Head::Choice, Rc::new([Staged::Number(self.b.int(truth)), then, otherwise]))
        };
        Some([choice(1, then.clone(), no_otherwise), choice(0, no_then, otherwise.clone())])
    }

    /// A constant of the same form, for the side on which a function is not chosen.
    fn stand_in(&mut self, function: &Staged) -> Option<Staged> {
        let constant = |leaf: Staged| match leaf {
            _ if self.is_portable(&leaf) => Some(leaf),
            Staged::Number(var) => Some(Staged::Number(self.b.any_value(&self.b.ty(var).clone()))),
            _ => None,
        };
        let leaves: Vec<_> = function.leaves().into_iter().map(constant).collect::<Option<_>>()?;
        Some(function.with_leaves(&mut leaves.into_iter()))
    }

    /// The value of whichever side the condition chooses.
    pub fn branch(&mut self, condition: Var, side: &mut dyn FnMut(&mut Self, bool) -> Out<Staged>) -> Out<Staged> {
        if let Some(truth) = self.b.constant(condition) {
            return side(self, truth == 1);
        }
        let mark = self.mark();
        let cells = mark.cells.len();
        let mut junction = None;
        let mut arms = Vec::new();
        for truth in [true, false] {
            self.b.open_branch(condition, truth);
            let (value, exit) = match side(self, truth) {
                Ok(value) => (Some(self.with_cells(value, cells)), Exit::Unreachable),
                Err(Stop::Leave(Exit::Fail(failure))) if truth => {
                    self.rewind(&mark);
                    let otherwise = self.b.not(condition);
                    self.require(otherwise, failure)?;
                    return side(self, false);
                }
                Err(Stop::Leave(exit)) => (None, exit),
                Err(stop) => return Err(stop),
            };
            match (&mut junction, &value) {
                (None, Some(value)) => junction = Some(self.junction(value, None)),
                (Some(junction), Some(value)) if junction.has_structure_of(value) => {
                    _ = self.absorb(junction, value)?
                }
                _ => {}
            }
            arms.push((self.b.close(Vars::new(), exit), value));
            self.restore(&mark);
        }
        // This waits until both sides are closed, since what is known on one side is not true of the other's value.
        if let [(_, Some(then)), (_, Some(otherwise))] = &mut arms[..]
            && !then.same_structure(otherwise)
        {
            let choices = self.as_choices(&then.parts()[0], &otherwise.parts()[0]);
            for (bundle, choice) in [&mut *then, otherwise].into_iter().zip(choices.into_iter().flatten()) {
                *bundle = Staged::tuple([&[choice], &bundle.parts()[1..]].concat());
            }
            self.absorb(junction.insert(self.junction(then, None)), otherwise)?;
        }
        if let Some(junction) = &mut junction {
            // A value that both sides give comes from outside them.
            let both: Vec<_> = arms.iter().filter_map(|arm| arm.1.clone()).collect();
            self.detach(junction, if both.len() == 2 { &both } else { &mark.cells }, cells)?;
        }
        let mut blocks = Vec::new();
        for (mut block, value) in arms {
            if let Some((junction, value)) = junction.as_ref().zip(value) {
                self.b.reopen(Control::Branch, block.stmts);
                let vars = self.pass(junction, &value)?;
                block = self.b.close(Vars::new(), Exit::Yield(vars));
            }
            blocks.push(block);
        }
        let types = junction.as_ref().map_or(Vec::new(), Junction::types);
        let results = self.b.add(Op::If, smallvec![condition], blocks, &types, Effects::empty());
        self.leave(junction.as_ref(), &results)
    }
}
