//! What a running macro can learn of its call, and do to it, through the hooks.

use std::path::{Path, PathBuf};

use super::read_text;
use crate::{Error, Result};

#[derive(Clone, Debug, Default)]
pub struct MacroCall {
    pub is_statement: bool,
    pub file: String,
    pub line: usize,
    /// Of the file that has the call.
    pub directory: PathBuf,
    /// The names given with `--cfg`.
    pub facts: Vec<String>,
    /// How many names have been made for that file so far.
    pub generated_names: u32,
    /// The code of the last error that a hook laid on one part of the call.
    pub blame: Option<(String, Place)>,
}

/// A part of a macro call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Name,
    Left,
    Right,
}

impl MacroCall {
    /// `target` is the error's code, and then `call`, `left` or `right`.
    pub fn reject(&mut self, target: &str, message: &str) -> Error {
        let (code, place) = match target.split_whitespace().collect::<Vec<_>>()[..] {
            [code] | [code, "call"] => (code, Place::Name),
            [code, "left"] => (code, Place::Left),
            [code, "right"] => (code, Place::Right),
            _ => return Error::new("domain", "the left of `[]R_EJECT` is a code, then `call`, `left` or `right`"),
        };
        self.blame = Some((code.to_owned(), place));
        Error::new(code.to_owned(), message)
    }

    /// The part of the call at which to report an error with this code.
    pub fn blamed_for(&self, code: &str) -> Option<Place> {
        self.blame.as_ref().filter(|(blamed, _)| blamed == code).map(|(_, place)| *place)
    }

    pub fn include(&mut self, path: &str) -> Result<String> {
        if Path::new(path).is_absolute() {
            return Err(
                self.reject("bad-include right", "the path of an included file is relative to the including one")
            );
        }
        let path = self.directory.join(path);
        if !path.exists() {
            return Err(Error::new("missing-file", format!("there is no file {}", path.display())));
        }
        read_text(&path)
    }

    pub fn holds(&self, fact: &str) -> bool {
        fact == "cli" || self.facts.iter().any(|given| given == fact)
    }

    /// A name that no program can write, from a variable's or a function's.
    pub fn gensym(&mut self, name: &str) -> Result<String> {
        let is_word = |word: &str| word.bytes().all(|byte| byte.is_ascii_alphanumeric());
        let (stem, tail) = name.split_once('_').unwrap_or((name, ""));
        let is_letter = |character: char| character.is_ascii_alphabetic();
        if !(stem.starts_with(is_letter)
            && is_word(stem)
            && is_word(tail)
            && (stem == name || stem.ends_with(is_letter)))
        {
            return Err(Error::new("bad-gensym", format!("{name:?} is not a plain name, such as \"t\" or \"f_\"")));
        }
        self.generated_names += 1;
        Ok(format!("g{}:{name}", self.generated_names))
    }
}
