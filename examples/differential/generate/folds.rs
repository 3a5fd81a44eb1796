//! Reductions, scans, windows and inner products.

use super::term::{Element, Form, Length, Range, Term};
use super::{Generator, MAX_RANK, Production, along};

pub const PRODUCTIONS: &[(usize, Production)] = &[
    (12, Generator::reduce),
    (2, Generator::reduce_two_axes),
    (3, Generator::neighbourhood),
    (1, Generator::stencil),
    (3, Generator::scan),
    (3, Generator::windows),
    (4, Generator::inner_product),
    (1, Generator::decode),
];

/// An operand for a reduction.
struct Fold {
    function: String,
    /// Cut down to what cannot overflow.
    cells: Term,
    range: Range,
}

impl Generator {
    /// A way to fold `count` cells of the form `cell`, taken from `cells`, `folds` times over.
    fn fold(&mut self, cells: Term, cell: &Form, count: Length, folds: i64) -> Option<Fold> {
        let needs_identity = count.least == 0 && !self.dares();
        let calls = folds * count.most;
        let is_int = cell.element == Element::Int;
        let (function, bounds) = match (cell.element, self.random.below(20)) {
            (_, 0..3) if !needs_identity && self.room(calls * cell.most_items()) > 0 => {
                let range = self.state_range();
                let parameters = [self.parameter(cell, range), self.parameter(cell, range)];
                let step = |this: &mut Self| {
                    let result = this.array_using(cell, &parameters);
                    this.fit(result, range).text
                };
                let body = self.scoped(&parameters, calls, |this| this.block(step));
                let cells = self.fit(cells, range);
                return Some(Fold {
                    function: format!("'{{ {} {} -> {body} }}", parameters[0], parameters[1]),
                    cells,
                    range,
                });
            }
            (Element::Char, _) if needs_identity => return None,
            (Element::Char, _) => (self.random.pick(&["l_eft", "r_ight"]), Range::ALL),
            (_, 3..7) if !needs_identity => (self.random.pick(&["m_ax", "m_in"]), Range::ALL),
            (_, 7..10) if is_int => (self.random.pick(&["&", "|", "|", "=", "!="]), Range::MASK),
            (_, 10) => ("*", if count.most < 20 { Range(-8, 8) } else { Range(-1, 1) }),
            (_, choice) => {
                let bound = Range::ALL.1 / i128::from(count.most.max(1));
                (if choice == 11 { "-" } else { "+" }, Range(-bound, bound))
            }
        };
        let cells = self.fit(cells, bounds);
        let total = cells.range.corners(Range::new(0, count.most), |item, count| item * count);
        let range = match function {
            "+" => total,
            "-" => total.mirrored(),
            "*" => Range::within_bits(58),
            _ => cells.range.union(Range::MASK),
        };
        Some(Fold { function: format!("'{function}"), cells, range })
    }

    fn reduce(&mut self, goal: &Form) -> Option<Term> {
        let (axis, count) = (self.random.below(goal.rank() + 1), self.length_beside(goal));
        let form = Some(goal.spliced(axis, 0, &[count])).filter(|form| form.rank() <= MAX_RANK)?;
        let cells = self.array(&form);
        let Fold { function, cells, range } = self.fold(cells, goal, count, 1)?;
        Some(goal.term(range, format_args!("{function} r_/{} {cells}", along(axis))))
    }

    fn reduce_two_axes(&mut self, goal: &Form) -> Option<Term> {
        let first = self.random.below(goal.rank() + 1);
        let form = self.with_axis(goal, first).filter(|_| goal.element != Element::Char)?;
        let second = first + 1 + self.random.below(goal.rank() - first + 1);
        let form = self.with_axis(&form, second)?;
        let cells = self.array_in(&form, Range::within_bits(40));
        let mut axes = [first + 1, second + 1];
        axes.rotate_left(self.random.below(2));
        let range = cells.range.corners(Range::new(0, form.most_items()), |item, count| item * count);
        let function = self.random.pick(&["+", "+", "m_ax"]);
        Some(goal.term(range, format_args!("'{function} r_/_{}{} {cells}", axes[0], axes[1])))
    }

    /// A reduction over rotated copies, as cellular automata and filters are written.
    fn neighbourhood(&mut self, goal: &Form) -> Option<Term> {
        let axis = self.axis(goal).filter(|_| goal.element != Element::Char && goal.rank() < 3)?;
        let source = self.array_in(goal, Range::within_bits(58));
        let amounts = self.random.pick(&["-1 0 1", "-1 0 1", "-1 1", "0 1 2", "-2 5"]);
        let (folded, turned) =
            if goal.rank() == 2 && self.random.percent(60) { ("_12", String::from("_12")) } else { ("", along(axis)) };
        let function = self.random.pick(&["+", "+", "+", "m_ax", "m_in"]);
        let range = source.range.corners(Range(1, 9), |item, count| item * count);
        Some(goal.term(range, format_args!("'{function} r_/{folded} {amounts} o_-{turned} {source}")))
    }

    /// Sums of neighbours on a stored grid that has enough rows for several to be made together.
    fn stencil(&mut self, goal: &Form) -> Option<Term> {
        let shape = [self.random.between(8, 14), self.random.between(120, 135)].map(Length::fixed);
        let grid = Some(goal.shaped(&shape)).filter(|grid| grid.element != Element::Char && self.affords(grid))?;
        let bits = self.random.pick(&[1, 3, 10, 20, 45]);
        let source = self.array_in(&grid, Range::within_bits(bits));
        let range = source.range.corners(Range(1, 1 << 14), |item, count| item * count);
        let sums = format!("'+ r_/ 2 '{{ '+ r_/_12 -1 0 1 o_-_12 _r }} p_ower {source}");
        Some(self.adapt(grid.shaped(&shape[1..]).term(range, sums), goal))
    }

    fn scan(&mut self, goal: &Form) -> Option<Term> {
        let axis = self.axis(goal)?;
        let count = goal.shape[axis];
        let cells = self.array(goal);
        let Fold { function, cells, range } = self.fold(cells, &goal.spliced(axis, 1, &[]), count, count.most)?;
        // Each prefix is folded afresh, unless the function lets a scan run on.
        let refolded = match (&*function, goal.element) {
            ("'m_ax" | "'m_in" | "'&" | "'|", _) | ("'+", Element::Int) => 1,
            ("'+", _) => count.most.min(1024) / 256,
            _ => count.most,
        };
        (self.room(refolded * goal.most_items() / 8) > 0)
            .then(|| goal.term(range, format_args!("{function} s_\\{} {cells}", along(axis))))
    }

    fn windows(&mut self, goal: &Form) -> Option<Term> {
        let axis = self.axis(goal)?;
        let (results, width) = (goal.shape[axis], self.random.pick(&[1, 2, 2, 3, 3, 5, 0]));
        let count = Some(results.plus(width - 1)).filter(|count| count.least >= 0)?;
        let cells = self.array(&goal.spliced(axis, 1, &[count]));
        let Fold { function, cells, range } =
            self.fold(cells, &goal.spliced(axis, 1, &[]), Length::fixed(width), results.most)?;
        let width = width * self.random.pick(&[1, 1, -1]);
        Some(goal.term(range, format_args!("{width} {function} n_wise{} {cells}", along(axis))))
    }

    fn inner_product(&mut self, goal: &Form) -> Option<Term> {
        let split = if goal.rank() == 2 && self.random.percent(80) { 1 } else { self.random.below(goal.rank() + 1) };
        let shared = self.length_beside(goal);
        let left = goal.spliced(split, goal.rank() - split, &[shared]);
        let right = goal.spliced(0, split, &[shared]);
        if goal.element == Element::Char || left.rank().max(right.rank()) > MAX_RANK {
            return None;
        }
        let bounds = Range::within_bits(self.random.pick(&[7, 15, 21]));
        let (x, y) = (self.array_in(&left, bounds), self.array_in(&right, bounds));
        let functions = match self.random.below(10) {
            0 if shared.least > 0 => self.random.pick(&["'m_in '+", "'m_ax '*", "'{ _l + _r } 'm_in"]),
            1 if goal.element == Element::Int => self.random.pick(&["'+ '=", "'& '<=", "'| '>"]),
            2 => self.random.pick(&["'- '*", "'+ '{ a_bs _l - _r }"]),
            _ => "'+ '*",
        };
        let largest =
            ((x.range.mirrored().1 + 1) * (y.range.mirrored().1 + 1)).min(Range::ALL.1) * i128::from(shared.most + 1);
        Some(goal.term(Range(0, largest).mirrored(), format_args!("{x} {functions} i_nner {y}")))
    }

    fn decode(&mut self, goal: &Form) -> Option<Term> {
        if goal.element == Element::Char || goal.rank() > 1 {
            return None;
        }
        let count = Length::fixed(self.random.between(0, 5));
        let radix_shape = if self.random.percent(60) { Vec::new() } else { vec![count] };
        let radixes = self.array_in(&goal.shaped(&radix_shape), Range(-16, 16));
        let digits = self.array_in(&goal.spliced(0, 0, &[count]), Range::within_bits(15));
        Some(goal.term(Range::within_bits(33), format_args!("{radixes} d_ecode {digits}")))
    }
}
