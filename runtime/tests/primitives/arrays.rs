//! Generated arrays, and the plain form in which results are compared.

use proptest::prelude::*;
use xtl_runtime::system::Generator;
use xtl_runtime::{Array, Result, Storage, Value};

/// A scalar that compares by its bits, but for the payload of a NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Atom {
    Int(i64),
    Float(u64),
    Char(char),
    BoxedInt(i64),
}

impl Atom {
    pub fn of(scalar: &Value) -> Atom {
        match scalar {
            Value::Int(n) => Atom::Int(*n),
            Value::Float(x) => Atom::Float(if x.is_nan() { f64::NAN } else { *x }.to_bits()),
            Value::Char(c) => Atom::Char(*c),
            Value::Boxed(boxed) => Atom::BoxedInt(boxed.content().as_int().unwrap()),
            other => panic!("not an atom: {other:?}"),
        }
    }

    pub fn value(self) -> Value {
        match self {
            Atom::Int(n) => Value::Int(n),
            Atom::Float(bits) => Value::Float(f64::from_bits(bits)),
            Atom::Char(c) => Value::Char(c),
            Atom::BoxedInt(n) => Value::boxed(Value::Int(n)).unwrap(),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    pub shape: Vec<usize>,
    pub items: Vec<Atom>,
}

/// A model, or the code of an error.
pub type Outcome = Result<Model, String>;

pub fn outcome(result: Result<Value>) -> Outcome {
    let array = result.and_then(Value::into_array).map_err(|error| error.code.to_string())?;
    Ok(Model { shape: array.shape().to_vec(), items: array.iter().map(|item| Atom::of(&item)).collect() })
}

impl Model {
    pub fn vector(items: impl IntoIterator<Item = Atom>) -> Model {
        let items: Vec<_> = items.into_iter().collect();
        Model { shape: vec![items.len()], items }
    }

    pub fn ints(items: impl IntoIterator<Item = usize>) -> Model {
        Model::vector(items.into_iter().map(|n| Atom::Int(n as i64)))
    }

    /// The array whose item at each index is given by a function.
    pub fn tabulate(shape: Vec<usize>, item: impl Fn(Vec<usize>) -> Atom) -> Model {
        let index = |mut flat: usize| {
            let mut index = shape.clone();
            index.iter_mut().rev().for_each(|length| (*length, flat) = (flat % *length, flat / *length));
            index
        };
        Model { items: (0..shape.iter().product()).map(index).map(item).collect(), shape }
    }

    pub fn at(&self, index: &[usize]) -> Atom {
        self.items[index.iter().zip(&self.shape).fold(0, |flat, (at, length)| flat * length + at)]
    }

    pub fn value(&self) -> Value {
        let scalars: Vec<_> = self.items.iter().map(|atom| atom.value()).collect();
        Array::from_scalars(&self.shape, &scalars).unwrap().into()
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// From the least, with this many random bits above it.
    Ints(i64, u32),
    /// The neighbours of the limits of a storage width.
    Edges(u32),
    Floats,
    OddFloats,
    Chars,
    Boxes,
}

/// A recipe for an array, which is small enough to print and shrink.
#[derive(Clone, Copy, Debug)]
pub struct Items {
    pub kind: Kind,
    pub seed: u64,
    /// Ints are stored at least this wide.
    pub storage: Storage,
}

impl Items {
    pub fn model(self, shape: &[usize]) -> Model {
        const ODD: [f64; 10] = [0.0, -0.0, 1.0, -1.5, 2.0, 0.5, 1e300, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
        let mut generator = Generator::new(self.seed);
        let atom = |draw: u64| match self.kind {
            Kind::Ints(least, bits) => Atom::Int(least.wrapping_add(draw.checked_shr(64 - bits).unwrap_or(0) as i64)),
            Kind::Edges(bits) => {
                Atom::Int([i64::MIN >> (64 - bits), i64::MAX >> (64 - bits), -1, 1, 2][draw as usize % 5])
            }
            Kind::Floats => Atom::Float(((draw as i64) as f64 / 3e18).to_bits()),
            Kind::OddFloats => Atom::Float(ODD[draw as usize % ODD.len()].to_bits()),
            Kind::Chars => Atom::Char(['a', 'b', 'z', 'é', '🙂'][draw as usize % 5]),
            Kind::Boxes => Atom::BoxedInt(draw as i64 % 9),
        };
        let items = std::iter::repeat_with(|| generator.draw()).map(atom).take(shape.iter().product()).collect();
        Model { shape: shape.to_vec(), items }
    }

    pub fn both(self, shape: &[usize]) -> (Model, Value) {
        let model = self.model(shape);
        let value = match model.value() {
            Value::Array(array) if array.storage() < self.storage => array.to_storage(self.storage).unwrap().into(),
            other => other,
        };
        (model, value)
    }

    /// Other items of the same kind.
    pub fn again(self) -> Items {
        Items { seed: self.seed ^ 0x5555, storage: Storage::I8, ..self }
    }
}

pub fn int_kinds() -> BoxedStrategy<Kind> {
    prop_oneof![
        Just(Kind::Ints(0, 1)),
        (-3..3i64, 0..8u32).prop_map(|(least, bits)| Kind::Ints(least, bits)),
        (1..=64u32).prop_map(|bits| Kind::Ints(i64::MIN >> (64 - bits), bits)),
        proptest::sample::select(&[8, 16, 32, 52, 64][..]).prop_map(Kind::Edges),
    ]
    .boxed()
}

pub fn float_kinds() -> BoxedStrategy<Kind> {
    prop_oneof![Just(Kind::Floats), Just(Kind::OddFloats)].boxed()
}

pub fn number_kinds() -> BoxedStrategy<Kind> {
    prop_oneof![2 => int_kinds(), 1 => float_kinds()].boxed()
}

pub fn all_kinds() -> BoxedStrategy<Kind> {
    prop_oneof![5 => number_kinds(), 1 => Just(Kind::Chars), 1 => Just(Kind::Boxes)].boxed()
}

pub fn items(kinds: BoxedStrategy<Kind>) -> impl Strategy<Value = Items> {
    let storages = proptest::sample::select(&[Storage::I8, Storage::I8, Storage::I16, Storage::I32, Storage::I64][..]);
    (kinds, any::<u64>(), storages).prop_map(|(kind, seed, storage)| Items { kind, seed, storage })
}

/// Lengths round those of vectors and tiles.
pub fn lengths() -> impl Strategy<Value = usize> {
    prop_oneof![0..10usize, 0..140usize, 1020..1030usize, 2040..2200usize]
}

/// A shape of rank 1 to 4, with one of its axes.
pub fn shapes() -> impl Strategy<Value = (Vec<usize>, usize)> {
    let shapes = prop_oneof![
        lengths().prop_map(|length| vec![length]),
        proptest::collection::vec(1..70usize, 2),
        proptest::collection::vec(1..13usize, 3),
        proptest::collection::vec(0..5usize, 2..5),
    ];
    (shapes, 0..12usize).prop_map(|(shape, axis)| (shape.clone(), axis % shape.len()))
}
