//! Variables, function names, system names and the tokens that start with `_`.

use std::rc::Rc;

use super::{Lexed, Lexer};
use crate::syntax::{Diagnostic, Name, Side, TokenKind};

pub fn is_mark(byte: u8) -> bool {
    b"|-/\\+*<>~!?%$&".contains(&byte)
}

impl Lexer<'_> {
    pub(super) fn name(&mut self) -> Lexed {
        let start = self.at;
        self.skip_letters_and_digits();
        if self.peek(0) == b':' && !matches!(self.peek(1), b'=' | b':') {
            self.prefix(start)?;
            self.skip_letters_and_digits();
        }
        self.finish_name(start, true)
    }

    pub(super) fn system_name(&mut self) -> Lexed {
        let start = self.at;
        self.at += "[]".len();
        self.skip_letters_and_digits();
        let kind = self.finish_name(start, false)?;
        let spelling = &self.text[start..self.at];
        if spelling.bytes().any(|byte| byte.is_ascii_lowercase()) {
            let error = self.fail_since(start, "bad-name", "a system name is written in capitals");
            return Err(error.help(format!("write `{}`", spelling.to_ascii_uppercase())));
        }
        Ok(kind)
    }

    fn skip_letters_and_digits(&mut self) {
        self.skip_while(|byte| byte.is_ascii_alphanumeric());
    }

    /// Checks the word from `start` to the colon here, and steps over the colon.
    fn prefix(&mut self, start: usize) -> Result<(), Diagnostic> {
        let word = &self.text[start..self.at];
        self.at += 1;
        let has = |case: fn(&u8) -> bool| word.as_bytes().iter().any(case);
        let (code, message) = match self.peek(0) {
            b' ' if matches!(self.previous, TokenKind::OpenParen | TokenKind::Comma) => {
                ("record-field", "there are no records: the parts of a tuple have no names")
            }
            next if !next.is_ascii_alphabetic() => {
                let error = self.fail_since(start, "bad-namespace", "a prefix must touch the name that follows it");
                return Err(error.help(format!("to bind a name, write `{word} := ...`")));
            }
            _ if !has(u8::is_ascii_uppercase) => return Ok(()),
            _ if has(u8::is_ascii_lowercase) => ("bad-namespace", "a prefix is written in lowercase"),
            _ => {
                self.skip_while(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
                ("hidden-namespace", "a prefix in capitals cannot be written: use the alias of the import")
            }
        };
        Err(self.fail_since(start, code, message))
    }

    /// Reads what may follow the first letters and digits of a name.
    fn finish_name(&mut self, start: usize, may_be_mutable: bool) -> Lexed {
        let kind = if self.peek(0) == b'_' {
            self.function_name(start)?
        } else {
            self.reject_touching_not_equal()?;
            if may_be_mutable && self.peek(0) == b'!' {
                self.at += 1;
                if self.peek(0).is_ascii_alphanumeric() || self.peek(0) == b'!' {
                    return Err(self.fail(1, "bad-mark", "a mutable variable's name ends with its `!`"));
                }
            }
            TokenKind::Variable(Name::new(&self.text[start..self.at]))
        };
        if self.peek(0) == b'"' {
            return Err(self.fail_since(start, "bad-string", "put a space between this name and the string"));
        }
        Ok(kind)
    }

    fn reject_touching_not_equal(&mut self) -> Result<(), Diagnostic> {
        if !self.rest().starts_with("!=") {
            return Ok(());
        }
        let error = self.fail(2, "ambiguous-bang", "this `!` could end the name or start `!=`");
        Err(error.help("write `x != y` to test for a difference, or `x! = y` to compare the mutable `x!`"))
    }

    fn function_name(&mut self, start: usize) -> Lexed {
        if self.text.as_bytes()[self.at - 1].is_ascii_digit() {
            return Err(self.fail(1, "bad-name", "the `_` of a function name must follow a letter"));
        }
        self.at += 1;
        self.skip_letters_and_digits();
        self.reject_touching_not_equal()?;
        if is_mark(self.peek(0)) {
            self.at += 1;
            if self.peek(0).is_ascii_alphanumeric() || is_mark(self.peek(0)) {
                let message = format!("the name `{}` ends with its mark", &self.text[start..self.at]);
                return Err(self.fail(1, "bad-mark", message).help("put a space before or after the mark"));
            }
        }
        let name = Name::new(&self.text[start..self.at]);
        let axes = if self.peek(0) == b'_' { Some(self.axes()?) } else { None };
        Ok(TokenKind::Function { name, axes })
    }

    fn axes(&mut self) -> Result<Rc<[u8]>, Diagnostic> {
        if !self.peek(1).is_ascii_digit() {
            let error = self.fail(1, "bad-name", "a function name has only one `_`; a second starts an axis subscript");
            return Err(error.help("join words with capitals, as in `r_owSums`"));
        }
        self.at += 1;
        let mut axes = Vec::new();
        while self.peek(0).is_ascii_digit() {
            let axis = self.peek(0) - b'0';
            if axis == 0 || axes.contains(&axis) {
                return Err(self.fail(1, "bad-axis", "each axis of a subscript is a different digit from 1 to 9"));
            }
            axes.push(axis);
            self.at += 1;
        }
        if self.peek(0).is_ascii_alphabetic() || self.peek(0) == b'_' {
            return Err(self.fail(1, "bad-name", "a name ends with its axis subscript"));
        }
        Ok(axes.into())
    }

    pub(super) fn underscore(&mut self) -> Lexed {
        let (start, after_group) = (self.at, self.touching() == Some(&TokenKind::CloseParen));
        self.skip_while(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        Ok(match &self.text[start..self.at] {
            "_" if after_group => TokenKind::Applied,
            "_" => TokenKind::Wildcard,
            "_u" => TokenKind::Unused,
            "_l" => TokenKind::Argument(Side::Left),
            "_r" => TokenKind::Argument(Side::Right),
            "_l_" => TokenKind::ArgumentFunction(Side::Left),
            "_r_" => TokenKind::ArgumentFunction(Side::Right),
            _ => {
                let error = self.fail_since(start, "bad-lambda-arg", "a name cannot start with `_`");
                return Err(error.help("a lambda's arguments are `_l` and `_r`; a negative number is written `-1`"));
            }
        })
    }
}
