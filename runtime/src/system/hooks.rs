//! The functions that only a running macro may call.

use super::Host;
use crate::{Error, MacroCall, Result, Value};

pub fn reject(host: &mut Host, args: &mut [Value]) -> Result<Value> {
    Err(running(host)?.reject(&args[0].to_text()?, &args[1].to_text()?))
}

pub fn is_statement(host: &mut Host, _: &mut [Value]) -> Result<Value> {
    Ok(running(host)?.is_statement.into())
}

pub fn file(host: &mut Host, _: &mut [Value]) -> Result<Value> {
    Value::text(&running(host)?.file)
}

pub fn line(host: &mut Host, _: &mut [Value]) -> Result<Value> {
    Ok(Value::Int(running(host)?.line as i64))
}

pub fn include(host: &mut Host, args: &mut [Value]) -> Result<Value> {
    Value::text(&running(host)?.include(&args[0].to_text()?)?)
}

pub fn holds(host: &mut Host, args: &mut [Value]) -> Result<Value> {
    Ok(running(host)?.holds(&args[0].to_text()?).into())
}

pub fn gensym(host: &mut Host, args: &mut [Value]) -> Result<Value> {
    Value::text(&running(host)?.gensym(&args[0].to_text()?)?)
}

fn running(host: &mut Host) -> Result<&mut MacroCall> {
    let outside = || Error::new("hook-outside-macro", "this works only in a macro, while a call of it is expanded");
    host.macro_call.as_mut().ok_or_else(outside)
}
