//! `p_ower` loops, and the state that they and recursive functions carry.

use super::term::{Bundle, Element, Form, Length, Range, Term};
use super::{Generator, Production};

pub const PRODUCTIONS: &[(usize, Production)] = &[
    (8, |this, goal| Some(this.repetition(goal).part(0))),
    (2, |this, goal| {
        let grown = this.growth(goal.element).part(0);
        Some(this.adapt(grown, goal))
    }),
    (8, Generator::call_result),
];

impl Generator {
    pub(super) fn state_range(&mut self) -> Range {
        match self.random.below(8) {
            0 | 1 => Range::MASK,
            2 => Range(0, self.random.pick(&[2, 9, 127, 255, 256, 65_535, 1_000_002])),
            _ => Range::within_bits(self.random.pick(&[7, 8, 15, 16, 24, 31, 32, 45])),
        }
    }

    /// A scalar from 0 to `most`. Daring never raises it, so it is safe as a count of work.
    pub(super) fn bounded(&mut self, most: i64) -> Term {
        let (form, range) = (Form::scalar(Element::Int), Range::new(0, most));
        match self.random.below(6) {
            0 if most > 0 => form.term(range, format_args!("r_oll! {most}")),
            1 => self.bounded_array(&[], most),
            2 => form.token(range, self.random.between(0, most)),
            _ => form.token(range, most),
        }
    }

    pub(super) fn bounded_array(&mut self, shape: &[Length], most: i64) -> Term {
        let any = self.ints(shape, Range::ALL);
        let text = match self.dares() {
            true => format!("{most} m_in {any}"),
            false if most == 1 && self.random.percent(60) => format!("{any} > {}", self.small()),
            false => format!("{any} m_od {}", most + 1),
        };
        any.form.term(Range::new(0, most), text)
    }

    /// How many times to go round a loop whose arrays have this many items.
    pub(super) fn trip_count(&mut self, items: i64) -> i64 {
        self.random.pick(&[1, 2, 3, 4, 5, 9, 17, 40, 140, 300]).min(self.room(items).max(2))
    }

    /// Parameters for a state whose first part has this form.
    pub(super) fn state(&mut self, first: &Form) -> Bundle {
        let count = self.random.pick(&[1, 1, 1, 2, 2, 3, 5]);
        let part = |index| {
            let form = match self.random.below(3) {
                _ if index == 0 => first.clone(),
                0 => first.of(self.element()),
                1 => Form::scalar(self.element()),
                _ => self.any_form(),
            };
            let range = self.state_range();
            self.parameter(&form, range)
        };
        Bundle::of((0..count).map(part).collect())
    }

    /// Values for parameters.
    pub(super) fn arguments(&mut self, parameters: &Bundle) -> Bundle {
        Bundle::of(parameters.parts.iter().map(|part| self.array_in(&part.form, part.range)).collect())
    }

    /// The state after one step. Some parts outgrow their ranges, as a compiler's guess must allow for.
    pub(super) fn next_state(&mut self, state: &Bundle) -> Bundle {
        let step = |part: &Term| {
            let Term { form, range, .. } = part;
            let is_number = form.element != Element::Char;
            let next = match self.random.below(14) {
                0 if state.parts.len() > 1 => return part.clone(),
                1 | 2 if is_number && range.1 > 9 => {
                    let increment = if self.random.percent(50) { form.shaped(&[]) } else { form.clone() };
                    let bounds = Range::within_bits(self.random.pick(&[3, 7, 14, 28]));
                    return form.term(*range, format_args!("{part} + {}", self.array_in(&increment, bounds)));
                }
                3 if is_number && range.1 > 9 && self.repeats < 20 => {
                    return form.term(*range, format_args!("1 + {part} * {}", self.random.pick(&[2, -2, 3])));
                }
                3..6 if !form.is_any_shape() => self.amended(part),
                6..9 if is_number => {
                    let other = self.array(form);
                    Some(self.combine(part.clone(), other))
                }
                _ => None,
            };
            let next = next.unwrap_or_else(|| self.array_using(form, std::slice::from_ref(part)));
            self.fit(next, *range)
        };
        Bundle::of(state.parts.iter().map(step).collect())
    }

    /// What a loop over this state gives.
    pub(super) fn final_state(state: &Bundle) -> Bundle {
        let outgrown = |part: &Term| match part.range {
            Range(_, ..=9) => part.clone(),
            Range(_, high) => Term { range: Range(0, (high << 12).max(1 << 36)).mirrored(), ..part.clone() },
        };
        Bundle::of(state.parts.iter().map(outgrown).collect())
    }

    pub(super) fn repetition(&mut self, first: &Form) -> Bundle {
        let state = self.state(first);
        let (start, trips) = (self.arguments(&state), self.trip_count(state.most_items()));
        let body = if self.random.percent(25) {
            self.itemwise_step(&state, trips)
        } else {
            self.scoped(&state.parts, trips, |this| this.block(|this| this.next_state(&state).text))
        };
        Self::final_state(&state).like(format_args!("{} '{{ {state} -> {body} }} p_ower {start}", self.bounded(trips)))
    }

    /// A step in which no item of the first part's shape depends on any other.
    fn itemwise_step(&mut self, state: &Bundle, trips: i64) -> String {
        let shape = &state.parts[0].form.shape;
        let disguise = |term: &Term| match term.form.shape == *shape {
            true => Term { form: term.form.shaped(&[Length::ANY_SHAPE]), ..term.clone() },
            false => term.clone(),
        };
        let state = Bundle::of(state.parts.iter().map(disguise).collect());
        let outer = self.variables.clone();
        self.variables = outer.iter().filter(|variable| !variable.form.is_any_shape()).map(disguise).collect();
        let step = self.scoped(&state.parts, trips, |this| this.next_state(&state).text);
        self.variables = outer;
        step
    }

    /// A loop that pushes cells on to an array and pops them off it, with a scalar beside it.
    pub(super) fn growth(&mut self, element: Element) -> Bundle {
        let mut cell = Form::scalar(element);
        if self.random.percent(25) {
            cell.shape.push(Length::fixed(self.random.between(1, 3)));
        }
        let trips = self.trip_count(cell.most_items() * 20);
        let first = self.random.between(1, 20);
        let (length, range) = (self.unknown_length(1, first + 2 * trips), self.state_range());
        let stack = self.parameter(&cell.spliced(0, 0, &[length]), range);
        let state =
            Bundle::of(vec![stack.clone(), self.parameter(&Form::scalar(Element::Int), Range::within_bits(20))]);
        let start = self.array_in(&cell.spliced(0, 0, &[Length::fixed(first)]), range);
        let body = self.scoped(&state.parts, trips, |this| {
            this.lengths.push(length);
            this.block(|this| {
                let item = this.array_in(&cell, range);
                let next = match this.random.below(8) {
                    0 | 1 => format!("{item} c_at {stack}"),
                    2 => format!("(1 d_rop {stack}) c_at {item}"),
                    3 => format!("(({length} > 1) * {}) d_rop {stack}", this.random.pick(&[1, -1])),
                    4 => format!("({stack} c_at {item}) c_at f_irst {stack}"),
                    5 => format!("({stack} a_mend ({length}, {item})) c_at {item}"),
                    _ => format!("{stack} c_at {item}"),
                };
                format!("({next}, {} + 1)", state.parts[1])
            })
        });
        let step = format!("{{ {state} -> {length} := t_ally {stack}; {body} }}");
        let mut result = state.like(format_args!("{} '{step} p_ower ({start}, {})", self.bounded(trips), self.small()));
        result.parts[0].form.shape[0] = self.unknown_length(length.least, length.most);
        result
    }
}
