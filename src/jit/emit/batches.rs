//! A loop that runs in rounds, before each of which the runtime takes its square roots.

use std::rc::Rc;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self as clif, InstBuilder, Value, types};
use xtl_runtime::abi;

use super::arithmetic::item_flags;
use super::function::{Emitter, Values, block_args};
use super::lanes::Wide;
use crate::jit::ir::{For, Stmt, Var};
use crate::jit::passes::vectorise::{BATCH_ITEMS, Batch, Plan, REGISTER_BYTES};

const CACHE_LINE: i64 = 64;

/// Where a variable's lanes have been put: at `origin + index * bytes`.
#[derive(Clone, Copy)]
pub struct Prepared {
    origin: Value,
    index: Var,
    bytes: i64,
}

impl<'a> Emitter<'a> {
    pub fn count_in_batches(
        &mut self,
        (stmt, each): (&Rc<Stmt>, &For),
        (plan, batch): (&'a Plan, &Batch),
        (from, to): (Value, Value),
        starts: Values,
        after: clif::Block,
    ) {
        let (params, stride) = (&stmt.blocks[0].params, if self.plan.is_some() { 1 } else { plan.lanes });
        let steps = (BATCH_ITEMS.div_ceil(plan.lanes) * stride) as i64;
        let (round, done) = (self.block_for(params), self.block_for(&stmt.results));
        let (near, far) = if each.backward { (to, from) } else { (from, to) };
        self.jump(round, Some([&[near], &starts[..]].concat().into()));

        let state = self.arrive(round, params);
        let ordered = |near, far| if each.backward { (far, near) } else { (near, far) };
        let (low, high) = ordered(state[0], far);
        // The last round takes what is left over too, so that it fills the lanes if the whole loop does.
        let (left, most) = (self.f.ins().isub(high, low), self.int(2 * steps));
        let is_last = self.f.ins().icmp(IntCC::SignedLessThan, left, most);
        let next = self.offset(state[0], if each.backward { -steps } else { steps });
        let next = self.f.ins().select(is_last, far, next);
        self.take_roots(params[0], (plan, batch), ordered(state[0], next), stride as i64, 2 * steps);
        self.count_range(stmt, each, ordered(state[0], next), state[1..].into(), done);
        self.prepared.retain(|_, prepared| prepared.index != params[0]);

        let now = self.arrive(done, &stmt.results);
        self.f.ins().brif(is_last, after, &block_args(&now), round, &block_args(&[&[next], &now[..]].concat()));
    }

    /// Prepares the operands and the roots of the steps in a range.
    fn take_roots(
        &mut self,
        index: Var,
        (plan, batch): (&'a Plan, &Batch),
        (from, to): (Value, Value),
        stride: i64,
        most_steps: i64,
    ) {
        let items_each = plan.lanes as i64 / stride;
        let mut buffer = || {
            let room = self.scratch((most_steps * items_each + CACHE_LINE / 8) as usize);
            let (inside, mask) = (self.offset(room, CACHE_LINE - 1), self.int(-CACHE_LINE));
            let (start, skipped) = (self.f.ins().band(inside, mask), self.multiple(from, 8 * items_each));
            (start, Prepared { origin: self.f.ins().isub(start, skipped), index, bytes: 8 * items_each })
        };
        let buffers: Vec<_> = batch.roots.iter().map(|_| [buffer(), buffer()]).collect();

        let [header, filled, after] = [(); 3].map(|()| self.f.create_block());
        let (position, last) = (self.f.append_block_param(header, types::I64), self.offset(to, -stride));
        let has_steps = self.f.ins().icmp(IntCC::SignedLessThanOrEqual, from, last);
        self.f.ins().brif(has_steps, header, &[from.into()], after, &[]);
        self.f.switch_to_block(header);
        let outer_plan = self.plan.replace(plan);
        let lanes = match outer_plan {
            Some(_) => Wide::Uniform(position),
            None => Wide::Affine { first: self.f.ins().smin(position, last), step: self.int(1) },
        };
        self.values.insert(index, lanes);
        batch.operands.iter().for_each(|stmt| self.stmt(stmt, &[]));
        self.settle_checks();
        for (root, [(_, operands), _]) in batch.roots.iter().zip(&buffers) {
            let address = self.address_of(*operands);
            for (place, register) in (0..).step_by(REGISTER_BYTES).zip(self.packed(root.args[0], 8)) {
                self.f.ins().store(item_flags(), register, address, place);
            }
        }
        self.plan = outer_plan;
        let next = self.offset(position, stride);
        let has_more = self.f.ins().icmp(IntCC::SignedLessThan, next, to);
        self.f.ins().brif(has_more, header, &[next.into()], filled, &[]);

        self.f.switch_to_block(filled);
        let steps = self.f.ins().isub(to, from);
        let count = self.multiple(steps, items_each);
        for (root, &[operands, roots]) in batch.roots.iter().zip(&buffers) {
            self.call_aside(abi::square_roots as _, &[operands.0, roots.0, count]);
            self.prepared.extend([(root.args[0], operands.1), (root.results[0], roots.1)]);
        }
        self.f.ins().jump(after, &[]);
        self.f.switch_to_block(after);
    }

    fn address_of(&mut self, prepared: Prepared) -> Value {
        let (index, _) = self.line(prepared.index);
        let bytes = self.multiple(index, prepared.bytes);
        self.f.ins().iadd(prepared.origin, bytes)
    }

    /// The lanes of a statement's result, if a batch has worked them out.
    pub fn load_prepared(&mut self, stmt: &Stmt) -> Option<Wide> {
        let address = self.address_of(*self.prepared.get(stmt.results.first()?)?);
        let places = (0..).step_by(REGISTER_BYTES).take(self.lanes().registers(8));
        Some(Wide::Packed(places.map(|place| self.f.ins().load(types::F64X2, item_flags(), address, place)).collect()))
    }
}
