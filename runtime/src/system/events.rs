//! Events, each read from one line of input.

use super::Host;
use super::terminal::parse_key;
use crate::{Error, Event, Opaque, Result, Value, fail};

/// The first word of each event but `key`, and how many numbers follow it.
const KINDS: [(&str, usize); 7] =
    [("tick", 1), ("down", 2), ("move", 2), ("up", 2), ("click", 2), ("choose", 2), ("end", 0)];

pub fn read_event(host: &mut Host, args: &mut [Value]) -> Result<Value> {
    args[0].as_unit()?;
    let line = host.read_line()?;
    let line = line.as_deref().unwrap_or("end");
    let event = parse(line).ok_or_else(|| {
        Error::new("bad-event", format!("{line:?} is not an event")).with_note(
            "events are `tick S`, `down X Y`, `move X Y`, `up X Y`, `click X Y`, `choose L I`, `key K` and `end`",
        )
    })?;
    Ok(Opaque::Event(event).into())
}

fn parse(line: &str) -> Option<Event> {
    if let Some(key) = line.trim_start().strip_prefix("key ").filter(|key| !key.is_empty()) {
        return Some(Event {
            kind: "key",
            at: Vec::new(),
            key: Some(parse_key(key).or_else(|| parse_key(key.trim()))?),
        });
    }
    let mut words = line.split_whitespace();
    let first = words.next()?;
    let (kind, count) = KINDS.into_iter().find(|(kind, _)| *kind == first)?;
    let at: Vec<f64> = words.map(|word| word.parse().ok().filter(|x: &f64| x.is_finite())).collect::<Option<_>>()?;
    (at.len() == count).then_some(Event { kind, at, key: None })
}

pub fn kind(event: Value) -> Result<Value> {
    Value::text(as_event(&event)?.kind)
}

pub fn numbers(event: Value) -> Result<Value> {
    Value::floats(&as_event(&event)?.at)
}

pub fn key(event: Value) -> Result<Value> {
    let event = as_event(&event)?;
    let Some(key) = event.key else { fail!("domain", "only a `key` event has a key, and this is `{event}`") };
    Ok(Opaque::Key(key).into())
}

fn as_event(value: &Value) -> Result<&Event> {
    if let Some(Opaque::Event(event)) = value.as_opaque() { Ok(event) } else { Err(value.not_one("Event")) }
}
