//! The system macros. They are written in Rust, so a call costs no more than its text.

use xtl_runtime::{MacroCall, Place};

use super::Accepts;
use super::argument::{Excerpt, Literal, Written};
use super::calls::{Call, MAX_WRITTEN_BYTES, too_much_text};
use super::contract::{Contract, Takes};
use super::imports::IMPORT;
use crate::syntax::Diagnostic;

pub const ERROR: &str = "e_rror<";

pub struct SystemMacro {
    name: &'static str,
    left: Takes,
    /// `None` takes a string or `@`.
    right: Option<Takes>,
    write: fn(&Site) -> Text,
}

type Text = Result<Written, Diagnostic>;

/// A call, with its sides trimmed.
struct Site<'a> {
    call: &'a Call,
    left: Excerpt<'a>,
    right: Excerpt<'a>,
    hooks: &'a dyn Fn() -> MacroCall,
}

macro_rules! text {
    ($($piece:expr),*) => { Ok(Written::default()$(.with($piece))*) };
}

const fn define(name: &'static str, left: Takes, right: Option<Takes>, write: fn(&Site) -> Text) -> SystemMacro {
    SystemMacro { name, left, right, write }
}

const MACROS: &[SystemMacro] = {
    use Takes::{Code, Text, Unit};
    &[
        define("i_f<", Code, Some(Code), |site| {
            let [then, otherwise] = site.branches()?;
            text!["{ @ -> (", site.left, ") ? ", then, "; ", otherwise, " } @"]
        }),
        define("u_nless<", Code, Some(Code), |site| text!["{ @ -> (", site.left, ") ? @; ", site.right, "; @ } @"]),
        define("e_ach<", Text, Some(Text), |site| site.copy_for_each_word()),
        define("l_ine<", Unit, Some(Unit), |site| text![&*(site.hooks)().line.to_string()]),
        define("f_ile<", Unit, Some(Unit), |site| text![Literal(&(site.hooks)().file)]),
        define("i_nclude<", Unit, Some(Text), |site| {
            let mut hooks = (site.hooks)();
            let included = hooks.include(site.right.text());
            text![Literal(&included.map_err(|error| site.call.place(error.into(), &hooks))?)]
        }),
        define("c_fg<", Unit, Some(Text), |site| {
            text![if (site.hooks)().holds(site.right.text()) { "1" } else { "0" }]
        }),
        define(ERROR, Text, Some(Text), |site| match site.left.text() {
            "" => Err(site.refuse(Place::Left, "takes the code of the error on its left")),
            code => Err(Diagnostic::error(code.to_owned(), site.untrimmed().text()).at(site.call.name_span)),
        }),
        define("d_bg<", Unit, Some(Code), |site| {
            let label = format!("{} {} = ", site.position(), site.right.text());
            text!["{ v -> []E_RR ", Literal(&label), " c_at f_ormat v; v } (", site.right, ")"]
        }),
        define("c_heck<", Text, None, |site| {
            let report = format!("check failed: {}{} {}", site.left.text(), site.note(), site.position());
            text!["{ @ -> (", site.left, ") ? @; []E_RR ", Literal(&report), "; @ } @"]
        }),
        define("a_ssert<", Text, None, |site| {
            let report = format!("assertion failed: {}{}", site.left.text(), site.note());
            text!["{ @ -> (", site.left, r#") ? @; "assertion" []S_IGNAL "#, Literal(&report), " } @"]
        }),
        define("f_ormat<", Unit, Some(Text), |site| site.interpolate(Written::default())),
        define("p_anic<", Unit, Some(Text), |site| {
            Ok(site.interpolate(Written::default().with("[]P_ANIC ("))?.with(")"))
        }),
        define("t_odo<", Unit, Some(Text), |site| {
            text!["@ p_anic< ", Literal(&format!("not yet implemented: {}", site.untrimmed().text()))]
        }),
        define("u_nreachable<", Unit, None, |site| {
            text![r#""unreachable" []S_IGNAL "#, Literal(&format!("entered unreachable code{}", site.note()))]
        }),
        define(TRY, Code, Some(Code), |site| text!["'{ @ -> ", site.left, " } []T_RAP '{ e -> ", site.right, " }"]),
        define("c_atch<", Text, Some(Code), |site| {
            let mut written = Written::default();
            for (index, code) in site.words("takes the codes to catch on its left")?.into_iter().enumerate() {
                let joint = if index == 0 { "(" } else { " | " };
                written = written.with(joint).with("(([]E_CODE e) m_atch ").with(Literal(code)).with(")");
            }
            Ok(written.with(") ? ").with(site.right).with("; []H_ALT e"))
        }),
        define("f_inally<", Code, Some(Code), |site| {
            text!["'{ @ -> ", site.left, " } []E_NSURE '{ @ -> ", site.right, " }"]
        }),
        define("r_ecover<", Unit, Some(Code), |site| text!["[]R_ECOVER (", site.right, ")"]),
        define("r_etry<", Unit, Some(Unit), |_| text!["[]R_ETRY e"]),
        define("h_alt<", Unit, Some(Unit), |_| text!["[]H_ALT e"]),
        define("c_ontinue<", Unit, Some(Unit), |_| text!["[]C_ONTINUE e"]),
    ]
};

/// The one system macro that binds a name for its arguments.
const TRY: &str = "t_ry<";

pub fn is_reserved(name: &str) -> bool {
    name == IMPORT || MACROS.iter().any(|system| system.name == name)
}

pub fn find(name: &str) -> Result<&'static SystemMacro, Diagnostic> {
    MACROS.iter().find(|system| system.name == name).ok_or_else(|| {
        let names: Vec<&str> = MACROS.iter().map(|system| system.name).collect();
        Diagnostic::error("unknown-macro", format!("there is no system macro `{name}`"))
            .note(format!("the system macros are {IMPORT} {}", names.join(" ")))
            .help("a macro from a library is written with the alias of its import")
    })
}

impl SystemMacro {
    pub fn contract(&self) -> Contract {
        let binds = if self.name == TRY { vec![String::from("e")] } else { Vec::new() };
        Contract { takes: self.right.map(|right| [self.left, right]), binds, ..Contract::default() }
    }

    /// Of a macro whose contract does not say what it takes.
    pub fn parameters(&self) -> [Accepts; 2] {
        [self.left.accepts(), Accepts::Either]
    }

    pub fn write(&self, call: &Call, hooks: &dyn Fn() -> MacroCall) -> Text {
        (self.write)(&Site { call, left: call.sides[0].trimmed(), right: call.sides[1].trimmed(), hooks })
    }
}

impl<'a> Site<'a> {
    /// The right side as it was written, for messages and format texts.
    fn untrimmed(&self) -> Excerpt<'a> {
        self.call.sides[1].whole()
    }

    fn refuse(&self, place: Place, rule: &str) -> Diagnostic {
        Diagnostic::error("bad-macro-argument", format!("`{}` {rule}", self.call.name)).at(self.call.span_of(place))
    }

    fn position(&self) -> String {
        let MacroCall { file, line, .. } = (self.hooks)();
        format!("[{file}:{line}]")
    }

    fn note(&self) -> String {
        match self.call.sides[1].text.as_deref() {
            None | Some("@") => String::new(),
            Some(note) => format!(" ({note})"),
        }
    }

    fn words(&self, rule: &str) -> Result<Vec<&'a str>, Diagnostic> {
        let words: Vec<&str> = self.left.text().split_whitespace().collect();
        if words.is_empty() { Err(self.refuse(Place::Left, rule)) } else { Ok(words) }
    }

    /// The two parts of the right side, around its one separator outside brackets and quotes.
    fn branches(&self) -> Result<[Excerpt<'a>; 2], Diagnostic> {
        let whole = self.untrimmed();
        let (mut depth, mut in_string, mut separators) = (0, false, Vec::new());
        let mut bytes = whole.text().bytes().enumerate();
        while let Some((at, byte)) = bytes.next() {
            match (byte, in_string) {
                (b'"', _) => in_string = !in_string,
                (b'\\', true) => drop(bytes.next()),
                (b'(' | b'[' | b'{', false) => depth += 1,
                (b')' | b']' | b'}', false) => depth -= 1,
                (b';' | b'\n', false) if depth == 0 => separators.push(at),
                _ => {}
            }
        }
        if let [at] = separators[..] {
            let parts = [0..at, at + 1..whole.text().len()].map(|range| whole.slice(range).trimmed());
            if parts.iter().all(|part| !part.text().is_empty()) {
                return Ok(parts);
            }
        }
        Err(self.refuse(
            Place::Right,
            r#"takes two expressions on its right, with one `;` between them: "then; otherwise""#,
        ))
    }

    fn copy_for_each_word(&self) -> Text {
        const HOLE: &str = "$w";
        if !self.call.is_statement {
            let message = "`e_ach<` writes statements, so it must be a whole statement";
            return Err(Diagnostic::error("misplaced-macro", message).at(self.call.name_span));
        }
        let words = self.words("takes one or more words on its left")?;
        let template = self.untrimmed();
        let holes: Vec<usize> = template.text().match_indices(HOLE).map(|(at, _)| at).collect();
        if holes.is_empty() {
            return Err(self.refuse(Place::Right, "takes a text on its right with `$w` where each word goes"));
        }
        if words.len() * template.text().len() + holes.len() * self.left.text().len() > MAX_WRITTEN_BYTES {
            return Err(too_much_text().at(self.call.span));
        }
        let mut written = Written::default();
        for (index, word) in words.into_iter().enumerate() {
            written = written.with(if index == 0 { "" } else { "\n" });
            let mut done = 0;
            for &hole in &holes {
                written = written.with(template.slice(done..hole)).with(word);
                done = hole + HOLE.len();
            }
            written = written.with(template.slice(done..template.text().len()));
        }
        Ok(written)
    }

    /// Adds the expression that joins the literal runs and the formatted holes of the right side.
    fn interpolate(&self, mut written: Written) -> Text {
        let malformed = |message| {
            let error = Diagnostic::error("bad-format", message).at(self.call.span_of(Place::Right));
            error.help("a hole is `{expression}`; write `{{` or `}}` for a brace")
        };
        let mut rest = self.untrimmed();
        if rest.text().is_empty() {
            return Ok(written.with(Literal("")));
        }
        loop {
            let text = rest.text();
            let brace = text.find(['{', '}']).unwrap_or(text.len());
            let used = if text[brace..].starts_with("{{") || text[brace..].starts_with("}}") {
                written = written.with(Literal(&text[..=brace]));
                brace + 2
            } else if brace > 0 {
                written = written.with(Literal(&text[..brace]));
                brace
            } else {
                let end = match text.find('}') {
                    Some(0) => return Err(malformed("this format text has a `}` that closes nothing")),
                    None => return Err(malformed("this format text has a `{` that is never closed")),
                    Some(end) => end,
                };
                let hole = rest.slice(1..end).trimmed();
                if hole.text().is_empty() {
                    return Err(malformed("this format text has an empty hole"));
                }
                written = written.with("(f_ormat (").with(hole).with("))");
                end + 1
            };
            if used == text.len() {
                return Ok(written);
            }
            rest = rest.slice(used..text.len());
            written = written.with(" c_at ");
        }
    }
}
