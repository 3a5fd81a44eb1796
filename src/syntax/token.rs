//! Tokens. Each carries its meaning, so nothing after the lexer cares how it was spelled.

use std::fmt;
use std::rc::Rc;

use xtl_runtime::Span;

#[derive(Clone, Debug, PartialEq)]
pub struct Token {
    pub kind: TokenKind,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum TokenKind {
    Number(Number),
    /// A touching `^` and its literal.
    Exponent(Number),
    String {
        value: Rc<str>,
        form: StringForm,
    },
    Variable(Name),
    /// Macros too. `axes` holds the digits of a subscript.
    Function {
        name: Name,
        axes: Option<Rc<[u8]>>,
    },
    /// `+`, `<=` and the like, in ASCII.
    Symbol(&'static str),
    /// `_l` or `_r`.
    Argument(Side),
    /// `_l_` or `_r_`.
    ArgumentFunction(Side),
    /// `_u`.
    Unused,
    /// A lone `_`.
    Wildcard,
    /// The `_` of `(expr)_`.
    Applied,
    /// `@`.
    Unit,
    Quote,
    /// `~`.
    Lazy,
    /// `?`.
    Guard,
    Assign,
    Arrow,
    Semicolon,
    Comma,
    Newline,
    OpenParen,
    CloseParen,
    OpenBrace,
    CloseBrace,
    OpenBracket,
    CloseBracket,
    /// `|>`.
    Pipe,
    /// The `$` of `$name`.
    Label,
    /// From `#` to the end of the line. Only `scan` keeps these.
    Comment,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Int(i64),
    Float(f64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Left,
    Right,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StringForm {
    Plain,
    /// `r"..."` or `r#"..."#`.
    Raw,
    /// `c"..."` or `c#"..."#`.
    Code,
}

/// A name in its ASCII spelling, with its prefix and mark but no subscript.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Name(Rc<str>);

impl Name {
    pub fn new(spelling: &str) -> Self {
        Self(spelling.into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Without its colon.
    pub fn prefix(&self) -> Option<&str> {
        self.0.split_once(':').map(|(prefix, _)| prefix)
    }

    /// What follows the prefix.
    pub fn base(&self) -> &str {
        self.0.split_once(':').map_or(&self.0, |(_, base)| base)
    }

    pub fn is_function(&self) -> bool {
        self.0.contains('_')
    }

    pub fn is_macro(&self) -> bool {
        self.0.ends_with('<')
    }

    pub fn is_mutable(&self) -> bool {
        self.0.ends_with('!') && !self.is_function()
    }

    pub fn is_system(&self) -> bool {
        self.0.starts_with("[]")
    }

    /// Whether it is lexically scoped, as opposed to prefixed or a system name.
    pub fn is_plain(&self) -> bool {
        !self.is_system() && (self.prefix().is_none() || self.is_generated())
    }

    /// Whether it has a prefix such as `g1:`, which only `[]G_ENSYM` may give.
    pub fn is_generated(&self) -> bool {
        let digits = self.prefix().and_then(|prefix| prefix.strip_prefix('g'));
        digits.is_some_and(|digits| !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit()))
    }
}

impl fmt::Display for Name {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.0)
    }
}
