//! Resolves every name to its binding, checks the rules of scope, and spells out trains and powers.

mod declare;
mod desugar;
mod lookup;
mod suggest;
pub mod term;

use std::collections::{HashMap, HashSet};
use std::ops::Index;

use xtl_runtime::Span;

use crate::syntax::tree::{Expr, ExprKind, Statement, StatementKind};
use crate::syntax::{Diagnostic, Module, ModuleId, ModuleKind, Name};
pub use suggest::closest;
use term::{Binding, BindingId, Step, Term, TermId, TermKind};

type Resolved<T> = Result<T, Diagnostic>;

/// A library, or `None` for the program, which every piece of a session continues.
pub type Namespace = Option<ModuleId>;

/// The bindings made so far, and the top-level names of every file.
#[derive(Default)]
pub struct Scopes {
    bindings: Vec<Binding>,
    term_count: u32,
    top_level: HashMap<(Namespace, Name), Entry>,
    /// What each change to `top_level` since the last commit replaced.
    replaced: Vec<((Namespace, Name), Option<Entry>)>,
}

#[derive(Clone, Copy)]
enum Entry {
    Bound(BindingId),
    /// By the `[]E_X` at this place.
    Erased(Span),
}

impl Index<BindingId> for Scopes {
    type Output = Binding;

    fn index(&self, id: BindingId) -> &Binding {
        &self.bindings[id.0 as usize]
    }
}

impl Scopes {
    /// Resolves one file. `interactive` allows `[]E_X`.
    pub fn resolve(
        &mut self,
        module: &Module,
        statements: &[Statement],
        interactive: bool,
        warnings: &mut Vec<Diagnostic>,
    ) -> Resolved<Vec<Step>> {
        let namespace = (module.kind != ModuleKind::Program).then_some(module.id);
        let (locals, lambdas, awaited) = Default::default();
        let mut resolver = Resolver { scopes: self, module, statements, namespace, warnings, locals, lambdas, awaited };
        let erased = |statement| erased_by(statement).filter(|_| interactive);
        let mut steps = Vec::with_capacity(statements.len());
        // A name can be defined again after it is erased, so hoisting stops at each erasure.
        for run in statements.split_inclusive(|statement| interactive && erased_by(statement).is_some()) {
            resolver.hoist(run)?;
            for statement in run {
                if namespace.is_some() && matches!(statement.kind, StatementKind::Expr(_)) {
                    let error = Diagnostic::error("expression-in-library", "a library holds only bindings and imports");
                    return Err(error.at(statement.span).help("bind the value to a name, or move it to a program"));
                }
                match erased(statement) {
                    Some(argument) => resolver.erase(argument, statement.span)?,
                    None => steps.push(resolver.step(statement)?),
                }
            }
        }
        Ok(steps)
    }

    pub fn find(&self, namespace: Namespace, name: &Name) -> Option<BindingId> {
        match self.top_level.get(&(namespace, name.clone()))? {
            Entry::Bound(binding) => Some(*binding),
            Entry::Erased(_) => None,
        }
    }

    /// The top-level bindings that have a name, in the order in which they were made.
    pub fn visible(&self, namespace: Namespace) -> Vec<BindingId> {
        let in_namespace = self.top_level.keys().filter(|(owner, _)| *owner == namespace);
        let mut bindings: Vec<_> = in_namespace.filter_map(|(_, name)| self.find(namespace, name)).collect();
        bindings.sort_by_key(|&binding| (self[binding].span.start, binding));
        bindings
    }

    pub fn term(&mut self, kind: TermKind, span: Span) -> Term {
        self.term_count += 1;
        Term { id: TermId(self.term_count - 1), kind, span }
    }

    /// The size of everything resolved so far, against which the limits on growth are set.
    pub fn term_count(&self) -> usize {
        self.term_count as usize
    }

    pub fn binding_count(&self) -> usize {
        self.bindings.len()
    }

    pub fn commit(&mut self) {
        self.replaced.clear();
    }

    /// Gives every name the meaning that it had at the last commit.
    pub fn roll_back(&mut self) {
        for (key, entry) in self.replaced.drain(..).rev() {
            match entry {
                Some(entry) => self.top_level.insert(key, entry),
                None => self.top_level.remove(&key),
            };
        }
    }

    fn set(&mut self, namespace: Namespace, name: &Name, entry: Entry) {
        let key = (namespace, name.clone());
        let old = self.top_level.insert(key.clone(), entry);
        self.replaced.push((key, old));
    }
}

struct Resolver<'a> {
    scopes: &'a mut Scopes,
    module: &'a Module,
    statements: &'a [Statement],
    namespace: Namespace,
    warnings: &'a mut Vec<Diagnostic>,
    /// For each name, its bindings in the enclosing lambdas, innermost last.
    locals: HashMap<Name, Vec<BindingId>>,
    /// The names bound by each enclosing lambda.
    lambdas: Vec<Vec<Name>>,
    /// Hoisted bindings whose statement is still to come.
    awaited: HashSet<BindingId>,
}

const ERASE: &str = "[]E_X";

/// The argument, if the statement is a call of `[]E_X`.
fn erased_by(statement: &Statement) -> Option<&Expr> {
    let StatementKind::Expr(Expr { kind: ExprKind::Apply { function, left: None, right }, .. }) = &statement.kind
    else {
        return None;
    };
    matches!(&function.kind, ExprKind::Name(name) if name.as_str() == ERASE).then_some(right)
}

impl Resolver<'_> {
    fn erase(&mut self, argument: &Expr, statement: Span) -> Resolved<()> {
        let name = match &argument.kind {
            ExprKind::Strings(strings) if strings.len() == 1 => Name::new(&strings[0]),
            _ => {
                let error = Diagnostic::error("erase-not-literal", "`[]E_X` takes one name, as a string literal");
                return Err(error.at(argument.span));
            }
        };
        if self.scopes.find(self.namespace, &name).is_none() {
            return Err(self.undefined(&name, argument.span));
        }
        self.scopes.set(self.namespace, &name, Entry::Erased(statement));
        Ok(())
    }
}
