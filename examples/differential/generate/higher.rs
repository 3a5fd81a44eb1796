//! Functions that call a function on items or cells, and the ways of combining functions.

use super::term::{Element, Form, Length, Range, Term, joined};
use super::{Generator, Production};

pub const PRODUCTIONS: &[(usize, Production)] = &[
    (6, Generator::each),
    (2, Generator::each_pair),
    (10, Generator::table),
    (4, Generator::on_cells),
    (2, Generator::train),
    (2, Generator::composition),
    (2, Generator::swapped),
    (1, Generator::joined_boxes),
];

impl Generator {
    /// A lambda that is given items or cells of `arguments`, `calls` times, and the range of its results.
    pub(super) fn lambda(&mut self, arguments: &[(&Term, &[Length])], result: &Form, calls: i64) -> (String, Range) {
        let parameter =
            |(argument, shape): &(&Term, &[Length])| self.parameter(&argument.form.shaped(shape), argument.range);
        let parameters: Vec<Term> = arguments.iter().map(parameter).collect();
        let body = self.scoped(&parameters, calls, |this| this.body(result, &parameters));
        (format!("{{ {} -> {body} }}", joined(&parameters, " ")), body.range)
    }

    /// An array of any element type.
    fn items(&mut self, shape: &[Length], like: Element) -> Term {
        let element = if self.random.percent(65) { like } else { self.element() };
        self.array(&Form::new(element, shape))
    }

    fn each(&mut self, goal: &Form) -> Option<Term> {
        let items = self.items(&goal.shape, goal.element);
        let (function, range) = self.lambda(&[(&items, &[])], &goal.shaped(&[]), goal.most_items());
        Some(goal.term(range, format_args!("'{function} e_ach {items}")))
    }

    fn each_pair(&mut self, goal: &Form) -> Option<Term> {
        let right_shape = if self.random.percent(75) { &goal.shape[..] } else { &[] };
        let (x, y) = (self.items(&goal.shape, goal.element), self.items(right_shape, goal.element));
        let (function, range) = self.lambda(&[(&x, &[]), (&y, &[])], &goal.shaped(&[]), goal.most_items());
        Some(goal.term(range, format_args!("{x} '{function} e_ach {y}")))
    }

    fn table(&mut self, goal: &Form) -> Option<Term> {
        self.axis(goal)?;
        let split = if goal.rank() > 1 { 1 + self.random.below(goal.rank() - 1) } else { self.random.below(2) };
        let (left, right) = goal.shape.split_at(split);
        let [x, y] = [left, right].map(|shape| self.array(&goal.shaped(shape)));
        let (function, [x, y], range) = match (goal.element, self.random.below(10)) {
            (_, 0) => (String::from("l_eft"), [x.clone(), y], x.range),
            (_, 1) => (String::from("r_ight"), [x, y.clone()], y.range),
            (Element::Int, 2) => (self.random.pick(&["=", "<", ">="]).to_owned(), [x, y], Range::MASK),
            (Element::Int, 3) => {
                let (range, divisors) = (x.range.union(Range(0, 300)), self.fit(y, Range(1, 300)));
                (self.random.pick(&["m_od", "d_iv"]).to_owned(), [x, divisors], range)
            }
            (Element::Int | Element::Float, 2..7) => {
                let (name, sides, range) = self.operation([x, y]);
                (name.to_owned(), sides, range)
            }
            _ => {
                let (function, range) = self.lambda(&[(&x, &[]), (&y, &[])], &goal.shaped(&[]), goal.most_items());
                (function, [x, y], range)
            }
        };
        Some(goal.term(range, format_args!("{x} '{function} t_able {y}")))
    }

    /// A function of each cell, by `r_ank` or through boxes.
    fn on_cells(&mut self, goal: &Form) -> Option<Term> {
        let (frame, result) = goal.shape.split_at(self.axis(goal)? + 1);
        let frame = goal.shaped(frame);
        // With no calls, the result lacks the axes of a cell.
        if frame.may_be_empty() && !self.dares() {
            return None;
        }
        let by_rank = self.random.percent(60);
        let cell = match self.random.percent(50) {
            _ if !by_rank => Vec::new(),
            true => result.to_vec(),
            false => vec![self.length_beside(&frame)],
        };
        let cells = self.items(&[&frame.shape[..], &cell].concat(), goal.element);
        let (function, range) = self.lambda(&[(&cells, &cell)], &goal.shaped(result), frame.most_items());
        Some(match by_rank {
            true => goal.term(range, format_args!("{} '{function} r_ank {cells}", cell.len())),
            false => goal.term(range, format_args!("m_ix '{function} m_ap {cells}")),
        })
    }

    fn train(&mut self, goal: &Form) -> Option<Term> {
        let argument = self.items(&goal.shape, goal.element);
        let [(f, left), (h, right)] = [(); 2].map(|()| self.lambda(&[(&argument, &goal.shape)], goal, 1));
        let middles: &[&str] =
            if goal.element == Element::Char { &["l_eft", "r_ight"] } else { &["m_ax", "m_in", "l_eft"] };
        Some(goal.term(left.union(right), format_args!("[{f} {} {h}] {argument}", self.random.pick(middles))))
    }

    fn composition(&mut self, goal: &Form) -> Option<Term> {
        let (argument, middle) = (self.items(&goal.shape, goal.element), self.any_form());
        let (inner, range) = self.lambda(&[(&argument, &goal.shape)], &middle, 1);
        let (outer, range) = self.lambda(&[(&middle.token(range, ""), &middle.shape)], goal, 1);
        let text = match self.random.below(3) {
            0 => format!("'{outer} '{inner} c_ompose {argument}"),
            1 => format!("[{outer} {inner}] {argument}"),
            _ => format!("'{inner} '{outer} {} {argument}", self.bird("B_")),
        };
        Some(goal.term(range, text))
    }

    fn swapped(&mut self, goal: &Form) -> Option<Term> {
        let other = self.any_form();
        let (x, y) = (self.items(&goal.shape, goal.element), self.array(&other));
        let (function, range) = self.lambda(&[(&y, &other.shape), (&x, &goal.shape)], goal, 1);
        let swap = if self.random.percent(50) { self.bird("C_") } else { String::from("s_wap") };
        Some(goal.term(range, format_args!("{x} '{function} {swap} {y}")))
    }

    fn bird(&mut self, name: &str) -> String {
        self.uses_combinators = true;
        format!("c:{name}")
    }

    /// Boxed vectors, joined by a reduction.
    fn joined_boxes(&mut self, goal: &Form) -> Option<Term> {
        let keys = self.with_axis(&Form::scalar(Element::Int), 0).filter(|keys| keys.most_items() < 300)?;
        let (keys, piece) = (self.array(&keys), self.length_beside(&keys));
        let (function, range) = self.lambda(&[(&keys, &[])], &goal.shaped(&[piece]), keys.form.most_items());
        let whole = goal.shaped(&[self.unknown_length(piece.least, piece.most * keys.form.most_items())]);
        let join = "'{ e_nclose (d_isclose _l) c_at d_isclose _r } r_/";
        Some(self.adapt(whole.term(range, format_args!("d_isclose {join} '{function} m_ap {keys}")), goal))
    }
}
