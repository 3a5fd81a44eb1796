//! Intervals of Ints: the facts that remove checks and choose widths.

use std::fmt;

use xtl_runtime::Storage;

/// The Ints from `lo` to `hi`. It is never empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Range {
    pub lo: i64,
    pub hi: i64,
}

impl Range {
    pub const ALL: Range = Range::new(i64::MIN, i64::MAX);
    pub const BOOL: Range = Range::new(0, 1);
    pub const NATURAL: Range = Range::new(0, i64::MAX);
    pub const I32: Range = Range::new(i32::MIN as i64, i32::MAX as i64);
    /// These leave room to add a few such numbers in 16 bits, and many in 32.
    pub const SLIGHT: Range = Range::new(-1 << 13, (1 << 13) - 1);
    pub const MODEST: Range = Range::new(-1 << 24, (1 << 24) - 1);
    /// Arrays of fewer items gain too little from narrow lanes to risk a guess at their range.
    pub const WORTH_NARROWING: i64 = 256;
    /// The lengths at which an Int has a bit for each item.
    pub const FEW: Range = Range::new(0, i64::BITS as i64);
    pub const CHAR: Range = Range::new(0, char::MAX as i64);
    /// The lengths that compiled code accepts for an axis that is not constant.
    pub const EXTENT: Range = Range::new(0, i32::MAX as i64 - 1);

    pub const fn new(lo: i64, hi: i64) -> Range {
        Range { lo, hi }
    }

    pub const fn only(n: i64) -> Range {
        Range::new(n, n)
    }

    pub const fn from(lo: i64) -> Range {
        Range::new(lo, i64::MAX)
    }

    pub const fn up_to(hi: i64) -> Range {
        Range::new(i64::MIN, hi)
    }

    pub fn of_storage(storage: Storage) -> Range {
        match storage {
            Storage::I8 => Range::new(i8::MIN.into(), i8::MAX.into()),
            Storage::I16 => Range::new(i16::MIN.into(), i16::MAX.into()),
            Storage::I32 => Range::I32,
            Storage::Char => Range::CHAR,
            _ => Range::ALL,
        }
    }

    pub fn storage(self) -> Storage {
        Storage::for_ints(self.lo, self.hi)
    }

    pub fn constant(self) -> Option<i64> {
        (self.lo == self.hi).then_some(self.lo)
    }

    pub fn contains(self, n: i64) -> bool {
        self.lo <= n && n <= self.hi
    }

    pub fn within(self, other: Range) -> bool {
        other.lo <= self.lo && self.hi <= other.hi
    }

    pub fn hull(self, other: Range) -> Range {
        Range::new(self.lo.min(other.lo), self.hi.max(other.hi))
    }

    /// What both allow. If that is nothing the code is unreachable, and `self` does as well as any.
    pub fn meet(self, other: Range) -> Range {
        let (lo, hi) = (self.lo.max(other.lo), self.hi.min(other.hi));
        if lo <= hi { Range::new(lo, hi) } else { self }
    }

    /// The positions along an axis whose length is in this range.
    pub fn positions(self) -> Range {
        Range::new(0, self.hi.max(1) - 1)
    }

    /// The bounds of an operation that is monotonic in each argument.
    pub fn corners(self, other: Range, op: impl Fn(i128, i128) -> i128) -> Bounds {
        let values = [(self.lo, other.lo), (self.lo, other.hi), (self.hi, other.lo), (self.hi, other.hi)]
            .map(|(x, y)| op(x.into(), y.into()));
        values.into_iter().fold(Bounds { lo: i128::MAX, hi: i128::MIN }, |bounds, value| Bounds {
            lo: bounds.lo.min(value),
            hi: bounds.hi.max(value),
        })
    }

    /// Every running total of `self` and up to `count` terms.
    pub fn totals(self, term: Range, count: i64) -> Bounds {
        let reach = |start: i64, step: i64| i128::from(start) + i128::from(step) * i128::from(count);
        Bounds { lo: reach(self.lo, term.lo.min(0)), hi: reach(self.hi, term.hi.max(0)) }
    }

    /// The least range of the form `0..2^k - 1` or `-2^k..2^k - 1` that holds this one.
    pub fn whole_bits(self) -> Range {
        let magnitude = (self.lo ^ (self.lo >> 63)) | (self.hi ^ (self.hi >> 63));
        let hi = u64::MAX.checked_shr(magnitude.leading_zeros()).unwrap_or(0) as i64;
        Range::new(if self.lo < 0 { !hi } else { 0 }, hi)
    }
}

/// The bounds of an exact result, which may not fit an Int.
#[derive(Clone, Copy)]
pub struct Bounds {
    pub lo: i128,
    pub hi: i128,
}

impl Bounds {
    pub fn fit(self) -> Option<Range> {
        Some(Range::new(self.lo.try_into().ok()?, self.hi.try_into().ok()?))
    }

    /// The results that do not overflow.
    pub fn clamped(self) -> Range {
        let clamp = |n: i128| n.clamp(i64::MIN.into(), i64::MAX.into()) as i64;
        Range::new(clamp(self.lo), clamp(self.hi))
    }
}

impl fmt::Display for Range {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.lo, self.hi) {
            (lo, hi) if lo == hi => write!(f, "{lo}"),
            (i64::MIN, i64::MAX) => write!(f, ".."),
            (i64::MIN, hi) => write!(f, "..{hi}"),
            (lo, i64::MAX) => write!(f, "{lo}.."),
            (lo, hi) => write!(f, "{lo}..{hi}"),
        }
    }
}
