//! Gathers scalars of a kind that is not known in advance.

use super::{Array, Shape, Storage, item_count};
use crate::error::shape_text;
use crate::{Result, Value, fail};

/// Fills an array in row-major order, widening its storage as the items need.
pub struct Collector {
    shape: Shape,
    len: usize,
    filled: usize,
    array: Option<Array>,
    /// The first result that cannot be an item, which is an error only once all have been computed.
    misfit: Option<Value>,
}

impl Collector {
    pub fn new(shape: &[usize]) -> Result<Collector> {
        Ok(Collector { shape: Shape::from_slice(shape), len: item_count(shape)?, filled: 0, array: None, misfit: None })
    }

    /// The number of items in the finished array.
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub fn push(&mut self, item: Value) -> Result<()> {
        if !item.is_scalar() || matches!(item, Value::Tuple(_)) {
            self.misfit.get_or_insert(item);
            return Ok(());
        }
        let needed = Storage::of(&item);
        if self.array.as_ref().is_none_or(|array| array.storage().common(needed) != array.storage()) {
            self.widen(needed)?;
        }
        if let Some(array) = &mut self.array {
            array.set_item(self.filled, item);
        }
        self.filled += 1;
        Ok(())
    }

    #[cold]
    fn widen(&mut self, needed: Storage) -> Result<()> {
        let mut wider =
            Array::blank(self.array.as_ref().map_or(needed, |old| old.storage().common(needed)), &self.shape)?;
        if let Some(old) = &self.array {
            wider.copy_from(0, old, 0, self.filled);
        }
        self.array = Some(wider);
        Ok(())
    }

    pub fn finish(self) -> Result<Array> {
        match self.misfit {
            Some(Value::Tuple(_)) => fail!("not-a-scalar", "a tuple cannot be an item of an array"),
            Some(misfit) => {
                let message = format!("each result must be a scalar, but one has shape {}", shape_text(misfit.shape()));
                Err(crate::Error::new("not-a-scalar", message).with_note("m_ap and e_nclose put arrays in boxes"))
            }
            None => self.array.map_or_else(|| Array::blank(Storage::I8, &self.shape), Ok),
        }
    }
}
