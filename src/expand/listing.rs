//! A file as it reads after expansion.

use super::calls::Splice;
use super::statements::{Brackets, top_level};
use crate::syntax::{self, SourceId, SourceMap, Token, TokenKind};

/// A generated line wider than this is broken inside its braces.
const WIDTH: usize = 80;
const INDENT: usize = 2;

pub fn of(file: SourceId, splices: &[Splice], sources: &SourceMap) -> String {
    spliced(file, splices, sources, &|text, indent| lay_out(&text, indent))
}

/// A text with its calls replaced. `finish` is given what each call wrote, itself fully expanded, and
/// the indentation of the call's line.
fn spliced(
    source: SourceId,
    splices: &[Splice],
    sources: &SourceMap,
    finish: &dyn Fn(String, usize) -> String,
) -> String {
    let (text, start) = (sources.text(source), sources.start(source));
    let (mut result, mut done, mut indent) = (String::new(), 0, 0);
    for splice in splices {
        let before = &text[done..(splice.call.start - start) as usize];
        if let Some((_, line)) = before.rsplit_once('\n') {
            indent = line.bytes().take_while(|&byte| byte == b' ').count();
        }
        let written = finish(spliced(splice.text, &splice.inner, sources, &|text, _| text), indent);
        let (open, close) = if splice.is_statement { ("", "") } else { ("(", ")") };
        result.extend([before, open, &written, close]);
        done = (splice.call.end - start) as usize;
    }
    result + &text[done..]
}

fn lay_out(text: &str, indent: usize) -> String {
    let tokens = syntax::lex(text, 0).unwrap_or_default();
    let mut layout = Layout { text, result: String::new(), done: 0 };
    for line in tokens.split(|token| token.kind == TokenKind::Newline) {
        layout.line(line, indent);
    }
    layout.result + &text[layout.done..]
}

/// Copies a text, with line breaks in place of some of the gaps between its tokens.
struct Layout<'a> {
    text: &'a str,
    result: String,
    done: usize,
}

impl Layout<'_> {
    fn line(&mut self, tokens: &[Token], indent: usize) {
        let (Some(first), Some(last)) = (tokens.first(), tokens.last()) else { return };
        let width = self.text[first.span.start as usize..last.span.end as usize].chars().take(WIDTH + 1).count();
        if indent + width <= WIDTH || indent > WIDTH / 2 {
            return;
        }
        let mut rest = tokens;
        while let Some(open) = rest.iter().position(|token| token.kind == TokenKind::OpenBrace) {
            let mut brackets = Brackets::default();
            let closes = |token: &Token| {
                brackets.pass(&token.kind);
                brackets.depth() == 0
            };
            let Some(length) = rest[open..].iter().position(closes) else { return };
            self.lambda(&rest[open..=open + length], indent);
            rest = &rest[open + length..];
        }
    }

    /// Puts each statement on a line of its own. `tokens` include the braces.
    fn lambda(&mut self, tokens: &[Token], indent: usize) {
        let [_, inside @ .., close] = tokens else { return };
        let head = inside.iter().position(|token| matches!(token.kind, TokenKind::Arrow | TokenKind::OpenBrace));
        let head = head.filter(|&at| inside[at].kind == TokenKind::Arrow).map_or(0, |at| at + 1);
        let mut previous = &tokens[head];
        for (statement, _) in top_level(&inside[head..]) {
            let (Some(first), Some(last)) = (statement.first(), statement.last()) else { continue };
            self.break_between(previous, first, indent + INDENT);
            self.line(statement, indent + INDENT);
            previous = last;
        }
        self.break_between(previous, close, indent);
    }

    fn break_between(&mut self, before: &Token, after: &Token, indent: usize) {
        self.result.extend([&self.text[self.done..before.span.end as usize], "\n", &" ".repeat(indent)]);
        self.done = after.span.start as usize;
    }
}
