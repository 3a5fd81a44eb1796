//! Numbers as digits in mixed radixes.

use super::join::stack;
use super::slice::cell;
use crate::scalar::{BinaryOp, binary};
use crate::{Array, Result, Shape, Storage, Value, fail};

pub fn encode(radixes: Value, numbers: Value) -> Result<Value> {
    if radixes.rank() > 1 || numbers.rank() > 1 {
        fail!("rank", "e_ncode needs scalars or vectors, found ranks {} and {}", radixes.rank(), numbers.rank());
    }
    let (radixes, numbers) = (radixes.into_ints()?, numbers.into_ints()?);
    let shape: Shape = radixes.shape().iter().chain(numbers.shape()).copied().collect();
    if crate::storage::item_count(&shape)? == 0 {
        return Array::blank(Storage::I8, &shape).map(Value::Array);
    }
    let (mut digits, mut rest) = (Array::scratch(Storage::Values, radixes.len())?, Value::from(numbers));
    for (slot, radix) in digits.items_mut::<Value>().iter_mut().zip(radixes.iter()).rev() {
        (*slot, rest) = match radix {
            Value::Int(0) => (rest.clone(), binary(BinaryOp::Multiply, rest, radix)?),
            _ => (binary(BinaryOp::Mod, rest.clone(), radix.clone())?, binary(BinaryOp::Div, rest, radix)?),
        };
    }
    stack(digits.items())?.reshaped(&shape).map(Value::from)
}

pub fn decode(radixes: Value, digits: Value, float: bool) -> Result<Value> {
    if radixes.rank() > 1 || digits.rank() > 2 {
        let (left, right) = (radixes.rank(), digits.rank());
        fail!("rank", "d_ecode needs radixes of rank 0 or 1 and digits of rank 0 to 2, found {left} and {right}");
    }
    if radixes.rank() == 1 && radixes.tally() != digits.tally() {
        fail!("length-mismatch", "there are {} radixes for {} digits", radixes.tally(), digits.tally());
    }
    let (radixes, digits) = (radixes.into_array()?, digits.into_cells()?);
    let mut total =
        Value::from(Array::filled(digits.cell_shape(), if float { Value::Float(0.0) } else { Value::Int(0) })?);
    for index in (0..digits.tally()).take_while(|_| !digits.is_empty()) {
        let scaled = binary(BinaryOp::Multiply, total, radixes.item(index * radixes.rank()))?;
        total = binary(BinaryOp::Add, scaled, cell(&digits, index)?)?;
    }
    Ok(total)
}
