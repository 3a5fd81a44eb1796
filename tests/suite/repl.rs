//! The REPL, with its input piped.

use crate::support::{ENGINES, Folder, xtl};

/// Checks all of standard output, and the codes of the errors, on every engine.
#[track_caller]
fn check(input: &str, stdout: &str, codes: &[&str]) {
    for engine in ENGINES {
        let outcome = xtl(&["repl", engine], input);
        let found: Vec<_> =
            outcome.stderr.lines().filter_map(|line| line.strip_prefix("error[")?.split(']').next()).collect();
        assert_eq!(
            (outcome.status, &*outcome.stdout, &found[..]),
            (Some(0), stdout, codes),
            "{engine}\n{}",
            outcome.stderr
        );
    }
}

#[test]
fn definitions_persist_and_earlier_lines_never_run_again() {
    check(
        "x := p_rint! 2\nu:t_wice := { _r + _r }\nu:t_wice x\nu:t_wice 0.5\n\n# only a comment\n",
        "2\n4\n1.0\n",
        &[],
    );
    check("n! := 0\nu:b_ump := { @ -> n! := n! + 1 }\nu:b_ump @\nn! := 10\nu:b_ump @\n", "1\n11\n", &[]);
    check("\"s:\" u_se< \"Stats\"\ns:m_ean 1 2\n\"c:\" u_se< \"Combinators\"\n1 c:K_ s:m_ean 3\n", "1.5\n1\n", &[]);
}

#[test]
fn a_failing_line_is_dropped() {
    let input = "a := 1\nb := 2; c := a d_iv 0\nb\nb := \"x\" + 1\nb := 3 )\nb := 4\na + b\n";
    check(input, "5\n", &["division-by-zero", "undefined-name", "type-mismatch", "unexpected-token"]);
    check("u:i_d := { _r + 0 }\n1 / u:i_d 0.0\nu:i_d 2.5\n", "2.5\n", &["division-by-zero"]);
    check("\"s:\" u_se< \"Stats\"; 1 / 0\n\"s:\" u_se< \"Stats\"\ns:m_ean 4\n", "4.0\n", &["division-by-zero"]);
}

#[test]
fn an_open_bracket_or_long_string_continues() {
    check("u:f_ := { x ->\n  (x +\n 1) # }\n}\nu:f_ 1\n\"(\"\nr\"a\nb\"\n", "2\n(\na\nb\n", &[]);
    check("\"open\n1\n(1 +\n", "1\n", &["bad-string", "unclosed"]);
}

#[test]
fn a_name_is_bound_once_until_it_is_erased() {
    check("a := 1\na := 2\n[]E_X \"a\"\na\na := \"new\"\na\n", "new\n", &["rebind", "erased"]);
}

#[test]
fn commands_list_and_show_definitions() {
    let input = "v := 1.5 2\nu:n_ot := { n -> 1 - n }\n)vars\n)fns\n)def u:n_ot\n)def w\n)nonsense\n)quit\n1\n";
    check(input, "v : Float\nu:n_ot : Num a => a -> a\nu:n_ot := { n -> 1 - n }\n", &["undefined-name", "bad-command"]);
}

#[test]
fn help_and_time() {
    let outcome = xtl(&["repl"], ")help r_ange\n)help\n)time 6 * 7\n");
    for part in ["r_ange : Int -> Int\n", "Example: ", ")fns", "\n42\nrun "] {
        assert!(outcome.stdout.contains(part), "{outcome:?}");
    }
}

#[test]
fn a_program_reads_the_lines_that_follow_it() {
    check("name := []R_EAD @\nAda\nr_ev name\n", "adA\n", &[]);
}

#[test]
fn a_loaded_file_leaves_its_definitions() {
    let folder = Folder::new();
    folder.write("my work.xtl", "u:t_wice := { _r + _r }\nu:t_wice 1");
    let input = format!(")load {}\nu:t_wice 2.5\n)load absent.xtl\n", folder.path().join("my work.xtl").display());
    check(&input, "2\n5.0\n", &["io"]);
}

#[test]
fn a_newcomer_is_shown_the_way() {
    for (input, advice) in [
        ("exit", "`)quit` leaves"),
        ("u:f_ := { _r }\nu:f_ := { _r }", "`[]E_X \"NAME\"` frees"),
        (")help range", "did you mean `r_ange`?"),
        (")help r_/_2", "r_/ : "),
        (")def", "write `)def NAME`"),
        (")builtins", "r_eshape"),
    ] {
        let outcome = xtl(&["repl"], input);
        assert!(outcome.stdout.contains(advice) || outcome.stderr.contains(advice), "{outcome:?}");
    }
}
