//! Frees values that hold one another in a circle, which counts of references never do.
//!
//! A value holds only older ones, until a mutable variable is assigned or a lazy argument gets its value. So every
//! circle passes through such a *suspect*. Now and then, the references among all that the suspects reach are
//! subtracted from their counts. What has any left is held from outside; a suspect that none of those reach is emptied.

use std::any::Any;
use std::cell::RefCell;
use std::fmt;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::storage::bytes_allocated;
use crate::{Array, Callee, FunctionData, Opaque, Outcome, Shared, Storage, Value, Waiting};

/// What a suspect counts for, as if it were an array.
const SUSPECT_BYTES: u64 = 256;
/// A search is due after this much allocation, and `SUSPECT_BYTES` more for each reference that outlived the last.
const BYTES_BETWEEN_SEARCHES: u64 = 256 << 10;

/// The state of a lazy argument, which is the evaluator's.
pub trait Lazy: Any {
    /// Visits, in place, each value that it holds.
    fn each_value(&self, visit: &mut dyn FnMut(&Value));

    /// Drops them, once nothing can read it any more.
    fn empty(&self);
}

impl fmt::Debug for dyn Lazy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Lazy")
    }
}

/// The suspects of one program. Dropping it empties them all.
#[derive(Default)]
pub struct Cycles {
    suspects: Vec<Holder>,
    /// On the scale of `bytes_allocated`.
    next_search: u64,
}

impl Cycles {
    /// Notes that a cell or a thunk is given `content`.
    pub fn suspect(&mut self, holder: &Value, content: &Value) {
        if Holder::of(content).is_none() {
            return;
        }
        self.suspects.extend(Holder::of(holder));
        self.next_search = self.next_search.saturating_sub(SUSPECT_BYTES);
        if bytes_allocated() >= self.next_search {
            self.search();
        }
    }

    #[cold]
    fn search(&mut self) {
        let mut graph = Graph::default();
        for suspect in &self.suspects {
            graph.count_reference(suspect.clone());
        }
        let distinct_suspects = graph.nodes.len();
        graph.explore();
        let live_references = graph.mark_live();
        self.suspects.clear();
        for node in graph.nodes.into_iter().take(distinct_suspects) {
            if node.is_live { self.suspects.push(node.holder) } else { node.holder.empty() }
        }
        self.next_search = bytes_allocated() + BYTES_BETWEEN_SEARCHES + SUSPECT_BYTES * live_references as u64;
    }
}

impl Drop for Cycles {
    fn drop(&mut self) {
        self.suspects.iter().for_each(Holder::empty);
    }
}

#[derive(Default)]
struct Graph {
    nodes: Vec<Node>,
    by_address: FxHashMap<usize, usize>,
}

struct Node {
    holder: Holder,
    /// The references to it that have not been found in the graph.
    unexplained: usize,
    /// The nodes that it holds.
    parts: SmallVec<[usize; 2]>,
    /// How many values it holds, those that are no nodes included.
    size: usize,
    is_live: bool,
}

impl Graph {
    /// Gives the number of the node. `holder` is a fresh clone of the reference that was found.
    fn count_reference(&mut self, holder: Holder) -> usize {
        let (address, references) = holder.address_and_references();
        let index = *self.by_address.entry(address).or_insert(self.nodes.len());
        if index == self.nodes.len() {
            self.nodes.push(Node {
                holder,
                unexplained: references - 1,
                parts: SmallVec::new(),
                size: 0,
                is_live: false,
            });
        }
        self.nodes[index].unexplained -= 1;
        index
    }

    fn explore(&mut self) {
        let mut next = 0;
        while let Some(holder) = self.nodes.get(next).map(|node| node.holder.clone()) {
            let (mut parts, mut size) = (SmallVec::new(), 0);
            holder.each_part(&mut |part| {
                size += 1;
                parts.extend(part.map(|part| self.count_reference(part)));
            });
            (self.nodes[next].parts, self.nodes[next].size) = (parts, size);
            next += 1;
        }
    }

    /// Gives the number of values that the live nodes hold.
    fn mark_live(&mut self) -> usize {
        let mut pending: Vec<usize> = (0..self.nodes.len()).filter(|&at| self.nodes[at].unexplained > 0).collect();
        let mut size = 0;
        while let Some(node) = pending.pop().map(|index| &mut self.nodes[index]) {
            if !std::mem::replace(&mut node.is_live, true) {
                pending.extend(&node.parts);
                size += node.size;
            }
        }
        size
    }
}

/// Something that has a count of references, and can hold values.
#[derive(Clone)]
enum Holder {
    /// Also a box or a tuple.
    Array(Array),
    Function(Shared<FunctionData>),
    Captures(Rc<[Value]>),
    Opaque(Shared<Opaque>),
    Cell(Shared<RefCell<Value>>),
    Thunk(Shared<Box<dyn Lazy>>),
}

impl Holder {
    fn of(value: &Value) -> Option<Holder> {
        Some(match value {
            Value::Array(array) if array.storage() == Storage::Values => Holder::Array(array.clone()),
            Value::Boxed(boxed) => Holder::Array(boxed.0.clone()),
            Value::Tuple(tuple) => Holder::Array(tuple.0.clone()),
            Value::Function(function) => Holder::Function(function.0.clone()),
            Value::Opaque(opaque) => Holder::Opaque(opaque.clone()),
            Value::Cell(cell) => Holder::Cell(cell.clone()),
            Value::Thunk(thunk) => Holder::Thunk(thunk.clone()),
            Value::Unit | Value::Int(_) | Value::Float(_) | Value::Char(_) | Value::Array(_) | Value::Range(_) => {
                return None;
            }
        })
    }

    fn address_and_references(&self) -> (usize, usize) {
        match self {
            Holder::Array(array) => (array.as_ptr().addr(), array.references()),
            Holder::Captures(captures) => (Rc::as_ptr(captures).addr(), Rc::strong_count(captures)),
            Holder::Function(shared) => shared.address_and_references(),
            Holder::Opaque(shared) => shared.address_and_references(),
            Holder::Cell(shared) => shared.address_and_references(),
            Holder::Thunk(shared) => shared.address_and_references(),
        }
    }

    /// Visits each thing that it holds, with `None` for one that holds nothing in its turn.
    fn each_part(&self, visit: &mut dyn FnMut(Option<Holder>)) {
        match self {
            Holder::Array(view) if let Some(owner) = view.owner() => visit(Some(Holder::Array(owner.clone()))),
            Holder::Array(array) => array.items().iter().map(Holder::of).for_each(visit),
            Holder::Captures(captures) => captures.iter().map(Holder::of).for_each(visit),
            Holder::Function(function) => {
                match &function.callee {
                    Callee::Builtin { .. } => {}
                    Callee::Closure { captures, .. } => visit(Some(Holder::Captures(captures.clone()))),
                    Callee::Subscript { function, .. } => visit(Some(Holder::Function(function.0.clone()))),
                    Callee::Each(Waiting::Functions(functions)) => visit(Holder::of(functions)),
                    Callee::Each(Waiting::Items { operand, left }) => {
                        visit(Some(Holder::Function(operand.0.clone())));
                        visit(Holder::of(left));
                    }
                }
                function.args.iter().map(Holder::of).for_each(visit);
            }
            Holder::Opaque(opaque) => {
                if let Opaque::Outcome(Outcome::Recover(value)) = &**opaque {
                    visit(Holder::of(value));
                }
            }
            Holder::Cell(cell) => visit(Holder::of(&cell.borrow())),
            Holder::Thunk(thunk) => thunk.each_value(&mut |value| visit(Holder::of(value))),
        }
    }

    fn empty(&self) {
        match self {
            Holder::Cell(cell) => drop(cell.take()),
            Holder::Thunk(thunk) => thunk.empty(),
            _ => unreachable!("nothing else can change"),
        }
    }
}
