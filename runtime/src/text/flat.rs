//! The text of scalars and of arrays without boxes.

use std::fmt::Write;
use std::iter::repeat_n;

use crate::{Array, Error, Items, Result, Value};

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
    let mut out = String::new();
    let Some((&columns, leading)) = array.shape().split_last().filter(|_| !array.is_empty()) else { return Ok(out) };
    let spaced = !is_text(array);
    let aligned = spaced && array.len() > columns;
    let (widths, mut item) = (if aligned { Some(column_widths(array, columns)?) } else { None }, String::new());
    for row in 0..array.len() / columns {
        if row > 0 {
            out.extend(repeat_n('\n', axes_advancing(leading, row)));
        }
        for column in 0..columns {
            reserve(&mut out, LONGEST_NUMBER)?;
            if spaced && column > 0 {
                out.push(' ');
            }
            let scalar = array.item(row * columns + column);
            if let Some(widths) = &widths {
                let width = measure(&mut item, &scalar);
                out.extend(repeat_n(' ', widths.items::<u32>()[column] as usize - width));
                out.push_str(&item);
            } else {
                write_scalar(&mut out, &scalar);
            }
        }
    }
    Ok(out)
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
