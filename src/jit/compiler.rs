//! The pipeline from a region to native code, and the account of the time that it takes.

use std::time::{Duration, Instant};

use xtl_runtime::Span;

use super::emit::Target;
use super::guess::{Guess, Guesses};
use super::heat::Sign;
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
/// Looking at code that shows no sign of being hot may take this many nanoseconds, and this share of the run.
const EXPLORING_NS: f64 = 300_000.0;
const EXPLORING_SHARE: f64 = 1.0 / 64.0;
/// Code that shows a faint sign may take this many times as long.
const FAINT_SIGN: f64 = 16.0;

pub struct Compiler {
    pub eager: bool,
    pub report: Report,
    pub time: Duration,
    /// An estimate of the nanoseconds spent specialising since code was last made.
    pub effort: f64,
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
        let (report, time, effort) = Default::default();
        Compiler { eager, report, time, effort, show_code, target: None, started: Instant::now() }
    }

    pub fn may_explore(&self) -> bool {
        self.has_time(1.0)
    }

    pub fn may_follow(&self, sign: Sign) -> bool {
        match sign {
            Sign::Nothing => false,
            Sign::Plain => self.may_explore(),
            Sign::Faint => self.has_time(FAINT_SIGN),
            Sign::Large => true,
        }
    }

    fn has_time(&self, shares: f64) -> bool {
        self.eager || self.effort < shares * EXPLORING_NS + self.started.elapsed().as_nanos() as f64 * EXPLORING_SHARE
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
        (self.time, self.effort) = (self.time + start.elapsed(), 0.0);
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
