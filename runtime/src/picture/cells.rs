//! Arrays drawn as grids of square cells.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::color::{self, Color, Scale};
use super::document::Document;
use crate::{Error, Result};

const CELL: usize = 24;
/// A frame of more numbers than this is drawn as an image.
const MOST_CELLS: usize = 4096;
const IMAGE_SIDE: usize = 400;
const CENTRED: &str = r#"text-anchor="middle" dominant-baseline="central""#;

/// The size of one frame.
#[derive(Clone, Copy)]
pub struct Grid {
    rows: usize,
    columns: usize,
}

struct Cell {
    /// The item's position in the whole array.
    index: usize,
    x: usize,
    y: usize,
}

impl Grid {
    pub fn of(shape: &[usize]) -> Result<Self> {
        let (rows, columns) = match *shape {
            [] => (1, 1),
            [columns] => (1, columns),
            [rows, columns] | [_, rows, columns] => (rows, columns),
            _ => {
                let message =
                    format!("a grid has at most 3 axes (frames, rows, columns), but this has {}", shape.len());
                return Err(Error::new("rank", message));
            }
        };
        if shape.contains(&0) {
            return Err(Error::new("empty", "an array with no items cannot be drawn"));
        }
        Ok(Self { rows, columns })
    }

    pub fn glyphs(self, chars: &[char]) -> Result<String> {
        self.draw(chars.len(), |document, cell| {
            let mut buffer = [0; 4];
            let glyph = match chars[cell.index] {
                ' ' => return Ok(()),
                '&' => "&amp;",
                '<' => "&lt;",
                '>' => "&gt;",
                other => other.encode_utf8(&mut buffer),
            };
            cell.write(document, r#"font-size="16""#, glyph)
        })
    }

    /// Zeros and ones as ink on paper, any other numbers by heat.
    pub fn shaded(self, numbers: &[f64]) -> Result<String> {
        let is_mask = numbers.iter().all(|&number| number == 0.0 || number == 1.0);
        let heat = color::HEAT.fit(numbers);
        let shade = |number| if is_mask { (number == 1.0).then_some(Color::INK) } else { Some(heat(number)) };
        if self.rows * self.columns > MOST_CELLS {
            return self.image(numbers, |number| shade(number).unwrap_or(Color::PAPER));
        }
        self.draw(numbers.len(), |document, cell| {
            shade(numbers[cell.index]).map_or(Ok(()), |fill| cell.fill(document, fill))
        })
    }

    pub fn labelled(self, scale: &Scale, numbers: &[f64], label: impl Fn(usize) -> String) -> Result<String> {
        let shade = scale.fit(numbers);
        self.draw(numbers.len(), |document, cell| {
            let (fill, label) = (shade(numbers[cell.index]), label(cell.index));
            let size = if label.len() > 3 { 8 } else { 11 };
            cell.fill(document, fill)?;
            cell.write(document, &format!(r#"font-size="{size}" fill="{}""#, fill.contrast()), &label)
        })
    }

    fn draw(self, items: usize, draw_cell: impl Fn(&mut Document, Cell) -> Result<()>) -> Result<String> {
        let (width, height, cells) = (CELL * self.columns, CELL * self.rows, self.rows * self.columns);
        let mut document = Document::new(width, height);
        document.frames((0..items).step_by(cells), |document, first| {
            (0..cells).try_for_each(|at| {
                draw_cell(
                    document,
                    Cell { index: first + at, x: CELL * (at % self.columns), y: CELL * (at / self.columns) },
                )
            })
        })?;
        let across = (0..=height).step_by(CELL).map(|y| format!("M0 {y}H{width}"));
        let down = (0..=width).step_by(CELL).map(|x| format!("M{x} 0V{height}"));
        let rules: String = across.chain(down).collect();
        document.line(format_args!(r#"<path d="{rules}" stroke="{}" stroke-width="1" fill="none"/>"#, Color::RULE))?;
        Ok(document.finish())
    }

    fn image(self, numbers: &[f64], shade: impl Fn(f64) -> Color) -> Result<String> {
        let zoom = (IMAGE_SIDE / self.rows.max(self.columns)).max(1);
        let (width, height) = (zoom * self.columns, zoom * self.rows);
        let mut document = Document::new(width, height);
        document.frames(numbers.chunks(self.rows * self.columns), |document, frame| {
            let pixels: Vec<u8> = frame.iter().flat_map(|&number| shade(number).0).collect();
            let png = self.png(&pixels).map_err(|cause| Error::new("too-large", format!("cannot draw the grid: {cause}")))?;
            let data = BASE64_STANDARD.encode(png);
            document.line(format_args!(
                r#"<image x="0" y="0" width="{width}" height="{height}" image-rendering="pixelated" href="data:image/png;base64,{data}"/>"#
            ))
        })?;
        Ok(document.finish())
    }

    fn png(self, pixels: &[u8]) -> std::result::Result<Vec<u8>, png::EncodingError> {
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, self.columns as u32, self.rows as u32);
        encoder.set_color(png::ColorType::Rgb);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(pixels)?;
        writer.finish()?;
        Ok(bytes)
    }
}

impl Cell {
    fn fill(&self, document: &mut Document, fill: Color) -> Result<()> {
        let Self { x, y, .. } = self;
        document.line(format_args!(r#"<rect x="{x}" y="{y}" width="{CELL}" height="{CELL}" fill="{fill}"/>"#))
    }

    fn write(&self, document: &mut Document, style: &str, text: &str) -> Result<()> {
        let (x, y) = (self.x + CELL / 2, self.y + CELL / 2);
        document.line(format_args!(r#"<text x="{x}" y="{y}" font-family="monospace" {style} {CENTRED}>{text}</text>"#))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pixels(svg: &str) -> Vec<u8> {
        let data = svg.split_once("base64,").unwrap().1.split('"').next().unwrap();
        let png = std::io::Cursor::new(BASE64_STANDARD.decode(data).unwrap());
        let mut reader = png::Decoder::new(png).read_info().unwrap();
        let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
        let frame = reader.next_frame(&mut pixels).unwrap();
        assert_eq!((frame.width, frame.height), (100, 50));
        pixels
    }

    #[test]
    fn a_large_grid_has_a_pixel_for_each_cell() {
        let draw = |pair: [f64; 2]| pixels(&Grid::of(&[50, 100]).unwrap().shaded(&pair.repeat(2500)).unwrap());
        assert_eq!(draw([0.0, 1.0]), [0xf8, 0xfa, 0xfc, 0x1f, 0x29, 0x37].repeat(2500));
        assert_eq!(draw([7.0, 2.0]), [0xfd, 0xe7, 0x25, 0x44, 0x01, 0x54].repeat(2500));
    }
}
