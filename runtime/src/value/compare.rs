//! Equality as `m_atch` and the searches see it, and a hash that agrees with it.

use std::mem::discriminant;
use std::ops::Range;

use smallvec::SmallVec;

use crate::{Array, Int, Items, Storage, Value, by_int};

/// Deeper contents are left out of a hash.
const HASHED_DEPTH: usize = 8;

/// An Int that orders as the Float does, with both zeros alike and every NaN last.
#[inline(always)]
pub fn float_key(x: f64) -> i64 {
    if x.is_nan() { i64::MAX } else { ordered_bits(x + 0.0) }
}

/// The bits of a Float, arranged to order as an Int. A NaN is at the end that its sign picks.
#[inline(always)]
pub fn ordered_bits(x: f64) -> i64 {
    flip_negative(x.to_bits() as i64)
}

#[inline(always)]
pub fn from_ordered_bits(bits: i64) -> f64 {
    f64::from_bits(flip_negative(bits) as u64)
}

#[inline(always)]
fn flip_negative(bits: i64) -> i64 {
    bits ^ ((bits >> 63) & i64::MAX)
}

/// Runs of values that have yet to be compared. Keeping them in a list bounds the stack.
type Pending<'a> = SmallVec<[(&'a [Value], &'a [Value]); 2]>;

impl Value {
    /// Whether the shapes and all the items are equal. NaN matches only NaN.
    pub fn matches(&self, other: &Value) -> bool {
        let mut pending = Pending::new();
        same_surface(self, other, &mut pending) && settle(pending)
    }
}

/// Whether `len` items of two arrays match, from a start in each.
pub fn same_items(x: &Array, x_start: usize, y: &Array, y_start: usize, len: usize) -> bool {
    let mut pending = Pending::new();
    same_run(x, x_start..x_start + len, y, y_start..y_start + len, &mut pending) && settle(pending)
}

fn settle(mut pending: Pending<'_>) -> bool {
    while let Some((x, y)) = pending.pop() {
        if !x.iter().zip(y).all(|(x, y)| same_surface(x, y, &mut pending)) {
            return false;
        }
    }
    true
}

fn same_surface<'a>(mut x: &'a Value, mut y: &'a Value, pending: &mut Pending<'a>) -> bool {
    while let (Value::Boxed(left), Value::Boxed(right)) = (x, y) {
        (x, y) = (left.content(), right.content());
    }
    match (x, y) {
        (Value::Unit, Value::Unit) => true,
        (Value::Int(x), Value::Int(y)) => x == y,
        (Value::Char(x), Value::Char(y)) => x == y,
        (Value::Int(_) | Value::Float(_), Value::Int(_) | Value::Float(_)) => {
            x.as_float().map(float_key) == y.as_float().map(float_key)
        }
        (Value::Array(x), Value::Array(y)) => {
            x.shape().iter().eq(y.shape()) && same_run(x, 0..x.len(), y, 0..y.len(), pending)
        }
        (Value::Range(x), Value::Range(y)) => x == y,
        (Value::Range(range), Value::Array(array)) | (Value::Array(array), Value::Range(range)) => {
            array.shape() == [range.len]
                && if array.storage().is_int() {
                    by_int!(array.storage(), T => array.items::<T>().iter().enumerate().all(|(at, n)| n.wide() == range.at(at)))
                } else {
                    array.iter().enumerate().all(|(at, item)| item.matches(&Value::Int(range.at(at))))
                }
        }
        (Value::Tuple(x), Value::Tuple(y)) => {
            pending.push((x, y));
            x.len() == y.len()
        }
        (Value::Opaque(x), Value::Opaque(y)) => {
            discriminant(&**x) == discriminant(&**y) && x.to_string() == y.to_string()
        }
        _ => false,
    }
}

fn same_run<'a>(
    x: &'a Array,
    left: Range<usize>,
    y: &'a Array,
    right: Range<usize>,
    pending: &mut Pending<'a>,
) -> bool {
    /// Tests in blocks, which vectorise, and stops after the first that differs.
    fn all<X, Y>(x: &[X], y: &[Y], same: impl Fn(&X, &Y) -> bool) -> bool {
        x.chunks(256).zip(y.chunks(256)).all(|(x, y)| x.iter().zip(y).fold(true, |all, (x, y)| all & same(x, y)))
    }
    match (x.typed(), y.typed()) {
        (Items::Values(x), Items::Values(y)) => {
            pending.push((&x[left], &y[right]));
            true
        }
        (Items::F64(x), Items::F64(y)) => all(&x[left], &y[right], |x, y| (x == y) | (x.is_nan() & y.is_nan())),
        _ if x.storage() == y.storage() => by_int!(x.storage(), T => x.items::<T>()[left] == y.items::<T>()[right]),
        _ if x.storage().is_int() && y.storage().is_int() => by_int!(x.storage(), X => by_int!(y.storage(), Y => {
            all(&x.items::<X>()[left], &y.items::<Y>()[right], |x, y| x.wide() == y.wide())
        })),
        _ => left.zip(right).all(|(left, right)| x.item(left).matches(&y.item(right))),
    }
}

#[inline]
fn stir(hash: u64, word: i64) -> u64 {
    let product = u128::from(hash ^ word as u64) * 0x9E37_79B9_7F4A_7C15;
    (product as u64 ^ (product >> 64) as u64).wrapping_add(0xD1B5_4A32_D192_ED03)
}

/// A whole Float hashes as the Int that it matches.
fn float_word(x: f64) -> i64 {
    if (x as i64) as f64 == x { x as i64 } else { float_key(x) }
}

/// A hash of a run of items. Runs that match have the same, whatever their storage.
pub fn hash_items(array: &Array, run: Range<usize>) -> u64 {
    hash_run(0, array, run, 0)
}

fn hash_run(hash: u64, array: &Array, run: Range<usize>, depth: usize) -> u64 {
    match array.storage() {
        Storage::F64 => array.items::<f64>()[run].iter().fold(hash, |hash, &x| stir(hash, float_word(x))),
        Storage::Values => array.items::<Value>()[run].iter().fold(hash, |hash, item| hash_value(hash, item, depth)),
        storage => by_int!(storage, T => array.items::<T>()[run].iter().fold(hash, |hash, n| stir(hash, n.wide()))),
    }
}

fn hash_value(hash: u64, value: &Value, depth: usize) -> u64 {
    let hash = value.shape().iter().fold(hash, |hash, &length| stir(hash, length as i64));
    match value {
        _ if depth > HASHED_DEPTH => hash,
        &Value::Int(n) => stir(hash, n),
        &Value::Float(x) => stir(hash, float_word(x)),
        &Value::Char(c) => stir(hash, u32::from(c).into()),
        Value::Array(array) => hash_run(hash, array, 0..array.len(), depth),
        Value::Range(range) if range.len <= crate::storage::max_items() => {
            (0..range.len).fold(hash, |hash, index| stir(hash, range.at(index)))
        }
        Value::Boxed(boxed) => hash_value(stir(hash, -1), boxed.content(), depth + 1),
        Value::Tuple(parts) => parts.iter().fold(hash, |hash, part| hash_value(hash, part, depth + 1)),
        Value::Opaque(opaque) => opaque.to_string().bytes().fold(hash, |hash, byte| stir(hash, byte.into())),
        _ => hash,
    }
}
