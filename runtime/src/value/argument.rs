//! Reading a value as the kind of argument that a primitive needs.

use crate::simd::widest;
use crate::{Array, Error, Function, Int, Items, Opaque, Result, Storage, Value, by_int, fail};

impl Value {
    /// What sort of value this is, for messages.
    pub fn description(&self) -> &'static str {
        match self {
            Value::Unit => "@",
            Value::Int(_) => "an Int",
            Value::Float(_) => "a Float",
            Value::Char(_) => "a character",
            Value::Array(_) | Value::Range(_) => "an array",
            Value::Boxed(_) => "a box",
            Value::Tuple(_) => "a tuple",
            Value::Function(_) => "a function",
            Value::Opaque(_) | Value::Cell(_) | Value::Thunk(_) => "an opaque value",
        }
    }

    /// The error for a value that is not what is `expected`, which only an untyped program can meet.
    #[cold]
    pub fn mismatch(&self, code: &'static str, expected: &str) -> Error {
        Error::new(code, format!("expected {expected}, found {}", self.description()))
    }

    #[cold]
    fn not_a_scalar(&self) -> Error {
        let shape = crate::error::shape_text(self.shape());
        Error::new("not-a-scalar", format!("expected a single value, found an array of shape {shape}"))
    }

    /// The error for a value that is not a single one of an opaque type.
    pub(crate) fn not_one(&self, type_name: &str) -> Error {
        self.mismatch(if self.is_scalar() { "type" } else { "not-a-scalar" }, &format!("one {type_name}"))
    }

    #[cold]
    pub(crate) fn not_a_bool(&self) -> Error {
        match self {
            Value::Int(n) => Error::new("not-a-bool", format!("expected 0 or 1, found {n}")),
            Value::Array(_) | Value::Range(_) => self.not_a_scalar(),
            _ => self.mismatch("not-a-bool", "0 or 1"),
        }
    }

    /// The value stored, a scalar with rank 0.
    #[inline]
    pub fn into_array(self) -> Result<Array> {
        match self {
            Value::Array(array) => Ok(array),
            other => other.stored(&[]),
        }
    }

    #[inline]
    pub fn to_array(&self) -> Result<Array> {
        self.clone().into_array()
    }

    /// The value stored, a scalar as a vector of one item.
    #[inline]
    pub fn into_cells(self) -> Result<Array> {
        match self {
            Value::Array(array) => Ok(array),
            other => other.stored(&[1]),
        }
    }

    fn stored(self, scalar_shape: &[usize]) -> Result<Array> {
        match self {
            Value::Range(range) => range.to_array(),
            Value::Tuple(_) => Err(self.mismatch("type", "an array")),
            scalar => Array::filled(scalar_shape, scalar),
        }
    }

    /// The value stored in one of the Int storages, a scalar with rank 0.
    #[inline]
    pub fn into_ints(self) -> Result<Array> {
        let array = self.into_array()?;
        if array.storage().is_int() {
            return Ok(array);
        }
        match array.iter().find(|item| !matches!(item, Value::Int(_))) {
            Some(item) => Err(item.mismatch("not-an-integer", "an Int")),
            None => array.to_storage(Storage::I64),
        }
    }

    /// The value stored as Floats, Ints converted, a scalar with rank 0.
    pub fn into_floats(self) -> Result<Array> {
        let array = self.into_array()?;
        if array.storage() == Storage::F64 {
            return Ok(array);
        }
        let mut floats = Array::blank(Storage::F64, array.shape())?;
        let out = floats.items_mut::<f64>().iter_mut();
        if array.storage().is_int() {
            by_int!(array.storage(), T => widest! {
                for (slot, n) in out.zip(array.items::<T>()) {
                    *slot = n.wide() as f64;
                }
            });
        } else {
            out.zip(array.iter()).try_for_each(|(slot, item)| item.as_float().map(|x| *slot = x))?;
        }
        Ok(floats)
    }

    /// The characters in row-major order, whatever the shape.
    pub fn to_text(&self) -> Result<String> {
        let array = self.to_array()?;
        let mut text = String::new();
        if let Items::Char(codes) = array.typed() {
            let characters = codes.iter().filter_map(|&code| char::from_u32(code));
            if text.try_reserve_exact(characters.clone().map(char::len_utf8).sum()).is_err() {
                fail!("too-large", "out of memory for a text of {} characters", array.len());
            }
            text.extend(characters);
            return Ok(text);
        }
        for item in array.iter() {
            let Value::Char(c) = item else { return Err(item.mismatch("type", "text")) };
            text.push(c);
        }
        Ok(text)
    }

    /// The texts of a strand of two strings, which are `what`.
    pub(crate) fn to_two_texts(&self, what: &str) -> Result<[String; 2]> {
        let strand = self.to_array()?;
        if strand.len() != 2 {
            fail!("domain", "expected two strings, {what}, found {}", strand.len());
        }
        let text = |index| match strand.item(index) {
            Value::Boxed(text) => text.content().to_text(),
            other => Err(other.mismatch("type", "a boxed string")),
        };
        Ok([text(0)?, text(1)?])
    }

    #[inline]
    pub fn as_int(&self) -> Result<i64> {
        match *self {
            Value::Int(n) => Ok(n),
            Value::Array(_) | Value::Range(_) => Err(self.not_a_scalar()),
            _ => Err(self.mismatch("not-an-integer", "an Int")),
        }
    }

    /// A scalar number, an Int converted.
    #[inline]
    pub fn as_float(&self) -> Result<f64> {
        match *self {
            Value::Float(x) => Ok(x),
            Value::Int(n) => Ok(n as f64),
            Value::Array(_) | Value::Range(_) => Err(self.not_a_scalar()),
            _ => Err(self.mismatch("type", "a number")),
        }
    }

    /// A scalar 0 or 1, as a guard needs.
    #[inline]
    pub fn as_bool(&self) -> Result<bool> {
        if let Value::Int(n @ (0 | 1)) = *self { Ok(n == 1) } else { Err(self.not_a_bool()) }
    }

    pub fn as_unit(&self) -> Result<()> {
        if let Value::Unit = self { Ok(()) } else { Err(self.mismatch("not-unit", "@")) }
    }

    #[inline]
    pub fn as_function(&self) -> Result<&Function> {
        if let Value::Function(function) = self {
            Ok(function)
        } else {
            Err(self.mismatch("not-a-function", "a function"))
        }
    }

    #[inline]
    pub fn into_function(self) -> Result<Function> {
        if let Value::Function(function) = self {
            Ok(function)
        } else {
            Err(self.mismatch("not-a-function", "a function"))
        }
    }

    pub fn as_opaque(&self) -> Option<&Opaque> {
        if let Value::Opaque(opaque) = self { Some(opaque) } else { None }
    }
}
