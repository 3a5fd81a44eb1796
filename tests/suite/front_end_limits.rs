//! Large programs compile and run, and those past a limit of `docs/limits.md` are refused.

use xtl::syntax::{MAX_CHAIN, MAX_NESTING, MAX_SOURCE_BYTES, MAX_TOKENS};

use crate::support::xtl;

fn output(source: &str) -> String {
    let outcome = xtl(&["eval", "--interp", "-e", source], "");
    assert_eq!(outcome.status, Some(0), "{}", outcome.stderr);
    outcome.stdout.trim_end().to_owned()
}

fn assert_refused(source: &str, code: &str, reason: &str) {
    let outcome = xtl(&["eval", "--interp", "-e", source], "");
    assert_eq!(outcome.status, Some(1));
    let first_line = outcome.stderr.lines().next().unwrap_or_default();
    assert!(first_line.starts_with(&format!("error[{code}]")) && first_line.contains(reason), "{first_line}");
    assert!(outcome.stderr.len() < 4000, "the report is {} bytes long", outcome.stderr.len());
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (1..=count).map(|number| line(number) + "\n").collect()
}

#[test]
fn source_size() {
    assert_eq!(output(&format!("1{}", " ".repeat(MAX_SOURCE_BYTES - 1))), "1");
    assert_refused(&format!("1{}", " ".repeat(MAX_SOURCE_BYTES)), "too-large", "16 MiB");
    assert_eq!(output(&format!("1{}", ";".repeat(MAX_TOKENS - 1))), "1");
    assert_refused(&format!("1{}", ";".repeat(MAX_TOKENS)), "too-large", "tokens");
}

#[test]
fn nesting() {
    for (open, close) in [("(", ")"), ("{ @ -> ", " } @")] {
        let nested = |depth| format!("{}1{}", open.repeat(depth), close.repeat(depth));
        assert_eq!(output(&nested(MAX_NESTING)), "1");
        assert_refused(&nested(MAX_NESTING + 1), "too-deep", "brackets");
    }
    assert_refused(&format!("{}a, b{} := 1", "(".repeat(100_000), ")".repeat(100_000)), "too-deep", "brackets");
}

#[test]
fn chains() {
    assert_eq!(output(&format!("{}0", "1 + ".repeat(MAX_CHAIN))), MAX_CHAIN.to_string());
    assert_eq!(output(&format!("[{}] 1", "n_eg + ".repeat(2000) + "n_eg")), "-2001");
    for link in ["1 + ", "n_eg ", "'i_d "] {
        assert_refused(&format!("{}i_d 0", link.repeat(MAX_CHAIN)), "too-deep", "chains");
    }
    assert_refused(&format!("[{}] 1", "n_eg ".repeat(MAX_CHAIN + 1)), "too-deep", "chains");
    // Chains inside one another add up.
    let half = "n_eg ".repeat(MAX_CHAIN / 2 + 1);
    assert_refused(&format!("{half}({half}1)"), "too-deep", "chains");
    assert_eq!(output(&format!("({half}1, {half}1)")), "(-1, -1)");
}

#[test]
fn long_programs() {
    assert_eq!(output(&format!("'+ r_/ {}", "1 ".repeat(100_000))), "100000");
    let bindings = lines(50_000, |n| format!("x{n} := x{} + 1", n - 1));
    assert_eq!(output(&format!("x0 := 0\n{bindings}x50000")), "50000");
    assert_eq!(output(&format!("{{ x0 ->\n{bindings}}} 0")), "50000");
    let forward_calls = lines(50_000, |n| format!("u:f_{} := {{ u:f_{n} _r + 1 }}", n - 1));
    assert_eq!(output(&format!("{forward_calls}u:f_50000 := {{ _r }}\nu:f_0 0.0")), "50000.0");
}

#[test]
fn types_that_double_on_every_line() {
    let tuples = lines(100, |n| format!("t{n} := (t{0}, t{0})", n - 1));
    assert_refused(&format!("t0 := 1\n{tuples}"), "too-large", "types");
    assert_refused(&format!("{{ t0 ->\n{tuples}}}"), "too-large", "types");
    let functions = lines(100, |n| format!("u:f_{n} := {{ u:f_{0} u:f_{0} _r }}", n - 1));
    assert_refused(&format!("u:f_0 := {{ (_r, _r) }}\n{functions}"), "too-large", "types");
}

#[test]
fn many_uses_of_a_large_type() {
    let wide = format!("u:f_ := {{ ({}_r) }}\n", "_r, ".repeat(4000));
    assert_eq!(output(&format!("{wide}_ := u:f_ 1\n1")), "1");
    assert_refused(&format!("{wide}{}", "_ := u:f_ 1\n".repeat(50_000)), "too-large", "types");
}

#[test]
fn copies_that_double_on_every_line() {
    // Each function passes on all but one of its numbers, with an Int added and then with a Float.
    let program = |width: usize| {
        let rest: String = (1..width).map(|n| format!("x{n}, ")).collect();
        let params = format!("({rest}x{width})");
        let callers = lines(width, |n| {
            let rest: String = (2..=width).map(|n| format!("x{n}, ")).collect();
            format!("u:f_{n} := {{ {params} -> (u:f_{0} ({rest}1)) + u:f_{0} ({rest}0.5) }}", n - 1)
        });
        format!("u:f_0 := {{ {params} -> t_ally x1 }}\n{callers}u:f_{width} ({}1)", "1, ".repeat(width - 1))
    };
    assert_eq!(output(&program(6)), "64");
    assert_refused(&program(40), "too-large", "Int and Float");
}
