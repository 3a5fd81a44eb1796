//! The SVG document around a picture's frames.

use std::fmt::{Arguments, Write};

use super::color::Color;
use crate::Result;
use crate::storage::item_count;

pub struct Document {
    text: String,
}

impl Document {
    pub fn new(width: usize, height: usize) -> Self {
        let size = format!(r#"width="{width}" height="{height}""#);
        let root =
            format!(r#"<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {width} {height}" role="img">"#);
        Self { text: format!("{root}\n<rect {size} fill=\"{}\"/>\n", Color::PAPER) }
    }

    pub fn line(&mut self, element: Arguments) -> Result<()> {
        // Writing to a String cannot fail.
        let _ = writeln!(self.text, "{element}");
        item_count(&[self.text.len()]).map(drop)
    }

    /// Draws each frame. Several are shown in turn, for 0.4 seconds each.
    pub fn frames<Frame>(
        &mut self,
        frames: impl ExactSizeIterator<Item = Frame>,
        mut draw: impl FnMut(&mut Self, Frame) -> Result<()>,
    ) -> Result<()> {
        let count = frames.len();
        // Each frame lists the opacity at every step.
        item_count(&[count, 2 * count])?;
        for (index, frame) in frames.enumerate() {
            if count == 1 {
                return draw(self, frame);
            }
            let opacity = u8::from(index == 0);
            let values = format!("{}1{}", "0;".repeat(index), ";0".repeat(count - 1 - index));
            let duration = format!("{}.{}s", 4 * count / 10, 4 * count % 10);
            self.line(format_args!(
                r#"<g opacity="{opacity}"><animate attributeName="opacity" values="{values}" calcMode="discrete" dur="{duration}" repeatCount="indefinite"/>"#
            ))?;
            draw(self, frame)?;
            self.line(format_args!("</g>"))?;
        }
        Ok(())
    }

    pub fn finish(self) -> String {
        self.text + "</svg>\n"
    }
}
