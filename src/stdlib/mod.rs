//! The standard libraries. They are X_eTaL source built into the binary, and are read only when imported.

macro_rules! files {
    ($($name:literal),* $(,)?) => { &[$(($name, include_str!($name))),*] };
}

/// Each file's name and text.
pub const FILES: &[(&str, &str)] = files![
    "Combinators.xtl",
    "Combinators.xtlm",
    "Diagram.xtl",
    "Geometry3D.xtl",
    "Macros.xtlm",
    "Maybe.xtl",
    "Stats.xtl",
    "Svg.xtl",
    "Terminal.xtl",
    "Turtle.xtl",
];
