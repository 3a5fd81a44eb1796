//! Colours, keys and the text that controls a screen.

use console::Term;

use super::Host;
use super::files::io_failure;
use super::streams::next_line;
use crate::storage::ensure_memory;
use crate::{Key, Opaque, Result, Value, fail};

const DEFAULT_SIZE: (u16, u16) = (24, 80);

/// The terminal's keys, in the order of `Key::NAMES`.
const NAMED_KEYS: [console::Key; Key::NAMES.len()] = {
    use console::Key::*;
    [ArrowUp, ArrowDown, ArrowLeft, ArrowRight, Enter, Escape, Backspace, Tab, Del, Home, End]
};

pub fn color(number: Value) -> Result<Value> {
    Ok(Opaque::Color(index_among(&Opaque::COLORS, "colours", &number)?).into())
}

pub fn named_key(number: Value) -> Result<Value> {
    Ok(Opaque::Key(Key::Named(index_among(&Key::NAMES, "named keys", &number)?)).into())
}

pub fn scale(number: Value) -> Result<Value> {
    Ok(Opaque::Scale(index_among(&Opaque::SCALES, "scales", &number)?).into())
}

fn index_among(names: &[&str], what: &str, number: &Value) -> Result<u8> {
    let number = number.as_int()?;
    if !(1..=names.len() as i64).contains(&number) {
        fail!("domain", "the {what} are numbered 1 to {}, not {number}", names.len());
    }
    Ok(number as u8 - 1)
}

pub fn foreground(color: Value, text: Value) -> Result<Value> {
    styled(30 + color_index(&color)?, &text, 39)
}

pub fn background(color: Value, text: Value) -> Result<Value> {
    styled(40 + color_index(&color)?, &text, 49)
}

pub fn bold(text: Value) -> Result<Value> {
    styled(1, &text, 22)
}

fn color_index(color: &Value) -> Result<u8> {
    let Some(&Opaque::Color(index)) = color.as_opaque() else { return Err(color.not_one("Color")) };
    Ok(index)
}

fn styled(on: u8, text: &Value, off: u8) -> Result<Value> {
    between(&format!("\x1b[{on}m"), text, &format!("\x1b[{off}m"))
}

fn between(before: &str, text: &Value, after: &str) -> Result<Value> {
    let text = text.to_text()?;
    ensure_memory(text.len())?;
    Value::text(&[before, &text, after].concat())
}

pub fn at(place: Value, text: Value) -> Result<Value> {
    let place = place.into_ints()?;
    if place.len() != 2 {
        fail!("domain", "a place on the screen is a row and a column, not {} numbers", place.len());
    }
    let (row, column) = (place.item(0).as_int()?, place.item(1).as_int()?);
    between(&format!("\x1b[{row};{column}H"), &text, "")
}

pub fn clear_screen(unit: Value) -> Result<Value> {
    unit.as_unit()?;
    Value::text("\x1b[2J\x1b[H")
}

pub fn describe(host: &mut Host, args: &mut [Value]) -> Result<Value> {
    args[0].as_unit()?;
    let terminal = host.stdout.is_terminal();
    let (rows, columns) = terminal.then(|| Term::stdout().size_checked()).flatten().unwrap_or(DEFAULT_SIZE);
    let controls = terminal && std::env::var_os("TERM").is_none_or(|name| name != "dumb");
    Value::ints(&[rows.into(), columns.into(), terminal.into(), controls.into()])
}

pub fn read_key(host: &mut Host, args: &mut [Value]) -> Result<Value> {
    args[0].as_unit()?;
    let screen = || [Term::stdout(), Term::stderr()].into_iter().find(Term::is_term);
    let key = if let Some(screen) = host.input.is_terminal().then(screen).flatten() {
        host.flush()?;
        pressed_key(&screen).map_err(|cause| io_failure("read a key", &cause))?
    } else {
        let line = next_line(host)?;
        let Some(key) = parse_key(&line) else { fail!("io", "expected a character or a key's name, found {line:?}") };
        key
    };
    Ok(Opaque::Key(key).into())
}

/// Waits for a key that the language has a value for.
fn pressed_key(screen: &Term) -> std::io::Result<Key> {
    loop {
        let pressed = screen.read_key()?;
        if let console::Key::Char(character) = pressed {
            return Ok(Key::Char(character));
        }
        if let Some(index) = NAMED_KEYS.iter().position(|named| *named == pressed) {
            return Ok(Key::Named(index as u8));
        }
    }
}

/// One character, or a key's name in any case. An empty line is what Enter alone gives.
pub(super) fn parse_key(text: &str) -> Option<Key> {
    if let Ok(character) = text.parse() {
        return Some(Key::Char(character));
    }
    let name = if text.is_empty() { "enter" } else { text.trim() };
    let named = Key::NAMES.iter().position(|known| known.eq_ignore_ascii_case(name));
    named.map(|index| Key::Named(index as u8)).or(name.eq_ignore_ascii_case("space").then_some(Key::Char(' ')))
}

pub fn key_character(key: Value) -> Result<Value> {
    match key.as_opaque() {
        Some(Opaque::Key(Key::Char(character))) => Value::text(&character.to_string()),
        Some(Opaque::Key(Key::Named(_))) => Value::text(""),
        _ => Err(key.not_one("Key")),
    }
}
