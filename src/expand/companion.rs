//! Lets a macro's text use the library that lies beside its own, whatever the caller has named that.

use super::Expansion;
use super::argument::Written;
use super::calls::Call;
use super::imports::{Import, Scope};
use super::libraries::LibraryId;
use super::statements::{name_of, targets};
use crate::syntax::{self, Diagnostic};

impl Expansion<'_> {
    /// Gives the caller's alias to each export of the companion that the macro wrote with `l:`, or with its own
    /// library's alias for it. A caller without an alias imports the companion under a new one.
    pub(super) fn name_companion(
        &mut self,
        written: Written,
        call: &Call,
        macros: LibraryId,
        scope: &mut Scope,
    ) -> Result<Written, Diagnostic> {
        let macros = &self.expander[macros];
        let tokens = syntax::lex(&written.text, 0).unwrap_or_default();
        let names = tokens.iter().filter_map(|token| Some((name_of(token)?, token.span.start as usize)));
        let mut names: Vec<_> = names.filter(|(name, at)| name.prefix().is_some() && !written.is_copied(*at)).collect();
        let companion = if names.is_empty() { None } else { macros.location.companion() };
        let Some(companion) = companion.filter(|companion| !self.loading.contains(companion)) else {
            return Ok(written);
        };

        let is_companion = |import: &Import| import.library.is_some_and(|id| self.expander[id].location == companion);
        let is_own = |prefix| prefix == "l" || macros.scope.import(prefix).is_some_and(is_companion);
        names.retain(|(name, at)| name.prefix().is_some_and(is_own) && written.text[*at..].starts_with(name.as_str()));
        if names.is_empty() {
            return Ok(written);
        }
        let library = self.library(&companion, call.span)?;
        let module = &self.expander[library].module;
        let exports: Vec<_> =
            targets(&module.tokens).filter_map(name_of).filter(|name| name.prefix() == Some("l")).collect();
        names.retain(|(name, _)| exports.iter().any(|export| export.base() == name.base()));

        let alias = match scope.imports.iter().find(|import| import.library == Some(library)) {
            Some(import) => import.alias.clone(),
            None => {
                let alias: std::rc::Rc<str> = format!("companion{}", module.id.0).into();
                scope.imports.push(Import { alias: alias.clone(), library: Some(library), macros: None });
                alias
            }
        };
        let (mut text, mut done) = (String::new(), 0);
        for (name, at) in names {
            text.extend([&written.text[done..at], &alias]);
            done = at + name.prefix().map_or(0, str::len);
        }
        Ok(Written::traced(text + &written.text[done..], &call.sides))
    }
}
