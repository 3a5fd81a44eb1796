//! Counts by a table of equalities, made by adding each item to its bin.

use smallvec::smallvec;
use xtl_runtime::Storage;

use super::nest::Order;
use super::staged::{Kind, Operand};
use super::{Origin, Specialiser};
use crate::jit::ir::{Exit, Output, Range};
use crate::jit::rule::Rule;

/// With fewer keys, lanes compare each with every item sooner.
const FEWEST_KEYS: f64 = 48.0;
/// Clearing a bin takes about as long as this many comparisons in lanes.
const BIN_COST: f64 = 16.0;
const MOST_BINS: i64 = 1 << 24;

impl Specialiser<'_> {
    /// The sums along one axis of a table that tells which items of two vectors are equal.
    pub fn histogram(&mut self, table: &Operand, axis: usize) -> Option<Operand> {
        let Origin::Equalities(sides) = self.origin(table.var)?.clone() else { return None };
        let (items, keys) = (&sides[axis], &sides[1 - axis]);
        let Range { lo, hi } = self.b.range(keys.var);
        let span = hi.checked_sub(lo).filter(|&span| span < MOST_BINS)?;
        let pays = self.expected_count(&keys.extents) >= FEWEST_KEYS
            && BIN_COST * span as f64 <= self.expected_count(&table.extents);
        if !(pays || (self.eager && span < 1 << 16)) {
            return None;
        }
        self.b.fire(Rule::Histogram);
        // The last bin takes the items that match no key.
        let (spare, length) = (self.b.int(span + 1), self.b.int(span + 2));
        let counts = Range::new(0, self.b.range(items.extents[0]).hi);
        let storage = counts.storage().max(Storage::I32);
        let empty = self.build_as(&[length], storage, |b, _| b.int(0));

        let b = &mut self.b;
        let ty = b.array_type(storage, counts, &[length]);
        let (index, bins) = (b.open_nest(&items.extents), b.param(ty));
        let item = items.at(b, &index);
        let (has_bin, bin) = (b.lies_in(item, Range::new(lo, hi)), b.add_constant(item, lo.wrapping_neg()));
        let bin = b.select(has_bin, bin, spare);
        let bin = b.assert_range(bin, Range::new(0, span + 1));
        let (before, one) = (b.at(bins, &[bin]), b.int(1));
        let (count, once) = (b.add_constant(before, 1), b.open_nest(&[one]));
        let more = b.close_update(self.span, smallvec![bins, one], once, Exit::Yield(smallvec![bin, count]));
        let nest = self.nest(1, vec![Output::Carry], Order::Forward);
        let (args, params) = (smallvec![items.extents[0], empty], smallvec![index[0], bins]);
        let bins = self.b.close_nest(nest, args, params, Exit::Yield(smallvec![more]))[0];

        Some(self.build(&keys.extents, Kind::Int, |b, index| {
            let key = keys.at(b, index);
            let bin = b.add_constant(key, lo.wrapping_neg());
            b.at(bins, &[bin])
        }))
    }
}
