//! `xtl compare`: the same program on both engines.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::ArgMatches;
use serde_json::json;
use xtl_runtime::system::{Capture, Output};

use super::settings::{flag, values};
use super::{FAILURE, SUCCESS, conclude, print};
use crate::{Engine, Error, Host, Options, Session, Source};

/// How much of two lines that differ is shown.
const SHOWN_COLUMNS: usize = 100;

pub(super) fn run(matches: &ArgMatches, options: &Options, mut host: Host) -> u8 {
    let (mut status, mut objects) = (SUCCESS, Vec::new());
    host.input = host.input.repeatable();
    for path in values::<PathBuf>(matches, "FILE") {
        let reported = Comparison::of(&path, options, &host).and_then(|comparison| {
            if comparison.difference.is_some() {
                status = FAILURE;
            }
            objects.push(comparison.to_json(&path));
            if flag(matches, "json") { Ok(()) } else { print(&mut host, &comparison.to_text(&path)) }
        });
        status = status.max(conclude(&mut host, reported));
    }
    let reported = if flag(matches, "json") { print(&mut host, &format!("{:#}", json!(objects))) } else { Ok(()) };
    status.max(conclude(&mut host, reported))
}

/// All that can be seen of one run.
struct Run {
    /// Each stream or picture, under its name. The report of an error ends the output.
    texts: Vec<(String, String)>,
    error: Option<Error>,
    compile_time: Duration,
    run_time: Duration,
}

impl Run {
    /// Fails if the program cannot start, which has nothing to do with the engine.
    fn of(path: &Path, options: Options, model: &Host) -> Result<Self, Error> {
        let (stdout, stderr) = (Capture::default(), Capture::default());
        let mut host = Host::new(Output::Capture(stdout.clone()), Output::Capture(stderr.clone()), model.input.clone());
        (host.generator, host.style) = (model.generator, model.style);
        (host.arguments, host.picture_directory) = (model.arguments.clone(), model.picture_directory.clone());
        host.name_pictures_after(path);
        let mut session = Session::new(options, host);
        let error = match session.load(Source::file(path)) {
            Err(error) if !error.at_run_time => return Err(error),
            result => result.err(),
        };
        let output = stdout.take() + &error.as_ref().map(Error::to_string).unwrap_or_default();
        let mut texts = vec![("the output".to_owned(), output), ("standard error".to_owned(), stderr.take())];
        for number in 1..=session.host().pictures_shown {
            let picture = session.host().picture_path(number);
            texts.push((picture.display().to_string(), fs::read_to_string(picture).unwrap_or_default()));
        }
        Ok(Self { texts, error, compile_time: session.compile_time(), run_time: session.run_time() })
    }
}

struct Comparison {
    interpreter: Run,
    jit: Run,
    difference: Option<Difference>,
}

impl Comparison {
    fn of(path: &Path, options: &Options, host: &Host) -> Result<Self, Error> {
        let run = |engine| Run::of(path, Options { engine, ..options.clone() }, host);
        let interpreter = run(Engine::Interpreter)?;
        let jit = run(if options.engine == Engine::JitAlways { Engine::JitAlways } else { Engine::Jit })?;
        let mut pairs = interpreter.texts.iter().zip(&jit.texts);
        let difference = pairs.find_map(|((name, expected), (_, found))| Difference::between(name, expected, found));
        Ok(Self { interpreter, jit, difference })
    }

    /// Interpreter, compile and run time in milliseconds, and the speed-up with compiling counted.
    fn figures(&self) -> [f64; 4] {
        let [interpreter, compile, run] =
            [self.interpreter.run_time, self.jit.compile_time, self.jit.run_time].map(|time| time.as_secs_f64() * 1e3);
        [interpreter, compile, run, interpreter / (compile + run).max(1e-6)]
    }

    fn to_text(&self, path: &Path) -> String {
        let verdict = match (&self.difference, &self.jit.error) {
            (Some(Difference { text, line, column, interpreter, jit }), _) => format!(
                "the engines DIFFER in {text}, at line {line}, column {column}\n  \
                 interpreter: {interpreter}\n  \
                 jit:         {jit}"
            ),
            (None, Some(error)) => format!("the engines agree, and both stop with error[{}]", error.code),
            (None, None) => "the engines agree".to_owned(),
        };
        let [interpreter, compile, run, speedup] = self.figures();
        format!(
            "{}: {verdict}\n  \
             interpreter {interpreter:>10.2} ms\n  \
             jit compile {compile:>10.2} ms\n  \
             jit run     {run:>10.2} ms\n  \
             speed-up    {speedup:>10.1} x",
            path.display()
        )
    }

    fn to_json(&self, path: &Path) -> serde_json::Value {
        let [interpreter, compile, run, speedup] = self.figures();
        let difference = self.difference.as_ref().map(|Difference { text, line, column, interpreter, jit }| {
            json!({ "in": text, "line": line, "column": column, "interpreter": interpreter, "jit": jit })
        });
        json!({
            "file": path.to_string_lossy(),
            "agree": difference.is_none(),
            "difference": difference,
            "error": self.jit.error.as_ref().map(|error| &error.code),
            "interpreter_ms": interpreter,
            "compile_ms": compile,
            "run_ms": run,
            "speedup": speedup,
        })
    }
}

/// The first place at which the engines part, and what each has there.
#[derive(Debug, PartialEq)]
struct Difference {
    text: String,
    line: usize,
    column: usize,
    interpreter: String,
    jit: String,
}

impl Difference {
    fn between(name: &str, interpreter: &str, jit: &str) -> Option<Self> {
        if interpreter == jit {
            return None;
        }
        let same = interpreter.chars().zip(jit.chars()).take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum();
        let before = &interpreter[..same];
        let line_start = before.rfind('\n').map_or(0, |end| end + 1);
        let column = before[line_start..].chars().count();
        let shown = |text: &str| match text[line_start..].lines().next() {
            Some(line) => line.chars().skip(column.saturating_sub(SHOWN_COLUMNS / 2)).take(SHOWN_COLUMNS).collect(),
            None => "(nothing more)".to_owned(),
        };
        let line = 1 + before.matches('\n').count();
        Some(Self { text: name.to_owned(), line, column: column + 1, interpreter: shown(interpreter), jit: shown(jit) })
    }
}

#[cfg(test)]
mod tests {
    use super::Difference;

    fn first(interpreter: &str, jit: &str) -> Option<(usize, usize, String, String)> {
        Difference::between("", interpreter, jit).map(|at| (at.line, at.column, at.interpreter, at.jit))
    }

    #[test]
    fn finds_the_first_difference() {
        assert_eq!(first("1\né 2\n", "1\né 2\n"), None);
        assert_eq!(first("1\né 2\n4\n", "1\né 3\n5\n"), Some((2, 3, "é 2".into(), "é 3".into())));
        assert_eq!(first("1\n2\n", "1\n"), Some((2, 1, "2".into(), "(nothing more)".into())));
    }
}
