//! Files as people really save them, and writes that fail.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::support::{Folder, binary_line, finish};

fn as_editors_save(text: &str) -> [Vec<u8>; 5] {
    let windows = format!("\u{FEFF}{}", text.replace('\n', "\r\n"));
    [
        text.into(),
        text.trim_end().replace("  ", "\t").into(),
        windows.clone().into(),
        windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        windows.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ]
}

#[test]
fn every_kind_of_text_file_reads_the_same_however_it_was_saved() {
    let program = r#""k:" u_se< "Kit"
  k:word c_at r"-
é"
n_umbers []N_GET "mes données/data.txt"
2 t_ake []U_CS @ i_nclude< "data.txt"
d_isclose f_irst "list.toml" []L_IST "names"
[]E_VENT @
"#;
    let files = [
        ("mon programme.xtl", program),
        ("Kit.xtl", "l:word := \"ünï\"\n"),
        ("data.txt", "1\n2  3\n"),
        ("list.toml", "names = [\n  \"Zoë\"]\n"),
        ("events", "# first\nkey é\n"),
    ];
    for way in 0..as_editors_save("").len() {
        let folder = Folder::new();
        for (name, text) in files {
            folder.write(&format!("mes données/{name}"), &as_editors_save(text)[way]);
        }
        let outcome =
            finish(folder.xtl().args(["mes données/mon programme.xtl", "--events", "mes données/events"]), "");
        assert_eq!(outcome.stdout, "ünï-\né\n1.0 2.0 3.0\n49 10\nZoë\nkey é\n", "{way}: {}", outcome.stderr);
    }
}

#[test]
fn lines_may_all_end_in_a_carriage_return() {
    let program = "# first\r\"k:\" u_se< \"Kit\"\rk:one\r2\rd_isclose f_irst \"list.toml\" []L_IST \"names\"\r[]E_VENT @\r[]U_CS []N_GET \"data\"\r1 / 0";
    for ending in ["", "\r", "\n"] {
        let folder = Folder::new();
        folder.write("main.xtl", format!("{program}{ending}")).write("Kit.xtl", "# first\rl:one := 1\r");
        folder
            .write("list.toml", "# first\rnames = [\"a\"]\r")
            .write("events", "# first\rtick 2\r")
            .write("data", "a\rb");
        let outcome = finish(folder.xtl().args(["main.xtl", "--events", "events"]), "");
        assert_eq!(outcome.stdout, "1\n2\na\ntick 2\n97 13 98\n", "{}", outcome.stderr);
        assert!(outcome.stderr.contains("main.xtl:8:1"), "{outcome:?}");
    }
}

#[test]
fn among_line_feeds_a_carriage_return_is_white_space_but_may_not_hide_code() {
    let run = |source: &str| finish(Folder::new().write("main.xtl", source).xtl().arg("main.xtl"), "");
    assert_eq!(run("1 +\r2 # sum\r\r\n4\n").stdout, "3\n4\n");
    let outcome = run("1\n# first\r2\n");
    assert!(outcome.stderr.contains("carriage return") && outcome.stderr.contains("main.xtl:2:8"), "{outcome:?}");
}

#[test]
fn standard_input_reads_the_same_however_it_was_saved() {
    let text = "Zoë\n\nĊ\n";
    for saved in as_editors_save(text).into_iter().chain([text.replace('\n', "\r").into()]) {
        let folder = Folder::new();
        folder.write("input", &saved).write("main.xtl", "[]R_EAD @; []R_EAD @; []R_EAD @; []E_VENT @");
        let run = |command| {
            let input = fs::File::open(folder.path().join("input")).unwrap();
            String::from_utf8(folder.xtl().args([command, "main.xtl"]).stdin(input).output().unwrap().stdout).unwrap()
        };
        assert_eq!(run("run"), format!("{text}end\n"), "{saved:?}");
        assert!(run("compare").starts_with("main.xtl: the engines agree\n"), "{saved:?}");
    }
}

#[test]
fn an_unreadable_source_is_named_with_the_cause() {
    let folder = Folder::new();
    folder.write("latin.xtl", b"\"caf\xE9\"").write("folder/a", "");
    for (path, cause) in [("absent.xtl", "No such file"), ("folder", "Is a directory"), ("latin.xtl", "not UTF-8 text")]
    {
        let outcome = finish(folder.xtl().arg(path), "");
        assert_eq!(outcome.status, Some(1));
        assert!(outcome.stderr.starts_with(&format!("error[io]: cannot read {path}: ")), "{outcome:?}");
        assert!(outcome.stderr.contains(cause), "{outcome:?}");
    }
}

#[test]
fn a_write_that_fails_part_way_leaves_the_old_file_whole() {
    for program in [r#"(99999 r_eshape "x") []N_PUT "kept""#, r#"(r_ange 99999) []S_AVE "kept""#] {
        let folder = Folder::new();
        let mut command = folder.write("kept", "old").command("sh");
        command.args(["-c", "trap '' XFSZ; ulimit -f 8; exec \"$@\"", "sh"]).args(binary_line());
        let outcome = finish(command.args(["eval", "-e", program]), "");
        assert!(outcome.stderr.starts_with("error[io]: cannot write kept: File too large"), "{outcome:?}");
        assert_eq!(fs::read_to_string(folder.path().join("kept")).unwrap(), "old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}

#[test]
fn replacing_a_file_keeps_its_permissions_and_the_links_to_it() {
    let folder = Folder::new();
    let target = folder.write("target", "old").path().join("target");
    fs::set_permissions(&target, fs::Permissions::from_mode(0o750)).unwrap();
    symlink("target", folder.path().join("link")).unwrap();
    finish(folder.xtl().args(["eval", "-e", r#""new\n" []N_PUT "link""#]), "");
    assert_eq!(fs::read_to_string(&target).unwrap(), "new\n");
    assert_eq!(fs::metadata(&target).unwrap().permissions().mode() & 0o777, 0o750);
}

#[test]
fn streams_and_devices_are_written_in_place() {
    let folder = Folder::new();
    let log = folder.path().join("log");
    let program = r#"1; "no newline " []N_PUT "/dev/stdout"; "lost" []N_PUT "/dev/null""#;
    folder.xtl().args(["eval", "-e", program]).stdout(fs::File::create(&log).unwrap()).status().unwrap();
    assert_eq!(fs::read_to_string(log).unwrap(), "1\nno newline 11\n4\n");
}

#[test]
fn a_full_standard_output_is_an_error() {
    let full = fs::File::options().write(true).open("/dev/full").unwrap();
    let folder = Folder::new();
    let output = folder.xtl().args(["eval", "-e", "1"]).stdout(full).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(output.stderr.starts_with(b"error[io]: cannot write standard output"));
}
