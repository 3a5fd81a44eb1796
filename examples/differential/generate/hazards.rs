//! Expressions with one item on which a careless optimisation goes wrong: one that fails and is dropped, one that a
//! guard keeps from failing, one beside a seam, or a Float that has no place in the order.

use super::Generator;

const LENGTHS: [i64; 10] = [2, 5, 17, 31, 63, 64, 65, 66, 130, 300];

impl Generator {
    /// A whole expression, which reads no variable.
    pub(super) fn hazard(&mut self) -> String {
        let length = self.random.pick(&LENGTHS);
        let body = match self.random.below(11) {
            0..3 => self.dropped_failure(length),
            3 => self.guarded_failure(),
            4..7 => self.seams(length),
            7 => self.word_of_mask(length),
            _ => self.odd_floats(length),
        };
        format!("{{ v -> {body} }} r_oll! {length} r_eshape {}", self.random.pick(&[3, 100, 40_000]))
    }

    fn dropped_failure(&mut self, length: i64) -> String {
        let (anywhere, kept) = (self.random.between(1, length), self.random.between(0, length - 1));
        let is_bad = format!("({} = r_ange {length})", self.random.pick(&[1, length, anywhere]));
        let failing = match self.random.below(6) {
            0 => format!("100 d_iv v * 1 - {is_bad}"),
            1 => format!("v m_od 7 - 7 * {is_bad}"),
            2 => format!("(1 + {length} * {is_bad}) s_elect v"),
            3 => format!("v + 9223372036854775807 * {is_bad}"),
            4 => format!("f_loor s_qrt f_loat v * 1 - 2 * {is_bad}"),
            _ => format!("'{{ x -> x = 1 ? 5 d_iv x - 1; x }} e_ach {is_bad}"),
        };
        let dropping = match self.random.below(11) {
            0 => format!("'+ r_/ {kept} t_ake"),
            1 => format!("'+ r_/ {kept} d_rop"),
            2 => format!("'+ r_/ {kept} r_eshape"),
            3 => format!("'+ r_/ (r_ange {kept}) s_elect"),
            4 => format!("'+ r_/ (n_ot {is_bad}) r_eplicate"),
            5 => "'+ r_/_12 (w_here v < 0) '+ t_able".into(),
            6 => format!("{anywhere} s_elect"),
            _ => self
                .random
                .pick(&["f_irst", "f_irst r_ev", "t_ally", "'+ r_/ 0 *", "{ w -> 0 > f_irst v ? '+ r_/ w; 0 }"])
                .into(),
        };
        // A slice of the array itself would have it stored.
        format!("{dropping} {} {failing}", self.random.pick(&["", "r_ev", "1 o_-", "1 m_in"]))
    }

    fn guarded_failure(&mut self) -> String {
        let guarded = self.random.pick(&[
            "d > 0 ? x d_iv d",
            "d > 0 ? x m_od d",
            "d != 0 ? 1000 d_iv d",
            "d < 1 ? 9223372036854775807 + d",
            "(a_bs d) < 2 ? 9223372036854775807 * d",
            "d >= 0 ? f_loor s_qrt f_loat d",
            "d > 0 ? d s_elect 4 5 6",
        ]);
        let (modulus, shift) = (self.random.between(2, 4), self.random.between(0, 1));
        format!("'{{ x -> d := (x m_od {modulus}) - {shift}; {guarded}; x }} e_ach v")
    }

    /// Joins, rotations and reversals on top of one another, so that seams are crossed in both directions.
    fn seams(&mut self, length: i64) -> String {
        let mut layers = String::from("v");
        for _ in 0..self.random.between(2, 4) {
            let amount = self.random.between(-length, length);
            layers = match self.random.below(6) {
                0..2 => format!("r_ev {layers}"),
                2 => format!("{} o_- {layers}", self.random.pick(&["1", "-1", "(f_irst v)"])),
                3 => format!("{amount} o_- {layers}"),
                4 => format!("({amount} d_rop v * 2) c_at {layers}"),
                _ => format!("({layers}) c_at {amount} t_ake n_eg v"),
            };
        }
        format!("{} 1 + {layers}", self.random.pick(&["", "'+ r_/", "3 *"]))
    }

    /// The order in which items are folded or compared shows only with a NaN, an infinity or both zeros among them.
    fn odd_floats(&mut self, length: i64) -> String {
        const ODD: [&str; 6] =
            ["0.0 * 1e308 * 10.0", "0.0 * 1e308 * 10.0", "1e308 * 10.0", "-1e308 * 10.0", "0.0", "-0.0"];
        let mut floats = format!("{} * f_loat v - 1", self.random.pick(&["1.5", "-0.5"]));
        for _ in 0..self.random.between(1, 3) {
            let anywhere = self.random.between(1, length);
            floats = format!(
                "({floats}) a_mend ({}, {})",
                self.random.pick(&[1, length, anywhere, anywhere]),
                self.random.pick(&ODD)
            );
        }
        let op = self.random.pick(&["'m_ax", "'m_in", "'m_ax", "'m_in", "'+", "'*", "'-", "'{ a b -> b m_in a }"]);
        let (count, matrix) = (self.random.between(1, length.min(13)), format!("{} 2 r_eshape w", length / 2));
        let reader = self.random.pick(&[
            format!("{op} r_/ w"),
            format!("{op} s_\\ w"),
            format!("({op} r_/ {matrix}, {op} r_/_2 {matrix})"),
            format!("({op} s_\\ {matrix}, {op} s_\\_2 {matrix})"),
            format!("({count} {op} n_wise w, -{count} {op} n_wise w)"),
            format!("w {op} 'm_in i_nner r_ev w"),
            format!("{op} r_/_2 w {op} t_able {count} t_ake w"),
            format!("({count} t_ake s_ort w, f_irst g_rade w, f_irst r_ev s_ort w)"),
            "(w i_ndexOf w, '+ r_/ w m_ember? 1 d_rop w, t_ally u_nique w, w m_atch w)".into(),
            "('+ r_/ w = w, '+ r_/ n_ot w < 1.0, 0.0 m_ax w, w m_in 0.0, w * 0.0, 0.0 + w, a_bs w)".into(),
        ]);
        format!("w := {floats}; {reader}")
    }

    /// A mask as long as a word has bits, or just longer, whose last item counts.
    fn word_of_mask(&mut self, length: i64) -> String {
        let mask = format!("((v < {}) | {length} = r_ange {length})", self.random.pick(&[2, 50, 20_000]));
        self.random.pick(&[format!("w_here {mask}"), format!("{mask} r_eplicate v"), format!("r_ev w_here {mask}")])
    }
}
