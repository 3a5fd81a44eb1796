//! The shrinker of the differential test, which otherwise runs only when the JIT is wrong.

#[path = "../../examples/differential/shrink.rs"]
mod shrink;

use crate::support::xtl;

#[test]
fn leaves_only_what_the_failure_needs() {
    let program = "a := (r_ange 40)\nb := ('{ p -> q := (p + 7); (q * 2) } e_ach a)\n\
                   c := ((b + 1) m_ax ((9 - 2) * (('+ r_/ b) d_iv (a - a))))\n(c + 100)\n";
    let fails = |text: &str| xtl(&["eval", "--interp", "-e", text], "").stderr.starts_with("error[division-by-zero]");
    let small = shrink::shrink(program, fails);
    assert_eq!(small.trim(), "(1 d_iv 0)");
}
