//! Variables, literals and other expressions with no operands to generate.

use super::Generator;
use super::term::{Element, Form, Length, Range, Term, joined};

/// The bits of each storage width, and of a Float's mantissa.
const WIDTHS: [u32; 8] = [7, 8, 15, 16, 31, 32, 53, 63];

const FLOATS: [&str; 12] = ["0.0", "1.0", "-1.0", "0.5", "2.0", "0.1", "-2.5", "3.25", "0.3", "1e-3", "7.7", "100.0"];
const EDGE_FLOATS: [&str; 9] =
    ["-0.0", "1e308", "-1e308", "5e-324", "1e-300", "9007199254740993.0", "9.1e18", "2147483648.5", "1e16"];
const NOT_FINITE: [&str; 3] = ["1e308 * 10.0", "-1e308 * 10.0", "0.0 * 1e308 * 10.0"];

impl Generator {
    pub(super) fn leaf(&mut self, goal: &Form) -> Term {
        let in_scope = || self.variables.iter().chain(&self.mutables);
        let exact = self.random.recent(in_scope().filter(|variable| variable.form == *goal));
        let same_shape = self.random.recent(in_scope().filter(|variable| variable.form.shape == goal.shape));
        let any = self.random.recent(in_scope().filter(|variable| !variable.form.is_any_shape()));
        let must = goal.is_any_shape();
        let variable = (exact.filter(|_| self.random.percent(if goal.rank() == 0 { 65 } else { 85 })))
            .or(same_shape.filter(|_| must || self.random.percent(45)))
            .or(any.filter(|_| self.random.percent(30)));
        match variable {
            Some(variable) => self.adapt(variable, goal),
            None if goal.rank() == 0 => self.scalar(goal.element),
            None => self.fresh_array(goal),
        }
    }

    /// Makes the goal from the items of a term, without naming the term's lengths.
    pub(super) fn adapt(&mut self, term: Term, goal: &Form) -> Term {
        if term.form.shape == goal.shape {
            return self.convert(term, goal.element);
        }
        let Term { form, range, .. } = &term;
        let reshaped = goal.of(form.element);
        let adapted = if form.may_be_empty() && !self.dares() {
            let filler = self.literal(form.element);
            let text = format!("{} r_eshape (r_avel {term}) c_at {filler}", goal.shape_text());
            reshaped.term(range.union(filler.range), text)
        } else if goal.rank() == 0 {
            let least = form.shape.iter().map(|length| length.least).product::<i64>().max(1);
            let position = self.leaf_in(Range::new(1, least));
            let items = if form.rank() == 1 { term.text.clone() } else { format!("r_avel {term}") };
            reshaped.term(*range, format_args!("{position} s_elect {items}"))
        } else {
            reshaped.term(*range, format_args!("{} r_eshape {term}", goal.shape_text()))
        };
        self.convert(adapted, goal.element)
    }

    /// A scalar variable or literal, brought into the range.
    pub(super) fn leaf_in(&mut self, range: Range) -> Term {
        let scalar = Form::scalar(Element::Int);
        match self.random.recent(self.variables.iter().filter(|variable| variable.form == scalar)) {
            Some(variable) if self.random.percent(60) => self.fit(variable, range),
            _ => scalar.token(range, self.random.between(range.0 as i64, range.1 as i64)),
        }
    }

    pub(super) fn convert(&mut self, term: Term, element: Element) -> Term {
        let goal = term.form.of(element);
        match (term.form.element, element) {
            (from, to) if from == to => term,
            (Element::Int, Element::Float) => goal.term(Range::MASK, format_args!("f_loat {term}")),
            (Element::Int, Element::Char) => {
                let codes = self.random.pick(&[Range(97, 122), Range(48, 51), Range(200, 300)]);
                goal.term(Range::MASK, format_args!("[]U_CHAR {}", self.fit(term, codes)))
            }
            (Element::Char, Element::Int) => goal.term(Range(0, 1000), format_args!("[]U_CS {term}")),
            (Element::Float, Element::Int) => {
                let round = self.random.pick(&["f_loor", "c_eiling"]);
                if self.dares() {
                    return goal.term(Range::ALL, format_args!("{round} {term}"));
                }
                // With the bound on the right, NaN gives way to it.
                let bound = self.random.pick(&[100, 200, 40_000, 3_000_000_000, 1 << 60]);
                goal.term(Range::new(-bound, bound), format_args!("{round} ({term} m_in {bound}.0) m_ax -{bound}.0"))
            }
            _ => {
                let ints = self.convert(term, Element::Int);
                self.convert(ints, element)
            }
        }
    }

    pub(super) fn int(&mut self) -> i64 {
        match self.random.below(20) {
            0 | 1 => {
                let limit = (1i128 << self.random.pick(&WIDTHS)) * self.random.pick(&[1, 1, -1]);
                (limit + self.random.pick(&[-2, -1, -1, 0, 0, 1])).clamp(Range::ALL.0, Range::ALL.1) as i64
            }
            2 | 3 => self.random.between(-130, 260),
            4 => self.random.between(-70_000, 70_000),
            _ => self.small(),
        }
    }

    fn float(&mut self) -> &'static str {
        if self.random.percent(7) { self.random.pick(&EDGE_FLOATS) } else { self.random.pick(&FLOATS) }
    }

    pub(super) fn literal(&mut self, element: Element) -> Term {
        let form = Form::scalar(element);
        match element {
            Element::Int => {
                let value = self.int();
                form.token(Range::new(value, value), value)
            }
            Element::Float if self.random.percent(3) => form.term(Range::MASK, self.random.pick(&NOT_FINITE)),
            Element::Float => form.token(Range::MASK, self.float()),
            Element::Char => {
                form.term(Range::MASK, format_args!("f_irst \"{}\"", self.random.pick(&['a', 'b', ' ', 'λ'])))
            }
        }
    }

    fn scalar(&mut self, element: Element) -> Term {
        let literal = self.literal(element);
        let length = self.random.recent(self.lengths.iter().filter(|length| length.symbol.is_some()));
        match (element, length, self.random.below(12)) {
            (Element::Int, Some(length), 0 | 1) => literal.form.token(Range::new(length.least, length.most), length),
            (Element::Int | Element::Float, _, 2) => self.hidden(literal),
            _ => literal,
        }
    }

    /// A number that the compiler cannot know, and that is often the same as `number`.
    pub(super) fn hidden(&mut self, number: Term) -> Term {
        let Term { form, range, .. } = &number;
        if form.element == Element::Int && Range::within_bits(50).contains(*range) && self.random.percent(40) {
            return form.term(*range, format_args!("f_loor f_irst n_umbers f_ormat {number}"));
        }
        let other = self.literal(form.element);
        form.term(range.union(other.range), format_args!("(r_oll! 3) s_elect {number} c_at {other} c_at {number}"))
    }

    fn strand(&mut self, element: Element, count: i64) -> Term {
        let form = Form::new(element, &[Length::fixed(count)]);
        match element {
            Element::Int => {
                let is_mask = self.random.percent(20);
                let items: Vec<i64> =
                    (0..count).map(|_| if is_mask { self.random.between(0, 1) } else { self.int() }).collect();
                let range = items.iter().fold(Range::new(items[0], items[0]), |all, &x| all.union(Range::new(x, x)));
                form.term(range, joined(items, " "))
            }
            Element::Float => form.term(Range::MASK, joined((0..count).map(|_| self.float()), " ")),
            Element::Char => {
                let text: String = (0..count).map(|_| self.random.pick(&['a', 'b', 'c', ' ', 'z', 'é'])).collect();
                form.token(Range::MASK, format_args!("\"{text}\""))
            }
        }
    }

    pub(super) fn fresh_array(&mut self, goal: &Form) -> Term {
        let (shape, items) = (goal.shape_text(), goal.most_items());
        let ints = goal.of(Element::Int);
        let source = match (&goal.shape[..], self.random.below(10)) {
            ([length], 0..4) if let Some(count @ 2..=20) = length.constant() => self.strand(goal.element, count),
            ([length], 0..6) => ints.term(Range::new(1, length.most.max(1)), format_args!("r_ange {length}")),
            (_, 0 | 1 | 6) => {
                let sides = self.random.pick(&[2, 2, 3, 10, 127, 128, 256, 1000, 40_000, 1 << 31, 1 << 40]);
                let shift = self.random.pick(&[1, 1, 0, sides / 2]);
                ints.term(
                    Range::new(1 - shift, sides - shift),
                    format_args!("(r_oll! {shape} r_eshape {sides}) - {shift}"),
                )
            }
            (_, 2 | 3 | 7) => {
                let (step, modulus) = (self.random.between(1, 99), self.random.pick(&[2, 7, 101, 251, 65_537]));
                ints.term(
                    Range::new(0, modulus - 1),
                    format_args!("{shape} r_eshape ({step} * o_ffsets {items}) m_od {modulus}"),
                )
            }
            _ => {
                let count = self.random.between(2, 7);
                let pattern = self.strand(goal.element, count);
                goal.term(pattern.range, format_args!("{shape} r_eshape {pattern}"))
            }
        };
        if source.form.element == Element::Int && goal.element == Element::Float && self.random.percent(70) {
            return goal.term(Range::MASK, format_args!("{source} / {}", self.random.pick(&[3, 7, -10, 64])));
        }
        self.convert(source, goal.element)
    }
}
