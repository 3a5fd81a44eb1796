//! The commands and flags, and their help.

use std::path::PathBuf;

use clap::builder::RangedU64ValueParser;
use clap::{Arg, ArgAction, ArgGroup, Command, value_parser};

pub const COMMANDS: [&str; 8] = ["run", "eval", "repl", "type", "expand", "render", "compare", "explain"];

const USAGE: &str = "xtl [OPTIONS] <FILE> [-- <WORD>...]\n       xtl [OPTIONS] <COMMAND>";

const EPILOGUE: &str = "\
`xtl FILE` is `xtl run FILE`, and a bare `xtl` at a terminal is `xtl repl`.

Environment:
  XETAL_PATH         Directories to search for libraries, separated by `:`
  XETAL_SEED         The seed when there is no --seed
  XETAL_DRAW         The picture directory when there is no --draw
  XETAL_RAINBOW=off  Plain brackets in the REPL

Exit status: 0 on success, 1 after any error[code] or if `compare` finds a difference, 2 for bad usage.";

pub fn command() -> Command {
    Command::new("xtl")
        .about("A JIT compiler for the X_eTaL array language")
        .version(env!("CARGO_PKG_VERSION"))
        .propagate_version(true)
        .override_usage(USAGE)
        .after_help(EPILOGUE)
        .allow_external_subcommands(true)
        .args(global_options().map(|option| option.global(true).help_heading("Options for every command")))
        .subcommands([
            running("run", "Run a program, printing the value of each top-level expression"),
            running("eval", "The same as run; usually `xtl eval -e '1 + 2'`"),
            Command::new("repl").about("Work line by line; `)help` lists its commands"),
            with_source("type", "Print the type of each top-level statement, or of a library's exports"),
            with_source("expand", "Print the source with its macro calls expanded"),
            with_source("render", "Print the source in the decorated notation").args([
                flag("raw", "Turn decorated source back into ASCII"),
                flag("color", "Highlight it for a terminal").conflicts_with("raw"),
                flag("rainbow", "Highlight it, with brackets coloured by depth").conflicts_with("raw"),
                flag("latex", "").hide(true),
                flag("html", "").hide(true),
            ]),
            Command::new("compare")
                .about("Run programs on both engines with the same seed and input; report agreement and times")
                .args([
                    path("FILE", "The programs; each runs twice, and its output is not shown")
                        .num_args(1..)
                        .required(true),
                    flag("json", "Print one JSON array, with an object for each program"),
                    untyped(),
                    words(),
                ]),
            with_source("explain", "Run a program, hiding its output, and show what was compiled and how").args([
                option("show", "FORM", "Also print the generated code").value_parser(["ir", "clif", "asm"]),
                untyped(),
                words(),
            ]),
        ])
}

fn global_options() -> [Arg; 10] {
    let positive = RangedU64ValueParser::<usize>::new().range(1..);
    [
        option("jit", "WHEN", "Compile hot code (the default); --jit=always compiles all that it can")
            .num_args(0..=1)
            .require_equals(true)
            .value_parser(["always"]),
        flag("interp", "Use only the reference evaluator").conflicts_with("jit"),
        option("threads", "N", "Split large loops over N threads [default: one for each core]").value_parser(positive),
        option("seed", "N", "Seed r_oll! [default: unpredictable]").value_parser(value_parser!(u64)),
        option("draw", "DIR", "Where []S_HOW writes pictures [default: .]").value_parser(value_parser!(PathBuf)),
        option("events", "FILE", "Take input lines from FILE, skipping blank and # lines")
            .value_parser(value_parser!(PathBuf)),
        flag("ascii", "Draw frames in ASCII"),
        flag("box", "Frame every array that is printed"),
        option("cfg", "NAME", "Set a fact for c_fg<; may be repeated").action(ArgAction::Append),
        option("max-items", "N", "The most items that a stored array may have [default: 268435456]")
            .value_parser(positive),
    ]
}

fn running(name: &'static str, about: &'static str) -> Command {
    with_source(name, about).args([
        untyped(),
        flag("echo", "Show each statement, decorated, before its output"),
        option("delay", "MS", "With --echo, pause this long after showing each statement")
            .value_parser(value_parser!(u64))
            .requires("echo"),
        option("context", "FILE2", "Run FILE2 silently first, and keep its definitions")
            .value_parser(value_parser!(PathBuf))
            .conflicts_with_all(["echo", "untyped"]),
        flag("profile", "Report time and allocation by function and line, on standard error"),
        words(),
    ])
}

fn with_source(name: &'static str, about: &'static str) -> Command {
    Command::new(name)
        .about(about)
        .arg(path("FILE", "The source file"))
        .arg(option("expr", "TEXT", "The source itself, in place of a file").short('e').allow_hyphen_values(true))
        .group(ArgGroup::new("source").args(["FILE", "expr"]).required(true))
}

fn untyped() -> Arg {
    flag("untyped", "Skip the type check")
}

fn words() -> Arg {
    Arg::new("WORD").help("The program's arguments, which `[]A_RGS @` gives").num_args(0..).last(true)
}

fn path(name: &'static str, help: &'static str) -> Arg {
    Arg::new(name).help(help).value_parser(value_parser!(PathBuf))
}

fn flag(name: &'static str, help: &'static str) -> Arg {
    Arg::new(name).long(name).help(help).action(ArgAction::SetTrue)
}

fn option(name: &'static str, value: &'static str, help: &'static str) -> Arg {
    Arg::new(name).long(name).value_name(value).help(help)
}
