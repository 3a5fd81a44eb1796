//! What a name means where it is read.

use xtl_runtime::{Builtin, Span};

use super::suggest::closest;
use super::term::{BindingId, TermKind};
use super::{ERASE, Entry, Resolved, Resolver};
use crate::syntax::tree::StatementKind;
use crate::syntax::{Diagnostic, ModuleKind, Name};

impl Resolver<'_> {
    pub(super) fn name(&self, name: &Name, span: Span) -> Resolved<TermKind> {
        if let Some(binding) = self.visible(name) {
            return Ok(TermKind::Variable(binding));
        }
        if name.as_str() == ERASE {
            let message = "`[]E_X` works only as a statement of its own, in an interactive session";
            return Err(Diagnostic::error("erase-outside-session", message)
                .at(span)
                .help("bind a new name, or use a mutable variable such as `x!`"));
        }
        self.check_prefix(name, span)?;
        match name.prefix() {
            Some(alias) if !name.is_plain() && !self.is_own_prefix(name) => self.export(alias, name, span),
            _ => Builtin::from_name(name.as_str()).map(TermKind::Builtin).ok_or_else(|| self.undefined(name, span)),
        }
    }

    /// The innermost binding of this file that has the name.
    pub(super) fn visible(&self, name: &Name) -> Option<BindingId> {
        let local = self.locals.get(name).and_then(|bindings| bindings.last());
        local.copied().or_else(|| self.scopes.find(self.namespace, name))
    }

    pub(super) fn is_own_prefix(&self, name: &Name) -> bool {
        match name.prefix() {
            Some("m") => self.module.kind == ModuleKind::MacroLibrary,
            prefix => matches!(prefix, Some("u" | "h" | "l")),
        }
    }

    /// Rejects a prefix that this kind of file cannot use, or has not imported.
    pub(super) fn check_prefix(&self, name: &Name, span: Span) -> Resolved<()> {
        let Some(prefix) = name.prefix().filter(|_| !name.is_plain()) else { return Ok(()) };
        let error = match (prefix, self.module.kind) {
            ("u", ModuleKind::Library | ModuleKind::MacroLibrary) => {
                Diagnostic::error("user-name-in-library", "`u:` names belong to a program, and this is a library")
                    .help("a library's exports start with `l:`, and its helpers with `h:`")
            }
            ("l", ModuleKind::Program) => {
                Diagnostic::error("library-name-in-program", "`l:` names belong to a library, and this is a program")
                    .help("a program's functions start with `u:`, and an import's with its alias")
            }
            ("l", ModuleKind::MacroLibrary) => {
                Diagnostic::error("library-name-in-macros", "a macro library has no `l:` names")
                    .help("its macros start with `m:`, and its helpers with `h:`")
            }
            _ if self.is_own_prefix(name) || self.module.aliases.iter().any(|alias| &*alias.name == prefix) => {
                return Ok(());
            }
            _ => Diagnostic::error("unknown-namespace", format!("no library is imported as `{prefix}:` in this file"))
                .help(format!("import one with `\"{prefix}:\" u_se< \"Name\"`")),
        };
        Err(error.at(span))
    }

    fn export(&self, alias: &str, name: &Name, span: Span) -> Resolved<TermKind> {
        let library = self.module.aliases.iter().find(|candidate| &*candidate.name == alias).and_then(|it| it.library);
        let find = |prefix: &str| self.scopes.find(Some(library?), &Name::new(&format!("{prefix}{}", name.base())));
        if let Some(binding) = find("l:") {
            return Ok(TermKind::Variable(binding));
        }
        let message = format!("the library imported as `{alias}:` does not export `{}`", name.base());
        let error = Diagnostic::error("not-exported", message).at(span);
        Err(match find("h:").or_else(|| find("")) {
            Some(private) => error.label(self.scopes[private].span, "this is private to the library"),
            None => self.with_suggestion(error, name),
        })
    }

    pub(super) fn undefined(&self, name: &Name, span: Span) -> Diagnostic {
        if let Some(Entry::Erased(erasure)) = self.scopes.top_level.get(&(self.namespace, name.clone())) {
            return Diagnostic::error("erased", format!("`{name}` was erased")).at(span).label(*erasure, "erased here");
        }
        let error = match name.is_system() || (name.is_function() && name.prefix().is_none()) {
            true => Diagnostic::error("unknown-builtin", format!("there is no built-in `{name}`")).at(span),
            false => Diagnostic::error("undefined-name", format!("`{name}` is not defined")).at(span),
        };
        match self.later_binding(name, span) {
            Some(later) => error
                .label(later, "it is bound here, later")
                .help(format!("move that binding up, or call it `h:{name}`, which is visible throughout the file")),
            None => self.with_suggestion(error, name),
        }
    }

    fn later_binding(&self, name: &Name, after: Span) -> Option<Span> {
        let targets = self.statements.iter().filter_map(|statement| match &statement.kind {
            StatementKind::Binding { target, .. } => Some(target),
            _ => None,
        });
        let mut places = targets.flat_map(|target| target.places());
        places.find(|(bound, span)| bound == name && span.start > after.start).map(|(_, span)| *span)
    }

    fn with_suggestion(&self, error: Diagnostic, name: &Name) -> Diagnostic {
        let names_in = |namespace| self.scopes.visible(namespace).into_iter().map(|binding| &self.scopes[binding].name);
        let locals = self.locals.iter().filter(|(_, bindings)| !bindings.is_empty()).map(|(name, _)| name);
        let mut candidates: Vec<Name> = locals.chain(names_in(self.namespace)).cloned().collect();
        candidates.extend(Builtin::ALL.iter().map(|builtin| Name::new(builtin.name())));
        for alias in self.module.aliases.iter().filter(|alias| alias.library.is_some()) {
            let exports = names_in(alias.library).filter(|export| export.prefix() == Some("l"));
            candidates.extend(exports.map(|export| Name::new(&format!("{}:{}", alias.name, export.base()))));
        }
        match closest(name, &candidates) {
            Some(candidate) => error.help(format!("did you mean `{candidate}`?")),
            None => error,
        }
    }
}
