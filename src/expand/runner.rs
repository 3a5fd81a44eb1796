//! What expansion needs from the later phases in order to call a macro written in X_eTaL.

use xtl_runtime::MacroCall;

use crate::syntax::{Diagnostic, Module, SourceMap};

/// What one parameter of a macro can be given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Accepts {
    Unit,
    Text,
    Either,
}

/// `library` is always a macro library after everything that it imports, and `name` is a macro as it is
/// defined there, such as `m:d_ouble<`.
pub trait MacroRunner {
    /// Resolves the library's names and checks its types.
    fn check(&mut self, library: &[Module], sources: &SourceMap) -> Result<(), Diagnostic>;

    fn parameters(&mut self, library: &[Module], name: &str, sources: &SourceMap) -> Result<[Accepts; 2], Diagnostic>;

    /// Applies the macro to its sides, `None` being `@`, in a fresh instance of the library with seed 0.
    /// Gives all that the run prints, its result included, less the final newline.
    fn run(
        &mut self,
        library: &[Module],
        name: &str,
        sides: [Option<&str>; 2],
        call: &mut MacroCall,
        sources: &SourceMap,
    ) -> Result<String, Diagnostic>;
}
