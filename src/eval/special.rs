//! The built-ins that need the evaluator's state or the program's source.

use std::mem::take;
use std::path::Path;

use xtl_runtime::system::{raising, tables};
use xtl_runtime::{Builtin, Result, Value, fail};

use super::Evaluator;
use crate::syntax::notation;

impl Evaluator<'_> {
    pub(super) fn special(&mut self, builtin: Builtin, args: &mut [Value]) -> Result<Value> {
        match (builtin, args) {
            (Builtin::Trap, [body, handler]) => self.trap(body.as_function()?, handler.as_function()?),
            (Builtin::Ensure, [body, cleanup]) => self.ensure(body.as_function()?, cleanup.as_function()?),
            (Builtin::Warn, [fallback, warning]) => self.warn(take(fallback), raising::warning(warning)?),
            (_, args) => self.source_builtin(builtin, args),
        }
    }

    #[inline(never)]
    fn source_builtin(&self, builtin: Builtin, args: &[Value]) -> Result<Value> {
        match (builtin, args) {
            (Builtin::ErrorWhere, [error]) => {
                let offsets = self.world.sources.offsets(raising::as_error(error)?.span.unwrap_or(self.application));
                Value::text(&format!("{}..{}", offsets.start, offsets.end))
            }
            (Builtin::TomlList, [file, key]) => tables::list(self.source_directory(), file, key),
            (Builtin::TomlTable, [source, axes]) => tables::table(self.source_directory(), source, axes),
            (Builtin::View, [source]) => {
                let runs = notation::highlight(&source.to_text()?);
                Value::boxed_texts(&[runs.len(), 2], runs.iter().flat_map(|run| [&run.text, run.class.name()]))
            }
            _ => {
                fail!("erase-outside-session", "`{}` works only as a statement of its own in the REPL", builtin.name())
            }
        }
    }

    /// Of the file that holds the running application.
    fn source_directory(&self) -> &Path {
        Path::new(self.world.sources.position(self.application).file).parent().unwrap_or(Path::new(""))
    }
}
