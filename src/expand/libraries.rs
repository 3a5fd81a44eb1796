//! Turns files into modules, each library only once.

use std::collections::HashMap;
use std::rc::Rc;

use xtl_runtime::Span;

use super::calls::Splice;
use super::contract::{self, Contract};
use super::imports::Scope;
use super::search::Location;
use super::statements::{name_of, targets};
use super::{Expander, Expansion};
use crate::syntax::{self, Alias, Diagnostic, Module, ModuleId, ModuleKind, Name, SourceId, Token};

/// A position among the expander's libraries.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct LibraryId(usize);

pub struct Library {
    pub location: Location,
    pub module: Module,
    pub scope: Scope,
    pub macros: Option<Rc<Macros>>,
}

/// What a macro library offers.
pub struct Macros {
    pub contracts: HashMap<Name, Contract>,
    /// The library after all that it imports.
    pub modules: Vec<Module>,
}

pub fn is_export(token: &Token) -> bool {
    name_of(token).is_some_and(|name| name.prefix() == Some("l"))
}

impl std::ops::Index<LibraryId> for Expander {
    type Output = Library;

    fn index(&self, id: LibraryId) -> &Library {
        &self.libraries[id.0]
    }
}

impl Expander {
    /// `module` after the libraries that it needs, depth first in the order of their imports.
    pub(super) fn with_imports(&self, module: Module, scope: &Scope) -> Vec<Module> {
        let mut modules = Vec::new();
        self.gather(scope, &mut vec![false; self.libraries.len()], &mut modules);
        modules.push(module);
        modules
    }

    fn gather(&self, scope: &Scope, seen: &mut [bool], modules: &mut Vec<Module>) {
        for id in scope.imports.iter().filter_map(|import| import.library) {
            if !std::mem::replace(&mut seen[id.0], true) {
                self.gather(&self[id].scope, seen, modules);
                modules.push(self[id].module.clone());
            }
        }
    }
}

impl Expansion<'_> {
    /// Loads a file's imports and expands its macros. It is of the given kind unless it holds macros.
    pub(super) fn module(
        &mut self,
        file: SourceId,
        location: Option<&Location>,
        kind: ModuleKind,
        scope: &mut Scope,
    ) -> Result<(Module, Vec<Splice>), Diagnostic> {
        if let Some(location) = location {
            self.expander.directories.insert(file, location.directory().to_owned());
            self.loading.push(location.clone());
        }
        let tokens = syntax::lex(self.sources.text(file), self.sources.start(file))?;
        self.reject_generated_names(&tokens, None)?;
        let tokens = self.load_imports(tokens, location, scope)?;
        let (tokens, splices) = self.expand_calls(file, tokens, scope)?;
        self.loading.pop();

        let aliases = scope.imports.iter().map(|import| Alias {
            name: import.alias.clone(),
            library: import.library.map(|library| self.expander[library].module.id),
        });
        let kind = if location.is_some_and(Location::holds_macros) { ModuleKind::MacroLibrary } else { kind };
        let module = Module { id: ModuleId(self.expander.modules_made), kind, tokens, aliases: aliases.collect() };
        self.expander.modules_made += 1;
        Ok((module, splices))
    }

    /// The library at `location`, which is loaded if `import` is the first to ask for it.
    pub(super) fn library(&mut self, location: &Location, import: Span) -> Result<LibraryId, Diagnostic> {
        if let Some(index) = self.expander.libraries.iter().position(|library| library.location == *location) {
            return Ok(LibraryId(index));
        }
        self.reject_cycle(location).map_err(|error| error.at(import))?;
        let file = location.read().and_then(|text| self.sources.add_file(location.name(), text));
        let mut scope = Scope::default();
        let (module, _) =
            self.module(file.map_err(|error| error.at(import))?, Some(location), ModuleKind::Library, &mut scope)?;

        let macros = if module.kind == ModuleKind::MacroLibrary {
            let contracts = contract::read_all(&module.tokens, self.sources)?;
            let modules = self.expander.with_imports(module.clone(), &scope);
            self.runner.check(&modules, self.sources)?;
            Some(Rc::new(Macros { contracts, modules }))
        } else if targets(&module.tokens).any(is_export) {
            None
        } else {
            return Err(Diagnostic::error("library-exports-nothing", format!("{} exports nothing", location.name()))
                .at(import)
                .help("a library exports the names that it defines with the prefix `l:`"));
        };
        self.expander.libraries.push(Library { location: location.clone(), module, scope, macros });
        Ok(LibraryId(self.expander.libraries.len() - 1))
    }

    fn reject_cycle(&self, location: &Location) -> Result<(), Diagnostic> {
        let Some(first) = self.loading.iter().position(|loading| loading == location) else { return Ok(()) };
        let chain: Vec<String> = self.loading[first..].iter().chain([location]).map(Location::name).collect();
        let error = Diagnostic::error("import-cycle", format!("imports go round in a circle: {}", chain.join(" -> ")));
        Err(match location.holds_macros() && chain.len() == 2 {
            true => error.help("a macro library imports the library of its own name by its path, ending in `.xtl`"),
            false => error,
        })
    }

    /// Only a macro may write a name such as `g1:t`. `call` is the place of the call that wrote the tokens, if one did.
    pub(super) fn reject_generated_names(&self, tokens: &[Token], call: Option<Span>) -> Result<(), Diagnostic> {
        let is_forged = |token: &&Token| {
            name_of(token).is_some_and(Name::is_generated) && Some(self.sources.locate(token.span)) != call
        };
        tokens.iter().find(is_forged).map_or(Ok(()), |token| {
            let message = "a prefix of `g` and digits is kept for the names that macros make";
            Err(Diagnostic::error("reserved-namespace", message).at(token.span))
        })
    }
}
