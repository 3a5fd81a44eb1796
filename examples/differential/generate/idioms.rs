//! Idioms for which the JIT has a rule, and near misses of them.

use super::Generator;

impl Generator {
    /// A whole expression, which reads no variable.
    pub(super) fn idiom(&mut self) -> String {
        match self.random.below(14) {
            0 => self.divisor_count(),
            1 => self.roots(),
            2 => self.progression(),
            3 => self.short_filter(),
            4 => self.pieces(),
            5 => self.least(),
            6 => self.histogram(),
            7 => self.guarded_recursion(),
            8 => self.box_fold(),
            9 => self.chosen_function(),
            10 => self.row_edit(),
            11 => self.regrouping(),
            12 => self.digits(),
            _ => self.backtracking(),
        }
    }

    /// A vector of Ints from `lo` to `hi`, whose length may be known only when the program runs.
    fn rolled_vector(&mut self, lengths: &[i64], lo: i64, hi: i64) -> String {
        let length = self.random.pick(lengths);
        let length =
            if self.random.percent(40) { format!("((r_oll! {}) - 1)", length + 1) } else { length.to_string() };
        format!("({} + r_oll! {length} r_eshape {})", lo - 1, hi - lo + 1)
    }

    fn divisor_count(&mut self) -> String {
        let (first, stride) = (self.random.between(0, 3), self.random.pick(&[1, 1, 2, 5]));
        let mut divisors: Vec<i64> =
            (0..self.random.between(5, 12)).map(|place| 1 << (first + place * stride)).collect();
        if self.random.percent(25) {
            divisors[3] = self.random.pick(&[1, 2, 6, 1 << 62]);
        }
        let divisors: Vec<_> = divisors.iter().map(i64::to_string).collect();
        let (scale, lo) = (self.random.pick(&[1, 4, 1i64 << 40]), self.random.pick(&[-300, 0, 1]));
        let numbers = self.rolled_vector(&[3, 40, 200], lo, 300);
        format!("'+ r_/_2 0 = ({scale} * {numbers}) 'm_od t_able {}", divisors.join(" "))
    }

    fn roots(&mut self) -> String {
        let lengths = [1, 2, 9, 31, 64, 65, 127, 128, 131, 300];
        let lo = self.random.pick(&[0, 0, 0, 1, -1]);
        let (x, y) = (self.rolled_vector(&lengths, lo, 200), self.rolled_vector(&lengths, 1, 9));
        let body = self.random.pick(&[
            "'+ r_/_2 s_qrt (x '- t_able y) ^ 2",
            "'+ r_/ 1.0 / s_qrt 0.5 + (y '* t_able x) ^ 2",
            "'+ r_/_2 (x '+ t_able y) / s_qrt x '* t_able y",
            "'m_ax r_/_2 (s_qrt x '+ t_able y) - s_qrt x '* t_able y",
            "1.0 / s_qrt x * x",
            "l_og (e_xp n_eg 9.0 * x) + s_qrt a_bs x",
            "'+ r_/ f_loor s_qrt s_qrt x",
            "'+ s_\\ f_loor s_qrt 1.0 + r_ev x",
            "s_qrt (f_loor y) s_elect 9 t_ake x c_at 1.0",
            "s_qrt 1 o_- x c_at y",
        ]);
        format!("(f_loat {x}) {{ x y -> {body} }} f_loat {y}")
    }

    fn progression(&mut self) -> String {
        let mut run = format!("{} n", self.random.pick(&["r_ange", "o_ffsets"]));
        for _ in 0..self.random.between(1, 3) {
            let amount = self.random.pick(&["n", "3", "-2", "0", "(n - 20)", "1073741824", "4611686018427387904"]);
            let op = self.random.pick(&["+", "-", "*"]);
            run =
                if self.random.percent(50) { format!("{amount} {op} {run}") } else { format!("({run}) {op} {amount}") };
        }
        let reader = self.random.pick(&["'+ r_/", "'+ r_/ -2 0 1 3 20 m_ember?", "t_ally", "'+ r_/ 7 >"]);
        format!("'{{ n -> {reader} {run} }} e_ach {}", self.rolled_vector(&[2, 20], 0, 40))
    }

    fn short_filter(&mut self) -> String {
        let (items, cut) =
            (self.rolled_vector(&[0, 1, 5, 16, 17, 33, 63, 64, 65], 1, 9), self.random.pick(&[0, 1, 5, 8, 9]));
        let kept = self.random.pick(&[
            "w_here m",
            "m r_eplicate v",
            "m r_eplicate r_ev v * 1000",
            "m r_eplicate 9 d_iv v - 1",
        ]);
        let reader =
            self.random.pick(&["", "r_ev", "'- r_/ 0 c_at", "f_irst", "'{ x -> x * t_ally v } e_ach", "0.5 * f_loat"]);
        format!("{{ v -> m := v > {cut}; {reader} {kept} }} {items}")
    }

    fn pieces(&mut self) -> String {
        let (lo, hi) = self.random.pick(&[(0, 1), (0, 1), (0, 3), (1, 2), (0, 0), (-1, 30)]);
        let keys = self.rolled_vector(&[1, 4, 17, 64, 300], lo, hi);
        let whole = self.random.pick(&["k", "r_ange t_ally k", "k '+ t_able 1 2", "0.5 * f_loat k", "r_ange 17"]);
        let piece = self.random.pick(&[
            "t_ally p",
            "'+ r_/ r_avel p",
            "'- r_/ r_avel p",
            "f_irst r_avel r_ev p",
            "2 s_elect r_avel p",
        ]);
        let each = format!("'{{ b -> p := d_isclose b; {piece} }} e_ach all");
        let reader = self.random.pick(&[each.as_str(), each.as_str(), "t_ally all", "'{ r_ev d_isclose _r } m_ap all"]);
        format!("{{ k -> all := k p_artition {whole}; {reader} }} {keys}")
    }

    fn least(&mut self) -> String {
        let vector = self.rolled_vector(&[1, 3, 12, 17, 40, 300], -3, 20);
        let items = self.random.pick(&[
            "v",
            "v",
            "0.5 * f_loat v",
            "0.0 * f_loat v",
            "9223372036854775807 - a_bs v",
            "1e308 * f_loat v",
            "(1e308 * f_loat v) - 1e308 * f_loat v",
            "[]U_CHAR 100 + v",
        ]);
        let first = self.random.pick(&["f_irst", "1 t_ake", "2 t_ake", "3 t_ake", "12 t_ake", "13 t_ake", "-2 t_ake"]);
        let least = format!("{first} {} {items}", self.random.pick(&["g_rade", "s_ort"]));
        match self.random.percent(70) {
            true => format!("{{ v -> {least} }} {vector}"),
            false => format!("1 '{{ v -> {least} }} r_ank 21 {} r_eshape 1 c_at {vector}", self.random.pick(&[4, 18])),
        }
    }

    fn histogram(&mut self) -> String {
        let (lo, hi) = self.random.pick(&[(0, 1), (1, 9), (-130, 130), (0, 40_000)]);
        let (items, keys) =
            (self.rolled_vector(&[0, 1, 17, 300], lo - 2, hi + 2), self.rolled_vector(&[1, 17, 70], lo, hi));
        let keys = self.random.pick(&[keys.as_str(), "(o_ffsets 50)", "(3 * r_ange 20)"]);
        let (axis, test) = (self.random.pick(&["", "_2"]), self.random.pick(&["=", "=", "=", "<"]));
        format!("{keys} {{ k v -> '+ r_/{axis} k '{test} t_able v }} {items}")
    }

    fn guarded_recursion(&mut self) -> String {
        let guard =
            self.random.pick(&["t = 0 ? 1", "t < 0 ? 0", "t > 20 ? 60 d_iv t - 25", "0 = t m_od 5 ? i s_elect v"]);
        let (depth, op) = (self.random.between(1, 8), self.random.pick(&["+", "m_ax", "-"]));
        let calls = format!("((i + 1) w_alk t - i s_elect v) {op} (i + 1) w_alk t");
        let walk = format!("w_alk := {{ i t -> {guard}; i > {depth} ? t; {calls} }}");
        format!("{{ v -> {walk}; 1 w_alk r_oll! 20 }} {}", self.rolled_vector(&[8, 9, 20], -4, 9))
    }

    fn box_fold(&mut self) -> String {
        let (content, step) = self.random.pick(&[
            ("x", "a - b"),
            ("60 d_iv x", "a m_ax b"),
            ("x c_at 1 - x", "r_ev a + b"),
            ("x c_at x", "(a c_at b) m_od 5"),
            ("r_ange x", "a c_at b"),
            ("(x, 0.5 * f_loat x)", "{ ((p, q), (r, s)) -> (p + r, q - s) } (a, b)"),
            ("(x t_ake \"ab\", []U_CHAR 97 + x)", "{ ((p, _), (_, s)) -> (p, s) } (a, b)"),
            ("[]U_CHAR 97 + x * 1 2", "r_ev b"),
            ("e_nclose x", "e_nclose 1 + d_isclose b"),
        ]);
        let fold = format!("'{{ l r -> a := d_isclose l; b := d_isclose r; e_nclose {step} }} r_/ all");
        let guarded = "'{ l r -> 1 = r_oll! 2 ? l; e_nclose d_isclose r } r_/ all";
        let reader = self.random.pick(&[
            fold.as_str(),
            fold.as_str(),
            guarded,
            "all",
            "2 s_elect all",
            "(t_ally all, r_ev all)",
        ]);
        let lo = self.random.pick(&[0, 1, 1]);
        format!(
            "{{ v -> all := '{{ x -> {content} }} m_ap v; {reader} }} {}",
            self.rolled_vector(&[1, 2, 5, 40], lo, 9)
        )
    }

    fn chosen_function(&mut self) -> String {
        let lambdas = [
            "'{ y -> y + x }",
            "'{ y -> 12 d_iv y - x }",
            "'{ y -> 7 }",
            "'{ y -> (x m_ax 3) + x s_elect v }",
            "'{ y -> y * t_ally v }",
            "'{ ~y -> x }",
        ];
        let [a, b, c] = [(); 3].map(|()| self.random.pick(&lambdas));
        let used = self.random.pick(&["f_ 3", "'+ r_/ 'f_ e_ach 1 2 3", "3 'f_ p_ower x", "f_ 6 d_iv x"]);
        let choose = format!("f_ := {{ n -> n < 3 ? {a}; n < 6 ? {b}; {c} }} x");
        format!("{{ v -> '{{ x -> {choose}; {used} }} e_ach v }} {}", self.rolled_vector(&[2, 20], 0, 9))
    }

    fn row_edit(&mut self) -> String {
        let (width, target) = (self.random.pick(&[3, 9, 20]), self.random.pick(&["r", "r", "r", "4 - r"]));
        let change =
            self.random.pick(&["(c, 300)", "(c, 1 + c s_elect row)", "(c c_at 1, 5 6)", "(c + 1, r)", "(1 1, c)"]);
        let edit = format!("row := r s_elect m; m a_mend ({target}, row a_mend {change})");
        format!("9 '{{ m -> r := r_oll! 3; c := r_oll! {width}; {edit} }} p_ower r_oll! 3 {width} r_eshape 9")
    }

    fn regrouping(&mut self) -> String {
        let (leading, width) = (self.random.pick(&["6", "3 2", "1 6 1", "5"]), self.random.pick(&[2, 17, 40]));
        let source = self.random.pick(&["1 + m", "r_ev_3 m", "90 d_iv m"]);
        let reader = self.random.pick(&["", "'+ r_/", "f_irst"]);
        format!("{{ m -> {reader} {leading} {width} r_eshape {source} }} r_oll! 2 3 {width} r_eshape 9")
    }

    fn digits(&mut self) -> String {
        let (count, radix) =
            (self.random.pick(&["3", "17", "70", "(r_oll! 9)"]), self.random.pick(&[2, 2, 3, 8, 256, 1i64 << 40]));
        let (lo, hi) = self.random.pick(&[(0, 100), (-200, 200), (0, 1i64 << 50)]);
        format!("({count} r_eshape {radix}) e_ncode {}", self.rolled_vector(&[1, 20], lo, hi))
    }

    fn backtracking(&mut self) -> String {
        let (depth, choices) = self.random.pick(&[(3, 5), (4, 4), (2, 20), (66, 1), (20, 1)]);
        let longer =
            self.random.pick(&["c c_at path", "path c_at c", "(path c_at c) a_mend (1, c)", "c c_at c c_at path"]);
        let free = self.random.pick(&["w_here n_ot all m_ember? path", "(0 < all + t_ally path) r_eplicate all"]);
        let leaf = self.random.pick(&["1", "'+ r_/ path * r_ange t_ally path", "'+ r_/ w_here path > 1"]);
        let search = format!(
            "s_earch := {{ path -> {depth} <= t_ally path ? {leaf}; '+ r_/ '{{ c -> s_earch {longer} }} e_ach {free} }}"
        );
        format!("{{ all -> {search}; s_earch r_oll! {} r_eshape 3 }} r_ange {choices}", self.random.between(0, 2))
    }
}
