//! The built-ins that call a function for each item, each subarray or each step, with the function inlined.

use smallvec::smallvec;
use xtl_runtime::scalar::BinaryOp;
use xtl_runtime::{Builtin, Storage};

use super::nest::{Order, RANK_CHANGES};
use super::staged::{Kind, Operand, Staged};
use super::{Native, Origin, Out, Specialiser, Stop};
use crate::jit::guess::Guess;
use crate::jit::ir::{Binary, Exit, Failure, Layout, Leaf, Range, Var, Vars};

/// An argument whose items or cells are visited: an operand, or a vector that only the runtime looks into.
pub struct Cells {
    pub extents: Vars,
    source: Result<Operand, Staged>,
}

const NOT_AN_ITEM: &str = "a function that is applied to items does not give a single number or character";

impl Specialiser<'_> {
    pub fn cells_of(&mut self, x: &Staged) -> Out<Cells> {
        if let Some(operand) = self.operand(x) {
            return Ok(Cells { extents: operand.extents.clone(), source: Ok(operand) });
        }
        let length = match (x, self.dare(Guess::Layout)) {
            _ if let Some(count) = self.count_boxes(x) => count,
            (Staged::Held(..), Some(failure)) => {
                let vector_shape = Leaf::array(Storage::I32, Range::EXTENT, [Range::only(1)]);
                let shape =
                    self.call_builtin(Builtin::Shape, std::slice::from_ref(x), Layout::Leaf(vector_shape), failure)?;
                let zero = self.b.int(0);
                self.b.at(shape.var().expect("an array"), &[zero])
            }
            _ => return self.unsupported("it visits boxes that are not a vector"),
        };
        Ok(Cells { extents: smallvec![length], source: Err(x.clone()) })
    }

    pub fn nth_cell(&mut self, cells: &Cells, position: Var) -> Out<Staged> {
        match &cells.source {
            Ok(operand) => Ok(self.cell_at(operand, 0, position).staged()),
            Err(_) => self.nth_item(cells, &[position]),
        }
    }

    pub fn nth_item(&mut self, cells: &Cells, index: &[Var]) -> Out<Staged> {
        match &cells.source {
            Ok(operand) => Ok(operand.kind.scalar(operand.at(&mut self.b, index)).staged()),
            Err(boxes) => self.box_at(boxes, index[0]),
        }
    }

    /// Calls a function that has to give a scalar.
    pub fn item_of(&mut self, f: &Staged, args: &[Staged]) -> Out<Operand> {
        let result = self.apply(f.clone(), args, None)?;
        self.operand(&result).filter(|result| result.rank() == 0).map_or_else(|| self.unsupported(NOT_AN_ITEM), Ok)
    }

    /// The array of a scalar for each index, computed in order. `sources` would give an empty one its kind.
    fn tabulate(
        &mut self,
        extents: &[Var],
        sources: &[&Cells],
        item: &mut dyn FnMut(&mut Self, &[Var]) -> Out<Operand>,
    ) -> Out<Operand> {
        let mut step = |s: &mut Self, index: &[Var], state| Ok((state, Some(item(s, index)?)));
        let result = self.sweep(extents, Order::Forward, true, Staged::unit(), &mut step)?.1;
        // Without items there is nothing to tell their type, and a wrong one only sends later work to the runtime.
        let result = result.unwrap_or_else(|| self.build(extents, Kind::Int, |b, _| b.int(0)));
        for source in sources {
            let settled = match &source.source {
                Ok(operand) => self.kind_is_settled(extents, operand.kind, result.kind),
                Err(_) => self.kind_is_settled(extents, Kind::Char, Kind::Int),
            };
            if !settled {
                return self.unsupported("the kind of an empty result depends on the data");
            }
        }
        Ok(result)
    }

    /// `e_ach` of one array, or of two that are paired.
    pub fn each(&mut self, f: &Staged, args: &[&Staged]) -> Out<Staged> {
        let arrays: Vec<_> = args.iter().map(|arg| self.cells_of(arg)).collect::<Out<_>>()?;
        let shapes: Vec<_> = arrays.iter().map(|array| &array.extents).filter(|extents| !extents.is_empty()).collect();
        let extents = match shapes[..] {
            [a, b] => self.same_shape(a, b)?,
            _ => shapes.first().map_or(Vars::new(), |&extents| extents.clone()),
        };
        let mut item = |s: &mut Self, index: &[Var]| {
            let items: Vec<_> = arrays.iter().map(|array| s.nth_item(array, index)).collect::<Out<_>>()?;
            s.item_of(f, &items)
        };
        Ok(self.tabulate(&extents, &arrays.iter().collect::<Vec<_>>(), &mut item)?.staged())
    }

    pub fn table(&mut self, f: &Staged, x: &Operand, y: &Operand) -> Native {
        let extents: Vars = [&x.extents[..], &y.extents].concat().into();
        if self.missing_args(f) != Some(2) {
            return Ok(None);
        }
        self.checked_count(&extents);
        let arrays = [self.cells_of(&x.staged())?, self.cells_of(&y.staged())?];
        let saving = self.saving;
        let table = self.tabulate(&extents, &arrays.each_ref(), &mut |s, index| {
            let (left, right) = index.split_at(x.rank());
            let pair = [s.nth_item(&arrays[0], left)?, s.nth_item(&arrays[1], right)?];
            s.item_of(f, &pair)
        })?;
        if f.as_builtin().is_some() {
            self.saving = saving;
            self.credit(&extents);
        }
        if self.scalar_op(f) == Some(BinaryOp::Equal)
            && (x.rank(), y.rank(), x.kind) == (1, 1, y.kind)
            && x.kind != Kind::Float
        {
            self.remember(table.var, Origin::Equalities([x.clone(), y.clone()]));
        }
        Ok(Some(table))
    }

    pub fn power(&mut self, f: &Staged, count: &Staged, start: &Staged) -> Out<Staged> {
        let count = match count {
            Staged::Held(..) => self.convert(count, Layout::Leaf(Leaf::Int(Range::ALL)), Failure::Error)?,
            _ => count.clone(),
        };
        let Some(mut count) = self.int(&count) else { return self.fail() };
        self.require_range(count, Range::NATURAL)?;
        let mut state = start.clone();
        // The first steps may spread scalars into arrays, so the loop starts once the ranks have settled.
        for _ in 0..3 {
            let mark = self.mark();
            let unroll = self.b.range(count).hi <= 4;
            match self.sweep(&[count], Order::Forward, unroll, state.clone(), &mut |s, _, state| {
                Ok((s.apply(f.clone(), &[state], None)?, None))
            }) {
                Err(Stop::Unsupported(why)) if why.reason == RANK_CHANGES && self.b.range(count).lo > 0 => {
                    self.rewind(&mark)
                }
                result => return Ok(result?.0),
            }
            state = self.apply(f.clone(), &[state], None)?;
            count = self.b.add_constant(count, -1);
        }
        self.unsupported(RANK_CHANGES)
    }

    pub fn rank(&mut self, f: &Staged, rank: &Operand, x: &Operand) -> Native {
        let Some(rank) = rank.as_int().and_then(|rank| self.b.constant(rank)) else { return Ok(None) };
        let whole = x.rank() as i64;
        let (frame, cell) =
            x.extents.split_at((if rank < 0 { rank.saturating_neg() } else { whole - rank }).clamp(0, whole) as usize);
        let is_for_runtime = f.as_builtin().is_some() && self.is_long_and_stored(x) && self.short_shape(cell).is_none();
        if is_for_runtime || !self.kind_is_settled(frame, Kind::Char, Kind::Int) {
            return Ok(None);
        }
        let result_at = |s: &mut Self, outer: &[Var]| {
            let cell = s.build(cell, x.kind, |b, inner| x.at(b, &[outer, inner].concat())).staged();
            let result = s.apply(f.clone(), &[cell], None)?;
            s.operand(&result).map_or_else(|| s.unsupported("r_ank gives boxes"), Ok)
        };
        // One trial tells the shape of the results, which must not depend on the subarray.
        let mark = self.mark();
        let index = self.b.open_nest(frame);
        let trial = result_at(self, &index).map(|result| {
            let fixed = |&extent| {
                self.b
                    .constant(extent)
                    .map(|length| self.b.int(length))
                    .or(x.extents.contains(&extent).then_some(extent))
            };
            (result.extents.iter().map(fixed).collect::<Option<Vars>>(), result.kind, self.b.range(result.var))
        });
        self.rewind(&mark);
        let (Some(shape), kind, range) = trial? else { return Ok(None) };
        if shape.is_empty() {
            return self.tabulate(frame, &[], &mut |s, index| result_at(s, index)).map(Some);
        }
        let extents: Vars = [frame, &shape].concat().into();
        if !self.kind_is_settled(&extents, kind, Kind::Int) {
            return Ok(None);
        }
        let blank = if kind == Kind::Float { self.b.float(0.0) } else { self.b.int(range.lo) };
        let blank = Staged::Array(self.build_as(&extents, kind.storage(range), |_, _| blank));
        let mut step = |s: &mut Self, outer: &[Var], all: Staged| {
            let result = result_at(s, outer)?;
            s.same_shape(&result.extents, &shape)?;
            let all =
                s.operand(&all).filter(|all| all.kind == result.kind).map_or_else(|| s.unsupported(NOT_AN_ITEM), Ok)?;
            let storage = s.b.array(all.var).storage.max(kind.storage(s.b.range(result.var)));
            let array = s.stored_as(&all, storage)?;
            let first = s.b.offset(frame, outer);
            let (count, inner) = (s.b.product(&shape), s.b.open_nest(&shape));
            let (first, offset) = (s.b.binary(Binary::Mul, first, count), s.b.offset(&shape, &inner));
            let exit = Exit::Yield(smallvec![s.b.binary(Binary::Add, first, offset), result.at(&mut s.b, &inner)]);
            Ok((Staged::Array(s.b.close_update(s.span, [&[array], &shape[..]].concat().into(), inner, exit)), None))
        };
        let all = self.sweep(frame, Order::Forward, false, blank, &mut step)?.0;
        Ok(self.operand(&all))
    }
}
