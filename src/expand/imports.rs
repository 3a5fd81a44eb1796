//! Import statements, and the aliases that they give a file.

use std::rc::Rc;

use xtl_runtime::Span;

use super::search::{self, Location};
use super::statements::{macro_of, span_of, top_level};
use super::{Expansion, libraries::LibraryId};
use crate::syntax::{Diagnostic, Name, Token, TokenKind};

pub const IMPORT: &str = "u_se<";
const EXAMPLE: &str = r#"an import is a top-level statement such as "st:" u_se< "Stats""#;

/// What expansion keeps for one file.
#[derive(Clone, Default)]
pub struct Scope {
    pub imports: Vec<Import>,
    /// How many names `[]G_ENSYM` has made for its macro calls.
    pub generated_names: u32,
}

#[derive(Clone)]
pub struct Import {
    /// Without its colon.
    pub alias: Rc<str>,
    pub library: Option<LibraryId>,
    pub macros: Option<Location>,
}

impl Scope {
    pub fn import(&self, alias: &str) -> Option<&Import> {
        self.imports.iter().find(|import| &*import.alias == alias)
    }
}

struct Statement {
    alias: Rc<str>,
    files: Vec<Location>,
    span: Span,
}

impl Expansion<'_> {
    /// Loads what `tokens` import into `scope`, and gives the tokens of the other statements.
    pub(super) fn load_imports(
        &mut self,
        tokens: Vec<Token>,
        importer: Option<&Location>,
        scope: &mut Scope,
    ) -> Result<Vec<Token>, Diagnostic> {
        if !tokens.iter().any(is_import) {
            return Ok(tokens);
        }
        let mut others = Vec::with_capacity(tokens.len());
        let mut earlier: Vec<Statement> = Vec::new();
        for (statement, separator) in top_level(&tokens) {
            match sides(statement)? {
                None => others.extend_from_slice(statement),
                Some([alias, target]) => {
                    let span = span_of(statement);
                    let alias = alias_name(alias, importer).map_err(|error| error.at(statement[0].span))?;
                    let search_path = &self.expander.options.search_path;
                    let files = search::find(target, importer, search_path).map_err(|error| error.at(span))?;
                    let import = Statement { alias, files, span };
                    earlier.iter().try_for_each(|earlier| import.check_against(earlier))?;
                    self.load_import(&import, scope)?;
                    earlier.push(import);
                }
            }
            others.extend(separator.cloned());
        }
        Ok(others)
    }

    fn load_import(&mut self, statement: &Statement, scope: &mut Scope) -> Result<(), Diagnostic> {
        let mut import = Import { alias: statement.alias.clone(), library: None, macros: None };
        for file in &statement.files {
            if !file.holds_macros() {
                import.library = Some(self.library(file, statement.span)?);
                continue;
            }
            // Standard macros are known to be sound, so they wait for their first call.
            if !file.is_standard() {
                self.library(file, statement.span)?;
            }
            import.macros = Some(file.clone());
        }
        // A later piece of a program may give an alias a new meaning.
        scope.imports.retain(|earlier| earlier.alias != import.alias);
        scope.imports.push(import);
        Ok(())
    }
}

impl Statement {
    fn check_against(&self, earlier: &Self) -> Result<(), Diagnostic> {
        let error = if let Some(file) = self.files.iter().find(|file| earlier.files.contains(file)) {
            Diagnostic::error(
                "library-reimported",
                format!("{} is already imported, as `{}:`", file.name(), earlier.alias),
            )
        } else if self.alias == earlier.alias {
            Diagnostic::error("alias-reused", format!("`{}:` is already the alias of another library", self.alias))
        } else {
            return Ok(());
        };
        Err(error.at(self.span).label(earlier.span, "the first import"))
    }
}

fn is_import(token: &Token) -> bool {
    macro_of(token).is_some_and(|name| name.as_str() == IMPORT)
}

/// The alias and the library of a statement that is an import.
fn sides(statement: &[Token]) -> Result<Option<[&str; 2]>, Diagnostic> {
    let (error, span) = match (statement, statement.iter().position(is_import)) {
        (_, None) => return Ok(None),
        (_, Some(0)) => {
            (Diagnostic::error("missing-alias", "this import has no alias on its left"), span_of(statement))
        }
        ([alias, _, target], Some(1)) => match (&alias.kind, &target.kind) {
            (TokenKind::String { value: alias, .. }, TokenKind::String { value: target, .. }) => {
                return Ok(Some([alias, target]));
            }
            _ => (Diagnostic::error("bad-import", "each side of `u_se<` must be a string"), span_of(statement)),
        },
        (_, Some(at)) => (Diagnostic::error("misplaced-macro", "`u_se<` cannot be used here"), statement[at].span),
    };
    Err(error.at(span).help(EXAMPLE))
}

fn alias_name(written: &str, importer: Option<&Location>) -> Result<Rc<str>, Diagnostic> {
    let is_well_formed = |name: &&str| {
        name.starts_with(|first: char| first.is_ascii_lowercase())
            && name.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit())
    };
    let Some(name) = written.strip_suffix(':').filter(is_well_formed) else {
        return Err(Diagnostic::error("bad-alias", format!("{written:?} is not an alias")).help(
            r#"an alias is a lowercase letter, any more lowercase letters or digits, and a colon: "st:", "g3d:""#,
        ));
    };
    let owner = match name {
        "u" => "a program's functions",
        "l" => "a library's exports",
        "h" => "a file's private names",
        "m" if importer.is_some_and(Location::holds_macros) => "a macro library's own macros",
        _ if Name::new(written).is_generated() => "the names that macros make",
        _ => return Ok(name.into()),
    };
    Err(Diagnostic::error("reserved-alias", format!("`{written}` is kept for {owner}")).help("choose another alias"))
}
