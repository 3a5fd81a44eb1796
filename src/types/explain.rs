//! Turns a failed unification into a report: what was expected and found, where from, and the likely fix.

use xtl_runtime::Builtin;

use super::infer::Checker;
use super::table::{Head, MAX_TYPE_SIZE, Shown, TypeId};
use super::unify::Conflict;
use super::{Classes, Type};
use crate::scope::term::{Binding, BindingId, BindingKind, Literal, Term, TermKind};
use crate::syntax::Diagnostic;

/// Why two types had to agree.
#[derive(Clone, Copy)]
pub(super) enum Context<'t> {
    /// `earlier` is the left argument, when the right one is at fault.
    Argument {
        function: &'t Term,
        earlier: Option<&'t Term>,
        argument: &'t Term,
    },
    /// `function` must take another argument after `supplied` of them.
    Callee {
        function: &'t Term,
        supplied: usize,
    },
    /// An argument that comes from outside the program.
    Call(&'t Term),
    Condition(&'t Term),
    Result {
        first: &'t Term,
        later: &'t Term,
    },
    Pattern(&'t Term),
    Assignment {
        binding: BindingId,
        value: &'t Term,
    },
    /// The name was used before or inside its own definition.
    Definition {
        binding: BindingId,
        value: &'t Term,
    },
}

/// The outermost step of a bound value.
pub(super) enum TypeSource {
    Integer,
    Builtin(Builtin),
}

impl TypeSource {
    pub fn of(value: &Term) -> Option<Self> {
        match &value.kind {
            TermKind::Literal(Literal::Integer, _) => Some(Self::Integer),
            TermKind::Builtin(builtin) => Some(Self::Builtin(*builtin)),
            TermKind::Subscript(function, _) | TermKind::Apply { function, .. } => Self::of(function),
            _ => None,
        }
    }
}

/// Longer types are cut short in a message.
const LONGEST_SHOWN: usize = 200;

pub(super) fn too_large() -> Diagnostic {
    Diagnostic::error("too-large", "the types here grow too large").note(format!(
        "a type may have {MAX_TYPE_SIZE} parts, and all types together must stay in proportion to the program"
    ))
}

impl Checker<'_> {
    /// `wanted` is the whole of the expected type, of which the conflict may name only a part.
    pub fn explain(&self, conflict: Conflict, wanted: TypeId, context: Context) -> Diagnostic {
        let mut report = Report { checker: self, shown: Shown::default() };
        match conflict {
            Conflict::TooLarge => too_large(),
            Conflict::Infinite { variable, whole } => {
                let (variable, whole) = (report.text(variable), report.text(whole));
                Diagnostic::error("infinite-type", format!("a type would contain itself: {variable} = {whole}"))
                    .help("look for a missing or extra argument; applying a function to itself needs `--untyped`")
            }
            Conflict::Mismatch { expected, found } => {
                let message =
                    format!("expected {}, found {}", report.noun(expected, found), report.noun(found, expected));
                let error = report.origins(Diagnostic::error("type-mismatch", message), wanted, context);
                report.fix(expected, found, context).into_iter().fold(error, Diagnostic::help)
            }
        }
    }
}

struct Report<'a> {
    checker: &'a Checker<'a>,
    shown: Shown,
}

impl Report<'_> {
    fn text(&mut self, ty: TypeId) -> String {
        let tree = self.checker.types.table.export(ty, &mut self.shown).ok();
        shortened(tree.map_or_else(|| "a very large type".to_owned(), |tree| tree.body()))
    }

    /// Describes a type; a variable by the class that keeps it from being `other`.
    fn noun(&mut self, ty: TypeId, other: TypeId) -> String {
        let table = &self.checker.types.table;
        let Some(classes) = table.variable(ty).map(|variable| variable.classes) else {
            return match table.head(ty) {
                Some(Head::Function) => format!("a function ({})", self.text(ty)),
                Some(Head::Tuple) => format!("a tuple {}", self.text(ty)),
                _ => self.text(ty),
            };
        };
        if classes == Classes::NUM.with(Classes::TRUTHY) {
            return "Int".to_owned();
        }
        let excludes_other = |class: Classes| table.head(other).is_none_or(|head| !class.admits(head));
        let nouns = [
            (Classes::NUM, "a number"),
            (Classes::TRUTHY, "a truth value (Bool or Int)"),
            (Classes::ORD, "numbers or characters"),
            (Classes::ARRAY, "an array"),
            (Classes::EQ, "values that `=` can compare"),
        ];
        match nouns.into_iter().find(|&(class, _)| classes.implies(class) && excludes_other(class)) {
            Some((_, noun)) => noun.to_owned(),
            None if classes.implies(Classes::MATCH) => "values that can be compared".to_owned(),
            None => "any value".to_owned(),
        }
    }

    fn origins(&mut self, error: Diagnostic, wanted: TypeId, context: Context) -> Diagnostic {
        let binding = |id| &self.checker.scopes[id];
        match context {
            Context::Argument { function, earlier, argument } => {
                let error = earlier.into_iter().chain([argument]).fold(error, |error, term| self.origin(error, term));
                self.signature(error, function)
            }
            Context::Callee { function, supplied: 0 } if !matches!(function.kind, TermKind::Apply { .. }) => {
                self.origin(error, function)
            }
            Context::Callee { function, .. } | Context::Call(function) => self.signature(error, function),
            Context::Condition(value) | Context::Pattern(value) => self.origin(error, value),
            Context::Result { first, later } => {
                let error = self.origin(error, first);
                self.origin(error, later).note("a guard's result and the rest of the lambda must have the same type")
            }
            Context::Assignment { binding: id, value } => {
                let Binding { name, span, .. } = binding(id);
                let remark = format!("`{name}` gets its type here, for good: {}", self.noun(wanted, wanted));
                self.origin(error, value).label(*span, remark)
            }
            Context::Definition { binding: id, value } => {
                let (used, defined) = (self.text(wanted), self.text(self.checker.types.type_of(value.id)));
                error
                    .note(format!("`{}` is used as {used}, but defined as {defined}", binding(id).name))
                    .note("a name has one type in its own definition and in those above it")
            }
        }
    }

    /// Labels a term with its type, and a variable's binding as the source of that type.
    fn origin(&mut self, error: Diagnostic, term: &Term) -> Diagnostic {
        let ty = self.checker.types.type_of(term.id);
        let noun = self.noun(ty, ty);
        let remark = match &term.kind {
            TermKind::Literal(Literal::Float, _) => "a Float literal".to_owned(),
            TermKind::Literal(Literal::String, _) => "a string, whose type is Char".to_owned(),
            TermKind::Literal(Literal::Strings, _) => "strings side by side are boxed: Box Char".to_owned(),
            TermKind::Variable(id) => {
                let Binding { name, span, kind, .. } = &self.checker.scopes[*id];
                return match kind {
                    _ if name.as_str().is_empty() => error.label(term.span, format!("this is given {noun}")),
                    BindingKind::Param { .. } => {
                        error.label(term.span, format!("the parameter `{name}` is {noun}, from its other uses"))
                    }
                    _ => error
                        .label(term.span, format!("`{name}` is {noun}"))
                        .label(*span, format!("`{name}` gets its type here{}", self.reason(*id))),
                };
            }
            TermKind::Apply { function, .. } => match self.callee(function) {
                Some((name, _)) => format!("`{name}` gives {noun} here"),
                None => format!("this is {noun}"),
            },
            _ => format!("this is {noun}"),
        };
        error.label(term.span, remark)
    }

    /// Why a binding has its type, where that is plain.
    fn reason(&self, binding: BindingId) -> String {
        let types = &self.checker.types;
        match types.sources.get(&binding) {
            Some(TypeSource::Integer) if self.checker.scopes[binding].is_global() => {
                ": a whole number bound at the top level is an Int, unless written with `.0`".to_owned()
            }
            Some(TypeSource::Builtin(builtin)) => format!(", from `{}` : {}", builtin.name(), builtin.signature()),
            _ => String::new(),
        }
    }

    fn signature(&self, error: Diagnostic, function: &Term) -> Diagnostic {
        match self.callee(function) {
            Some((name, ty)) => error.note(format!("`{name}` has the type {}", shortened(ty.to_string()))),
            None => error,
        }
    }

    /// The name and declared type of a function, whatever operands and subscript it has.
    fn callee(&self, function: &Term) -> Option<(String, Type)> {
        let Checker { types, scopes, .. } = self.checker;
        match &function.kind {
            TermKind::Builtin(builtin) => Some((builtin.name().to_owned(), Type::of_builtin(*builtin))),
            TermKind::Variable(id) => Some((scopes[*id].name.to_string(), types.of_binding(scopes, *id).ok()?)),
            TermKind::Subscript(function, _) | TermKind::Apply { function, .. } => self.callee(function),
            _ => None,
        }
    }

    fn fix(&self, expected: TypeId, found: TypeId, context: Context) -> Option<String> {
        let table = &self.checker.types.table;
        let needs = |ty, class| table.variable(ty).is_some_and(|variable| variable.classes.implies(class));
        let is = |ty, head| table.head(ty) == Some(head);
        let is_number = |ty| is(ty, Head::Int) || is(ty, Head::Float) || needs(ty, Classes::NUM);
        let either = |test: &dyn Fn(TypeId, TypeId) -> bool| test(expected, found) || test(found, expected);
        let advice = match context {
            Context::Callee { supplied: 0, function } if !matches!(function.kind, TermKind::Apply { .. }) => {
                "only a function can be applied"
            }
            Context::Callee { .. } => {
                "the function is given too many arguments: a value just left of a function is its left argument"
            }
            _ if is(found, Head::Function) => {
                let count = table.uncurry(found).0.len();
                let missing = if count == 1 { "an argument".to_owned() } else { format!("{count} arguments") };
                return Some(format!(
                    "this function is still waiting for {missing}; one of two takes them as `x f_ y`"
                ));
            }
            _ if is(expected, Head::Function) => "a function is passed with a quote, as in `'f_ e_ach x`",
            _ if either(&|a, b| is(a, Head::Int) && is(b, Head::Float)) => {
                "Int and Float never mix: `f_loat x` turns an Int into a Float; `f_loor x` or `c_eiling x` goes back"
            }
            _ if needs(expected, Classes::TRUTHY) && is(found, Head::Float) && !is_number(expected) => {
                "a Float is not a truth value: compare it, as in `x != 0`, or convert the comparison with `f_loat`"
            }
            _ if either(&|a, b| needs(a, Classes::TRUTHY) && is(b, Head::Float)) => {
                "a comparison counts as an Int: convert it with `f_loat`, as in `0.5 * f_loat x > 0`"
            }
            _ if either(&|a, b| is(a, Head::Bool) && is_number(b)) => {
                "this condition was fixed as a Bool where it was bound; bind `1 * condition` to get an Int"
            }
            _ if either(&|a, b| is(a, Head::Tuple) && is(b, Head::Tuple)) => {
                "tuples must have the same number of parts"
            }
            _ if is(found, Head::Tuple) => {
                "a tuple is not an array: take it apart with `(a, b) := t`, or box it with `e_nclose`"
            }
            _ if is(expected, Head::Tuple) => "a tuple is written `(a, b)`; an array's items are read with `s_elect`",
            _ if is(found, Head::Box) && !table.variable(expected).is_some_and(|it| it.classes.admits(Head::Box)) => {
                "open a box with `d_isclose`, or several with `m_ix`"
            }
            _ if is(found, Head::Box) && needs(expected, Classes::EQ) => "boxed tuples are compared with `m_atch`",
            _ if either(&|a, _| is(a, Head::Box)) => {
                "`e_nclose x` puts a value in a box, and `d_isclose b` takes it out"
            }
            _ if either(&|a, b| is(a, Head::Char) && is_number(b)) => {
                "`f_ormat x` turns numbers into text, and `n_umbers t` reads them back"
            }
            _ if is(expected, Head::Unit) => "a parameter written `@` takes only `@`",
            _ => return None,
        };
        Some(advice.to_owned())
    }
}

fn shortened(mut text: String) -> String {
    if text.len() > LONGEST_SHOWN {
        text.replace_range(LONGEST_SHOWN.., " ...");
    }
    text
}
