//! Runs command lines, in this process or in one of their own.

use std::ffi::OsString;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs};

use tempfile::TempDir;
use xtl::{Capture, Host, Input, Output};

pub const ENGINES: [&str; 3] = ["--interp", "--jit", "--jit=always"];

#[derive(Debug, PartialEq)]
pub struct Outcome {
    /// `None` after a signal.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

/// Runs `xtl WORDS` on this thread, and checks that it frees every array.
pub fn xtl(words: &[&str], stdin: &str) -> Outcome {
    let (stdout, stderr) = (Capture::default(), Capture::default());
    let host = Host::new(Output::Capture(stdout.clone()), Output::Capture(stderr.clone()), Input::text(stdin));
    let live_before = xtl_runtime::storage::live_arrays();
    let status = xtl::cli::run(words, host);
    assert_eq!(xtl_runtime::storage::live_arrays() - live_before, 0, "arrays were not freed");
    Outcome { status: Some(status.into()), stdout: stdout.take(), stderr: stderr.take() }
}

/// A scratch folder in which processes run.
pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        let path = self.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
        self
    }

    /// The built binary. `XTL_RUNNER` names an emulator for it, with any arguments.
    pub fn xtl(&self) -> Command {
        let mut line = binary_line().into_iter();
        let mut command = self.command(line.next().unwrap());
        command.args(line);
        command
    }

    pub fn command(&self, program: impl Into<OsString>) -> Command {
        let mut command = Command::new(program.into());
        command.current_dir(self.path()).env_remove("XETAL_PATH").env_remove("XETAL_SEED").env_remove("XETAL_DRAW");
        command
    }
}

pub fn binary_line() -> Vec<String> {
    let runner = env::var("XTL_RUNNER").unwrap_or_default();
    runner.split_whitespace().chain([env!("CARGO_BIN_EXE_xtl")]).map(String::from).collect()
}

pub fn finish(command: &mut Command, stdin: &str) -> Outcome {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // A program need not read its input.
    let _ = child.stdin.take().unwrap().write_all(stdin.as_bytes());
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Outcome { status: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
}
