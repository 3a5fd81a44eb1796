//! Arrays and their items. Reading an item of a mere rearrangement reads its source instead.

use std::rc::Rc;

use smallvec::smallvec;
use xtl_runtime::{Array, Storage, Value};

use super::{Builder, Plain, Rewrite};
use crate::jit::ir::{ArrayType, Binary, Effects, Exit, Op, Output, Range, Stmt, Type, Var, Vars, item_range};

/// The most statements in a nest that counts as a rearrangement.
const VIEW_SIZE: usize = 12;

impl Builder {
    pub fn array_type(&self, storage: Storage, range: Range, extents: &[Var]) -> Type {
        // A length that is surely negative only turns up after a check that fails.
        let lengths = |range: Range| Range::new(range.lo.max(0), range.hi.max(0));
        let extents = extents.iter().map(|&extent| lengths(self.range(extent))).collect();
        Type::Array(Rc::new(ArrayType { storage, range: range.meet(Range::of_storage(storage)), extents }))
    }

    pub fn constant_array(&mut self, array: Array) -> Var {
        let range = item_range(&array);
        let extents = array.shape().iter().map(|&length| Range::only(length as i64)).collect();
        let ty = ArrayType { storage: array.storage(), range, extents };
        self.keep(Value::Array(array), Type::Array(Rc::new(ty)))
    }

    pub fn as_scalar(&self, var: Var, is_char: bool) -> Option<Value> {
        match self.constant(var) {
            Some(code) if is_char => char::from_u32(code as u32).map(Value::Char),
            Some(n) => Some(Value::Int(n)),
            None => self.as_float(var).map(Value::Float),
        }
    }

    pub fn extents(&mut self, array: Var) -> Vars {
        (0..self.array(array).extents.len()).map(|axis| self.extent(array, axis)).collect()
    }

    pub fn extent(&mut self, array: Var, axis: usize) -> Var {
        let range = self.array(array).extents[axis];
        if let Some(length) = range.constant() {
            return self.int(length);
        }
        if let Some(stmt) = self.stmt(array).cloned() {
            match &stmt.op {
                Op::Nest(nest) if nest.outputs[stmt.result_index(array)] != Output::Carry => {
                    return stmt.args[axis];
                }
                Op::Allocate => return stmt.args[axis],
                Op::Reshape => return stmt.args[1 + axis],
                Op::Slice if axis == 0 => return stmt.args[2],
                Op::Join if axis == 0 => return self.total_cells(&stmt.args),
                Op::Slice | Op::Join | Op::Update(_) | Op::Unique => return self.extent(stmt.args[0], axis),
                _ => {}
            }
        }
        self.share(Op::Extent(axis), smallvec![array], &[Type::Int(range)], Effects::empty())[0]
    }

    fn total_cells(&mut self, parts: &[Var]) -> Var {
        let cells: Vec<_> = parts.iter().map(|&part| self.extent(part, 0)).collect();
        cells.into_iter().reduce(|total, cells| self.binary(Binary::Add, total, cells)).expect("a join has parts")
    }

    pub fn product(&mut self, extents: &[Var]) -> Var {
        let one = self.int(1);
        extents.iter().fold(one, |product, &extent| self.binary(Binary::Mul, product, extent))
    }

    /// The place in row-major order of an index into this shape.
    pub fn offset(&mut self, extents: &[Var], index: &[Var]) -> Var {
        let zero = self.int(0);
        extents.iter().zip(index).fold(zero, |offset, (&extent, &position)| {
            let row = self.binary(Binary::Mul, offset, extent);
            self.binary(Binary::Add, row, position)
        })
    }

    /// Every index of a constant shape, in row-major order.
    pub fn indices(&mut self, shape: &[usize]) -> Vec<Vars> {
        if shape.contains(&0) {
            return Vec::new();
        }
        shape.iter().fold(vec![Vars::new()], |indices, &length| {
            let positions: Vars = (0..length).map(|position| self.int(position as i64)).collect();
            indices
                .iter()
                .flat_map(|index| positions.iter().map(|&position| [index, &[position][..]].concat().into()))
                .collect()
        })
    }

    pub fn at(&mut self, array: Var, index: &[Var]) -> Var {
        if let Some(stmt) = self.stmt(array).cloned()
            && self.is_view(&stmt)
        {
            return self.compute_item(&stmt, array, index);
        }
        let inside = self.is_inside(array, index);
        if index.iter().all(|&position| self.constant(position).is_some())
            && self.array(array).constant_shape().is_some()
        {
            let extents = self.extents(array);
            let offset = self.offset(&extents, index);
            if let Some(item) = self.known_item(array, offset, false) {
                return item;
            }
        }
        let args = std::iter::once(array).chain(index.iter().map(|&position| self.settled(position))).collect();
        self.read(Op::At, args, inside)
    }

    /// Whether an index is in bounds wherever its variables exist, so that a read of it may be made early.
    fn is_inside(&mut self, array: Var, index: &[Var]) -> bool {
        let extents = self.extents(array);
        // A fact about an extent does not count, since the read could be moved out of the branch in which it holds.
        // Nor does an index that has only one value, since a read of that constant could leave the index's loop.
        index.iter().zip(&extents).zip(&self.array(array).extents).all(|((&position, &extent), declared)| {
            let range = self.range(position);
            (self.known(position).below == Some(extent) && range.lo < range.hi)
                || (range.lo >= 0 && range.hi < declared.lo)
        })
    }

    /// The same for a place in row-major order.
    pub fn has_item(&self, array: Var, offset: Var) -> bool {
        self.range(offset).lo >= 0 && self.range(offset).hi < self.array(array).count().lo
    }

    /// An item by its place in row-major order.
    pub fn item(&mut self, array: Var, offset: Var) -> Var {
        if let Some(stmt) = self.stmt(array).filter(|stmt| stmt.op == Op::Reshape && self.is_intact(stmt.args[0])) {
            return self.item(stmt.args[0], offset);
        }
        if let Some(item) = self.known_item(array, offset, false) {
            return item;
        }
        if self.array(array).extents.len() == 1 {
            return self.at(array, &[offset]);
        }
        self.read(Op::Item, smallvec![array, offset], self.has_item(array, offset))
    }

    /// An item of a constant or a short array. One at an unknown offset can be `selected` from all that it may be.
    pub fn known_item(&mut self, array: Var, offset: Var, selected: bool) -> Option<Var> {
        if let Some(stmt) = self.stmt(array).filter(|stmt| stmt.op == Op::Pack).cloned() {
            return (selected || self.constant(offset).is_some()).then(|| self.pick(&stmt.args, offset, array));
        }
        let (constant, offset) = (self.as_array(array)?, self.constant(offset)?);
        // An offset outside the array is only ever met after a check that fails.
        Some(match (0..constant.len() as i64).contains(&offset).then(|| constant.item(offset as usize)) {
            Some(Value::Int(n)) => self.int(n),
            Some(Value::Float(x)) => self.float(x),
            Some(Value::Char(c)) => self.int(c as i64),
            _ => self.any_value(&self.array(array).item()),
        })
    }

    /// Reads from the array that is the first argument, at a place that is evidently `inside` it or not.
    pub fn read(&mut self, op: Op, args: Vars, inside: bool) -> Var {
        let ty = self.array(args[0]).item();
        if let Type::Int(range) = ty
            && let Some(n) = range.constant()
        {
            return self.int(n);
        }
        self.share(op, args, &[ty], if inside { Effects::empty() } else { Effects::GUARDED })[0]
    }

    pub fn data(&mut self, array: Var) -> Var {
        self.share(Op::Data, smallvec![array], &[Type::Int(Range::ALL)], Effects::empty())[0]
    }

    fn pick(&mut self, items: &[Var], offset: Var, array: Var) -> Var {
        let range = self.range(offset);
        let mut candidates = (0..).zip(items).filter(|&(place, _)| range.contains(place));
        let Some((_, &first)) = candidates.next() else { return self.any_value(&self.array(array).item()) };
        candidates.fold(first, |earlier, (place, &item)| {
            let chosen = self.with_constant(Binary::Equal, offset, place);
            self.select(chosen, item, earlier)
        })
    }

    /// A scalar of this type, for code that is never reached.
    pub fn any_value(&mut self, ty: &Type) -> Var {
        if *ty == Type::Float { self.float(0.0) } else { self.int(ty.range().lo) }
    }

    /// Whether computing an item is no dearer than loading it, and keeps no changed array alive.
    fn is_view(&self, stmt: &Stmt) -> bool {
        match &stmt.op {
            Op::Slice | Op::Reshape => self.is_intact(stmt.args[0]),
            Op::Nest(nest) if nest.only_builds() && stmt.size <= VIEW_SIZE => {
                let body = &stmt.blocks[0];
                let is_index_work = |stmt: &Rc<Stmt>| {
                    matches!(stmt.op, Op::Binary(Binary::Add | Binary::Sub | Binary::Mul | Binary::Wrap))
                        && stmt.args.iter().all(|&arg| !self.is_read_in(arg, &body.stmts))
                };
                let is_read = |stmt: &Rc<Stmt>| matches!(stmt.op, Op::At | Op::Item) && self.is_intact(stmt.args[0]);
                matches!(body.exit, Exit::Yield(_))
                    && body.stmts.iter().all(|stmt| is_read(stmt) || is_index_work(stmt))
            }
            _ => false,
        }
    }

    fn is_read_in(&self, var: Var, stmts: &[Rc<Stmt>]) -> bool {
        stmts.iter().any(|stmt| stmt.results.first() == Some(&var) && matches!(stmt.op, Op::At | Op::Item))
    }

    /// An item of `array`, worked out from the statement that defines it.
    fn compute_item(&mut self, stmt: &Stmt, array: Var, index: &[Var]) -> Var {
        match stmt.op {
            Op::Slice => {
                let mut index = Vars::from(index);
                index[0] = self.binary(Binary::Add, index[0], stmt.args[1]);
                self.at(stmt.args[0], &index)
            }
            Op::Reshape => {
                let extents = self.extents(array);
                let offset = self.offset(&extents, index);
                self.item(array, offset)
            }
            _ => Plain(self).inline_item(stmt, array, index),
        }
    }

    /// An item of the join of these parts along an axis.
    pub fn at_parts(&mut self, parts: &[Var], axis: usize, index: &[Var]) -> Var {
        let [first, rest @ ..] = parts else { unreachable!("a join has parts") };
        if rest.is_empty() {
            return self.at(*first, index);
        }
        let cells = self.extent(*first, axis);
        let in_first = self.binary(Binary::Before, index[axis], cells);
        self.choose(
            in_first,
            |b| b.at(*first, index),
            |b| {
                let mut index = Vars::from(index);
                index[axis] = b.binary(Binary::Sub, index[axis], cells);
                b.at_parts(rest, axis, &index)
            },
        )
    }

    /// One of two scalars, of which only the one chosen is computed.
    pub fn choose(
        &mut self,
        condition: Var,
        then: impl FnOnce(&mut Builder) -> Var,
        otherwise: impl FnOnce(&mut Builder) -> Var,
    ) -> Var {
        match self.constant(condition) {
            Some(0) => return otherwise(self),
            Some(_) => return then(self),
            None => {}
        }
        self.open_branch(condition, true);
        let first = then(self);
        let first_range = self.range(first);
        let then = self.close(Vars::new(), Exit::Yield(smallvec![first]));
        self.open_branch(condition, false);
        let second = otherwise(self);
        let range = first_range.hull(self.range(second));
        let otherwise = self.close(Vars::new(), Exit::Yield(smallvec![second]));
        let ty = if *self.ty(first) == Type::Float { Type::Float } else { Type::Int(range) };
        self.add(Op::If, smallvec![condition], vec![then, otherwise], &[ty], Effects::empty())[0]
    }

    /// A short array of these items.
    pub fn pack(&mut self, storage: Storage, shape: &[usize], items: &[Var]) -> Var {
        let items: Vars = items.iter().map(|&item| self.settled(item)).collect();
        let value = |&item: &Var| self.as_scalar(item, storage == Storage::Char);
        if let Some(values) = items.iter().map(value).collect::<Option<Vec<_>>>()
            && let Ok(mut array) = Array::blank(storage, shape)
        {
            values.into_iter().enumerate().for_each(|(place, value)| array.set_item(place, value));
            return self.constant_array(array);
        }
        let range = items.iter().map(|&item| self.range(item)).reduce(Range::hull).unwrap_or(Range::only(0));
        let extents: Vars = shape.iter().map(|&length| self.int(length as i64)).collect();
        let ty = self.array_type(storage, range, &extents);
        // It stays where it is, since outside a loop it would be shared and so copied on every change.
        self.push(self.depth(), Op::Pack, items, Vec::new(), &[ty], Effects::HEAP)[0]
    }

    pub fn join(&mut self, parts: &[Var]) -> Var {
        let mut extents = self.extents(parts[0]);
        extents[0] = self.total_cells(parts);
        let range = parts.iter().map(|&part| self.range(part)).reduce(Range::hull).expect("a join has parts");
        let ty = self.array_type(self.array(parts[0]).storage, range, &extents);
        if let Type::Array(array) = &ty
            && let Some(shape) = array.constant_shape().filter(|_| array.is_short() && !self.is_lowered)
        {
            let items: Vars = self.indices(&shape).iter().map(|index| self.at_parts(parts, 0, index)).collect();
            return self.pack(array.storage, &shape, &items);
        }
        parts.iter().for_each(|&part| self.consume(part));
        self.add(Op::Join, parts.into(), Vec::new(), &[ty], Effects::GUARDED)[0]
    }

    pub fn slice(&mut self, array: Var, start: Var, count: Var) -> Var {
        let mut extents = self.extents(array);
        extents[0] = count;
        let ty = self.array_type(self.array(array).storage, self.range(array), &extents);
        self.add(Op::Slice, smallvec![array, start, count], Vec::new(), &[ty], Effects::GUARDED)[0]
    }

    pub fn reshape(&mut self, array: Var, extents: &[Var]) -> Var {
        let ty = self.array_type(self.array(array).storage, self.range(array), extents);
        let args = std::iter::once(array).chain(extents.iter().copied()).collect();
        self.add(Op::Reshape, args, Vec::new(), &[ty], Effects::GUARDED)[0]
    }

    /// Whether an array is joined from so few others that each can have code of its own.
    pub fn has_few_parts(&self, array: Var) -> bool {
        const MOST_PARTS: usize = 32;
        let mut parts = vec![array];
        for _ in 0..MOST_PARTS {
            let Some(part) = parts.pop() else { return true };
            let made = self.stmt(part).filter(|stmt| matches!(stmt.op, Op::Reshape | Op::Join));
            parts.extend(made.into_iter().flat_map(|stmt| stmt.consumed()));
        }
        false
    }

    fn is_intact(&self, array: Var) -> bool {
        !self.known(array).consumed
    }

    /// Notes that an array, and so whatever it is a part of, is about to be changed in place.
    pub fn consume(&mut self, array: Var) {
        self.known_mut(array).consumed = !self.is_constant(array);
        if let Some(stmt) = self.stmt(array).filter(|stmt| matches!(stmt.op, Op::Slice | Op::Reshape)) {
            self.consume(stmt.args[0]);
        }
    }
}
