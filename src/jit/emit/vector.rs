//! A statement on all lanes at once, in the form that the plan gives it.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Value, types};

use super::arithmetic::{item_flags, item_type};
use super::function::{Emitter, Values, status_of};
use super::lanes::{Wide, int_lanes};
use crate::jit::ir::{Access, Binary, Failure, Op, Range, Stmt, Type, Unary, Var};
use crate::jit::passes::vectorise::{Form, REGISTER_BYTES};

/// Checks are gathered into one test, which is put off until a wrong value could do harm.
#[derive(Default)]
pub struct Pending {
    /// For each way to fail, a mask that has bits set if some lane has.
    failed: Vec<(Failure, Value)>,
    /// Some check is on an Int, and so may be what keeps an index in bounds.
    on_ints: bool,
}

impl Emitter<'_> {
    pub fn settle_checks(&mut self) {
        for (failure, failed) in std::mem::take(&mut self.pending).failed {
            let any = self.f.ins().vany_true(failed);
            self.give_up_if(any, status_of(failure));
        }
    }

    pub fn settle_checks_before(&mut self, stmt: &Stmt) {
        let is_dense = |stmt| !self.pending.on_ints && matches!(self.lanes().form(stmt), None | Some(Form::Affine(_)));
        let is_harmless = match stmt.op {
            Op::Load(_) | Op::Store(_) => stmt.args[1..3].iter().all(|&var| is_dense(var)),
            Op::Binary(Binary::UnsignedDiv) => false,
            _ => stmt.blocks.is_empty(),
        };
        if !is_harmless {
            self.settle_checks();
        }
    }

    fn fail_where(&mut self, masks: Values, failure: Failure) {
        let earlier: Values =
            self.pending.failed.extract_if(.., |pending| pending.0 == failure).map(|pending| pending.1).collect();
        let masks: Values = masks.into_iter().map(|mask| self.cast(mask, types::I8X16)).collect();
        let failed = earlier.into_iter().chain(masks).reduce(|a, b| self.f.ins().bor(a, b));
        self.pending.failed.extend(failed.map(|failed| (failure, failed)));
    }

    /// Masks of the lanes in which a truth is 0, if possible by the opposite comparison.
    fn masks_of_false(&mut self, truth: Var, width: usize) -> Values {
        let stmt = self.unit.stmt(truth).filter(|_| self.is_mask(truth));
        let (opposite, x, y) = match stmt.map(|stmt| (&stmt.op, &stmt.args[..])) {
            Some((Op::Binary(Binary::Xor), &[wrong, one])) if self.unit.as_int(one) == Some(1) => {
                return self.masks(wrong, width);
            }
            Some((Op::Binary(Binary::AtMost), &[x, y])) => (Binary::Less, y, x),
            Some((Op::Binary(Binary::NotEqual), &[x, y])) => (Binary::Equal, x, y),
            Some((Op::Binary(Binary::FloatNotEqual), &[x, y])) => (Binary::FloatEqual, x, y),
            _ => return self.masks(truth, width).into_iter().map(|mask| self.f.ins().bnot(mask)).collect(),
        };
        let (x, y) = (self.packed(x, width), self.packed(y, width));
        self.pairwise(opposite, x, y)
    }

    /// Whether a truth rests on comparing Ints.
    fn tests_ints(&self, truth: Var) -> bool {
        self.unit.stmt(truth).is_none_or(|stmt| match stmt.op {
            Op::Binary(Binary::Xor) => self.tests_ints(stmt.args[0]),
            _ => stmt.args.first().is_none_or(|&arg| *self.unit.ty(arg) != Type::Float),
        })
    }

    pub fn vector(&mut self, stmt: &Stmt) {
        self.settle_checks_before(stmt);
        let result = match self.lanes().operation(self.unit, stmt).expect("the plan has a form for it") {
            _ if let Some(lanes) = self.load_prepared(stmt) => Some(lanes),
            Form::Affine(_) => Some(self.affine(stmt)),
            Form::Packed(width) if let Some(total) = self.lanes().total(stmt) => self.add_to_total(total, width),
            Form::Packed(width) | Form::Total(width) => self.in_registers(stmt, width),
            Form::Split => {
                let args: Vec<_> = stmt.args.iter().map(|&arg| self.split(arg)).collect();
                let lane = |lane: usize| self.scalar(stmt, &args.iter().map(|arg| arg[lane]).collect::<Values>());
                Some(Wide::Split((0..args[0].len()).filter_map(lane).collect()))
            }
        };
        self.values.extend(stmt.results.first().copied().zip(result));
    }

    /// The first lane and the step of a variable that is affine or uniform.
    pub fn line(&mut self, var: Var) -> (Value, Value) {
        match self.wide(var) {
            Wide::Affine { first, step } => (first, step),
            _ => (self.value(var), self.int(0)),
        }
    }

    fn affine(&mut self, stmt: &Stmt) -> Wide {
        let Op::Binary(op) = stmt.op else { unreachable!("only sums and multiples are affine") };
        let ((x, x_step), (y, y_step)) = (self.line(stmt.args[0]), self.line(stmt.args[1]));
        let step = match (op, self.lanes().form(stmt.args[0])) {
            (Binary::Mul, Some(_)) => self.binary(op, x_step, y),
            (Binary::Mul, None) => self.binary(op, x, y_step),
            _ => self.binary(op, x_step, y_step),
        };
        Wide::Affine { first: self.binary(op, x, y), step }
    }

    fn pairwise(&mut self, op: Binary, x: Values, y: Values) -> Values {
        x.into_iter().zip(y).map(|(x, y)| self.binary(op, x, y)).collect()
    }

    fn in_registers(&mut self, stmt: &Stmt, width: usize) -> Option<Wide> {
        let args = &stmt.args[..];
        Some(Wide::Packed(match stmt.op {
            Op::Unary(Unary::ToFloat) if self.is_mask(args[0]) => {
                let one = self.constant_lanes(types::I64X2, |_| 1f64.to_bits() as i64);
                let masks = self.masks(args[0], width);
                let ones = self.pairwise(Binary::And, masks.clone(), Values::from_elem(one, masks.len()));
                ones.into_iter().map(|ones| self.cast(ones, types::F64X2)).collect()
            }
            Op::Unary(op) => self.packed(args[0], width).into_iter().map(|x| self.unary(op, x)).collect(),
            Op::Binary(op) => return Some(self.binary_in_registers(op, args[0], args[1], width)),
            Op::Select => {
                let (masks, then, otherwise) =
                    (self.masks(args[0], width), self.packed(args[1], width), self.packed(args[2], width));
                let select = |((mask, then), otherwise)| {
                    let mask = self.cast(mask, self.type_of(then));
                    self.f.ins().bitselect(mask, then, otherwise)
                };
                masks.into_iter().zip(then).zip(otherwise).map(select).collect()
            }
            Op::Checked(op, failure) => {
                let (x, y) = (self.packed(args[0], width), self.packed(args[1], width));
                let results = self.pairwise(op, x.clone(), y.clone());
                // It has overflowed if the sign of the result is one that its operands rule out.
                let from_x = self.pairwise(Binary::Xor, results.clone(), x.clone());
                let from_y = self.pairwise(Binary::Xor, if op == Binary::Add { results.clone() } else { x }, y);
                let signs =
                    self.pairwise(Binary::And, from_x, from_y).into_iter().reduce(|a, b| self.f.ins().bor(a, b))?;
                let zero = self.constant_lanes(int_lanes(width), |_| 0);
                let failed = self.f.ins().icmp(IntCC::SignedLessThan, signs, zero);
                self.fail_where(Values::from_elem(failed, 1), failure);
                self.pending.on_ints = true;
                results
            }
            Op::Check(failure) => {
                let masks = self.masks_of_false(args[0], width);
                self.fail_where(masks, failure);
                self.pending.on_ints |= self.tests_ints(args[0]);
                return None;
            }
            Op::Load(access) if self.lanes().looks_up(self.unit, stmt) => self.look_up(stmt, access, width),
            Op::Load(access) => self.load_lanes(stmt, access, width),
            Op::Store(access) => {
                self.store_lanes(stmt, access, width);
                return None;
            }
            ref other => unreachable!("{other:?} has no packed form"),
        }))
    }

    pub fn is_mask(&self, var: Var) -> bool {
        matches!(self.values.get(&var), Some(Wide::Masks(_)))
    }

    fn binary_in_registers(&mut self, op: Binary, x: Var, y: Var, width: usize) -> Wide {
        let is_truth = |var| self.unit.ty(var).range().within(Range::BOOL);
        let (x, y) = if op.commutes() && (self.is_mask(x) || is_truth(x) && !is_truth(y)) && !self.is_mask(y) {
            (y, x)
        } else {
            (x, y)
        };
        let (op, left, right) = match op {
            Binary::And | Binary::Or | Binary::Xor
                if self.is_mask(y) && (self.is_mask(x) || self.unit.as_int(x) == Some(1)) =>
            {
                let left = match self.unit.as_int(x) {
                    Some(_) => {
                        Values::from_elem(self.constant_lanes(int_lanes(width), |_| -1), self.lanes().registers(width))
                    }
                    None => self.masks(x, width),
                };
                let right = self.masks(y, width);
                return Wide::Masks(self.pairwise(op, left, right));
            }
            // A mask is minus its truth, and has the bits to keep or clear a number.
            Binary::Add if self.is_mask(y) => (Binary::Sub, self.packed(x, width), self.masks(y, width)),
            Binary::Sub if self.is_mask(y) => (Binary::Add, self.packed(x, width), self.masks(y, width)),
            Binary::And if self.is_mask(y) && is_truth(x) => (Binary::And, self.packed(x, width), self.masks(y, width)),
            Binary::Mul if is_truth(y) => (Binary::And, self.packed(x, width), self.masks(y, width)),
            Binary::ShiftLeft | Binary::ShiftRight => {
                let (registers, bits) = (self.packed(x, width), self.value(y));
                let is_logical = op == Binary::ShiftRight && self.unit.ty(x).range().lo >= 0;
                let shift = |x| if is_logical { self.f.ins().ushr(x, bits) } else { self.binary(op, x, bits) };
                return Wide::Packed(registers.into_iter().map(shift).collect());
            }
            _ => (op, self.packed(x, width), self.packed(y, width)),
        };
        let results = self.pairwise(op, left, right);
        if op.compares() { Wide::Masks(results) } else { Wide::Packed(results) }
    }

    fn first_address(&mut self, stmt: &Stmt, access: Access) -> Value {
        let ((base, _), (index, _)) = (self.line(stmt.args[1]), self.line(stmt.args[2]));
        self.address(access, base, index)
    }

    /// Loads whole registers even where the items fill only part of one, which an array's padding allows.
    fn load_lanes(&mut self, stmt: &Stmt, access: Access, width: usize) -> Values {
        let (plan, lane, address) = (self.lanes(), item_type(access.storage), self.first_address(stmt, access));
        let (ty, is_reversed) =
            (lane.by(REGISTER_BYTES as u32 / lane.bytes()).expect("a vector type"), plan.stride(stmt) == Some(-1));
        let start = access.bytes(if is_reversed { 1 - plan.lanes as i32 } else { 0 });
        // The address changes with each step, so the load can move no further than to the first use of its lanes.
        // There it is an operand, and holds no register meanwhile.
        let flags = if self.inner_loops == 0 { item_flags().with_readonly().with_can_move() } else { item_flags() };
        let load = |register| self.f.ins().load(ty, flags, address, start + (register * REGISTER_BYTES) as i32);
        let registers = (0..plan.registers(access.storage.width())).map(load).collect();
        let registers = self.resize(registers, width, true);
        if !is_reversed {
            return registers;
        }
        let mirror = |byte: usize| REGISTER_BYTES - width - byte / width * width + byte % width;
        registers
            .into_iter()
            .rev()
            .map(|register| self.shuffle([register; 2], self.type_of(register), mirror))
            .collect()
    }

    fn look_up(&mut self, stmt: &Stmt, access: Access, width: usize) -> Values {
        let (base, places) = (self.value(stmt.args[1]), self.packed(stmt.args[2], width));
        let table = self.f.ins().load(types::I8X16, item_flags(), base, access.bytes(0));
        let items =
            self.resize(places, 1, true).into_iter().map(|places| self.f.ins().swizzle(table, places)).collect();
        self.resize(items, width, true)
    }

    fn store_lanes(&mut self, stmt: &Stmt, access: Access, width: usize) {
        let (address, registers) = (self.first_address(stmt, access), self.packed(stmt.args[3], width));
        let registers = self.resize(registers, access.storage.width(), true);
        let (bytes, mut done) = (self.lanes().lanes * access.storage.width(), 0);
        while done < bytes {
            let size = REGISTER_BYTES.min(1 << (bytes - done).ilog2());
            let mut piece = registers[done / REGISTER_BYTES];
            if size < REGISTER_BYTES {
                let pieces = self.cast(piece, int_lanes(size));
                piece = self.f.ins().extractlane(pieces, (done % REGISTER_BYTES / size) as u8);
            }
            self.f.ins().store(item_flags(), piece, address, access.bytes(0) + done as i32);
            done += size;
        }
    }
}
