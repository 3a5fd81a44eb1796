//! Loops whose bodies tempt the JIT to move, share or bound something further than is right.

use super::Generator;

impl Generator {
    /// A whole expression, which reads no variable.
    pub(super) fn temptation(&mut self) -> String {
        let (length, other) = (self.random.pick(&[1, 3, 17, 40, 300]), self.random.pick(&[0, 1, 2, 17, 33, 130]));
        let (small, far) = (self.random.between(0, 9), self.random.pick(&[1, 2, 20, 200_000_000]));
        let vector = match self.random.below(3) {
            0 => format!("(r_oll! {other} r_eshape 9)"),
            1 => format!("(w_here 1 = r_oll! {other} r_eshape 2)"),
            _ => format!("({} (r_oll! {length}) - 1)", self.random.pick(&["r_ange", "o_ffsets"])),
        };
        match self.random.below(4) {
            0 => format!(
                "{{ m -> k! := 0; '{{ x -> k! := k! + {}; k! m_od 100 }} e_ach m }} r_oll! {length} {other} r_eshape 5",
                self.random.pick(&["1", "x", "-3"])
            ),
            1 => {
                let read =
                    self.random.pick(&[format!("{far} s_elect v"), "'m_ax r_/ v".into(), "f_irst r_ev v".into()]);
                format!("{{ v -> '{{ i -> {far} <= t_ally v ? i + {read}; 0 }} e_ach r_ange {length} }} {vector}")
            }
            2 => {
                let reader = self.random.pick(&[
                    "v '+ '{ a b -> (a * b + p) m_od 7 } i_nner v",
                    "'+ r_/ 2 '{ a b -> a + b + p } n_wise 1 c_at v",
                    "'+ r_/ '{ a -> a > 3 ? a + p; 0 } e_ach v",
                    "'{ a b -> a + b + p } r_/ 1 c_at v",
                ]);
                let call = format!("(100 d_iv n - {small}) {{ ~p v -> r := {reader}; r + p }} {vector}");
                format!("'{{ n -> {call} }} e_ach 2 * r_ange {}", length.min(40))
            }
            _ => {
                let reader = self.random.pick(&["'+ r_/", "'+ r_/ -1 0 1 2 17 m_ember?"]);
                let range = self.random.pick(&["r_ange", "o_ffsets", "3 + r_ange"]);
                format!("'{{ n -> {reader} {range} n }} e_ach {small} * o_ffsets {length}")
            }
        }
    }
}
