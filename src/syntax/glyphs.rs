//! The characters of the decorated notation, each beside the ASCII that it stands for.

/// Follows the letter, parenthesis or argument that it underlines.
pub const UNDERLINE: char = '\u{332}';
pub const QUAD: char = '⎕';
/// Ends the superscript alias of a published import.
pub const ALIAS_END: char = '⁼';

/// Longest first.
pub const COMMENT_MARKERS: [(&str, &str); 3] = [("###", "⍝━━"), ("##", "⍝│"), ("#", "⍝")];

#[rustfmt::skip]
pub const TOKENS: [(&str, char); 16] = [
    (":=", '←'), ("->", '→'), (";", '◆'), ("-", '−'), ("*", '×'), ("/", '÷'), ("!=", '≠'), ("|>", '▷'),
    ("<=", '≤'), (">=", '≥'), ("&", '∧'), ("|", '∨'), ("_l", '⍺'), ("_r", '⍵'), ("_u", '▁'), ("$", '▹'),
];

/// Characters paired by position.
pub struct Alphabet {
    plain: &'static str,
    drawn: &'static str,
}

/// Unicode has no superscript `q`.
pub const PREFIX: Alphabet = Alphabet {
    plain: "abcdefghijklmnoprstuvwxyz", drawn: "ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻ"
};
pub const EXPONENT: Alphabet = Alphabet { plain: "0123456789-.", drawn: "⁰¹²³⁴⁵⁶⁷⁸⁹⁻·" };
pub const AXES: Alphabet = Alphabet { plain: "0123456789", drawn: "₀₁₂₃₄₅₆₇₈₉" };

impl Alphabet {
    /// `None` if some character has no drawn form.
    pub fn draw(&self, plain: &str) -> Option<String> {
        plain.chars().map(|character| self.drawn.chars().nth(self.plain.find(character)?)).collect()
    }

    pub fn read(&self, drawn: char) -> Option<char> {
        self.plain.chars().nth(self.drawn.chars().position(|character| character == drawn)?)
    }
}
