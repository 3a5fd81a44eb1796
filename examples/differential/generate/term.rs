//! Pieces of program text, with what is known of their values.

use std::fmt;

#[derive(Clone, Copy, PartialEq)]
pub enum Element {
    Int,
    Float,
    Char,
}

/// The length of an axis: a constant, or a variable `n…` plus a constant.
#[derive(Clone, Copy, PartialEq)]
pub struct Length {
    pub symbol: Option<u32>,
    pub offset: i64,
    pub least: i64,
    pub most: i64,
}

#[derive(Clone, PartialEq)]
pub struct Form {
    pub element: Element,
    pub shape: Vec<Length>,
}

/// Bounds on the items of an Int array. They only steer the generator away from errors, so they may be wrong.
#[derive(Clone, Copy)]
pub struct Range(pub i128, pub i128);

/// One token, or something in brackets.
#[derive(Clone)]
pub struct Term {
    pub text: String,
    pub form: Form,
    pub range: Range,
}

/// An array, or a tuple of several. Only the forms and ranges of its parts have a meaning.
#[derive(Clone)]
pub struct Bundle {
    pub text: String,
    pub parts: Vec<Term>,
}

impl Length {
    /// Stands for the whole shape of a parameter that is given arrays of any rank.
    pub const ANY_SHAPE: Self = Self { symbol: Some(0), offset: 0, least: 0, most: 1 };

    pub fn fixed(length: i64) -> Self {
        Self { symbol: None, offset: length, least: length, most: length }
    }

    pub fn constant(self) -> Option<i64> {
        self.symbol.is_none().then_some(self.offset)
    }

    pub fn plus(self, more: i64) -> Self {
        Self { offset: self.offset + more, least: self.least + more, most: self.most + more, ..self }
    }
}

impl fmt::Display for Length {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.symbol, self.offset) {
            (None, length) => write!(f, "{length}"),
            (Some(symbol), 0) => write!(f, "n{symbol}"),
            (Some(symbol), offset) => write!(f, "(n{symbol} + {offset})"),
        }
    }
}

impl Form {
    pub fn new(element: Element, shape: &[Length]) -> Self {
        Self { element, shape: shape.to_vec() }
    }

    pub fn scalar(element: Element) -> Self {
        Self::new(element, &[])
    }

    pub fn of(&self, element: Element) -> Self {
        Self::new(element, &self.shape)
    }

    pub fn shaped(&self, shape: &[Length]) -> Self {
        Self::new(self.element, shape)
    }

    pub fn rank(&self) -> usize {
        self.shape.len()
    }

    pub fn is_any_shape(&self) -> bool {
        self.shape == [Length::ANY_SHAPE]
    }

    /// Empty axes count as 1, since the other axes may still be walked.
    pub fn most_items(&self) -> i64 {
        self.shape.iter().map(|length| length.most.max(1)).product()
    }

    pub fn may_be_empty(&self) -> bool {
        self.shape.iter().any(|length| length.least == 0)
    }

    /// With `removed` axes from `axis` on replaced by `added`.
    pub fn spliced(&self, axis: usize, removed: usize, added: &[Length]) -> Self {
        self.shaped(&[&self.shape[..axis], added, &self.shape[axis + removed..]].concat())
    }

    /// The left argument of a `r_eshape` to this form.
    pub fn shape_text(&self) -> String {
        let is_constant = self.shape.iter().all(|length| length.symbol.is_none());
        match &self.shape[..] {
            [] => String::from("(r_ange 0)"),
            [length] => length.to_string(),
            lengths => format!("({})", joined(lengths, if is_constant { " " } else { " c_at " })),
        }
    }

    pub fn token(&self, range: Range, text: impl fmt::Display) -> Term {
        Term { text: text.to_string(), form: self.clone(), range }
    }

    pub fn term(&self, range: Range, text: impl fmt::Display) -> Term {
        self.token(Range(range.0.max(Range::ALL.0), range.1.min(Range::ALL.1)), format_args!("({text})"))
    }
}

impl Range {
    pub const ALL: Self = Self(i64::MIN as i128, i64::MAX as i128);
    pub const MASK: Self = Self(0, 1);

    pub fn new(low: i64, high: i64) -> Self {
        Self(low.into(), high.into())
    }

    pub fn within_bits(bits: i64) -> Self {
        Self(-(1 << bits), (1 << bits) - 1)
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0.min(other.0), self.1.max(other.1))
    }

    pub fn contains(self, other: Self) -> bool {
        self.0 <= other.0 && other.1 <= self.1
    }

    /// The least range that is symmetric about zero and holds this one.
    pub fn mirrored(self) -> Self {
        self.union(Self(-self.1, -self.0))
    }

    /// The range of an operation that is monotonic in each argument.
    pub fn corners(self, other: Self, operation: impl Fn(i128, i128) -> i128) -> Self {
        let corners = [(self.0, other.0), (self.0, other.1), (self.1, other.0), (self.1, other.1)];
        corners.map(|(x, y)| operation(x, y)).iter().fold(Self(i128::MAX, i128::MIN), |all, &x| all.union(Self(x, x)))
    }
}

impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl Bundle {
    /// The parts as an expression, or as a pattern if they are names.
    pub fn of(parts: Vec<Term>) -> Self {
        let text = if let [only] = &parts[..] { only.text.clone() } else { format!("({})", joined(&parts, ", ")) };
        Self { text, parts }
    }

    /// Another expression with parts like these.
    pub fn like(&self, text: impl fmt::Display) -> Self {
        Self { text: format!("({text})"), parts: self.parts.clone() }
    }

    pub fn part(&self, index: usize) -> Term {
        let Term { form, range, .. } = &self.parts[index];
        if self.parts.len() == 1 {
            return form.token(*range, self);
        }
        let pattern: Vec<&str> = (0..self.parts.len()).map(|at| if at == index { "part" } else { "_" }).collect();
        form.term(*range, format_args!("{{ ({}) -> part }} {self}", pattern.join(", ")))
    }

    pub fn most_items(&self) -> i64 {
        self.parts.iter().map(|part| part.form.most_items()).max().unwrap_or(1)
    }
}

impl From<Term> for Bundle {
    fn from(term: Term) -> Self {
        Self::of(vec![term])
    }
}

impl fmt::Display for Bundle {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.text)
    }
}

pub fn joined(items: impl IntoIterator<Item = impl fmt::Display>, separator: &str) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(separator)
}
