//! What each stretch of a text is, for coloring.

use std::ops::Range;

use crate::syntax::{Name, Token, TokenKind, scan};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Builtin,
    UserFunction,
    LibraryFunction,
    Macro,
    Variable,
    LambdaArgument,
    Number,
    Exponent,
    String,
    Symbol,
    Quote,
    Punctuation,
    /// The parentheses and `_` of `(expr)_`.
    Applied,
    Unit,
    Comment,
    Doc,
    Heading,
    Space,
    Error,
}

/// A token, or what lies between two.
pub struct Stretch {
    pub range: Range<usize>,
    pub class: Class,
    pub token: Option<TokenKind>,
}

impl Class {
    /// Its name in `[]V_IEW`, and its ANSI style.
    fn description(self) -> (&'static str, &'static str) {
        match self {
            Self::Builtin => ("builtin", "34"),
            Self::UserFunction => ("userfunc", "32"),
            Self::LibraryFunction => ("libfunc", "36"),
            Self::Macro => ("macro", "1;35"),
            Self::Variable => ("variable", ""),
            Self::LambdaArgument => ("lambdaarg", "35"),
            Self::Number => ("number", "33"),
            Self::Exponent => ("exponent", "33"),
            Self::String => ("string", "92"),
            Self::Symbol => ("symbol", "34"),
            Self::Quote => ("quote", "34"),
            Self::Punctuation => ("punct", ""),
            Self::Applied => ("applied", "4"),
            Self::Unit => ("unit", "33"),
            Self::Comment => ("comment", "2"),
            Self::Doc => ("doc", "2;3"),
            Self::Heading => ("heading", "1"),
            Self::Space => ("space", ""),
            Self::Error => ("error", "4;31"),
        }
    }

    pub fn name(self) -> &'static str {
        self.description().0
    }

    /// The text in this class's color, for a terminal.
    pub fn paint(self, text: &str) -> String {
        match self.description().1 {
            "" => text.to_owned(),
            style => format!("\x1b[{style}m{text}\x1b[0m"),
        }
    }

    fn of_function(name: &Name) -> Self {
        match name.prefix() {
            _ if name.is_macro() => Self::Macro,
            None => Self::Builtin,
            Some("u") => Self::UserFunction,
            Some(_) => Self::LibraryFunction,
        }
    }

    fn of_comment(comment: &str, is_alone: bool) -> Self {
        match comment.split([' ', '\r']).next() {
            Some("##") if is_alone => Self::Doc,
            Some("###") if is_alone => Self::Heading,
            _ => Self::Comment,
        }
    }

    fn of(tokens: &[Token], at: usize, text: &str) -> Self {
        let kind = |at: usize| tokens.get(at).map(|token| &token.kind);
        let (previous, span) = (kind(at.wrapping_sub(1)), tokens[at].span);
        match (&tokens[at].kind, previous, kind(at + 1)) {
            (TokenKind::Function { name, .. }, ..)
            | (TokenKind::Exponent(_), Some(TokenKind::Function { name, .. }), _)
            | (TokenKind::Quote, _, Some(TokenKind::Function { name, .. })) => Self::of_function(name),
            (TokenKind::Symbol(_), ..) | (TokenKind::Quote, _, Some(TokenKind::Symbol(_))) => Self::Symbol,
            (TokenKind::Variable(name), ..) if name.is_system() => Self::Builtin,
            (TokenKind::Variable(_), ..) => Self::Variable,
            (TokenKind::Argument(_) | TokenKind::ArgumentFunction(_) | TokenKind::Unused, ..) => Self::LambdaArgument,
            (TokenKind::Number(_), ..) => Self::Number,
            (TokenKind::Exponent(_), ..) => Self::Exponent,
            (TokenKind::String { .. }, ..) => Self::String,
            (TokenKind::Quote, ..) => Self::Quote,
            (TokenKind::Unit, ..) => Self::Unit,
            (TokenKind::Newline, ..) => Self::Space,
            (TokenKind::Applied, ..) | (TokenKind::CloseParen, _, Some(TokenKind::Applied)) => Self::Applied,
            (TokenKind::Comment, ..) => Self::of_comment(
                &text[span.start as usize..span.end as usize],
                matches!(previous, None | Some(TokenKind::Newline)),
            ),
            _ => Self::Punctuation,
        }
    }
}

/// The whole of a text, in order. What does not lex is of the class `Error`.
pub fn stretches(text: &str) -> Vec<Stretch> {
    let tokens: Vec<Token> = scan(text, 0).into_iter().flatten().collect();
    let (mut found, mut open_parens, mut done) = (Vec::new(), Vec::new(), 0);
    for (at, token) in tokens.iter().enumerate() {
        let range = (token.span.start as usize).max(done)..(token.span.end as usize).max(done);
        found.extend(gap(text, done..range.start));
        let class = Class::of(&tokens, at, text);
        if token.kind == TokenKind::OpenParen {
            open_parens.push(found.len());
        } else if token.kind == TokenKind::CloseParen
            && let Some(open) = open_parens.pop()
        {
            found[open] = Stretch { class, range: found[open].range.clone(), token: Some(TokenKind::OpenParen) };
        }
        done = range.end;
        found.push(Stretch { range, class, token: Some(token.kind.clone()) });
    }
    found.extend(gap(text, done..text.len()));
    found
}

fn gap(text: &str, Range { start, end }: Range<usize>) -> impl Iterator<Item = Stretch> {
    const BLANKS: [char; 3] = [' ', '\t', '\r'];
    let last = start + text[start..end].trim_end_matches(BLANKS).len();
    let first = last - text[start..last].trim_start_matches(BLANKS).len();
    [(start..first, Class::Space), (first..last, Class::Error), (last..end, Class::Space)]
        .into_iter()
        .filter(|(range, _)| !range.is_empty())
        .map(|(range, class)| Stretch { range, class, token: None })
}
