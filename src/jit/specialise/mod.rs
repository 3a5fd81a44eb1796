//! Turns a region of the core into IR by running it on staged values: what is known now is worked out, calls
//! are inlined, and each built-in becomes the loop nest that defines it or else a call into the runtime.

mod boxes;
mod builtin;
mod call;
mod control;
mod edit;
mod eval;
mod filter;
mod fold;
mod higher;
mod histogram;
mod junction;
mod nest;
mod order;
mod pieces;
mod progression;
mod region;
mod runtime;
mod scalar;
mod search;
mod staged;
mod structure;

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use xtl_runtime::Span;

pub use region::{Code, Knowledge, Specialised, specialise};

use self::boxes::Columns;
use self::call::{Activation, Instance};
use self::pieces::Pieces;
use self::progression::Progression;
use self::staged::{Operand, Staged, Thunk};
use super::build::{self, Builder};
use super::guess::{Guess, Guesses};
use super::ir::{Exit, Failure, Range, Var};
use crate::core::ir::GlobalId;
use crate::eval::hook::Context;

/// Why a region is left to the evaluator.
#[derive(Clone, Copy, Debug)]
pub struct Unsupported {
    pub reason: &'static str,
    pub span: Span,
}

/// Why an expression gave no value.
enum Stop {
    /// The code leaves the open block.
    Leave(Exit),
    /// The inlined call at this place on the stack is recursive, and has to become a function.
    Recursive(usize),
    /// A mutable global has to be added to the region's inputs.
    NewMutable,
    Unsupported(Unsupported),
}

type Out<T> = Result<T, Stop>;

/// `None` leaves a built-in to the runtime.
type Native = Out<Option<Operand>>;

/// Expressions visited, over all attempts, before a region is given up.
const FUEL: usize = 100_000;
/// Each branch costs the builder time in proportion to its depth.
const DEEPEST_SCOPE: usize = 256;
const STEP_NS: f64 = 200.0;
/// Of the time that compiling is found to save, specialising may take this share.
const SHARE_FOR_LOOKING: f64 = 1.0 / 16.0;
/// Not a reason to leave a region to the evaluator for good.
pub const TOO_EARLY: &str = "it has not run for long enough";
/// Work that is repeated this often is worth a guess, which will then fail early if at all.
const HOT_REPEATS: f64 = 1000.0;

struct Specialiser<'a> {
    b: Builder,
    cx: Context<'a>,
    guesses: &'a mut Guesses,
    /// Thresholds are off, so that tests reach compiled code with small programs.
    eager: bool,
    /// Boxes are left unmade, which cannot be done if one has to join a box that the runtime holds.
    unboxes: bool,
    /// A guess at the length of an axis that is not constant.
    typical_extent: i64,
    fuel: usize,
    /// The nanoseconds that it may take, besides a share of the most that it has found to gain.
    allowance: f64,
    most_gain: f64,
    /// The application being specialised.
    span: Span,

    /// The globals that the region itself defines.
    defined: FxHashMap<GlobalId, Staged>,
    /// The mutable globals that it uses, which are its first cells.
    mutables: &'a mut Vec<GlobalId>,
    /// What each mutable variable holds here.
    cells: Vec<Staged>,
    /// How often cells have been read or written.
    cell_uses: usize,
    /// The lazy arguments that have been evaluated on the way here.
    forced: Vec<(Rc<Thunk>, Staged)>,
    /// Constant arrays by address.
    constants: FxHashMap<usize, Var>,
    /// With the number of loops around the place where each array was made.
    origins: FxHashMap<Var, (Origin, usize)>,

    /// The inlined calls of the function being built.
    stack: Vec<Activation>,
    instances: Vec<Instance>,
    /// The lambdas that are not inlined.
    outlined: FxHashSet<u32>,
    /// The function being built is not the region's entry.
    in_instance: bool,
    loops: usize,

    /// An estimate of how often the code being built runs.
    repeats: f64,
    /// The same, counting each loop of unknown length as one step.
    sure_repeats: f64,
    /// An estimate of the nanoseconds that compiling saves over the evaluator.
    saving: f64,
    sure_saving: f64,
}

/// How an array was made, where a consumer can do without the array itself.
#[derive(Clone)]
enum Origin {
    /// The items of `data` at which a mask is 1.
    Filter {
        mask: Operand,
        data: Operand,
    },
    Transpose(Operand),
    Progression(Progression),
    Pieces(Pieces),
    Columns(Columns),
    /// The row of a matrix at a position from 0, perhaps amended at these positions by these values.
    Row {
        matrix: Var,
        position: Var,
        change: Option<[Operand; 2]>,
    },
    /// A sorted vector, or else its grade.
    Order {
        source: Operand,
        is_grade: bool,
    },
    /// The `=` table of two vectors of Ints or characters.
    Equalities([Operand; 2]),
    /// The box at a position, from 0, of a vector of boxes.
    Box {
        boxes: Staged,
        position: Var,
    },
}

struct Mark {
    builder: build::Mark,
    cells: Vec<Staged>,
    forced: usize,
    savings: [f64; 2],
}

impl Specialiser<'_> {
    fn unsupported<T>(&self, reason: &'static str) -> Out<T> {
        Err(Stop::Unsupported(Unsupported { reason, span: self.span }))
    }

    fn fail<T>(&self) -> Out<T> {
        Err(Stop::Leave(Exit::Fail(Failure::Error)))
    }

    /// The time taken so far, counted and not measured so that a busy machine compiles the same code.
    fn effort_ns(&self) -> f64 {
        (FUEL - self.fuel + self.b.vars.len()) as f64 * STEP_NS
    }

    fn spend(&mut self) -> Out<()> {
        self.fuel = self.fuel.saturating_sub(1);
        if self.effort_ns() > self.allowance + self.most_gain * SHARE_FOR_LOOKING && !self.eager {
            return self.unsupported(TOO_EARLY);
        }
        let is_too_large = self.fuel == 0 || self.b.vars.len() > 4 * FUEL || self.b.depth() > DEEPEST_SCOPE;
        if is_too_large { self.unsupported("it is too large") } else { Ok(()) }
    }

    /// Goes on only if the condition holds.
    fn require(&mut self, condition: Var, failure: Failure) -> Out<()> {
        if self.b.constant(condition) == Some(0) {
            return Err(Stop::Leave(Exit::Fail(failure)));
        }
        self.b.check(condition, failure);
        Ok(())
    }

    fn require_range(&mut self, x: Var, range: Range) -> Out<()> {
        let inside = self.b.lies_in(x, range);
        self.require(inside, Failure::Error)
    }

    fn dare(&mut self, guess: Guess) -> Option<Failure> {
        self.guesses.dare(self.span, guess)
    }

    fn dare_if_hot(&mut self, guess: Guess) -> Option<Failure> {
        if self.eager || self.repeats >= HOT_REPEATS { self.dare(guess) } else { None }
    }

    /// Whether a condition holds from here on: surely, or by a guess that is checked.
    fn presume(&mut self, condition: Var, guess: Guess) -> bool {
        match self.b.constant(condition) {
            Some(truth) => truth == 1,
            None => self.dare(guess).map(|failure| self.b.check(condition, failure)).is_some(),
        }
    }

    fn remember(&mut self, array: Var, origin: Origin) {
        self.origins.insert(array, (origin, self.loops));
    }

    /// Going back to the source of some arrays takes a pass over it, which must not be repeated by a later loop.
    fn origin(&self, array: Var) -> Option<&Origin> {
        let (origin, loops) = self.origins.get(&array)?;
        let takes_a_pass = matches!(origin, Origin::Filter { .. } | Origin::Order { .. } | Origin::Equalities(_));
        (!takes_a_pass || *loops == self.loops).then_some(origin)
    }

    fn mark(&self) -> Mark {
        Mark {
            builder: self.b.mark(),
            cells: self.cells.clone(),
            forced: self.forced.len(),
            savings: [self.saving, self.sure_saving],
        }
    }

    fn rewind(&mut self, mark: &Mark) {
        self.b.rewind(&mark.builder);
        self.restore(mark);
        [self.saving, self.sure_saving] = mark.savings;
    }

    /// Forgets the assignments and lazy arguments of a block that has been closed.
    fn restore(&mut self, mark: &Mark) {
        self.cells.clone_from(&mark.cells);
        self.forced.truncate(mark.forced);
    }

    /// Notes that compiling the code being built saves this many nanoseconds each time that it runs.
    fn earn(&mut self, nanoseconds: f64) {
        self.saving += self.repeats * nanoseconds;
        self.sure_saving += self.sure_repeats * nanoseconds;
        self.most_gain = self.most_gain.max(self.sure_saving);
    }

    /// Builds the body of a loop that takes at least, and is expected to take, these numbers of steps.
    fn repeated<T>(&mut self, [fewest, expected]: [f64; 2], body: impl FnOnce(&mut Self) -> T) -> T {
        let (before, forced) = ((self.sure_repeats, self.repeats, self.loops), self.forced.len());
        (self.sure_repeats, self.repeats, self.loops) = (before.0 * fewest, before.1 * expected, before.2 + 1);
        let result = body(self);
        (self.sure_repeats, self.repeats, self.loops) = before;
        self.forced.truncate(forced);
        result
    }
}
