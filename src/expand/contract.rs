//! What a macro declares about its sides, in the `##` lines above its definition, and the checks of a call against it.

use std::collections::{HashMap, HashSet};

use xtl_runtime::Span;

use super::argument::{Argument, Written};
use super::calls::Call;
use super::statements::{macro_of, name_of, targets};
use super::{Accepts, system};
use crate::syntax::{self, Diagnostic, Name, Number, SourceMap, Token, TokenKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Takes {
    Unit,
    Text,
    Code,
    Notation,
}

impl Takes {
    pub fn accepts(self) -> Accepts {
        if self == Self::Unit { Accepts::Unit } else { Accepts::Text }
    }
}

#[derive(Default)]
pub struct Contract {
    /// Without this, the types of the parameters decide.
    pub takes: Option<[Takes; 2]>,
    /// The macro reads its arguments and need not copy them.
    pub parses: bool,
    pub binds: Vec<String>,
}

const SIDES: [&str; 2] = ["left", "right"];

/// The contract of each macro that a macro library defines.
pub fn read_all(tokens: &[Token], sources: &SourceMap) -> Result<HashMap<Name, Contract>, Diagnostic> {
    let defined = targets(tokens).filter_map(|token| Some((macro_of(token)?, token.span)));
    let macros: Vec<(&Name, Span)> = defined.filter(|(name, _)| name.prefix() == Some("m")).collect();
    let defines = |base: &str| macros.iter().any(|(name, _)| name.base() == base);
    let read = |&(name, span): &(&Name, Span)| {
        if system::is_reserved(name.base()) {
            let message = format!("`{}` is a system macro, which a library cannot define", name.base());
            return Err(Diagnostic::error("system-macro-redefined", message).at(span));
        }
        let mut contract = Contract::default();
        for (line, span) in documentation(span, sources) {
            contract.read_line(line, defines).map_err(|form| {
                Diagnostic::error("bad-contract", format!("this line of the contract of `{name}` is malformed"))
                    .at(span)
                    .help(form)
            })?;
        }
        Ok((name.clone(), contract))
    };
    macros.iter().map(read).collect()
}

/// The `##` lines directly above a definition, last first, without their markers.
fn documentation(definition: Span, sources: &SourceMap) -> impl Iterator<Item = (&str, Span)> {
    let file = sources.source_of(definition);
    let (text, start) = (sources.text(file), sources.start(file));
    let mut end = text[..(definition.start - start) as usize].rfind('\n');
    std::iter::from_fn(move || {
        let line_end = end?;
        end = text[..line_end].rfind('\n');
        let line = text[end.map_or(0, |end| end + 1)..line_end].trim_start();
        let span = Span { start: start + (line_end - line.len()) as u32, end: start + line_end as u32 };
        let words =
            line.strip_prefix("##").or_else(|| line.strip_prefix("⍝│")).filter(|rest| !rest.starts_with('#'))?;
        Some((words.trim(), span))
    })
}

impl Contract {
    /// On failure, gives the form that the line should have.
    fn read_line(&mut self, line: &str, defines: impl Fn(&str) -> bool) -> Result<(), &'static str> {
        let Some((key, value)) = line.split_once(':') else { return Ok(()) };
        let words: Vec<&str> = value.split_whitespace().collect();
        let takes = |word| match word {
            "@" => Some(Takes::Unit),
            "text" => Some(Takes::Text),
            "code" => Some(Takes::Code),
            "notation" => Some(Takes::Notation),
            _ => None,
        };
        match (key, &words[..]) {
            ("takes", &[left, right]) if let (Some(left), Some(right)) = (takes(left), takes(right)) => {
                self.takes = Some([left, right]);
            }
            ("takes", _) => return Err("write `## takes: LEFT RIGHT`, each of them `@`, `text`, `code` or `notation`"),
            ("uses", &[how @ ("copied" | "parsed")]) => self.parses = how == "parsed",
            ("uses", _) => return Err("write `## uses: copied` or `## uses: parsed`"),
            ("binds", [_, ..]) if words.iter().all(|word| is_plain_name(word)) => {
                self.binds.extend(words.iter().map(|&word| word.to_owned()));
            }
            ("binds", _) => return Err("write `## binds:` and one or more names, without prefixes"),
            ("draws", &[name]) if defines(name.trim_start_matches("m:")) => {}
            ("draws", _) => return Err("write `## draws:` and the name of a macro of this library"),
            _ => {}
        }
        Ok(())
    }

    /// The checks before a macro runs. `parameters` is asked only when there is no `takes:` line.
    pub fn admit(
        &self,
        call: &Call,
        parameters: impl FnOnce(&SourceMap) -> Result<[Accepts; 2], Diagnostic>,
        sources: &mut SourceMap,
    ) -> Result<(), Diagnostic> {
        let (code, accepted) = match self.takes {
            Some(takes) => ("bad-macro-call", takes.map(Takes::accepts)),
            None => ("bad-macro-argument", parameters(sources)?),
        };
        for ((argument, accepts), side) in call.sides.iter().zip(accepted).zip(SIDES) {
            let wanted = match (accepts, &argument.text) {
                (Accepts::Unit, Some(_)) => "`@`",
                (Accepts::Text, None) => "a string",
                _ => continue,
            };
            return Err(
                Diagnostic::error(code, format!("`{}` takes {wanted} on its {side}", call.name)).at(argument.span)
            );
        }
        for (argument, takes) in call.sides.iter().zip(self.takes.into_iter().flatten()) {
            if argument.is_code_string {
                check_code_string(argument, takes, &call.name, sources)?;
            }
        }
        call.sides.iter().try_for_each(|argument| self.check_binders(argument, &call.name))
    }

    fn check_binders(&self, argument: &Argument, name: &Name) -> Result<(), Diagnostic> {
        if self.binds.is_empty() {
            return Ok(());
        }
        // A side that is not code binds nothing.
        let body = syntax::lex(argument.whole().text(), 0).and_then(|tokens| syntax::parse_body(&tokens));
        let binders = body.map_or(Vec::new(), |body| syntax::binders(&body));
        let rebound = binders.iter().find(|(binder, _)| self.binds.iter().any(|bound| bound == binder.as_str()));
        rebound.map_or(Ok(()), |(binder, _)| {
            let message = format!("`{name}` binds `{binder}` for this code, which cannot bind it again");
            Err(Diagnostic::error("shadows-anaphor", message).at(argument.span).help("use another name"))
        })
    }

    /// Catches a macro that drops part of an argument from its text.
    pub fn check_uses(&self, call: &Call, text: &str) -> Result<(), Diagnostic> {
        let refuses = |token: &Token| macro_of(token).is_some_and(|name| name.as_str() == system::ERROR);
        let tokens = match syntax::lex(text, 0) {
            Ok(tokens) if !self.parses && !tokens.iter().any(refuses) => tokens,
            _ => return Ok(()),
        };
        let mut used: HashSet<String> = tokens.iter().filter_map(word).collect();
        for token in &tokens {
            if let TokenKind::String { value, .. } = &token.kind {
                used.extend(words_in_prose(value));
            }
        }
        for argument in &call.sides {
            let tokens = syntax::lex(argument.whole().text(), 0).unwrap_or_default();
            if let Some(dropped) = tokens.iter().filter_map(word).find(|word| !used.contains(word)) {
                let message = format!("`{}` left `{dropped}` of this argument out of its text", call.name);
                return Err(Diagnostic::error("unused-argument", message)
                    .at(argument.span)
                    .help("a macro that reads its arguments in place of copying them declares `## uses: parsed`"));
            }
        }
        Ok(())
    }
}

fn is_plain_name(word: &str) -> bool {
    matches!(syntax::lex(word, 0).as_deref(), Ok([token]) if name_of(token).is_some_and(|name| name.prefix().is_none()))
}

fn check_code_string(
    argument: &Argument,
    takes: Takes,
    name: &Name,
    sources: &mut SourceMap,
) -> Result<(), Diagnostic> {
    let Written { text, copies } = Written::default().with(argument.whole());
    let inside = sources.add_expansion(text, argument.span, copies)?;
    let tokens = syntax::lex(sources.text(inside), sources.start(inside));
    let is_for_macros = |token: &Token| matches!(token.kind, TokenKind::Pipe | TokenKind::Label);
    match (takes, tokens) {
        (Takes::Text, Err(_)) => Err(Diagnostic::error("string-kind", format!("`{name}` takes text here, not code"))
            .at(argument.span)
            .help("drop the `c`: a plain string has the same value")),
        (Takes::Code, Err(error)) => Err(error),
        (Takes::Code, Ok(tokens)) if !tokens.iter().any(is_for_macros) => syntax::parse_body(&tokens).map(drop),
        _ => Ok(()),
    }
}

/// What must reappear of a token, if anything.
fn word(token: &Token) -> Option<String> {
    match token.kind {
        TokenKind::Number(Number::Int(value)) | TokenKind::Exponent(Number::Int(value)) => Some(value.to_string()),
        TokenKind::Number(Number::Float(value)) | TokenKind::Exponent(Number::Float(value)) => {
            Some(format!("{value:?}"))
        }
        _ => name_of(token).map(|name| name.base().to_owned()),
    }
}

/// The words of a text that may or may not be code: its tokens, and its runs of letters and digits.
fn words_in_prose(text: &str) -> Vec<String> {
    let runs = text.split(|character: char| !character.is_ascii_alphanumeric() && character != '_').map(str::to_owned);
    let unquoted = text.replace(['"', '#', '\\'], " ");
    let tokens = [text, &unquoted].into_iter().flat_map(|text| syntax::scan(text, 0)).flatten();
    tokens.filter_map(|token| word(&token)).chain(runs).collect()
}
