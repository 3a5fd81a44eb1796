//! NumPy's `.npy` files. `npyz` reads and writes the format; items are converted here a block at a time,
//! straight into the array.

mod tiles;

use std::fs::File;
use std::io::{self, BufReader, Read, Seek};
use std::path::Path;

use npyz::{AutoSerialize, DType, Endianness, NpyHeader, Order, TypeChar, WriteOptions, WriterBuilder};

use super::files::{read_failure, write_file};
use super::streams::to_path;
use crate::{Array, Error, Int, Plain, Result, Shape, Value, by_int, primitives};

const BLOCK_ITEMS: usize = 8 * 1024;

pub fn load_floats(path: Value) -> Result<Value> {
    load(&to_path(&path)?, true)?.into_floats().map(Value::from)
}

pub fn load_ints(path: Value) -> Result<Value> {
    load(&to_path(&path)?, false)
}

fn load(path: &Path, floats_fit: bool) -> Result<Value> {
    let mut file = BufReader::new(File::open(path).map_err(|cause| read_failure(path, cause))?);
    let header = NpyHeader::from_reader(&mut file).map_err(|cause| match cause.kind() {
        io::ErrorKind::InvalidData => read_failure(path, format_args!("it is not a .npy file ({cause})")),
        _ => data_failure(path, &cause),
    })?;
    let misfit = |reason: &str| {
        Error::new("domain", format!("{} holds items of dtype {}, {reason}", path.display(), header.dtype().descr()))
    };
    let DType::Plain(dtype) = header.dtype() else { return Err(misfit("which are records, not numbers")) };
    let shape = header.shape().iter().map(|&length| length as usize).collect();
    let mut body = Body { path, file, shape, order: header.order(), endianness: dtype.endianness() };
    match (dtype.type_char(), dtype.size_field()) {
        (TypeChar::Bool, 1) => body.read(|[byte]| i8::from(byte != 0)),
        (TypeChar::Int, 1) => body.read(i8::from_le_bytes),
        (TypeChar::Int, 2) => body.read(i16::from_le_bytes),
        (TypeChar::Int, 4) => body.read(i32::from_le_bytes),
        (TypeChar::Int, 8) => body.read(i64::from_le_bytes),
        (TypeChar::Uint, 1) => body.read(|[byte]| i16::from(byte)),
        (TypeChar::Uint, 2) => body.read(|bytes| i32::from(u16::from_le_bytes(bytes))),
        (TypeChar::Uint, 4) => body.read(|bytes| i64::from(u32::from_le_bytes(bytes))),
        (TypeChar::Uint, 8) if floats_fit => body.read(|bytes| u64::from_le_bytes(bytes) as f64),
        (TypeChar::Uint, 8) => match body.read(i64::from_le_bytes)? {
            array if array.min_max().is_some_and(|(min, _)| min < 0) => Err(misfit("and one is too large for an Int")),
            array => Ok(array),
        },
        (TypeChar::Float, _) if !floats_fit => Err(misfit("which are not Ints").with_note("[]F_LOATS reads Floats")),
        (TypeChar::Float, 2) => body.read(|bytes| half_to_float(u16::from_le_bytes(bytes))),
        (TypeChar::Float, 4) => body.read(|bytes| f64::from(f32::from_le_bytes(bytes))),
        (TypeChar::Float, 8) => body.read(f64::from_le_bytes),
        _ => Err(misfit("which fit neither an Int nor a Float")),
    }
    .map(Value::from)
}

/// A file, read as far as its first item.
struct Body<'a> {
    path: &'a Path,
    file: BufReader<File>,
    shape: Shape,
    order: Order,
    endianness: Endianness,
}

impl Body<'_> {
    fn read<T: Plain, const WIDTH: usize>(
        &mut self,
        from_little_endian: impl Fn([u8; WIDTH]) -> T + Sync + Copy,
    ) -> Result<Array> {
        let (path, big_endian) = (self.path, self.endianness == Endianness::Big);
        let failure = |cause| data_failure(path, &cause);
        let mut array = Array::blank(T::STORAGE, &self.shape)?;
        let mut long_axes: Shape = self.shape.iter().copied().filter(|&length| length > 1).collect();
        let transposed = self.order == Order::Fortran && long_axes.len() > 1 && !array.is_empty();
        // A pipe has no position, and is transposed once it has all been read.
        if transposed && let Ok(start) = self.file.stream_position() {
            tiles::read(self.file.get_ref(), start, &long_axes, big_endian, from_little_endian, array.items_mut())
                .map_err(failure)?;
            return Ok(array);
        }
        let mut block = [[0; WIDTH]; BLOCK_ITEMS];
        for items in array.items_mut::<T>().chunks_mut(BLOCK_ITEMS) {
            let block = &mut block[..items.len()];
            self.file.read_exact(block.as_flattened_mut()).map_err(failure)?;
            if big_endian {
                block.iter_mut().for_each(|bytes| bytes.reverse());
            }
            items.iter_mut().zip(block).for_each(|(item, bytes)| *item = from_little_endian(*bytes));
        }
        if !transposed {
            return Ok(array);
        }
        long_axes.reverse();
        primitives::transpose(array.reshaped(&long_axes)?.into())?.into_array()?.reshaped(&self.shape)
    }
}

fn data_failure(path: &Path, cause: &io::Error) -> Error {
    match cause.kind() {
        io::ErrorKind::UnexpectedEof => read_failure(path, "the file is cut short"),
        _ => read_failure(path, cause),
    }
}

/// IEEE binary16.
fn half_to_float(bits: u16) -> f64 {
    let (exponent, fraction) = (i32::from(bits >> 10 & 0x1F), f64::from(bits & 0x3FF));
    let magnitude = match exponent {
        0 => fraction * 2f64.powi(-24),
        31 if fraction == 0.0 => f64::INFINITY,
        31 => f64::NAN,
        _ => (1024.0 + fraction) * 2f64.powi(exponent - 25),
    };
    if bits >> 15 == 1 { -magnitude } else { magnitude }
}

/// Ints are written as `int64` and Floats as `float64`, however they are stored.
pub fn save(numbers: Value, path: Value) -> Result<Value> {
    let (array, path) = (numbers.into_array()?, to_path(&path)?);
    if array.storage().is_int() {
        by_int!(array.storage(), T => write(&path, array.shape(), array.items::<T>().iter().map(|item| item.wide())))?;
    } else {
        let floats = Value::from(array.clone()).into_floats()?;
        write(&path, array.shape(), floats.items::<f64>().iter().copied())?;
    }
    Ok(Value::Int(array.len() as i64))
}

fn write<T: AutoSerialize>(path: &Path, shape: &[usize], items: impl Iterator<Item = T>) -> Result<()> {
    let shape: Vec<u64> = shape.iter().map(|&length| length as u64).collect();
    write_file(path, |file| {
        let mut writer = WriteOptions::new().default_dtype().shape(&shape).writer(file).begin_nd()?;
        writer.extend(items)?;
        writer.finish()
    })
}
