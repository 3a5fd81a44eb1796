//! Terms to the core. A generalized definition is copied on demand, once for each choice of Int or Float
//! for its type variables, so that every literal has one type and unused definitions cost nothing.

mod expr;
mod function;

use std::collections::HashMap;
use std::rc::Rc;

use xtl_runtime::{Span, Value};

use super::ir::{self, Expr, Global, GlobalId, Pattern, Program, TopStatement};
use super::releases::{Usage, mark_releases};
use crate::scope::Scopes;
use crate::scope::term::{Action, BindingId, Step, Term, TermId};
use crate::syntax::Diagnostic;
use crate::types::{Floats, Types};
use function::Frame;

type Lowered<T> = Result<T, Diagnostic>;

/// The copies may hold this many expressions, and `EXPRS_PER_TERM` more for each term of the program.
const BASE_EXPRS: usize = 1 << 19;
const EXPRS_PER_TERM: usize = 8;

/// One copy of a binding. Only a generalized one has several.
type BindingCopy = (BindingId, Floats);

/// What later pieces of a session need of the earlier ones.
#[derive(Default)]
pub(super) struct Definitions {
    lambdas: HashMap<BindingId, Rc<Term>>,
    statements: HashMap<BindingId, Span>,
    globals: HashMap<BindingCopy, GlobalId>,
}

impl Definitions {
    pub fn statement_of(&self, binding: BindingId) -> Option<Span> {
        self.statements.get(&binding).copied()
    }

    pub fn forget_globals_from(&mut self, first: usize) {
        self.globals.retain(|_, global| (global.0 as usize) < first);
    }
}

pub(super) struct Lowering<'a> {
    program: &'a mut Program,
    definitions: &'a mut Definitions,
    scopes: &'a Scopes,
    /// `None` when untyped.
    types: Option<&'a Types>,
    /// Of the copies being made, from the outermost in.
    floats: Floats,
    /// The functions being made, innermost last.
    frames: Vec<Frame>,
    /// Globals that have been given a number, in order; those of lambdas still need their code.
    requested: Vec<(BindingCopy, GlobalId)>,
    /// The globals that the top-level statement being made mentions.
    mentioned: Vec<GlobalId>,
    float_strands: HashMap<TermId, Value>,
    exprs_left: usize,
}

impl<'a> Lowering<'a> {
    pub fn new(
        program: &'a mut Program,
        definitions: &'a mut Definitions,
        scopes: &'a Scopes,
        types: Option<&'a Types>,
    ) -> Self {
        let (floats, frames, requested, mentioned, float_strands) = Default::default();
        let exprs_left = BASE_EXPRS + EXPRS_PER_TERM * scopes.term_count();
        Self { program, definitions, scopes, types, floats, frames, requested, mentioned, float_strands, exprs_left }
    }

    /// `release` says that nothing will be added to the program later.
    pub fn steps(mut self, steps: &[Step], release: bool) -> Lowered<Vec<TopStatement>> {
        // Each statement is made with the number of the step that it belongs to, counting from 1.
        let (mut made, mut positions) = (Vec::new(), HashMap::new());
        for (position, step) in (1..).zip(steps) {
            for binding in step.action.bindings() {
                self.definitions.statements.entry(binding).or_insert(step.span);
            }
            let (action, value) = match &step.action {
                Action::Evaluate(value) => (ir::Action::Print, self.expr(value)?),
                Action::Bind(pattern, value) => {
                    let value = self.bound_value(pattern, value)?;
                    (ir::Action::Define(pattern.map(|target| self.global((target.binding, Floats::new())))), value)
                }
                Action::Define(binding, lambda) => {
                    self.definitions.lambdas.insert(*binding, lambda.clone());
                    positions.insert(*binding, position);
                    continue;
                }
                Action::Guard { .. } => unreachable!("the parser keeps guards inside lambdas"),
            };
            made.push((position, self.statement(action, value, step.span)));
        }
        let copies = self.requested_copies()?;
        made.extend(copies.into_iter().map(|(binding, usage)| (positions.get(&binding).copied().unwrap_or(0), usage)));
        made.sort_by_key(|(position, _)| *position);
        let mut made: Vec<_> = made.into_iter().map(|(_, usage)| usage).collect();
        // A function put in a mutable variable could be called from anywhere, to read any global.
        if release && !self.program.stores_functions {
            let holders = self.requested.iter().filter(|((binding, _), _)| self.may_hold_function(*binding));
            mark_releases(&mut made, &holders.map(|(_, global)| *global).collect());
        }
        Ok(made.into_iter().map(|usage| usage.statement).collect())
    }

    /// A term outside any statement, after the definitions that it needs.
    pub fn term(mut self, term: &Term) -> Lowered<(Vec<TopStatement>, Expr)> {
        let value = self.expr(term)?;
        Ok((self.requested_copies()?.into_iter().map(|(_, usage)| usage.statement).collect(), value))
    }

    /// Making one copy may request others. A queue keeps long lines of callers off the stack.
    fn requested_copies(&mut self) -> Lowered<Vec<(BindingId, Usage)>> {
        let (mut copies, mut next) = (Vec::new(), 0);
        while let Some(((binding, floats), global)) = self.requested.get(next).cloned() {
            next += 1;
            let Some(lambda) = self.definitions.lambdas.get(&binding).cloned() else { continue };
            self.floats = floats;
            self.mentioned = vec![global];
            let value = self.named(binding, &lambda)?;
            let span = self.definitions.statements[&binding];
            copies.push((binding, self.statement(ir::Action::Define(Pattern::Bind(global)), value, span)));
        }
        Ok(copies)
    }

    fn statement(&mut self, action: ir::Action, value: Expr, span: Span) -> Usage {
        let statement = TopStatement { action, value, span, releases: Vec::new() };
        Usage { statement, mentioned: std::mem::take(&mut self.mentioned) }
    }

    fn global(&mut self, copy: BindingCopy) -> GlobalId {
        let global = self.definitions.globals.get(&copy).copied().unwrap_or_else(|| {
            let (global, name) = (GlobalId(self.program.globals.len() as u32), &self.scopes[copy.0].name);
            self.program.globals.push(Global { name: name.to_string(), mutable: name.is_mutable() });
            self.note_storage(copy.0);
            self.definitions.globals.insert(copy.clone(), global);
            self.requested.push((copy, global));
            global
        });
        self.mentioned.push(global);
        global
    }

    fn note_storage(&mut self, binding: BindingId) {
        self.program.stores_functions |= self.scopes[binding].name.is_mutable() && self.may_hold_function(binding);
    }

    fn may_hold_function(&self, binding: BindingId) -> bool {
        self.types.is_none_or(|types| types.may_hold_function(binding))
    }

    fn spend(&mut self, exprs: usize, span: Span) -> Lowered<()> {
        self.exprs_left = self.exprs_left.checked_sub(exprs).ok_or_else(|| {
            Diagnostic::error("too-large", "the program's functions are used at too many combinations of Int and Float")
                .at(span)
                .note("each combination gets its own copy of the code")
        })?;
        Ok(())
    }
}
