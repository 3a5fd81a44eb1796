//! The entry of a unit: from the inputs of a region to its outputs.

use xtl_runtime::Span;

use super::eval::Frame;
use super::staged::Staged;
use super::{FUEL, Out, Specialiser, Stop, TOO_EARLY, Unsupported};
use crate::core::ir::{Action, Expr, FunctionId, GlobalId, Slot, TopStatement};
use crate::eval::hook::Context;
use crate::jit::build::{Builder, Control};
use crate::jit::guess::Guesses;
use crate::jit::ir::{Block, Effects, Exit, Function, Head, Layout, Op, Output, Vars};
use crate::jit::rule::Rule;

/// What a region runs, and what its inputs are. The mutable globals that it uses come after those.
#[derive(Clone, Copy)]
pub enum Code<'a> {
    /// As many of these as are best compiled together. They have no inputs.
    Statements(&'a [TopStatement]),
    /// The captures and then the arguments.
    Call(FunctionId),
    /// A function and then its arguments.
    Apply(Span),
    /// The captures, and then these slots.
    Expression(FunctionId, &'a Expr, &'a [Slot]),
}

/// What is known of a region from running it.
pub struct Knowledge<'a> {
    pub guesses: &'a mut Guesses,
    pub mutables: &'a mut Vec<GlobalId>,
    pub typical_extent: i64,
    /// The nanoseconds that the evaluator has spent in it.
    pub heat: f64,
    /// To which it adds an estimate of the nanoseconds that it takes.
    pub effort: &'a mut f64,
    pub eager: bool,
}

pub struct Specialised {
    pub builder: Builder,
    /// A tuple of the result and then the mutable globals. For statements the result is a tuple of `defines`.
    pub output: Layout,
    pub defines: Vec<GlobalId>,
    pub statements: usize,
    /// An estimate of the nanoseconds by which one run beats the evaluator.
    pub saving: f64,
    /// It has no recursion, so that the estimate can be believed.
    pub is_bounded: bool,
}

/// The time for a look at code that has shown no gain yet, which shrinks while looks come to nothing.
const LONGEST_LOOK_NS: f64 = 250_000.0;
const SHORTEST_LOOK_NS: f64 = 50_000.0;
/// A guess at the length of an axis, where nothing suggests more.
const TYPICAL_EXTENT: i64 = 32;
/// The most top-level statements in one region.
const LONGEST_RUN: usize = 48;
/// A run of statements goes on while it holds an array of this many items that may never need storing.
const WORTH_FUSING: i64 = 2048;

/// Gives `None` after adding to `mutables`, which changes the inputs.
pub fn specialise<'a>(
    cx: Context<'a>,
    code: Code<'_>,
    inputs: &[Layout],
    mut knowledge: Knowledge<'a>,
) -> Result<Option<Specialised>, Unsupported> {
    let (outcome, has_unboxed) =
        attempt(Context { host: cx.host, globals: cx.globals, ..cx }, code, inputs, &mut knowledge, true);
    match outcome {
        Err(why) if has_unboxed && why.reason != TOO_EARLY => attempt(cx, code, inputs, &mut knowledge, false).0,
        outcome => outcome,
    }
}

/// Also says whether it left any box unmade.
fn attempt<'a>(
    cx: Context<'a>,
    code: Code<'_>,
    inputs: &[Layout],
    &mut Knowledge { ref mut guesses, ref mut mutables, typical_extent, heat, ref mut effort, eager }: &'a mut Knowledge<'_>,
    unboxes: bool,
) -> (Result<Option<Specialised>, Unsupported>, bool) {
    let span = code.span(&cx);
    let mut s = Specialiser {
        b: Builder::default(),
        cx,
        guesses,
        eager,
        unboxes,
        typical_extent: typical_extent.max(TYPICAL_EXTENT),
        fuel: FUEL,
        allowance: (LONGEST_LOOK_NS - **effort).max(SHORTEST_LOOK_NS) + heat,
        most_gain: 0.0,
        span,
        defined: Default::default(),
        mutables,
        cells: Vec::new(),
        cell_uses: 0,
        forced: Vec::new(),
        constants: Default::default(),
        origins: Default::default(),
        stack: Vec::new(),
        instances: Vec::new(),
        outlined: Default::default(),
        in_instance: false,
        loops: 0,
        repeats: 1.0,
        sure_repeats: 1.0,
        saving: 0.0,
        sure_saving: 0.0,
    };
    let outcome = s.region(code, inputs);
    **effort += s.effort_ns();
    let has_unboxed = s.b.fired.contains(&Rule::Unbox);
    let outcome = match outcome {
        Ok((output, defines, statements)) => {
            let is_bounded = !s.b.fired.contains(&Rule::TailLoop) && s.instances.is_empty();
            Ok(Some(Specialised { builder: s.b, output, defines, statements, saving: s.saving, is_bounded }))
        }
        Err(Stop::NewMutable) => Ok(None),
        Err(Stop::Unsupported(why)) => Err(why),
        Err(Stop::Leave(_) | Stop::Recursive(_)) => Err(Unsupported { reason: "it never gives a value", span }),
    };
    (outcome, has_unboxed)
}

impl Code<'_> {
    pub fn span(self, cx: &Context<'_>) -> Span {
        match self {
            Code::Statements(statements) => statements[0].span,
            Code::Call(function) => cx.program.functions[function.0 as usize].span,
            Code::Apply(span) => span,
            Code::Expression(_, expr, _) => expr.span,
        }
    }
}

impl Specialiser<'_> {
    fn region(&mut self, code: Code<'_>, inputs: &[Layout]) -> Out<(Layout, Vec<GlobalId>, usize)> {
        let body = Block { params: Vars::new(), stmts: Vec::new(), exit: Exit::Unreachable };
        let entry = Function {
            name: "entry".to_owned(),
            span: self.span,
            body,
            results: Vec::new(),
            effects: Effects::empty(),
        };
        self.b.unit.functions.push(entry);
        self.b.open(Control::Function);
        let params: Vars = inputs.iter().flat_map(Layout::leaves).map(|leaf| self.b.param(leaf.ty())).collect();
        let mut vars = params.iter().copied();
        let mut values: Vec<_> = inputs.iter().map(|layout| self.assemble(layout, &mut vars)).collect::<Out<_>>()?;
        self.cells = values.split_off(values.len() - self.mutables.len());
        let (mut defines, mut statements) = (Vec::new(), 0);
        let closure = |s: &Self, function: FunctionId, values: &[Staged]| {
            let captures = s.cx.program.functions[function.0 as usize].captures.len();
            Staged::Node(Head::Closure { code: function.0, captures }, values[..captures].into())
        };
        let result = match code {
            Code::Statements(all) => {
                statements = self.statements(all)?;
                defines = self.defined.keys().copied().collect();
                Staged::tuple(self.defined.values().cloned())
            }
            Code::Call(function) => {
                let closure = closure(self, function, &values);
                self.apply(closure.clone(), &values[closure.parts().len()..], None)?
            }
            Code::Apply(_) => self.apply(values[0].clone(), &values[1..], None)?,
            Code::Expression(function, expr, slots) => {
                let size = self.cx.program.functions[function.0 as usize].frame_size;
                let mut frame = Frame { slots: vec![None; size], closure: Some(closure(self, function, &values)) };
                for (slot, value) in slots.iter().rev().zip(values.iter().rev()) {
                    frame.slots[slot.0 as usize] = Some(value.clone());
                }
                self.eval(expr, &frame, None)?
            }
        };
        for leaf in result.leaves().iter().filter(|leaf| matches!(leaf, Staged::Array(_))) {
            self.operand(leaf).inspect(|array| self.debit(array));
        }
        let mut results = Vars::new();
        let outputs = self.with_cells(result, self.mutables.len());
        let output = Layout::Node(
            Head::Tuple,
            outputs.parts().iter().map(|part| self.layout(part, &mut results)).collect::<Out<_>>()?,
        );
        self.b.unit.functions[0].results = results.iter().map(|&result| self.b.ty(result).clone()).collect();
        self.b.unit.functions[0].body = self.b.close(params, Exit::Yield(results));
        Ok((output, defines, statements))
    }

    /// Takes statements for as long as later ones may fuse with earlier ones, and says how many it took.
    fn statements(&mut self, statements: &[TopStatement]) -> Out<usize> {
        let mut ends_run = self.statement(&statements[0])?;
        for (taken, statement) in statements.iter().enumerate().take(LONGEST_RUN).skip(1) {
            if ends_run || !self.defined.values().flat_map(Staged::leaves).any(|leaf| self.may_fuse(&leaf)) {
                return Ok(taken);
            }
            let (mark, defined, instances) = (self.mark(), self.defined.clone(), self.instances.len());
            let outcome = self.statement(statement);
            // A long loop does better in a region of its own, which sees the values that it starts from.
            let is_long = self.b.since(&mark.builder).any(|stmt| stmt.effects.contains(Effects::UNBOUNDED));
            match outcome {
                Err(Stop::NewMutable) => return Err(Stop::NewMutable),
                Ok(ends) if !is_long => ends_run = ends,
                _ => {
                    self.rewind(&mark);
                    self.defined = defined;
                    self.forget_instances(instances);
                    return Ok(taken);
                }
            }
        }
        Ok(statements.len().min(LONGEST_RUN))
    }

    fn may_fuse(&self, value: &Staged) -> bool {
        let Staged::Array(array) = *value else { return false };
        let is_view = self.b.stmt(array).is_some_and(|stmt| matches!(stmt.op, Op::Join | Op::Slice | Op::Reshape));
        let is_filter = matches!(self.origin(array), Some(super::Origin::Filter { .. }));
        let is_scan = self
            .b
            .stmt(array)
            .and_then(|stmt| stmt.nest())
            .is_some_and(|nest| nest.outputs.last() != Some(&Output::Carry));
        (is_view || is_filter || is_scan) && (self.eager || self.b.array(array).count().hi >= WORTH_FUSING)
    }

    /// Says whether it sets a mutable global, which later statements would have to take as an input.
    fn statement(&mut self, statement: &TopStatement) -> Out<bool> {
        let value = self.eval(&statement.value, &Frame::default(), None)?;
        self.span = statement.span;
        let mut bound = Vec::new();
        match &statement.action {
            Action::Print => self.print(&value)?,
            Action::Define(pattern) => self.bind(pattern, value, &mut |&global, value| bound.push((global, value)))?,
        }
        let sets_mutable = bound.iter().any(|(global, _)| self.cx.program.globals[global.0 as usize].mutable);
        self.defined.extend(bound);
        for global in &statement.releases {
            self.defined.remove(global);
        }
        Ok(sets_mutable)
    }
}
