//! Points joined by a line, fitted to the picture.

use super::color::{Color, bounds};
use super::document::Document;
use crate::error::shape_text;
use crate::{Error, Result};

const SIDE: f64 = 400.0;
const MARGIN: f64 = 12.0;

pub fn draw(shape: &[usize], numbers: &[f64]) -> Result<String> {
    let (&[2, points @ (2..)] | &[(1..), 2, points @ (2..)]) = shape else {
        let message = "a path is a row of x over a row of y, with 2 or more points, or a stack of those";
        return Err(Error::new("shape-mismatch", format!("{message}; this has shape {}", shape_text(shape))));
    };
    if !numbers.iter().all(|number| number.is_finite()) {
        return Err(Error::new("domain", "the points of a path must be finite"));
    }
    let frames = || numbers.chunks(2 * points).map(|frame| frame.split_at(points));
    let (left, right) = bounds(frames().flat_map(|(xs, _)| xs).copied());
    let (bottom, top) = bounds(frames().flat_map(|(_, ys)| ys).copied());
    let extent = (right - left).max(top - bottom);
    let scale = if extent > 0.0 { SIDE / extent } else { 0.0 };
    let pixels = |length: f64| (length * scale + 2.0 * MARGIN).round() as usize;

    let mut document = Document::new(pixels(right - left), pixels(top - bottom));
    document.frames(frames(), |document, (xs, ys)| {
        let point = |(x, y)| format!("{},{}", coordinate((x - left) * scale), coordinate((top - y) * scale));
        let points = xs.iter().zip(ys).map(point).collect::<Vec<_>>().join(" ");
        document.line(format_args!(
            r#"<polyline points="{points}" fill="none" stroke="{}" stroke-width="1.5" stroke-linejoin="round"/>"#,
            Color::INK
        ))
    })?;
    Ok(document.finish())
}

fn coordinate(offset: f64) -> String {
    format!("{:.2}", MARGIN + offset).trim_end_matches('0').trim_end_matches('.').to_owned()
}
