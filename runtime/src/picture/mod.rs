//! Arrays drawn as SVG documents.

mod cells;
mod color;
mod document;
mod polyline;

use cells::Grid;

use crate::{Error, Opaque, Result, Storage, Value, text};

/// `[]G_RID`.
pub fn grid(x: Value) -> Result<Value> {
    let grid = Grid::of(x.shape())?;
    let array = x.to_array()?;
    let svg = if text::is_text(&array) {
        grid.glyphs(&x.to_text()?.chars().collect::<Vec<_>>())?
    } else if array.storage() != Storage::Values || array.iter().all(|item| item.as_float().is_ok()) {
        grid.shaded(x.into_floats()?.items())?
    } else {
        return Err(Error::new("domain", "only numbers and characters can be drawn as a grid"));
    };
    Value::text(&svg)
}

/// `[]N_GRID`.
pub fn number_grid(scale: Value, x: Value) -> Result<Value> {
    let Some(&Opaque::Scale(index)) = scale.as_opaque() else { return Err(scale.mismatch("type", "one scale")) };
    let grid = Grid::of(x.shape())?;
    let array = x.to_array()?;
    let label = |index| {
        let mut label = String::new();
        text::write_scalar(&mut label, &array.item(index));
        label
    };
    Value::text(&grid.labelled(&color::SCALES[usize::from(index)], x.into_floats()?.items(), label)?)
}

/// `[]P_ATH`.
pub fn path(points: Value) -> Result<Value> {
    let points = points.into_floats()?;
    Value::text(&polyline::draw(points.shape(), points.items())?)
}
