//! Text in and out: files, the standard streams, pictures and the program's arguments.

use std::mem::take;
use std::path::{Path, PathBuf};

use super::Host;
use super::files::{read_text, write_file};
use crate::{Result, Value, fail};

pub fn get_file(path: Value) -> Result<Value> {
    Value::text(&read_text(&to_path(&path)?)?)
}

pub fn put_file(host: &mut Host, args: &mut [Value]) -> Result<Value> {
    let (text, path) = (&args[0], &args[1]);
    match path.to_text()?.as_str() {
        // These may lead to a file that the stream is writing, which must not be replaced under it.
        "/dev/stdout" => host.write(&text.to_text()?, "")?,
        "/dev/stderr" => host.write_error(&text.to_text()?, "")?,
        path => host.flush().and_then(|()| write_text(Path::new(path), text))?,
    }
    Ok(Value::Int(text.item_count() as i64))
}

pub fn print(host: &mut Host, args: &mut [Value]) -> Result<Value> {
    host.print(&args[0])?;
    Ok(take(&mut args[0]))
}

pub fn read_line(host: &mut Host, args: &mut [Value]) -> Result<Value> {
    args[0].as_unit()?;
    Value::text(&next_line(host)?)
}

pub fn write_error(host: &mut Host, args: &mut [Value]) -> Result<Value> {
    let text = take(&mut args[0]);
    host.write_error_line(&text.to_text()?)?;
    Ok(text)
}

pub fn show(host: &mut Host, args: &mut [Value]) -> Result<Value> {
    let svg = take(&mut args[0]);
    let path = host.picture_path(host.pictures_shown + 1);
    write_text(&path, &svg)?;
    host.pictures_shown += 1;
    host.write_error_line(&format!("drawn {}", path.display()))?;
    Ok(svg)
}

pub fn arguments(host: &mut Host, args: &mut [Value]) -> Result<Value> {
    args[0].as_unit()?;
    Value::boxed_texts(&[host.arguments.len()], &host.arguments)
}

pub(super) fn next_line(host: &mut Host) -> Result<String> {
    let Some(line) = host.read_line()? else { fail!("io", "there is no more input") };
    Ok(line)
}

pub(super) fn to_path(text: &Value) -> Result<PathBuf> {
    text.to_text().map(PathBuf::from)
}

fn write_text(path: &Path, text: &Value) -> Result<()> {
    let text = text.to_text()?;
    write_file(path, |file| file.write_all(text.as_bytes()))
}
