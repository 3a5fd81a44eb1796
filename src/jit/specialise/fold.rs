//! Reductions, scans, windows and inner products. A fold runs from the right unless no order can matter.

use xtl_runtime::scalar::BinaryOp;
use xtl_runtime::{Builtin, Value};

use super::builtin::Application;
use super::nest::{Order, RANK_CHANGES};
use super::scalar::result_kind;
use super::staged::{Kind, Operand, Staged};
use super::structure::replaced;
use super::{Native, Origin, Out, Specialiser, Stop};
use crate::jit::build::Builder;
use crate::jit::guess::Guess;
use crate::jit::ir::{Binary, Effects, Failure, Op, Range, Unary, Var, Vars};
use crate::jit::rule::Rule;

/// Gives the term at a position of a fold.
type Term<'t, 'a, T> = dyn FnMut(&mut Specialiser<'a>, Var) -> Out<T> + 't;

/// With nothing to fuse, this many stored items are gone through quicker by the runtime's wider registers.
const SMALLEST_CALLED_REDUCTION: f64 = 65536.0;
/// Smaller matrix products, in multiplications, are quicker fused than called.
const SMALLEST_CALLED_PRODUCT: f64 = 512.0;

/// The operation and start with which up to `count` Ints of a range can be combined in any order.
fn any_order(op: BinaryOp, range: Range, count: Range) -> Option<(Binary, i64)> {
    match op {
        BinaryOp::Add => Range::only(0).totals(range, count.hi).fit().map(|_| (Binary::Add, 0)),
        BinaryOp::Max if count.lo > 0 => Some((Binary::Max, range.lo)),
        BinaryOp::Min if count.lo > 0 => Some((Binary::Min, range.hi)),
        _ if !range.within(Range::BOOL) => None,
        BinaryOp::And => Some((Binary::And, 1)),
        BinaryOp::Or => Some((Binary::Or, 0)),
        BinaryOp::NotEqual => Some((Binary::Xor, 0)),
        _ => None,
    }
}

impl<'a> Specialiser<'a> {
    /// Folds `count` values, of which there is at least one, from the right.
    fn fold_right(&mut self, f: &Staged, count: Var, unroll: bool, term: &mut Term<'_, 'a, Staged>) -> Out<Staged> {
        let last = self.b.add_constant(count, -1);
        let mut start = term(self, last)?;
        // The function's results are boxes that are not made, so the start has to be one too.
        if let (Staged::Held(_, Some(_)), true) = (&start, self.unboxes) {
            let content = self.apply(Staged::builtin(Builtin::Disclose, false), std::slice::from_ref(&start), None)?;
            start = self.enclose(&content).unwrap_or(start);
        }
        let mut step = |s: &mut Self, index: &[Var], total| {
            let term = term(s, index[0])?;
            Ok((s.apply(f.clone(), &[term, total], None)?, None))
        };
        Ok(self.sweep(&[last], Order::Backward, unroll, start, &mut step)?.0)
    }

    /// Folds `count` scalars of one kind and range by any function, which has to give that kind.
    fn fold(
        &mut self,
        f: &Staged,
        (kind, range): (Kind, Range),
        count: Var,
        unroll: bool,
        term: &mut Term<'_, 'a, Var>,
    ) -> Out<Var> {
        let op = self.scalar_op(f);
        let identity = op.and_then(|op| op.identity(kind == Kind::Float));
        if identity.is_none() {
            self.require_range(count, Range::from(1))?;
        }
        if let Some((op, start)) =
            op.filter(|_| kind == Kind::Int && !unroll).and_then(|op| any_order(op, range, self.b.range(count)))
        {
            return self.try_combine(&[count], op, start, &mut |s, index| term(s, index[0]));
        }
        // With a start that changes nothing, every term is handled alike.
        let neutral = match (op, kind) {
            (Some(BinaryOp::Add), Kind::Float) => Some(Value::Float(-0.0)),
            (Some(BinaryOp::Add | BinaryOp::Multiply), _) => identity.clone(),
            _ => None,
        };
        let is_empty = self.b.with_constant(Binary::Equal, count, 0);
        let total = match op.zip(neutral).filter(|_| !unroll) {
            Some((op, neutral)) => {
                let mut step = |s: &mut Self, index: &[Var], total: Staged| {
                    let term = term(s, index[0])?;
                    Ok((Staged::Number(s.binary_item(op, kind, term, total.var().expect("a number"))), None))
                };
                let (start, empty) = (self.lift(&neutral)?, self.lift(&identity.expect("it has one"))?);
                let total = self.sweep(&[count], Order::Backward, false, start, &mut step)?.0;
                let [empty, total] = [empty, total].map(|number| number.var().expect("a number"));
                return Ok(if kind == Kind::Float { self.b.select(is_empty, empty, total) } else { total });
            }
            None => self.branch(is_empty, &mut |s, is_empty| match &identity {
                Some(identity) if is_empty => s.lift(identity),
                _ => s.fold_right(f, count, unroll, &mut |s, position| Ok(kind.scalar(term(s, position)?).staged())),
            })?,
        };
        match self.operand(&total) {
            Some(total) if total.rank() == 0 && total.kind == kind => Ok(total.var),
            _ => self.unsupported("the function of a fold does not give a single item"),
        }
    }

    /// Whether an array comes from outside, and is so long that the runtime's kernels do better with it alone.
    pub fn is_long_and_stored(&self, x: &Operand) -> bool {
        self.loops == 0 && self.b.stmt(x.var).is_none() && self.expected_count(&x.extents) >= SMALLEST_CALLED_REDUCTION
    }

    /// An empty array's storage may disagree with its type, and then only the runtime gives the right identity.
    pub fn has_its_type(&self, call: &Application<'_>, kind: Kind, x: &Operand) -> bool {
        call.float == (kind == Kind::Float) || x.extents.iter().all(|&extent| self.b.range(extent).lo > 0)
    }

    /// Whether folding by this function can be done item by item across the cells.
    fn folds_items(&self, call: &Application<'_>, f: &Staged, kind: Kind, x: &Operand) -> bool {
        self.scalar_op(f).is_some_and(|op| result_kind(op, kind, kind) == Some(kind))
            && self.has_its_type(call, kind, x)
    }

    /// Builds an array by calling a user's function, unless that has effects, which a fold would reorder.
    fn build_pure(
        &mut self,
        extents: &[Var],
        kind: Kind,
        item: &mut dyn FnMut(&mut Self, &[Var]) -> Out<Var>,
    ) -> Native {
        let (mark, cell_uses) = (self.b.mark(), self.cell_uses);
        let result = self.try_build(extents, kind, item)?;
        let has_effects =
            self.cell_uses > cell_uses || self.b.since(&mark).any(|stmt| stmt.effects.contains(Effects::ORDERED));
        if has_effects { self.unsupported("the function of a fold has effects") } else { Ok(Some(result)) }
    }

    pub fn reduce(&mut self, call: &Application<'_>, f: &Staged, x: &Operand) -> Native {
        let mut axes: Vec<_> =
            if call.axes.is_empty() { vec![0] } else { call.axes.iter().map(|&axis| usize::from(axis) - 1).collect() };
        if !self.folds_items(call, f, x.kind, x) || axes.iter().any(|&axis| axis >= x.rank()) {
            return Ok(None);
        }
        if self.scalar_op(f) == Some(BinaryOp::Add)
            && let &[axis] = &axes[..]
            && let Some(sum) = self.sum_progression(x).or_else(|| self.histogram(x, axis))
        {
            return Ok(Some(sum));
        }
        if self.is_long_and_stored(x) {
            let kept: Vars = (0..x.rank()).filter(|axis| !axes.contains(axis)).map(|axis| x.extents[axis]).collect();
            return self.typed(call, self.leaf_of(x.kind, Range::ALL, &kept), true);
        }
        if let Some(total) = self.reduce_in_any_order(self.scalar_op(f).expect("it folds items"), &axes, x) {
            return Ok(Some(total));
        }
        let mut x = x.clone();
        while !axes.is_empty() {
            let (axis, source) = (axes.remove(0), x.clone());
            axes.iter_mut().for_each(|later| *later -= usize::from(*later > axis));
            let (items, count, unroll) = ((x.kind, self.b.range(x.var)), x.extents[axis], self.is_short(&x));
            if self.scalar_op(f).is_some_and(|op| op.identity(false).is_none()) {
                self.require_range(count, Range::from(1))?;
            }
            self.credit(&source.extents);
            x = self.try_build(&replaced(&x.extents, axis, &[]), x.kind, &mut |s, index| {
                let mut term = |s: &mut Self, position| {
                    Ok(source.at(&mut s.b, &[&index[..axis], &[position], &index[axis..]].concat()))
                };
                s.fold(f, items, count, unroll, &mut term)
            })?;
        }
        Ok(Some(x))
    }

    /// Combines a term for each item, going to the arrays that it was filtered, reshaped or joined from.
    pub fn combine_items(
        &mut self,
        x: &Operand,
        (op, start): (Binary, i64),
        term: &dyn Fn(&mut Builder, Var) -> Var,
    ) -> Var {
        let sources = self
            .b
            .stmt(x.var)
            .filter(|stmt| x.rank() > 0 && matches!(stmt.op, Op::Reshape | Op::Join) && self.b.has_few_parts(x.var))
            .map(|stmt| stmt.consumed().to_vec());
        if let Some(sources) = sources {
            let start_var = self.b.int(start);
            return sources.into_iter().fold(start_var, |total, source| {
                let source = self.operand(&Staged::Array(source)).expect("an array");
                let part = self.combine_items(&source, (op, start), term);
                self.b.binary(op, total, part)
            });
        }
        let (mask, data) = match self.origin(x.var).cloned() {
            Some(Origin::Filter { mask, data })
                if Range::only(0).totals(self.b.range(x.var), self.b.range(mask.extents[0]).hi).fit().is_some() =>
            {
                self.b.fire(Rule::FuseFilter);
                (mask, data)
            }
            _ => (Kind::Int.scalar(self.b.int(1)), x.clone()),
        };
        self.combine(&data.extents, op, start, |b, index| {
            let (kept, item, start) = (mask.at(b, index), data.at(b, index), b.int(start));
            let term = term(b, item);
            b.select(kept, term, start)
        })
    }

    fn reduce_in_any_order(&mut self, op: BinaryOp, axes: &[usize], x: &Operand) -> Option<Operand> {
        if x.kind != Kind::Int || self.is_short(x) {
            return None;
        }
        if axes.len() == x.rank() {
            let count = self.b.array(x.var).count();
            let combination = any_order(op, self.b.range(x.var), count)?;
            return Some(Kind::Int.scalar(self.combine_items(x, combination, &|_, item| item)));
        }
        let (folded, kept): (Vec<_>, Vec<_>) = (0..x.rank()).partition(|axis| axes.contains(axis));
        let [along, extents] = [&folded, &kept].map(|axes| axes.iter().map(|&axis| x.extents[axis]).collect::<Vars>());
        let count = self.b.product(&along);
        let (op, start) = any_order(op, self.b.range(x.var), self.b.range(count))?;
        let mut item = |s: &mut Self, outer: &[Var]| {
            Ok(s.combine(&along, op, start, |b, inner| {
                let mut index = x.extents.clone();
                kept.iter()
                    .zip(outer)
                    .chain(folded.iter().zip(inner))
                    .for_each(|(&axis, &position)| index[axis] = position);
                x.at(b, &index)
            }))
        };
        self.credit(&x.extents);
        self.try_build(&extents, Kind::Int, &mut item).ok()
    }

    /// A reduction by a user's function, which takes whole cells.
    pub fn reduce_cells(&mut self, f: &Staged, x: &Staged) -> Out<Staged> {
        let cells = self.cells_of(x)?;
        let Some(&count) = cells.extents.first() else { return Ok(x.clone()) };
        self.require_range(count, Range::from(1))?;
        let mark = self.mark();
        match self.fold_right(f, count, true, &mut |s, position| s.nth_cell(&cells, position)) {
            // The first call may turn a cell into the kind of value that all later ones take and give.
            Err(Stop::Unsupported(why)) if why.reason == RANK_CHANGES && self.b.range(count).lo > 1 => {
                self.rewind(&mark);
                let last = self.b.add_constant(count, -1);
                let mut is_first = true;
                self.fold_right(f, last, false, &mut |s, position| {
                    if !std::mem::take(&mut is_first) {
                        return s.nth_cell(&cells, position);
                    }
                    let pair = [s.nth_cell(&cells, position)?, s.nth_cell(&cells, last)?];
                    s.apply(f.clone(), &pair, None)
                })
            }
            result => result,
        }
    }

    pub fn scan(&mut self, call: &Application<'_>, f: &Staged, x: &Operand) -> Native {
        let Some(axis) = call.axis(x) else { return Ok(None) };
        let (range, count) = (self.b.range(x.var), x.extents[axis]);
        let by_items = self.folds_items(call, f, x.kind, x);
        let op = self.scalar_op(f).filter(|_| by_items && x.kind == Kind::Int);
        if op == Some(BinaryOp::Add) && range == Range::ALL && self.is_long_and_stored(x) {
            return self.typed(call, self.leaf_of(x.kind, range, &x.extents), true);
        }
        let running = op.and_then(|op| self.running_total(op, range, self.b.range(count)));
        if let Some((op, start, terms, failure)) = running {
            let totals = match op {
                Binary::Add => Range::only(0).totals(terms, self.b.range(count).hi).clamped(),
                _ => terms.hull(Range::only(start)),
            };
            if x.rank() > 1 {
                return if terms == range {
                    self.typed(call, self.leaf_of(x.kind, totals, &x.extents), true)
                } else {
                    Ok(None)
                };
            }
            self.credit(&x.extents);
            return Ok(Some(self.scan_vector(x, op, start, totals, |b, term| b.check_range(term, terms, failure))));
        }
        if x.rank() == 1 && (self.is_short(x) || f.as_builtin().is_none()) {
            let unroll = self.is_short(x);
            return self.build_pure(&x.extents, x.kind, &mut |s, index| {
                let count = s.b.add_constant(index[0], 1);
                s.fold(f, (x.kind, range), count, unroll, &mut |s, position| Ok(x.at(&mut s.b, &[position])))
            });
        }
        if by_items { self.typed(call, self.leaf_of(x.kind, Range::ALL, &x.extents), true) } else { Ok(None) }
    }

    /// How a scan can go from left to right: its operation, its start, and the range that terms are checked for.
    fn running_total(&mut self, op: BinaryOp, range: Range, count: Range) -> Option<(Binary, i64, Range, Failure)> {
        let count = Range::new(1, count.hi.max(1));
        if let Some((op, start)) = any_order(op, range, count) {
            return Some((op, start, range, Failure::Error));
        }
        let (limit, failure) = (i64::MAX / count.hi, self.dare(Guess::Small)?);
        (op == BinaryOp::Add).then_some((Binary::Add, 0, Range::new(-limit, limit), failure))
    }

    pub fn n_wise(&mut self, call: &Application<'_>, f: &Staged, width: &Operand, x: &Operand) -> Native {
        let usable = self.folds_items(call, f, x.kind, x) || (x.rank() == 1 && f.as_builtin().is_none());
        let Some((width, axis)) = width.as_int().zip(call.axis(x)).filter(|_| usable) else { return Ok(None) };
        self.require_range(width, Range::new(-Range::EXTENT.hi, Range::EXTENT.hi))?;
        let (reversed, width) = (self.b.with_constant(Binary::Less, width, 0), self.b.unary(Unary::Abs, width));
        let has_terms = self.b.with_constant(Binary::NotEqual, width, 0);
        if !self.presume(has_terms, Guess::NotEmpty) {
            return Ok(None);
        }
        let last = self.b.add_constant(width, -1);
        let windows = self.b.binary(Binary::Sub, x.extents[axis], last);
        self.require_extent(windows)?;
        let (items, unroll) = ((x.kind, self.b.range(x.var)), self.b.range(width).hi <= 4 || self.is_short(x));
        self.credit(&[&x.extents[..], &[width]].concat());
        self.build_pure(&replaced(&x.extents, axis, &[windows]), x.kind, &mut |s, index| {
            s.fold(f, items, width, unroll, &mut |s, position| {
                let mirrored = s.b.binary(Binary::Sub, last, position);
                let position = s.b.select(reversed, mirrored, position);
                let position = s.b.binary(Binary::Add, index[axis], position);
                Ok(x.at(&mut s.b, &replaced(index, axis, &[position])))
            })
        })
    }

    pub fn inner(&mut self, call: &Application<'_>, x: &Operand, y: &Operand) -> Native {
        let (g, f) = (&call.args[0], &call.args[1]);
        let (Some((length, rows)), Some((other, columns))) = (x.extents.split_last(), y.extents.split_first()) else {
            return Ok(None);
        };
        let count = self.same_shape(&[*length], &[*other])?[0];
        let extents: Vars = [rows, columns].concat().into();
        let is_product = self.scalar_op(f) == Some(BinaryOp::Add) && self.scalar_op(g) == Some(BinaryOp::Multiply);
        let is_large = self.expected_count(&[&extents[..], &[count]].concat()) >= SMALLEST_CALLED_PRODUCT;
        if is_product
            && is_large
            && !extents.is_empty()
            && x.rank().max(y.rank()) == 2
            && (x.kind, y.kind) == (Kind::Float, Kind::Float)
        {
            return self.multiply([x, y], &extents).map(Some);
        }
        if is_product
            && x.kind == y.kind
            && extents.is_empty()
            && self.is_long_and_stored(x)
            && self.is_long_and_stored(y)
        {
            return self.typed(call, self.leaf_of(x.kind, Range::ALL, &[]), true);
        }
        let pair = |s: &mut Self, index: &[Var], position: Var| {
            let (row, column) = index.split_at(rows.len());
            let left = x.kind.scalar(x.at(&mut s.b, &[row, &[position]].concat()));
            let right = y.kind.scalar(y.at(&mut s.b, &[&[position], column].concat()));
            s.item_of(g, &[left.staged(), right.staged()])
        };
        // One trial tells the kind and range of the terms.
        let mark = self.mark();
        let index = self.b.open_nest(&[&extents[..], &[count]].concat());
        let trial =
            pair(self, &index[..extents.len()], index[extents.len()]).map(|term| (term.kind, self.b.range(term.var)));
        let may_not_end = self
            .b
            .since(&mark.builder)
            .chain(self.b.open_stmts())
            .any(|stmt| stmt.effects.intersects(Effects::BARRIER));
        self.rewind(&mark);
        let terms = match trial {
            Ok(terms) if !may_not_end && (self.folds_items(call, f, terms.0, x) || f.as_builtin().is_none()) => terms,
            Ok(_) | Err(Stop::Leave(_)) => return Ok(None),
            Err(stop) => return Err(stop),
        };
        if [x.kind, y.kind, terms.0].iter().any(|&kind| !self.kind_is_settled(&extents, kind, Kind::Int)) {
            return Ok(None);
        }
        let unroll = self.is_short(x) && self.is_short(y);
        self.credit(&[&extents[..], &[count]].concat());
        self.build_pure(&extents, terms.0, &mut |s, index| {
            s.fold(f, terms, count, unroll, &mut |s, position| Ok(pair(s, index, position)?.var))
        })
    }
}
