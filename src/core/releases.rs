//! Finds the last top-level statement that can reach each global, after which its value is freed.

use std::collections::{HashMap, HashSet};

use super::ir::{Action, GlobalId, TopStatement};

pub(super) struct Usage {
    pub statement: TopStatement,
    /// The globals that it defines, assigns or reads, inside its lambdas too.
    pub mentioned: Vec<GlobalId>,
}

/// `holders` are the globals that may hold a function. Whatever can reach one can reach everything that
/// its definition mentions, through a closure or a lazy argument.
pub(super) fn mark_releases(statements: &mut [Usage], holders: &HashSet<GlobalId>) {
    let mut definitions = HashMap::new();
    for (index, usage) in statements.iter().enumerate() {
        if let Action::Define(pattern) = &usage.statement.action {
            definitions.extend(pattern.places().into_iter().filter(|it| holders.contains(it)).map(|it| (*it, index)));
        }
    }
    let (mut reached, mut followed) = (HashSet::new(), vec![false; statements.len()]);
    for last in (0..statements.len()).rev() {
        let (mut pending, mut releases) = (vec![last], Vec::new());
        while let Some(index) = pending.pop() {
            if std::mem::replace(&mut followed[index], true) {
                continue;
            }
            for &global in statements[index].mentioned.iter().filter(|&&global| reached.insert(global)) {
                releases.push(global);
                pending.extend(definitions.get(&global));
            }
        }
        statements[last].statement.releases = releases;
    }
}
