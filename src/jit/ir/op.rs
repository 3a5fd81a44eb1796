//! The operations of the IR. Each lists its arguments as `[args]` and its blocks as `{params -> results}`.

use std::rc::Rc;

use xtl_runtime::abi::Maths;
use xtl_runtime::{Span, Storage};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Unary(Unary),
    Binary(Binary),
    /// `[condition, then, otherwise]`
    Select,
    /// `Add`, `Sub` or `Mul` that fails instead of wrapping.
    Checked(Binary, Failure),
    /// `[condition]`: fails unless it holds.
    Check(Failure),
    /// `[x]` or `[x, y]`: a scalar function that only the runtime has.
    Maths(Maths),
    /// `[sides]`: one roll of the program's generator.
    Roll,

    /// `[array]`: the length of an axis.
    Extent(usize),
    /// `[array, index...]`, from 0 and in bounds.
    At,
    /// `[array, offset]`: an item by its place in row-major order.
    Item,
    /// `[item...]`: a short array of constant shape.
    Pack,
    /// `[part...]`: the cells of arrays of one rank and storage.
    Join,
    /// `[array, start, count]`: a run of cells.
    Slice,
    /// `[array, extent...]`: the same items under another shape.
    Reshape,
    /// `[extent..., start...] {index..., carried... -> one value for each output}`
    Nest(Rc<Nest>),
    /// `[array, extent...] {index... -> offset, item}`: the array with those items replaced.
    Update(Span),

    /// `[condition] {-> results} {-> results}`
    If,
    /// `[start...] {state... -> results}`: runs again for as long as it ends in `Exit::Continue`.
    Loop(Span),
    /// `[argument...]`: a function of the unit.
    Call(usize),
    /// `[argument...]`: one of the unit's calls into the runtime.
    Runtime(usize),

    // Only lowering makes the rest.
    /// `[extent...]`: an array whose items are yet to be stored.
    Allocate,
    /// `[array]`: the same array with one owner.
    Unique,
    /// `[array]`: the array with one owner, and with more cells whose items are yet to be stored.
    Grow {
        cells: usize,
        items: usize,
        in_front: bool,
    },
    /// `[array]`: the address of its first item.
    Data,
    /// `[array, base, index]`: the item at `base + (index + displacement) * width`.
    Load(Access),
    /// `[array, base, index, item]`
    Store(Access),
    /// `[from, to, start...] {index, carried... -> carried...}`
    For(Rc<For>),
    /// `[extent, cost of a step, start...] {from, to -> partial...}`: shares a range among threads and combines what they give.
    Parallel(Rc<[Binary]>),
}

impl Op {
    /// Whether it works on single numbers, and so can be done for each lane.
    pub fn is_scalar(&self) -> bool {
        use Op::*;
        matches!(self, Unary(_) | Binary(_) | Select | Checked(..) | Check(_) | Maths(_) | Roll | Load(_) | Store(_))
    }
}

/// Why compiled code gave up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Failure {
    /// The evaluator has to take over, most likely to raise an error.
    Error,
    /// This guess was wrong, and compiling without it will do.
    Guess(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unary {
    /// Wraps on the least Int.
    Abs,
    CountOnes,
    TrailingZeros,
    ToFloat,
    /// The Int of a whole Float whose magnitude is below the limit.
    ToInt {
        limit: i64,
    },
    FloatNeg,
    FloatAbs,
    Sqrt,
    Floor,
    Ceiling,
}

/// Int arithmetic wraps, and comparisons give 0 or 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    Add,
    Sub,
    Mul,
    /// Rounds down, by a positive divisor.
    Div,
    Mod,
    /// `Mod` of a number below twice the divisor, and not negative.
    Wrap,
    Min,
    Max,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    /// Of both sides as unsigned.
    UnsignedDiv,
    MulHigh,
    /// The low 32 bits of the product, as a signed number.
    MulLow,
    Equal,
    NotEqual,
    Less,
    AtMost,
    UnsignedAtMost,
    /// `Less` that marks a seam of an array, at which a loop is worth splitting.
    Before,
    FloatAdd,
    FloatSub,
    FloatMul,
    FloatDiv,
    FloatEqual,
    FloatNotEqual,
    FloatLess,
    FloatAtMost,
}

impl Binary {
    pub fn compares(self) -> bool {
        use Binary::*;
        matches!(self, Equal | NotEqual | Less | AtMost | UnsignedAtMost | Before)
            || matches!(self, FloatEqual | FloatNotEqual | FloatLess | FloatAtMost)
    }

    pub fn commutes(self) -> bool {
        use Binary::*;
        matches!(self, Add | Mul | Min | Max | And | Or | Xor | Equal | NotEqual)
    }
}

/// Loops over every index of a shape, in row-major order unless `backward`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Nest {
    pub rank: usize,
    pub outputs: Vec<Output>,
    pub backward: bool,
    /// The applications whose work it does.
    pub spans: Vec<Span>,
}

/// What a nest makes of one of its body's results. All but `Array` take a start value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Output {
    /// An array of the nest's shape.
    Array(Storage),
    /// An Int combined in any order. Its start changes nothing, however often it is combined.
    Reduce(Binary),
    /// A value handed to the next step as a parameter.
    Carry,
}

impl Nest {
    pub fn carries(&self) -> bool {
        self.outputs.contains(&Output::Carry)
    }

    pub fn only_builds(&self) -> bool {
        self.outputs.iter().all(|output| matches!(output, Output::Array(_)))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct For {
    pub backward: bool,
    /// If the steps may run in any order, how each carried value combines.
    pub reductions: Option<Vec<Binary>>,
    /// No two steps store to one place.
    pub shareable: bool,
    /// Every step is the same pure function of the state, so steps that change nothing need not be repeated.
    pub may_settle: bool,
    pub spans: Vec<Span>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub storage: Storage,
    pub displacement: i32,
}

impl Access {
    /// The displacement in bytes of the item that is `further` on.
    pub fn bytes(self, further: i32) -> i32 {
        (self.displacement + further) * self.storage.width() as i32
    }
}

bitflags::bitflags! {
    /// What keeps a statement from being moved or dropped.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Effects: u16 {
        const FAILS = 1;
        /// Prints or rolls.
        const ORDERED = 2;
        /// May not end in any reasonable time.
        const UNBOUNDED = 4;
        /// Makes arrays or counts references to them.
        const HEAP = 8;
        /// Is safe only because of an earlier check or branch.
        const GUARDED = 16;
        const STORES = 32;
        /// Has an exit that continues a loop.
        const CONTINUES = 64;
        /// Its range does not follow from its operands, and may hold only where it stands.
        const ASSERTED = 128;
        /// Touches values that only the thread that runs the program may.
        const MAIN_THREAD = 256;
    }
}

impl Effects {
    /// A statement with any of these stays even if nothing uses its results.
    pub const OBSERVABLE: Effects = Effects::FAILS
        .union(Effects::ORDERED)
        .union(Effects::UNBOUNDED)
        .union(Effects::STORES)
        .union(Effects::CONTINUES);
    /// A failure must be known before a statement with any of these starts.
    pub const BARRIER: Effects = Effects::ORDERED.union(Effects::UNBOUNDED);
}
