//! Functions that apply item by item.

use super::term::{Element, Form, Range, Term};
use super::{Generator, Production};

pub const PRODUCTIONS: &[(usize, Production)] = &[
    (16, Generator::arithmetic),
    (7, Generator::division),
    (2, Generator::sign),
    (2, Generator::exponentiation),
    (6, Generator::comparison),
    (3, Generator::logic),
    (3, Generator::blend),
    (4, Generator::mathematics),
    (3, Generator::conversion),
];

const DIVISORS: [i64; 20] =
    [1, 2, 2, 3, 3, 4, 5, 7, 8, 10, 16, 100, 128, 255, 256, 1000, 65_536, 65_537, 1 << 31, 1_000_000_007];
const MATHEMATICS: [&str; 8] = ["e_xp", "s_in", "c_os", "a_tan", "t_anh", "e_xpm1", "e_rf", "e_rfc"];

impl Generator {
    /// The forms of two arguments, one of which may be a scalar.
    fn sides(&mut self, goal: &Form) -> [Form; 2] {
        let scalar = goal.shaped(&[]);
        match self.random.below(5) {
            0 => [scalar, goal.clone()],
            1 => [goal.clone(), scalar],
            _ => [goal.clone(), goal.clone()],
        }
    }

    fn operands(&mut self, goal: &Form) -> [Term; 2] {
        self.sides(goal).map(|form| self.array(&form))
    }

    /// A built-in of two numbers, with its arguments cut down if it could overflow on them.
    pub(super) fn operation(&mut self, mut sides: [Term; 2]) -> (&'static str, [Term; 2], Range) {
        let name = self.random.pick(&["+", "+", "+", "-", "-", "*", "*", "m_ax", "m_in"]);
        let range = |[x, y]: &[Term; 2]| {
            x.range.corners(y.range, |x, y| match name {
                "+" => x + y,
                "-" => x - y,
                "*" => x * y,
                "m_ax" => x.max(y),
                _ => x.min(y),
            })
        };
        if !Range::ALL.contains(range(&sides)) {
            let safe = Range::within_bits(if name == "*" { self.random.pick(&[7, 15, 31]) } else { 61 });
            sides = sides.map(|side| self.fit(side, safe));
        }
        let range = if sides[0].form.element == Element::Int { range(&sides) } else { Range::MASK };
        (name, sides, range)
    }

    fn arithmetic(&mut self, goal: &Form) -> Option<Term> {
        if goal.element == Element::Char {
            return None;
        }
        let [x, y] = self.operands(goal);
        Some(self.combine(x, y))
    }

    pub(super) fn combine(&mut self, x: Term, y: Term) -> Term {
        let (name, [x, y], range) = self.operation([x, y]);
        let form = if x.form.rank() == 0 { &y.form } else { &x.form };
        form.term(range, format_args!("{x} {name} {y}"))
    }

    /// A constant, a scalar that is the same for all items, or an array; any of them may be negative.
    fn divisor(&mut self, form: &Form) -> Term {
        let bound = self.random.pick(&DIVISORS);
        let positive = match form.rank() {
            0 if self.random.percent(55) => form.token(Range::new(bound, bound), bound),
            _ if self.random.percent(12) => {
                let exponent = self.array_in(form, Range(0, 20));
                form.term(Range(1, 1 << 20), format_args!("2 ^ {exponent}"))
            }
            _ => self.array_in(form, Range::new(1, bound.max(3))),
        };
        let Range(low, high) = positive.range;
        match self.random.below(12) {
            0 | 1 => form.term(Range(-high, -low), format_args!("n_eg {positive}")),
            2 => {
                let mask = self.array_in(form, Range::MASK);
                form.term(positive.range.mirrored(), format_args!("{positive} * 1 - 2 * {mask}"))
            }
            _ => positive,
        }
    }

    fn division(&mut self, goal: &Form) -> Option<Term> {
        let [left, right] = if self.random.percent(50) { [goal.clone(), goal.shaped(&[])] } else { self.sides(goal) };
        match goal.element {
            Element::Char => None,
            Element::Float if self.random.percent(30) => {
                let (x, y) = (self.array(&left.of(Element::Int)), self.divisor(&right.of(Element::Int)));
                Some(goal.term(Range::MASK, format_args!("{x} / {y}")))
            }
            Element::Float => {
                let (x, y) = (self.array(&left), self.array(&right));
                Some(goal.term(Range::MASK, format_args!("{x} / {}{y}", self.guard("0.25 + a_bs "))))
            }
            Element::Int => {
                let (x, y) = (self.array(&left), self.divisor(&right));
                Some(match self.random.percent(50) {
                    true if y.range.0 > 0 => goal.term(x.range.union(Range(0, 0)), format_args!("{x} d_iv {y}")),
                    true => goal.term(x.range.mirrored(), format_args!("{x} d_iv {y}")),
                    false => {
                        goal.term(Range((y.range.0 + 1).min(0), (y.range.1 - 1).max(0)), format_args!("{x} m_od {y}"))
                    }
                })
            }
        }
    }

    /// Text that keeps an argument in a function's domain, unless the program dares.
    fn guard(&mut self, text: &'static str) -> &'static str {
        if self.dares() { "" } else { text }
    }

    fn sign(&mut self, goal: &Form) -> Option<Term> {
        if goal.element == Element::Char {
            return None;
        }
        let x = self.array_in(goal, Range(-Range::ALL.1, Range::ALL.1));
        Some(match self.random.percent(50) {
            true => goal.term(Range(-x.range.1, -x.range.0), format_args!("n_eg {x}")),
            false => goal.term(Range(0, x.range.mirrored().1), format_args!("a_bs {x}")),
        })
    }

    fn exponentiation(&mut self, goal: &Form) -> Option<Term> {
        let [left, right] = self.sides(goal);
        let (range, text) = match (goal.element, self.random.below(3)) {
            (Element::Char, _) => return None,
            (_, 0) => {
                let x = self.array_in(goal, Range::within_bits(31));
                (Range(0, x.range.mirrored().1.pow(2)), format!("{x} ^ 2"))
            }
            (Element::Int, 1) => {
                let bits = self.random.pick(&[6, 7, 14, 15, 30, 31, 62]);
                (Range(1, 1 << bits), format!("2 ^ {}", self.array_in(goal, Range(0, bits))))
            }
            (Element::Int, _) => {
                let (x, y) = (self.array_in(&left, Range(-7, 7)), self.array_in(&right, Range(0, 11)));
                (Range::within_bits(31), format!("{x} ^ {y}"))
            }
            (Element::Float, 1) => (Range::MASK, format!("({}{}) ^ 0.5", self.guard("a_bs "), self.array(goal))),
            (Element::Float, _) => {
                (Range::MASK, format!("({}{}) ^ {}", self.guard("a_bs "), self.array(&left), self.array(&right)))
            }
        };
        Some(goal.term(range, text))
    }

    fn comparison(&mut self, goal: &Form) -> Option<Term> {
        if goal.element != Element::Int {
            return None;
        }
        let element = self.element();
        let mut sides = self.operands(&goal.of(element));
        if self.random.percent(30) {
            sides = sides.map(|side| self.fit(side, Range(0, 2)));
        }
        let tolerant = if element == Element::Float { "e_q~" } else { "=" };
        let name = self.random.pick(&["=", "!=", "<", ">", "<=", ">=", tolerant]);
        Some(goal.term(Range::MASK, format_args!("{} {name} {}", sides[0], sides[1])))
    }

    fn logic(&mut self, goal: &Form) -> Option<Term> {
        if goal.element != Element::Int {
            return None;
        }
        let text = match self.random.pick(&["&", "|", "n_ot"]) {
            "n_ot" => format!("n_ot {}", self.array_in(goal, Range::MASK)),
            name => {
                let [x, y] = self.sides(goal).map(|form| self.array_in(&form, Range::MASK));
                format!("{x} {name} {y}")
            }
        };
        Some(goal.term(Range::MASK, text))
    }

    /// A choice between two values, made by multiplying with a mask.
    fn blend(&mut self, goal: &Form) -> Option<Term> {
        if goal.element == Element::Char {
            return None;
        }
        let mask = self.ints(&goal.shape, Range::MASK);
        let [x, y] = self.operands(goal);
        let (name, cast) = (self.name("m"), if goal.element == Element::Float { "f_loat " } else { "" });
        let text = format!("{{ {name} -> ({x} * {cast}{name}) + {y} * {cast}1 - {name} }} {mask}");
        Some(goal.term(x.range.union(y.range), text))
    }

    fn mathematics(&mut self, goal: &Form) -> Option<Term> {
        if goal.element != Element::Float {
            return None;
        }
        let (name, guard) = match self.random.below(6) {
            0..3 => ("s_qrt", self.guard("a_bs ")),
            3 => (self.random.pick(&["l_og", "l_og1p"]), self.guard("0.5 + a_bs ")),
            _ => (self.random.pick(&MATHEMATICS), ""),
        };
        Some(goal.term(Range::MASK, format_args!("{name} {guard}{}", self.array(goal))))
    }

    fn conversion(&mut self, goal: &Form) -> Option<Term> {
        let element = Some(self.element()).filter(|&element| element != goal.element)?;
        let source = self.array(&goal.of(element));
        Some(self.convert(source, goal.element))
    }
}
