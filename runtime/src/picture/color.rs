//! Colors, and the scales that give one to each number.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Color(pub [u8; 3]);

impl Color {
    pub const PAPER: Self = Self::hex(0xf8fafc);
    pub const INK: Self = Self::hex(0x1f2937);
    pub const RULE: Self = Self::hex(0xcbd5e1);

    const fn hex(rgb: u32) -> Self {
        let [_, red, green, blue] = rgb.to_be_bytes();
        Self([red, green, blue])
    }

    /// The color for text written on this one.
    pub fn contrast(self) -> Self {
        let [red, green, blue] = self.0.map(f64::from);
        if 0.299 * red + 0.587 * green + 0.114 * blue > 140.0 { Self::INK } else { Self::PAPER }
    }
}

impl fmt::Display for Color {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [red, green, blue] = self.0;
        write!(f, "#{red:02x}{green:02x}{blue:02x}")
    }
}

pub struct Scale {
    /// Evenly spaced from the least number to the greatest.
    stops: &'static [Color],
    /// Where a number stands when all are equal.
    level: f64,
    centred_on_zero: bool,
}

/// In the order of `Opaque::SCALES`.
pub static SCALES: [Scale; 3] = [GRAY, HEAT, DIVERGING];

const GRAY: Scale = Scale { stops: &[Color::PAPER, Color::INK], level: 0.5, centred_on_zero: false };

pub const HEAT: Scale = Scale {
    stops: &[
        Color::hex(0x440154),
        Color::hex(0x3b528b),
        Color::hex(0x21918c),
        Color::hex(0x5ec962),
        Color::hex(0xfde725),
    ],
    level: 0.0,
    centred_on_zero: false,
};

const DIVERGING: Scale = Scale {
    stops: &[Color::hex(0x2166ac), Color::hex(0xf7f7f7), Color::hex(0xb2182b)],
    level: 0.5,
    centred_on_zero: true,
};

impl Scale {
    /// The coloring that spreads this scale over `numbers`. Infinities take its ends, and NaN its start.
    pub fn fit(&self, numbers: &[f64]) -> impl Fn(f64) -> Color {
        let (least, greatest) = bounds(numbers.iter().copied().filter(|number| number.is_finite()));
        let magnitude = least.abs().max(greatest.abs());
        let (low, high) = if self.centred_on_zero { (-magnitude, magnitude) } else { (least, greatest) };
        move |number| self.at(if low < high { (number - low) / (high - low) } else { self.level })
    }

    fn at(&self, share: f64) -> Color {
        let share = if share.is_nan() { 0.0 } else { share.clamp(0.0, 1.0) };
        let position = share * (self.stops.len() - 1) as f64;
        let index = (position as usize).min(self.stops.len() - 2);
        let (Color(from), Color(to)) = (self.stops[index], self.stops[index + 1]);
        Color(std::array::from_fn(|channel| {
            let (from, to) = (f64::from(from[channel]), f64::from(to[channel]));
            (from + (to - from) * (position - index as f64)).round() as u8
        }))
    }
}

/// The least and the greatest.
pub fn bounds(numbers: impl Iterator<Item = f64>) -> (f64, f64) {
    numbers.fold((f64::INFINITY, f64::NEG_INFINITY), |(least, greatest), x| (least.min(x), greatest.max(x)))
}
