//! A loop that threads share: its launch, and the kernel that each of them runs.

use std::rc::Rc;

use cranelift_codegen::ir::{AtomicRmwOp, InstBuilder, MemFlagsData, Value, types};
use cranelift_module::Module;
use xtl_runtime::abi;

use super::function::{Emitter, Values};
use super::{Job, signature};
use crate::jit::ir::{Binary, Op, Stmt, Var};

impl Emitter<'_> {
    /// What a kernel needs from outside. In its buffer these follow the totals, arrays first.
    fn captures(&self, stmt: &Stmt) -> Vec<Var> {
        let mut captures = stmt.blocks[0].free_vars();
        captures.retain(|&var| !self.unit.is_constant(var));
        captures.sort_by_key(|&var| !self.unit.is_counted(var));
        captures
    }

    pub fn launch(&mut self, stmt: &Rc<Stmt>) {
        let signature = signature(self.module.isa().default_call_conv(), [types::I64; 4], [types::I64]);
        let kernel = self.declare(&signature, Job::Kernel(stmt.clone()));
        let words = self.scalars(&[&stmt.args[2..], &self.captures(stmt)].concat());
        let buffer = self.scratch(words.len());
        self.write_words(buffer, &words);
        let args = [self.environment, self.f.ins().func_addr(types::I64, kernel), buffer, self.value(stmt.args[0])];
        let status = if stmt.is_unforeseeable() {
            let count = self.captures(stmt).into_iter().filter(|&var| self.unit.is_counted(var)).count();
            let arrays = [self.offset(buffer, 8 * stmt.results.len() as i64), self.int(count as i64)];
            self.call_for_word(abi::launch_timed as _, &[&args[..], &arrays].concat())
        } else {
            let (cost, share, bits) =
                (self.value(stmt.args[1]), self.int((self.plans.share(stmt) * 256.0) as i64 + 1), self.int(4));
            let cost = self.f.ins().imul(cost, share);
            let sixteenths = self.f.ins().ushr(cost, bits);
            self.call_for_word(abi::launch as _, &[&args[..], &[sixteenths]].concat())
        };
        self.propagate(status);
        let totals = self.read_words(buffer, &stmt.results);
        self.define(&stmt.results, &totals);
    }

    pub fn kernel(&mut self, stmt: &Stmt, params: &[Value]) -> Option<Values> {
        let (Op::Parallel(reductions), body, buffer) = (&stmt.op, &stmt.blocks[0], params[0]) else {
            unreachable!("only a parallel loop has a kernel")
        };
        let (captures, first_capture) = (self.captures(stmt), self.offset(buffer, 8 * reductions.len() as i64));
        let values = self.read_words(first_capture, &captures);
        self.define(&captures, &values);
        self.define(&body.params, &params[1..]);
        // The arrays stay with the thread that launched the kernel.
        self.owned.clear();
        let partials = self.block(body, &[], None)?;
        for ((place, op), partial) in (0..).zip(reductions.iter()).zip(partials) {
            let op = match op {
                Binary::Add => AtomicRmwOp::Add,
                Binary::Min => AtomicRmwOp::Smin,
                Binary::Max => AtomicRmwOp::Smax,
                Binary::And => AtomicRmwOp::And,
                Binary::Or => AtomicRmwOp::Or,
                _ => AtomicRmwOp::Xor,
            };
            let total = self.offset(buffer, 8 * place);
            self.f.ins().atomic_rmw(types::I64, MemFlagsData::trusted(), op, total, partial);
        }
        Some(Values::new())
    }
}
