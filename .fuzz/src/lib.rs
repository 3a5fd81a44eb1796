//! What the fuzz targets share.

use xtl::syntax::{Diagnostic, SourceMap, Token, lex};

/// Adds the text to `sources` and lexes it.
pub fn tokens(text: &str, sources: &mut SourceMap) -> Result<Vec<Token>, Diagnostic> {
    let file = sources.add_file("fuzz", text)?;
    lex(text, sources.start(file))
}

/// Any input may be refused, but only by a report that can be shown.
pub fn accepted<T>(outcome: Result<T, Diagnostic>, sources: &SourceMap) -> Option<T> {
    outcome.inspect_err(|error| assert!(error.render(sources).starts_with("error["))).ok()
}
