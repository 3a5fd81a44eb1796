//! Everything that an expression can evaluate to.

mod argument;
mod compare;
mod cycles;
mod function;
mod holders;
mod opaque;
mod range;

use std::cell::RefCell;
use std::rc::Rc;

pub(crate) use compare::{float_key, from_ordered_bits, hash_items, ordered_bits, same_items};
pub use cycles::{Cycles, Lazy};
pub use function::{Callee, Function, FunctionData, Waiting};
pub use holders::{Boxed, Shared, Tuple};
pub use opaque::{Event, Key, Opaque, Outcome};
pub use range::Range;

use crate::{Array, Result};

/// A 64-bit tag, counting the variants from 0, and then a 64-bit payload.
#[derive(Clone, Debug, Default)]
#[repr(u64)]
pub enum Value {
    #[default]
    Unit,
    /// Also a Bool.
    Int(i64),
    Float(f64),
    Char(char),
    /// Of rank 1 or more; `Value::from` turns rank 0 into a scalar.
    Array(Array),
    Boxed(Boxed),
    Tuple(Tuple),
    /// A vector of Ints that is not stored.
    Range(Rc<Range>),
    Function(Function),
    Opaque(Shared<Opaque>),
    /// A mutable variable.
    Cell(Shared<RefCell<Value>>),
    /// A lazy argument, whose state is the evaluator's.
    Thunk(Shared<Box<dyn Lazy>>),
}

const _: () = assert!(size_of::<Result<Value>>() == 16);

impl Value {
    /// A vector of characters.
    pub fn text(text: &str) -> Result<Value> {
        if text.is_ascii() {
            let fill = |out: &mut [u32]| out.iter_mut().zip(text.bytes()).for_each(|(slot, byte)| *slot = byte.into());
            return Array::build(&[text.len()], fill).map(Value::Array);
        }
        let fill = |out: &mut [u32]| out.iter_mut().zip(text.chars()).for_each(|(slot, c)| *slot = c.into());
        Array::build(&[text.chars().count()], fill).map(Value::Array)
    }

    /// A vector of Ints, in the narrowest storage.
    pub fn ints(items: &[i64]) -> Result<Value> {
        Array::vector(items)?.narrowed().map(Value::Array)
    }

    pub fn floats(items: &[f64]) -> Result<Value> {
        Array::vector(items).map(Value::Array)
    }

    /// An array of this shape whose items are boxes holding these texts.
    pub fn boxed_texts<S: AsRef<str>>(shape: &[usize], texts: impl IntoIterator<Item = S>) -> Result<Value> {
        let mut array = Array::blank(crate::Storage::Values, shape)?;
        for (slot, text) in array.items_mut().iter_mut().zip(texts) {
            *slot = Value::boxed(Value::text(text.as_ref())?)?;
        }
        Ok(array.into())
    }

    #[inline]
    pub fn boxed(content: Value) -> Result<Value> {
        Boxed::new(content).map(Value::Boxed)
    }

    #[inline]
    pub fn tuple<I: IntoIterator<Item = Value, IntoIter: ExactSizeIterator>>(parts: I) -> Result<Value> {
        Tuple::new(parts.into_iter()).map(Value::Tuple)
    }

    pub fn cell(first: Value) -> Value {
        Value::Cell(Shared::new(RefCell::new(first)))
    }

    pub fn thunk(state: impl Lazy) -> Value {
        Value::Thunk(Shared::new(Box::new(state)))
    }

    /// Empty for everything but an array or a range.
    #[inline]
    pub fn shape(&self) -> &[usize] {
        match self {
            Value::Array(array) => array.shape(),
            Value::Range(range) => std::slice::from_ref(&range.len),
            _ => &[],
        }
    }

    #[inline]
    pub fn rank(&self) -> usize {
        self.shape().len()
    }

    #[inline]
    pub fn is_scalar(&self) -> bool {
        !matches!(self, Value::Array(_) | Value::Range(_))
    }

    /// The length of the first axis, or 1 for a scalar.
    #[inline]
    pub fn tally(&self) -> usize {
        self.shape().first().copied().unwrap_or(1)
    }

    #[inline]
    pub fn item_count(&self) -> usize {
        match self {
            Value::Array(array) => array.len(),
            _ => self.tally(),
        }
    }
}

impl From<Array> for Value {
    #[inline]
    fn from(array: Array) -> Value {
        if array.rank() == 0 { array.item(0) } else { Value::Array(array) }
    }
}

impl From<bool> for Value {
    #[inline]
    fn from(truth: bool) -> Value {
        Value::Int(truth.into())
    }
}

impl From<Function> for Value {
    #[inline]
    fn from(function: Function) -> Value {
        Value::Function(function)
    }
}

impl From<Opaque> for Value {
    fn from(opaque: Opaque) -> Value {
        Value::Opaque(Shared::new(opaque))
    }
}
