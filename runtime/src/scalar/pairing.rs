//! Pairs the items of two arrays and applies a scalar function to each pair.

use super::{BinaryOp, Lane, Stop, TILE, binary_scalars, widening};
use crate::error::shape_text;
use crate::{Array, Plain, Range, Result, Shape, Storage, Value, by_int, fail};

/// How an operand's items are laid over those of the result.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Spread {
    /// Each so many times in a row.
    Repeated(usize),
    /// All of them, again and again.
    Cycled,
}

pub struct Operand {
    pub array: Array,
    pub spread: Spread,
}

impl Operand {
    /// An array item for item, or a scalar for every item.
    pub fn new(array: Array) -> Operand {
        Operand { spread: if array.rank() == 0 { Spread::Repeated(usize::MAX) } else { Spread::Cycled }, array }
    }

    pub fn item(&self, index: usize) -> Value {
        self.array.item(match self.spread {
            Spread::Repeated(times) => index / times,
            Spread::Cycled if index < self.array.len() => index,
            Spread::Cycled => index % self.array.len(),
        })
    }

    fn into_floats(self) -> Result<Operand> {
        Ok(Operand { array: Value::from(self.array).into_floats()?, ..self })
    }
}

/// Gives an operand's items a tile at a time, as `T`, copying only if they are not already there.
struct Reader<'a, T> {
    operand: &'a Operand,
    buffer: Option<Array>,
    /// The item that the whole buffer is known to repeat.
    repeating: Option<usize>,
    items: std::marker::PhantomData<T>,
}

impl<'a, T: Plain> Reader<'a, T> {
    fn new(operand: &'a Operand) -> Self {
        Reader { operand, buffer: None, repeating: None, items: std::marker::PhantomData }
    }

    /// No tile is longer than the first.
    #[inline]
    fn tile(&mut self, start: usize, len: usize) -> Result<&[T]> {
        let Operand { array, spread } = self.operand;
        if *spread == Spread::Cycled && array.storage().width() == size_of::<T>() {
            let offset = if start < array.len() { start } else { start % array.len() };
            if let Some(items) = array.items().get(offset..offset + len) {
                return Ok(items);
            }
        }
        self.buffered(start, len)
    }

    fn buffered(&mut self, start: usize, len: usize) -> Result<&[T]> {
        let array = &self.operand.array;
        let buffer = match &mut self.buffer {
            Some(buffer) => buffer,
            none => {
                none.insert(Array::scratch(if array.storage().is_int() { T::STORAGE } else { array.storage() }, len)?)
            }
        };
        match self.operand.spread {
            Spread::Cycled => buffer.cycle_from(array, start % array.len(), len),
            Spread::Repeated(times) => {
                let (first, used) = if start < times { (0, start) } else { (start / times, start % times) };
                let uniform = (times - used >= len).then_some(first);
                if uniform.is_none() || uniform != self.repeating {
                    let item = |index| match array.item(index) {
                        Value::Char(c) => T::from_value(Value::Int(u32::from(c).into())),
                        number => T::from_value(number),
                    };
                    let (head, rest) = buffer.items_mut::<T>()[..len].split_at_mut(len.min(times - used));
                    head.fill(item(first));
                    rest.chunks_mut(times).zip(first + 1..).for_each(|(run, index)| run.fill(item(index)));
                    self.repeating = uniform;
                }
            }
        }
        Ok(&buffer.items()[..len])
    }
}

/// The shape of the result when `x` and `y` are paired item by item.
pub fn paired_shape<'a>(x: &'a Value, y: &'a Value) -> Result<&'a [usize]> {
    match (x.shape(), y.shape()) {
        ([], shape) | (shape, []) => Ok(shape),
        (left, right) if left.iter().eq(right) => Ok(left),
        (left, right) => fail!("shape-mismatch", "the shapes differ: {} and {}", shape_text(left), shape_text(right)),
    }
}

/// At least one argument is not a scalar.
pub fn zip(op: BinaryOp, x: Value, y: Value) -> Result<Value> {
    if let Some(range) = shifted_range(op, &x, &y) {
        return range?.into_value();
    }
    let shape = Shape::from_slice(paired_shape(&x, &y)?);
    let (x, y) = (x.into_array()?, y.into_array()?);
    if x.is_empty() || y.is_empty() {
        return Ok(if x.is_empty() { x } else { y }.into());
    }
    pair(op, &shape, Operand::new(x), Operand::new(y)).map(Value::Array)
}

/// A range plus, minus or times an Int. Its ends are its extremes, so only they can overflow first.
fn shifted_range(op: BinaryOp, x: &Value, y: &Value) -> Option<Result<Range>> {
    let linear = matches!(op, BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Multiply);
    let ((Value::Range(range), Value::Int(_)) | (Value::Int(_), Value::Range(range))) = (x, y) else { return None };
    let at = |index| match x {
        Value::Range(_) => binary_scalars(op, &Value::Int(range.at(index)), y)?.as_int(),
        _ => binary_scalars(op, x, &Value::Int(range.at(index)))?.as_int(),
    };
    linear.then(|| {
        let (start, second, _) = (at(0)?, at(1.min(range.len - 1))?, at(range.len - 1)?);
        Ok(Range { start, step: second.wrapping_sub(start), len: range.len })
    })
}

/// The array of this shape, which has items, of `op` on each pair.
pub fn pair(op: BinaryOp, shape: &[usize], x: Operand, y: Operand) -> Result<Array> {
    let (left, right) = (x.array.storage(), y.array.storage());
    let ints = left.is_int() && right.is_int() && op.keeps_ints();
    let mut reached = 0;
    let outcome = if ints || (left == Storage::Char && right == Storage::Char && op.is_comparison()) {
        let result =
            widening(left.max(right), |storage| by_int!(storage, T => in_lanes::<T>(op, shape, &x, &y, &mut reached)))?;
        // A remainder is no wider than its divisor, and a truth value needs one byte.
        match op {
            BinaryOp::Mod => result.map(|result| result.to_storage(right)).transpose()?,
            BinaryOp::And | BinaryOp::Or => result.map(|result| result.to_storage(Storage::I8)).transpose()?,
            _ => result,
        }
    } else if left == Storage::F64 && right == Storage::F64 {
        in_lanes::<f64>(op, shape, &x, &y, &mut reached)?.ok()
    } else if left <= Storage::F64 && right <= Storage::F64 {
        return pair(op, shape, x.into_floats()?, y.into_floats()?);
    } else {
        None
    };
    if let Some(result) = outcome {
        return Ok(result);
    }
    // After a failure this raises its error, and otherwise it starts from the first item.
    Array::collect(shape, |index| binary_scalars(op, &x.item(reached + index), &y.item(reached + index)))
}

/// `reached` is left at the start of the tile that stopped.
fn in_lanes<T: Lane>(
    op: BinaryOp,
    shape: &[usize],
    x: &Operand,
    y: &Operand,
    reached: &mut usize,
) -> Result<Result<Array, Stop>> {
    let mut result = Array::blank(if op.is_test() { Storage::I8 } else { T::STORAGE }, shape)?;
    let (mut x, mut y) = (Reader::<T>::new(x), Reader::<T>::new(y));
    for start in (0..result.len()).step_by(TILE) {
        let tile = start..result.len().min(start + TILE);
        let (x, y) = (x.tile(start, tile.len())?, y.tile(start, tile.len())?);
        let outcome = if op.is_test() {
            T::test(op, x, y, &mut result.items_mut()[tile])
        } else {
            T::combine(op, x, y, &mut result.items_mut()[tile])
        };
        if let Err(stop) = outcome {
            *reached = start;
            return Ok(Err(stop));
        }
    }
    Ok(Ok(result))
}
