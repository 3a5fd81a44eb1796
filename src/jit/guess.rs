//! Guesses: things that compiled code assumes and checks. One that proves wrong is made more timidly next time.

use xtl_runtime::Span;

use super::ir::Failure;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Guess {
    /// The items of this part of a loop's state stay small.
    NarrowState(usize),
    /// This argument of a recursive function keeps to a few cells.
    FewCells(usize),
    /// A rounded Float, an item of unknown range or a character's code is small, or an item to be sorted finite.
    Small,
    PositiveDivisor,
    /// An array has items, so the kind of an empty result does not matter.
    NotEmpty,
    NoPadding,
    /// A reshape uses each item once.
    SameCount,
    /// A value that only the runtime looks into has the layout that it had before.
    Layout,
    /// Both sides of a branch can be computed without overflow.
    Speculation,
}

/// After this many wrong guesses in one region, it makes no more.
const PATIENCE: u32 = 8;

/// The guesses of one region, and how often each has been wrong.
#[derive(Default)]
pub struct Guesses(Vec<(Span, Guess, u32)>);

impl Guesses {
    /// The failure that stands for this guess, and how often it has been wrong.
    pub fn make(&mut self, span: Span, guess: Guess) -> (Failure, u32) {
        let place = self.0.iter().position(|made| (made.0, made.1) == (span, guess)).unwrap_or_else(|| {
            self.0.push((span, guess, 0));
            self.0.len() - 1
        });
        let given_up = self.0.iter().map(|made| made.2).sum::<u32>() >= PATIENCE;
        (Failure::Guess(place as u32), if given_up { PATIENCE } else { self.0[place].2 })
    }

    /// The failure for a guess that has never been wrong.
    pub fn dare(&mut self, span: Span, guess: Guess) -> Option<Failure> {
        let (failure, wrong) = self.make(span, guess);
        (wrong == 0).then_some(failure)
    }

    pub fn refute(&mut self, number: u32) {
        self.0[number as usize].2 += 1;
    }
}
