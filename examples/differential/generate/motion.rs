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
        match self.random.below(10) {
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
            3 => {
                let reader = self.random.pick(&["'+ r_/", "'+ r_/ -1 0 1 2 17 m_ember?"]);
                let range = self.random.pick(&["r_ange", "o_ffsets", "3 + r_ange"]);
                format!("'{{ n -> {reader} {range} n }} e_ach {small} * o_ffsets {length}")
            }
            4 => {
                let position = self.random.pick(&["1000 * a + 1", "a - 7", "(a * 8) + x", "3 - a * a"]);
                let read = format!("'{{ x -> {small} = x * x ? ({position}) s_elect v; x }} e_ach v");
                format!("((r_oll! {far}) - 1) {{ a v -> '+ r_/ {read} }} {vector}")
            }
            5 => {
                let mut parts = [format!("((r_ange {}) '+ t_able b)", far.min(30_000)), "(a 'l_eft t_able b)".into()];
                parts.rotate_left(self.random.below(2));
                let sum = format!("'+ r_/ '+ r_/_2 {} c_at {}", parts[0], parts[1]);
                format!("(r_oll! {length} r_eshape 10000000000) {{ a b -> {sum} }} {vector}")
            }
            6 => {
                let reader = self.random.pick(&["'+ r_/ 1000 d_iv", "'+ r_/ 7 m_od", "'+ r_/ s_qrt"]);
                let kept = format!("((n = {small}) c_at 0 t_ake 0) r_eplicate 1 r_eshape 1 + n m_od 50");
                format!("'{{ n -> {reader} {kept} }} e_ach r_oll! {length} r_eshape 9")
            }
            7 => {
                let (start, term) = self.random.pick(&[(-100, "1 < v"), (120, "0 - 1 < v"), (-30_000, "200 + v")]);
                let count = self.random.pick(&[16, 128, 200, 240]);
                format!(
                    "{{ v -> s! := {start}; _ := '{{ x -> s! := s! + x }} e_ach {term}; s! }} r_oll! {count} r_eshape 40"
                )
            }
            8 => {
                let ops = ["m_ax", "m_in", "+"];
                let step = format!("{{ (a, b) -> (a {} b, b {} a) }}", self.random.pick(&ops), self.random.pick(&ops));
                format!("(15 + r_oll! 2) '{step} p_ower (r_oll! 90, r_oll! 90)")
            }
            _ => {
                let rows = "x := (0 < k) r_eplicate 1 40 r_eshape 7; p := w_here k >= 100 * o_ffsets 70";
                let reader = self.random.pick(&[
                    "'+ r_/ '{ '+ r_/_12 (p + _r d_iv 15) s_elect x } e_ach r_ange 20",
                    "('+ r_/ p * p) + '+ r_/_12 p s_elect x",
                ]);
                format!("'{{ k -> {rows}; {reader} }} e_ach (r_oll! 20 r_eshape {}) - 1", small + 1)
            }
        }
    }
}
