//! Traps, warnings, clean-ups and interrupts.

use std::sync::atomic::Ordering;

use xtl_runtime::{Error, Function, Opaque, Outcome, Result, Value};

use super::Evaluator;

/// The most times that one trap runs its body.
const MAX_RUNS: usize = 1000;

/// Why an error on its way out is not for the nearest trap's handler. Clean-ups run all the same.
pub(super) enum Unwinding {
    /// The handler of the trap at this level has already answered it, as a warning.
    To { level: usize, outcome: Outcome },
    /// No trap may have it: it is an interrupt, or a warning that every handler halted.
    Out,
}

impl Evaluator<'_> {
    pub(super) fn trap(&mut self, body: &Function, handler: &Function) -> Result<Value> {
        let level = self.handlers.len();
        let mut runs = 0;
        loop {
            runs += 1;
            self.handlers.push(handler.clone());
            let result = body.apply(self, Value::Unit);
            self.handlers.truncate(level);
            let Err(error) = result else { return result };
            let outcome = match self.unwinding.take() {
                None => self.consult(handler, error.at(self.application))?,
                Some(Unwinding::To { level: target, outcome }) if target == level => outcome,
                passing => {
                    self.unwinding = passing;
                    return Err(error);
                }
            };
            match outcome {
                Outcome::Recover(value) => return Ok(value),
                Outcome::Retry(_) if runs < MAX_RUNS => {}
                Outcome::Retry(error) => {
                    return Err(caused_by(&error, "retry-limit", "is still there after 1000 runs"));
                }
                Outcome::Halt(error) => return Err(error),
                Outcome::Continue(error) => {
                    return Err(caused_by(
                        &error,
                        "not-resumable",
                        "is no warning, so there is no value to go on with",
                    ));
                }
            }
        }
    }

    /// Offers a warning to each handler in turn, from the nearest, before anything is unwound.
    pub(super) fn warn(&mut self, fallback: Value, warning: Error) -> Result<Value> {
        let mut warning = warning.at(self.application);
        for level in (0..self.handlers.len()).rev() {
            match self.consult(&self.handlers[level].clone(), warning.clone())? {
                Outcome::Continue(_) => return Ok(fallback),
                Outcome::Halt(halted) => warning = halted,
                outcome => {
                    self.unwinding = Some(Unwinding::To { level, outcome });
                    return Err(warning);
                }
            }
        }
        self.unwinding = Some(Unwinding::Out);
        Err(warning)
    }

    pub(super) fn ensure(&mut self, body: &Function, cleanup: &Function) -> Result<Value> {
        let result = body.apply(self, Value::Unit);
        // An interrupt that came as the body ended must not stop the clean-up.
        let result = self.poll_interrupt().and(result);
        let unwinding = self.unwinding.take();
        cleanup.apply(self, Value::Unit)?;
        self.unwinding = unwinding;
        result
    }

    fn consult(&mut self, handler: &Function, error: Error) -> Result<Outcome> {
        let answer = handler.apply(self, Opaque::Error(error).into())?;
        match answer.as_opaque() {
            Some(Opaque::Outcome(outcome)) => Ok(outcome.clone()),
            _ => Err(answer.mismatch("type", "one outcome from the handler")),
        }
    }

    #[inline]
    pub(super) fn poll_interrupt(&mut self) -> Result<()> {
        if self.world.host.is_interrupted() { Err(self.interrupted()) } else { Ok(()) }
    }

    /// Lowers the flag, so that clean-ups run unless they are interrupted in their turn.
    #[cold]
    fn interrupted(&mut self) -> Error {
        self.world.host.interrupt.store(0, Ordering::Relaxed);
        self.world.host.abandon_replay();
        self.unwinding = Some(Unwinding::Out);
        Error::new("interrupted", "the program was interrupted")
    }
}

/// A new error at the place of `cause`.
#[cold]
fn caused_by(cause: &Error, code: &'static str, complaint: &str) -> Error {
    let mut error = Error::new(code, format!("error[{}] {complaint}", cause.code)).with_note(cause.to_string());
    error.span = cause.span;
    error
}
