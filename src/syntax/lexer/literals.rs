//! Numbers, exponents and strings.

use std::ops::Range;

use super::{Lexed, Lexer};
use crate::syntax::ascii::Transcript;
use crate::syntax::{Diagnostic, Number, StringForm, TokenKind};

/// Everything of a string literal up to and including its first `"`.
#[derive(Clone, Copy)]
pub struct StringOpening {
    pub form: StringForm,
    pub length: usize,
    hashes: usize,
}

impl StringOpening {
    pub fn at(text: &str) -> Option<Self> {
        let form = match text.as_bytes().first()? {
            b'"' => return Some(Self { form: StringForm::Plain, length: 1, hashes: 0 }),
            b'r' => StringForm::Raw,
            b'c' => StringForm::Code,
            _ => return None,
        };
        let hashes = text.bytes().skip(1).take_while(|&byte| byte == b'#').count();
        text[1 + hashes..].starts_with('"').then_some(Self { form, length: hashes + 2, hashes })
    }

    pub fn closing_length(self) -> usize {
        1 + self.hashes
    }

    fn has_escapes(self) -> bool {
        self.form != StringForm::Raw && self.hashes == 0
    }

    /// How far the literal that starts `text` reaches if it is never closed.
    pub fn unclosed(self, text: &str) -> &str {
        text.split_once('\n').filter(|_| self.form == StringForm::Plain).map_or(text, |(line, _)| line)
    }

    /// What lies between the delimiters of the literal that starts `text`, if it is closed.
    pub fn inside(self, text: &str) -> Option<Range<usize>> {
        let bytes = text.as_bytes();
        let mut at = self.length;
        loop {
            match bytes.get(at)? {
                b'"' if bytes[at + 1..].iter().take_while(|&&byte| byte == b'#').count() >= self.hashes => {
                    return Some(self.length..at);
                }
                b'\n' if self.form == StringForm::Plain => return None,
                b'\\' if self.has_escapes() && bytes.get(at + 1) != Some(&b'\n') => at += 2,
                _ => at += 1,
            }
        }
    }
}

impl Lexer<'_> {
    pub(super) fn string(&mut self, opening: StringOpening) -> Lexed {
        let start = self.at;
        let Some(inside) = opening.inside(self.rest()) else {
            self.at += opening.unclosed(self.rest()).len();
            let error = self.fail_since(start, "bad-string", "this string is never closed");
            return Err(match opening.form == StringForm::Plain {
                true => error.help("end it with `\"` on the same line; a raw string, `r\"...\"`, may span lines"),
                false => error,
            });
        };
        self.at += inside.end + opening.closing_length();
        let inside = start + inside.start..start + inside.end;
        let mut value = if opening.has_escapes() { self.unescape(inside)? } else { self.text[inside].to_owned() };
        if opening.form == StringForm::Code && !value.is_ascii() {
            value = Transcript::of(&value, false).text;
        }
        Ok(TokenKind::String { value: value.into(), form: opening.form })
    }

    fn unescape(&self, inside: Range<usize>) -> Result<String, Diagnostic> {
        let mut value = String::with_capacity(inside.len());
        let mut characters = self.text[inside.clone()].char_indices();
        while let Some((offset, character)) = characters.next() {
            if character != '\\' {
                value.push(character);
                continue;
            }
            value.push(match characters.next().map_or('\n', |(_, escaped)| escaped) {
                'n' => '\n',
                't' => '\t',
                escaped @ ('"' | '\\') => escaped,
                other => {
                    let start = inside.start + offset;
                    return Err(Diagnostic::error("bad-string", r#"the only escapes are \" \\ \n and \t"#)
                        .at(self.span(start..start + 1 + other.len_utf8()))
                        .help(r#"write \\ for a backslash, or use a raw string: r"...""#));
                }
            });
        }
        Ok(value)
    }

    pub(super) fn signed_number(&mut self) -> Lexed {
        use TokenKind::{Comma, OpenBrace, OpenBracket, OpenParen, Semicolon};
        if !matches!(self.touching(), None | Some(OpenParen | OpenBrace | OpenBracket | Semicolon | Comma)) {
            let error = self.fail(1, "ambiguous-minus", "this `-` could be a subtraction or a sign");
            return Err(error.help("write `x - 1` to subtract; a negative number has a space before its sign only"));
        }
        self.number().map(TokenKind::Number)
    }

    pub(super) fn number(&mut self) -> Result<Number, Diagnostic> {
        let start = self.at;
        self.skip_signed_digits();
        let integer_end = self.at;
        if self.peek(0) == b'.' && self.peek(1).is_ascii_digit() {
            self.at += 1;
            self.skip_signed_digits();
        }
        if matches!(self.peek(0), b'e' | b'E') && self.number_starts(1) {
            self.at += 1;
            self.skip_signed_digits();
        }
        let fault = match self.peek(0) {
            b'e' | b'E' => Some("an exponent is digits with an optional `-`, as in `1e3` or `1e-3`"),
            b'.' => Some("a number has at most one point, with digits on both sides: `5.0`"),
            b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'@' => Some("put a space after the number"),
            _ => None,
        };
        if let Some(message) = fault {
            return Err(self.fail(1, "bad-number", message));
        }
        let text = &self.text[start..self.at];
        let (number, message) = if self.at == integer_end {
            (text.parse().ok().map(Number::Int), "this integer does not fit in 64 bits; add `.0` to make it a Float")
        } else {
            let finite = text.parse().ok().filter(|value: &f64| value.is_finite());
            (finite.map(Number::Float), "this number is too large for a Float")
        };
        number.ok_or_else(|| self.fail_since(start, "number-out-of-range", message))
    }

    fn skip_signed_digits(&mut self) {
        self.at += usize::from(self.peek(0) == b'-');
        self.skip_while(|byte| byte.is_ascii_digit());
    }

    fn number_starts(&self, ahead: usize) -> bool {
        self.peek(ahead + usize::from(self.peek(ahead) == b'-')).is_ascii_digit()
    }

    /// A `^` that touches the token before it.
    pub(super) fn exponent(&mut self) -> Lexed {
        let fault = match &self.previous {
            TokenKind::Function { .. } => return self.function_power(),
            TokenKind::Number(_) | TokenKind::Variable(_) | TokenKind::Argument(_) | TokenKind::CloseParen => {
                if self.number_starts(1) {
                    self.at += 1;
                    return self.number().map(TokenKind::Exponent);
                }
                ("bad-exponent", "a touching `^` takes a number literal; for anything else add spaces: `x ^ n`")
            }
            TokenKind::Symbol(_) => ("bad-power", "a symbol cannot take a power; use `p_ower`"),
            TokenKind::Quote => ("bad-exponent", "`^` cannot be quoted; write `'{ _l ^ _r }`"),
            _ => ("bad-exponent", "an exponent goes on a number, a variable, a function name or a `)`"),
        };
        Err(self.fail(1, fault.0, fault.1))
    }

    fn function_power(&mut self) -> Lexed {
        let start = self.at;
        self.at += 1;
        match self.number_starts(0).then(|| self.number()).transpose()? {
            Some(count @ Number::Int(0..)) => Ok(TokenKind::Exponent(count)),
            Some(Number::Int(-1)) => Err(self.fail_since(start, "reserved-superscript", "functions have no inverses")),
            _ => Err(self
                .fail_since(start, "bad-power", "the power of a function is a whole literal, 0 or more")
                .help("for a computed count, write `n 'f_ p_ower x`")),
        }
    }
}
