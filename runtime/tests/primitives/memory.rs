//! Sharing, reuse and freeing.

use std::cell::RefCell;
use std::sync::atomic::{AtomicUsize, Ordering};

use proptest::prelude::*;
use xtl_runtime::storage::{bytes_allocated, live_arrays, set_max_items};
use xtl_runtime::{Array, Function, Lazy, Value, parallel, primitives};

use crate::arrays::*;

#[derive(Clone, Debug)]
enum Edit {
    Join {
        added: Items,
        len: usize,
        in_front: bool,
    },
    Drop(i64),
    Amend(Items),
    /// Holds on to the array as it is now, which later edits must not disturb.
    Keep,
    Release,
}

fn edits() -> impl Strategy<Value = Edit> {
    let added = || items(prop_oneof![8 => int_kinds(), 1 => Just(Kind::Boxes)].boxed());
    prop_oneof![
        3 => (added(), 0..200usize, any::<bool>()).prop_map(|(added, len, in_front)| Edit::Join { added, len, in_front }),
        2 => (-90..90i64).prop_map(Edit::Drop),
        1 => added().prop_map(Edit::Amend),
        1 => Just(Edit::Keep),
        1 => Just(Edit::Release),
    ]
}

proptest! {
    #[test]
    fn edits_in_place_disturb_no_other_holder_and_leak_nothing(edits in proptest::collection::vec(edits(), 1..40)) {
        let live = live_arrays();
        let (mut model, mut x, mut kept) = (Vec::new(), Value::ints(&[]).unwrap(), Vec::new());
        for edit in edits {
            match edit {
                Edit::Join { added, len, in_front } => {
                    let (atoms, y) = added.both(&[len]);
                    model = if in_front { [atoms.items, model] } else { [model, atoms.items] }.concat();
                    x = if in_front { primitives::cat(y, x) } else { primitives::cat(x, y) }.unwrap();
                }
                Edit::Drop(n) => {
                    let count = model.len().min(n.unsigned_abs() as usize);
                    model.drain(if n < 0 { model.len() - count..model.len() } else { 0..count });
                    x = primitives::drop(Value::Int(n), x).unwrap();
                }
                Edit::Amend(items) if !model.is_empty() => {
                    let (index, atom) = (items.seed as usize % model.len(), items.model(&[]).items[0]);
                    model[index] = atom;
                    x = primitives::amend(x, Value::tuple([Value::Int(index as i64 + 1), atom.value()]).unwrap()).unwrap();
                }
                Edit::Keep => kept.push((model.clone(), x.clone())),
                Edit::Amend(_) | Edit::Release => drop(kept.pop()),
            }
            for (model, x) in kept.iter().map(|(model, x)| (model, x)).chain([(&model, &x)]) {
                prop_assert_eq!(outcome(Ok(x.clone())), Ok(Model::vector(model.clone())));
            }
        }
        drop((x, kept));
        prop_assert_eq!(live_arrays(), live);
    }
}

#[test]
fn runs_of_edits_allocate_in_proportion_to_their_number() {
    type Step = fn(Value) -> xtl_runtime::Result<Value>;
    let steps: [Step; 5] = [
        |x| primitives::cat(x, Value::Float(1.0)),
        |x| primitives::cat(Value::Float(1.0), x),
        |x| primitives::cat(Value::Float(1.0), primitives::cat(x, Value::Float(1.0))?),
        |x| primitives::cat(primitives::drop(Value::Int(1), x)?, Value::Float(1.0)),
        |x| primitives::amend(x, Value::tuple([Value::Int(1), Value::Float(1.0)])?),
    ];
    for step in steps {
        let (x, before) = (Value::floats(&vec![0.0; 50_000]).unwrap(), bytes_allocated());
        (0..100_000).try_fold(x, |x, _| step(x)).unwrap();
        assert!(bytes_allocated() - before < 100_000 * 500);
    }
}

struct Delayed(RefCell<Value>);

impl Lazy for Delayed {
    fn each_value(&self, visit: &mut dyn FnMut(&Value)) {
        visit(&self.0.borrow());
    }

    fn empty(&self) {
        self.0.replace(Value::Unit);
    }
}

#[test]
fn deep_chains_are_compared_and_freed_on_a_small_stack() {
    let links: [fn(Value) -> Value; 4] = [
        |next| Function::closure(0, [next].into()).into(),
        |next| Value::boxed(next).unwrap(),
        |next| Value::tuple([Value::Unit, next]).unwrap(),
        |next| Value::thunk(Delayed(RefCell::new(Value::cell(next)))),
    ];
    for (link, comparable) in links.into_iter().zip([false, true, true, false]) {
        let chain = (0..2_000_000).fold(Value::ints(&[1]).unwrap(), |next, _| link(next));
        assert_eq!(chain.matches(&chain), comparable);
        drop(chain);
        assert_eq!(live_arrays(), 0);
    }
}

#[test]
fn large_blocks_that_are_split_merged_and_moved_never_overlap() {
    let mut generator = xtl_runtime::system::Generator::new(3);
    let mut held: [Option<(f64, Array)>; 5] = Default::default();
    for mark in (0..150).map(f64::from) {
        let slot = &mut held[generator.roll(5) as usize - 1];
        if let Some((mark, array)) = slot.take() {
            assert!(array.items::<f64>().iter().all(|&item| item == mark));
        }
        *slot = Some((mark, Array::filled(&[generator.roll(1_500_000) as usize], Value::Float(mark)).unwrap()));
    }
}

#[test]
fn an_array_beyond_the_limit_or_the_memory_is_refused() {
    let code = |len| Array::filled(&[len], Value::Float(0.0)).map(|_| ()).map_err(|error| error.code.to_string());
    set_max_items(100);
    assert_eq!((code(100), code(101)), (Ok(()), Err("too-large".to_owned())));
    set_max_items(usize::MAX);
    assert_eq!(code(1 << 47), Err("too-large".to_owned()));
}

#[test]
fn every_chunk_runs_once_even_when_jobs_nest() {
    for (threads, chunks) in (1..6).flat_map(|threads| (0..300).map(move |round| (threads, round % 23))) {
        parallel::set_threads(threads);
        let runs: Vec<_> = (0..chunks * 2).map(|_| AtomicUsize::new(0)).collect();
        parallel::run(chunks, &|outer| {
            parallel::run(2, &|inner| _ = runs[2 * outer + inner].fetch_add(1, Ordering::Relaxed))
        });
        assert!(runs.into_iter().all(|count| count.into_inner() == 1));
    }
}

#[test]
fn a_small_part_does_not_keep_a_large_array_alive() {
    let live = live_arrays();
    let whole = || Array::build(&[5000], |items: &mut [f64]| items.fill(1.0)).unwrap();
    let part = whole().view(7, &[40]).unwrap();
    assert_eq!(live_arrays(), live + 1);
    let whole = whole();
    let address = whole.as_ptr();
    assert_ne!(whole.into_view(7, &[40]).unwrap().as_ptr(), address);
    assert_eq!(part.len(), 40);
}
