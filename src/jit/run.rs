//! The call into generated code, and its calls back out.

use std::mem::take;
use std::rc::Rc;
use std::time::{Duration, Instant};

use smallvec::SmallVec;
use xtl_runtime::abi::{self, Word, Words, status};
use xtl_runtime::system::Host;
use xtl_runtime::{Array, Storage, Value, matrix_product};

use super::emit::{Native, status_of};
use super::inputs::total_items;
use super::ir::{Def, Layout, Leaf, Op, Site, Task};
use super::specialise::Specialised;
use crate::core::ir::GlobalId;
use crate::eval::hook::Context;

/// The stack on which code runs again after outgrowing the caller's.
const DEEP_STACK_BYTES: usize = 512 << 20;

type Leaves = SmallVec<[Value; 8]>;

/// One version of a region.
pub struct Compiled {
    native: Native,
    pub inputs: Vec<Layout>,
    output: Layout,
    output_words: Vec<Word>,
    sites: Vec<(Rc<Site>, Vec<Word>)>,
    /// The arrays and the boxes whose addresses are in the code.
    constants: Vec<Array>,
    _held: Vec<Value>,
    /// It edits an input, which has to be copied in case the evaluator needs it again.
    edits_input: bool,
    pub saving: f64,
    pub is_bounded: bool,
}

pub enum Outcome {
    Done(Value),
    OtherInputs,
    WrongGuess(u32),
    /// After this long. The host has been rewound.
    GaveUp(Duration),
}

fn words<'l>(layouts: impl IntoIterator<Item = &'l Layout>) -> Vec<Word> {
    let word = |leaf: &Leaf| match leaf {
        Leaf::Int(_) => Word::Int,
        Leaf::Float => Word::Float,
        Leaf::Char => Word::Char,
        Leaf::Array(_) => Word::Array,
        Leaf::Held(_) => Word::Boxed,
    };
    layouts.into_iter().flat_map(Layout::leaves).map(word).collect()
}

fn box_columns(layout: &Layout, columns: &[Value]) -> Option<Value> {
    let columns: Vec<_> = columns.iter().map(|column| column.to_array().ok()).collect::<Option<_>>()?;
    let mut boxes = Array::blank(Storage::Values, columns.first()?.shape()).ok()?;
    for (place, slot) in boxes.items_mut().iter_mut().enumerate() {
        *slot = Value::boxed(layout.fill(&mut columns.iter().map(|column| column.item(place)))?).ok()?;
    }
    Some(Value::Array(boxes))
}

impl Compiled {
    pub fn new(native: Native, specialised: Specialised, inputs: Vec<Layout>) -> Compiled {
        let Specialised { builder, output, saving, is_bounded, .. } = specialised;
        let (entry, mut edits_input) = (&builder.functions[0].body, false);
        entry.walk(&mut |stmt| {
            let edits = !matches!(stmt.op, Op::Runtime(_))
                && stmt.consumed().iter().any(|&arg| builder.ty(arg).is_heap() && entry.params.contains(&arg));
            edits_input |= edits;
        });
        let sites = builder.sites.iter().map(|site| (site.clone(), words(&site.args))).collect();
        let (mut constants, mut held) = (Vec::new(), Vec::new());
        for (_, def) in builder.unit.vars {
            match def {
                Def::Constant(Value::Array(array)) => constants.push(array),
                Def::Constant(value) => held.push(value),
                _ => {}
            }
        }
        Compiled {
            native,
            inputs,
            output_words: words([&output]),
            output,
            sites,
            constants,
            _held: held,
            edits_input,
            saving,
            is_bounded,
        }
    }

    /// An upper bound on the items that are copied only because the inputs are borrowed.
    pub fn copied_items(&self, inputs: &[&Value]) -> usize {
        if self.edits_input { inputs.iter().map(|value| total_items(value)).sum() } else { 0 }
    }

    pub fn run(&self, cx: &mut Context<'_>, inputs: &[&Value], mutables: &[GlobalId]) -> Outcome {
        let mut leaves = Leaves::new();
        let globals = mutables.iter().filter_map(|global| cx.globals[global.0 as usize].as_ref());
        let admits =
            |(layout, value): (&Layout, &Value)| layout.scatter(value.clone(), false, &mut |leaf| leaves.push(leaf));
        if inputs.len() + mutables.len() != self.inputs.len()
            || !self.inputs.iter().zip(inputs.iter().copied().chain(globals)).all(admits)
        {
            return Outcome::OtherInputs;
        }
        let (checkpoint, start) = (cx.host.checkpoint(), (!self.is_bounded).then(Instant::now));
        let mut outcome = self.enter(cx.host, &leaves, true);
        if matches!(outcome, Err(status::STACK)) && Vec::<u8>::new().try_reserve(DEEP_STACK_BYTES).is_ok() {
            cx.host.rewind(checkpoint);
            outcome = stacker::grow(DEEP_STACK_BYTES, || self.enter(cx.host, &leaves, false));
        }
        match outcome {
            Ok(outputs) => {
                let mut outputs = outputs.into_iter();
                let result = outputs.next().expect("the result comes first");
                mutables.iter().zip(outputs).for_each(|(global, value)| cx.globals[global.0 as usize] = Some(value));
                Outcome::Done(result)
            }
            Err(status) => {
                cx.host.rewind(checkpoint);
                let lost = start.map_or(Duration::from_secs_f64(self.saving.min(1e12) / 1e10), |start| start.elapsed());
                status
                    .checked_sub(status::FIRST_GUESS)
                    .map_or(Outcome::GaveUp(lost), |number| Outcome::WrongGuess(number as u32))
            }
        }
    }

    /// Gives the result and the new values of the mutable globals, or else a status.
    fn enter(&self, host: &mut Host, inputs: &[Value], uses_threads: bool) -> Result<SmallVec<[Value; 2]>, u64> {
        let mut buffer: SmallVec<[u64; 16]> = SmallVec::from_elem(0, inputs.len().max(self.output_words.len()));
        let sites = |host: Option<&mut Host>, site: usize, words| self.call_site(host, site, words);
        let stack = stacker::remaining_stack().unwrap_or(0);
        // SAFETY: the inputs have been admitted by the layouts that the code was compiled for, the buffer has room
        // for them and for the outputs, and the code has written those if it is done.
        let leaves: Leaves = unsafe {
            let mut words = Words(buffer.as_mut_ptr());
            inputs.iter().for_each(|input| words.give(input.clone()));
            match abi::run(self.native.entry, &mut buffer, host, &sites, &self.constants, stack, uses_threads) {
                status::DONE => words = Words(buffer.as_mut_ptr()),
                status => return Err(status),
            }
            self.output_words.iter().map(|&word| words.take(word)).collect()
        };
        let (Layout::Node(_, parts), mut leaves) = (&self.output, leaves.into_iter()) else {
            unreachable!("the output is a tuple")
        };
        parts.iter().map(|part| part.gather(&mut leaves)).collect::<Option<_>>().ok_or(status::ERROR)
    }

    fn call_site(&self, host: Option<&mut Host>, site: usize, buffer: Words) -> u64 {
        let ((site, kinds), mut words) = (&self.sites[site], buffer);
        // SAFETY: the code hands over a word for each leaf of the site's arguments.
        let mut leaves = kinds.iter().map(|&kind| unsafe { words.take(kind) });
        let mut args = SmallVec::<[Value; 4]>::new();
        for arg in &site.args {
            args.push(match arg {
                Layout::Constant(value) => value.clone(),
                Layout::Leaf(Leaf::Int(_) | Leaf::Array(_)) => leaves.next().unwrap_or_default(),
                _ => arg.gather(&mut leaves).unwrap_or_default(),
            });
        }
        leaves.for_each(drop);
        let result = match (&site.task, &mut args[..]) {
            (Task::Apply(_), [function, args @ ..]) => host.and_then(|host| abi::apply(host, function, args)),
            (&Task::Primitive { builtin, float }, args) => abi::primitive(builtin, float, args),
            (&Task::Pick { opens }, [vector, Value::Int(position)]) => {
                match take(vector).into_array().ok().map(|items| items.item(*position as usize)) {
                    Some(Value::Boxed(item)) if opens => Some(item.into_content()),
                    item => item.filter(|_| !opens),
                }
            }
            (Task::BoxColumns(layout), columns) => box_columns(layout, columns),
            (Task::Convert, [value]) => Some(take(value)),
            (Task::Multiply([tx, ty]), [Value::Array(x), Value::Array(y)]) => matrix_product(x, *tx, y, *ty).ok(),
            _ => None,
        };
        drop(args);
        let (Some(result), mut words) = (result, buffer) else { return status::ERROR };
        // SAFETY: the buffer has room for a word for each leaf of the site's result.
        let mut give = |leaf| unsafe { words.give(leaf) };
        let fits = match &site.result {
            // Nothing may be given until all of it is known to fit.
            Layout::Node(..) => {
                let mut leaves = Leaves::new();
                site.result
                    .scatter(result, true, &mut |leaf| leaves.push(leaf))
                    .then(|| leaves.into_iter().for_each(give))
                    .is_some()
            }
            Layout::Leaf(leaf) => leaf.admit(result, true).map(give).is_some(),
            other => other.scatter(result, true, &mut give),
        };
        if fits { status::DONE } else { status_of(site.mismatch) }
    }
}
