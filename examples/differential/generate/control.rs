//! Blocks, closures, boxes, laziness, effects and traps.

use super::term::{Bundle, Element, Form, Range, Term};
use super::{Generator, Production};

pub const PRODUCTIONS: &[(usize, Production)] = &[
    (6, Generator::nested_block),
    (2, Generator::chosen_closure),
    (1, Generator::built_closure),
    (1, Generator::stateful_closure),
    (3, Generator::through_box),
    (3, Generator::lazy_choice),
    (2, Generator::discard),
    (3, Generator::printed),
    (2, Generator::rolled),
    (3, Generator::assignment),
    (2, Generator::trapped),
    (1, Generator::signalled),
];

impl Generator {
    /// The statements of a lambda. `result` makes the result of each guard, and the last.
    pub(super) fn block(&mut self, mut result: impl FnMut(&mut Self) -> String) -> String {
        let mut statements = Vec::new();
        while self.fuel > 0 && self.random.percent(35) {
            self.fuel -= 1;
            statements.push(match self.random.below(12) {
                0..4 => format!("{} ? {}", self.condition(), result(self)),
                4 => self.define(false),
                _ => self.binding(),
            });
        }
        let last = result(self);
        statements.push(if self.dares() { format!("{} ? {last}", self.condition()) } else { last });
        statements.join("; ")
    }

    /// A block with results of this form, which use only the lengths named before it. Its text has no brackets.
    pub(super) fn body(&mut self, goal: &Form, parameters: &[Term]) -> Term {
        let mut ranges = Vec::new();
        let text = self.block(|this| {
            let result = this.array_using(goal, parameters);
            ranges.push(result.range);
            result.text
        });
        goal.token(ranges.into_iter().reduce(Range::union).unwrap_or(Range::ALL), text)
    }

    /// An expression that is likely to depend on each of `inputs`, so that a wrong input shows.
    pub(super) fn array_using(&mut self, goal: &Form, inputs: &[Term]) -> Term {
        let mut result = self.array(goal);
        for input in inputs {
            let mut words = result.text.split(|character: char| !character.is_ascii_alphanumeric());
            if goal.element != Element::Char && !words.any(|word| word == input.text) && self.random.percent(75) {
                let form = if input.form.rank() == 0 { goal.shaped(&[]) } else { goal.clone() };
                let input = self.adapt(input.clone(), &form);
                result = self.combine(input, result);
            }
        }
        result
    }

    fn condition(&mut self) -> Term {
        self.ints(&[], Range::MASK)
    }

    fn nested_block(&mut self, goal: &Form) -> Option<Term> {
        let form = self.any_form();
        let argument = self.array(&form);
        let (function, range) = self.lambda(&[(&argument, &form.shape)], goal, 1);
        Some(goal.term(range, format_args!("{function} {argument}")))
    }

    /// A call of a function value that is picked at run time.
    fn chosen_closure(&mut self, goal: &Form) -> Option<Term> {
        let argument = self.array(goal);
        let [(one, first), (other, second)] = [(); 2].map(|()| self.lambda(&[(&argument, &goal.shape)], goal, 1));
        let text = format!("({{ @ -> {} ? '{one}; '{other} }} @)_ {argument}", self.condition());
        Some(goal.term(first.union(second), text))
    }

    /// A function that a loop wraps in more and more closures.
    fn built_closure(&mut self, goal: &Form) -> Option<Term> {
        let range = self.state_range();
        let (argument, state) = (self.array_in(goal, range), Bundle::from(self.parameter(goal, range)));
        let (trips, inner) = (self.trip_count(goal.most_items()).min(9), self.name("g_"));
        let step = self.scoped(&state.parts, trips, |this| this.next_state(&state));
        let built = format!("{} '{{ {inner} -> '{{ {state} -> {inner} {step} }} }} p_ower 'i_d", self.bounded(trips));
        Some(Self::final_state(&state).like(format_args!("({built})_ {argument}")).part(0))
    }

    /// A closure that outlives the call that made its mutable variable, and is then called twice.
    fn stateful_closure(&mut self, goal: &Form) -> Option<Term> {
        let range = self.state_range();
        let (first, state) = (self.array_in(goal, range), Bundle::from(goal.token(range, self.name("k") + "!")));
        let (next, step) = (self.name("g_"), self.scoped(&state.parts, 2, |this| this.next_state(&state)));
        let made = format!("{{ {state} -> '{{ @ -> {state} := {step} }} }} {first}");
        Some(Self::final_state(&state).like(format_args!("{{ @ -> {next} := {made}; {next} @; {next} @ }} @")).part(0))
    }

    fn through_box(&mut self, goal: &Form) -> Option<Term> {
        let content = self.array(goal);
        if self.random.percent(30) {
            return Some(goal.term(content.range, format_args!("d_isclose e_nclose {content}")));
        }
        let (other, position) = (self.array(goal), self.ints(&[], Range(1, 2)));
        let text = format!("d_isclose {position} s_elect (e_nclose {content}) c_at e_nclose {other}");
        Some(goal.term(content.range.union(other.range), text))
    }

    /// Makes code that leaves out many guards.
    fn recklessly<T>(&mut self, make: impl FnOnce(&mut Self) -> T) -> T {
        let daring = std::mem::replace(&mut self.daring, 300);
        let made = make(self);
        self.daring = daring;
        made
    }

    /// An argument that is evaluated once or never.
    fn lazy_choice(&mut self, goal: &Form) -> Option<Term> {
        let is_read = self.random.percent(75);
        let lazy = if is_read { self.array(goal) } else { self.recklessly(|this| this.array(goal)) };
        let wanted = if is_read { self.condition() } else { self.ints(&[], Range(0, 0)) };
        let (other, flag, parameter) = (self.array(goal), self.name("p"), self.parameter(goal, lazy.range));
        let read = self.scoped(std::slice::from_ref(&parameter), 1, |this| this.next_state(&parameter.clone().into()));
        let range = Self::final_state(&parameter.clone().into()).parts[0].range.union(other.range);
        Some(goal.term(range, format_args!("{wanted} {{ {flag} ~{parameter} -> {flag} ? {read}; {other} }} {lazy}")))
    }

    /// A value that is computed only for its errors and effects.
    fn discard(&mut self, goal: &Form) -> Option<Term> {
        let form = self.any_form();
        let (kept, dropped) = (self.array(goal), self.array(&form));
        let text = if self.random.percent(50) {
            format!("{kept} l_eft {dropped}")
        } else {
            format!("{dropped} r_ight {kept}")
        };
        Some(goal.term(kept.range, text))
    }

    fn printed(&mut self, goal: &Form) -> Option<Term> {
        let value = (self.has_effects && self.repeats * goal.most_items() < 2000).then(|| self.array(goal))?;
        Some(goal.term(value.range, format_args!("p_rint! {value}")))
    }

    fn rolled(&mut self, goal: &Form) -> Option<Term> {
        let range = Range(1, self.random.pick(&[2, 6, 200, 1 << 40]));
        let sides = (goal.element == Element::Int).then(|| self.array_in(goal, range))?;
        Some(goal.term(range, format_args!("r_oll! {sides}")))
    }

    fn assignment(&mut self, goal: &Form) -> Option<Term> {
        let variable = self.random.recent(self.mutables.iter()).filter(|variable| self.affords(&variable.form))?;
        let next = self.next_state(&variable.clone().into());
        Some(self.adapt(variable.form.term(Range::ALL, format_args!("{{ @ -> {variable} := {next} }} @")), goal))
    }

    pub(super) fn trapped(&mut self, goal: &Form) -> Option<Term> {
        if !self.has_effects || self.repeats > 20 {
            return None;
        }
        let (risky, fallback) = (self.recklessly(|this| this.array(goal)), self.leaf(goal));
        // The shape is checked inside the trap, because reckless code may get it wrong.
        let mut body = format!("'{{ @ -> {} r_equireShape {risky} }}", goal.shape_text());
        if self.random.percent(25) {
            body = format!("'{{ @ -> {body} []E_NSURE '{{ @ -> p_rint! {} }} }}", self.small());
        }
        let report = "p_rint! ([]E_CODE e, []E_WHERE e)";
        Some(goal.term(Range::ALL, format_args!("{body} []T_RAP '{{ e -> {report}; []R_ECOVER {fallback} }}")))
    }

    fn signalled(&mut self, goal: &Form) -> Option<Term> {
        let fails = if self.dares() { self.condition() } else { self.ints(&[], Range(0, 0)) };
        let value = self.array(goal);
        let raise = match self.random.below(3) {
            0 => format!("{} []W_ARN \"warned\" \"careful\"", self.leaf(goal)),
            _ => String::from("\"raised\" []S_IGNAL \"stop\""),
        };
        Some(goal.term(value.range, format_args!("{{ @ -> {fails} ? {raise}; {value} }} @")))
    }
}
