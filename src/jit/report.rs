//! What has been compiled and how, told line by line for someone who is no compiler engineer.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::rc::Rc;

use xtl_runtime::{Span, Storage, parallel};

use super::build::Builder;
use super::ir::{Block, Layout, Leaf, Op, Range, Stmt, Task, Type, Unit};
use super::passes::vectorise::Plans;
use super::passes::{Stored, Why};
use super::rule::Rule;
use super::specialise::Unsupported;
use crate::syntax::SourceMap;

#[derive(Default)]
pub struct Report {
    units: Vec<UnitReport>,
    unsupported: Vec<Unsupported>,
}

struct UnitReport {
    span: Span,
    inputs: String,
    rules: BTreeSet<Rule>,
    notes: Vec<(Span, String)>,
    code: String,
}

/// Beyond this many units, as in a long session, the oldest are forgotten.
const MOST_UNITS: usize = 1000;

impl Why {
    fn text(self) -> &'static str {
        match self {
            Why::Escapes => "it is needed as a whole: printed, kept, carried round a loop or passed to the runtime",
            Why::Reread => "its items are read so often that computing them again would cost more",
            Why::MayFail => "an item that is not read, or not read at once, could still raise an error",
            Why::InOrder => "its items have to be computed in order",
            Why::SourceChanges => "what it is made from is changed before it is read",
            Why::ForThreads => "it can use lanes and threads, and the loop that reads it cannot",
        }
    }
}

impl Report {
    pub(super) fn add_unit(
        &mut self,
        span: Span,
        inputs: &[Layout],
        b: &Builder,
        plans: &Plans,
        stored: &[Stored],
        code: String,
    ) {
        let mut notes = Notes { unit: b, plans, rules: b.fired.clone(), notes: Vec::new(), span };
        notes
            .notes
            .extend(stored.iter().map(|&(span, why)| (span, format!("an array is stored, because {}", why.text()))));
        for (index, function) in b.functions.iter().enumerate() {
            notes.span = function.span;
            if index > 0 {
                let params: Vec<_> = function.body.params.iter().map(|&param| in_words(b.ty(param))).collect();
                notes.add(function.span, format!("{} is a native function of {}", function.name, params.join("; ")));
            }
            notes.block(&function.body, false, false);
        }
        let word = |leaf: &Leaf| if *leaf == Leaf::Char { "a character".to_owned() } else { in_words(&leaf.ty()) };
        let inputs = inputs.iter().flat_map(Layout::leaves).map(word).collect::<Vec<_>>().join("; ");
        self.units.drain(..self.units.len().saturating_sub(MOST_UNITS));
        self.units.push(UnitReport { span, inputs, rules: notes.rules, notes: notes.notes, code });
    }

    pub(super) fn add_unsupported(&mut self, why: Unsupported) {
        if self.unsupported.len() < MOST_UNITS && !self.unsupported.iter().any(|known| known.span == why.span) {
            self.unsupported.push(why);
        }
    }

    /// The optimisations that have been used anywhere.
    pub fn rules(&self) -> BTreeSet<Rule> {
        self.units.iter().flat_map(|unit| unit.rules.iter().copied()).collect()
    }

    pub fn render(&self, sources: &SourceMap) -> String {
        let mut text = String::new();
        for unit in &self.units {
            let place = sources.position(sources.locate(unit.span));
            let inputs = if unit.inputs.is_empty() { String::new() } else { format!(", for {}", unit.inputs) };
            _ = writeln!(text, "Compiled from {}:{}:{}{inputs}", place.file, place.line, place.column);
            by_line(&mut text, sources, unit.notes.iter().map(|(span, note)| (*span, note.clone())));
            if !unit.rules.is_empty() {
                _ = writeln!(
                    text,
                    "  optimisations: {}",
                    unit.rules.iter().map(|rule| rule.name()).collect::<Vec<_>>().join(", ")
                );
            }
            _ = writeln!(text, "{}", unit.code);
        }
        if self.units.is_empty() {
            text += "Nothing was compiled: no part of the program runs for long enough to gain by it.\n\n";
        }
        if !self.unsupported.is_empty() {
            text += "Left to the evaluator\n";
            by_line(
                &mut text,
                sources,
                self.unsupported
                    .iter()
                    .map(|why| (why.span, format!("the code around this is not compiled, because {}", why.reason))),
            );
        }
        text.trim_end().to_owned()
    }
}

fn in_words(ty: &Type) -> String {
    let between = |range: Range| match range {
        Range { lo, hi } if lo == hi => format!(" equal to {lo}"),
        Range::ALL => String::new(),
        Range { lo, hi: i64::MAX } => format!(" from {lo}"),
        Range { lo, hi } => format!(" from {lo} to {hi}"),
    };
    let length = |range: &Range| match range.constant() {
        Some(length) => length.to_string(),
        None if range.hi < Range::EXTENT.hi => format!("up to {}", range.hi),
        None => "n".to_owned(),
    };
    match ty {
        Type::Int(range) => format!("an Int{}", between(*range)),
        Type::Float => "a Float".to_owned(),
        Type::Held => "a value of any shape".to_owned(),
        Type::Array(array) => {
            let shape = array.extents.iter().map(length).collect::<Vec<_>>().join(" by ");
            match array.storage {
                Storage::F64 => format!("{shape} Floats"),
                Storage::Char => format!("{shape} characters"),
                ints => format!("{shape} Ints{} in {} bits", between(array.range), 8 * ints.width()),
            }
        }
    }
}

/// Each source line, followed by its notes.
fn by_line(text: &mut String, sources: &SourceMap, notes: impl Iterator<Item = (Span, String)>) {
    let mut lines: BTreeMap<_, (&str, Vec<String>)> = BTreeMap::new();
    for (span, note) in notes {
        let span = sources.locate(span);
        let place = sources.position(span);
        let source = || sources.text(sources.source_of(span)).lines().nth(place.line - 1).unwrap_or_default().trim();
        let (_, notes) = lines.entry((place.file, place.line)).or_insert_with(|| (source(), Vec::new()));
        if !notes.contains(&note) {
            notes.push(note);
        }
    }
    for ((file, line), (source, notes)) in lines {
        _ = writeln!(text, "  {file}:{line} | {}", source.chars().take(160).collect::<String>());
        notes.iter().for_each(|note| _ = writeln!(text, "      {note}"));
    }
}

struct Notes<'u> {
    unit: &'u Unit,
    plans: &'u Plans,
    rules: BTreeSet<Rule>,
    notes: Vec<(Span, String)>,
    /// The function or loop being described.
    span: Span,
}

impl Notes<'_> {
    fn add(&mut self, span: Span, note: String) {
        self.notes.push((span, note));
    }

    fn block(&mut self, block: &Block, on_threads: bool, in_lanes: bool) {
        for stmt in &block.stmts {
            let plan = self.plans.of(stmt);
            match &stmt.op {
                Op::For(each) => {
                    let note = self.describe_loop(stmt, each.spans.len(), on_threads, in_lanes);
                    self.add(each.spans[0], note);
                    self.notes.extend(each.spans[1..].iter().map(|&span| {
                        (span, "fused: an array is computed where it is read, and never stored".to_owned())
                    }));
                }
                Op::Loop(span) if stmt.may_not_end() => self.add(*span, "its tail calls are a loop".to_owned()),
                Op::Runtime(site) => {
                    let site = &self.unit.sites[*site];
                    let note = match site.task {
                        Task::Apply(builtin) | Task::Primitive { builtin, .. } => format!(
                            "the runtime is called for {}, which has no loop form for these arguments",
                            builtin.name()
                        ),
                        Task::Pick { .. } => "the runtime is called to fetch a box".to_owned(),
                        Task::BoxColumns(_) => "the runtime is called to box the results".to_owned(),
                        Task::Multiply(_) => "the runtime is called for its blocked matrix product".to_owned(),
                        Task::Convert => {
                            "the runtime is called to widen an array, or for a value whose rank is not fixed".to_owned()
                        }
                    };
                    self.add(site.span, note);
                }
                Op::Join => {
                    self.add(self.span, "the runtime is called to join arrays, in place where one has room".to_owned())
                }
                Op::Grow { .. } => self.add(self.span, "a few items are joined to an array in place".to_owned()),
                _ => {}
            }
            for inner in &stmt.blocks {
                self.block(inner, on_threads || matches!(stmt.op, Op::Parallel(_)), in_lanes || plan.is_some());
            }
        }
    }

    fn describe_loop(&mut self, stmt: &Rc<Stmt>, operations: usize, on_threads: bool, in_lanes: bool) -> String {
        let positions = self.unit.ty(stmt.blocks[0].params[0]).range();
        let mut note = match positions.hi < Range::EXTENT.hi - 1 {
            true => format!("a loop of up to {} steps", positions.hi + 1),
            false => "a loop".to_owned(),
        };
        if operations > 1 {
            _ = write!(note, " for {operations} operations");
        }
        match self.plans.of(stmt) {
            Some(plan) => {
                let is_outer = stmt.blocks[0].stmts.iter().any(|inner| matches!(inner.op, Op::For(_)));
                self.rules.insert(if is_outer { Rule::VectoriseOuter } else { Rule::Vectorise });
                _ = write!(note, ", {} at a time in lanes of {} bits or more", plan.lanes, plan.base * 8);
                if !plan.batches.is_empty() {
                    self.rules.insert(Rule::BatchRoots);
                    note += ", with its square roots taken in batches by the runtime";
                }
            }
            None if in_lanes => note += ", in the lanes of the loop around it",
            None => {}
        }
        if on_threads {
            _ = write!(note, ", on up to {} threads", parallel::threads());
        }
        note
    }
}
