//! A plan for one loop: the form that each variable and operation takes in its lanes.

use rustc_hash::FxHashMap;

use super::Batch;
use crate::jit::ir::{Binary, Effects, Op, Range, Stmt, Unary, Unit, Var};

pub const REGISTER_BYTES: usize = 16;
/// Ints of up to this magnitude become Floats, and back, by one addition to their bits.
const EXACT_IN_FLOAT: Range = Range::new(-1 << 51, (1 << 51) - 1);

/// How a variable differs from lane to lane. One that has no form is the same in all.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    /// It grows by a fixed step, which may be known now.
    Affine(Option<i64>),
    /// Vector registers, with lanes of this many bytes.
    Packed(usize),
    /// A scalar for each lane.
    Split,
    /// One register that the loop carries, with lanes of this many bytes.
    Total(usize),
}

pub struct Plan {
    pub lanes: usize,
    /// The bytes in the narrowest lane.
    pub base: usize,
    pub forms: FxHashMap<Var, Form>,
    /// For each value that the loop carries.
    pub totals: Vec<Total>,
    /// For the loop and for those inside it.
    pub batches: FxHashMap<*const Stmt, Batch>,
}

/// An Int to which each step adds a term, by an operation that can be regrouped.
#[derive(Clone, Copy)]
pub struct Total {
    pub param: Var,
    pub op: Binary,
    pub term: Var,
    /// Each step uses the total so far, so all lanes of the register hold that. Otherwise each holds a part.
    pub is_running: bool,
}

impl Plan {
    pub fn form(&self, var: Var) -> Option<Form> {
        self.forms.get(&var).copied()
    }

    pub fn batch(&self, stmt: &Stmt) -> Option<&Batch> {
        self.batches.get(&std::ptr::from_ref(stmt))
    }

    pub fn registers(&self, width: usize) -> usize {
        (self.lanes * width).div_ceil(REGISTER_BYTES)
    }

    /// The narrowest lane that holds a variable.
    pub fn width(&self, unit: &Unit, var: Var) -> usize {
        unit.ty(var).range().storage().width().max(self.base)
    }

    /// The total to which a statement adds.
    pub fn total(&self, stmt: &Stmt) -> Option<Total> {
        self.totals.iter().copied().find(|total| stmt.args.contains(&total.param))
    }

    /// Whether a load picks bytes from a table that fits one register.
    pub fn looks_up(&self, unit: &Unit, stmt: &Stmt) -> bool {
        let is_of_bytes = matches!(stmt.op, Op::Load(access) if access.storage.width() == 1);
        let is_near = unit.ty(stmt.args[2]).range().within(Range::new(0, REGISTER_BYTES as i64 - 1));
        is_of_bytes
            && is_near
            && self.form(stmt.args[1]).is_none()
            && matches!(self.form(stmt.args[2]), Some(Form::Packed(_)))
    }

    /// The width in which a variable is held, or else would be.
    pub fn held_width(&self, unit: &Unit, var: Var) -> usize {
        if let Some(Form::Packed(width) | Form::Total(width)) = self.form(var) { width } else { self.width(unit, var) }
    }

    pub fn varies(&self, stmt: &Stmt) -> bool {
        let mut varies = stmt.effects.contains(Effects::STORES);
        stmt.each_use(&mut |var| varies |= self.forms.contains_key(&var));
        varies
    }

    /// The form in which an operation is done, which is that of its result.
    pub fn operation(&self, unit: &Unit, stmt: &Stmt) -> Option<Form> {
        use Binary::*;
        let own = stmt.results.first().map_or(self.base, |&result| self.width(unit, result));
        let widest = stmt.args.iter().map(|&arg| self.width(unit, arg)).fold(own, usize::max);
        let held = |&arg: &Var| if let Some(Form::Packed(width)) = self.form(arg) { Some(width) } else { None };
        let is_truth = |&var: &Var| unit.ty(var).range().within(Range::BOOL);
        Some(match (&stmt.op, &stmt.args[..]) {
            (_, _) if let Some(total) = self.total(stmt) => Form::Packed(self.held_width(unit, total.param)),
            (Op::Load(_), _) if self.looks_up(unit, stmt) => Form::Packed(self.base),
            (&Op::Binary(op @ (Add | Sub)), &[x, y]) if let Some((x, y)) = self.step(x).zip(self.step(y)) => {
                Form::Affine(x.zip(y).map(|(x, y)| if op == Add { x.wrapping_add(y) } else { x.wrapping_sub(y) }))
            }
            (Op::Binary(Mul), &[x, y])
                if let Some((a, b)) = self.step(x).zip(self.step(y))
                    && self.form(x).and(self.form(y)).is_none() =>
            {
                Form::Affine(
                    a.zip(unit.as_int(y)).or(b.zip(unit.as_int(x))).map(|(step, scale)| step.wrapping_mul(scale)),
                )
            }
            // Truths stay as wide as the comparisons that they come from.
            (Op::Binary(And | Or | Xor), args) if args.iter().all(is_truth) => {
                Form::Packed(args.iter().filter_map(held).max().unwrap_or(own))
            }
            (Op::Binary(Mul), args) if !args.iter().any(is_truth) => Form::Packed(own.max(2)),
            (Op::Binary(Add | Sub | Mul | And | Or | Xor) | Op::Select, _) => Form::Packed(own),
            (Op::Binary(ShiftLeft | ShiftRight), &[_, bits]) => {
                let fits =
                    self.form(bits).is_none() && unit.ty(bits).range().within(Range::new(0, widest as i64 * 8 - 1));
                if fits { Form::Packed(widest) } else { Form::Split }
            }
            (Op::Binary(MulLow), _) if self.base <= 4 => Form::Packed(4),
            (Op::Binary(MulLow | MulHigh | UnsignedDiv) | Op::Checked(Mul, _) | Op::Maths(_), _) => Form::Split,
            (Op::Unary(Unary::CountOnes | Unary::TrailingZeros), _) => Form::Split,
            (Op::Checked(..), _) => Form::Packed(8),
            (Op::Unary(Unary::ToFloat), &[x]) if !unit.ty(x).range().within(EXACT_IN_FLOAT) => Form::Split,
            (Op::Unary(Unary::ToInt { .. }), _) if !unit.ty(stmt.results[0]).range().within(EXACT_IN_FLOAT) => {
                Form::Split
            }
            (Op::Unary(_) | Op::Binary(_), _) => Form::Packed(widest),
            (Op::Check(_), args) => Form::Packed(args.iter().find_map(held).unwrap_or(self.base)),
            (Op::Load(access), _) if matches!(self.stride(stmt), Some(1 | -1)) => {
                Form::Packed(access.storage.width().max(self.base))
            }
            (Op::Store(access), args) if self.stride(stmt) == Some(1) => {
                Form::Packed(held(&args[3]).unwrap_or(access.storage.width().max(self.base)))
            }
            (Op::Load(_) | Op::Store(_), _) => Form::Split,
            _ => return None,
        })
    }

    /// The step from lane to lane of an affine variable, which may be known only at run time.
    fn step(&self, var: Var) -> Option<Option<i64>> {
        match self.form(var) {
            None => Some(Some(0)),
            Some(Form::Affine(step)) => Some(step),
            Some(_) => None,
        }
    }

    /// The step from lane to lane of a load's or a store's address, in items, if it is known.
    pub fn stride(&self, stmt: &Stmt) -> Option<i64> {
        let (Op::Load(access) | Op::Store(access)) = stmt.op else { return None };
        let (bytes, width) = (self.step(stmt.args[1])??, access.storage.width() as i64);
        (bytes / width).checked_add(self.step(stmt.args[2])??).filter(|_| bytes % width == 0)
    }
}
