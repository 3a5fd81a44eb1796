//! A piece of the program that the evaluator offers again and again: when to compile it, for which inputs,
//! and what to do when its code gives up.

use std::time::Instant;

use xtl_runtime::Value;

use super::compiler::Compiler;
use super::guess::Guesses;
use super::inputs::{covering, observe, total_items, typical_extent};
use super::ir::{Layout, Leaf, SHORT};
use super::run::{Compiled, Outcome};
use super::specialise::{Code, Knowledge, Specialised, TOO_EARLY, Unsupported, specialise};
use crate::core::ir::{GlobalId, TopStatement};
use crate::eval::hook::Context;

/// The evaluator's time in a region, in nanoseconds, before it is first looked at.
const FIRST_LOOK_NS: f64 = 200_000.0;
/// The time to enter and leave compiled code, and for each item of an input that has to be copied or scanned.
const CROSSING_NS: f64 = 100.0;
const COPY_NS: f64 = 0.2;
/// A region that is hot from many small runs is watched for this many more, to see which inputs vary.
const SAMPLES: u32 = 8;
/// After this many versions one is made for all inputs of a rank and type, and after twice as many, no more.
const SPECIAL_VERSIONS: u32 = 6;

pub struct Region {
    /// The evaluator's time in it since it was last compiled or gave up.
    heat: f64,
    threshold: f64,
    /// What a look has shown the rough cost of a run to be wrong by.
    correction: f64,
    typical_extent: i64,
    state: State,
    versions: Vec<Compiled>,
    compilations: u32,
    failures: u32,
    /// What covers the inputs that have been sampled.
    sampled: Vec<Layout>,
    samples: u32,
    guesses: Guesses,
    mutables: Vec<GlobalId>,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    New,
    Watched,
    /// Its code gave up, and will again while the evaluator redoes the work; so it waits for the threshold.
    Resting,
    /// It cannot be compiled, though its parts may be.
    Unsupported,
    /// It is so small that crossing into compiled code would cost more than it saves.
    Trivial,
}

/// Top-level statements that are left to the evaluator.
#[derive(Default)]
pub struct Cold {
    pub statements: usize,
    /// They have no loops of unknown length.
    pub is_charted: bool,
}

impl Default for Region {
    fn default() -> Region {
        let (versions, sampled, guesses, mutables) = Default::default();
        let threshold = FIRST_LOOK_NS;
        Region {
            heat: 0.0,
            threshold,
            correction: 1.0,
            typical_extent: 0,
            state: State::New,
            versions,
            compilations: 0,
            failures: 0,
            sampled,
            samples: 0,
            guesses,
            mutables,
        }
    }
}

impl Region {
    pub fn is_left_to_evaluator(&self) -> bool {
        matches!(self.state, State::Unsupported | State::Resting)
    }

    /// Runs the region if it is, or has just become, worth compiling. `cost` is a rough time for this run.
    #[inline]
    pub fn offer<'v>(
        &mut self,
        compiler: &mut Compiler,
        cx: &mut Context<'_>,
        code: Code<'_>,
        inputs: impl Iterator<Item = &'v Value>,
        cost: f64,
        is_charted: bool,
    ) -> Option<Value> {
        let cost = cost * self.correction;
        self.heat += cost;
        let is_wanted = match self.state {
            State::New => {
                cost > 0.0 && (self.heat >= self.threshold || (!is_charted && compiler.may_explore()) || compiler.eager)
            }
            State::Watched => {
                self.heat >= self.threshold || !self.versions.is_empty() || (compiler.eager && cost > 0.0)
            }
            State::Resting => self.heat >= self.threshold,
            State::Unsupported | State::Trivial => return None,
        };
        if self.state == State::New || is_wanted {
            self.state = State::Watched;
        }
        if is_wanted {
            self.attempt(compiler, cx, code, &inputs.collect::<smallvec::SmallVec<[_; 8]>>(), cost)
        } else {
            None
        }
    }

    fn attempt(
        &mut self,
        compiler: &mut Compiler,
        cx: &mut Context<'_>,
        code: Code<'_>,
        inputs: &[&Value],
        cost: f64,
    ) -> Option<Value> {
        let mut place = self.versions.len();
        let mut is_fresh = false;
        loop {
            if place == 0 {
                if is_fresh {
                    return None;
                }
                self.add_version(compiler, cx, code, inputs, cost)?;
                (place, is_fresh) = (self.versions.len(), true);
            }
            place -= 1;
            let version = &self.versions[place];
            if !compiler.eager
                && version.copied_items(inputs) as f64 * COPY_NS > likely_saving(version.saving, version.is_bounded)
            {
                return None;
            }
            match version.run(cx, inputs, &self.mutables) {
                Outcome::Done(result) => {
                    self.heat -= cost;
                    return Some(result);
                }
                Outcome::OtherInputs => {}
                Outcome::WrongGuess(number) => {
                    self.guesses.refute(number);
                    let mut layouts = self.versions.remove(place).inputs;
                    self.heat = self.heat.max(self.threshold);
                    let specialised = self.specialise(compiler, cx, code, &mut layouts)?;
                    self.finish_version(compiler, cx, code, specialised, layouts)?;
                    place = self.versions.len();
                }
                Outcome::GaveUp(lost) => {
                    self.failures += 1;
                    (self.state, self.heat) = (State::Resting, 0.0);
                    self.threshold = (4.0 * lost.as_nanos() as f64).max(1000.0 * 2f64.powi(self.failures as i32));
                    return None;
                }
            }
        }
    }

    fn add_version(
        &mut self,
        compiler: &mut Compiler,
        cx: &mut Context<'_>,
        code: Code<'_>,
        inputs: &[&Value],
        cost: f64,
    ) -> Option<()> {
        let is_urgent = (self.compilations == 0 && self.heat <= cost) || compiler.eager;
        if self.compilations >= 2 * SPECIAL_VERSIONS || !(is_urgent || self.heat >= self.threshold) {
            return None;
        }
        let now = observe(cx, inputs, &self.mutables);
        self.sampled = covering(&self.sampled, &now).unwrap_or(now);
        self.samples += 1;
        if self.samples < SAMPLES && !is_urgent && cost < FIRST_LOOK_NS {
            return None;
        }
        (self.samples, self.typical_extent) = (0, typical_extent(inputs));
        let widen = |now: Vec<Layout>, version: &Compiled| covering(&version.inputs, &now).unwrap_or(now);
        let mut layouts = self.versions.iter().rev().fold(std::mem::take(&mut self.sampled), widen);
        if self.compilations >= SPECIAL_VERSIONS {
            layouts = layouts.iter().map(|layout| layout.map(&Leaf::general)).collect();
        }
        let mut specialised = self.specialise(compiler, cx, code, &mut layouts)?;
        if !compiler.eager && !self.is_worth_compiling(&specialised, cost, is_urgent) {
            return None;
        }
        let items: usize = inputs.iter().map(|input| total_items(input)).sum();
        let saving = likely_saving(specialised.saving, specialised.is_bounded);
        let may_run_once = is_urgent && !specialised.is_bounded;
        if items > SHORT && !may_run_once && saving < 4.0 * COPY_NS * items as f64 {
            // It does so little with its arrays that finding their ranges on each run would not pay.
            layouts = layouts.iter().map(|layout| layout.map(&Leaf::unscanned)).collect();
            specialised = self.specialise(compiler, cx, code, &mut layouts)?;
        }
        (self.heat, self.threshold) = (cost, specialised.compile_ns());
        self.compilations += 1;
        self.finish_version(compiler, cx, code, specialised, layouts)
    }

    /// Whether the time spent so far and on this run matches that of compiling, by what a look has shown.
    fn is_worth_compiling(&mut self, specialised: &Specialised, cost: f64, is_first_look: bool) -> bool {
        let correction = if specialised.is_bounded { specialised.saving / cost } else { 1.0 };
        (self.heat, self.correction) = (self.heat * correction, self.correction * correction);
        if specialised.is_bounded && specialised.saving < CROSSING_NS && !is_first_look {
            self.state = State::Trivial;
            return false;
        }
        self.threshold = specialised.compile_ns().max(2.0 * self.heat);
        // What is only foreseen may rest on guessed lengths, and so counts for half.
        self.heat.max(specialised.saving / 2.0) >= specialised.compile_ns()
    }

    fn finish_version(
        &mut self,
        compiler: &mut Compiler,
        cx: &Context<'_>,
        code: Code<'_>,
        specialised: Specialised,
        inputs: Vec<Layout>,
    ) -> Option<()> {
        let compiled = compiler.compile(specialised, inputs, code.span(cx), &mut self.guesses);
        let compiled = compiled.map_err(|why| self.give_up(compiler, why)).ok()?;
        self.versions.push(compiled);
        Some(())
    }

    fn give_up(&mut self, compiler: &mut Compiler, why: Unsupported) {
        if why.reason == TOO_EARLY {
            return self.threshold = self.threshold.max(4.0 * self.heat);
        }
        self.state = State::Unsupported;
        compiler.report.add_unsupported(why);
    }

    /// Adds to `layouts` those of any more mutable globals that turn up.
    fn specialise(
        &mut self,
        compiler: &mut Compiler,
        cx: &mut Context<'_>,
        code: Code<'_>,
        layouts: &mut Vec<Layout>,
    ) -> Option<Specialised> {
        let start = Instant::now();
        let outcome = loop {
            let cx_now = Context { program: cx.program, globals: cx.globals, host: cx.host };
            let (guesses, mutables) = (&mut self.guesses, &mut self.mutables);
            match specialise(
                cx_now,
                code,
                layouts,
                Knowledge {
                    guesses,
                    mutables,
                    typical_extent: self.typical_extent,
                    heat: self.heat,
                    effort: &mut compiler.effort,
                    eager: compiler.eager,
                },
            ) {
                Ok(None) => layouts.extend(observe(cx, &[], &self.mutables[self.mutables.len() - 1..])),
                outcome => break outcome,
            }
            self.versions.clear();
        };
        compiler.time += start.elapsed();
        outcome.map_err(|why| self.give_up(compiler, why)).ok()?
    }

    /// Runs as many top-level statements as go together, if that is worth compiling, and says how many.
    pub fn run_statements(
        mut self,
        compiler: &mut Compiler,
        cx: &mut Context<'_>,
        statements: &[TopStatement],
    ) -> Result<usize, Cold> {
        let code = Code::Statements(statements);
        loop {
            let mut inputs = observe(cx, &[], &self.mutables);
            let specialised = self.specialise(compiler, cx, code, &mut inputs).ok_or_else(Cold::default)?;
            let (count, defines) = (specialised.statements, specialised.defines.clone());
            if specialised.saving < specialised.compile_ns() && !compiler.eager {
                return Err(Cold { statements: count, is_charted: specialised.is_bounded });
            }
            self.finish_version(compiler, cx, code, specialised, inputs).ok_or_else(Cold::default)?;
            match self.versions.remove(0).run(cx, &[], &self.mutables) {
                Outcome::Done(Value::Tuple(values)) => {
                    defines
                        .iter()
                        .zip(values.iter())
                        .for_each(|(global, value)| cx.globals[global.0 as usize] = Some(value.clone()));
                    return Ok(count);
                }
                Outcome::WrongGuess(number) => self.guesses.refute(number),
                _ => return Err(Cold::default()),
            }
        }
    }
}

/// The saving of a run, where a loop or a recursion of unknown length has been counted for one step.
fn likely_saving(saving: f64, is_bounded: bool) -> f64 {
    if is_bounded { saving } else { 64.0 * saving }
}
