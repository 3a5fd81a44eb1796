//! The REPL's own commands, which start with `)`.

use std::time::Duration;

use xtl_runtime::Builtin;

use super::load;
use crate::cli::print;
use crate::scope::closest;
use crate::syntax::{Name, to_ascii};
use crate::{Definition, Error, Session, Source};

/// How each is written, and what it does.
pub(super) const COMMANDS: [(&str, &str); 8] = [
    (")fns", "lists the functions defined so far, with their types"),
    (")vars", "lists the variables"),
    (")def NAME", "shows the definition of a name"),
    (")help NAME", "shows a built-in's type and an example"),
    (")builtins", "lists the built-ins"),
    (")load FILE", "runs a program and keeps its definitions"),
    (")time EXPR", "runs an expression and shows how long it took"),
    (")quit", "leaves, as does Ctrl-D"),
];

pub(super) fn is_quit(entry: &str) -> bool {
    matches!(entry.trim(), ")quit" | ")off" | ")exit")
}

pub(super) fn carry_out(session: &mut Session, command: &str) -> Result<(), Error> {
    let (word, rest) = command.split_once(char::is_whitespace).unwrap_or((command, ""));
    let answer = match (word, &*to_ascii(rest.trim())) {
        ("fns" | "vars", "") => {
            let listed = session.definitions().into_iter().filter(|listed| listed.is_function == (word == "fns"));
            listed.map(|definition| signature(&definition) + "\n").collect()
        }
        ("help", "") => overview(),
        ("help" | "def", name) if let Some(builtin) = builtin_named(name) => help(builtin),
        ("help", name) => definition(session, name).map(|found| format!("{}\n{}", signature(&found), found.source))?,
        ("def", name) if !name.is_empty() => definition(session, name)?.source,
        ("builtins", "") => builtin_names(),
        ("load", path) if !path.is_empty() => return session.load(Source::file(rest.trim().trim_matches('"'))),
        ("time", code) if !code.is_empty() => time(session, rest)?,
        _ => return Err(misused(word)),
    };
    print(session.host(), &answer)
}

fn misused(word: &str) -> Error {
    let message = match COMMANDS.iter().find(|(form, _)| form[1..].split(' ').next() == Some(word)) {
        Some((form, effect)) => format!("write `{form}`, which {effect}"),
        None => format!("there is no command `){word}`; `)help` lists them"),
    };
    xtl_runtime::Error::new("bad-command", message).into()
}

/// The name may have an axis subscript.
fn builtin_named(name: &str) -> Option<Builtin> {
    let unsubscripted = || name.trim_end_matches(|last: char| last.is_ascii_digit()).strip_suffix('_');
    Builtin::from_name(name).or_else(|| Builtin::from_name(unsubscripted()?))
}

fn builtin_names() -> String {
    let row = |row: &[Builtin]| row.iter().map(|builtin| format!("{:15}", builtin.name())).collect::<String>();
    Builtin::ALL.chunks(5).map(|builtins| row(builtins).trim_end().to_owned() + "\n").collect()
}

fn signature(definition: &Definition) -> String {
    format!("{} : {}", definition.name, definition.type_text)
}

fn definition(session: &Session, name: &str) -> Result<Definition, Error> {
    let definitions = session.definitions();
    definitions.iter().find(|definition| definition.name == name).cloned().ok_or_else(|| {
        let builtins = Builtin::ALL.iter().map(|builtin| builtin.name());
        let known: Vec<_> =
            definitions.iter().map(|definition| &*definition.name).chain(builtins).map(Name::new).collect();
        let message = format!("`{name}` is neither a built-in function nor one of your definitions");
        let help = closest(&Name::new(name), &known).map(|meant| format!("did you mean `{meant}`?"));
        Error::from(xtl_runtime::Error::new("undefined-name", message)).with_help(help)
    })
}

fn overview() -> String {
    let others =
        [("[]E_X \"NAME\"", "unbinds a name"), ("Tab", "completes a name"), ("Ctrl-C", "stops what is running")];
    COMMANDS.iter().chain(&others).map(|(form, effect)| format!("{form:14}{effect}\n")).collect()
}

fn help(builtin: Builtin) -> String {
    format!("{} : {}\n{}\nExample: {}", builtin.name(), builtin.signature(), builtin.description(), builtin.example())
}

fn time(session: &mut Session, code: &str) -> Result<String, Error> {
    let before = (session.run_time(), session.compile_time());
    load(session, code)?;
    let since = |now: Duration, before| now.saturating_sub(before).as_secs_f64() * 1e3;
    let (run, compile) = (since(session.run_time(), before.0), since(session.compile_time(), before.1));
    Ok(format!("run {run:.3} ms, compile {compile:.3} ms"))
}
