//! Finds the name that was probably meant.

use crate::syntax::Name;

/// Comparing takes quadratic time, and nobody misspells a name this long.
const LONGEST: usize = 64;

/// A wrong prefix, mark, case or place of the `_` counts for less than a wrong letter.
pub fn closest<'a>(name: &Name, candidates: &'a [Name]) -> Option<&'a Name> {
    let wanted = letters(name);
    let tolerance = wanted.len() / 3;
    let rank = |candidate: &'a Name| {
        let distance = strsim::osa_distance(&wanted, &letters(candidate));
        let same_kind = candidate.is_function() == name.is_function();
        let is_close = !wanted.is_empty() && distance <= if same_kind { tolerance } else { 0 };
        is_close.then(|| (distance, strsim::osa_distance(name.as_str(), candidate.as_str()), candidate))
    };
    let is_comparable = |candidate: &&Name| candidate.as_str().len().max(name.as_str().len()) <= LONGEST;
    candidates.iter().filter(is_comparable).filter_map(rank).min().map(|(.., candidate)| candidate)
}

fn letters(name: &Name) -> String {
    name.base().chars().filter(char::is_ascii_alphanumeric).map(|letter| letter.to_ascii_lowercase()).collect()
}
