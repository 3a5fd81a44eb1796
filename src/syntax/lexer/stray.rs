//! Messages for characters that start no token, most of them pasted from a document.

use super::Lexer;
use crate::syntax::Diagnostic;

impl Lexer<'_> {
    pub(super) fn stray(&mut self, character: char) -> Diagnostic {
        let number = format!("U+{:04X}", u32::from(character));
        let (code, message, help) = if character.is_ascii() {
            let shown = if character.is_ascii_graphic() { format!("`{character}`") } else { number };
            ("unexpected-char", format!("unexpected character {shown}"), ascii_advice(character, self.peek(1)))
        } else if let Some((name, advice)) = lookalike(character) {
            ("non-ascii", format!("{name} ({number}) cannot be used in code"), Some(advice))
        } else {
            let message = format!("`{}` ({number}) cannot be used in code", character.escape_debug());
            ("non-ascii", message, Some("outside strings and comments, code is ASCII or the decorated notation"))
        };
        let error = self.fail(character.len_utf8(), code, message);
        help.into_iter().fold(error, Diagnostic::help)
    }
}

fn ascii_advice(character: char, next: u8) -> Option<&'static str> {
    Some(match (character, next) {
        ('.', b'0'..=b'9') => "a number starts with a digit: `0.5`",
        (':', b':') => "types are inferred; a program has no type signatures",
        (':', _) => "a binding is written `name := value`",
        ('!', _) => "logical negation is `n_ot`, and `!=` tests for a difference",
        ('%', _) => "the remainder is `x m_od y`, and division is `/`",
        ('\0', _) => "the file may be UTF-16 without a byte-order mark; save it as UTF-8",
        ('\x1b', b'[') => "this starts a terminal's color code; copy the text without its colors",
        ('`', b'`') => "this is a Markdown fence; delete its line",
        ('`', _) => "a function is quoted with `'`",
        _ => return None,
    })
}

/// The name of a character that editors put in place of an ASCII one, and what to type.
fn lookalike(character: char) -> Option<(&'static str, &'static str)> {
    Some(match character {
        '“' | '”' | '„' | '‟' => ("a curly double quote", "type a straight quote, `\"`"),
        '«' | '»' => ("an angle quote", "type a straight quote, `\"`"),
        '″' | '＂' => ("a double prime or full-width quote", "type a straight quote, `\"`"),
        '‘' | '’' | '‚' | '‛' => ("a curly single quote", "type a straight apostrophe, `'`"),
        '´' | '′' | 'ʼ' => ("an accent or prime", "type a straight apostrophe, `'`"),
        '\u{a0}' | '\u{2007}' | '\u{202f}' => ("a no-break space", "type an ordinary space"),
        '\u{85}' | '\u{2028}' | '\u{2029}' => ("a Unicode line separator", "type an ordinary line break"),
        '\u{feff}' => ("a byte-order mark", "delete it; it is invisible"),
        '\u{ad}' => ("a soft hyphen", "delete it; it is invisible"),
        '\u{200b}'..='\u{200f}' | '\u{2060}' => ("a zero-width character", "delete it; it is invisible"),
        '–' => ("an en dash", "type a hyphen, `-`"),
        '—' => ("an em dash", "type a hyphen, `-`"),
        '‐' | '‑' | '‒' => ("a typographic hyphen", "type a plain hyphen, `-`"),
        '¯' => ("a high minus", "type `-`, as in `-1`"),
        '⋄' | '◇' => ("a diamond", "type `;` between statements"),
        '∗' | '⋅' | '·' => ("a multiplication dot or star", "type `*`"),
        '\u{ff01}'..='\u{ff5e}' => ("a full-width character", "type its ASCII form"),
        '\u{fffd}' => ("a replacement character", "the text was damaged in copying; type it again"),
        _ if character.is_whitespace() => ("a typographic space", "type an ordinary space"),
        _ => return None,
    })
}
