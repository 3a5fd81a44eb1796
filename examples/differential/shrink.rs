//! Makes a failing program smaller by edits to its text. An edit that breaks the program no longer fails in the
//! same way, so it is simply not kept.

use std::ops::Range;

use xtl::syntax::{Number, Token, TokenKind, lex};

/// What may stand in for an expression of each type and low rank.
const STAND_INS: [&str; 6] = ["1", "0", "1.0", "(1 2)", "(1.0 2.0)", "(2 2 r_eshape 1)"];

/// Text to put in place of a range of bytes.
type Edit = (Range<usize>, String);

pub fn shrink(program: &str, mut still_fails: impl FnMut(&str) -> bool) -> String {
    let mut smallest = program.to_owned();
    loop {
        let before = smallest.clone();
        for propose in [deletions, replacements, smaller_numbers] {
            // After an edit, go on from the same place in the new list.
            let mut next = 0;
            while let Some((tried, candidate)) = (propose(&smallest, &lex(&smallest, 0).unwrap_or_default())
                .into_iter())
            .map(|(range, text)| [&smallest[..range.start], &text, &smallest[range.end..]].concat())
            .enumerate()
            .skip(next)
            .find(|(_, candidate)| still_fails(candidate))
            {
                (next, smallest) = (tried, candidate);
            }
        }
        if smallest == before {
            return smallest;
        }
    }
}

fn bytes(first: &Token, last: &Token) -> Range<usize> {
    first.span.start as usize..last.span.end as usize
}

/// The positions of each pair of brackets, in the order in which they open.
fn groups(tokens: &[Token]) -> Vec<(usize, usize)> {
    let (mut open, mut groups) = (Vec::new(), Vec::new());
    for (at, token) in tokens.iter().enumerate() {
        match token.kind {
            TokenKind::OpenParen | TokenKind::OpenBrace | TokenKind::OpenBracket => open.push(at),
            TokenKind::CloseParen | TokenKind::CloseBrace | TokenKind::CloseBracket => {
                groups.extend(open.pop().map(|first| (first, at)));
            }
            _ => {}
        }
    }
    groups.sort_unstable();
    groups
}

/// Each statement with the separator after it, last first; then the name of each binding, which leaves its value shown.
fn deletions(_: &str, tokens: &[Token]) -> Vec<Edit> {
    let (mut starts, mut statements, mut names) = (vec![0], Vec::new(), Vec::new());
    for (at, token) in tokens.iter().enumerate() {
        let start = starts.last().copied().unwrap_or(at);
        match token.kind {
            TokenKind::OpenParen | TokenKind::OpenBrace | TokenKind::OpenBracket => starts.push(at + 1),
            TokenKind::CloseParen | TokenKind::CloseBrace | TokenKind::CloseBracket => drop(starts.pop()),
            TokenKind::Assign => names.push(bytes(&tokens[start], token)),
            TokenKind::Newline | TokenKind::Semicolon | TokenKind::Arrow => {
                if token.kind != TokenKind::Arrow {
                    statements.push(bytes(&tokens[start], token));
                }
                starts.pop();
                starts.push(at + 1);
            }
            _ => {}
        }
    }
    statements.into_iter().rev().chain(names).map(|range| (range, String::new())).collect()
}

/// For each parenthesised expression, outermost first: a constant, or one of the values inside it. For each
/// variable, a constant.
fn replacements(text: &str, tokens: &[Token]) -> Vec<Edit> {
    let mut groups = groups(tokens);
    groups.retain(|&(first, _)| tokens[first].kind == TokenKind::OpenParen);
    let variables = (0..tokens.len()).filter(|&at| matches!(tokens[at].kind, TokenKind::Variable(_)));
    let mut values: Vec<(usize, usize)> = variables.map(|at| (at, at)).chain(groups).collect();
    values.sort_unstable();
    let mut edits = Vec::new();
    for (index, &(first, last)) in values.iter().enumerate() {
        let range = bytes(&tokens[first], &tokens[last]);
        let inside = values[index + 1..].iter().take_while(|(start, _)| *start < last).take(12);
        let inside = inside.map(|&(first, last)| &text[bytes(&tokens[first], &tokens[last])]);
        let is_smaller = |text: &&str| text.len() < range.len();
        edits.extend(
            STAND_INS.into_iter().chain(inside).filter(is_smaller).map(|text| (range.clone(), text.to_owned())),
        );
    }
    edits
}

fn smaller_numbers(_: &str, tokens: &[Token]) -> Vec<Edit> {
    let smaller = |token: &Token| match token.kind {
        TokenKind::Number(Number::Int(value)) if value.unsigned_abs() > 1 => {
            vec![String::from("1"), (value / 2).to_string()]
        }
        TokenKind::Number(Number::Float(value)) if value != 1.0 => vec![String::from("1.0")],
        _ => Vec::new(),
    };
    tokens.iter().flat_map(|token| smaller(token).into_iter().map(|text| (bytes(token, token), text))).collect()
}
