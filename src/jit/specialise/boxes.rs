//! Boxes that need not be made. `e_nclose` only marks its argument, and `m_ap` keeps small results in columns.

use std::rc::Rc;

use smallvec::smallvec;
use xtl_runtime::{Array, Builtin, Storage, Value};

use super::higher::Cells;
use super::junction::Junction;
use super::nest::Order;
use super::staged::{Kind, Staged};
use super::{Origin, Out, Specialiser, Stop};
use crate::jit::ir::{Exit, Head, Output, Var, Vars};
use crate::jit::rule::Rule;

/// A vector of boxes whose contents all have one form, as an array for each number in that form.
#[derive(Clone)]
pub struct Columns {
    form: Junction,
    arrays: Vars,
    count: Var,
}

impl Specialiser<'_> {
    pub fn enclose(&mut self, content: &Staged) -> Option<Staged> {
        let is_data = content.leaves().iter().all(|leaf| self.leaf(leaf).is_some());
        (self.unboxes && is_data).then(|| {
            self.b.fire(Rule::Unbox);
            Staged::Node(Head::Box, Rc::new([content.clone()]))
        })
    }

    /// The content of a box, if that takes no call.
    pub fn disclose(&mut self, boxed: &Staged) -> Option<Staged> {
        match boxed {
            Staged::Node(Head::Box, content) => Some(content[0].clone()),
            Staged::Held(var, _) if let Origin::Box { boxes, position } = self.origin(*var)?.clone() => {
                self.open_piece(&boxes, position)
            }
            _ => None,
        }
    }

    fn columns_of(&self, boxes: &Staged) -> Option<&Columns> {
        if let Origin::Columns(columns) = self.origin(boxes.var()?)? { Some(columns) } else { None }
    }

    /// The length of a vector of boxes, if that takes no call.
    pub fn count_boxes(&mut self, boxes: &Staged) -> Option<Var> {
        match boxes {
            Staged::Known(Value::Array(vector)) if vector.rank() == 1 => Some(self.b.int(vector.tally() as i64)),
            _ => self.columns_of(boxes).map(|columns| columns.count).or_else(|| self.count_pieces(boxes)),
        }
    }

    /// The box at a position, from 0 and in bounds, of a vector that is kept in columns.
    pub fn box_in_columns(&mut self, boxes: &Staged, position: Var) -> Option<Staged> {
        let Columns { form, arrays, .. } = self.columns_of(boxes)?.clone();
        let numbers: Vars = arrays.iter().map(|&array| self.b.at(array, &[position])).collect();
        let content = self.receive(&form, &numbers);
        self.enclose(&content)
    }

    pub fn map(&mut self, f: &Staged, x: &Staged) -> Out<Staged> {
        let array = self.cells_of(x)?;
        let (Ok(no_boxes), true) =
            (Array::blank(Storage::Values, &[0]), self.kind_is_settled(&array.extents, Kind::Char, Kind::Int))
        else {
            return self.unsupported("the kind of an empty result depends on the data");
        };
        if let Some(boxes) = self.map_to_columns(f, &array)? {
            return Ok(boxes);
        }
        // Appending each box takes constant time, as the vector has one owner.
        let builtin = |builtin| Staged::builtin(builtin, false);
        let mut step = |s: &mut Self, index: &[Var], boxes| {
            let item = s.nth_item(&array, index)?;
            let result = s.apply(f.clone(), &[item], None)?;
            let boxed = s.apply(builtin(Builtin::Enclose), &[result], None)?;
            Ok((s.apply(builtin(Builtin::Cat), &[boxes, boxed], None)?, None))
        };
        let boxes =
            self.sweep(&array.extents, Order::Forward, false, Staged::Known(Value::Array(no_boxes)), &mut step)?.0;
        if array.extents.len() == 1 {
            return Ok(boxes);
        }
        let shape = self.pack(Kind::Int, &[array.extents.len()], &array.extents).staged();
        self.apply(builtin(Builtin::Reshape), &[shape, boxes], None)
    }

    /// `m_ap` of a vector, if every result is made of the same few numbers.
    fn map_to_columns(&mut self, f: &Staged, array: &Cells) -> Out<Option<Staged>> {
        let (&[count], true) = (&array.extents[..], self.unboxes) else { return Ok(None) };
        let (mark, cell_uses, index) = (self.mark(), self.cell_uses, self.b.open_nest(&[count]));
        let content = self.repeated(self.steps(&[count]), |s| {
            let item = s.nth_item(array, &index)?;
            s.apply(f.clone(), &[item], None)
        });
        let form =
            content.as_ref().ok().filter(|_| self.cell_uses == cell_uses).and_then(|content| self.form_of(content));
        let (Ok(content), Some(form)) = (&content, form) else {
            self.rewind(&mark);
            return content.map(|_| None).or_else(|stop| if let Stop::Leave(_) = stop { Ok(None) } else { Err(stop) });
        };
        let numbers = self.pass(&form, content)?;
        let storage = |&number: &Var| {
            if self.is_float(number) { Storage::F64 } else { self.b.range(number).storage() }
        };
        let nest = self.nest(1, numbers.iter().map(storage).map(Output::Array).collect(), Order::Forward);
        let arrays = self.b.close_nest(nest, smallvec![count], index, Exit::Yield(numbers));
        self.restore(&mark);

        self.b.fire(Rule::Columns);
        let boxes = self.box_columns(form.layout(), &arrays, self.contents_layout(content))?;
        self.remember(boxes.var().expect("it is held"), Origin::Columns(Columns { form, arrays, count }));
        Ok(Some(boxes))
    }
}
