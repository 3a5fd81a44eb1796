//! A variable's value in all lanes, and the conversions between the forms that it can take.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{ConstantData, InstBuilder, Type, Value, types};

use super::function::{Emitter, Values};
use super::scalar_type;
use crate::jit::ir::{self, Var};
use crate::jit::passes::vectorise::{Form, Plan, REGISTER_BYTES};

#[derive(Clone)]
pub enum Wide {
    Uniform(Value),
    Affine {
        first: Value,
        step: Value,
    },
    Packed(Values),
    /// Truths, with all of a lane's bits set for 1.
    Masks(Values),
    Split(Vec<Value>),
}

pub fn int_lanes(width: usize) -> Type {
    Type::int_with_byte_size(width as u16)
        .and_then(|lane| lane.by((REGISTER_BYTES / width) as u32))
        .expect("1 to 8 bytes")
}

pub fn lane_bytes(ty: Type) -> usize {
    ty.lane_type().bytes() as usize
}

impl<'a> Emitter<'a> {
    pub fn lanes(&self) -> &'a Plan {
        self.plan.expect("a loop is being vectorised")
    }

    fn register_type(&self, var: Var, width: usize) -> Type {
        if *self.unit.ty(var) == ir::Type::Float { types::F64X2 } else { int_lanes(width) }
    }

    /// The type and number of the values that hold a parameter or a result of a block.
    pub fn slots(&self, var: Var) -> (Type, usize) {
        match self.plan.and_then(|plan| plan.form(var)) {
            Some(Form::Packed(width)) => (self.register_type(var, width), self.lanes().registers(width)),
            Some(Form::Total(width)) => (int_lanes(width), 1),
            _ => (scalar_type(self.unit.ty(var)), 1),
        }
    }

    /// The values for the slots of `targets`.
    pub fn flatten(&mut self, vars: &[Var], targets: &[Var]) -> Values {
        let mut values = Values::new();
        for (&var, &target) in vars.iter().zip(targets) {
            match self.plan.and_then(|plan| plan.form(target)) {
                Some(Form::Packed(width)) => values.extend(self.packed(var, width)),
                Some(Form::Total(_)) => values.push(self.register_of(target)),
                _ => values.push(self.value(var)),
            }
        }
        values
    }

    /// The inverse of `flatten`. The code takes over each array.
    pub fn define(&mut self, vars: &[Var], mut values: &[Value]) {
        for &var in vars {
            let (ty, count) = self.slots(var);
            let own = values.split_off(..count).expect("a value for each slot");
            self.values.insert(var, if ty.is_vector() { Wide::Packed(own.into()) } else { Wide::Uniform(own[0]) });
            if self.unit.is_counted(var) {
                self.owned.push(var);
            }
        }
    }

    pub fn wide(&mut self, var: Var) -> Wide {
        if self.unit.is_constant(var) { Wide::Uniform(self.value(var)) } else { self.values[&var].clone() }
    }

    pub fn constant_lanes(&mut self, ty: Type, lane: impl Fn(i64) -> i64) -> Value {
        let bytes = (0..i64::from(ty.lane_count()))
            .flat_map(|place| lane(place).to_le_bytes().into_iter().take(lane_bytes(ty)));
        let constant = self.f.func.dfg.constants.insert(bytes.collect());
        self.f.ins().vconst(ty, constant)
    }

    pub fn splat(&mut self, scalar: Value, ty: Type) -> Value {
        let lane = self.narrowed(scalar, ty.lane_type());
        self.f.ins().splat(ty, lane)
    }

    /// The bytes at these places in two registers.
    pub fn shuffle(&mut self, [low, high]: [Value; 2], ty: Type, source: impl Fn(usize) -> usize) -> Value {
        let places: ConstantData = (0..REGISTER_BYTES).map(|byte| source(byte) as u8).collect();
        let (low, high, places) =
            (self.cast(low, types::I8X16), self.cast(high, types::I8X16), self.f.func.dfg.immediates.push(places));
        let bytes = self.f.ins().shuffle(low, high, places);
        self.cast(bytes, ty)
    }

    /// Registers of Ints with lanes of another width. Narrowing drops the high bits, which it can do more
    /// cheaply if it is told that the numbers `fit`.
    pub fn resize(&mut self, mut registers: Values, to: usize, fit: bool) -> Values {
        loop {
            let from = lane_bytes(self.type_of(registers[0]));
            registers = if from < to {
                let halves = (0..self.lanes().registers(2 * from)).map(|half| (registers[half / 2], half % 2 == 0));
                halves
                    .map(
                        |(whole, is_low)| {
                            if is_low { self.f.ins().swiden_low(whole) } else { self.f.ins().swiden_high(whole) }
                        },
                    )
                    .collect()
            } else if from > to {
                let (pairs, half) = (registers.chunks(2).map(|pair| [pair[0], pair[pair.len() - 1]]), from / 2);
                pairs
                    .map(|pair| match fit && from < 8 {
                        true => self.f.ins().snarrow(pair[0], pair[1]),
                        false => self.shuffle(pair, int_lanes(half), |byte| byte / half * from + byte % half),
                    })
                    .collect()
            } else {
                return registers;
            };
        }
    }

    /// The variable in registers whose lanes have this width.
    pub fn packed(&mut self, var: Var, width: usize) -> Values {
        let (plan, ty) = (self.lanes(), self.register_type(var, width));
        let (count, each) = (plan.registers(width), i64::from(ty.lane_count()));
        match (self.wide(var), plan.form(var)) {
            (Wide::Uniform(value), _) => Values::from_elem(self.splat(value, ty), count),
            (Wide::Packed(registers), _) => {
                self.resize(registers, width, self.unit.ty(var).range().storage().width() <= width)
            }
            (Wide::Masks(masks), _) => {
                self.resize(masks, width, true).into_iter().map(|mask| self.f.ins().ineg(mask)).collect()
            }
            (Wide::Affine { first, .. }, Some(Form::Affine(Some(step)))) => {
                let first = self.splat(first, ty);
                let register = |register: i64| {
                    let offsets = self.constant_lanes(ty, |lane| (register * each + lane).wrapping_mul(step));
                    self.f.ins().iadd(first, offsets)
                };
                (0..count as i64).map(register).collect()
            }
            _ => {
                let scalars = self.split(var);
                let register = |scalars: &[Value]| {
                    let first = self.narrowed(scalars[0], ty.lane_type());
                    // x86-64 cannot move fewer than 32 bits into a register.
                    let first = if width < 4 {
                        self.f.ins().splat(ty, first)
                    } else {
                        self.f.ins().scalar_to_vector(ty, first)
                    };
                    (1..).zip(&scalars[1..]).fold(first, |register, (place, &scalar)| {
                        let lane = self.narrowed(scalar, ty.lane_type());
                        self.f.ins().insertlane(register, lane, place)
                    })
                };
                scalars.chunks(each as usize).map(register).collect()
            }
        }
    }

    /// A truth as masks whose lanes have this width.
    pub fn masks(&mut self, var: Var, width: usize) -> Values {
        match self.wide(var) {
            Wide::Masks(masks) => self.resize(masks, width, true),
            _ => {
                let zero = self.constant_lanes(int_lanes(width), |_| 0);
                self.packed(var, width)
                    .into_iter()
                    .map(|truths| self.f.ins().icmp(IntCC::SignedGreaterThan, truths, zero))
                    .collect()
            }
        }
    }

    /// The variable as a scalar for each lane.
    pub fn split(&mut self, var: Var) -> Vec<Value> {
        let lanes = self.lanes().lanes;
        match self.wide(var) {
            Wide::Uniform(value) => vec![value; lanes],
            Wide::Split(scalars) => scalars,
            Wide::Affine { first, step } => {
                let lane = |lane| {
                    let lane = self.int(lane);
                    let offset = self.f.ins().imul(step, lane);
                    self.f.ins().iadd(first, offset)
                };
                (0..lanes as i64).map(lane).collect()
            }
            Wide::Packed(registers) | Wide::Masks(registers) => {
                let ty = self.type_of(registers[0]);
                let (registers, each) = (self.packed(var, lane_bytes(ty)), ty.lane_count() as usize);
                let lane = |lane: usize| {
                    let item = self.f.ins().extractlane(registers[lane / each], (lane % each) as u8);
                    self.widened(item)
                };
                (0..lanes).map(lane).collect()
            }
        }
    }
}
