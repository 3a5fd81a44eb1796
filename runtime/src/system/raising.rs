//! Errors as values: raising them, reading them, and a handler's outcomes.

use crate::{Error, Opaque, Outcome, Result, Value, fail};

pub fn signal(code: Value, message: Value) -> Result<Value> {
    Err(coded_error(code.to_text()?, message.to_text()?)?)
}

pub fn panic(message: Value) -> Result<Value> {
    Err(Error::new("panic", message.to_text()?))
}

/// The error that a strand of a code and a message stands for.
pub fn warning(strand: &Value) -> Result<Error> {
    let [code, message] = strand.to_two_texts("a code and a message")?;
    coded_error(code, message)
}

/// An error with a code of the program's choosing.
fn coded_error(code: String, message: String) -> Result<Error> {
    let is_word = |word: &str| !word.is_empty() && word.bytes().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit());
    if !code.split('-').all(is_word) {
        fail!("bad-code", "{code:?} cannot be a code: use lowercase letters and digits, with hyphens between them");
    }
    Ok(Error::new(code, message))
}

pub fn recover(value: Value) -> Result<Value> {
    Ok(Opaque::Outcome(Outcome::Recover(value)).into())
}

pub fn retry(error: Value) -> Result<Value> {
    outcome(Outcome::Retry, &error)
}

pub fn halt(error: Value) -> Result<Value> {
    outcome(Outcome::Halt, &error)
}

pub fn resume(error: Value) -> Result<Value> {
    outcome(Outcome::Continue, &error)
}

fn outcome(decision: fn(Error) -> Outcome, error: &Value) -> Result<Value> {
    Ok(Opaque::Outcome(decision(as_error(error)?.clone())).into())
}

pub fn code(error: Value) -> Result<Value> {
    Value::text(&as_error(&error)?.code)
}

pub fn message(error: Value) -> Result<Value> {
    Value::text(&as_error(&error)?.message)
}

pub fn as_error(value: &Value) -> Result<&Error> {
    if let Some(Opaque::Error(error)) = value.as_opaque() { Ok(error) } else { Err(value.not_one("Error")) }
}
