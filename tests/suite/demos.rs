//! The demos' pictures and arguments. What they print is checked with the other programs.

use std::fs;

use crate::support::{ENGINES, Folder, Outcome, xtl};

fn run(demo: &str, engine: &str, arguments: &[&str]) -> (Outcome, String) {
    let (folder, path) = (Folder::new(), format!("demos/{demo}.xtl"));
    let outcome =
        xtl(&[&["run", engine, "--draw", folder.path().to_str().unwrap(), &path, "--"], arguments].concat(), "");
    (outcome, fs::read_to_string(folder.path().join(format!("{demo}-1.svg"))).unwrap_or_default())
}

#[test]
fn hanoi_draws_the_picture_in_the_docs() {
    for engine in ENGINES {
        assert!(run("hanoi", engine, &[]).1 == fs::read_to_string("docs/images/hanoi.svg").unwrap(), "{engine}");
    }
}

#[test]
fn hanoi_steps_draws_every_state_for_any_number_of_disks() {
    for engine in ENGINES {
        let (_, svg) = run("hanoi-steps", engine, &["6"]);
        assert_eq!(svg.matches(r#"width="0.8" height="7.0""#).count(), 64 * 3, "posts grow to hold six disks");
        assert_eq!(svg.matches("#DB4105").count(), 64);
        assert_eq!(svg.matches("#9FB4CC").count(), 64 * 2, "the sixth disk has the first color again");
    }
    assert!(run("hanoi-steps", ENGINES[0], &["many"]).0.stderr.starts_with("error[usage]"));
}

#[test]
fn words_reads_the_file_that_it_is_given() {
    let folder = Folder::new();
    folder.write("text", "Ünïcode, one; ONE two.\r\n").write("word", "a").write("none", "1 2 3");
    let count = |file| run("words", ENGINES[0], &[folder.path().join(file).to_str().unwrap()]).0;
    assert!(count("text").stdout.starts_with("4 words, 3 different; the longest is 'Ünïcode'"));
    assert_eq!(count("word").status, Some(0));
    assert!(count("none").stderr.contains("the text has no words"));
}
