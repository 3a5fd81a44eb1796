//! Decides whether the two engines agree on a program.

use std::time::Duration;

use xtl::Engine;

use crate::worker::{Outcome, Request, Run, Worker};

/// Running out of these may differ between the engines.
const RESOURCES: [&str; 2] = ["too-large", "stack-overflow"];
/// No program that passes the type checker should end with one of these.
const UNTYPED: [&str; 4] = ["type", "not-a-function", "not-an-integer", "not-unit"];

#[derive(Clone, Copy)]
pub struct Settings {
    pub has_thresholds: bool,
    pub threads: u64,
    pub timeout: Duration,
}

pub struct Judge {
    pub settings: Settings,
    worker: Option<Worker>,
}

#[derive(Default)]
pub struct Verdict {
    /// How the evaluator's run ended.
    pub ending: String,
    pub rules: Vec<String>,
    pub fault: Option<Fault>,
}

pub struct Fault {
    /// What a smaller program must also show to count as the same fault.
    pub kind: String,
    pub detail: String,
}

impl Fault {
    /// The fault of a program that does not compile, which is the generator's or the front end's.
    pub const REJECTED: &str = "the program is rejected";

    fn new(kind: impl Into<String>, detail: impl Into<String>) -> Self {
        Self { kind: kind.into(), detail: detail.into() }
    }
}

impl Judge {
    pub fn new(settings: Settings) -> Self {
        Self { settings, worker: None }
    }

    pub fn verdict(&mut self, program: &str) -> Verdict {
        let mut verdict = Verdict { ending: String::from("failed or too slow"), ..Verdict::default() };
        verdict.fault = self.compare(program, &mut verdict).err();
        verdict
    }

    fn compare(&mut self, program: &str, verdict: &mut Verdict) -> Result<(), Fault> {
        let Some(expected) = self.run(program, Engine::Interpreter, 1, "the evaluator")? else { return Ok(()) };
        if !expected.started {
            return Err(Fault::new(Fault::REJECTED, expected.report));
        }
        if UNTYPED.contains(&&*expected.code) {
            return Err(Fault::new("the evaluator meets a value of the wrong type", expected.report));
        }
        verdict.ending = if expected.code.is_empty() { String::from("no error") } else { expected.code.clone() };
        if exhausts_a_resource(&expected) {
            return Ok(());
        }
        let engine = if self.settings.has_thresholds { Engine::Jit } else { Engine::JitAlways };
        let found = self.run(program, engine, self.settings.threads, "the JIT")?;
        let mut found = found.ok_or_else(|| Fault::new("the JIT does not finish", ""))?;
        verdict.rules = std::mem::take(&mut found.rules);
        if expected.report != found.report {
            let [expected, found] =
                [&expected.report, &found.report].map(|report| if report.is_empty() { "no error" } else { report });
            return Err(Fault::new("the errors differ", format!("evaluator: {expected}\nJIT: {found}")));
        }
        first_difference(&expected.output, &found.output)
            .map_or(Ok(()), |detail| Err(Fault::new("the output differs", detail)))
    }

    /// `None` if it takes too long.
    fn run(&mut self, program: &str, engine: Engine, threads: u64, name: &str) -> Result<Option<Run>, Fault> {
        let mut worker = self.worker.take().unwrap_or_else(|| Worker::start().expect("this program can start itself"));
        match worker.run(&Request { program, engine, threads, timeout: self.settings.timeout }) {
            Outcome::TimedOut => Ok(None),
            Outcome::Crashed(cause) => {
                Err(Fault::new(format!("{name} crashes: {}", cause.lines().next().unwrap_or_default()), cause))
            }
            Outcome::Ended(run) => {
                self.worker = Some(worker);
                match run.leaked_arrays {
                    0 => Ok(Some(run)),
                    count => Err(Fault::new(format!("{name} leaks"), format!("{count} arrays were not freed"))),
                }
            }
        }
    }
}

/// A trapped error shows only in the output, as its code.
fn exhausts_a_resource(run: &Run) -> bool {
    RESOURCES.iter().any(|code| run.code == *code || run.output.contains(code))
}

fn first_difference(expected: &str, found: &str) -> Option<String> {
    let same = (expected != found).then(|| expected.bytes().zip(found.bytes()).take_while(|(x, y)| x == y).count())?;
    let before = &expected[..expected.floor_char_boundary(same)];
    let start = before.rfind('\n').map_or(0, |end| end + 1).max(before.floor_char_boundary(same.saturating_sub(40)));
    let excerpt =
        |text: &str| text[start..].chars().take_while(|&character| character != '\n').take(100).collect::<String>();
    Some(format!(
        "line {}\nevaluator: {}\nJIT:       {}",
        before.matches('\n').count() + 1,
        excerpt(expected),
        excerpt(found)
    ))
}
