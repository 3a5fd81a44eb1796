//! Finds macro calls and replaces each with the tokens of the text that it writes.

use xtl_runtime::{MacroCall, Place, Span};

use super::argument::{Argument, Written};
use super::imports::{IMPORT, Scope};
use super::statements::{Brackets, is_separator, macro_of, span_of};
use super::{Expansion, system};
use crate::syntax::{self, Diagnostic, MAX_SOURCE_BYTES, Name, SourceId, Token, TokenKind};

/// How deeply calls may be written by other calls.
const MAX_DEPTH: usize = 32;
/// The most calls, and bytes written by them, for one piece of a program and its libraries.
const MAX_CALLS: usize = 200_000;
pub const MAX_WRITTEN_BYTES: usize = 2 * MAX_SOURCE_BYTES;

pub struct Call {
    pub name: Name,
    pub name_span: Span,
    pub span: Span,
    pub sides: [Argument; 2],
    pub is_statement: bool,
    /// The file that has the call, or the call that wrote it.
    pub file: SourceId,
    pub outermost: Span,
}

/// A call, and the text that took its place.
pub struct Splice {
    pub call: Span,
    pub text: SourceId,
    pub is_statement: bool,
    pub inner: Vec<Splice>,
}

#[derive(Default)]
pub struct Budget {
    calls: usize,
    bytes: usize,
}

/// One file on its way through expansion.
struct Pass<'a> {
    file: SourceId,
    scope: &'a mut Scope,
    output: Vec<Token>,
    brackets: Brackets,
    /// The calls whose text is being expanded, outermost first.
    enclosing: Vec<Span>,
}

impl Pass<'_> {
    fn emit(&mut self, token: Token) {
        self.brackets.pass(&token.kind);
        self.output.push(token);
    }
}

impl Budget {
    fn spend(&mut self, bytes: usize) -> Result<(), Diagnostic> {
        self.calls += 1;
        self.bytes += bytes;
        if self.calls > MAX_CALLS {
            return Err(Diagnostic::error(
                "too-large",
                format!("this program makes more than {MAX_CALLS} macro calls"),
            ));
        }
        if self.bytes > MAX_WRITTEN_BYTES { Err(too_much_text()) } else { Ok(()) }
    }
}

pub fn too_much_text() -> Diagnostic {
    Diagnostic::error("too-large", format!("macros write more than the limit of {} MiB", MAX_WRITTEN_BYTES >> 20))
}

impl Call {
    pub fn span_of(&self, place: Place) -> Span {
        match place {
            Place::Name => self.name_span,
            Place::Left => self.sides[0].span,
            Place::Right => self.sides[1].span,
        }
    }

    /// Puts a failure of the macro where a hook blamed it, or else at the whole call.
    pub fn place(&self, error: Diagnostic, hooks: &MacroCall) -> Diagnostic {
        match (hooks.blamed_for(&error.code), error.span) {
            (Some(place), _) => error.at(self.span_of(place)),
            (None, Some(inner)) => error.at(self.span).label(inner, "in the macro"),
            (None, None) => error.at(self.span),
        }
    }
}

impl Expansion<'_> {
    pub(super) fn expand_calls(
        &mut self,
        file: SourceId,
        tokens: Vec<Token>,
        scope: &mut Scope,
    ) -> Result<(Vec<Token>, Vec<Splice>), Diagnostic> {
        if !tokens.iter().any(|token| macro_of(token).is_some()) {
            return Ok((tokens, Vec::new()));
        }
        let output = Vec::with_capacity(tokens.len());
        let mut pass = Pass { file, scope, output, brackets: Brackets::default(), enclosing: Vec::new() };
        let splices = self.expand_text(&tokens, &mut pass)?;
        Ok((pass.output, splices))
    }

    fn expand_text(&mut self, tokens: &[Token], pass: &mut Pass) -> Result<Vec<Splice>, Diagnostic> {
        let mut splices = Vec::new();
        let mut emitted = 0;
        for (at, token) in tokens.iter().enumerate() {
            let is_definition = || tokens.get(at + 1).is_some_and(|next| next.kind == TokenKind::Assign);
            let Some(name) = macro_of(token).filter(|_| !is_definition()) else { continue };
            if name.as_str() == IMPORT {
                return Err(Diagnostic::error("macro-import", "the text of a macro cannot import").at(token.span));
            }
            tokens[emitted..at.saturating_sub(1).max(emitted)].iter().for_each(|token| pass.emit(token.clone()));
            let call = self.call_at(tokens, at, name, pass)?;
            splices.push(self.splice(&call, pass)?);
            emitted = at + 2;
        }
        tokens[emitted..].iter().for_each(|token| pass.emit(token.clone()));
        Ok(splices)
    }

    fn call_at(&self, tokens: &[Token], at: usize, name: &Name, pass: &Pass) -> Result<Call, Diagnostic> {
        let near = |offset: isize| tokens.get(at.checked_add_signed(offset)?);
        let side = |offset| Argument::of(near(offset)?, self.sources);
        let is_string = |token: &Token| matches!(token.kind, TokenKind::String { .. });
        let is_crowded = near(-2).is_some_and(is_string)
            || near(2).is_some_and(|next| is_string(next) || macro_of(next).is_some())
            || matches!(tokens[at].kind, TokenKind::Function { axes: Some(_), .. });
        let (Some(left), Some(right), false) = (side(-1), side(1), is_crowded) else {
            return Err(Diagnostic::error(
                "bad-macro-call",
                format!("`{name}` takes one string, or `@`, on each side"),
            )
            .at(tokens[at].span)
            .help("a macro runs before the program does, so its sides are literals: write code inside the string"));
        };
        let starts = |kind: &TokenKind| is_separator(kind) || matches!(kind, TokenKind::OpenBrace | TokenKind::Arrow);
        let ends = |kind: &TokenKind| is_separator(kind) || *kind == TokenKind::CloseBrace;
        let span = span_of(&tokens[at - 1..=at + 1]);
        Ok(Call {
            name: name.clone(),
            name_span: tokens[at].span,
            span,
            sides: [left, right],
            is_statement: pass.brackets.hold_statements()
                && near(-2).is_none_or(|before| starts(&before.kind))
                && near(2).is_none_or(|after| ends(&after.kind)),
            file: pass.file,
            outermost: pass.enclosing.first().copied().unwrap_or(span),
        })
    }

    fn splice(&mut self, call: &Call, pass: &mut Pass) -> Result<Splice, Diagnostic> {
        if pass.enclosing.len() == MAX_DEPTH {
            let message = format!("macros that write macro calls go more than {MAX_DEPTH} levels deep");
            return Err(Diagnostic::error("macro-depth", message).at(call.outermost));
        }
        let Written { text, copies } = match call.name.prefix() {
            None => self.system_macro(call)?,
            Some(alias) => self.library_macro(call, alias, pass.scope)?,
        };
        self.budget.spend(text.len()).map_err(|error| error.at(call.outermost))?;
        let text = self.sources.add_expansion(text, call.span, copies)?;
        let tokens = syntax::lex(self.sources.text(text), self.sources.start(text))?;
        self.reject_generated_names(&tokens, Some(self.sources.locate(call.span)))?;

        let wrap = |pass: &mut Pass, kind| {
            if !call.is_statement {
                pass.emit(Token { kind, span: call.span });
            }
        };
        wrap(pass, TokenKind::OpenParen);
        pass.enclosing.push(call.span);
        let inner = self.expand_text(&tokens, pass)?;
        pass.enclosing.pop();
        wrap(pass, TokenKind::CloseParen);
        Ok(Splice { call: call.span, text, is_statement: call.is_statement, inner })
    }

    fn system_macro(&mut self, call: &Call) -> Result<Written, Diagnostic> {
        let system = system::find(call.name.as_str()).map_err(|error| error.at(call.name_span))?;
        system.contract().admit(call, |_| Ok(system.parameters()), self.sources)?;
        system.write(call, &|| self.hooks(call))
    }

    fn library_macro(&mut self, call: &Call, alias: &str, scope: &mut Scope) -> Result<Written, Diagnostic> {
        let Some(location) = scope.import(alias).and_then(|import| import.macros.clone()) else {
            let message = format!("there is no macro `{}`: no macro library is imported as `{alias}:`", call.name);
            return Err(Diagnostic::error("unknown-macro", message).at(call.name_span));
        };
        let library = self.library(&location, call.span)?;
        let name = Name::new(&format!("m:{}", call.name.base()));
        let macros = self.expander[library].macros.clone();
        let Some((macros, contract)) =
            macros.as_deref().and_then(|macros| Some((macros, macros.contracts.get(&name)?)))
        else {
            let message = format!("{} has no macro `{}`", location.name(), call.name.base());
            return Err(Diagnostic::error("not-exported", message).at(call.name_span));
        };
        contract.admit(
            call,
            |sources| self.runner.parameters(&macros.modules, name.as_str(), sources),
            self.sources,
        )?;

        let mut hooks = MacroCall { generated_names: scope.generated_names, ..self.hooks(call) };
        let sides = call.sides.each_ref().map(|side| side.text.as_deref());
        let text = self.runner.run(&macros.modules, name.as_str(), sides, &mut hooks, self.sources);
        let text = text.map_err(|error| call.place(error, &hooks))?;
        scope.generated_names = hooks.generated_names;
        if text.len() > MAX_SOURCE_BYTES {
            // Too long to be worth checking: the source map refuses it.
            return Ok(Written { text, copies: Vec::new() });
        }
        contract.check_uses(call, &text)?;
        self.name_companion(Written::traced(text, &call.sides), call, library, scope)
    }

    /// What the hooks tell a macro about its call.
    fn hooks(&self, call: &Call) -> MacroCall {
        let (file, line) = self.sources.file_and_line(call.outermost);
        MacroCall {
            is_statement: call.is_statement,
            file: file.to_owned(),
            line,
            directory: self.expander.directory_of(call.file).to_owned(),
            facts: self.expander.options.facts.clone(),
            ..MacroCall::default()
        }
    }
}
