//! The optimiser, from the specialiser's nests to the loops that are emitted.

mod base_cases;
mod calls;
pub mod cost;
mod dead;
mod delay;
mod frame;
mod fuse;
mod interchange;
mod jam;
mod lower;
mod merge;
mod seams;
mod speculate;
mod strength;
mod threads;
mod unroll;
pub mod vectorise;

use super::build::Builder;
use super::ir::{Failure, Unit};
pub use fuse::{Stored, Why};

pub struct Settings {
    /// Thresholds are off.
    pub eager: bool,
    /// How to fail when a branch that was not taken overflows, unless that has happened before.
    pub speculation: Option<Failure>,
}

/// Rounds of fusion beyond which a unit is left as it is.
const MOST_ROUNDS: usize = 16;

/// Gives the arrays that are stored, and why.
pub fn optimise(b: &mut Builder, settings: &Settings) -> Vec<Stored> {
    tidy(b, "specialise");
    calls::summarise_effects(b);
    base_cases::run(b);
    tidy(b, "unroll base cases");
    calls::inline_recursion(b);
    tidy(b, "inline recursion");
    fuse_and_merge(b, false);
    if interchange::run(b) {
        tidy(b, "interchange");
    }
    let stored = fuse_and_merge(b, true);
    delay::run(b);
    lower::run(b);
    tidy(b, "lower");
    unroll::run(b);
    tidy(b, "unroll");
    jam::run(b);
    calls::summarise_effects(b);
    threads::run(b, settings.eager);
    seams::run(b);
    tidy(b, "split seams");
    strength::run(b);
    tidy(b, "reduce strength");
    speculate::run(b, settings.speculation);
    tidy(b, "speculate");
    frame::run(b);
    stored
}

/// Each round can leave an array with fewer readers, or two loops side by side, for the next. Loops that run
/// in order take part only at the end, when the full cost of what they would keep from threads is known.
fn fuse_and_merge(b: &mut Builder, into_sequential: bool) -> Vec<Stored> {
    for _ in 0..MOST_ROUNDS {
        match fuse::run(b, into_sequential) {
            None => tidy(b, "fuse"),
            Some(_) if merge::run(b, into_sequential) => tidy(b, "merge"),
            Some(stored) => return stored,
        }
    }
    Vec::new()
}

fn tidy(b: &mut Builder, after: &str) {
    verify(b, after);
    dead::remove(&mut b.unit);
}

fn verify(unit: &Unit, after: &str) {
    if cfg!(debug_assertions)
        && let Err(fault) = unit.verify()
    {
        panic!("after {after}: {fault}\n{unit}");
    }
}
