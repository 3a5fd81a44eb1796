//! Turns flags and environment variables into a session's options and its host.

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::ArgMatches;
use xtl_runtime::system::{Generator, Input, read_lines};
use xtl_runtime::text::Style;

use super::Refusal;
use crate::{CodeForm, Engine, Host, Mode, Options, Source};

pub(super) fn options(matches: &ArgMatches) -> Options {
    let defaults = Options::default();
    let engine = match value::<String>(matches, "jit") {
        Some(_) => Engine::JitAlways,
        None if flag(matches, "interp") => Engine::Interpreter,
        None => Engine::Jit,
    };
    let pause = Duration::from_millis(value(matches, "delay").copied().unwrap_or(0));
    let form = |name: &String| match name.as_str() {
        "ir" => CodeForm::Ir,
        "clif" => CodeForm::Clif,
        _ => CodeForm::Assembly,
    };
    Options {
        engine,
        mode: if value::<PathBuf>(matches, "context").is_some() { Mode::Incremental } else { Mode::Script },
        typed: !flag(matches, "untyped"),
        threads: value(matches, "threads").copied().unwrap_or(defaults.threads),
        max_items: value(matches, "max-items").copied().unwrap_or(defaults.max_items),
        facts: values(matches, "cfg"),
        search_path: variable("XETAL_PATH").map(|paths| env::split_paths(&paths).collect()).unwrap_or_default(),
        echo: flag(matches, "echo").then_some(pause),
        profile: flag(matches, "profile"),
        show_code: value(matches, "show").map(form),
    }
}

pub(super) fn configure(host: &mut Host, matches: &ArgMatches) -> Result<(), Refusal> {
    if let Some(seed) = seed(matches)? {
        host.generator = Generator::new(seed);
    }
    if let Some(path) = value::<PathBuf>(matches, "events") {
        host.input = Input::events(&read_lines(path).map_err(|error| Refusal::BadUsage(error.to_string()))?);
    }
    if let Some(directory) = value(matches, "draw").cloned().or_else(|| variable("XETAL_DRAW").map(PathBuf::from)) {
        host.picture_directory = directory;
    }
    if let Some(path) = value::<PathBuf>(matches, "FILE") {
        host.name_pictures_after(path);
    }
    host.style = Style { ascii: flag(matches, "ascii"), boxed: flag(matches, "box") };
    host.arguments = values(matches, "WORD");
    Ok(())
}

fn seed(matches: &ArgMatches) -> Result<Option<u64>, Refusal> {
    let (None, Some(text)) = (value::<u64>(matches, "seed"), variable("XETAL_SEED")) else {
        return Ok(value(matches, "seed").copied());
    };
    let complaint = || format!("error: XETAL_SEED must be a whole number from 0 to {}, not {text:?}", u64::MAX);
    text.to_string_lossy().trim().parse().map(Some).map_err(|_| Refusal::BadUsage(complaint()))
}

pub(super) fn source(matches: &ArgMatches) -> Source<'_> {
    match value::<PathBuf>(matches, "FILE") {
        Some(path) => Source::file(path),
        None => Source::text(value::<String>(matches, "expr").map_or("", String::as_str)),
    }
}

pub(super) fn rainbow_brackets() -> bool {
    variable("XETAL_RAINBOW").is_none_or(|setting| setting != "off")
}

/// `None` too if the command has no such option.
pub(super) fn value<'m, T: Clone + Send + Sync + 'static>(matches: &'m ArgMatches, name: &str) -> Option<&'m T> {
    matches.try_get_one(name).ok().flatten()
}

pub(super) fn values<T: Clone + Send + Sync + 'static>(matches: &ArgMatches, name: &str) -> Vec<T> {
    matches.try_get_many(name).into_iter().flatten().flatten().cloned().collect()
}

pub(super) fn flag(matches: &ArgMatches, name: &str) -> bool {
    value(matches, name) == Some(&true)
}

/// An empty variable counts as unset.
fn variable(name: &str) -> Option<OsString> {
    env::var_os(name).filter(|text| !text.is_empty())
}
