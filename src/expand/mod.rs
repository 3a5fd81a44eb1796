//! Loads a file's imports and expands its macro calls, giving the modules that the compiler reads.

mod argument;
mod calls;
mod companion;
mod contract;
mod imports;
mod libraries;
mod listing;
mod runner;
mod search;
mod statements;
mod system;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::syntax::{Diagnostic, Module, ModuleKind, SourceId, SourceMap};
use calls::{Budget, Splice};
use imports::Scope;
use libraries::Library;
pub use runner::{Accepts, MacroRunner};
use search::Location;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The names for which `c_fg<` holds, besides `cli`.
    pub facts: Vec<String>,
    /// Where libraries are looked for after the importer's directory and `userlibs`.
    pub search_path: Vec<PathBuf>,
}

/// Expands the pieces of one program, which share their libraries and aliases.
#[derive(Default)]
pub struct Expander {
    options: Options,
    /// Each after all that it imports.
    libraries: Vec<Library>,
    /// Never goes back, so that a library read again is a new module.
    modules_made: u32,
    directories: HashMap<SourceId, PathBuf>,
    program: Scope,
    /// The number of libraries and the program's scope before the last piece.
    before: (usize, Scope),
}

/// The work on one piece of the program.
struct Expansion<'a> {
    expander: &'a mut Expander,
    sources: &'a mut SourceMap,
    runner: &'a mut dyn MacroRunner,
    /// The files whose imports are being loaded, outermost first.
    loading: Vec<Location>,
    budget: Budget,
}

impl Expander {
    pub fn new(options: Options) -> Self {
        Self { options, ..Self::default() }
    }

    /// The module of `file`, after those of all the libraries that it needs. `path` is `None` for text that
    /// was not read from a file. A failure leaves the expander as it was.
    pub fn expand(
        &mut self,
        file: SourceId,
        path: Option<&Path>,
        sources: &mut SourceMap,
        runner: &mut dyn MacroRunner,
    ) -> Result<Vec<Module>, Diagnostic> {
        let (module, _) = self.piece(file, path, sources, runner)?;
        Ok(self.with_imports(module, &self.program))
    }

    /// The text of `file` with each macro call replaced by what it writes.
    pub fn expanded_text(
        &mut self,
        file: SourceId,
        path: Option<&Path>,
        sources: &mut SourceMap,
        runner: &mut dyn MacroRunner,
    ) -> Result<String, Diagnostic> {
        let (_, splices) = self.piece(file, path, sources, runner)?;
        Ok(listing::of(file, &splices, sources))
    }

    /// Forgets the last piece, and the libraries that it was the first to import.
    pub fn undo(&mut self) {
        self.libraries.truncate(self.before.0);
        self.program = self.before.1.clone();
    }

    /// What paths written in a file are relative to. It is empty for the working directory.
    pub fn directory_of(&self, file: SourceId) -> &Path {
        self.directories.get(&file).map_or(Path::new(""), PathBuf::as_path)
    }

    fn piece(
        &mut self,
        file: SourceId,
        path: Option<&Path>,
        sources: &mut SourceMap,
        runner: &mut dyn MacroRunner,
    ) -> Result<(Module, Vec<Splice>), Diagnostic> {
        let location = path.map(Location::file);
        let may_be_library = path.is_some() && !sources.text(file).starts_with("#!");
        let mut scope = self.program.clone();
        let libraries_before = self.libraries.len();
        let mut expansion =
            Expansion { expander: self, sources, runner, loading: Vec::new(), budget: Budget::default() };
        let expanded =
            expansion.module(file, location.as_ref(), ModuleKind::Program, &mut scope).and_then(|expanded| {
                if expanded.0.kind == ModuleKind::MacroLibrary {
                    contract::read_all(&expanded.0.tokens, sources)?;
                }
                Ok(expanded)
            });
        let (mut module, splices) = expanded.inspect_err(|_| self.libraries.truncate(libraries_before))?;
        if may_be_library && module.kind == ModuleKind::Program && module.tokens.iter().any(libraries::is_export) {
            module.kind = ModuleKind::Library;
        }
        self.before = (libraries_before, std::mem::replace(&mut self.program, scope));
        Ok((module, splices))
    }
}
