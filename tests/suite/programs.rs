//! Runs every X_eTaL program under `tests/programs` and `demos` on each engine.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::cases;
use crate::support::{ENGINES, Folder, xtl};

#[test]
fn on_the_interpreter() {
    check_all(ENGINES[0]);
}

#[test]
fn on_the_jit() {
    check_all(ENGINES[1]);
}

#[test]
fn on_the_jit_without_thresholds() {
    check_all(ENGINES[2]);
}

fn check_all(engine: &str) {
    let only = env::var("XTL_ONLY").unwrap_or_default();
    let mut paths = [files_below(Path::new("tests/programs")), files_below(Path::new("demos"))].concat();
    paths.retain(|path| path.to_string_lossy().contains(&only));
    paths.sort();
    let (mut count, mut failures) = (0, Vec::new());
    let mut check = |place: String, test: &dyn Fn() -> Result<(), String>| {
        count += 1;
        if let Err(fault) = catch_unwind(AssertUnwindSafe(test)).unwrap_or_else(|_| Err("it panicked".to_owned())) {
            failures.push(format!("---- {place}\n{fault}"));
        }
    };
    for path in &paths {
        let name = path.file_name().unwrap().to_string_lossy();
        if name.ends_with(".cases") {
            for case in cases::parse(&fs::read_to_string(path).unwrap()) {
                check(format!("{}:{}\n{}", path.display(), case.line, case.source), &|| case.check(engine));
            }
        } else if name.ends_with(".xtl") && !name.starts_with(char::is_uppercase) {
            check(path.display().to_string(), &|| check_program(path, engine));
        }
    }
    assert!(count > 0, "no program was found");
    assert!(
        failures.is_empty(),
        "{}\n{} of {count} programs failed with {engine}",
        failures.join("\n"),
        failures.len()
    );
}

fn check_program(path: &Path, engine: &str) -> Result<(), String> {
    let pictures = Folder::new();
    let outcome =
        xtl(&["run", engine, "--seed", "1", "--draw", pictures.path().to_str().unwrap(), path.to_str().unwrap()], "");
    if outcome.status != Some(0) {
        return Err(outcome.stderr);
    }
    let beside = if path.starts_with("demos") { Path::new("tests/programs").join(path) } else { path.to_owned() };
    let expected_path = beside.with_extension("out");
    if engine == ENGINES[0] && env::var_os("XTL_BLESS").is_some() {
        fs::create_dir_all(expected_path.parent().unwrap()).unwrap();
        fs::write(&expected_path, &outcome.stdout).unwrap();
    }
    let expected =
        fs::read_to_string(&expected_path).map_err(|cause| format!("{}: {cause}", expected_path.display()))?;
    if outcome.stdout == expected { Ok(()) } else { Err(format!("expected:\n{expected}\nfound:\n{}", outcome.stdout)) }
}

fn files_below(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files_below(&path) } else { vec![path] }).collect()
}
