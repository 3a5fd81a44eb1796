//! The pipeline from a region to native code, and the account of the time that it takes.

use std::time::{Duration, Instant};

use xtl_runtime::Span;

use super::emit::Target;
use super::guess::{Guess, Guesses};
use super::ir::Layout;
use super::passes::{self, Settings, vectorise};
use super::run::Compiled;
use super::specialise::{Specialised, Unsupported};
use super::{CodeForm, Report};

/// The time to compile any unit, and each statement that the specialiser makes, in nanoseconds.
const UNIT_NS: f64 = 900_000.0;
const STATEMENT_NS: f64 = 28_000.0;
/// How long the evaluator would probably go on spending in a region that has proved hot.
const HOT_NS: f64 = 2e8;
/// Looking at code that shows no sign of being hot may take this long, and this share of the run besides.
const EXPLORING: Duration = Duration::from_micros(300);
const EXPLORING_SHARE: u32 = 64;

pub struct Compiler {
    pub eager: bool,
    pub report: Report,
    pub time: Duration,
    /// The part of `time` that led to no code.
    pub wasted: Duration,
    show_code: Option<CodeForm>,
    target: Option<Target>,
    started: Instant,
}

impl Specialised {
    pub fn compile_ns(&self) -> f64 {
        UNIT_NS
            + STATEMENT_NS * self.builder.functions.iter().map(|function| function.body.size()).sum::<usize>() as f64
    }
}

impl Compiler {
    pub fn new(eager: bool, show_code: Option<CodeForm>) -> Compiler {
        let (report, time, wasted) = Default::default();
        Compiler { eager, report, time, wasted, show_code, target: None, started: Instant::now() }
    }

    pub fn may_explore(&self) -> bool {
        self.eager || self.wasted < EXPLORING + self.started.elapsed() / EXPLORING_SHARE
    }

    pub fn compile(
        &mut self,
        specialised: Specialised,
        inputs: Vec<Layout>,
        span: Span,
        guesses: &mut Guesses,
    ) -> Result<Compiled, Unsupported> {
        let start = Instant::now();
        let compiled = self.pipeline(specialised, inputs, span, guesses);
        self.time += start.elapsed();
        compiled.map_err(|fault| {
            debug_assert!(fault.is::<std::io::Error>(), "{fault:?}");
            Unsupported { reason: "there is no room for its code, or no way to make code for this processor", span }
        })
    }

    fn pipeline(
        &mut self,
        mut specialised: Specialised,
        inputs: Vec<Layout>,
        span: Span,
        guesses: &mut Guesses,
    ) -> anyhow::Result<Compiled> {
        let target = match &mut self.target {
            Some(target) => target,
            unset => unset.insert(Target::host()?),
        };
        // Top-level statements run once, unless they loop; anything else has been seen to run often.
        let runs = if specialised.statements > 0 && specialised.is_bounded {
            1.0
        } else {
            (HOT_NS / specialised.saving).max(4.0)
        };
        let b = &mut specialised.builder;
        let stored =
            passes::optimise(b, &Settings { eager: self.eager, speculation: guesses.dare(span, Guess::Speculation) });
        let plans = if target.has_vectors() { vectorise::plan(b, runs, self.eager) } else { Default::default() };
        let mut code = if self.show_code == Some(CodeForm::Ir) { b.unit.to_string() } else { String::new() };
        let native = target.compile(b, &plans, self.show_code, &mut code)?;
        self.report.add_unit(span, &inputs, b, &plans, &stored, code);
        Ok(Compiled::new(native, specialised, inputs))
    }
}
