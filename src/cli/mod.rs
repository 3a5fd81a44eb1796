//! The `xtl` command.

mod advice;
mod compare;
mod grammar;
mod rainbow;
mod repl;
mod settings;

use std::ffi::OsString;
use std::mem::replace;
use std::path::PathBuf;

use clap::ArgMatches;
use xtl_runtime::system::Output;

use crate::syntax::{notation, to_ascii};
use crate::{Error, Host, Mode, Options, Session, Source};
use settings::{flag, source, value};

const SUCCESS: u8 = 0;
const FAILURE: u8 = 1;
const BAD_USAGE: u8 = 2;

/// The authoring tools of the original interpreter.
const LEFT_OUT: [&str; 9] = ["fmt", "lex", "parse", "core", "doc", "lint", "migrate", "diagram", "edit"];

/// Why a command line is not carried out.
enum Refusal {
    /// It asks for help or the version, which is this text.
    Answer(String),
    BadUsage(String),
}

/// Carries out a command line, given without the program's name, and gives the exit status.
pub fn run(words: impl IntoIterator<Item = impl Into<OsString>>, mut host: Host) -> u8 {
    let parsed = parse(words.into_iter().map(Into::into).collect(), &host).and_then(|(command, matches)| {
        settings::configure(&mut host, &matches)?;
        Ok((command, matches))
    });
    match parsed {
        Ok((command, matches)) => crate::eval::with_deep_stack(|| execute(&command, &matches, host)),
        Err(Refusal::Answer(text)) => {
            let written = print(&mut host, &text);
            conclude(&mut host, written)
        }
        Err(Refusal::BadUsage(complaint)) => {
            let _ = host.write_error_line(complaint.trim_end());
            BAD_USAGE
        }
    }
}

fn parse(words: Vec<OsString>, host: &Host) -> Result<(String, ArgMatches), Refusal> {
    let parse_after = |first: &[&str]| {
        let line = ["xtl"].iter().chain(first).map(OsString::from).chain(words.iter().cloned());
        let mut matches = grammar::command().try_get_matches_from(line).map_err(|error| match error.use_stderr() {
            true => Refusal::BadUsage(advice::complaint(error)),
            false => Refusal::Answer(error.to_string()),
        })?;
        Ok(matches.remove_subcommand())
    };
    let left_out = |tool: &str| Refusal::BadUsage(format!("xtl leaves out `{tool}`; the original xetal has it"));
    let has_command = words.iter().any(|word| grammar::COMMANDS.iter().any(|command| word == command));
    let parsed = match parse_after(&[]) {
        Ok(Some((name, _))) if LEFT_OUT.contains(&name.as_str()) => return Err(left_out(&name)),
        Ok(Some((word, _))) if let Some(complaint) = advice::misspelt_command(&word) => {
            Err(Refusal::BadUsage(complaint))
        }
        Ok(Some((file, _))) if !grammar::COMMANDS.contains(&file.as_str()) => parse_after(&["run"]),
        // An option of `run` may have come before the file.
        Err(Refusal::BadUsage(_)) if !has_command => parse_after(&["run"]),
        Ok(None) if host.input.is_terminal() => parse_after(&["repl"]),
        parsed => parsed,
    }?;
    let (command, matches) = parsed.ok_or_else(|| Refusal::BadUsage(grammar::command().render_help().to_string()))?;
    match ["latex", "html"].into_iter().find(|form| flag(&matches, form)) {
        Some(form) => Err(left_out(&format!("render --{form}"))),
        None => Ok((command, matches)),
    }
}

fn execute(command: &str, matches: &ArgMatches, host: Host) -> u8 {
    let options = settings::options(matches);
    match command {
        "compare" => return compare::run(matches, &options, host),
        "repl" => return repl::run(Session::new(Options { mode: Mode::Interactive, ..options }, host)),
        _ => {}
    }
    let (session, source) = (&mut Session::new(options, host), source(matches));
    let result = match command {
        "type" => session.types(source).and_then(|lines| print(session.host(), &lines.join("\n"))),
        "expand" => session.expand(source).and_then(|text| print(session.host(), &text)),
        "render" => render(session, source, matches),
        "explain" => explain(session, source),
        _ => run_program(session, source, matches),
    };
    let result = result.map_err(|error| error.with_help(source.path().and_then(advice::missing_file)));
    let status = conclude(session.host(), result);
    if let Some(profile) = session.profile() {
        let _ = session.host().write_error_line(&profile);
    }
    status
}

fn run_program(session: &mut Session, source: Source<'_>, matches: &ArgMatches) -> Result<(), Error> {
    if let Some(context) = value::<PathBuf>(matches, "context") {
        load_silently(session, Source::file(context))?;
    }
    session.load(source)
}

fn explain(session: &mut Session, source: Source<'_>) -> Result<(), Error> {
    let ran = load_silently(session, source);
    if ran.as_ref().err().is_none_or(|error| error.at_run_time) {
        let explanation = session.explanation();
        print(session.host(), &explanation)?;
    }
    ran
}

fn load_silently(session: &mut Session, source: Source<'_>) -> Result<(), Error> {
    let stdout = replace(&mut session.host().stdout, Output::Discard);
    let result = session.load(source);
    session.host().stdout = stdout;
    result
}

fn render(session: &mut Session, source: Source<'_>, matches: &ArgMatches) -> Result<(), Error> {
    let text = session.render(source, |text| match ["raw", "rainbow", "color"].map(|form| flag(matches, form)) {
        [true, ..] => Ok(to_ascii(text)),
        [_, true, _] => Ok(rainbow::paint(notation::highlight(text).iter().map(|run| (run.class, &*run.text)))),
        [.., true] => Ok(notation::colored(text)),
        _ => notation::decorate(text),
    })?;
    print(session.host(), &text)
}

/// Prints text that may have its final line feed already, or be empty.
fn print(host: &mut Host, text: &str) -> Result<(), Error> {
    if !text.is_empty() {
        host.write_line(text.strip_suffix('\n').unwrap_or(text))?;
    }
    Ok(host.flush()?)
}

/// Reports any error, and gives the exit status.
fn conclude(host: &mut Host, result: Result<(), Error>) -> u8 {
    let Err(error) = result else { return SUCCESS };
    // If standard error fails too, the status is all that is left.
    let _ = host.write_error_line(&error.to_string());
    FAILURE
}
