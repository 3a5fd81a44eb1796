//! How values of the language are laid out as the variables of compiled code, and taken across the boundary.

use std::rc::Rc;

use smallvec::SmallVec;
use xtl_runtime::{Array, Builtin, Callee, Function, Shape, Storage, Value};

use super::{ArrayType, Range, Type};

/// A part of a value that takes one variable.
#[derive(Clone, Debug, PartialEq)]
pub enum Leaf {
    Int(Range),
    Float,
    Char,
    Array(Rc<ArrayType>),
    /// Any value. If it is made of boxes, their contents are likely to have this layout.
    Held(Option<Rc<Layout>>),
}

/// What holds a value's parts together. A function's parts are its captures and then its arguments so far.
#[derive(Clone, Debug, PartialEq)]
pub enum Head {
    Unit,
    Tuple,
    /// A box that has not been made. Those that have are held.
    Box,
    /// One of two functions: a truth, and then the function for 1 and that for 0.
    Choice,
    Builtin {
        builtin: Builtin,
        float: bool,
    },
    Closure {
        code: u32,
        captures: usize,
    },
    /// Its first part is the function.
    Subscript {
        axes: Rc<[u8]>,
        arity: usize,
    },
}

#[derive(Clone, Debug)]
pub enum Layout {
    Leaf(Leaf),
    Node(Head, Vec<Layout>),
    Constant(Value),
    /// A value that compiled code does not touch.
    Foreign,
}

/// Boxes sampled for the layout of their contents.
const SAMPLED_BOXES: usize = 64;
const DEEPEST_NODE: usize = 8;

impl Head {
    /// A value's head and parts, if it has parts or is the unit value.
    pub fn split(value: &Value) -> Option<(Head, Vec<Value>)> {
        let function = match value {
            Value::Unit => return Some((Head::Unit, Vec::new())),
            Value::Tuple(parts) => return Some((Head::Tuple, parts.to_vec())),
            Value::Function(function) => function,
            _ => return None,
        };
        let (head, mut parts) = match &function.callee {
            &Callee::Builtin { builtin, float } => (Head::Builtin { builtin, float }, Vec::new()),
            Callee::Closure { code, captures } => {
                (Head::Closure { code: *code, captures: captures.len() }, captures.to_vec())
            }
            Callee::Subscript { function, axes, arity } => {
                (Head::Subscript { axes: axes.clone(), arity: *arity }, vec![function.clone().into()])
            }
            Callee::Each { .. } => return None,
        };
        parts.extend(function.args.iter().cloned());
        Some((head, parts))
    }

    /// The inverse of `split`.
    pub fn assemble(&self, mut parts: impl ExactSizeIterator<Item = Value>) -> Option<Value> {
        let callee = match self {
            Head::Unit => return Some(Value::Unit),
            Head::Tuple => return Value::tuple(parts).ok(),
            Head::Box => return Value::boxed(parts.next()?).ok(),
            Head::Choice => {
                let truth = parts.next()?.as_bool().ok()?;
                return parts.nth(usize::from(!truth));
            }
            &Head::Builtin { builtin, float } => Callee::Builtin { builtin, float },
            &Head::Closure { code, captures } => {
                Callee::Closure { code, captures: parts.by_ref().take(captures).collect() }
            }
            Head::Subscript { axes, arity } => {
                Callee::Subscript { function: parts.next()?.into_function().ok()?, axes: axes.clone(), arity: *arity }
            }
        };
        Some(Function::partial(callee, parts.collect()).into())
    }
}

impl Leaf {
    pub fn ty(&self) -> Type {
        match self {
            Leaf::Int(range) => Type::Int(*range),
            Leaf::Float => Type::Float,
            Leaf::Char => Type::Int(Range::CHAR),
            Leaf::Array(array) => Type::Array(array.clone()),
            Leaf::Held(_) => Type::Held,
        }
    }

    pub fn array(storage: Storage, range: Range, extents: impl IntoIterator<Item = Range>) -> Leaf {
        Leaf::Array(Rc::new(ArrayType { storage, range, extents: extents.into_iter().collect() }))
    }

    /// A description of a value. An array's items are only looked at if there are at most `scan`.
    pub fn of(value: &Value, scan: usize) -> Leaf {
        let extents = value.shape().iter().map(|&length| Range::only(length as i64));
        match value {
            &Value::Int(n) => Leaf::Int(Range::only(n)),
            Value::Float(_) => Leaf::Float,
            Value::Char(_) => Leaf::Char,
            Value::Range(range) => {
                let (lo, hi) = range.min_max();
                Leaf::array(Storage::for_ints(lo, hi), Range::new(lo, hi), extents)
            }
            Value::Array(array) if array.storage() != Storage::Values => {
                let range = if array.len() <= scan && array.storage().is_int() {
                    item_range(array).whole_bits()
                } else {
                    Range::of_storage(array.storage())
                };
                Leaf::array(array.storage(), range, extents)
            }
            Value::Array(array) => {
                let step = array.len().div_ceil(SAMPLED_BOXES).max(1);
                Leaf::Held(contents(array.items::<Value>().iter().step_by(step)))
            }
            _ => Leaf::Held(contents(std::iter::once(value))),
        }
    }

    /// What covers both, if they have one rank and kind.
    pub fn hull(&self, other: &Leaf) -> Option<Leaf> {
        Some(match (self, other) {
            (Leaf::Int(a), Leaf::Int(b)) => Leaf::Int(a.hull(*b)),
            (Leaf::Float, Leaf::Float) | (Leaf::Char, Leaf::Char) => self.clone(),
            (Leaf::Array(a), Leaf::Array(b)) if a.extents.len() == b.extents.len() => {
                let storage = Some(a.storage.common(b.storage)).filter(|&storage| storage != Storage::Values)?;
                Leaf::array(storage, a.range.hull(b.range), a.extents.iter().zip(&b.extents).map(|(a, b)| a.hull(*b)))
            }
            (Leaf::Held(Some(a)), Leaf::Held(Some(b))) => Leaf::Held(Some(a.hull(b).map_or(a.clone(), Rc::new))),
            (Leaf::Held(a), Leaf::Held(b)) => Leaf::Held(a.clone().or(b.clone())),
            _ => return None,
        })
    }

    /// What of it can be checked in constant time.
    pub fn unscanned(&self) -> Leaf {
        match self {
            Leaf::Array(ty) => Leaf::array(ty.storage, Range::of_storage(ty.storage), ty.extents.clone()),
            _ => self.clone(),
        }
    }

    /// The same rank and kind, with nothing known that would cost time to check.
    pub fn general(&self) -> Leaf {
        match self {
            Leaf::Int(_) => Leaf::Int(Range::ALL),
            Leaf::Array(a) => {
                Leaf::array(a.storage, Range::of_storage(a.storage), a.extents.iter().map(|_| Range::EXTENT))
            }
            _ => self.clone(),
        }
    }

    /// The value as compiled code takes it, if it fits. A long array is copied to fit only if `convert` says so.
    #[inline]
    pub fn admit(&self, value: Value, convert: bool) -> Option<Value> {
        match (self, value) {
            (Leaf::Int(range), Value::Int(n)) => range.contains(n).then_some(Value::Int(n)),
            (Leaf::Float, value @ Value::Float(_)) | (Leaf::Char, value @ Value::Char(_)) => Some(value),
            (Leaf::Held(_), value) => Value::boxed(value).ok(),
            (Leaf::Array(_), Value::Range(range)) => self.admit(Value::Array(range.to_array().ok()?), true),
            (Leaf::Array(ty), Value::Array(array)) => {
                let fits = |(&length, extent): (&usize, &Range)| extent.contains(length as i64);
                if array.rank() != ty.extents.len() || !array.shape().iter().zip(&ty.extents).all(fits) {
                    return None;
                }
                let (from, to) = (array.storage(), ty.storage);
                let is_number = |storage: Storage| storage <= Storage::F64;
                let converts = (from.is_int() && to.is_int()) || (array.is_empty() && is_number(from) && is_number(to));
                if from != to && !(converts && (convert || array.len() <= 256)) {
                    return None;
                }
                let in_range = to == Storage::F64 || array.is_empty() || Range::of_storage(from).within(ty.range);
                if !(in_range || item_range(&array).within(ty.range)) {
                    return None;
                }
                if from == to { Some(array) } else { array.to_storage(to).ok() }.map(Value::Array)
            }
            _ => None,
        }
    }
}

pub fn item_range(array: &Array) -> Range {
    array.min_max().map_or(Range::only(0), |(lo, hi)| Range::new(lo, hi))
}

fn contents<'a>(mut boxes: impl Iterator<Item = &'a Value>) -> Option<Rc<Layout>> {
    // Boxes of boxes are left unexplored, which bounds the work.
    let content = |item: &Value| match item {
        Value::Boxed(boxed) => match boxed.content() {
            Value::Boxed(_) | Value::Tuple(_) | Value::Function(_) => None,
            Value::Array(array) if array.storage() == Storage::Values => None,
            content => Some(Layout::Leaf(Leaf::of(content, 0).general())),
        },
        _ => None,
    };
    let first = content(boxes.next()?)?;
    boxes.try_fold(first, |all, item| all.hull(&content(item)?)).map(Rc::new)
}

impl Layout {
    /// The exact layout of a value, as for `Leaf::of`.
    pub fn of(value: &Value, scan: usize) -> Layout {
        Layout::nested(value, scan, DEEPEST_NODE)
    }

    fn nested(value: &Value, scan: usize, depth: usize) -> Layout {
        if let Some((head, parts)) = Head::split(value).filter(|_| depth > 0) {
            return Layout::Node(head, parts.iter().map(|part| Layout::nested(part, scan, depth - 1)).collect());
        }
        match value {
            Value::Cell(_) | Value::Thunk(_) | Value::Function(_) | Value::Tuple(_) => Layout::Foreign,
            Value::Range(_) => Layout::Constant(value.clone()),
            _ => Layout::Leaf(Leaf::of(value, scan)),
        }
    }

    pub fn hull(&self, other: &Layout) -> Option<Layout> {
        self.combine(other, &Leaf::hull)
    }

    /// Combines two layouts of one structure leaf by leaf.
    pub fn combine(&self, other: &Layout, leaves: &impl Fn(&Leaf, &Leaf) -> Option<Leaf>) -> Option<Layout> {
        match (self, other) {
            _ if self == other => Some(self.clone()),
            (Layout::Node(head, a), Layout::Node(other, b)) if head == other && a.len() == b.len() => {
                let parts = a.iter().zip(b).map(|(a, b)| a.combine(b, leaves));
                Some(Layout::Node(head.clone(), parts.collect::<Option<_>>()?))
            }
            _ => leaves(&self.leaf()?, &other.leaf()?).map(Layout::Leaf),
        }
    }

    fn leaf(&self) -> Option<Leaf> {
        match self {
            Layout::Leaf(leaf) => Some(leaf.clone()),
            Layout::Constant(value) => Some(Leaf::of(value, 0)),
            Layout::Node(..) | Layout::Foreign => None,
        }
    }

    pub fn map(&self, change: &impl Fn(&Leaf) -> Leaf) -> Layout {
        match self {
            Layout::Node(head, parts) => {
                Layout::Node(head.clone(), parts.iter().map(|part| part.map(change)).collect())
            }
            Layout::Leaf(leaf) => Layout::Leaf(change(leaf)),
            other => other.clone(),
        }
    }

    pub fn leaves(&self) -> Vec<&Leaf> {
        match self {
            Layout::Leaf(leaf) => vec![leaf],
            Layout::Node(_, parts) => parts.iter().flat_map(Layout::leaves).collect(),
            Layout::Constant(_) | Layout::Foreign => Vec::new(),
        }
    }

    /// Hands over a value's leaves, and says whether it has this layout.
    pub fn scatter(&self, value: Value, convert: bool, leaf: &mut impl FnMut(Value)) -> bool {
        match self {
            Layout::Leaf(expected) => expected.admit(value, convert).map(leaf).is_some(),
            Layout::Foreign => true,
            Layout::Constant(constant) => is_same_range(constant, &value),
            Layout::Node(head, layouts) => Head::split(&value).is_some_and(|(found, parts)| {
                drop(value);
                found == *head
                    && parts.len() == layouts.len()
                    && layouts.iter().zip(parts).all(|(layout, part)| layout.scatter(part, convert, leaf))
            }),
        }
    }

    /// The value that has these numbers and characters, in order. Its arrays have constant shapes.
    pub fn fill(&self, numbers: &mut impl Iterator<Item = Value>) -> Option<Value> {
        let as_char = |code: Value| char::from_u32(code.as_int().ok()? as u32).map(Value::Char);
        match self {
            Layout::Leaf(Leaf::Char) => as_char(numbers.next()?),
            Layout::Leaf(Leaf::Array(ty)) => {
                let shape: Shape = ty.extents.iter().map(|extent| extent.lo as usize).collect();
                let mut array = Array::blank(ty.storage, &shape).ok()?;
                for (place, number) in (0..array.len()).zip(numbers) {
                    array.set_item(place, if ty.storage == Storage::Char { as_char(number)? } else { number });
                }
                Some(Value::Array(array))
            }
            Layout::Node(head, parts) => {
                let parts: SmallVec<[Value; 4]> = parts.iter().map(|part| part.fill(numbers)).collect::<Option<_>>()?;
                head.assemble(parts.into_iter())
            }
            _ => numbers.next(),
        }
    }

    /// The inverse of `scatter`; `None` if memory runs out.
    pub fn gather(&self, leaves: &mut impl Iterator<Item = Value>) -> Option<Value> {
        match self {
            Layout::Foreign => None,
            Layout::Constant(value) => Some(value.clone()),
            Layout::Leaf(Leaf::Held(_)) => leaves.next().map(|held| match held {
                Value::Boxed(held) => held.into_content(),
                other => other,
            }),
            Layout::Leaf(_) => leaves.next(),
            Layout::Node(head, parts) => {
                let parts: SmallVec<[Value; 4]> =
                    parts.iter().map(|part| part.gather(leaves)).collect::<Option<_>>()?;
                head.assemble(parts.into_iter())
            }
        }
    }
}

/// Ranges are the only constants that a value is ever tested against.
fn is_same_range(a: &Value, b: &Value) -> bool {
    matches!((a, b), (Value::Range(a), Value::Range(b)) if a == b)
}

impl PartialEq for Layout {
    fn eq(&self, other: &Layout) -> bool {
        match (self, other) {
            (Layout::Leaf(a), Layout::Leaf(b)) => a == b,
            (Layout::Node(head, a), Layout::Node(other, b)) => head == other && a == b,
            (Layout::Constant(a), Layout::Constant(b)) => is_same_range(a, b),
            (Layout::Foreign, Layout::Foreign) => true,
            _ => false,
        }
    }
}
