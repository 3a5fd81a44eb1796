//! Code whose ranks change from call to call, or from step to step of a loop. Its shapes are not tracked, so its
//! results are only shown.

use super::Generator;
use super::term::{Element, Form, Length, Range, Term, joined};

/// Each takes numbers of any rank, keeps their type, and at most doubles their count.
const STEPS: [&str; 20] = [
    "r_ev",
    "1 o_-",
    "1 d_rop",
    "-1 d_rop",
    "2 t_ake",
    "o_\\",
    "r_avel",
    "'+ r_/",
    "'+ r_/",
    "'m_ax s_\\",
    "s_ort",
    "u_nique",
    "3 *",
    "1 -",
    "0 c_at",
    "1 2 '+ t_able",
    "0 1 o_-",
    "[i_d c_at r_ev]",
    "1 'r_ev r_ank",
    "{ x -> (1 c_at s_hape x) r_eshape x }",
];

impl Generator {
    fn small_array(&mut self, element: Element) -> Term {
        let shape: Vec<Length> =
            (0..self.random.below(4)).map(|_| Length::fixed(self.random.pick(&[1, 2, 2, 3, 5]))).collect();
        let form = if self.random.percent(70) { Form::new(element, &shape) } else { self.form_of(element) };
        let form = if form.most_items() > 200 { Form::scalar(element) } else { form };
        self.array_in(&form, Range::within_bits(20))
    }

    fn steps(&mut self, argument: &str) -> String {
        format!("{} {argument}", joined((0..self.random.between(1, 2)).map(|_| self.random.pick(&STEPS)), " "))
    }

    /// One expression to print.
    pub(super) fn shapeless(&mut self) -> String {
        let element = self.random.pick(&[Element::Int, Element::Int, Element::Float]);
        let [first, second, third] = [(); 3].map(|()| self.small_array(element));
        let (name, x) = (self.name("f_"), self.name("p"));
        let guard = match self.random.below(4) {
            0 => format!("2 < t_ally {x} ? {}; ", self.steps(&x)),
            1 => format!("1 = r_oll! 2 ? {}; ", self.steps(&x)),
            _ => String::new(),
        };
        let function = format!("{name} := {{ {x} -> {guard}{} }}", self.steps(&x));
        let boxes = format!("(e_nclose {first}) c_at (e_nclose {second}) c_at e_nclose {third}");
        let (trips, stored) = (self.bounded(3), self.name("p"));
        let uses = match self.random.below(7) {
            0 => format!("({name} {first}, {name} {second}, {name} {third})"),
            1 => format!("'{{ {name} d_isclose _r }} m_ap {boxes}"),
            2 => format!("m_ix '{{ {name} d_isclose _r }} m_ap {boxes}"),
            3 => format!("{trips} '{name} p_ower {first}"),
            4 => format!("{trips} '{{ (a, b) -> ({name} b, a) }} p_ower ({first}, {second})"),
            5 => format!("-1 '{name} r_ank {first}"),
            _ => {
                let step = format!("{stored} a_mend (r_oll! 3, e_nclose {name} d_isclose (r_oll! 3) s_elect {stored})");
                format!("{trips} '{{ {stored} -> {step} }} p_ower {boxes}")
            }
        };
        format!("({{ @ -> {function}; {uses} }} @)")
    }
}
