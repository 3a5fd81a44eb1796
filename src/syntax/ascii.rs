//! Turns decorated source back into ASCII, remembering where each byte came from.

use super::glyphs::{ALIAS_END, AXES, Alphabet, COMMENT_MARKERS, EXPONENT, PREFIX, QUAD, TOKENS, UNDERLINE};
use super::lexer::{StringOpening, is_mark};
use super::token::StringForm;

/// Replaces the glyphs of the decorated notation. Anything else stays as it is.
pub fn to_ascii(text: &str) -> String {
    Transcript::of(text, true).text
}

pub(super) struct Transcript {
    pub text: String,
    /// The offset in the original of each byte of `text`, and of its end.
    pub origins: Vec<u32>,
}

impl Transcript {
    /// Code strings are drawn as code one level deep; `open_code_strings` says to read them back too.
    pub fn of(source: &str, open_code_strings: bool) -> Self {
        let mut transcript = Self { text: String::with_capacity(source.len()), origins: Vec::new() };
        let mut at = 0;
        while at < source.len() {
            at += transcript.step(&source[at..], at, open_code_strings);
        }
        transcript.origins.push(source.len() as u32);
        transcript
    }

    /// Transcribes the start of `rest`, and gives the number of bytes used.
    fn step(&mut self, rest: &str, at: usize, open_code_strings: bool) -> usize {
        if let Some(opening) = StringOpening::at(rest).filter(|_| rest.starts_with('"') || self.word().is_empty()) {
            let Some(inside) = opening.inside(rest) else { return self.copy(opening.unclosed(rest), at) };
            let end = inside.end + opening.closing_length();
            if opening.form != StringForm::Code || !open_code_strings {
                return self.copy(&rest[..end], at);
            }
            self.copy(&rest[..inside.start], at);
            self.replace(&Self::of(&rest[inside.clone()], false).text, at + inside.start);
            self.copy(&rest[inside.end..end], at + inside.end);
            return end;
        }
        for (plain, drawn) in COMMENT_MARKERS {
            if let Some(marker) = [plain, drawn].into_iter().find(|marker| rest.starts_with(marker)) {
                let end = rest.find('\n').unwrap_or(rest.len());
                self.replace(plain, at);
                self.copy(&rest[marker.len()..end], at + marker.len());
                return end;
            }
        }
        let first = rest.chars().next().unwrap_or_default();
        let (own, after) = rest.split_at(first.len_utf8());
        if first.is_ascii() {
            return self.copy(own, at);
        }
        if let Some(length) = self.raised_or_lowered(rest, at) {
            return length;
        }
        match (first, TOKENS.iter().find(|(_, drawn)| *drawn == first)) {
            (_, Some((plain, _))) => self.whole_token(plain, after, at),
            (UNDERLINE, _) if self.text.ends_with('(') => {}
            (UNDERLINE, _) => self.replace("_", at),
            (QUAD, _) => self.replace("[]", at),
            _ => return self.copy(own, at),
        }
        own.len()
    }

    /// A prefix, an exponent or a subscript.
    fn raised_or_lowered(&mut self, rest: &str, at: usize) -> Option<usize> {
        let run = |alphabet: &Alphabet| {
            let plain: String = rest.chars().map_while(|drawn| alphabet.read(drawn)).collect();
            let length: usize = rest.chars().take(plain.len()).map(char::len_utf8).sum();
            (length > 0).then_some((plain, length))
        };
        let (plain, length) = if let Some((prefix, length)) = run(&PREFIX) {
            match rest[length..].starts_with(ALIAS_END) {
                true => (format!("\"{prefix}:\" "), length + ALIAS_END.len_utf8()),
                false => (format!("{prefix}:"), length),
            }
        } else if let Some((exponent, length)) = run(&EXPONENT).filter(|(plain, _)| !plain.starts_with('.')) {
            (format!("^{exponent}"), length)
        } else {
            run(&AXES).map(|(axes, length)| (format!("_{axes}"), length))?
        };
        self.replace(&plain, at);
        Some(length)
    }

    /// A glyph is a token by itself, so it is set apart where its ASCII would run into a neighbour.
    fn whole_token(&mut self, plain: &str, after: &str, at: usize) {
        let word = self.word();
        let takes_mark = word.contains('_') && !word.starts_with('_');
        let is_name = word.starts_with(|first: char| first.is_ascii_alphabetic());
        let joins_name = (takes_mark && is_mark(plain.as_bytes()[0])) || (is_name && plain == "!=");
        let touches_left = self.text.ends_with(|last: char| last.is_ascii_alphanumeric() || ")!".contains(last));
        let looks_like_sign = plain == "-" && touches_left && after.starts_with(|next: char| next.is_ascii_digit());
        if joins_name {
            self.replace(" ", at);
        }
        self.replace(plain, at);
        if looks_like_sign {
            self.replace(" ", at + '−'.len_utf8());
        }
    }

    /// The letters, digits and underscores just written. A long run is cut short, to stay linear.
    fn word(&self) -> &str {
        let is_part = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
        &self.text[self.text.len() - self.text.bytes().rev().take(64).take_while(is_part).count()..]
    }

    fn copy(&mut self, text: &str, at: usize) -> usize {
        self.text.push_str(text);
        self.origins.extend((at..at + text.len()).map(|offset| offset as u32));
        text.len()
    }

    fn replace(&mut self, plain: &str, at: usize) {
        self.text.push_str(plain);
        self.origins.resize(self.text.len(), at as u32);
    }
}
