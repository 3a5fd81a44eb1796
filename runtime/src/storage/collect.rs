//! Gathers scalars of a kind that is not known in advance.

use super::{Array, Storage, item_count};
use crate::error::shape_text;
use crate::{Result, Value, fail};

impl Array {
    /// The array of this shape that has `item(index)` at each row-major index, in the storage that they need.
    #[inline(always)]
    pub(crate) fn collect(shape: &[usize], mut item: impl FnMut(usize) -> Result<Value>) -> Result<Array> {
        let mut items = Collector { shape, filled: 0, array: None, misfit: None };
        for index in 0..item_count(shape)? {
            items.push(item(index)?)?;
        }
        items.finish()
    }
}

struct Collector<'s> {
    shape: &'s [usize],
    filled: usize,
    array: Option<Array>,
    /// The first result that cannot be an item, which is an error only once all have been computed.
    misfit: Option<Value>,
}

impl Collector<'_> {
    #[inline]
    fn push(&mut self, item: Value) -> Result<()> {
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
            Array::blank(self.array.as_ref().map_or(needed, |old| old.storage().common(needed)), self.shape)?;
        if let Some(old) = &self.array {
            wider.copy_from(0, old, 0, self.filled);
        }
        self.array = Some(wider);
        Ok(())
    }

    #[inline(never)]
    fn finish(&mut self) -> Result<Array> {
        match &self.misfit {
            Some(Value::Tuple(_)) => fail!("not-a-scalar", "a tuple cannot be an item of an array"),
            Some(misfit) => {
                let message = format!("each result must be a scalar, but one has shape {}", shape_text(misfit.shape()));
                Err(crate::Error::new("not-a-scalar", message).with_note("m_ap and e_nclose put arrays in boxes"))
            }
            None => self.array.take().map_or_else(|| Array::blank(Storage::I8, self.shape), Ok),
        }
    }
}
