//! Where the files of a library are found.

use std::path::{Path, PathBuf};

use crate::stdlib;
use crate::syntax::Diagnostic;

const LIBRARY: &str = "xtl";
const MACRO_LIBRARY: &str = "xtlm";

#[derive(Clone, Debug)]
pub enum Location {
    File {
        /// As it was reached, which is how reports name it.
        path: PathBuf,
        resolved: PathBuf,
    },
    Standard {
        name: &'static str,
        text: &'static str,
    },
}

impl PartialEq for Location {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::File { resolved: one, .. }, Self::File { resolved: other, .. }) => one == other,
            (Self::Standard { name: one, .. }, Self::Standard { name: other, .. }) => one == other,
            _ => false,
        }
    }
}

impl Location {
    pub fn file(path: &Path) -> Self {
        Self::File { path: path.to_owned(), resolved: path.canonicalize().unwrap_or_else(|_| path.to_owned()) }
    }

    fn existing(path: &Path) -> Option<Self> {
        path.is_file().then(|| Self::file(path))
    }

    fn standard(path: &Path) -> Option<Self> {
        stdlib::FILES
            .iter()
            .find(|(name, _)| path == Path::new(name))
            .map(|&(name, text)| Self::Standard { name, text })
    }

    fn path(&self) -> &Path {
        match self {
            Self::File { path, .. } => path,
            Self::Standard { name, .. } => Path::new(name),
        }
    }

    pub fn name(&self) -> String {
        match self {
            Self::File { path, .. } => path.display().to_string(),
            Self::Standard { name, .. } => format!("std:{name}"),
        }
    }

    pub fn directory(&self) -> &Path {
        self.path().parent().unwrap_or(Path::new(""))
    }

    pub fn holds_macros(&self) -> bool {
        self.path().extension().is_some_and(|extension| extension == MACRO_LIBRARY)
    }

    pub fn is_standard(&self) -> bool {
        matches!(self, Self::Standard { .. })
    }

    /// The library beside a macro library, with the same name.
    pub fn companion(&self) -> Option<Self> {
        let path = self.path().with_extension(LIBRARY);
        if self.is_standard() { Self::standard(&path) } else { Self::existing(&path) }
    }

    pub fn read(&self) -> Result<String, Diagnostic> {
        match self {
            Self::File { path, .. } => Ok(xtl_runtime::system::read_lines(path)?),
            Self::Standard { text, .. } => Ok((*text).to_owned()),
        }
    }
}

/// The one or two files that the right side of an import names, a library before its macros.
pub fn find(target: &str, importer: Option<&Location>, search_path: &[PathBuf]) -> Result<Vec<Location>, Diagnostic> {
    let home = importer.map_or(Path::new(""), Location::directory);
    let names = [LIBRARY, MACRO_LIBRARY].map(|extension| format!("{target}.{extension}"));
    if target.contains('/') || [".xtl", ".xtlm"].iter().any(|extension| target.ends_with(extension)) {
        let path = home.join(target);
        let missing = || Diagnostic::error("library-not-found", format!("there is no file {}", path.display()));
        return Location::existing(&path).map(|location| vec![location]).ok_or_else(missing);
    }
    // A user's file must not stand in for a library that a standard one imports.
    let directories: Vec<&Path> = match importer {
        Some(Location::Standard { .. }) => Vec::new(),
        _ => [home, Path::new("userlibs")].into_iter().chain(search_path.iter().map(PathBuf::as_path)).collect(),
    };
    let on_disk =
        |directory: &&Path| names.iter().filter_map(|name| Location::existing(&directory.join(name))).collect();
    let built_in = || names.iter().filter_map(|name| Location::standard(Path::new(name))).collect();
    let mut places = directories.iter().map(on_disk).chain(std::iter::once_with(built_in));
    places.find(|found: &Vec<_>| !found.is_empty()).ok_or_else(|| not_found(target, &directories))
}

fn not_found(name: &str, directories: &[&Path]) -> Diagnostic {
    let shown = |directory: &&Path| Path::new(".").join(directory).display().to_string();
    let searched: Vec<String> = directories.iter().map(shown).collect();
    let mut standard: Vec<&str> = stdlib::FILES.iter().filter_map(|(file, _)| file.split('.').next()).collect();
    standard.dedup();
    Diagnostic::error("library-not-found", format!("there is no library `{name}`"))
        .note(format!("{name}.xtl and {name}.xtlm are not in {}", searched.join(", ")))
        .help(format!("XETAL_PATH adds directories to search; the standard libraries are {}", standard.join(", ")))
}
