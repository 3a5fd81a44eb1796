//! Making loop nests: arrays from functions of their indices, and loops that carry a state.

use smallvec::smallvec;
use xtl_runtime::Storage;

use super::junction::Junction;
use super::staged::{Kind, Operand, Staged};
use super::{Out, Specialiser, Stop};
use crate::jit::build::Builder;
use crate::jit::ir::{Binary, Exit, Failure, Layout, Leaf, Nest, Output, Range, SHORT, Type, Var, Vars};

/// The evaluator's time for an item of one primitive, and for the primitive itself, in nanoseconds.
const ITEM_NS: f64 = 0.5;
const PRIMITIVE_NS: f64 = 30.0;
/// Compiled code's time for an item that it stores.
const STORED_ITEM_NS: f64 = 0.4;
/// The most statements that a short loop over a user's function is unrolled into.
const UNROLLED_SIZE: usize = 200;

pub const RANK_CHANGES: &str = "the state of a loop changes its rank or its function";

/// The state after a step, and perhaps an item of the result; or after all steps, and the array of their items.
pub type Swept = (Staged, Option<Operand>);
pub type Item<'i, 'a> = dyn FnMut(&mut Specialiser<'a>, &[Var]) -> Out<Var> + 'i;
pub type Step<'s, 'a> = dyn FnMut(&mut Specialiser<'a>, &[Var], Staged) -> Out<Swept> + 's;

#[derive(Clone, Copy, PartialEq)]
pub enum Order {
    Forward,
    Backward,
}

impl Operand {
    /// An item of an array, or a scalar whatever the index.
    pub fn at(&self, b: &mut Builder, index: &[Var]) -> Var {
        if self.rank() == 0 { self.var } else { b.at(self.var, index) }
    }

    /// An item by its place in row-major order.
    pub fn item(&self, b: &mut Builder, offset: Var) -> Var {
        if self.rank() == 0 { self.var } else { b.item(self.var, offset) }
    }
}

impl<'a> Specialiser<'a> {
    /// The shape, if it is constant and has few enough items for registers.
    pub fn short_shape(&self, extents: &[Var]) -> Option<Vec<usize>> {
        let shape: Vec<_> =
            extents.iter().map(|&extent| usize::try_from(self.b.constant(extent)?).ok()).collect::<Option<_>>()?;
        (shape.iter().fold(1usize, |count, &length| count.saturating_mul(length)) <= SHORT).then_some(shape)
    }

    pub fn is_short(&self, operand: &Operand) -> bool {
        self.short_shape(&operand.extents).is_some()
    }

    /// Whether the array is a function of its index, which may never have to be stored.
    pub fn is_computed(&self, array: Var) -> bool {
        self.b.stmt(array).and_then(|stmt| stmt.nest()).is_some_and(Nest::only_builds)
    }

    pub fn expected_count(&self, extents: &[Var]) -> f64 {
        let expected = |range: Range| {
            let guess = if range.hi < Range::EXTENT.hi / 2 { range.hi / 4 } else { 0 };
            self.typical_extent.max(guess).clamp(range.lo, range.hi) as f64
        };
        extents.iter().map(|&extent| expected(self.b.range(extent))).product()
    }

    pub fn steps(&self, extents: &[Var]) -> [f64; 2] {
        [extents.iter().map(|&extent| self.b.range(extent).lo.max(1) as f64).product(), self.expected_count(extents)]
    }

    pub fn credit(&mut self, extents: &[Var]) {
        self.earn(PRIMITIVE_NS + ITEM_NS * self.expected_count(extents));
    }

    /// Takes back most of the credit for an array that compiled code has to store, as the evaluator does.
    pub fn debit(&mut self, array: &Operand) {
        if self.is_computed(array.var) {
            self.saving = (self.saving - STORED_ITEM_NS * self.expected_count(&array.extents)).max(PRIMITIVE_NS);
        }
    }

    /// The items of a short operand.
    pub fn items(&mut self, operand: &Operand) -> Vars {
        let shape = self.short_shape(&operand.extents).expect("it is short");
        self.b.indices(&shape).iter().map(|index| operand.at(&mut self.b, index)).collect()
    }

    pub fn pack(&mut self, kind: Kind, shape: &[usize], items: &[Var]) -> Operand {
        let range = items.iter().map(|&item| self.b.range(item)).reduce(Range::hull).unwrap_or(Range::only(0));
        let var = if shape.is_empty() { items[0] } else { self.b.pack(kind.storage(range), shape, items) };
        Operand { var, kind, extents: shape.iter().map(|&length| self.b.int(length as i64)).collect() }
    }

    pub fn nest(&self, rank: usize, outputs: Vec<Output>, order: Order) -> Nest {
        Nest { rank, outputs, backward: order == Order::Backward, spans: vec![self.span] }
    }

    /// The array, or at rank 0 the scalar, with this item at each index.
    pub fn build(&mut self, extents: &[Var], kind: Kind, mut item: impl FnMut(&mut Builder, &[Var]) -> Var) -> Operand {
        match self.try_build(extents, kind, &mut |s, index| Ok(item(&mut s.b, index))) {
            Ok(operand) => operand,
            Err(_) => unreachable!("only the items can stop a build"),
        }
    }

    /// `build` for items that take the whole specialiser, but carry nothing from one to the next.
    pub fn try_build(&mut self, extents: &[Var], kind: Kind, item: &mut Item<'_, 'a>) -> Out<Operand> {
        if !extents.is_empty() {
            self.credit(extents);
        }
        if let Some(shape) = self.short_shape(extents) {
            let items: Vars = self.b.indices(&shape).iter().map(|index| item(self, index)).collect::<Out<_>>()?;
            return Ok(self.pack(kind, &shape, &items));
        }
        let index = self.b.open_nest(extents);
        let (range, exit) = match self.repeated(self.steps(extents), |s| item(s, &index)) {
            Ok(item) => (self.b.range(item), Exit::Yield(smallvec![item])),
            Err(Stop::Leave(exit)) => (Range::only(0), exit),
            Err(stop) => return Err(stop),
        };
        let nest = self.nest(extents.len(), vec![Output::Array(kind.storage(range))], Order::Forward);
        Ok(Operand { var: self.b.close_nest(nest, extents.into(), index, exit)[0], kind, extents: extents.into() })
    }

    /// A nest that stores its items as given, whatever their range.
    pub fn build_as(
        &mut self,
        extents: &[Var],
        storage: Storage,
        item: impl FnOnce(&mut Builder, &[Var]) -> Var,
    ) -> Var {
        let index = self.b.open_nest(extents);
        let exit = Exit::Yield(smallvec![item(&mut self.b, &index)]);
        let nest = self.nest(extents.len(), vec![Output::Array(storage)], Order::Forward);
        self.b.close_nest(nest, extents.into(), index, exit)[0]
    }

    /// The same array in a storage that can hold its items.
    pub fn stored_as(&mut self, array: &Operand, storage: Storage) -> Out<Var> {
        let ty = self.b.array(array.var).clone();
        if ty.storage == storage {
            return Ok(array.var);
        }
        if let Some(constant) = self.b.as_array(array.var).and_then(|constant| constant.to_storage(storage).ok()) {
            return Ok(self.b.constant_array(constant));
        }
        if let Some(shape) = self.short_shape(&array.extents) {
            let items = self.items(array);
            return Ok(self.b.pack(storage, &shape, &items));
        }
        if self.is_computed(array.var) {
            return Ok(self.build_as(&array.extents, storage, |b, index| b.at(array.var, index)));
        }
        let leaf = Leaf::array(storage, ty.range, ty.extents.iter().copied());
        Ok(self.convert(&array.staged(), Layout::Leaf(leaf), Failure::Error)?.var().expect("an array"))
    }

    /// Combines an Int for each index, in any order.
    pub fn combine(
        &mut self,
        extents: &[Var],
        op: Binary,
        start: i64,
        mut item: impl FnMut(&mut Builder, &[Var]) -> Var,
    ) -> Var {
        match self.try_combine(extents, op, start, &mut |s, index| Ok(item(&mut s.b, index))) {
            Ok(total) => total,
            Err(_) => unreachable!("only the items can stop a reduction"),
        }
    }

    pub fn try_combine(&mut self, extents: &[Var], op: Binary, start: i64, item: &mut Item<'_, 'a>) -> Out<Var> {
        let start = self.b.int(start);
        if extents.is_empty() {
            return item(self, &[]).map(|item| self.b.binary(op, start, item));
        }
        let index = self.b.open_nest(extents);
        let exit = match self.repeated(self.steps(extents), |s| item(s, &index)) {
            Ok(item) => Exit::Yield(smallvec![item]),
            Err(Stop::Leave(exit)) => exit,
            Err(stop) => return Err(stop),
        };
        let nest = self.nest(extents.len(), vec![Output::Reduce(op)], Order::Forward);
        Ok(self.b.close_nest(nest, extents.iter().copied().chain([start]).collect(), index, exit)[0])
    }

    /// The running totals of a vector, all of which lie in `totals`. Each term is first shown to `inspect`.
    pub fn scan_vector(
        &mut self,
        x: &Operand,
        op: Binary,
        start: i64,
        totals: Range,
        inspect: impl Fn(&mut Builder, Var),
    ) -> Operand {
        let (start, index) = (self.b.int(start), self.b.open_nest(&x.extents));
        let (before, term) = (self.b.param(Type::Int(totals)), x.at(&mut self.b, &index));
        inspect(&mut self.b, term);
        let total = self.b.binary(op, before, term);
        let total = self.b.assert_range(total, totals);
        let nest = self.nest(1, vec![Output::Carry, Output::Array(totals.storage())], Order::Forward);
        let results = self.b.close_nest(
            nest,
            smallvec![x.extents[0], start],
            smallvec![index[0], before],
            Exit::Yield(smallvec![total, total]),
        );
        Operand { var: results[1], ..x.clone() }
    }

    /// Takes a step for each index in turn. There is no array of items if there can be no step.
    pub fn sweep(
        &mut self,
        extents: &[Var],
        order: Order,
        unroll: bool,
        start: Staged,
        step: &mut Step<'_, 'a>,
    ) -> Out<Swept> {
        let (mark, span) = (self.mark(), self.span);
        if let Some(shape) = self.short_shape(extents).filter(|shape| unroll || shape.iter().all(|&length| length <= 1))
        {
            if let Some(unrolled) = self.unrolled(&shape, order, start.clone(), step)? {
                return Ok(unrolled);
            }
            self.rewind(&mark);
        }
        let first = self.with_cells(start.clone(), mark.cells.len());
        let mut junction = self.junction(&first, Some(span));
        loop {
            self.span = span;
            match self.try_sweep(extents, order, &mut junction, &first, step) {
                Ok(Some(result)) => return Ok(result),
                Ok(None) => self.rewind(&mark),
                Err(Stop::Leave(exit)) => {
                    // No step finishes, so the program goes on only if there is none.
                    self.rewind(&mark);
                    let count = self.b.product(extents);
                    let none = self.b.with_constant(Binary::Equal, count, 0);
                    let failure = if let Exit::Fail(failure) = exit { failure } else { Failure::Error };
                    return self.require(none, failure).map(|()| (start, None));
                }
                Err(stop) => return Err(stop),
            }
        }
    }

    fn unrolled(
        &mut self,
        shape: &[usize],
        order: Order,
        mut state: Staged,
        step: &mut Step<'_, 'a>,
    ) -> Out<Option<Swept>> {
        let (mark, span) = (self.b.mark(), self.span);
        let mut indices = self.b.indices(shape);
        if order == Order::Backward {
            indices.reverse();
        }
        let mut items = Vec::new();
        for (taken, index) in indices.iter().enumerate() {
            if taken > 0
                && self.b.since(&mark).map(|stmt| stmt.size).sum::<usize>() * indices.len() > UNROLLED_SIZE * taken
            {
                return Ok(None);
            }
            let item;
            (state, item) = step(self, index, state)?;
            items.extend(item);
            self.span = span;
        }
        if items.iter().any(|item| item.kind != items[0].kind) || !(items.is_empty() || items.len() == indices.len()) {
            return self.unsupported("its results are of several types");
        }
        let vars: Vars = items.iter().map(|item| item.var).collect();
        Ok(Some((state, items.first().map(|item| self.pack(item.kind, shape, &vars)))))
    }

    /// Builds the loop, unless its state turns out to need a more general junction.
    fn try_sweep(
        &mut self,
        extents: &[Var],
        order: Order,
        junction: &mut Junction,
        first: &Staged,
        step: &mut Step<'_, 'a>,
    ) -> Out<Option<Swept>> {
        let starts = self.pass(junction, first)?;
        let (mark, span) = (self.mark(), self.span);
        let index = self.b.open_nest(extents);
        let (carried, state) = self.enter(junction);
        let (next, item) = self.repeated(self.steps(extents), |s| step(s, &index, state))?;
        let next = self.with_cells(next, mark.cells.len());
        self.span = span;
        if !junction.resembles(self, &next) {
            return self.unsupported(RANK_CHANGES);
        }
        if self.absorb(junction, &next)? {
            return Ok(None);
        }
        let mut results = self.pass(junction, &next)?;
        let mut outputs = vec![Output::Carry; results.len()];
        if let Some(item) = &item {
            outputs.push(Output::Array(item.kind.storage(self.b.range(item.var))));
            results.push(item.var);
        }
        let (args, params) = ([extents, &starts].concat().into(), [&index[..], &carried].concat().into());
        let nest = self.nest(extents.len(), outputs, order);
        let results = self.b.close_nest(nest, args, params, Exit::Yield(results));
        self.restore(&mark);
        let array = item.map(|item| Operand { var: results[carried.len()], kind: item.kind, extents: extents.into() });
        Ok(Some((self.leave(Some(junction), &results[..carried.len()])?, array)))
    }
}
