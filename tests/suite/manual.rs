//! Keeps the manual true. `XTL_BLESS=1` rewrites its rows for the built-ins.

use std::{env, fs};

use xtl_runtime::{Builtin, Effect};

use crate::support::{ENGINES, Folder, finish, xtl};

const REFERENCE: &str = "docs/builtins.md";

/// An `xtl` block is a program, and its `#>` lines are what it prints, ending with the start of its error if it
/// fails. A block that starts with a comment naming a library is that file, for the later blocks of its page.
#[test]
fn examples_print_what_they_show() {
    let mut count = 0;
    for page in fs::read_dir("docs").unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_file()) {
        let (text, folder) = (fs::read_to_string(&page).unwrap(), Folder::new());
        for block in text.split("```xtl\n").skip(1).map(|rest| rest.split("```").next().unwrap()) {
            let title = block.lines().next().and_then(|line| line.strip_prefix("# "));
            if let Some(file) = title.filter(|title| title.ends_with(".xtl") || title.ends_with(".xtlm")) {
                folder.write(file, block);
                continue;
            }
            let shown = block.lines().filter_map(|line| line.strip_prefix("#>"));
            let shown: Vec<&str> = shown.map(|line| line.strip_prefix(' ').unwrap_or(line)).collect();
            for engine in [ENGINES[0], ENGINES[2]] {
                let outcome = finish(folder.xtl().args(["eval", engine, "--seed", "1", "-e", block]), "");
                let error = outcome.stderr.lines().find(|line| line.starts_with("error["));
                let code = error.and_then(|line| line.split(':').next());
                let printed: Vec<&str> = outcome.stdout.lines().map(str::trim_end).chain(code).collect();
                assert_eq!(printed, shown, "in {}, with {engine}:\n{block}{}", page.display(), outcome.stderr);
            }
            count += 1;
        }
    }
    assert!(count > 0, "no example was found");
}

#[test]
fn the_reference_has_the_row_of_every_builtin() {
    let page = fs::read_to_string(REFERENCE).unwrap();
    let mut lines: Vec<String> = page.lines().map(String::from).collect();
    for &builtin in Builtin::ALL {
        let start = format!("| {} |", code(builtin.name()));
        let line = lines.iter_mut().find(|line| line.starts_with(&start));
        *line.unwrap_or_else(|| panic!("add a line `{start}` to a table of {REFERENCE}")) = row(builtin);
    }
    if env::var_os("XTL_BLESS").is_some() {
        return fs::write(REFERENCE, lines.join("\n") + "\n").unwrap();
    }
    for (written, true_line) in page.lines().zip(&lines) {
        assert_eq!(written, true_line, "{REFERENCE} is out of date; run this test with XTL_BLESS=1");
    }
}

fn row(builtin: Builtin) -> String {
    let needs_a_setting = matches!(builtin.effect(), Effect::World | Effect::MacroHook)
        || ["[]E_X", "[]E_VENT"].iter().any(|name| builtin.example().contains(name));
    let result = if needs_a_setting {
        Vec::new()
    } else {
        let outcome = xtl(&["eval", "--seed", "1", "-e", builtin.example()], "");
        assert_eq!(outcome.status, Some(0), "{}", outcome.stderr);
        outcome.stdout.lines().map(code).collect()
    };
    let [name, signature, example] = [builtin.name(), builtin.signature(), builtin.example()].map(code);
    format!("| {name} | {signature} | {} | {example} | {} |", builtin.description(), result.join("<br>"))
}

fn code(text: &str) -> String {
    format!("`{}`", text.replace('|', "\\|"))
}
