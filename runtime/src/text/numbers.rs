//! `n_umbers`.

use crate::{Array, Error, Result, Storage, Value, parallel};

/// The characters that a thread reads at a time.
const CHUNK: usize = 1 << 16;

#[inline]
fn is_space(code: &u32) -> bool {
    char::from_u32(*code).is_some_and(char::is_whitespace)
}

pub fn numbers(text: Value) -> Result<Value> {
    let mut text = text.into_cells()?;
    if text.storage() != Storage::Char {
        text = Value::text(&Value::Array(text).to_text()?)?.into_array()?;
    }
    let mut rest = text.items::<u32>();
    // Each part ends between words, and is paired with the number of them.
    let mut parts = Vec::new();
    while !rest.is_empty() {
        let end = rest.iter().skip(CHUNK).position(is_space).map_or(rest.len(), |more| CHUNK + more);
        parts.extend(rest.split_off(..end).map(|part| (part, 0)));
    }
    parallel::for_each(&mut parts, &|_, (part, count)| *count = words(part).count());
    let mut numbers = Array::blank(Storage::F64, &[parts.iter().map(|(_, count)| count).sum()])?;
    let mut out = numbers.items_mut::<f64>();
    let mut tasks: Vec<_> =
        parts.iter().map(|&(part, count)| (part, out.split_off_mut(..count).unwrap_or_default(), Ok(()))).collect();
    parallel::for_each(&mut tasks, &|_, (part, out, outcome)| *outcome = parse(part, out));
    tasks.into_iter().try_for_each(|(_, _, outcome)| outcome)?;
    Ok(numbers.into())
}

fn words(text: &[u32]) -> impl Iterator<Item = &[u32]> {
    text.split(is_space).filter(|word| !word.is_empty())
}

fn parse(text: &[u32], out: &mut [f64]) -> Result<()> {
    let mut bytes = Vec::new();
    for (slot, word) in out.iter_mut().zip(words(text)) {
        bytes.clear();
        // No number has a character beyond ASCII, nor the one that stands in for them here.
        bytes.extend(word.iter().map(|&code| code.min(0x7F) as u8));
        let Some(number) = str::from_utf8(&bytes).ok().and_then(|word| word.parse().ok()) else {
            let word: String = word.iter().take(40).filter_map(|&code| char::from_u32(code)).collect();
            return Err(Error::new("domain", format!("{word:?} is not a number"))
                .with_note("only white space separates numbers, and they are written as in -1234.5 or 1e-3"));
        };
        *slot = number;
    }
    Ok(())
}
