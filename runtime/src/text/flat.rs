//! The text of scalars and of arrays without boxes.

use std::fmt::Write;
use std::iter::repeat_n;

use crate::{Array, Error, Items, Plain, Result, Value, by_int, parallel};

/// No number's text is longer.
const LONGEST_NUMBER: usize = 400;

/// Makes room for more text, failing where `String` would abort.
#[inline]
pub fn reserve(out: &mut String, bytes: usize) -> Result<()> {
    out.try_reserve(bytes).map_err(|_| Error::new("too-large", "out of memory for the text of a value"))
}

fn write_float(out: &mut String, x: f64) {
    let start = out.len();
    _ = write!(out, "{x}");
    if x.is_finite() && !out[start..].contains('.') {
        out.push_str(".0");
    }
}

/// Anything but an array, a box or a tuple.
pub fn write_scalar(out: &mut String, scalar: &Value) {
    match scalar {
        Value::Int(n) => out.push_str(itoa::Buffer::new().format(*n)),
        Value::Float(x) => write_float(out, *x),
        Value::Char(c) => out.push(*c),
        Value::Function(_) => out.push_str("<function>"),
        Value::Opaque(opaque) => out.push_str(&opaque.to_string()),
        _ => out.push('@'),
    }
}

pub fn is_text(array: &Array) -> bool {
    match array.typed() {
        Items::Values(items) => !items.is_empty() && items.iter().all(|item| matches!(item, Value::Char(_))),
        items => matches!(items, Items::Char(_)),
    }
}

/// An array of rank 1 or more.
pub fn array_text(array: &Array) -> Result<String> {
    let Some((&columns, leading)) = array.shape().split_last().filter(|_| !array.is_empty()) else {
        return Ok(String::new());
    };
    let spaced = !is_text(array);
    let widths = (spaced && array.len() > columns).then(|| column_widths(array, columns)).transpose()?;
    let layout = Layout { columns, leading, spaced, widths: widths.as_ref().map(Array::items) };
    match array.typed() {
        Items::F64(items) => layout.text_on_threads(items),
        Items::Char(_) | Items::Values(_) => layout.text(0, array.iter()),
        _ => by_int!(array.storage(), T => layout.text_on_threads(array.items::<T>())),
    }
}

struct Layout<'a> {
    columns: usize,
    leading: &'a [usize],
    spaced: bool,
    /// The characters in each column, if items are to be aligned.
    widths: Option<&'a [u32]>,
}

impl Layout<'_> {
    /// The text of the items from index `first` on, each after its separator.
    fn text(&self, first: usize, items: impl Iterator<Item = Value>) -> Result<String> {
        let (mut out, mut item) = (String::new(), String::new());
        let (mut row, mut column) = (first / self.columns, first % self.columns);
        for scalar in items {
            reserve(&mut out, LONGEST_NUMBER)?;
            if column > 0 && self.spaced {
                out.push(' ');
            } else if column == 0 && row > 0 {
                out.extend(repeat_n('\n', axes_advancing(self.leading, row)));
            }
            if let Some(widths) = self.widths {
                out.extend(repeat_n(' ', widths[column] as usize - measure(&mut item, &scalar)));
                out.push_str(&item);
            } else {
                write_scalar(&mut out, &scalar);
            }
            (row, column) = if column + 1 == self.columns { (row + 1, 0) } else { (row, column + 1) };
        }
        Ok(out)
    }

    fn text_on_threads<T: Plain>(&self, items: &[T]) -> Result<String> {
        const CHUNK: usize = 1 << 13;
        let mut parts = vec![String::new(); items.len().div_ceil(CHUNK)];
        parallel::try_for_each(&mut parts, &|index, part| {
            *part = self.text(index * CHUNK, items[index * CHUNK..].iter().take(CHUNK).map(T::to_value))?;
            Ok(())
        })?;
        let mut out = String::new();
        reserve(&mut out, parts.iter().map(String::len).sum::<usize>() + 1)?;
        out.extend(parts);
        Ok(out)
    }
}

/// How many of the leading axes step or wrap round on reaching this row.
fn axes_advancing(leading: &[usize], row: usize) -> usize {
    let mut rows_in_block = 1;
    let wraps = leading.iter().rev().take_while(|&length| {
        rows_in_block *= length;
        row.is_multiple_of(rows_in_block)
    });
    1 + wraps.count()
}

/// Puts the scalar's text in `item` and gives its length in characters.
fn measure(item: &mut String, scalar: &Value) -> usize {
    item.clear();
    write_scalar(item, scalar);
    item.chars().count()
}

fn column_widths(array: &Array, columns: usize) -> Result<Array> {
    Array::build(&[columns], |widths: &mut [u32]| {
        widths.fill(0);
        let mut item = String::new();
        for (scalar, column) in array.iter().zip((0..columns).cycle()) {
            widths[column] = widths[column].max(measure(&mut item, &scalar) as u32);
        }
    })
}
