//! The Ints that a vectorised loop carries: reductions and running totals.

use cranelift_codegen::ir::{InstBuilder, Value};

use super::function::{Emitter, Values};
use super::lanes::{Wide, int_lanes, lane_bytes};
use crate::jit::ir::{Binary, Range, Var};
use crate::jit::passes::vectorise::{REGISTER_BYTES, Total};

/// Whether combining a term twice is the same as combining it once.
fn is_idempotent(op: Binary) -> bool {
    !matches!(op, Binary::Add | Binary::Xor)
}

impl Emitter<'_> {
    /// The register of a total, which is replaced as terms are added.
    pub fn register_of(&self, param: Var) -> Value {
        let Wide::Packed(registers) = &self.values[&param] else { unreachable!("a total is a register") };
        registers[0]
    }

    pub fn start_total(&mut self, total: Total, start: Value) -> Value {
        let neutral = if total.is_running || is_idempotent(total.op) { start } else { self.int(0) };
        self.splat(neutral, self.slots(total.param).0)
    }

    pub fn finish_total(&mut self, total: Total, mut register: Value, start: Value) -> Value {
        let ty = self.type_of(register);
        for half in [8, 4, 2, 1].into_iter().filter(|&half| half >= lane_bytes(ty) && !total.is_running) {
            let upper = self.shuffle([register; 2], ty, |byte| byte ^ half);
            register = self.binary(total.op, register, upper);
        }
        let lane = self.f.ins().extractlane(register, 0);
        // Only the total is known to fit a lane. The terms' sum alone may have wrapped.
        let start = self.narrowed(start, ty.lane_type());
        let lane = if total.is_running { lane } else { self.binary(total.op, start, lane) };
        self.widened(lane)
    }

    /// Adds the terms of all lanes. Gives each lane's total so far, if that is wanted.
    pub fn add_to_total(&mut self, total: Total, width: usize) -> Option<Wide> {
        let mut register = self.register_of(total.param);
        let running = if total.is_running {
            let mut running = self.packed(total.term, width);
            for terms in &mut running {
                let prefixes = self.prefixes(total.op, *terms, width);
                let last = self.shuffle([prefixes; 2], int_lanes(width), |byte| REGISTER_BYTES - width + byte % width);
                (*terms, register) = (self.binary(total.op, register, prefixes), self.binary(total.op, register, last));
            }
            Some(Wide::Packed(running))
        } else {
            // Masks are minus their truths, and are summed as they are.
            let counts = total.op == Binary::Add && self.is_mask(total.term);
            let from = self.lanes().held_width(self.unit, total.term).min(width);
            let terms = if counts { self.masks(total.term, from) } else { self.packed(total.term, from) };
            let terms = self.condense(total.op, terms, self.unit.ty(total.term).range(), width);
            register = self.binary(if counts { Binary::Sub } else { total.op }, register, terms);
            None
        };
        self.values.insert(total.param, Wide::Packed(Values::from_elem(register, 1)));
        running
    }

    /// Each lane combined with all before it in the register.
    fn prefixes(&mut self, op: Binary, mut register: Value, width: usize) -> Value {
        let ty = int_lanes(width);
        for shift in [1, 2, 4, 8].into_iter().filter(|&shift| shift >= width) {
            let earlier = if is_idempotent(op) {
                self.shuffle([register; 2], ty, |byte| byte.checked_sub(shift).unwrap_or(byte))
            } else {
                let zero = self.constant_lanes(ty, |_| 0);
                self.shuffle([zero, register], ty, |byte| REGISTER_BYTES + byte - shift)
            };
            register = self.binary(op, register, earlier);
        }
        register
    }

    /// Combines registers into one with lanes of this width, widening only when a sum might not fit.
    fn condense(&mut self, op: Binary, mut registers: Values, term: Range, width: usize) -> Value {
        let mut bound = term.lo.saturating_neg().max(term.hi);
        loop {
            let from = lane_bytes(self.type_of(registers[0]));
            bound = bound.saturating_mul(2);
            let has_room = op != Binary::Add || from == width || Range::only(bound).storage().width() <= from;
            registers = if registers.len() > 1 && has_room {
                registers
                    .chunks(2)
                    .filter_map(|pair| pair.iter().copied().reduce(|a, b| self.binary(op, a, b)))
                    .collect()
            } else if from < width {
                let halve = |register| {
                    let (low, high) = (self.f.ins().swiden_low(register), self.f.ins().swiden_high(register));
                    if op == Binary::Add && from < 4 {
                        self.f.ins().iadd_pairwise(low, high)
                    } else {
                        self.binary(op, low, high)
                    }
                };
                registers.into_iter().map(halve).collect()
            } else {
                return registers[0];
            };
        }
    }
}
