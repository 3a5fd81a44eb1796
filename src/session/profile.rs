//! A profile as two tables: by function and by line.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::Write;

use crate::core::ir::{FunctionId, Program};
use crate::eval::{Cost, Profile};
use crate::syntax::SourceMap;

const MAX_ROWS: usize = 20;
const MAX_SOURCE_COLUMNS: usize = 60;
const COMPILED_CODE_ADVICE: &str =
    "\n\nCompiled code is charged to the line that entered it. `xtl explain` looks inside; --interp times each line.";

pub(super) fn report(profile: &Profile, program: &Program, sources: &SourceMap) -> String {
    // The copies of a function for Int and for Float have one label, and so share a row.
    let label = |function: Option<FunctionId>| {
        let Some(function) = function.map(|id| &program.functions[id.0 as usize]) else { return "(top level)".into() };
        let at = sources.position(function.span);
        format!("{}  {}:{}", function.name.as_deref().unwrap_or("(lambda)"), at.file, at.line)
    };
    let mut calls = BTreeMap::<String, u64>::new();
    for (&function, count) in &profile.calls {
        *calls.entry(label(Some(function))).or_default() += count;
    }

    let mut total = Cost::default();
    let (mut functions, mut lines) = (BTreeMap::<String, Cost>::new(), BTreeMap::<_, Cost>::new());
    for (site, &cost) in &profile.costs {
        let at = sources.position(site.span);
        total += cost;
        *functions.entry(label(site.function)).or_default() += cost;
        *lines.entry((at.file, at.line, line_text(site.span, sources))).or_default() += cost;
    }

    let functions = functions.into_iter().map(|(label, cost)| {
        let calls = calls.get(&label).map(u64::to_string).unwrap_or_default();
        (format!("{calls:>9}  {label}"), cost)
    });
    let lines = lines.into_iter().map(|((file, line, text), cost)| (format!("{file}:{line}  {text}"), cost));
    let advice = if profile.compile_time.is_zero() { "" } else { COMPILED_CODE_ADVICE };
    format!(
        "run {:.2} ms, compile {:.2} ms, allocated {}\n\n{}\n\n{}{advice}",
        total.time.as_secs_f64() * 1e3,
        profile.compile_time.as_secs_f64() * 1e3,
        size(total.bytes),
        table("    calls  function", functions.collect(), total),
        table("line", lines.collect(), total),
    )
}

fn table(heading: &str, mut rows: Vec<(String, Cost)>, total: Cost) -> String {
    rows.sort_by_key(|(_, cost)| Reverse(cost.time));
    let mut table = format!("{:>10} {:>6} {:>11}  {heading}", "own ms", "share", "allocated");
    for (label, cost) in rows.iter().take(MAX_ROWS) {
        let share = 100.0 * cost.time.as_secs_f64() / total.time.as_secs_f64().max(f64::MIN_POSITIVE);
        let _ =
            write!(table, "\n{:>10.2} {share:>5.1}% {:>11}  {label}", cost.time.as_secs_f64() * 1e3, size(cost.bytes));
    }
    if rows.len() > MAX_ROWS {
        let _ = write!(table, "\n{:31}and {} cheaper ones", "", rows.len() - MAX_ROWS);
    }
    table
}

/// The start of the source line on which a span begins.
fn line_text(span: xtl_runtime::Span, sources: &SourceMap) -> String {
    let (file, range) = sources.file_range(span);
    let text = sources.text(file);
    let line = &text[text[..range.start].rfind('\n').map_or(0, |end| end + 1)..];
    line.trim_start().chars().take_while(|&c| c != '\n').take(MAX_SOURCE_COLUMNS).collect()
}

fn size(bytes: u64) -> String {
    match bytes {
        ..1024 => format!("{bytes} B"),
        1024..0x10_0000 => format!("{:.1} KiB", bytes as f64 / 1024.0),
        _ => format!("{:.1} MiB", bytes as f64 / 1024.0 / 1024.0),
    }
}
