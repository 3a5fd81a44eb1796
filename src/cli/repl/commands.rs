//! The REPL's own commands, which start with `)`.

use std::time::Duration;

use xtl_runtime::Builtin;

use super::load;
use crate::cli::print;
use crate::syntax::to_ascii;
use crate::{Definition, Error, Session};

/// How each is written, and what it does.
pub(super) const COMMANDS: [(&str, &str); 6] = [
    (")fns", "lists the functions defined so far, with their types"),
    (")vars", "lists the variables"),
    (")def NAME", "shows the definition of a name"),
    (")help NAME", "shows a built-in's type and an example"),
    (")time EXPR", "runs an expression, and shows how long it took"),
    (")quit", "leaves, as does Ctrl-D"),
];

pub(super) fn is_quit(entry: &str) -> bool {
    matches!(entry.trim(), ")quit" | ")off")
}

pub(super) fn carry_out(session: &mut Session, command: &str) -> Result<(), Error> {
    let (word, rest) = command.split_once(char::is_whitespace).unwrap_or((command, ""));
    let answer = match (word, &*to_ascii(rest.trim())) {
        ("fns" | "vars", "") => {
            let listed = session.definitions().into_iter().filter(|listed| listed.is_function == (word == "fns"));
            listed.map(|definition| signature(&definition) + "\n").collect()
        }
        ("def", name) if !name.is_empty() => definition(session, name)?.source,
        ("help", "") => overview(),
        ("help", name) => match Builtin::from_name(name) {
            Some(builtin) => help(builtin),
            None => definition(session, name).map(|found| format!("{}\n{}", signature(&found), found.source))?,
        },
        ("time", code) if !code.is_empty() => time(session, rest)?,
        _ => {
            Err(xtl_runtime::Error::new("bad-command", format!("cannot do `){command}`; `)help` lists the commands")))?
        }
    };
    print(session.host(), &answer)
}

fn signature(definition: &Definition) -> String {
    format!("{} : {}", definition.name, definition.type_text)
}

fn definition(session: &Session, name: &str) -> Result<Definition, Error> {
    let found = session.definitions().into_iter().find(|definition| definition.name == name);
    found.ok_or_else(|| xtl_runtime::Error::new("undefined-name", format!("`{name}` is not defined")).into())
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
