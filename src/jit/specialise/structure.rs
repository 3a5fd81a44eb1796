//! The structural built-ins, each as arithmetic on indices.

use smallvec::smallvec;

use super::builtin::Application;
use super::staged::{Kind, Operand};
use super::{Native, Origin, Out, Specialiser};
use crate::jit::build::Builder;
use crate::jit::guess::Guess;
use crate::jit::ir::{Binary, Effects, Failure, Range, Unary, Var, Vars};
use crate::jit::rule::Rule;

/// The variables with the one at `axis` replaced by any number of others.
pub fn replaced(vars: &[Var], axis: usize, others: &[Var]) -> Vars {
    [&vars[..axis], others, &vars[axis + 1..]].concat().into()
}

impl Operand {
    pub fn as_int(&self) -> Option<Var> {
        (self.rank() == 0 && self.kind == Kind::Int).then_some(self.var)
    }
}

impl Specialiser<'_> {
    /// Checks a length that the program computes. Only a constant one may be longer than `Range::EXTENT`.
    pub fn require_extent(&mut self, length: Var) -> Out<()> {
        self.require_range(length, if self.b.constant(length).is_some() { Range::NATURAL } else { Range::EXTENT })
    }

    /// The number of items in a shape that the program computes.
    pub fn checked_count(&mut self, extents: &[Var]) -> Var {
        let one = self.b.int(1);
        extents.iter().fold(one, |count, &extent| self.b.checked(Binary::Mul, count, extent, Failure::Error))
    }

    pub fn tally(&mut self, x: &Operand) -> Operand {
        Kind::Int.scalar(match self.origin(x.var).cloned() {
            Some(Origin::Filter { mask, .. }) => {
                self.combine(&mask.extents, Binary::Add, 0, |b, index| mask.at(b, index))
            }
            _ => x.extents.first().copied().unwrap_or_else(|| self.b.int(1)),
        })
    }

    /// The array whose axis `axis` has been replaced by `extents`, along which `source` gives the old position.
    pub fn reindexed(
        &mut self,
        x: &Operand,
        axis: usize,
        extents: &[Var],
        source: impl Fn(&mut Builder, &[Var]) -> Var,
    ) -> Operand {
        self.build(&replaced(&x.extents, axis, extents), x.kind, |b, index| {
            let (before, rest) = index.split_at(axis);
            let position = source(b, &rest[..extents.len()]);
            x.at(b, &[before, &[position], &rest[extents.len()..]].concat())
        })
    }

    pub fn cell_at(&mut self, x: &Operand, axis: usize, position: Var) -> Operand {
        self.reindexed(x, axis, &[], |_, _| position)
    }

    pub fn first(&mut self, call: &Application<'_>, x: &Operand) -> Native {
        let Some(axis) = call.axis(x) else { return Ok((x.rank() == 0 && call.axes.is_empty()).then(|| x.clone())) };
        self.require_range(x.extents[axis], Range::from(1))?;
        let (zero, one) = (self.b.int(0), self.b.int(1));
        let x = self.select_least(x, one).unwrap_or_else(|| x.clone());
        Ok(Some(self.cell_at(&x, axis, zero)))
    }

    /// The same items under a shape that has as many.
    pub fn reshaped(&mut self, x: &Operand, extents: &[Var]) -> Operand {
        if x.extents[..] == *extents {
            return x.clone();
        }
        if let Some(regrouped) = self.regrouped(x, extents) {
            return regrouped;
        }
        if x.rank() > 0 && self.short_shape(extents).is_none() {
            return Operand { var: self.b.reshape(x.var, extents), kind: x.kind, extents: extents.into() };
        }
        self.build(extents, x.kind, |b, index| {
            let offset = b.offset(extents, index);
            x.item(b, offset)
        })
    }

    /// A computed array with other leading axes over the same long cells, so that it need not be stored.
    fn regrouped(&mut self, x: &Operand, extents: &[Var]) -> Option<Operand> {
        let kept = x.extents.iter().rev().zip(extents.iter().rev()).take_while(|(old, new)| old == new).count();
        let (leading, cell) = x.extents.split_at(x.rank() - kept);
        let may_fail = self.b.stmt(x.var)?.effects.contains(Effects::FAILS);
        let lengths = self.short_shape(leading).filter(|lengths| !lengths.contains(&0))?;
        if !self.is_computed(x.var) || may_fail || self.short_shape(cell).is_some() {
            return None;
        }
        self.b.fire(Rule::Regroup);
        Some(self.build(extents, x.kind, |b, index| {
            let (outer, inner) = index.split_at(index.len() - kept);
            let (mut offset, mut source) = (b.offset(extents, outer), Vars::from(inner));
            for &length in lengths.iter().rev() {
                source.insert(0, b.with_constant(Binary::Mod, offset, length as i64));
                offset = b.with_constant(Binary::Div, offset, length as i64);
            }
            x.at(b, &source)
        }))
    }

    pub fn ravel(&mut self, x: &Operand) -> Operand {
        let count = self.b.product(&x.extents);
        self.reshaped(x, &[count])
    }

    /// The items of a shape argument, if there are a known few.
    fn lengths(&mut self, shape: &Operand) -> Option<Vars> {
        (shape.kind == Kind::Int && self.is_short(shape)).then(|| self.items(shape))
    }

    pub fn reshape(&mut self, shape: &Operand, x: &Operand) -> Native {
        let Some(extents) = self.lengths(shape) else { return Ok(None) };
        extents.iter().try_for_each(|&extent| self.require_extent(extent))?;
        let (wanted, supply) = (self.checked_count(&extents), self.b.product(&x.extents));
        if let Some(leading) =
            extents.len().checked_sub(x.rank()).filter(|&leading| extents[leading..] == x.extents[..])
        {
            return Ok(Some(if leading == 0 {
                x.clone()
            } else {
                self.build(&extents, x.kind, |b, index| x.at(b, &index[leading..]))
            }));
        }
        let surplus = self.b.binary(Binary::Sub, supply, wanted);
        let same = self.b.with_constant(Binary::Equal, surplus, 0);
        if self.b.constant(same) == Some(1) || (!self.is_short(x) && self.presume(same, Guess::SameCount)) {
            return Ok(Some(self.reshaped(x, &extents)));
        }
        let (supplied, unwanted) =
            (self.b.with_constant(Binary::NotEqual, supply, 0), self.b.with_constant(Binary::Equal, wanted, 0));
        let enough = self.b.binary(Binary::Or, supplied, unwanted);
        self.require(enough, Failure::Error)?;
        let period = self.b.with_constant(Binary::Max, supply, 1);
        Ok(Some(self.build(&extents, x.kind, |b, index| {
            let offset = b.offset(&extents, index);
            let offset = b.binary(Binary::Mod, offset, period);
            x.item(b, offset)
        })))
    }

    pub fn require_shape(&mut self, shape: &Operand, x: &Operand) -> Native {
        let Some(extents) = self.lengths(shape) else { return Ok(None) };
        self.same_shape(&extents, &x.extents).map(|_| Some(x.clone()))
    }

    /// A run of cells. One of a stored array shares its items.
    pub fn run(&mut self, x: &Operand, axis: usize, start: Var, count: Var) -> Operand {
        let extents = replaced(&x.extents, axis, &[count]);
        let is_small_part = self.is_computed(x.var) && self.b.range(count).hi <= self.b.range(x.extents[0]).lo / 2;
        if axis == 0 && !is_small_part && !self.is_short(x) && self.short_shape(&extents).is_none() {
            return Operand { var: self.b.slice(x.var, start, count), kind: x.kind, extents };
        }
        self.reindexed(x, axis, &[count], |b, index| b.binary(Binary::Add, index[0], start))
    }

    /// The magnitude of a count, and whether it counts from the end.
    fn direction(&mut self, count: Var) -> Out<(Var, Var)> {
        self.require_range(count, Range::from(-i64::MAX))?;
        Ok((self.b.unary(Unary::Abs, count), self.b.with_constant(Binary::Less, count, 0)))
    }

    /// The axis and the array, a scalar counting as a vector of one item.
    pub fn with_axis(&mut self, call: &Application<'_>, x: &Operand) -> Option<(usize, Operand)> {
        let x = if x.rank() == 0 && call.axes.is_empty() { self.ravel(x) } else { x.clone() };
        Some((call.axis(&x)?, x))
    }

    pub fn take(&mut self, call: &Application<'_>, count: &Operand, x: &Operand) -> Native {
        let Some((count, (axis, x))) = count.as_int().zip(self.with_axis(call, x)) else { return Ok(None) };
        if let Some(least) = self.select_least(&x, count) {
            return Ok(Some(least));
        }
        let ((count, from_end), tally, zero) = (self.direction(count)?, x.extents[axis], self.b.int(0));
        self.require_extent(count)?;
        let enough = self.b.binary(Binary::AtMost, count, tally);
        let is_unpadded = self.presume(enough, Guess::NoPadding);
        let surplus = self.b.binary(Binary::Sub, tally, count);
        let start = self.b.select(from_end, surplus, zero);
        if is_unpadded {
            return Ok(Some(self.run(&x, axis, start, count)));
        }
        let supply = self.b.product(&x.extents);
        let has_fill = self.b.with_constant(Binary::NotEqual, supply, 0);
        let possible = self.b.binary(Binary::Or, has_fill, enough);
        self.require(possible, Failure::Error)?;
        let fill = match x.kind {
            Kind::Int => zero,
            Kind::Float => self.b.float(0.0),
            Kind::Char => self.b.int(' ' as i64),
        };
        Ok(Some(self.build(&replaced(&x.extents, axis, &[count]), x.kind, |b, index| {
            let position = b.binary(Binary::Add, index[axis], start);
            let (is_early, is_present) =
                (b.binary(Binary::Before, position, zero), b.binary(Binary::Before, position, tally));
            let item = |b: &mut Builder| x.at(b, &replaced(index, axis, &[position]));
            b.choose(is_early, |_| fill, |b| b.choose(is_present, item, |_| fill))
        })))
    }

    pub fn drop(&mut self, call: &Application<'_>, count: &Operand, x: &Operand) -> Native {
        let Some((count, (axis, x))) = count.as_int().zip(self.with_axis(call, x)) else { return Ok(None) };
        let ((count, from_end), tally, zero) = (self.direction(count)?, x.extents[axis], self.b.int(0));
        let dropped = self.b.binary(Binary::Min, count, tally);
        let kept = self.b.binary(Binary::Sub, tally, dropped);
        let (kept, start) = (self.b.binary(Binary::Max, kept, zero), self.b.select(from_end, zero, dropped));
        Ok(Some(self.run(&x, axis, start, kept)))
    }

    /// Positions from 1 as positions from 0, each checked even if its cell is empty or goes unused.
    pub fn checked_positions(&mut self, positions: &Operand, tally: Var) -> Operand {
        // If there is at most one cell, a reader has no need to load the positions, and so waits only for this check.
        if positions.rank() > 0 && self.b.range(tally).lo == 0 {
            let count = self.b.product(&positions.extents);
            let (none, has_cells) =
                (self.b.with_constant(Binary::Equal, count, 0), self.b.with_constant(Binary::NotEqual, tally, 0));
            let is_safe = self.b.binary(Binary::Or, none, has_cells);
            self.b.check(is_safe, Failure::Error);
        }
        self.build(&positions.extents, Kind::Int, |b, index| {
            let position = positions.at(b, index);
            let position = b.add_constant(position, -1);
            b.check_index(position, tally);
            position
        })
    }

    pub fn select(&mut self, call: &Application<'_>, positions: &Operand, x: &Operand) -> Native {
        let usable =
            |(axis, _): &(usize, Operand)| positions.kind == Kind::Int && (*axis == 0 || positions.rank() <= 1);
        let Some((axis, x)) = self.with_axis(call, x).filter(usable) else { return Ok(None) };
        let positions = self.checked_positions(positions, x.extents[axis]);
        let cells = self.reindexed(&x, axis, &positions.extents, |b, index| positions.at(b, index));
        if (axis, x.rank(), positions.rank()) == (0, 2, 0) {
            self.remember(cells.var, Origin::Row { matrix: x.var, position: positions.var, change: None });
        }
        Ok(Some(cells))
    }

    pub fn reverse(&mut self, call: &Application<'_>, x: &Operand) -> Native {
        Ok(call.axis(x).map(|axis| {
            let last = self.b.add_constant(x.extents[axis], -1);
            self.reindexed(x, axis, &x.extents[axis..=axis], |b, index| b.binary(Binary::Sub, last, index[0]))
        }))
    }

    pub fn rotate(&mut self, call: &Application<'_>, amounts: &Operand, x: &Operand) -> Native {
        let axes: Vec<_> =
            if call.axes.is_empty() { vec![0] } else { call.axes.iter().map(|&axis| usize::from(axis) - 1).collect() };
        if amounts.kind != Kind::Int || amounts.rank() > 1 || axes.iter().any(|&axis| axis >= x.rank()) {
            return Ok(None);
        }
        let mut turns = Vec::new();
        for &axis in &axes {
            let length = self.b.with_constant(Binary::Max, x.extents[axis], 1);
            let turn = self.build(&amounts.extents, Kind::Int, |b, index| {
                let amount = amounts.at(b, index);
                b.binary(Binary::Mod, amount, length)
            });
            turns.push((axis, turn));
        }
        let copies = amounts.extents.repeat(axes.len());
        Ok(Some(self.build(&[&copies[..], &x.extents].concat(), x.kind, |b, index| {
            let (copy, mut index) = (&index[..copies.len()], Vars::from(&index[copies.len()..]));
            for (place, (axis, turn)) in turns.iter().enumerate() {
                let turn = turn.at(b, copy.get(place..=place).unwrap_or_default());
                let position = b.binary(Binary::Add, index[*axis], turn);
                index[*axis] = b.binary(Binary::Wrap, position, x.extents[*axis]);
            }
            x.at(b, &index)
        })))
    }

    /// The array whose axis `k` is axis `order[k]` of `x`.
    pub fn rearranged(&mut self, x: &Operand, order: &[usize]) -> Operand {
        if order.is_sorted() {
            return x.clone();
        }
        let extents: Vars = order.iter().map(|&axis| x.extents[axis]).collect();
        let result = self.build(&extents, x.kind, |b, index| {
            let mut source: Vars = smallvec![index[0]; index.len()];
            order.iter().zip(index).for_each(|(&axis, &position)| source[axis] = position);
            x.at(b, &source)
        });
        if order == [1, 0] {
            self.remember(result.var, Origin::Transpose(x.clone()));
        }
        result
    }

    pub fn transpose(&mut self, call: &Application<'_>, x: &Operand) -> Native {
        let mut order: Vec<_> = (0..x.rank()).collect();
        match *call.axes {
            [] => order.reverse(),
            [a, b] if usize::from(a.max(b)) <= x.rank() => order.swap(usize::from(a) - 1, usize::from(b) - 1),
            _ => return Ok(None),
        }
        Ok(Some(self.rearranged(x, &order)))
    }

    pub fn permute(&mut self, places: &Operand, x: &Operand) -> Option<Operand> {
        let places = self.lengths(places).filter(|places| places.len() == x.rank())?;
        let source = |place| places.iter().position(|&var| self.b.constant(var) == Some(place));
        let order: Vec<_> = (1..=x.rank() as i64).map(source).collect::<Option<_>>()?;
        Some(self.rearranged(x, &order))
    }
}
