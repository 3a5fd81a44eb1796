//! The JIT: takes the work that the evaluator offers, compiles what is hot, and runs it.
//!
//! specialise -> fuse -> lower -> reduce strength -> vectorise -> emit; `docs/architecture.md` has the whole story.

mod build;
mod compiler;
mod emit;
mod guess;
mod heat;
mod inputs;
mod ir;
mod passes;
mod region;
mod report;
mod rule;
mod run;
mod specialise;

use std::time::Duration;

use rustc_hash::FxHashMap;
use xtl_runtime::{Span, Value};

pub use report::Report;
pub use rule::Rule;

use self::compiler::Compiler;
use self::heat::Outline;
use self::region::Region;
use self::specialise::Code;
use crate::core::ir::{Expr, FunctionId, TopStatement};
use crate::eval::hook::{Context, Hook, Offer};

/// A way to print generated code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CodeForm {
    /// xtl's own IR, as it is handed to Cranelift.
    Ir,
    Clif,
    Assembly,
}

pub struct Jit {
    compiler: Compiler,
    /// By `FunctionId`.
    calls: Vec<Option<Box<(Outline, Region)>>>,
    applications: FxHashMap<Span, Region>,
    /// By the expression's address, which the program keeps for as long as it runs.
    expressions: FxHashMap<usize, (Outline, Region)>,
    /// How many more top-level statements are known not to be worth compiling.
    cold_statements: usize,
    /// The running statement has been looked through to its end, so nothing in it is unexpectedly heavy.
    is_charted: bool,
}

impl Jit {
    /// An `eager` JIT compiles all that it can, however cold.
    pub fn new(eager: bool, show_code: Option<CodeForm>) -> Jit {
        let (applications, expressions) = Default::default();
        Jit {
            compiler: Compiler::new(eager, show_code),
            calls: Vec::new(),
            applications,
            expressions,
            cold_statements: 0,
            is_charted: false,
        }
    }

    pub fn report(&self) -> &Report {
        &self.compiler.report
    }
}

impl Hook for Jit {
    fn statements(&mut self, mut cx: Context<'_>, statements: &[TopStatement]) -> usize {
        if self.cold_statements > 0 {
            self.cold_statements -= 1;
            return 0;
        }
        self.is_charted = false;
        if !self.compiler.may_follow(heat::sign(&cx, &statements[0].value)) {
            return 0;
        }
        match Region::default().run_statements(&mut self.compiler, &mut cx, statements) {
            Ok(count) => count,
            Err(cold) => {
                (self.cold_statements, self.is_charted) =
                    (cold.statements.saturating_sub(1).min(statements.len() - 1), cold.is_charted);
                0
            }
        }
    }

    fn call(&mut self, mut cx: Context<'_>, function: FunctionId, captures: &[Value], args: &[Value]) -> Offer {
        let place = function.0 as usize;
        if self.calls.len() <= place {
            self.calls.resize_with(place + 1, || None);
        }
        let (outline, region) = &mut **self.calls[place]
            .get_or_insert_with(|| Box::new((Outline::of_function(&cx.program.functions[place]), Region::default())));
        let inputs = captures.iter().chain(args);
        let cost = outline.cost(inputs.clone());
        match region.offer(&mut self.compiler, &mut cx, Code::Call(function), inputs, cost, self.is_charted) {
            Some(result) => Offer::Done(result),
            None if region.is_left_to_evaluator() => Offer::Piecewise,
            None => Offer::Declined,
        }
    }

    fn expression(
        &mut self,
        mut cx: Context<'_>,
        function: FunctionId,
        expr: &Expr,
        frame: &[Value],
        captures: &[Value],
    ) -> Option<Value> {
        let entry = self.expressions.entry(std::ptr::from_ref(expr).addr());
        let (outline, region) = entry.or_insert_with(|| (Outline::of_expression(cx.program, expr), Region::default()));
        let inputs = captures.iter().chain(outline.slots.iter().map(|slot| &frame[slot.0 as usize]));
        let cost = outline.cost(inputs.clone());
        region.offer(&mut self.compiler, &mut cx, Code::Expression(function, expr, &outline.slots), inputs, cost, false)
    }

    fn builtin(&mut self, mut cx: Context<'_>, function: &Value, args: &[Value], span: Span) -> Option<Value> {
        let (inputs, cost) = (std::iter::once(function).chain(args), heat::of_application(function, args));
        self.applications.entry(span).or_default().offer(
            &mut self.compiler,
            &mut cx,
            Code::Apply(span),
            inputs,
            cost,
            self.is_charted,
        )
    }

    fn compile_time(&self) -> Duration {
        self.compiler.time
    }
}
