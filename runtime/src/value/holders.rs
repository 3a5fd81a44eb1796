//! The values that hold other values.

use std::fmt;
use std::ops::Deref;
use std::rc::Rc;

use crate::storage::nested;
use crate::{Array, Result, Value};

/// An `Rc` for something that holds values, whose chains are freed without deep recursion.
#[repr(transparent)]
pub struct Shared<T: 'static>(Option<Rc<T>>);

impl<T> Shared<T> {
    #[inline]
    pub fn new(content: T) -> Shared<T> {
        Shared(Some(Rc::new(content)))
    }

    /// The content, if this is the only reference to it.
    #[inline]
    pub fn get_mut(&mut self) -> Option<&mut T> {
        self.0.as_mut().and_then(Rc::get_mut)
    }

    #[inline]
    pub fn ptr_eq(&self, other: &Shared<T>) -> bool {
        std::ptr::eq::<T>(&**self, &**other)
    }

    pub(super) fn address_and_references(&self) -> (usize, usize) {
        (std::ptr::from_ref::<T>(self).addr(), self.0.as_ref().map_or(0, Rc::strong_count))
    }
}

impl<T> Deref for Shared<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        self.0.as_deref().expect("only dropping takes the content")
    }
}

impl<T> Clone for Shared<T> {
    #[inline]
    fn clone(&self) -> Shared<T> {
        Shared(self.0.clone())
    }
}

impl<T> Drop for Shared<T> {
    #[inline]
    fn drop(&mut self) {
        #[inline(never)]
        fn release<T: 'static>(last: Rc<T>) {
            nested::release(last);
        }
        if let Some(last) = self.0.take().filter(|rc| Rc::strong_count(rc) == 1) {
            release(last);
        }
    }
}

impl<T: fmt::Debug> fmt::Debug for Shared<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        T::fmt(self, f)
    }
}

/// A scalar box, laid out as a vector of one `Value`.
#[derive(Clone, Debug)]
#[repr(transparent)]
pub struct Boxed(pub(super) Array);

impl Boxed {
    #[inline]
    pub fn new(content: Value) -> Result<Boxed> {
        Array::of_parts(std::iter::once(content)).map(Boxed)
    }

    #[inline]
    pub fn content(&self) -> &Value {
        &self.0.items()[0]
    }

    #[inline]
    pub fn into_content(self) -> Value {
        self.content().clone()
    }
}

/// Laid out as a vector of `Value`s.
#[derive(Clone, Debug)]
#[repr(transparent)]
pub struct Tuple(pub(super) Array);

impl Tuple {
    #[inline]
    pub fn new(parts: impl ExactSizeIterator<Item = Value>) -> Result<Tuple> {
        Array::of_parts(parts).map(Tuple)
    }

    /// One part, moved out if nothing else holds the tuple, so that an array in it keeps a single owner.
    #[inline]
    pub fn take_part(&mut self, index: usize) -> Value {
        if self.0.is_unique() { std::mem::take(&mut self.0.items_mut()[index]) } else { self[index].clone() }
    }
}

impl Deref for Tuple {
    type Target = [Value];

    #[inline]
    fn deref(&self) -> &[Value] {
        self.0.items()
    }
}
