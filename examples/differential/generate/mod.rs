//! Makes a well-typed program from a seed.
//!
//! An expression is built for a goal, which is an element type and a shape, by a production picked at random. The
//! generator tracks shapes and Int ranges and guards each operation that could fail, so most programs run to their
//! end. Some programs *dare*: now and then they leave a guard out. Values and lengths are often hidden from the
//! compiler, behind rolls, filters, loop state and the arguments of recursive calls.

mod control;
mod folds;
mod functions;
mod hazards;
mod higher;
mod idioms;
mod leaves;
mod loops;
mod motion;
mod random;
mod scalar;
mod search;
mod shapeless;
mod statements;
mod structure;
mod term;

use functions::Function;
use random::Random;
use term::{Element, Form, Length, Range, Term};

/// `None` if it cannot reach this goal.
type Production = fn(&mut Generator, &Form) -> Option<Term>;

const FAMILIES: [(usize, &[(usize, Production)]); 7] = [
    (36, scalar::PRODUCTIONS),
    (24, structure::PRODUCTIONS),
    (13, folds::PRODUCTIONS),
    (9, higher::PRODUCTIONS),
    (7, loops::PRODUCTIONS),
    (7, control::PRODUCTIONS),
    (4, search::PRODUCTIONS),
];

/// By weight: lengths that fit registers, and lengths around the limits of lanes, unrolling, blocks and threads.
const SIZES: [(usize, &[i64]); 5] = [
    (90, &[2, 3, 4, 5, 6, 7, 8, 9]),
    (66, &[15, 16, 17, 18, 23, 31, 32, 33, 47, 63, 64, 65]),
    (34, &[100, 127, 128, 129, 130, 255, 256, 257, 300]),
    (9, &[1000, 1023, 1024, 1025, 2049, 4096, 4099]),
    (1, &[32_767, 32_769, 65_536, 70_001, 131_073, 300_000]),
];

const MAX_RANK: usize = 4;

pub fn program(seed: u64) -> String {
    Generator::new(seed).program()
}

struct Generator {
    random: Random,
    /// This program's weights for the families of productions.
    families: Vec<(usize, &'static [(usize, Production)])>,
    /// What is in scope. A variable's text may be any expression that reads it.
    variables: Vec<Term>,
    mutables: Vec<Term>,
    functions: Vec<Function>,
    /// The few lengths from which shapes are made, so that arrays often agree.
    lengths: Vec<Length>,
    names_made: u32,
    /// The chance, in thousandths, of leaving out a guard against an error.
    daring: i64,
    has_effects: bool,
    uses_combinators: bool,
    /// Of productions, and of lambdas.
    depth: i64,
    nesting: i64,
    /// How many more productions this statement may use.
    fuel: i64,
    /// How many times the code being made will run.
    repeats: i64,
    /// The most items that one operation may visit, over all its repeats, and the most that one has.
    work_limit: i64,
    peak_work: i64,
}

impl Generator {
    fn new(seed: u64) -> Self {
        let mut random = Random::new(seed);
        let sizes = random.weighted(&SIZES);
        let long = random.pick(sizes);
        let other = random.pick(sizes);
        let lengths = [random.between(2, 4), random.between(1, 12), other, long].map(Length::fixed).to_vec();
        // Leaving some families out makes the others meet more often.
        let families =
            FAMILIES.map(|(weight, family)| (1 + weight * random.pick(&[0, 2, 2, 2, 2, 5]), family)).to_vec();
        Self {
            families,
            variables: Vec::new(),
            mutables: Vec::new(),
            functions: Vec::new(),
            lengths,
            names_made: 0,
            daring: random.pick(&[0, 0, 0, 0, 20, 50, 120]),
            has_effects: random.percent(30),
            uses_combinators: false,
            depth: 0,
            nesting: 0,
            fuel: 0,
            repeats: 1,
            work_limit: (long * if long < 5000 { 20 } else { 3 }).max(600),
            peak_work: 0,
            random,
        }
    }

    /// An expression of this form.
    fn array(&mut self, goal: &Form) -> Term {
        if !goal.is_any_shape() && self.dares() && self.random.percent(15) {
            let wrong = self.form_of(goal.element);
            return Term { form: goal.clone(), ..self.array(&wrong) };
        }
        self.peak_work = self.peak_work.max(self.repeats * goal.most_items());
        if self.fuel <= 0 || self.random.percent(self.depth * 17) {
            return self.leaf(goal);
        }
        self.fuel -= 1;
        self.depth += 1;
        let term = (0..12).find_map(|_| {
            let family = if goal.is_any_shape() { scalar::PRODUCTIONS } else { self.random.weighted(&self.families) };
            self.random.weighted(family)(self, goal)
        });
        self.depth -= 1;
        term.unwrap_or_else(|| self.leaf(goal))
    }

    /// An expression of this form whose items, if they are Ints, lie in `range`.
    fn array_in(&mut self, goal: &Form, range: Range) -> Term {
        let term = self.array(goal);
        self.fit(term, range)
    }

    fn ints(&mut self, shape: &[Length], range: Range) -> Term {
        self.array_in(&Form::new(Element::Int, shape), range)
    }

    fn fit(&mut self, term: Term, range: Range) -> Term {
        if term.form.element != Element::Int || range.contains(term.range) || self.dares() {
            return term;
        }
        let Range(low, high) = range;
        let width = high - low + 1;
        let text = match (low, high) {
            (0, 1) if self.random.percent(60) => {
                format!("{term} {} {}", self.random.pick(&[">", "<=", "!="]), self.small())
            }
            _ if width > Range::ALL.1 || self.random.percent(25) => format!("{low} m_ax {high} m_in {term}"),
            (0, _) => format!("{term} m_od {width}"),
            (..0, 1..) => format!("{term} m_od {}", if self.random.percent(70) { high + 1 } else { low - 1 }),
            _ => format!("{low} + {term} m_od {width}"),
        };
        term.form.term(range, text)
    }

    fn dares(&mut self) -> bool {
        self.random.between(1, 1000) <= self.daring
    }

    fn small(&mut self) -> i64 {
        self.random.between(-2, 9)
    }

    fn name(&mut self, stem: &str) -> String {
        self.names_made += 1;
        format!("{stem}{}", self.names_made)
    }

    /// A length that no variable holds yet.
    fn unknown_length(&mut self, least: i64, most: i64) -> Length {
        self.names_made += 1;
        Length { symbol: Some(self.names_made), offset: 0, least, most: most.max(least) }
    }

    /// How many times over an operation on this many items may still be done.
    fn room(&self, items: i64) -> i64 {
        self.work_limit / (self.repeats * items).max(1)
    }

    fn affords(&self, form: &Form) -> bool {
        form.rank() <= MAX_RANK && (self.room(form.most_items()) > 0 || form.most_items() <= 4)
    }

    /// A length for one more axis beside those of `form`.
    fn length_beside(&mut self, form: &Form) -> Length {
        let room = self.room(form.most_items());
        if self.random.percent(6) {
            return Length::fixed(self.random.pick(&[0, 1, 1]));
        }
        let known = self.random.recent(self.lengths.iter().filter(|length| length.most <= room));
        known
            .filter(|_| self.random.percent(85))
            .unwrap_or_else(|| Length::fixed(self.random.between(1, room.clamp(1, 5))))
    }

    fn element(&mut self) -> Element {
        self.random.weighted(&[(13, Element::Int), (6, Element::Float), (1, Element::Char)])
    }

    fn any_form(&mut self) -> Form {
        let element = self.element();
        self.form_of(element)
    }

    /// Often with the shape of some variable.
    fn form_of(&mut self, element: Element) -> Form {
        let known = self.random.recent(self.variables.iter()).map(|variable| variable.form.of(element));
        if let Some(form) = known.filter(|form| self.affords(form) && !form.is_any_shape())
            && self.random.percent(45)
        {
            return form;
        }
        let rank = self.random.weighted(&[(20, 0), (42, 1), (28, 2), (8, 3), (2, MAX_RANK)]);
        (0..rank).fold(Form::scalar(element), |form, axes| {
            let length = self.length_beside(&form);
            form.spliced(self.random.below(axes + 1), 0, &[length])
        })
    }

    /// Makes code that runs `repeats` times and sees `parameters`. What it defines is forgotten afterwards.
    fn scoped<T>(&mut self, parameters: &[Term], repeats: i64, make: impl FnOnce(&mut Self) -> T) -> T {
        let outer = (self.variables.len(), self.mutables.len(), self.functions.len(), self.lengths.len(), self.repeats);
        self.variables.extend_from_slice(parameters);
        self.repeats *= repeats.max(1);
        // Outer lambdas always get to do something, however deep in an expression they stand.
        let depth = self.depth;
        if self.nesting < 2 {
            (self.depth, self.fuel) = (depth.min(1), self.fuel.max(2));
        }
        self.nesting += 1;
        let made = make(self);
        (self.depth, self.nesting) = (depth, self.nesting - 1);
        self.variables.truncate(outer.0);
        self.mutables.truncate(outer.1);
        self.functions.truncate(outer.2);
        self.lengths.truncate(outer.3);
        self.repeats = outer.4;
        made
    }

    fn parameter(&mut self, form: &Form, range: Range) -> Term {
        form.token(range, self.name("p"))
    }
}

/// The subscript for an axis counted from 0.
fn along(axis: usize) -> String {
    if axis == 0 { String::new() } else { format!("_{}", axis + 1) }
}
