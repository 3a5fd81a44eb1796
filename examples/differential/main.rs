//! Runs generated programs on the evaluator and on the JIT, and shrinks any on which they differ.
//!
//! ```text
//! cargo run --release --example differential -- --seconds 60
//! ```
//!
//! `cargo test` runs it on a few hundred programs.

mod campaign;
mod generate;
mod judge;
mod shrink;
mod worker;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};

use campaign::Campaign;
use judge::{Judge, Settings};

fn command() -> Command {
    let number =
        |name, value, help| Arg::new(name).long(name).value_name(value).help(help).value_parser(value_parser!(u64));
    let flag = |name, help| Arg::new(name).long(name).help(help).action(ArgAction::SetTrue);
    let file = Arg::new("file").long("file").value_name("FILE").value_parser(value_parser!(PathBuf));
    Command::new("differential").about("Compares the JIT with the evaluator on generated programs").args([
        number("count", "N", "How many programs to run [default: 300, or no limit with --seconds]"),
        number("seconds", "S", "Stop after this long"),
        number("seed", "N", "The seed of the first program; each later one takes the next").default_value("1"),
        number("jobs", "N", "How many programs run at a time").default_value("1"),
        number("threads", "N", "Threads for the JIT's loops; the evaluator always has one").default_value("2"),
        number("failures", "N", "Stop after this many failures").default_value("5"),
        number("timeout", "S", "How long one run may take").default_value("20"),
        flag("thresholds", "Test --jit, with its cost model, in place of --jit=always"),
        flag("print", "Print the programs, and run nothing"),
        file.help("Test and shrink this program alone"),
        flag(worker::FLAG, "").hide(true),
        // What `cargo test` hands to every test target.
        Arg::new("filter").hide(true).num_args(0..).allow_hyphen_values(true),
    ])
}

fn main() -> ExitCode {
    let arguments = command().get_matches();
    if arguments.get_flag(worker::FLAG) {
        worker::serve();
        return ExitCode::SUCCESS;
    }
    let filters: Vec<&String> = arguments.get_many("filter").into_iter().flatten().collect();
    let is_filtered_out =
        |word: &&String| *word == "--list" || !word.starts_with('-') && !"differential".contains(*word);
    if filters.iter().any(is_filtered_out) || run(&arguments) { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// Whether all went well.
fn run(arguments: &ArgMatches) -> bool {
    let optional = |name| arguments.get_one::<u64>(name).copied();
    let number = |name| optional(name).expect("it has a default");
    let settings = Settings {
        has_thresholds: arguments.get_flag("thresholds"),
        threads: number("threads"),
        timeout: Duration::from_secs(number("timeout")),
    };
    if let Some(path) = arguments.get_one::<PathBuf>("file") {
        return match xtl_runtime::system::read_text(path) {
            Ok(program) => {
                campaign::examine(&mut Judge::new(settings), &path.display().to_string(), &program).fault.is_none()
            }
            Err(error) => {
                eprintln!("{error}");
                false
            }
        };
    }
    let duration = optional("seconds").map(Duration::from_secs);
    let count = optional("count").unwrap_or(if duration.is_some() { u64::MAX } else { 300 });
    let seeds = number("seed")..number("seed").saturating_add(count);
    if arguments.get_flag("print") {
        seeds.for_each(|seed| println!("# seed {seed}\n{}", generate::program(seed)));
        return true;
    }
    Campaign { seeds, duration, jobs: number("jobs"), most_failures: number("failures"), settings }.run()
}
