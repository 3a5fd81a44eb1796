//! A child process that runs one program after another, so that a crash or a hang costs only that program.
//! Each request and each answer is a line of JSON.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{env, io, panic, process, thread};

use serde_json::{Value, json};
use xtl::{Engine, Mode, Options, Session, Source};
use xtl_runtime::storage::live_arrays;
use xtl_runtime::system::{Capture, Generator, Host, Input, Output};

pub const FLAG: &str = "worker";
/// The words to put before this program when starting it, such as an emulator's.
const RUNNER: &str = "XTL_RUNNER";
const ENGINES: [Engine; 3] = [Engine::Interpreter, Engine::Jit, Engine::JitAlways];
/// Far above what is generated, and low enough to stop a shrunk program that has lost a bound.
const MAX_ITEMS: usize = 1 << 24;
const MAX_OUTPUT_BYTES: usize = 64 << 20;

pub struct Request<'a> {
    pub program: &'a str,
    pub engine: Engine,
    pub threads: u64,
    pub timeout: Duration,
}

pub enum Outcome {
    Ended(Run),
    /// With a panic's message, or the signal.
    Crashed(String),
    TimedOut,
}

pub struct Run {
    pub output: String,
    /// Empty if there was no error.
    pub code: String,
    pub report: String,
    pub started: bool,
    pub leaked_arrays: i64,
    /// The optimisations that fired.
    pub rules: Vec<String>,
}

pub struct Worker {
    child: Child,
    requests: ChildStdin,
    answers: BufReader<ChildStdout>,
}

impl Worker {
    pub fn start() -> io::Result<Self> {
        let runner = env::var(RUNNER).unwrap_or_default();
        let mut words = runner.split_whitespace().map(Into::into).chain([env::current_exe()?]);
        let mut command = Command::new(words.next().expect("this program is the last word"));
        let mut child =
            command.args(words).arg(format!("--{FLAG}")).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let (requests, answers) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");
        Ok(Self { child, requests, answers: BufReader::new(answers) })
    }

    /// After any outcome but `Ended` the worker is gone.
    pub fn run(&mut self, request: &Request) -> Outcome {
        let Request { program, engine, threads, timeout } = request;
        let engine = ENGINES.iter().position(|known| known == engine);
        let request =
            json!({ "program": program, "engine": engine, "threads": threads, "timeout": timeout.as_secs_f64() });
        let mut line = String::new();
        let exchange =
            self.requests.write_all(format!("{request}\n").as_bytes()).and_then(|()| self.answers.read_line(&mut line));
        let Some(answer) = exchange.ok().and_then(|_| line.parse::<Value>().ok()) else {
            return Outcome::Crashed(
                self.child.wait().map_or_else(|error| error.to_string(), |status| status.to_string()),
            );
        };
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        match (&answer["panic"], &answer["timeout"]) {
            (Value::String(message), _) => Outcome::Crashed(message.clone()),
            (_, Value::Bool(true)) => Outcome::TimedOut,
            _ => Outcome::Ended(Run {
                output: text(&answer["output"]),
                code: text(&answer["code"]),
                report: text(&answer["report"]),
                started: answer["started"] == true,
                leaked_arrays: answer["leaked"].as_i64().unwrap_or_default(),
                rules: answer["rules"].as_array().into_iter().flatten().map(text).collect(),
            }),
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // It may have ended already.
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

/// The child's side.
pub fn serve() {
    panic::set_hook(Box::new(|panic| answer_and_exit(&json!({ "panic": panic.to_string() }))));
    let (deadlines, watchdog) = mpsc::channel();
    thread::spawn(move || {
        let mut allowed = Duration::MAX;
        loop {
            match watchdog.recv_timeout(allowed) {
                Ok(next) => allowed = next,
                Err(RecvTimeoutError::Timeout) => answer_and_exit(&json!({ "timeout": true })),
                Err(RecvTimeoutError::Disconnected) => return,
            }
        }
    });
    for line in io::stdin().lines().map_while(Result::ok) {
        let request: Value = line.parse().expect("a request is JSON");
        let allow = |time| deadlines.send(time).expect("the watchdog outlives the requests");
        allow(Duration::from_secs_f64(request["timeout"].as_f64().unwrap_or_default()));
        let answer = execute(&request);
        allow(Duration::MAX);
        println!("{answer}");
    }
}

fn answer_and_exit(answer: &Value) -> ! {
    println!("{answer}");
    process::exit(1)
}

fn execute(request: &Value) -> Value {
    let number = |name: &str| request[name].as_u64().unwrap_or_default() as usize;
    let (engine, threads) = (ENGINES[number("engine")], number("threads"));
    let output = Capture::with_limit(MAX_OUTPUT_BYTES);
    let mut host = Host::new(Output::Capture(output.clone()), Output::Capture(output.clone()), Input::text(""));
    host.generator = Generator::new(1);

    let arrays_before = live_arrays();
    let mut session =
        Session::new(Options { engine, threads, mode: Mode::Script, max_items: MAX_ITEMS, ..Options::default() }, host);
    let error = session.load(Source::text(request["program"].as_str().unwrap_or_default())).err();
    let rules = session.optimisations();
    drop(session);
    json!({
        "output": output.take(),
        "code": error.as_ref().map(|error| &error.code),
        "report": error.as_ref().map(ToString::to_string),
        "started": error.is_none_or(|error| error.at_run_time),
        "leaked": live_arrays() - arrays_before,
        "rules": rules,
    })
}
