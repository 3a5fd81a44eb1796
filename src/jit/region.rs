//! A piece of the program that the evaluator offers again and again: when to compile it, for which inputs,
//! and what to do when its code gives up.

use std::time::Instant;

use xtl_runtime::Value;

use super::compiler::Compiler;
use super::guess::Guesses;
use super::ir::{Layout, Leaf, Range, SHORT};
use super::run::{Compiled, Outcome};
use super::specialise::{Code, Specialised, Unsupported, specialise};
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
    /// What a look has shown one run to cost.
    known_cost: f64,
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
            known_cost: 0.0,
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

/// A leaf that covers both, with room for whatever has varied to vary further.
fn widened(old: &Leaf, new: &Leaf) -> Option<Leaf> {
    const CLASSES: [Range; 5] = [Range::new(0, 63), Range::EXTENT, Range::I32, Range::NATURAL, Range::ALL];
    let class = |old: Range, hull: Range| {
        if hull == old { old } else { CLASSES.into_iter().find(|&class| hull.within(class)).unwrap_or(hull) }
    };
    Some(match (old, new, old.hull(new)?) {
        (Leaf::Int(old), _, Leaf::Int(hull)) => Leaf::Int(class(*old, hull)),
        (Leaf::Array(old), Leaf::Array(new), Leaf::Array(hull)) => {
            let extents = old
                .extents
                .iter()
                .zip(&hull.extents)
                .map(|(&old, &hull)| if hull == old { old } else { Range::new(hull.lo.min(1), Range::EXTENT.hi) });
            // A long array is never copied to fit, so its storage is taken as it comes.
            let storage = if hull.count().hi <= SHORT as i64 { hull.storage } else { new.storage };
            let range =
                if hull.range == old.range && storage == old.storage { old.range } else { Range::of_storage(storage) };
            Leaf::array(storage, range, extents)
        }
        (.., hull) => hull,
    })
}

fn covering(old: &[Layout], new: &[Layout]) -> Option<Vec<Layout>> {
    old.iter()
        .zip(new)
        .map(|(old, new)| old.combine(new, &widened))
        .collect::<Option<_>>()
        .filter(|_| old.len() == new.len())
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
        let cost = cost.max(self.known_cost);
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
                && version.copied_items(inputs) as f64 * COPY_NS
                    > version.saving * if version.is_bounded { 1.0 } else { 64.0 }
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
                    let layouts = self.versions.remove(place).inputs;
                    let specialised = self.specialise(compiler, cx, code, &mut |_, _| layouts.clone())?.0;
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

    /// The inputs' layouts, and the mutable globals'. Only short arrays are scanned, unless `scan` says all.
    fn observe(cx: &Context<'_>, inputs: &[&Value], mutables: &[GlobalId], scan: bool) -> Vec<Layout> {
        let globals = mutables.iter().filter_map(|global| cx.globals[global.0 as usize].as_ref());
        inputs
            .iter()
            .copied()
            .chain(globals)
            .map(|value| Layout::of(value, if scan { usize::MAX } else { SHORT }))
            .collect()
    }

    fn add_version(
        &mut self,
        compiler: &mut Compiler,
        cx: &mut Context<'_>,
        code: Code<'_>,
        inputs: &[&Value],
        cost: f64,
    ) -> Option<()> {
        let is_first_look = self.compilations == 0 && self.heat <= cost;
        if self.compilations >= 2 * SPECIAL_VERSIONS
            || !(self.heat >= self.threshold || is_first_look || compiler.eager)
        {
            return None;
        }
        if !(is_first_look || compiler.eager || cost >= FIRST_LOOK_NS) {
            let now = Region::observe(cx, inputs, &self.mutables, false);
            self.sampled = covering(&self.sampled, &now).unwrap_or(now);
            self.samples += 1;
            if self.samples < SAMPLES {
                return None;
            }
        }
        let earlier: Vec<_> = self
            .versions
            .iter()
            .map(|version| version.inputs.clone())
            .chain([std::mem::take(&mut self.sampled)])
            .collect();
        let is_general = self.compilations >= SPECIAL_VERSIONS;
        let layouts = |cx: &Context<'_>, mutables: &[GlobalId], scan| {
            let now = Region::observe(cx, inputs, mutables, scan);
            let general = is_general.then(|| now.iter().map(Layout::general).collect());
            general.unwrap_or_else(|| {
                earlier.iter().rev().fold(now, |now, earlier| covering(earlier, &now).unwrap_or(now))
            })
        };
        self.samples = 0;
        let (mut specialised, mut chosen) =
            self.specialise(compiler, cx, code, &mut |cx, mutables| layouts(cx, mutables, always_scans(code)))?;
        let items: usize = chosen
            .iter()
            .flat_map(Layout::leaves)
            .map(|leaf| if let Leaf::Array(array) = leaf { array.count().lo as usize } else { 0 })
            .sum();
        if !compiler.eager {
            if specialised.is_bounded && specialised.saving < CROSSING_NS && !is_first_look {
                self.state = State::Trivial;
            }
            if specialised.is_bounded {
                self.known_cost = specialised.saving;
            }
            if self.state == State::Trivial || self.heat - cost + specialised.saving < specialised.compile_ns() {
                compiler.wasted += specialised.time;
                self.heat += specialised.saving.min(cost) - cost;
                self.threshold = specialised.compile_ns().max(2.0 * self.heat);
                return None;
            }
        }
        if !always_scans(code) && items > SHORT && specialised.saving > 8.0 * COPY_NS * items as f64 {
            (specialised, chosen) =
                self.specialise(compiler, cx, code, &mut |cx, mutables| layouts(cx, mutables, true))?;
        }
        (self.heat, self.threshold) = (cost, specialised.compile_ns());
        self.compilations += 1;
        self.finish_version(compiler, cx, code, specialised, chosen)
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
        self.state = State::Unsupported;
        compiler.report.add_unsupported(why);
    }

    /// Specialises for the layouts that `inputs` gives, which it asks for again if more mutable globals turn up.
    fn specialise(
        &mut self,
        compiler: &mut Compiler,
        cx: &mut Context<'_>,
        code: Code<'_>,
        inputs: &mut dyn FnMut(&Context<'_>, &[GlobalId]) -> Vec<Layout>,
    ) -> Option<(Specialised, Vec<Layout>)> {
        let start = Instant::now();
        let (mut layouts, mut is_stale) = (inputs(cx, &self.mutables), false);
        let outcome = loop {
            let cx_now = Context { program: cx.program, globals: cx.globals, host: cx.host };
            match specialise(cx_now, code, &layouts, (&mut self.guesses, &mut self.mutables), compiler.eager) {
                Ok(None) => {
                    layouts.extend(Region::observe(cx, &[], &self.mutables[self.mutables.len() - 1..], false));
                    is_stale = true;
                }
                outcome => break outcome,
            }
        };
        if is_stale {
            self.versions.clear();
        }
        compiler.time += start.elapsed();
        match outcome {
            Ok(specialised) => {
                specialised.map(|specialised| (Specialised { time: start.elapsed(), ..specialised }, layouts))
            }
            Err(why) => {
                compiler.wasted += start.elapsed();
                self.give_up(compiler, why);
                None
            }
        }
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
            let observed = &mut |cx: &Context<'_>, mutables: &[GlobalId]| Region::observe(cx, &[], mutables, false);
            let (specialised, inputs) = self.specialise(compiler, cx, code, observed).ok_or_else(Cold::default)?;
            let (count, defines) = (specialised.statements, specialised.defines.clone());
            if specialised.saving < specialised.compile_ns() && !compiler.eager {
                compiler.wasted += specialised.time;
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

/// A higher-order built-in goes through its arrays anyway, so that scanning them adds little.
fn always_scans(code: Code<'_>) -> bool {
    matches!(code, Code::Apply(_))
}
