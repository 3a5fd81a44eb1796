//! Functions that move items about.

use super::term::{Element, Form, Length, Range, Term, joined};
use super::{Generator, Production, along};

pub const PRODUCTIONS: &[(usize, Production)] = &[
    (4, Generator::reshape),
    (2, Generator::ravel),
    (3, Generator::reverse),
    (7, Generator::rotate),
    (2, Generator::rotations),
    (4, Generator::transpose),
    (5, Generator::take),
    (5, Generator::drop),
    (8, Generator::catenate),
    (8, Generator::select),
    (2, Generator::first),
    (4, Generator::amend),
    (1, Generator::stretch),
    (2, Generator::measure),
];

impl Generator {
    pub(super) fn axis(&mut self, form: &Form) -> Option<usize> {
        (form.rank() > 0).then(|| self.random.below(form.rank()))
    }

    /// The goal with one more axis, which has a position unless the program dares.
    pub(super) fn with_axis(&mut self, goal: &Form, axis: usize) -> Option<Form> {
        let length = self.length_beside(goal);
        let form = goal.spliced(axis, 0, &[length]);
        ((length.least > 0 || self.dares()) && self.affords(&form)).then_some(form)
    }

    fn reshape(&mut self, goal: &Form) -> Option<Term> {
        let form = match self.random.below(3) {
            0 => goal.shaped(&goal.shape[self.random.below(goal.rank() + 1)..]),
            1 => goal.shaped(&goal.shape.iter().rev().copied().collect::<Vec<_>>()),
            _ => self.form_of(goal.element),
        };
        let source = self.array(&form);
        Some(self.adapt(source, goal))
    }

    fn ravel(&mut self, goal: &Form) -> Option<Term> {
        let [length] = goal.shape[..] else { return None };
        let count = length.constant()?;
        let rows = (2..12).map(|_| self.random.between(2, 8)).find(|rows| count % rows == 0).unwrap_or(1);
        let mut shape = [rows, count / rows].map(Length::fixed);
        shape.rotate_left(self.random.below(2));
        let source = self.array(&goal.shaped(&shape));
        Some(goal.term(source.range, format_args!("r_avel{} {source}", along(self.random.below(2)))))
    }

    fn reverse(&mut self, goal: &Form) -> Option<Term> {
        let axis = self.axis(goal)?;
        let source = self.array(goal);
        Some(goal.term(source.range, format_args!("r_ev{} {source}", along(axis))))
    }

    fn rotate(&mut self, goal: &Form) -> Option<Term> {
        let axis = self.axis(goal)?;
        let amount = match self.random.below(4) {
            0 => self.ints(&[], Range::ALL).text,
            1 => self.int().to_string(),
            _ => self.random.pick(&[1, -1, 1, -1, 2, -3]).to_string(),
        };
        let axes = if goal.rank() > 1 && self.random.percent(15) { String::from("_21") } else { along(axis) };
        let source = self.array(goal);
        Some(goal.term(source.range, format_args!("{amount} o_-{axes} {source}")))
    }

    /// One rotated copy for each of a vector of amounts.
    fn rotations(&mut self, goal: &Form) -> Option<Term> {
        let (copies, rest) = goal.shape.split_first()?;
        let axis = self.axis(&goal.shaped(rest))?;
        let (amounts, source) = (self.ints(&[*copies], Range::ALL), self.array(&goal.shaped(rest)));
        Some(goal.term(source.range, format_args!("{amounts} o_-{} {source}", along(axis))))
    }

    fn transpose(&mut self, goal: &Form) -> Option<Term> {
        let mut order: Vec<usize> = (0..Some(goal.rank()).filter(|&rank| rank > 1)?).collect();
        let first = self.random.below(goal.rank());
        let second = (first + 1) % goal.rank();
        let function = match self.random.below(4) {
            0 => {
                order.swap(first, second);
                format!("o_\\_{}{}", first + 1, second + 1)
            }
            1 => {
                order.rotate_left(first);
                format!("{} t_ranspose", joined(order.iter().map(|axis| axis + 1), " "))
            }
            _ => {
                order.reverse();
                String::from("o_\\")
            }
        };
        let source = self.array(&goal.shaped(&order.iter().map(|&axis| goal.shape[axis]).collect::<Vec<_>>()));
        Some(goal.term(source.range, format_args!("{function} {source}")))
    }

    fn take(&mut self, goal: &Form) -> Option<Term> {
        let axis = self.axis(goal)?;
        let wanted = goal.shape[axis];
        let held = match self.random.below(3) {
            0 => self.length_beside(&goal.spliced(axis, 1, &[])),
            1 => wanted.plus(-self.random.between(0, wanted.least.min(3))),
            _ => wanted.plus(self.random.between(0, 4)),
        };
        if held.least == 0 && !self.dares() {
            return None;
        }
        let source = self.array(&goal.spliced(axis, 1, &[held]));
        let count = if self.random.percent(35) { format!("(n_eg {wanted})") } else { wanted.to_string() };
        Some(goal.term(source.range.union(Range(0, 0)), format_args!("{count} t_ake{} {source}", along(axis))))
    }

    fn drop(&mut self, goal: &Form) -> Option<Term> {
        let axis = self.axis(goal)?;
        let count = self.random.pick(&[0, 1, 1, 1, 2, 3]);
        let form = goal.spliced(axis, 1, &[goal.shape[axis].plus(count)]);
        let source = match goal.element {
            // Only the first item fails, and it is dropped.
            Element::Int if goal.rank() == 1 && self.dares() => {
                form.term(Range(0, 99), format_args!("99 d_iv o_ffsets {}", form.shape[0]))
            }
            _ => self.array(&form),
        };
        let count = count * self.random.pick(&[1, 1, -1]);
        Some(goal.term(source.range, format_args!("{count} d_rop{} {source}", along(axis))))
    }

    fn catenate(&mut self, goal: &Form) -> Option<Term> {
        let axis = self.axis(goal)?;
        let whole = goal.shape[axis];
        let split = if self.random.percent(55) { whole.least.min(1) } else { self.random.between(0, whole.least) };
        let short = match (split, self.random.below(3)) {
            (1, 0) => goal.shaped(&[]),
            (1, 1) => goal.spliced(axis, 1, &[]),
            _ => goal.spliced(axis, 1, &[Length::fixed(split)]),
        };
        let mut sides = [self.array(&short), self.array(&goal.spliced(axis, 1, &[whole.plus(-split)]))];
        sides.rotate_left(self.random.below(2));
        let [x, y] = sides;
        Some(goal.term(x.range.union(y.range), format_args!("{x} c_at{} {y}", along(axis))))
    }

    /// Positions on an axis of this length.
    pub(super) fn positions(&mut self, shape: &[Length], length: Length) -> Term {
        if length.symbol.is_none() {
            return self.ints(shape, Range::new(1, length.least.max(1)));
        }
        let any = self.ints(shape, Range::ALL);
        any.form.term(Range::new(1, length.most), format_args!("1 + {any} m_od {length}"))
    }

    fn select(&mut self, goal: &Form) -> Option<Term> {
        let axis = if self.random.percent(60) { 0 } else { self.random.below(goal.rank() + 1) };
        // Under a subscript the result may lose one axis, but not gain any.
        let most = if axis == 0 { goal.rank() } else { (goal.rank() - axis).min(1) };
        let index_rank = self.random.below(most + 1).max(self.random.below(most + 1));
        let form = self.with_axis(&goal.spliced(axis, index_rank, &[]), axis)?;
        let positions = self.positions(&goal.shape[axis..axis + index_rank], form.shape[axis]);
        let source = self.array(&form);
        Some(goal.term(source.range, format_args!("{positions} s_elect{} {source}", along(axis))))
    }

    fn first(&mut self, goal: &Form) -> Option<Term> {
        let axis = self.random.below(goal.rank() + 1);
        let form = self.with_axis(goal, axis)?;
        let source = self.array(&form);
        Some(goal.term(source.range, format_args!("f_irst{} {source}", along(axis))))
    }

    fn amend(&mut self, goal: &Form) -> Option<Term> {
        self.axis(goal)?;
        let target = self.array(goal);
        self.amended(&target)
    }

    pub(super) fn amended(&mut self, target: &Term) -> Option<Term> {
        let form = &target.form;
        let axis = self.axis(form).filter(|&axis| form.shape[axis].least > 0 || self.dares())?;
        let cell = form.spliced(axis, 1, &[]);
        let places = if self.random.percent(60) { Vec::new() } else { vec![self.length_beside(&cell)] };
        let positions = self.positions(&places, form.shape[axis]);
        let cells = if self.random.percent(70) { cell.spliced(0, 0, &places) } else { cell };
        let values = self.array(&cells);
        let text = format!("{target} a_mend{} ({positions}, {values})", along(axis));
        Some(form.term(target.range.union(values.range), text))
    }

    /// Each cell repeated the same number of times.
    fn stretch(&mut self, goal: &Form) -> Option<Term> {
        let axis = self.axis(goal)?;
        let times = self.random.between(1, 3);
        let cells = goal.shape[axis].constant().filter(|length| length % times == 0)? / times;
        let source = self.array(&goal.spliced(axis, 1, &[Length::fixed(cells)]));
        Some(goal.term(source.range, format_args!("{times} r_eplicate{} {source}", along(axis))))
    }

    /// Only the shape of the argument is used, but its errors and effects count.
    fn measure(&mut self, goal: &Form) -> Option<Term> {
        if self.random.percent(25) {
            let source = self.array(goal);
            return Some(goal.term(source.range, format_args!("{} r_equireShape {source}", goal.shape_text())));
        }
        if goal.element != Element::Int || goal.rank() > 1 {
            return None;
        }
        let form = self.any_form();
        let source = self.array(&form);
        let sizes = Range::new(0, form.most_items());
        if goal.rank() == 0 {
            return Some(goal.term(sizes, format_args!("t_ally {source}")));
        }
        let shape = goal.shaped(&[Length::fixed(form.rank() as i64)]).term(sizes, format_args!("s_hape {source}"));
        Some(self.adapt(shape, goal))
    }
}
