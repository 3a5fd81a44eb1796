//! Removes statements that nothing observes, and the unused results of nests and branches.

use std::rc::Rc;

use crate::jit::ir::{Block, Effects, Exit, Nest, Op, Output, Stmt, Unit, Vars};

pub fn remove(unit: &mut Unit) {
    let mut sweeper = Sweeper { live: vec![false; unit.vars.len()], unit };
    for index in 0..sweeper.unit.functions.len() {
        let body = sweeper.unit.functions[index].body.clone();
        sweeper.unit.functions[index].body = sweeper.block(&body, None);
    }
}

struct Sweeper<'u> {
    unit: &'u mut Unit,
    live: Vec<bool>,
}

fn kept<T: Copy, C: FromIterator<T>>(all: &[T], keep: &[bool]) -> C {
    all.iter().zip(keep).filter_map(|(&item, &keep)| keep.then_some(item)).collect()
}

impl Sweeper<'_> {
    fn block(&mut self, block: &Block, wanted: Option<&[bool]>) -> Block {
        let exit = match (&block.exit, wanted) {
            (Exit::Yield(vars), Some(wanted)) => Exit::Yield(kept(vars, wanted)),
            (exit, _) => exit.clone(),
        };
        exit.vars().iter().for_each(|var| self.live[var.0 as usize] = true);
        let mut stmts: Vec<_> = block.stmts.iter().rev().filter_map(|stmt| self.stmt(stmt)).collect();
        stmts.reverse();
        Block { params: block.params.clone(), stmts, exit }
    }

    fn stmt(&mut self, stmt: &Rc<Stmt>) -> Option<Rc<Stmt>> {
        if !stmt.effects.intersects(Effects::OBSERVABLE)
            && !stmt.results.iter().any(|result| self.live[result.0 as usize])
        {
            return None;
        }
        stmt.args.iter().for_each(|arg| self.live[arg.0 as usize] = true);
        if stmt.blocks.is_empty() {
            return Some(stmt.clone());
        }
        let mut wanted: Vec<_> = stmt.results.iter().map(|result| self.live[result.0 as usize]).collect();
        let op = match &stmt.op {
            Op::Nest(nest) => {
                wanted
                    .iter_mut()
                    .zip(&nest.outputs)
                    .for_each(|(wanted, output)| *wanted |= !matches!(output, Output::Array(_)));
                Op::Nest(Rc::new(Nest { outputs: kept(&nest.outputs, &wanted), ..(**nest).clone() }))
            }
            op => op.clone(),
        };
        let wanted = matches!(op, Op::Nest(_) | Op::If | Op::Loop(_)).then_some(&wanted[..]);
        let blocks = stmt.blocks.iter().map(|block| self.block(block, wanted)).collect();
        let results: Vars = wanted.map_or(stmt.results.clone(), |wanted| kept(&stmt.results, wanted));
        Some(self.unit.define(op, stmt.args.clone(), blocks, results, stmt.own_effects))
    }
}
