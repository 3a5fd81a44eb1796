//! Making bindings: which names may be bound where, and how often.

use std::rc::Rc;

use xtl_runtime::{Builtin, Span};

use super::term::{Action, Binding, BindingId, BindingKind, Target, TermKind};
use super::{Entry, Resolved, Resolver};
use crate::syntax::tree::{Expr, ExprKind, Pattern, Statement, StatementKind};
use crate::syntax::{Diagnostic, ModuleKind, Name};

impl Resolver<'_> {
    /// Declares the names that are visible throughout the file.
    pub(super) fn hoist(&mut self, statements: &[Statement]) -> Resolved<()> {
        for statement in statements {
            let StatementKind::Binding { target, .. } = &statement.kind else { continue };
            for (name, span) in target.places() {
                self.check_top_level_name(name, *span, statement.span)?;
                if !self.is_hoisted(name) {
                    continue;
                }
                match self.scopes.find(self.namespace, name) {
                    None => {
                        let binding = self.introduce(name, *span, BindingKind::Hoisted);
                        self.awaited.insert(binding);
                    }
                    Some(first) if name.is_function() => {
                        return Err(Diagnostic::error("duplicate-definition", format!("`{name}` is defined twice"))
                            .at(*span)
                            .label(self.scopes[first].span, "first defined here"));
                    }
                    Some(first) if !name.is_mutable() => return Err(self.rebind(first, statement.span)),
                    Some(_) => {}
                }
            }
        }
        Ok(())
    }

    fn is_hoisted(&self, name: &Name) -> bool {
        !name.is_plain() || (name.is_function() && self.module.kind != ModuleKind::Program)
    }

    fn check_top_level_name(&mut self, name: &Name, span: Span, statement: Span) -> Resolved<()> {
        let kind = self.module.kind;
        if name.is_macro() != (kind == ModuleKind::MacroLibrary && name.prefix() == Some("m")) {
            return Err(misdefined_macro(span));
        }
        self.check_prefix(name, span)?;
        let (message, help) = match name.prefix() {
            _ if name.is_system() => (format!("`{name}` is a system name, which cannot be bound"), None),
            None if name.is_function() && kind == ModuleKind::Program => {
                let help = format!("write `u:{name}`, or `h:{name}` for a helper that is private to this file");
                ("a function bound at the top level needs a prefix".to_owned(), Some(help))
            }
            None if name.is_function() && kind == ModuleKind::Library => {
                let warning = Diagnostic::warning("deprecated-private", format!("`{name}` is private to this library"));
                self.warnings.push(warning.at(span).help(format!("say so with `h:{name}`, or export `l:{name}`")));
                return Ok(());
            }
            Some("u") if !name.is_function() => {
                let help = format!("write `{0}`, or `h:{0}` to make it visible throughout the file", name.base());
                ("`u:` is for functions, whose names have a `_`".to_owned(), Some(help))
            }
            _ if name.is_plain() || self.is_own_prefix(name) => return Ok(()),
            _ => (format!("`{name}` belongs to a library, so it cannot be bound here"), None),
        };
        Err(help.into_iter().fold(Diagnostic::error("bad-binding", message).at(statement), Diagnostic::help))
    }

    pub(super) fn binding(&mut self, target: &Pattern, value: &Expr, span: Span) -> Resolved<Action> {
        let Pattern::Bind((name, name_span)) = target else {
            let value = self.expr(value)?;
            let target = target.try_map(&mut |(name, at)| self.target(name, *at, BindingKind::Part, span))?;
            return Ok(Action::Bind(target, value));
        };
        if !matches!(value.kind, ExprKind::Lambda(_) | ExprKind::Train(_)) {
            let value = self.expr(value)?;
            return Ok(Action::Bind(
                Pattern::Bind(self.target(name, *name_span, BindingKind::Statement, span)?),
                value,
            ));
        }
        let target = self.target(name, *name_span, BindingKind::Statement, span)?;
        let value = self.expr(value)?;
        match &value.kind {
            TermKind::Lambda(lambda) if !name.is_mutable() => {
                self.scopes.bindings[target.binding.0 as usize].arity = Some(lambda.params.len());
                Ok(Action::Define(target.binding, Rc::new(value)))
            }
            _ => Ok(Action::Bind(Pattern::Bind(target), value)),
        }
    }

    /// What `name :=` stores into.
    fn target(&mut self, name: &Name, span: Span, kind: BindingKind, statement: Span) -> Resolved<Target> {
        let existing = self.visible(name);
        if self.lambdas.is_empty() && self.is_hoisted(name) {
            let binding = existing.ok_or_else(|| self.undefined(name, span))?;
            return Ok(Target { binding, assigns: !self.awaited.remove(&binding) });
        }
        if let Some(binding) = existing.filter(|_| name.is_mutable()) {
            return Ok(Target { binding, assigns: true });
        }
        if !name.is_plain() && !name.is_macro() {
            self.check_prefix(name, span)?;
            return Err(Diagnostic::error("bad-binding", format!("`{name}` cannot be bound inside a lambda"))
                .at(statement)
                .help("a local name has no prefix"));
        }
        let is_taken = |&first: &BindingId| {
            let first = &self.scopes[first];
            first.depth as usize == self.lambdas.len() && first.kind != BindingKind::Part
        };
        match existing.filter(is_taken) {
            Some(first) if kind != BindingKind::Part && !name.is_function() => Err(self.rebind(first, statement)),
            _ => self.declare(name, span, kind),
        }
    }

    /// A new variable, parameter or local function.
    pub(super) fn declare(&mut self, name: &Name, span: Span, kind: BindingKind) -> Resolved<Target> {
        if name.is_macro() {
            return Err(misdefined_macro(span));
        }
        if name.is_function() && Builtin::from_name(name.as_str()).is_some() {
            let warning = Diagnostic::warning("shadows-builtin", format!("`{name}` hides the built-in of that name"));
            self.warnings.push(warning.at(span));
        }
        Ok(Target { binding: self.introduce(name, span, kind), assigns: false })
    }

    fn introduce(&mut self, name: &Name, span: Span, kind: BindingKind) -> BindingId {
        let binding = self.hidden_binding(name.clone(), span, kind);
        match self.lambdas.last_mut() {
            Some(names) => {
                names.push(name.clone());
                self.locals.entry(name.clone()).or_default().push(binding);
            }
            None => self.scopes.set(self.namespace, name, Entry::Bound(binding)),
        }
        binding
    }

    /// A binding that no name leads to.
    pub(super) fn hidden_binding(&mut self, name: Name, span: Span, kind: BindingKind) -> BindingId {
        self.scopes.bindings.push(Binding { name, span, kind, depth: self.lambdas.len() as u32, arity: None });
        BindingId(self.scopes.bindings.len() as u32 - 1)
    }

    /// Runs `resolve` in the scope of a new lambda.
    pub(super) fn in_lambda<T>(&mut self, resolve: impl FnOnce(&mut Self) -> T) -> T {
        self.lambdas.push(Vec::new());
        let resolved = resolve(self);
        for name in self.lambdas.pop().unwrap_or_default() {
            self.locals.get_mut(&name).map(Vec::pop);
        }
        resolved
    }

    fn rebind(&self, first: BindingId, statement: Span) -> Diagnostic {
        let Binding { name, span, .. } = &self.scopes[first];
        Diagnostic::error("rebind", format!("`{name}` is already bound in this scope"))
            .at(statement)
            .label(*span, "first bound here")
            .help(format!("choose a new name, or call it `{name}!` throughout to let it change"))
    }
}

fn misdefined_macro(span: Span) -> Diagnostic {
    Diagnostic::error("misdefined-macro", "a macro, and nothing else, is defined as `m:n_ame<` in a `.xtlm` file")
        .at(span)
}
