//! `c_at` and `a_mend`, which change a stored array in place if it has one owner.

use smallvec::smallvec;
use xtl_runtime::Storage;

use super::builtin::Application;
use super::staged::{Kind, Operand};
use super::structure::replaced;
use super::{Native, Origin, Out, Specialiser};
use crate::jit::build::Builder;
use crate::jit::ir::{Binary, Exit, Var, Vars};
use crate::jit::rule::Rule;

impl Specialiser<'_> {
    /// A storage for the items of all, to which no long array has to be narrowed.
    fn common_storage(&self, operands: [&Operand; 2]) -> Storage {
        let needed = |x: &Operand| {
            if self.is_short(x) { x.kind.storage(self.b.range(x.var)) } else { self.b.array(x.var).storage }
        };
        needed(operands[0]).max(needed(operands[1]))
    }

    /// An argument of `c_at` as an array of the other's rank, whose other axes are as long.
    fn as_cells(&mut self, x: &Operand, other: &Operand, axis: usize) -> Out<Operand> {
        let (one, cell) = (self.b.int(1), replaced(&other.extents, axis, &[]));
        let extents = replaced(&other.extents, axis, &[one]);
        if x.rank() == other.rank() {
            self.same_shape(&replaced(&x.extents, axis, &[]), &cell)?;
            return Ok(x.clone());
        } else if x.rank() > 0 {
            self.same_shape(&x.extents, &cell)?;
        }
        Ok(self.build(&extents, x.kind, |b, index| x.at(b, &replaced(index, axis, &[]))))
    }

    pub fn cat(&mut self, call: &Application<'_>, x: &Operand, y: &Operand) -> Native {
        let Some((axis, longer)) = self.with_axis(call, if x.rank() >= y.rank() { x } else { y }) else {
            return Ok(None);
        };
        if x.kind != y.kind {
            return Ok(None);
        }
        let (x, y) = (self.as_cells(x, &longer, axis)?, self.as_cells(y, &longer, axis)?);
        let total = self.b.binary(Binary::Add, x.extents[axis], y.extents[axis]);
        self.require_extent(total)?;
        let extents = replaced(&x.extents, axis, &[total]);
        if let Some(empty) = [&x, &y].iter().position(|part| self.b.constant(part.extents[axis]) == Some(0)) {
            return Ok(Some(if empty == 0 { y } else { x }));
        }
        if axis > 0 || self.short_shape(&extents).is_some() {
            return Ok(Some(self.build(&extents, x.kind, |b, index| b.at_parts(&[x.var, y.var], axis, index))));
        }
        let storage = self.common_storage([&x, &y]);
        let parts = [self.stored_as(&x, storage)?, self.stored_as(&y, storage)?];
        Ok(Some(Operand { var: self.b.join(&parts), kind: x.kind, extents }))
    }

    pub fn amend(&mut self, call: &Application<'_>, x: &Operand, positions: &Operand, values: &Operand) -> Native {
        let usable = positions.kind == Kind::Int && values.kind == x.kind;
        let Some(axis) = call.axis(x).filter(|_| usable) else { return Ok(None) };
        let (positions, cell) = (self.ravel(positions), replaced(&x.extents, axis, &[]));
        let changed: Vars = [&positions.extents[..], &cell].concat().into();
        let shared = usize::from(values.rank() == cell.len());
        self.same_shape(&values.extents, &changed[shared..])?;
        let positions = self.checked_positions(&positions, x.extents[axis]);
        let amended = match self.origin(values.var).cloned() {
            Some(Origin::Row { matrix, position, change: Some([columns, items]) })
                if (matrix, axis) == (x.var, 0)
                    && self.is_short(&positions)
                    && self.items(&positions)[..] == [position]
                    && !self.is_short(x) =>
            {
                self.b.fire(Rule::EditInRow);
                self.update(x, &items, &columns.extents, |b, index| {
                    ([position, columns.at(b, index)][..].into(), items.at(b, index))
                })?
            }
            _ => self.amend_cells(x, axis, &positions, values, &changed)?,
        };
        if let Some(&Origin::Row { matrix, position, change: None }) = self.origin(x.var) {
            self.remember(amended.var, Origin::Row { matrix, position, change: Some([positions, values.clone()]) });
        }
        Ok(Some(amended))
    }

    fn amend_cells(
        &mut self,
        x: &Operand,
        axis: usize,
        positions: &Operand,
        values: &Operand,
        changed: &[Var],
    ) -> Out<Operand> {
        let shared = changed.len() - values.rank();
        if self.is_short(x) && self.is_short(positions) {
            let positions = self.items(positions);
            return Ok(self.build(&x.extents, x.kind, |b, index| {
                (0..).zip(&positions).fold(x.at(b, index), |old, (place, &position)| {
                    let source: Vars = [&[b.int(place)], &replaced(index, axis, &[])[..]].concat().into();
                    let (chosen, new) =
                        (b.binary(Binary::Equal, index[axis], position), values.at(b, &source[shared..]));
                    b.select(chosen, new, old)
                })
            }));
        }
        self.update(x, values, changed, |b, index| {
            let mut target = Vars::from(&index[1..]);
            target.insert(axis, positions.at(b, &index[..1]));
            (target, values.at(b, &index[shared..]))
        })
    }

    /// The array with, for each index of a shape, one of `values` at the index that `change` gives.
    fn update(
        &mut self,
        x: &Operand,
        values: &Operand,
        extents: &[Var],
        change: impl Fn(&mut Builder, &[Var]) -> (Vars, Var),
    ) -> Out<Operand> {
        let storage = self.common_storage([x, values]);
        let array = self.stored_as(x, storage)?;
        self.credit(extents);
        let index = self.b.open_nest(extents);
        let (target, item) = change(&mut self.b, &index);
        let exit = Exit::Yield(smallvec![self.b.offset(&x.extents, &target), item]);
        let var = self.b.close_update(self.span, [&[array], extents].concat().into(), index, exit);
        Ok(Operand { var, ..x.clone() })
    }
}
