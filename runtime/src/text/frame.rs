//! The text of values that hold others: frames round boxes, and tuples.

use std::iter::repeat_n;

use unicode_width::UnicodeWidthStr;

use super::flat::{array_text, is_text, reserve, write_scalar};
use super::{MAX_NESTING, Style};
use crate::{Array, Items, Result, Value, fail};

/// The characters of a frame. Of each pair of axis marks, the second is for an empty axis.
struct Pen {
    corners: [char; 4],
    horizontal: char,
    vertical: char,
    last_axis: [char; 2],
    leading_axis: [char; 2],
    nested: char,
}

const UNICODE: Pen = Pen {
    corners: ['┌', '┐', '└', '┘'],
    horizontal: '─',
    vertical: '│',
    last_axis: ['→', '⊖'],
    leading_axis: ['↓', '⌽'],
    nested: '∊',
};

const ASCII: Pen = Pen {
    corners: ['.', '.', '\'', '\''],
    horizontal: '-',
    vertical: '|',
    last_axis: ['>', 'O'],
    leading_axis: ['v', 'O'],
    nested: 'e',
};

/// A frame: lines joined by line feeds, all of one width in terminal columns.
struct Picture {
    text: String,
    width: usize,
    height: usize,
}

#[derive(Clone, Copy)]
pub struct Painter {
    pen: &'static Pen,
    frames_flat_arrays: bool,
    depth: usize,
}

fn holds_boxes(array: &Array) -> bool {
    matches!(array.typed(), Items::Values(items) if items.iter().any(|item| matches!(item, Value::Boxed(_))))
}

impl Painter {
    pub fn new(style: Style) -> Painter {
        Painter { pen: if style.ascii { &ASCII } else { &UNICODE }, frames_flat_arrays: style.boxed, depth: 0 }
    }

    fn deeper(self) -> Result<Painter> {
        if self.depth == MAX_NESTING {
            fail!("too-large", "a value nested more than {MAX_NESTING} deep cannot be printed");
        }
        Ok(Painter { depth: self.depth + 1, frames_flat_arrays: false, ..self })
    }

    pub fn text(self, value: &Value) -> Result<String> {
        match value {
            Value::Array(_) | Value::Range(_) => {
                let array = value.to_array()?;
                if self.frames_flat_arrays || holds_boxes(&array) {
                    Ok(self.picture(value)?.text)
                } else {
                    array_text(&array)
                }
            }
            Value::Boxed(boxed) if boxed.content().is_scalar() => Ok(self.picture(boxed.content())?.text),
            Value::Boxed(_) => Ok(self.picture(value)?.text),
            Value::Tuple(parts) => self.deeper()?.tuple_text(parts),
            scalar => {
                let mut text = String::new();
                write_scalar(&mut text, scalar);
                Ok(text)
            }
        }
    }

    fn tuple_text(self, parts: &[Value]) -> Result<String> {
        let parts = parts.iter().map(|part| self.text(part)).collect::<Result<Vec<_>>>()?;
        let tall = parts.iter().any(|part| part.contains('\n'));
        let mut out = String::from("(");
        for (index, part) in parts.iter().enumerate() {
            reserve(&mut out, 2 * part.len() + 32)?;
            if index > 0 {
                out.push_str(if tall { "\n, " } else { ", " });
            }
            if tall {
                out.push_str(&format!("{}:", index + 1));
                let lead = if part.contains('\n') { "\n " } else { " " };
                out.extend(part.split('\n').flat_map(|line| [lead, line]));
            } else {
                out.push_str(part);
            }
        }
        out.push_str(if parts.last().is_some_and(|part| part.contains('\n')) { "\n)" } else { ")" });
        Ok(out)
    }

    fn picture(self, value: &Value) -> Result<Picture> {
        let (inner, pen) = (self.deeper()?, self.pen);
        let (body, mark) = match value {
            Value::Array(_) | Value::Range(_) | Value::Boxed(_) => {
                let array = value.to_array()?;
                match array.typed() {
                    Items::Values([]) => (String::new(), pen.nested),
                    Items::Values(items) if holds_boxes(&array) => {
                        (inner.grid(items, array.shape().last().copied().unwrap_or(1))?, pen.nested)
                    }
                    _ => (array_text(&array)?, if is_text(&array) { pen.horizontal } else { '~' }),
                }
            }
            Value::Tuple(_) => (inner.text(value)?, pen.nested),
            Value::Char(c) => (c.to_string(), pen.horizontal),
            _ => (inner.text(value)?, '~'),
        };
        self.frame(value.shape(), mark, &body)
    }

    fn grid(self, items: &[Value], columns: usize) -> Result<String> {
        let picture = |item: &Value| self.picture(if let Value::Boxed(boxed) = item { boxed.content() } else { item });
        let pictures = items.iter().map(picture).collect::<Result<Vec<_>>>()?;
        let mut widths = vec![0; columns];
        for (picture, column) in pictures.iter().zip((0..columns).cycle()) {
            widths[column] = picture.width.max(widths[column]);
        }
        let mut out = String::new();
        for row in pictures.chunks(columns) {
            let height = row.iter().map(|picture| picture.height).max().unwrap_or(0);
            let mut lines: Vec<_> = row.iter().map(|picture| picture.text.split('\n')).collect();
            for level in 0..height {
                for ((picture, lines), &width) in row.iter().zip(&mut lines).zip(&widths) {
                    let line = if level >= (height - picture.height) / 2 { lines.next() } else { None };
                    reserve(&mut out, line.map_or(0, str::len) + width + 3)?;
                    out.extend([" ", line.unwrap_or("")]);
                    out.extend(repeat_n(' ', width - line.map_or(0, |_| picture.width)));
                }
                out.push_str(" \n");
            }
        }
        out.pop();
        Ok(out)
    }

    fn frame(self, shape: &[usize], mark: char, body: &str) -> Result<Picture> {
        let pen = self.pen;
        let (arrow, leading) = match shape.split_last() {
            Some((&last, leading)) => (pen.last_axis[usize::from(last == 0)], leading),
            None => (pen.horizontal, shape),
        };
        let width = body.split('\n').map(str::width).max().unwrap_or(0).max(1);
        let height = body.split('\n').count().max(leading.len());
        let rule =
            |left, mark, right| [left, mark].into_iter().chain(repeat_n(pen.horizontal, width - 1)).chain([right]);
        let mut text = String::new();
        reserve(&mut text, body.len().saturating_add((height + 6).saturating_mul(width + 7)))?;
        text.extend(rule(pen.corners[0], arrow, pen.corners[1]));
        for (index, line) in body.split('\n').chain(std::iter::repeat("")).take(height).enumerate() {
            text.push('\n');
            text.push(leading.get(index).map_or(pen.vertical, |&length| pen.leading_axis[usize::from(length == 0)]));
            text.push_str(line);
            text.extend(repeat_n(' ', width - line.width()).chain([pen.vertical]));
        }
        text.push('\n');
        text.extend(rule(pen.corners[2], mark, pen.corners[3]));
        Ok(Picture { text, width: width + 2, height: height + 2 })
    }
}
