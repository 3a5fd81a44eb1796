//! Runs a program one statement at a time, showing each first.

use std::collections::HashMap;
use std::time::Duration;

use super::{Error, Session};
use crate::core::Piece;
use crate::syntax::notation;

impl Session {
    pub(super) fn run_with_echo(&mut self, piece: &Piece, pause: Duration) -> Result<(), Error> {
        // The statements that one macro call wrote are shown once, as the call.
        let mut shown: Vec<_> = piece.spans.iter().map(|&span| self.sources.locate(span)).collect();
        shown.dedup();
        let turns: HashMap<_, _> = shown.iter().copied().zip(0..).collect();
        let mut statements = &piece.statements[..];
        for (turn, &span) in shown.iter().enumerate() {
            let source = self.sources.slice(span);
            let decorated = if self.host.stdout.is_terminal() {
                notation::colored(source)
            } else {
                notation::decorate(source).unwrap_or_else(|_| source.to_owned())
            };
            self.host.write_line(&decorated)?;
            self.host.flush()?;
            std::thread::sleep(pause);
            let is_later = |span| turns.get(&self.sources.locate(span)).is_some_and(|&other| other > turn);
            let due = statements.iter().take_while(|statement| !is_later(statement.span)).count();
            self.run(&statements[..due])?;
            statements = &statements[due..];
        }
        self.run(statements)
    }
}
