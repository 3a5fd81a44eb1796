//! What a mistaken command line probably meant.

use std::path::{Path, PathBuf};

use clap::error::{ContextKind, ContextValue, ErrorKind};

use super::grammar::COMMANDS;

/// For a first word that is neither a command nor a file.
pub(super) fn misspelt_command(word: &str) -> Option<String> {
    let is_close = |command: &&str| strsim::osa_distance(word, command) == 1;
    let command = COMMANDS.into_iter().find(is_close).filter(|_| !Path::new(word).exists())?;
    Some(format!("error: there is no command or file `{word}`; did you mean `xtl {command}`?"))
}

/// The parser's complaint, with a tip if it is about a word too many.
pub(super) fn complaint(mut error: clap::Error) -> String {
    if error.kind() == ErrorKind::UnknownArgument
        && error.get(ContextKind::InvalidArg).is_some_and(|word| !word.to_string().starts_with('-'))
    {
        let tips = [
            "a program's own arguments come after `--`, as in `xtl FILE -- WORD`",
            "source text goes in quotes after -e, as in `xtl -e '1 + 2'`",
        ];
        error.insert(ContextKind::Suggested, ContextValue::StyledStrs(tips.map(Into::into).into()));
    }
    error.to_string()
}

/// For a source file that is not there.
pub(super) fn missing_file(path: &Path) -> Option<String> {
    let completed = PathBuf::from(format!("{}.xtl", path.display()));
    match path.to_str()? {
        _ if path.exists() => None,
        _ if completed.is_file() => Some(format!("did you mean {}?", completed.display())),
        "-" => Some("standard input is /dev/stdin".to_owned()),
        text if !text.ends_with(".xtl") && text.contains(' ') => {
            Some("source text goes after -e, as in `xtl -e '1 + 2'`".to_owned())
        }
        _ => None,
    }
}
