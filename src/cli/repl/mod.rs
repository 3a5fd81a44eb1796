//! `xtl repl`: each entry is loaded into one session, so it is compiled as a file is and runs once.

mod commands;
mod editor;

use std::sync::atomic::Ordering;

use super::conclude;
use crate::syntax::{TokenKind, scan, to_ascii};
use crate::{Error, Session, Source};
use editor::Editor;

pub(super) fn run(mut session: Session) -> u8 {
    let ended = converse(&mut session);
    conclude(session.host(), ended)
}

fn converse(session: &mut Session) -> Result<(), Error> {
    let mut editor = session.host().input.is_terminal().then(|| Editor::new(session.host())).transpose()?;
    loop {
        let entry = match &mut editor {
            Some(editor) => editor.read_entry(session.definitions())?,
            None => read_piped_entry(session)?,
        };
        let Some(entry) = entry.filter(|entry| !commands::is_quit(entry)) else { return Ok(()) };
        session.host().interrupt.store(0, Ordering::Relaxed);
        let result = match entry.trim_start().strip_prefix(')') {
            Some(command) => commands::carry_out(session, command),
            None => load(session, &entry),
        };
        conclude(session.host(), result);
    }
}

fn load(session: &mut Session, text: &str) -> Result<(), Error> {
    session.load(Source::Text { name: "repl", text }).map_err(|error| {
        let help = match (&*error.code, text.trim()) {
            ("undefined-name", "help" | "exit" | "quit") => Some("`)help` lists the commands, and `)quit` leaves"),
            ("rebind" | "duplicate-definition", _) => Some("`[]E_X \"NAME\"` frees a name of an earlier entry"),
            _ => None,
        };
        error.with_help(help)
    })
}

fn read_piped_entry(session: &mut Session) -> Result<Option<String>, Error> {
    let Some(mut entry) = session.host().read_line()? else { return Ok(None) };
    while is_unfinished(&entry)
        && let Some(line) = session.host().read_line()?
    {
        entry.extend(["\n", &line]);
    }
    Ok(Some(entry))
}

/// Whether a bracket, or a string that may span lines, is still open.
fn is_unfinished(entry: &str) -> bool {
    let code = to_ascii(entry.trim_start().trim_start_matches(')'));
    let mut open = 0_usize;
    for token in scan(&code, 0) {
        match token.map(|token| token.kind) {
            Ok(TokenKind::OpenParen | TokenKind::OpenBrace | TokenKind::OpenBracket) => open += 1,
            Ok(TokenKind::CloseParen | TokenKind::CloseBrace | TokenKind::CloseBracket) if open == 0 => return false,
            Ok(TokenKind::CloseParen | TokenKind::CloseBrace | TokenKind::CloseBracket) => open -= 1,
            Ok(_) => {}
            Err(fault) => {
                let rest =
                    fault.span.filter(|span| span.end as usize == code.len()).map(|span| &code[span.start as usize..]);
                return fault.code == "bad-string" && rest.is_some_and(|rest| rest.starts_with(['r', 'c']));
            }
        }
    }
    open > 0
}
