//! What the `.cases` files cannot say about the command line: usage, exit statuses, scripts and pipes.

use std::io::{BufRead, BufReader};
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;

use crate::support::{ENGINES, Folder, binary_line, finish, xtl};

#[test]
fn options_go_before_or_after_the_command_or_file() {
    let folder = Folder::new();
    let path = folder.write("dice.xtl", "r_oll! 6 6 6").path().join("dice.xtl");
    let path = path.to_str().unwrap();
    for engine in ENGINES {
        for words in [
            &[engine, "--seed", "1", "run", path][..],
            &["run", path, engine, "--seed", "1"],
            &["--seed", "1", "eval", engine, path],
            &["--seed", "1", engine, path],
            &["--untyped", "--seed", "1", engine, path],
            &[path, "--seed=1", engine, "--", "word"],
        ] {
            assert_eq!(xtl(words, "").stdout, "6 2 1\n", "{words:?}");
        }
    }
}

#[test]
fn rolls_are_unpredictable_without_a_seed() {
    let roll = || finish(Folder::new().xtl().args(["eval", "-e", "r_oll! 4 r_eshape 1000000000"]), "").stdout;
    assert_ne!(roll(), roll());
}

#[test]
fn bad_usage_is_status_2() {
    for words in [
        &[][..],
        &["run"],
        &["--no-such-flag"],
        &["run", "a.xtl", "word"],
        &["a.xtl", "word"],
        &["eval", "a.xtl", "-e", "1"],
        &["eval", "-e", "1", "--seed", "-1"],
        &["eval", "-e", "1", "--jit=sometimes"],
        &["eval", "-e", "1", "--jit", "--interp"],
        &["eval", "-e", "1", "--threads", "0"],
        &["eval", "-e", "1", "--events", "no/such/file"],
        &["run", "a.xtl", "--context", "b.xtl", "--echo"],
        &["run", "a.xtl", "--context", "b.xtl", "--untyped"],
        &["render", "-e", "1", "--raw", "--color"],
    ] {
        let outcome = xtl(words, "");
        assert_eq!((outcome.status, &*outcome.stdout), (Some(2), ""), "{words:?}");
        assert!(!outcome.stderr.is_empty(), "{words:?}");
    }
    let outcome = finish(Folder::new().xtl().args(["eval", "-e", "1"]).env("XETAL_SEED", "soon"), "");
    assert!(outcome.status == Some(2) && outcome.stderr.contains("XETAL_SEED"), "{outcome:?}");
}

#[test]
fn a_likely_slip_gets_advice() {
    let folder = Folder::new();
    folder.write("life.xtl", "1").write("runs", "2");
    for (words, status, advice) in [
        (&["rnu", "life.xtl"][..], 2, "did you mean `xtl run`?"),
        (&["life.xtl", "3"], 2, "`xtl FILE -- WORD`"),
        (&["life"], 1, "did you mean life.xtl?"),
        (&["eval", "1 + 2"], 1, "`xtl -e '1 + 2'`"),
    ] {
        let outcome = finish(folder.xtl().args(words), "");
        assert!(outcome.status == Some(status) && outcome.stderr.contains(advice), "{outcome:?}");
    }
    assert_eq!(finish(folder.xtl().arg("runs"), "").stdout, "2\n");
}

#[test]
fn a_command_that_is_left_out_says_so_in_one_line() {
    for words in [&["fmt", "a.xtl"][..], &["doc", "a.xtl", "--test"], &["edit"], &["render", "--latex", "-e", "1"]] {
        let outcome = xtl(words, "");
        assert_eq!((outcome.status, outcome.stderr.lines().count()), (Some(2), 1), "{outcome:?}");
        assert!(outcome.stderr.contains(words[0]), "{outcome:?}");
    }
}

#[test]
fn help_and_version_go_to_standard_output() {
    for command in ["run", "eval", "repl", "type", "expand", "render", "compare", "explain"] {
        assert!(xtl(&["--help"], "").stdout.contains(&format!("\n  {command} ")));
        assert!(xtl(&[command, "-h"], "").stdout.contains(&format!("Usage: xtl {command}")));
    }
    assert_eq!(xtl(&["-V"], "").stdout, concat!("xtl ", env!("CARGO_PKG_VERSION"), "\n"));
}

#[test]
fn a_script_runs_through_a_link_named_xetal() {
    let folder = Folder::new();
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_xtl"), folder.path().join("xetal")).unwrap();
    folder.write("greet", "#!/usr/bin/env xetal\n\"hello, \" c_at d_isclose f_irst []A_RGS @\n");
    let mut line = binary_line();
    *line.last_mut().unwrap() = "./xetal".to_owned();
    let outcome = finish(folder.command(&line[0]).args(&line[1..]).args(["./greet", "--", "world"]), "");
    assert_eq!(outcome.stdout, "hello, world\n");
}

#[test]
fn render_highlights_on_request() {
    let [plain, color, rainbow] = [&[][..], &["--color"], &["--rainbow"]]
        .map(|flags| xtl(&[&["render", "-e", "((1))"], flags].concat(), "").stdout);
    assert!(!plain.contains('\x1b') && color.contains('\x1b'));
    assert!(rainbow.contains("\x1b[31m(") && rainbow.contains("\x1b[32m)"), "{rainbow:?}");
}

#[test]
fn compare_gives_both_engines_the_same_seed_and_input() {
    let folder = Folder::new();
    folder.write("a.xtl", "r_oll! 1000000000\n[]R_EAD @\n_ := []S_HOW []G_RID r_oll! 9 9").write("b.xtl", "1 / 0");
    let outcome = finish(folder.xtl().args(["compare", "--json", "a.xtl", "b.xtl"]), "a line\n");
    assert_eq!(outcome.status, Some(0), "{outcome:?}");
    let report: serde_json::Value = serde_json::from_str(&outcome.stdout).unwrap();
    assert!(report[0]["agree"] == true && report[0]["error"].is_null() && report[0]["speedup"].is_f64(), "{report}");
    assert!(report[1]["agree"] == true && report[1]["error"] == "division-by-zero", "{report}");
}

#[test]
fn compare_shows_the_first_difference_and_fails() {
    let folder = Folder::new();
    folder.write("count", "a").write("grow.xtl", "0\n((\"a\" c_at []N_GET \"count\") []N_PUT \"count\")");
    let outcome = finish(folder.xtl().args(["compare", "grow.xtl"]), "");
    assert_eq!(outcome.status, Some(1));
    assert!(outcome.stdout.contains("at line 2, column 1\n  interpreter: 2\n  jit:         3\n"), "{outcome:?}");
    assert_eq!(finish(folder.xtl().args(["compare", "absent.xtl"]), "").status, Some(1));
}

#[test]
fn the_two_streams_keep_their_order() {
    let program = "_ := '{ p_rint! _r } e_ach r_ange 999; _ := []E_RR \"late\"; 1000; 1 / 0";
    let folder = Folder::new();
    let outcome = finish(
        folder.command("sh").args(["-c", "\"$@\" 2>&1", "sh"]).args(binary_line()).args(["eval", "-e", program]),
        "",
    );
    assert!(outcome.stdout.contains("\n999\nlate\n1000\nerror[division-by-zero]"), "{outcome:?}");
}

#[test]
fn lines_show_while_the_program_runs() {
    for engine in ENGINES {
        let program = "_ := '{ p_rint! _r } e_ach r_ange 999; u:s_pin := { n -> u:s_pin 1 - n }; u:s_pin 0";
        let folder = Folder::new();
        let mut child = folder.xtl().args(["eval", engine, "-e", program]).stdout(Stdio::piped()).spawn().unwrap();
        let last = BufReader::new(child.stdout.as_mut().unwrap()).lines().nth(998);
        child.kill().and_then(|()| child.wait()).unwrap();
        assert_eq!(last.unwrap().unwrap(), "999");
    }
}

#[test]
fn a_closed_pipe_ends_the_process_quietly() {
    const SIGPIPE: i32 = 13;
    for engine in ENGINES {
        let folder = Folder::new();
        let mut command = folder.xtl();
        command.args(["eval", engine, "-e", "u:y_es := { n -> u:y_es p_rint! n }; u:y_es 1"]);
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        BufReader::new(child.stdout.take().unwrap()).lines().nth(5000).unwrap().unwrap();
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.signal(), &output.stderr[..]), (Some(SIGPIPE), &[][..]));
    }
}
