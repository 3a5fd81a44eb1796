//! Draws source in the decorated notation: plainly, so that it reads back, or highlighted, for the eye alone.

mod class;

use std::ops::Range;

use super::glyphs::{AXES, COMMENT_MARKERS, EXPONENT, PREFIX, QUAD, TOKENS, UNDERLINE};
use super::lexer::StringOpening;
use super::{Diagnostic, Name, StringForm, TokenKind, lex, to_ascii};
pub use class::Class;
use class::{Stretch, stretches};

/// As much drawn text as has one class.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Run {
    pub text: String,
    pub class: Class,
}

/// The plain decorated form. An error's span counts from the start of `text`.
pub fn decorate(text: &str) -> Result<String, Diagnostic> {
    lex(text, 0)?;
    Ok(Drawing::of(&to_ascii(text), Medium::Plain).text())
}

/// The rows of `[]V_IEW`.
pub fn highlight(text: &str) -> Vec<Run> {
    Drawing::of(&to_ascii(text), Medium::Highlighted).runs
}

/// The highlighted form, for a terminal.
pub fn colored(text: &str) -> String {
    highlight(text).iter().map(|run| run.class.paint(&run.text)).collect()
}

/// The classes of a text as it is typed.
pub fn classify(text: &str) -> Vec<(Range<usize>, Class)> {
    stretches(text).into_iter().map(|stretch| (stretch.range, stretch.class)).collect()
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Medium {
    Plain,
    /// Can underline by itself, and need not read back.
    Highlighted,
}

struct Drawing {
    medium: Medium,
    runs: Vec<Run>,
    /// The width of the line drawn so far.
    column: usize,
}

impl Drawing {
    fn of(text: &str, medium: Medium) -> Self {
        let mut drawing = Self { medium, runs: Vec::new(), column: 0 };
        drawing.code(text, false);
        drawing
    }

    fn text(self) -> String {
        self.runs.into_iter().map(|run| run.text).collect()
    }

    fn push(&mut self, text: &str, class: Class) {
        let last_line = text.rsplit('\n').next().unwrap_or_default();
        let kept = if last_line.len() == text.len() { self.column } else { 0 };
        self.column = kept + last_line.chars().filter(|&character| character != UNDERLINE).count();
        match self.runs.last_mut() {
            Some(last) if last.class == class => last.text.push_str(text),
            _ if text.is_empty() => {}
            _ => self.runs.push(Run { text: text.to_owned(), class }),
        }
    }

    fn code(&mut self, text: &str, in_string: bool) {
        for Stretch { range, class, token } in stretches(text) {
            let typed = &text[range.clone()];
            match token {
                Some(TokenKind::String { value, form: StringForm::Code }) if !in_string && lex(&value, 0).is_ok() => {
                    let opening = StringOpening::at(typed).map_or((0, 0), |it| (it.length, it.closing_length()));
                    self.push(&typed[..opening.0], class);
                    self.code(&value, true);
                    self.push(&typed[typed.len() - opening.1..], class);
                }
                Some(TokenKind::Comment) => {
                    if self.medium == Medium::Highlighted && !in_string {
                        let column = text[..range.start].chars().rev().take_while(|&before| before != '\n').count();
                        self.push(&" ".repeat(column.saturating_sub(self.column)), Class::Space);
                    }
                    self.comment(typed, class);
                }
                Some(TokenKind::Applied) => {}
                Some(_) if class == Class::Applied && self.medium == Medium::Plain => {
                    self.push(&format!("{typed}{UNDERLINE}"), class);
                }
                Some(token) => self.push(&drawn(&token, typed).unwrap_or_else(|| typed.to_owned()), class),
                None => self.push(typed, class),
            }
        }
    }

    fn comment(&mut self, typed: &str, class: Class) {
        let [heading, doc, remark] = COMMENT_MARKERS;
        let (plain, marker) = match class {
            Class::Heading => heading,
            Class::Doc => doc,
            _ => remark,
        };
        self.push(marker, class);
        let mut rest = typed.strip_prefix(plain).unwrap_or(typed);
        while self.medium == Medium::Highlighted
            && let Some((before, after)) = rest.split_once('`')
            && let Some((code, after)) = after.split_once('`')
        {
            self.push(before, class);
            self.push(&Self::of(code, self.medium).text(), class);
            rest = after;
        }
        self.push(rest, class);
    }
}

/// The drawn form of a token, if it has one.
fn drawn(token: &TokenKind, typed: &str) -> Option<String> {
    let glyph = |typed: &str| TOKENS.iter().find(|(plain, _)| *plain == typed).map(|&(_, glyph)| glyph);
    match token {
        TokenKind::Variable(name) => Some(drawn_name(name)),
        TokenKind::Function { name, .. } => {
            let subscript = typed.get(name.as_str().len() + 1..).unwrap_or_default();
            Some(drawn_name(name) + &AXES.draw(subscript)?)
        }
        TokenKind::Exponent(_) => EXPONENT.draw(typed.strip_prefix('^')?),
        TokenKind::ArgumentFunction(_) => Some(String::from_iter([glyph(typed.strip_suffix('_')?)?, UNDERLINE])),
        _ => glyph(typed).map(String::from),
    }
}

fn drawn_name(name: &Name) -> String {
    let prefix = name.prefix().map(|prefix| PREFIX.draw(prefix).unwrap_or_else(|| format!("{prefix}:")));
    let base = name.base().replacen("[]", &QUAD.to_string(), 1).replacen('_', &UNDERLINE.to_string(), 1);
    prefix.unwrap_or_default() + &base
}
