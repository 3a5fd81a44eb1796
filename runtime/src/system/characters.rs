//! The alphabets, and characters as their codes.

use std::ops::RangeInclusive;

use crate::{Array, Int, Result, Storage, Value, by_int, fail};

/// Every character from the first to the last.
pub fn alphabet(characters: RangeInclusive<char>) -> Result<Value> {
    Value::text(&characters.collect::<String>())
}

pub fn codes(text: Value) -> Result<Value> {
    let text = text.into_array()?;
    if text.is_empty() {
        return Array::blank(Storage::I8, text.shape()).map(Value::from);
    }
    if text.storage() != Storage::Char {
        return Err(text.item(0).mismatch("type", "text"));
    }
    Array::from_items(text.shape(), text.items::<i32>())?.narrowed().map(Value::from)
}

pub fn from_codes(codes: Value) -> Result<Value> {
    let codes = codes.into_ints()?;
    let mut text = Array::blank(Storage::Char, codes.shape())?;
    by_int!(codes.storage(), T => for (slot, code) in text.items_mut::<u32>().iter_mut().zip(codes.items::<T>()) {
        let Some(character) = u32::try_from(code.wide()).ok().and_then(char::from_u32) else {
            fail!("domain", "no character has the code {code}");
        };
        *slot = character.into();
    });
    Ok(text.into())
}
