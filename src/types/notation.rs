//! Types as trees, and the notation in which they are printed and in which built-ins declare theirs.

use std::fmt;

use super::Classes;
use super::table::Head;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Type {
    Int,
    Float,
    Bool,
    Char,
    Unit,
    /// `Error`, `Color`, `Key`, `Event` or `Scale`.
    Opaque(&'static str),
    Box(Box<Type>),
    Outcome(Box<Type>),
    Tuple(Vec<Type>),
    Function(Box<Type>, Box<Type>),
    /// Numbered from 0, and printed as a letter.
    Variable(usize, Classes),
    Never,
}

const OPAQUE: [&str; 5] = ["Error", "Color", "Key", "Event", "Scale"];

impl Type {
    pub(super) fn build(head: Head, mut parts: Vec<Type>) -> Type {
        let mut first = || Box::new(parts.remove(0));
        match head {
            Head::Int => Type::Int,
            Head::Float => Type::Float,
            Head::Bool => Type::Bool,
            Head::Char => Type::Char,
            Head::Unit => Type::Unit,
            Head::Opaque(name) => Type::Opaque(name),
            Head::Box => Type::Box(first()),
            Head::Outcome => Type::Outcome(first()),
            Head::Function => Type::Function(first(), first()),
            Head::Tuple => Type::Tuple(parts),
        }
    }

    /// `None` for a variable or `Never`.
    pub(super) fn split(&self) -> Option<(Head, Vec<&Type>)> {
        Some(match self {
            Type::Int => (Head::Int, vec![]),
            Type::Float => (Head::Float, vec![]),
            Type::Bool => (Head::Bool, vec![]),
            Type::Char => (Head::Char, vec![]),
            Type::Unit => (Head::Unit, vec![]),
            Type::Opaque(name) => (Head::Opaque(name), vec![]),
            Type::Box(content) => (Head::Box, vec![content]),
            Type::Outcome(value) => (Head::Outcome, vec![value]),
            Type::Function(argument, result) => (Head::Function, vec![argument, result]),
            Type::Tuple(parts) => (Head::Tuple, parts.iter().collect()),
            Type::Variable(..) | Type::Never => return None,
        })
    }

    /// The types of the arguments, in the order in which they are supplied.
    pub fn parameters(&self) -> Vec<&Type> {
        let (mut parameters, mut rest) = (Vec::new(), self);
        while let Type::Function(argument, result) = rest {
            parameters.push(&**argument);
            rest = result;
        }
        parameters
    }

    /// Reads a signature such as `(Eq a, Truthy b) => a -> a -> b`. A variable with no stated class is an array.
    pub fn parse(signature: &'static str) -> Option<Type> {
        let (context, body) = signature.split_once("=>").unwrap_or(("", signature));
        let words: Vec<&str> = context.split(['(', ')', ',', ' ']).filter(|word| !word.is_empty()).collect();
        let constraint = |pair: &[&'static str]| Some((*pair.get(1)?, Classes::from_name(pair[0])?));
        let mut reader = Reader { rest: body, constraints: words.chunks(2).map(constraint).collect::<Option<_>>()? };
        reader.arrows().filter(|_| reader.rest.trim().is_empty())
    }

    /// The text of the type without its constraints.
    pub(super) fn body(&self) -> String {
        let grouped = |ty: &Type, needed: bool| if needed { format!("({})", ty.body()) } else { ty.body() };
        let operand = |ty: &Type| grouped(ty, matches!(ty, Type::Function(..) | Type::Box(_) | Type::Outcome(_)));
        match self {
            Type::Opaque(name) => (*name).to_owned(),
            Type::Box(content) => format!("Box {}", operand(content)),
            Type::Outcome(value) => format!("Outcome {}", operand(value)),
            Type::Tuple(parts) => format!("({})", parts.iter().map(Type::body).collect::<Vec<_>>().join(", ")),
            Type::Function(argument, result) => {
                format!("{} -> {}", grouped(argument, matches!(**argument, Type::Function(..))), result.body())
            }
            Type::Variable(index, _) => letter(*index),
            Type::Int | Type::Float | Type::Bool | Type::Char | Type::Unit | Type::Never => format!("{self:?}"),
        }
    }

    fn variables(&self, found: &mut std::collections::BTreeMap<usize, Classes>) {
        if let Type::Variable(index, classes) = self {
            found.insert(*index, *classes);
        }
        self.split().into_iter().flat_map(|(_, parts)| parts).for_each(|part| part.variables(found));
    }
}

fn letter(index: usize) -> String {
    let letter = char::from(b'a' + (index % 26) as u8);
    if index < 26 { letter.to_string() } else { format!("{letter}{}", index / 26) }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let mut variables = Default::default();
        self.variables(&mut variables);
        let constraints = |(index, classes): (usize, Classes)| {
            classes.names().into_iter().map(move |class| format!("{class} {}", letter(index)))
        };
        match &variables.into_iter().flat_map(constraints).collect::<Vec<_>>()[..] {
            [] => write!(out, "{}", self.body()),
            [only] => write!(out, "{only} => {}", self.body()),
            several => write!(out, "({}) => {}", several.join(", "), self.body()),
        }
    }
}

struct Reader {
    rest: &'static str,
    constraints: Vec<(&'static str, Classes)>,
}

impl Reader {
    fn eat(&mut self, text: &str) -> bool {
        self.rest.trim_start().strip_prefix(text).map(|rest| self.rest = rest).is_some()
    }

    fn arrows(&mut self) -> Option<Type> {
        let first = self.operand()?;
        Some(if self.eat("->") { Type::build(Head::Function, vec![first, self.arrows()?]) } else { first })
    }

    fn operand(&mut self) -> Option<Type> {
        if self.eat("(") {
            let mut parts = vec![self.arrows()?];
            while self.eat(",") {
                parts.push(self.arrows()?);
            }
            return self.eat(")").then(|| if parts.len() == 1 { parts.remove(0) } else { Type::Tuple(parts) });
        }
        let text = self.rest.trim_start();
        let word;
        (word, self.rest) = text.split_at(text.bytes().take_while(u8::is_ascii_alphabetic).count());
        Some(match (word, word.as_bytes()) {
            ("Box", _) => Type::Box(Box::new(self.operand()?)),
            ("Outcome", _) => Type::Outcome(Box::new(self.operand()?)),
            (_, [letter @ b'a'..=b'z']) => {
                let stated = self.constraints.iter().filter(|(name, _)| *name == word).map(|(_, class)| *class);
                Type::Variable(usize::from(letter - b'a'), stated.reduce(Classes::with).unwrap_or(Classes::ARRAY))
            }
            _ if OPAQUE.contains(&word) => Type::Opaque(word),
            _ => [Type::Int, Type::Float, Type::Bool, Type::Char, Type::Unit, Type::Never]
                .into_iter()
                .find(|plain| plain.body() == word)?,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::Type;

    #[test]
    fn every_signature_prints_as_it_is_declared() {
        for builtin in xtl_runtime::Builtin::ALL {
            let printed = Type::parse(builtin.signature()).map(|ty| ty.to_string());
            assert_eq!(printed.as_deref(), Some(builtin.signature()), "{builtin:?}");
        }
    }
}
