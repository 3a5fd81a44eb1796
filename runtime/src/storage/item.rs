//! The kinds of item that an array can store.

use std::fmt::Debug;

use crate::Value;

/// How an array's items are stored. The four widths are all Int to the language.
///
/// An array with no items keeps a storage only to remember its kind (number, `Char`, or `Values` for boxes),
/// which need not agree with its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(u8)]
pub enum Storage {
    I8,
    I16,
    I32,
    I64,
    F64,
    /// Code points as `u32`.
    Char,
    /// Boxes, other scalars, and the mixtures that untyped programs make.
    Values,
}

impl Storage {
    /// The bytes in one item.
    #[inline]
    pub const fn width(self) -> usize {
        [1, 2, 4, 8, 8, 4, size_of::<Value>()][self as usize]
    }

    #[inline]
    pub const fn is_int(self) -> bool {
        self as u8 <= Storage::I64 as u8
    }

    /// The narrowest storage for Ints from `min` to `max`.
    #[inline]
    pub const fn for_ints(min: i64, max: i64) -> Storage {
        match (min ^ (min >> 63)) | (max ^ (max >> 63)) {
            ..0x80 => Storage::I8,
            0x80..0x8000 => Storage::I16,
            0x8000..0x8000_0000 => Storage::I32,
            _ => Storage::I64,
        }
    }

    /// The narrowest storage for this scalar.
    #[inline]
    pub fn of(scalar: &Value) -> Storage {
        match *scalar {
            Value::Int(n) => Storage::for_ints(n, n),
            Value::Float(_) => Storage::F64,
            Value::Char(_) => Storage::Char,
            _ => Storage::Values,
        }
    }

    /// The narrowest storage for the items of both.
    #[inline]
    pub fn common(self, other: Storage) -> Storage {
        if self == other || (self.is_int() && other.is_int()) { self.max(other) } else { Storage::Values }
    }
}

/// An array's items, by storage.
#[derive(Clone, Copy, Debug)]
pub enum Items<'a> {
    I8(&'a [i8]),
    I16(&'a [i16]),
    I32(&'a [i32]),
    I64(&'a [i64]),
    F64(&'a [f64]),
    Char(&'a [u32]),
    Values(&'a [Value]),
}

mod sealed {
    pub trait Sealed {}
}

/// The Rust type of a storage. Every bit pattern is valid in all of them but `Value`, which alone is 16 bytes.
pub trait Item: Clone + Default + Debug + sealed::Sealed + 'static {
    const STORAGE: Storage;

    fn to_value(&self) -> Value;

    /// The item for a scalar that this storage can hold.
    fn from_value(scalar: Value) -> Self;

    /// Calls `work` with `source` and each chunk of `out` and its start, on threads if the items can cross them.
    fn fill_chunks(source: &[Self], out: &mut [Self], _chunk_len: usize, work: ChunkWork<'_, Self>) {
        work(source, 0, out);
    }
}

type ChunkWork<'a, T> = &'a (dyn Fn(&[T], usize, &mut [T]) + Sync);

/// An item that is only bits.
pub trait Plain: Item + Copy + PartialOrd + Send + Sync {}

pub trait Int: Plain + Ord + Into<i64> {
    const MIN: Self;
    const MAX: Self;

    fn truncate(n: i64) -> Self;

    #[inline(always)]
    fn wide(self) -> i64 {
        self.into()
    }
}

macro_rules! plain_item {
    ($type:ty, $storage:ident, $variant:ident, $to_payload:expr) => {
        impl sealed::Sealed for $type {}
        impl Plain for $type {}
        impl Item for $type {
            const STORAGE: Storage = Storage::$storage;

            #[inline]
            fn to_value(&self) -> Value {
                Value::$variant($to_payload(*self))
            }

            #[inline]
            fn from_value(scalar: Value) -> Self {
                if let Value::$variant(payload) = scalar { payload as $type } else { Self::default() }
            }

            #[inline]
            fn fill_chunks(source: &[Self], out: &mut [Self], chunk_len: usize, work: ChunkWork<'_, Self>) {
                crate::parallel::for_chunks(out, chunk_len, &|start, out| work(source, start, out));
            }
        }
    };
}

macro_rules! int_items {
    ($($type:ty: $storage:ident),*) => {$(
        plain_item!($type, $storage, Int, i64::from);
        impl Int for $type {
            const MIN: Self = <$type>::MIN;
            const MAX: Self = <$type>::MAX;

            #[inline(always)]
            fn truncate(n: i64) -> Self {
                n as $type
            }
        }
    )*};
}

int_items!(i8: I8, i16: I16, i32: I32, i64: I64);
plain_item!(f64, F64, Float, f64::from);
plain_item!(u32, Char, Char, |code| char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER));

impl sealed::Sealed for Value {}

impl Item for Value {
    const STORAGE: Storage = Storage::Values;

    #[inline]
    fn to_value(&self) -> Value {
        self.clone()
    }

    #[inline]
    fn from_value(scalar: Value) -> Value {
        scalar
    }
}

/// Evaluates `$body` with `$T` as the type that the first matching pattern names.
#[doc(hidden)]
#[macro_export]
macro_rules! with_type {
    ($storage:expr, $T:ident => $body:expr; $($pattern:pat => $type:ty),*) => {{
        use $crate::Storage::*;
        match $storage {
            $($pattern => {
                type $T = $type;
                $body
            })*
        }
    }};
}

/// Evaluates `$body` with `$T` as the item type of a storage.
#[macro_export]
macro_rules! by_storage {
    ($storage:expr, $T:ident => $body:expr) => {
        $crate::with_type!($storage, $T => $body;
            I8 => i8, I16 => i16, I32 => i32, I64 => i64, F64 => f64, Char => u32, Values => $crate::Value)
    };
}

/// The same for code that only moves items, and so needs one version for each width.
#[macro_export]
macro_rules! by_width {
    ($storage:expr, $T:ident => $body:expr) => {
        $crate::with_type!($storage, $T => $body;
            I8 => i8, I16 => i16, I32 | Char => i32, I64 | F64 => i64, Values => $crate::Value)
    };
}

/// The same for Ints, as which characters can be read too.
#[macro_export]
macro_rules! by_int {
    ($storage:expr, $T:ident => $body:expr) => {
        $crate::with_type!($storage, $T => $body; I8 => i8, I16 => i16, I32 | Char => i32, _ => i64)
    };
}
