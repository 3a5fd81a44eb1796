//! Adding text to a live program.

use xtl::{Capture, Host, Input, Mode, Options, Output, Session, Source};

/// Loads each piece in turn, and compares what it prints, or else its error's code.
fn check(pieces: &[(&str, &str)]) {
    let printed = Capture::default();
    let host = Host::new(Output::Capture(printed.clone()), Output::Discard, Input::text(""));
    let mut session = Session::new(Options { mode: Mode::Interactive, ..Options::default() }, host);
    for (piece, expected) in pieces {
        let (outcome, text) = (session.load(Source::text(piece)), printed.take());
        assert_eq!(outcome.map_or_else(|error| error.code, |()| text.trim_end().to_owned()), *expected, "{piece}");
    }
}

#[test]
fn an_old_function_is_copied_for_a_new_type() {
    check(&[("u:o_ne := { @ -> 1 }", ""), ("u:o_ne @", "1"), ("0.5 m_ax u:o_ne @", "1.0"), ("u:o_ne @", "1")]);
}

#[test]
fn a_piece_that_fails_defines_nothing() {
    check(&[
        ("x := 1; u:f_ := { _r }; x + 0.5", "type-mismatch"),
        ("x := 1; u:f_ := { _r }; 1 / 0", "division-by-zero"),
        ("x", "undefined-name"),
        ("x := \"a\"; u:f_ := { x }; 1", "bad-lambda"),
        ("x := \"a\"; u:f_ := { _u -> x }; u:f_ 1", "a"),
    ]);
}

#[test]
fn a_piece_that_fails_decides_no_type() {
    check(&[
        ("u:f_ := r_ev", ""),
        ("u:f_ 1 2; 1 + @", "type-mismatch"),
        ("u:f_ \"ab\"", "ba"),
        ("u:f_ 1", "type-mismatch"),
    ]);
}

#[test]
fn a_copy_first_needed_by_a_failed_piece_is_made_again() {
    check(&[
        ("u:f_ := { _r + 1 }", ""),
        ("1 / 0; u:g_ := { u:f_ _r }; u:g_ 0.5", "division-by-zero"),
        ("u:f_ 0.5", "1.5"),
    ]);
}

#[test]
fn a_library_first_imported_by_a_failed_piece_is_loaded_again() {
    check(&[("\"s:\" u_se< \"Stats\"; 1 / 0", "division-by-zero"), ("\"s:\" u_se< \"Stats\"; s:m_ean 1 2", "1.5")]);
}

#[test]
fn erasing_frees_a_name_and_leaves_its_readers_alone() {
    check(&[
        ("x := 1; u:f_ := { _r + x }", ""),
        ("x := 2", "rebind"),
        ("u:f_ := { _r }", "duplicate-definition"),
        ("[]E_X \"x\"", ""),
        ("x", "erased"),
        ("x := \"new\"; (x, u:f_ 1)", "(new, 2)"),
        ("[]E_X \"u:f_\"; 1 / 0", "division-by-zero"),
        ("u:f_ 1", "2"),
        ("[]E_X \"u:f_\"; u:f_ := { 10 * _r }; u:f_ 1", "10"),
        ("[]E_X \"y\"", "undefined-name"),
        ("[]E_X x", "erase-not-literal"),
        ("{ @ -> []E_X \"x\" } @", "erase-outside-session"),
    ]);
}
