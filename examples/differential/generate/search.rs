//! Searching, ordering, and the functions whose results have lengths that depend on the data.

use super::term::{Element, Form, Length, Range, Term};
use super::{Generator, Production, along};

pub const PRODUCTIONS: &[(usize, Production)] = &[
    (3, Generator::order),
    (4, Generator::look_up),
    (1, Generator::matching),
    (1, Generator::encode),
    (8, Generator::filter_result),
];

impl Generator {
    /// An array in which items repeat, so that searches succeed.
    fn keys(&mut self, form: &Form) -> Term {
        let range = self.random.pick(&[Range(0, 5), Range(0, 5), Range(-300, 300), Range::ALL]);
        self.array_in(form, range)
    }

    fn order(&mut self, goal: &Form) -> Option<Term> {
        let axis = self.axis(goal)?;
        if goal.rank() == 1 && goal.element == Element::Int && self.random.percent(50) {
            let element = self.element();
            let keys = self.keys(&goal.of(element));
            return Some(goal.term(Range::new(1, goal.most_items()), format_args!("g_rade {keys}")));
        }
        let keys = self.keys(goal);
        Some(goal.term(keys.range, format_args!("s_ort{} {keys}", along(axis))))
    }

    fn look_up(&mut self, goal: &Form) -> Option<Term> {
        if goal.element != Element::Int {
            return None;
        }
        let (element, count) = (self.element(), self.length_beside(&Form::scalar(Element::Int)));
        let (table, sought) = (self.keys(&Form::new(element, &[count])), self.keys(&goal.of(element)));
        Some(match self.random.percent(50) {
            true => goal.term(Range::new(1, count.most + 1), format_args!("{table} i_ndexOf {sought}")),
            false => goal.term(Range::MASK, format_args!("{sought} m_ember? {table}")),
        })
    }

    fn matching(&mut self, goal: &Form) -> Option<Term> {
        if *goal != Form::scalar(Element::Int) {
            return None;
        }
        let form = self.any_form();
        let other = if self.random.percent(80) { form.clone() } else { self.form_of(form.element) };
        Some(goal.term(Range::MASK, format_args!("{} m_atch {}", self.array(&form), self.array(&other))))
    }

    fn encode(&mut self, goal: &Form) -> Option<Term> {
        let (digits, numbers) = goal.shape.split_first().filter(|_| goal.element == Element::Int && goal.rank() < 3)?;
        let (radixes, numbers) = (self.ints(&[*digits], Range(0, 11)), self.ints(numbers, Range::ALL));
        Some(goal.term(numbers.range.union(Range(0, 11)), format_args!("{radixes} e_ncode {numbers}")))
    }

    fn filter_result(&mut self, goal: &Form) -> Option<Term> {
        let filtered = self.filtered(goal.element);
        if goal.rank() > 0 || filtered.form.element == Element::Char {
            return Some(self.adapt(filtered, goal));
        }
        let scalar = goal.of(filtered.form.element);
        let summary = if self.random.percent(30) {
            goal.of(Element::Int).term(Range::new(0, filtered.form.most_items()), format_args!("t_ally {filtered}"))
        } else {
            let axes = if filtered.form.rank() == 1 { "" } else { "r_avel " };
            let items = self.fit(filtered, Range::within_bits(40));
            scalar.term(Range::within_bits(60), format_args!("'+ r_/ {axes}{items}"))
        };
        Some(self.convert(summary, goal.element))
    }

    /// An array whose first length is known only when it runs.
    pub(super) fn filtered(&mut self, element: Element) -> Term {
        let form = self.form_of(element);
        let form = if form.rank() == 0 { form.shaped(&[self.length_beside(&form)]) } else { form };
        let count = form.shape[0];
        let unknown = self.unknown_length(0, count.most);
        let (result, vector) = (form.spliced(0, 1, &[unknown]), Form::new(Element::Int, &[unknown]));
        match self.random.below(12) {
            0 | 1 => vector
                .term(Range::new(1, count.most.max(1)), format_args!("w_here {}", self.ints(&[count], Range::MASK))),
            2 => {
                let last = self.bounded(count.most);
                vector.term(
                    Range::new(0, count.most),
                    format_args!("{} {last}", self.random.pick(&["r_ange", "o_ffsets"])),
                )
            }
            3 => {
                let keys = self.keys(&form);
                result.term(keys.range, format_args!("u_nique {keys}"))
            }
            4 | 5 => {
                let (dropped, source) =
                    (self.ints(&[], Range::new(-count.most - 1, count.most + 1)), self.array(&form));
                result.term(source.range, format_args!("{dropped} d_rop {source}"))
            }
            6 => {
                let (keys, source) = (self.ints(&[count], Range(0, 2)), self.array(&form.shaped(&[count])));
                vector.term(
                    Range::new(0, count.most),
                    format_args!("'{{ t_ally d_isclose _r }} e_ach {keys} p_artition {source}"),
                )
            }
            choice => {
                let most = if choice == 7 { 3 } else { 1 };
                let (counts, source) = (self.bounded_array(&[count], most), self.array(&form));
                let result = form.spliced(0, 1, &[Length { most: most * count.most, ..unknown }]);
                result.term(source.range, format_args!("{counts} r_eplicate {source}"))
            }
        }
    }
}
