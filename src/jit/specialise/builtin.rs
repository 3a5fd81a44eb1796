//! Sends each application of a built-in to its loop form, or else to the runtime.

use std::rc::Rc;

use xtl_runtime::{Builtin, Effect, Entry};

use super::eval::Tail;
use super::staged::{Kind, Operand, Staged};
use super::{Native, Out, Specialiser};
use crate::jit::ir::Head;

/// A built-in with all its arguments.
pub struct Application<'p> {
    /// With its subscript, if it has one.
    pub function: Staged,
    pub builtin: Builtin,
    pub float: bool,
    /// Counted from 1.
    pub axes: &'p [u8],
    pub args: &'p [Staged],
}

impl Application<'_> {
    /// The one axis, from 0, along which it works on this array, if the array has it.
    pub fn axis(&self, array: &Operand) -> Option<usize> {
        let axis = match self.axes {
            [] => 0,
            &[axis] => usize::from(axis) - 1,
            _ => return None,
        };
        (axis < array.rank()).then_some(axis)
    }
}

impl Staged {
    pub fn builtin(builtin: Builtin, float: bool) -> Staged {
        Staged::Node(Head::Builtin { builtin, float }, Rc::new([]))
    }

    /// The built-in that this is, if it has had no arguments.
    pub fn as_builtin(&self) -> Option<(Builtin, bool)> {
        match *self {
            Staged::Node(Head::Builtin { builtin, float }, ref args) if args.is_empty() => Some((builtin, float)),
            _ => None,
        }
    }
}

impl Specialiser<'_> {
    /// Applies a built-in or a subscripted function that has all its parts.
    pub fn builtin(&mut self, head: &Head, parts: &[Staged], tail: Tail) -> Out<Staged> {
        let call = match (head, parts) {
            (&Head::Builtin { builtin, float }, args) => {
                Application { function: Staged::builtin(builtin, float), builtin, float, axes: &[], args }
            }
            (Head::Subscript { axes, .. }, [function, args @ ..]) => match function.as_builtin() {
                Some((builtin, float)) if builtin.arity() == args.len() => {
                    Application { function: Staged::Node(head.clone(), parts[..1].into()), builtin, float, axes, args }
                }
                _ => return self.along_axis(function, axes, args),
            },
            _ => return self.fail(),
        };
        match call.builtin.effect() {
            Effect::Pure | Effect::Prints | Effect::Rolls if !matches!(call.builtin.entry(), Entry::Special) => {}
            Effect::World | Effect::MacroHook => return self.unsupported("it reads or writes outside the program"),
            _ => return self.unsupported("it traps errors"),
        }
        if let Some(value) = self.fold_constants(&call) {
            return self.lift(&value);
        }
        let (mark, span) = (self.mark(), self.span);
        if let Some(result) = self.plumbing(&call, tail)? {
            return Ok(result);
        }
        if let Some(result) = self.loop_form(&call)? {
            return Ok(result.staged());
        }
        self.rewind(&mark);
        self.span = span;
        self.generic(&call, true)
    }

    /// The built-ins that take or give values of any kind.
    fn plumbing(&mut self, call: &Application<'_>, tail: Tail) -> Out<Option<Staged>> {
        use Builtin::*;
        if !call.axes.is_empty() {
            return match call.args.last() {
                Some(_) if matches!(call.builtin, Each | Map | Table | Rank | Power | Inner) => {
                    self.along_axis(&call.function.parts()[0], call.axes, call.args).map(Some)
                }
                Some(_) if call.builtin == Reduce && self.scalar_op(&call.args[0]).is_none() => {
                    self.along_axis(&call.function.parts()[0], call.axes, call.args).map(Some)
                }
                _ => Ok(None),
            };
        }
        Ok(Some(match (call.builtin, call.args) {
            (Id, [x]) | (Left, [x, _]) | (Right, [_, x]) => x.clone(),
            (Partition, [keys, x]) if let Some((keys, x)) = self.operand(keys).zip(self.operand(x)) => {
                return self.partition(call, &keys, &x);
            }
            (Tally, [boxes]) if let Some(count) = self.count_boxes(boxes) => Staged::Number(count),
            (Enclose, [content]) => return Ok(self.enclose(content)),
            (Disclose, [boxed]) => return Ok(self.disclose(boxed)),
            (Select, [position, boxes])
                if let Some((position, count)) = self.int(position).zip(self.count_boxes(boxes)) =>
            {
                let position = self.b.add_constant(position, -1);
                self.b.check_index(position, count);
                self.box_at(boxes, position)?
            }
            (Reduce | Scan, [_, x @ (Staged::Number(_) | Staged::Char(_))]) => x.clone(),
            (Signal | Panic, _) => return self.fail(),
            (Print, [x]) => self.print(x).map(|()| x.clone())?,
            (Compose, [g, f, x]) => {
                let inner = self.apply(g.clone(), std::slice::from_ref(x), None)?;
                self.apply(f.clone(), &[inner], tail)?
            }
            (Swap, [f, x, y]) => self.apply(f.clone(), &[y.clone(), x.clone()], tail)?,
            (Power, [f, count, start]) => self.power(f, count, start)?,
            (Each, [f, x]) if self.missing_args(f) == Some(2) => Staged::Each(Rc::new([f.clone(), x.clone()])),
            (Each, [f, x]) => self.each(f, &[x])?,
            (Map, [f, x]) => self.map(f, x)?,
            (Reduce, [f, x]) if self.scalar_op(f).is_none() && f.as_builtin().is_none() => self.reduce_cells(f, x)?,
            _ => return Ok(None),
        }))
    }

    /// The built-ins of arrays of numbers or characters.
    fn loop_form(&mut self, call: &Application<'_>) -> Native {
        use Builtin::*;
        let functions = match call.builtin {
            Reduce | Scan | NWise | Table | Rank => 1,
            Inner => 2,
            _ => 0,
        };
        let (f, data) = call.args.split_at(functions);
        let data = match (call.builtin, data) {
            (Amend, [x, Staged::Node(Head::Tuple, change)]) => [std::slice::from_ref(x), change].concat(),
            _ => data.to_vec(),
        };
        let Some(data) = data.iter().map(|arg| self.operand(arg)).collect::<Option<Vec<_>>>() else { return Ok(None) };
        match (call.builtin, &data[..]) {
            (First, [x]) => self.first(call, x),
            (Take, [count, x]) => self.take(call, count, x),
            (Drop, [count, x]) => self.drop(call, count, x),
            (Select, [positions, x]) => self.select(call, positions, x),
            (Reverse, [x]) => self.reverse(call, x),
            (Rotate, [amounts, x]) => self.rotate(call, amounts, x),
            (Transpose, [x]) => self.transpose(call, x),
            (Cat, [x, y]) => self.cat(call, x, y),
            (Amend, [x, positions, values]) => self.amend(call, x, positions, values),
            (Replicate, [counts, x]) => self.replicate(call, counts, x),
            (Sort | Unique | Grade, [x]) => self.order(call, x),
            (Reduce, [x]) => self.reduce(call, &f[0], x),
            (Scan, [x]) => self.scan(call, &f[0], x),
            (NWise, [width, x]) => self.n_wise(call, &f[0], width, x),
            _ if !call.axes.is_empty() => Ok(None),
            (Shape, [x]) => Ok(Some(self.pack(Kind::Int, &[x.rank()], &x.extents))),
            (Tally, [x]) => Ok(Some(self.tally(x))),
            (Range, [count]) => self.count_from(1, count),
            (Offsets, [count]) => self.count_from(0, count),
            (Ravel, [x]) => Ok(Some(self.ravel(x))),
            (Reshape, [shape, x]) => self.reshape(shape, x),
            (RequireShape, [shape, x]) => self.require_shape(shape, x),
            (Permute, [places, x]) => Ok(self.permute(places, x)),
            (Match, [x, y]) => Ok(self.matches(x, y)),
            (IndexOf, [x, y]) => self.index_of(call, x, y),
            (Member, [x, y]) => self.member(call, x, y),
            (Where, [mask]) => self.positions_of(call, mask),
            (Encode, [radixes, x]) => self.encode(call, radixes, x),
            (Decode, [radixes, digits]) if self.has_its_type(call, digits.kind, digits) => self.decode(radixes, digits),
            (Roll, [sides]) => self.roll(call, sides),
            (CodePoints | Characters, [x]) => Ok(self.recode(call.builtin, x)),
            (Table, [x, y]) => self.table(&f[0], x, y),
            (Inner, [x, y]) => self.inner(call, x, y),
            (Rank, [rank, x]) => self.rank(&f[0], rank, x),
            _ => match (call.builtin.entry(), &data[..]) {
                (Entry::Unary(op), [x]) => self.unary(op, x),
                (Entry::Binary(op), [x, y]) => self.binary(op, x, y),
                _ => Ok(None),
            },
        }
    }

    /// The general rule for a subscript: move the axis to the front, apply the function, and move it back.
    fn along_axis(&mut self, function: &Staged, axes: &[u8], args: &[Staged]) -> Out<Staged> {
        const OUT_OF_REACH: &str = "it uses an axis subscript on boxes, or with several axes";
        let (Some((data, others)), &[axis]) = (args.split_last(), axes) else { return self.unsupported(OUT_OF_REACH) };
        let has_own_rule =
            |(builtin, _)| matches!(builtin, Builtin::Rotate | Builtin::Cat | Builtin::Amend | Builtin::Transpose);
        let (Some(data), false) = (self.operand(data), function.as_builtin().is_some_and(has_own_rule)) else {
            return self.unsupported(OUT_OF_REACH);
        };
        let axis = usize::from(axis) - 1;
        if axis == 0 {
            return self.apply(function.clone(), args, None);
        } else if axis >= data.rank() {
            return self.fail();
        }
        let mut order: Vec<_> = (0..data.rank()).collect();
        order[..=axis].rotate_right(1);
        let moved = self.rearranged(&data, &order).staged();
        let result = self.apply(function.clone(), &[others, &[moved]].concat(), None)?;
        match self.operand(&result) {
            Some(array) if array.rank() == data.rank() => {
                order[..=axis].rotate_left(2 % (axis + 1));
                Ok(self.rearranged(&array, &order).staged())
            }
            Some(array) if array.rank() + 1 == data.rank() => Ok(result),
            Some(_) => self.fail(),
            None => self.unsupported(OUT_OF_REACH),
        }
    }
}
