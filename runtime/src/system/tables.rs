//! Lists and tables of text from TOML files, whose paths are relative to a source file's directory.

use std::fmt::Display;
use std::path::Path;

use toml::de::{DeTable, DeValue};

use super::files::read_lines;
use crate::{Error, Result, Value};

pub fn list(directory: &Path, file: &Value, key: &Value) -> Result<Value> {
    let name = file.to_text()?;
    let text = read_lines(&directory.join(&name))?;
    let key = key.to_text()?;
    let document = Document::parse(&name, &text, &key)?;
    let strings = document.strings(&key)?;
    Value::boxed_texts(&[strings.len()], strings)
}

pub fn table(directory: &Path, source: &Value, axes: &Value) -> Result<Value> {
    let [name, key] = source.to_two_texts("a file and a table's name")?;
    let [row_key, column_key] = axes.to_two_texts("the names of the lists of rows and columns")?;
    let text = read_lines(&directory.join(&name))?;
    let document = Document::parse(&name, &text, &key)?;
    let (rows, columns) = (document.strings(&row_key)?, document.strings(&column_key)?);
    let table = document.expect(&key, document.entry(&key)?, "a table", DeValue::as_table)?;
    let shape = [rows.len(), columns.len()];
    crate::storage::item_count(&shape)?;
    let mut cells = Vec::new();
    for row in rows {
        let path = format!("{key}.{row}");
        let entries = table.get(row).map(|row| document.expect(&path, row.get_ref(), "a table", DeValue::as_table));
        let entries = entries.transpose()?;
        for &column in &columns {
            cells.push(match entries.and_then(|entries| entries.get(column)) {
                Some(cell) => {
                    document.expect(&format!("{path}.{column}"), cell.get_ref(), "a string", DeValue::as_str)?
                }
                None => "",
            });
        }
    }
    Value::boxed_texts(&shape, cells)
}

struct Document<'a> {
    file: &'a str,
    root: DeTable<'a>,
}

impl<'a> Document<'a> {
    fn parse(file: &'a str, text: &'a str, wanted: &str) -> Result<Self> {
        let root = DeTable::parse(text).map_err(|fault| {
            let before = &text.as_bytes()[..fault.span().map_or(0, |span| span.start)];
            let line = 1 + before.iter().filter(|&&byte| byte == b'\n').count();
            bad_table(file, wanted, format_args!("invalid TOML on line {line}: {}", fault.message()))
        })?;
        Ok(Self { file, root: root.into_inner() })
    }

    fn entry(&self, key: &str) -> Result<&DeValue<'a>> {
        self.root.get(key).map(|value| value.get_ref()).ok_or_else(|| bad_table(self.file, key, "no such key"))
    }

    fn strings(&self, key: &str) -> Result<Vec<&str>> {
        let items = self.expect(key, self.entry(key)?, "an array of strings", DeValue::as_array)?;
        items.iter().map(|item| self.expect(key, item.get_ref(), "only strings", DeValue::as_str)).collect()
    }

    fn expect<'v, T>(
        &self,
        key: &str,
        value: &'v DeValue<'a>,
        expected: &str,
        read: fn(&'v DeValue<'a>) -> Option<T>,
    ) -> Result<T> {
        read(value)
            .ok_or_else(|| bad_table(self.file, key, format_args!("expected {expected}, found {}", value.type_str())))
    }
}

fn bad_table(file: &str, key: &str, reason: impl Display) -> Error {
    Error::new("bad-table", format!("{file}: {key}: {reason}"))
}
