//! Calls into the runtime: now, on constants, or from compiled code.

use std::rc::Rc;

use xtl_runtime::{Builtin, Effect, Entry, Storage, Value, abi, storage};

use super::builtin::Application;
use super::staged::{Kind, Operand, Staged};
use super::{Native, Origin, Out, Specialiser};
use crate::jit::guess::Guess;
use crate::jit::ir::{Effects, Failure, Head, Layout, Leaf, Op, Range, SHORT, Site, Task, Type, Var, Vars};
use crate::jit::rule::Rule;

/// Arrays of up to this many items are worked out while compiling.
const LARGEST_FOLDED: usize = 1024;

fn calls_lambda(staged: &Staged) -> bool {
    matches!(staged, Staged::Node(Head::Closure { .. }, _)) || staged.parts().iter().any(calls_lambda)
}

/// Whether a function may take any number of steps, however small its arguments.
fn repeats(staged: &Staged) -> bool {
    matches!(staged, Staged::Node(Head::Builtin { builtin: Builtin::Power, .. }, _))
        || staged.parts().iter().any(repeats)
}

/// Whether a function does anything but give its result, apart from the lambdas that it may call.
fn has_effects(staged: &Staged) -> bool {
    matches!(staged, Staged::Node(Head::Builtin { builtin, .. }, _) if builtin.effect() != Effect::Pure)
        || staged.parts().iter().any(has_effects)
}

impl Specialiser<'_> {
    /// The result, if the arguments are small constants or ranges and so is it.
    pub fn fold_constants(&mut self, call: &Application<'_>) -> Option<Value> {
        let limit = if self.eager { SHORT } else { LARGEST_FOLDED };
        let must_wait = |staged: &Staged| has_effects(staged) || repeats(staged);
        if call.builtin == Builtin::Power
            || must_wait(&call.function)
            || call.args.iter().any(|arg| calls_lambda(arg) || must_wait(arg))
        {
            return None;
        }
        let is_small = |value: &Value| matches!(value, Value::Range(_)) || value.item_count() <= limit;
        let mut args: Vec<_> =
            call.args.iter().map(|arg| self.as_value(arg).filter(is_small)).collect::<Option<_>>()?;
        let function = self.as_value(&call.function)?;
        let outer_limit = storage::max_items();
        storage::set_max_items(limit.min(outer_limit));
        let result = abi::apply(self.cx.host, &function, &mut args);
        storage::set_max_items(outer_limit);
        result
    }

    /// Adds a call. Its results have the leaves of `trusted`, and are checked against `result`.
    fn site(
        &mut self,
        task: Task,
        args: &[Staged],
        [result, trusted]: [Layout; 2],
        mismatch: Failure,
        effects: Effects,
    ) -> Out<Staged> {
        let mut vars = Vars::new();
        let args = args.iter().map(|arg| self.layout(arg, &mut vars)).collect::<Out<_>>()?;
        let site = Site { task, args, result, mismatch, span: self.span };
        let effects = if site.is_shareable() { effects } else { effects | Effects::MAIN_THREAD };
        self.b.unit.sites.push(Rc::new(site));
        let types: Vec<_> = trusted.leaves().into_iter().map(Leaf::ty).collect();
        let results = self.b.add(
            Op::Runtime(self.b.sites.len() - 1),
            vars,
            Vec::new(),
            &types,
            effects | Effects::HEAP | Effects::GUARDED,
        );
        self.assemble(&trusted, &mut results.into_iter())
    }

    fn call_runtime(
        &mut self,
        call: &Application<'_>,
        layouts: [Layout; 2],
        mismatch: Failure,
        may_fail: bool,
    ) -> Out<Staged> {
        let is_higher = matches!(call.builtin.entry(), Entry::Higher(_));
        if is_higher && call.args.iter().any(|arg| calls_lambda(arg) || has_effects(arg)) {
            return self.unsupported("a lambda is applied to boxes, or in a way that only the evaluator knows");
        }
        let mut effects = if may_fail { Effects::FAILS } else { Effects::empty() };
        effects.set(Effects::ORDERED, has_effects(&call.function));
        if let (Builtin::Disclose, [], [Staged::Held(var, _)]) = (call.builtin, call.axes, call.args)
            && let Some(Origin::Box { boxes, position }) = self.origin(*var).cloned()
        {
            self.b.fire(Rule::OpenBox);
            return self.site(
                Task::Pick { opens: true },
                &[boxes, Staged::Number(position)],
                layouts,
                mismatch,
                effects,
            );
        }
        if call.axes.is_empty() && call.builtin.stands_alone() {
            return self.site(
                Task::Primitive { builtin: call.builtin, float: call.float },
                call.args,
                layouts,
                mismatch,
                effects,
            );
        }
        let args = [std::slice::from_ref(&call.function), call.args].concat();
        self.site(Task::Apply(call.builtin), &args, layouts, mismatch, effects)
    }

    pub fn call_builtin(
        &mut self,
        builtin: Builtin,
        args: &[Staged],
        result: Layout,
        mismatch: Failure,
    ) -> Out<Staged> {
        let call = Application { function: Staged::builtin(builtin, false), builtin, float: false, axes: &[], args };
        self.call_runtime(&call, [result.clone(), result], mismatch, true)
    }

    /// A call whose result is known to have this leaf, unless it is empty and of another kind.
    pub fn typed(&mut self, call: &Application<'_>, leaf: Leaf, may_fail: bool) -> Native {
        let Some(mismatch) = self.dare(Guess::Layout) else { return Ok(None) };
        let result = self.call_runtime(call, [leaf.unscanned(), leaf].map(Layout::Leaf), mismatch, may_fail)?;
        Ok(self.operand(&result))
    }

    /// A call of which little is known.
    pub fn generic(&mut self, call: &Application<'_>, may_fail: bool) -> Out<Staged> {
        let contents = |arg: &Staged| match (arg, self.leaf(arg)) {
            (Staged::Node(Head::Box, content), _) => self.contents_layout(&content[0]).map(Rc::new),
            (_, Some(Leaf::Held(contents))) => contents,
            _ => None,
        };
        let boxed = call.args.iter().filter_map(contents).reduce(|a, b| a.hull(&b).map_or(a, Rc::new));
        let vector = |storage| Layout::Leaf(Leaf::array(storage, Range::of_storage(storage), [Range::EXTENT]));
        let likely = match call.builtin {
            _ if !call.axes.is_empty() => None,
            Builtin::Tally => Some(Layout::Leaf(Leaf::Int(Range::EXTENT))),
            Builtin::Match => Some(Layout::Leaf(Leaf::Int(Range::BOOL))),
            Builtin::Format | Builtin::WriteError => Some(vector(Storage::Char)),
            Builtin::Numbers => Some(vector(Storage::F64)),
            Builtin::Disclose => boxed.as_deref().cloned(),
            // The boxes are most likely a vector.
            Builtin::Mix if let Some(Layout::Leaf(Leaf::Array(ty))) = boxed.as_deref() => {
                let extents = std::iter::repeat_n(Range::EXTENT, ty.extents.len() + 1);
                Some(Layout::Leaf(Leaf::array(ty.storage, ty.range, extents)))
            }
            _ => None,
        };
        if let Some((layout, mismatch)) = likely.zip(self.dare(Guess::Layout)) {
            return self.call_runtime(call, [layout.clone(), layout], mismatch, may_fail);
        }
        let contents = match call.builtin {
            Builtin::Enclose | Builtin::Partition => self.contents_layout(&call.args[call.args.len() - 1]).map(Rc::new),
            Builtin::Disclose | Builtin::Mix => None,
            _ => boxed,
        };
        let held = Layout::Leaf(Leaf::Held(contents));
        self.call_runtime(call, [held.clone(), held], Failure::Error, may_fail)
    }

    /// The layout that this value and others like it will have when they come out of a box.
    pub fn contents_layout(&self, value: &Staged) -> Option<Layout> {
        match value {
            Staged::Node(Head::Box | Head::Choice, _) => Some(Layout::Leaf(Leaf::Held(None))),
            Staged::Node(head, parts) => Some(Layout::Node(
                head.clone(),
                parts.iter().map(|part| self.contents_layout(part)).collect::<Option<_>>()?,
            )),
            // Arithmetic would widen items that may fill their storage, again on each trip through a box.
            Staged::Array(var)
                if self.is_computed(*var)
                    && self.b.range(*var).storage() == Storage::I32
                    && self.b.range(*var).hi < 4 * Range::MODEST.hi =>
            {
                Some(Layout::Leaf(Leaf::array(
                    Storage::I32,
                    Range::MODEST,
                    self.b.array(*var).extents.iter().map(|_| Range::EXTENT),
                )))
            }
            // Forgetting what inner boxes hold keeps the layout of a loop's state from growing for ever.
            _ => self
                .leaf(value)
                .map(|leaf| Layout::Leaf(if let Leaf::Held(_) = leaf { Leaf::Held(None) } else { leaf.general() })),
        }
    }

    /// The same value in another layout.
    pub fn convert(&mut self, value: &Staged, layout: Layout, mismatch: Failure) -> Out<Staged> {
        let checked = match (value, &layout) {
            (Staged::Held(..), Layout::Leaf(Leaf::Held(_))) => return Ok(value.clone()),
            (Staged::Known(known), Layout::Leaf(Leaf::Held(_))) if let Ok(held) = Value::boxed(known.clone()) => {
                return Ok(Staged::Held(self.b.keep(held, Type::Held), None));
            }
            (_, Layout::Leaf(leaf)) => Layout::Leaf(leaf.unscanned()),
            _ => layout.clone(),
        };
        let effects = if matches!(value, Staged::Held(..)) { Effects::FAILS } else { Effects::empty() };
        self.site(Task::Convert, std::slice::from_ref(value), [checked, layout], mismatch, effects)
    }

    /// The item at a position, from 0 and in bounds, of a vector that only the runtime looks into.
    pub fn box_at(&mut self, boxes: &Staged, position: Var) -> Out<Staged> {
        if let Some(boxed) = self.box_in_columns(boxes, position) {
            return Ok(boxed);
        }
        let contents = if let Some(Leaf::Held(contents)) = self.leaf(boxes) { contents } else { None };
        let (args, held) = ([boxes.clone(), Staged::Number(position)], Layout::Leaf(Leaf::Held(contents)));
        let item =
            self.site(Task::Pick { opens: false }, &args, [held.clone(), held], Failure::Error, Effects::empty())?;
        self.remember(item.var().expect("it is held"), Origin::Box { boxes: boxes.clone(), position });
        Ok(item)
    }

    pub fn box_columns(&mut self, layout: Layout, columns: &[Var], contents: Option<Layout>) -> Out<Staged> {
        let (args, held): (Vec<_>, _) =
            (columns.iter().copied().map(Staged::Array).collect(), Layout::Leaf(Leaf::Held(contents.map(Rc::new))));
        self.site(Task::BoxColumns(layout), &args, [held.clone(), held], Failure::Error, Effects::empty())
    }

    pub fn open_tuple(&mut self, tuple: &Staged, parts: usize) -> Out<Staged> {
        self.convert(tuple, Layout::Node(Head::Tuple, vec![Layout::Leaf(Leaf::Held(None)); parts]), Failure::Error)
    }

    pub fn print(&mut self, value: &Staged) -> Out<()> {
        self.call_builtin(Builtin::Print, std::slice::from_ref(value), Layout::Foreign, Failure::Error).map(|_| ())
    }

    /// A product of Float matrices, which takes a transposed one as it is stored.
    pub fn multiply(&mut self, factors: [&Operand; 2], extents: &[Var]) -> Out<Operand> {
        let sources = factors.map(|factor| match self.origin(factor.var) {
            Some(Origin::Transpose(source)) => (source.staged(), true),
            _ => (factor.staged(), false),
        });
        let task = Task::Multiply(sources.each_ref().map(|source| source.1));
        let layout = Layout::Leaf(self.leaf_of(Kind::Float, Range::ALL, extents));
        self.credit(&[]);
        self.b.fire(Rule::MatrixProduct);
        let product = self.site(
            task,
            &sources.map(|source| source.0),
            [layout.clone(), layout],
            Failure::Error,
            Effects::empty(),
        )?;
        Ok(self.operand(&product).expect("an array"))
    }
}
