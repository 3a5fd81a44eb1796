//! Arguments and results as plain Rust data, which can go from one thread to another.

use xtl_runtime::{Array as Stored, Result, Value, fail};

use crate::types::Type;

#[derive(Clone, Debug, PartialEq)]
pub enum Data {
    /// `@`
    Unit,
    /// Also truth values, as 0 and 1.
    Ints(Array<i64>),
    Floats(Array<f64>),
    Chars(Array<char>),
    Boxes(Array<Data>),
    Tuple(Vec<Data>),
}

/// A shape and its items in row-major order. A scalar has the empty shape.
#[derive(Clone, Debug, PartialEq)]
pub struct Array<T> {
    shape: Vec<usize>,
    items: Vec<T>,
}

impl<T> Array<T> {
    /// `None` unless there are as many items as the shape has places.
    pub fn new(shape: &[usize], items: Vec<T>) -> Option<Self> {
        let places = shape.iter().try_fold(1_usize, |count, &length| count.checked_mul(length));
        (places == Some(items.len())).then(|| Self { shape: shape.to_vec(), items })
    }

    pub fn scalar(item: T) -> Self {
        Self { shape: Vec::new(), items: vec![item] }
    }

    pub fn vector(items: Vec<T>) -> Self {
        Self { shape: vec![items.len()], items }
    }

    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    pub fn items(&self) -> &[T] {
        &self.items
    }

    fn read(stored: &Stored, item: impl Fn(Value) -> Result<T>) -> Result<Self> {
        Ok(Self { shape: stored.shape().to_vec(), items: stored.iter().map(item).collect::<Result<_>>()? })
    }
}

macro_rules! data_from {
    ($($item:ty => $variant:ident),*) => {$(
        impl From<$item> for Data {
            fn from(item: $item) -> Self {
                Self::$variant(Array::scalar(item))
            }
        }

        impl From<Vec<$item>> for Data {
            fn from(items: Vec<$item>) -> Self {
                Self::$variant(Array::vector(items))
            }
        }
    )*};
}

data_from!(i64 => Ints, f64 => Floats);

impl From<&str> for Data {
    fn from(text: &str) -> Self {
        Self::Chars(Array::vector(text.chars().collect()))
    }
}

impl Data {
    pub(super) fn type_of(&self) -> Result<Type> {
        Ok(match self {
            Self::Unit => Type::Unit,
            Self::Ints(_) => Type::Int,
            Self::Floats(_) => Type::Float,
            Self::Chars(_) => Type::Char,
            Self::Tuple(parts) if parts.len() < 2 => fail!("type-mismatch", "a tuple has two parts or more"),
            Self::Tuple(parts) => Type::Tuple(parts.iter().map(Self::type_of).collect::<Result<_>>()?),
            Self::Boxes(boxes) => {
                let contents = boxes.items.iter().map(Self::type_of).collect::<Result<Vec<_>>>()?;
                let Some(content) = contents.first().filter(|first| contents.iter().all(|other| other == *first))
                else {
                    fail!("type-mismatch", "an array of boxes needs one box or more, all holding the same type");
                };
                Type::Box(content.clone().into())
            }
        })
    }

    pub(super) fn to_value(&self) -> Result<Value> {
        let stored = match self {
            Self::Unit => return Ok(Value::Unit),
            Self::Tuple(parts) => return Value::tuple(parts.iter().map(Self::to_value).collect::<Result<Vec<_>>>()?),
            Self::Ints(ints) => Stored::from_items(&ints.shape, &ints.items)?.narrowed(),
            Self::Floats(floats) => Stored::from_items(&floats.shape, &floats.items),
            Self::Chars(chars) => {
                Stored::from_items(&chars.shape, &chars.items.iter().map(|&c| u32::from(c)).collect::<Vec<_>>())
            }
            Self::Boxes(boxes) => {
                let items = boxes.items.iter().map(|content| Value::boxed(content.to_value()?));
                Stored::from_items(&boxes.shape, &items.collect::<Result<Vec<_>>>()?)
            }
        };
        stored.map(Value::from)
    }

    /// The type decides, since an array with no items is stored the same way for Ints and Floats.
    pub(super) fn from_value(value: &Value, of_type: &Type) -> Result<Self> {
        Ok(match (value, of_type) {
            (Value::Unit, _) => Self::Unit,
            (Value::Tuple(parts), Type::Tuple(types)) => Self::Tuple(
                parts.iter().zip(types).map(|(part, of)| Self::from_value(part, of)).collect::<Result<_>>()?,
            ),
            (_, Type::Int | Type::Bool) => Self::Ints(Array::read(&value.to_array()?, |item| item.as_int())?),
            (_, Type::Float) => Self::Floats(Array::read(&value.to_array()?, |item| item.as_float())?),
            (_, Type::Char) => {
                Self::Chars(Array { shape: value.shape().to_vec(), items: value.to_text()?.chars().collect() })
            }
            (_, Type::Box(content)) => Self::Boxes(Array::read(&value.to_array()?, |item| match item {
                Value::Boxed(boxed) => Self::from_value(boxed.content(), content),
                other => Err(other.mismatch("type", "a box")),
            })?),
            _ => fail!("type-mismatch", "a result of type {of_type} cannot be handed to Rust"),
        })
    }
}
