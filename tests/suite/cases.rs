//! The `.cases` format, which `tests/programs/README.md` describes.

use crate::support::{Folder, Outcome, finish, xtl};

#[derive(Default)]
pub struct Case {
    pub line: usize,
    pub source: String,
    stdout: String,
    /// The code, and perhaps `LINE:COLUMN`.
    error: Vec<String>,
    /// Each `%%` line but those of files, as its first word and the rest.
    directives: Vec<(String, String)>,
    files: Vec<(String, String)>,
}

const DIRECTIVES: [&str; 9] =
    ["stderr", "not-stderr", "stdin", "flags", "command", "explain", "not-explain", "env", "process"];

pub fn parse(text: &str) -> Vec<Case> {
    let mut cases = Vec::new();
    for (number, line) in (1..).zip(text.lines()) {
        if let Some(start) = line.strip_prefix(">> ") {
            let (source, rest) = start.rsplit_once(" ==> ").unwrap_or((start, ""));
            let mut case = Case { line: number, source: source.trim_end().to_owned(), ..Case::default() };
            if !rest.is_empty() {
                case.add_line(rest);
            }
            cases.push(case);
        } else if !line.is_empty() && !line.starts_with('#') {
            cases.last_mut().expect("a file starts with a `>>` line").add_line(line);
        }
    }
    cases
}

impl Case {
    fn add_line(&mut self, line: &str) {
        match line.split_once(' ').unwrap_or((line, "")) {
            ("..", more) => match self.files.last_mut() {
                Some((_, contents)) => contents.extend([more, "\n"]),
                None => self.source.extend(["\n", more]),
            },
            ("!!", error) => self.error = error.split_whitespace().map(String::from).collect(),
            ("%%", directive) => match directive.split_once(' ').unwrap_or((directive, "")) {
                ("file", path) => self.files.push((path.to_owned(), String::new())),
                (name, rest) if DIRECTIVES.contains(&name) => self.directives.push((name.to_owned(), rest.to_owned())),
                _ => panic!("the case on line {} has the unknown directive `{directive}`", self.line),
            },
            ("|", exact) => self.stdout.extend([exact, "\n"]),
            _ => self.stdout.extend([line, "\n"]),
        }
    }

    fn all(&self, directive: &str) -> impl Iterator<Item = &str> {
        self.directives.iter().filter(move |(name, _)| name == directive).map(|(_, rest)| rest.as_str())
    }

    /// Says what is wrong, if anything.
    pub fn check(&self, engine: &str) -> Result<(), String> {
        let outcome = self.run(self.all("command").next().unwrap_or("eval"), engine);
        let Outcome { status, stdout, stderr } = &outcome;
        let found = reported_error(stderr);
        let error_agrees = found.starts_with(&self.error) && found.is_empty() == self.error.is_empty();
        if *stdout != self.stdout || !error_agrees || *status != Some((!self.error.is_empty()).into()) {
            let (expected, error) = (&self.stdout, self.error.join(" "));
            return Err(format!("expected:\n{expected}{error}\nfound, with status {status:?}:\n{stdout}{stderr}"));
        }
        self.check_mentions("stderr", stderr)?;
        if engine == "--jit=always" && self.all("explain").chain(self.all("not-explain")).next().is_some() {
            self.check_mentions("explain", &self.run("explain", engine).stdout)?;
        }
        Ok(())
    }

    fn check_mentions(&self, directive: &str, text: &str) -> Result<(), String> {
        if let Some(absent) = self.all(directive).find(|wanted| !text.contains(wanted)) {
            return Err(format!("{directive} lacks `{absent}`:\n{text}"));
        }
        match self.all(&format!("not-{directive}")).find(|unwanted| text.contains(unwanted)) {
            Some(present) => Err(format!("{directive} has `{present}`:\n{text}")),
            None => Ok(()),
        }
    }

    fn run(&self, command: &str, engine: &str) -> Outcome {
        let needs_process = !self.files.is_empty() || self.all("env").chain(self.all("process")).next().is_some();
        let variables = || self.all("env").map(|setting| setting.split_once('=').expect("NAME=VALUE"));
        let mut words: Vec<&str> = command.split_whitespace().chain([engine]).collect();
        if !self.all("flags").any(|flags| flags.contains("--seed"))
            && !variables().any(|(name, _)| name == "XETAL_SEED")
        {
            words.extend(["--seed", "1"]);
        }
        words.extend(if needs_process { vec!["main.xtl"] } else { vec!["-e", &self.source] });
        words.extend(self.all("flags").flat_map(str::split_whitespace));
        let stdin: String = self.all("stdin").flat_map(|line| [line, "\n"]).collect();
        if !needs_process {
            return xtl(&words, &stdin);
        }
        let folder = Folder::new();
        folder.write("main.xtl", format!("{}\n", self.source));
        for (path, contents) in &self.files {
            folder.write(path, contents);
        }
        finish(folder.xtl().args(words).envs(variables()), &stdin)
    }
}

/// The code of the last report, and its `LINE:COLUMN` if it has a place.
fn reported_error(stderr: &str) -> Vec<String> {
    let lines: Vec<&str> = stderr.lines().collect();
    let Some(start) = lines.iter().rposition(|line| line.starts_with("error[")) else { return Vec::new() };
    let code = lines[start]["error[".len()..].split(']').next();
    let place = lines[start..].iter().find_map(|line| line.trim_start().strip_prefix("--> ")?.split_once(':'));
    code.into_iter().chain(place.map(|(_, place)| place)).map(String::from).collect()
}
