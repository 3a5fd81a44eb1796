//! The reference evaluator, which defines what a program means. It walks the core and calls one runtime
//! primitive for each operation.

mod call;
mod expression;
pub mod hook;
mod lazy;
mod profile;
mod special;
mod stack;
mod traps;

use xtl_runtime::system::Host;
use xtl_runtime::{Cycles, Error, Function, Result, Span, Value};

use crate::core::ir::{Action, Expr, FunctionId, Pattern, Program, TopStatement};
use crate::syntax::SourceMap;
use hook::{Context, Hook};
pub use profile::{Cost, Profile, Site};
pub use stack::with_deep_stack;
use traps::Unwinding;

/// What a run works on, all of which outlives it.
pub struct World<'a> {
    pub program: &'a Program,
    pub sources: &'a SourceMap,
    pub globals: &'a mut Vec<Option<Value>>,
    pub cycles: &'a mut Cycles,
    pub host: &'a mut Host,
    pub hook: Option<&'a mut dyn Hook>,
    pub profile: Option<&'a mut Profile>,
}

/// An error that no trap caught.
pub struct Failure {
    pub error: Error,
    /// The top-level statement that was running.
    pub statement: Span,
}

pub struct Evaluator<'a> {
    world: World<'a>,
    /// The slots of every active call, and the arguments gathered for calls about to be made.
    stack: Vec<Value>,
    depth: usize,
    /// Counts calls, round and round.
    steps: u16,
    /// Native stack added for deep recursion.
    stack_segments: usize,
    /// The application of the built-in that is running.
    application: Span,
    /// Of the active traps, the outermost first.
    handlers: Vec<Function>,
    unwinding: Option<Unwinding>,
}

/// The scope in which an expression is evaluated.
#[derive(Clone, Copy, Default)]
struct Frame<'f> {
    /// Where its slots start in the stack.
    base: usize,
    /// `None` at the top level.
    closure: Option<&'f Function>,
    captures: &'f [Value],
}

impl<'a> Evaluator<'a> {
    pub fn new(world: World<'a>) -> Self {
        world.globals.resize(world.program.globals.len(), None);
        Self {
            world,
            stack: Vec::new(),
            depth: 0,
            steps: 0,
            stack_segments: 0,
            application: Span::default(),
            handlers: Vec::new(),
            unwinding: None,
        }
    }

    pub fn run(&mut self, mut statements: &[TopStatement]) -> Result<(), Failure> {
        while let [first, ..] = statements {
            self.attribute(None, first.span);
            let ran = self.run_some(statements).map_err(|error| self.failure(error, first.span))?;
            for global in statements[..ran].iter().flat_map(|statement| &statement.releases) {
                self.world.globals[global.0 as usize] = None;
            }
            statements = &statements[ran..];
        }
        Ok(())
    }

    /// Evaluates a top-level expression, and supplies `args` to its value.
    pub fn apply(&mut self, function: &Expr, args: Vec<Value>) -> Result<Value, Failure> {
        self.attribute(None, function.span);
        let result = match self.eval(&Frame::default(), function) {
            Ok(Value::Function(callee)) if !args.is_empty() => {
                self.stack.extend(args);
                self.call(callee, 0, function.span)
            }
            Ok(value) if !args.is_empty() => Err(value.mismatch("not-a-function", "a function")),
            result => result,
        };
        result.map_err(|error| self.failure(error, function.span))
    }

    /// Runs at least the first statement, and gives how many it ran.
    fn run_some(&mut self, statements: &[TopStatement]) -> Result<usize> {
        self.poll_interrupt()?;
        // A profile could not tell apart the statements of one compiled region.
        let offered = if self.world.profile.is_some() { &statements[..1] } else { statements };
        if let Some((hook, cx)) = self.world.hook_and_context()
            && let ran @ 1.. = hook.statements(cx, offered)
        {
            return Ok(ran);
        }
        let value = self.eval(&Frame::default(), &statements[0].value)?;
        // A wait that is interrupted only ends early.
        self.poll_interrupt()?;
        match &statements[0].action {
            Action::Print => self.world.host.print(&value)?,
            Action::Define(pattern) => {
                destructure(pattern, value, &mut |global, part| self.world.globals[global.0 as usize] = Some(part))?;
            }
        }
        Ok(1)
    }

    fn failure(&mut self, error: Error, statement: Span) -> Failure {
        self.world.host.abandon_replay();
        Failure { error: error.at(statement), statement }
    }

    /// Tells the profile, if there is one, what runs from now on.
    #[inline]
    fn attribute(&mut self, function: Option<FunctionId>, span: Span) {
        if self.world.profile.is_some() {
            self.world.switch_site(Some(Site { function, span }));
        }
    }
}

impl Drop for Evaluator<'_> {
    fn drop(&mut self) {
        self.world.switch_site(None);
    }
}

impl World<'_> {
    #[inline]
    fn hook_and_context(&mut self) -> Option<(&mut dyn Hook, Context<'_>)> {
        let hook = self.hook.as_deref_mut()?;
        Some((hook, Context { program: self.program, globals: self.globals, host: self.host }))
    }

    /// Notes that a cell or a thunk is given `content`, which may lead back to it.
    #[inline]
    fn note_change(&mut self, holder: &Value, content: &Value) {
        if self.program.stores_functions {
            self.cycles.suspect(holder, content);
        }
    }

    #[cold]
    fn return_to_caller(&mut self) {
        let caller = self.profile.as_mut().and_then(|profile| profile.take_caller());
        self.switch_site(caller);
    }

    #[cold]
    fn switch_site(&mut self, site: Option<Site>) {
        if let Some(profile) = &mut self.profile {
            profile.switch_to(site, self.hook.as_ref().map(|hook| hook.compile_time()).unwrap_or_default());
        }
    }
}

/// Gives `bind` each named part of the value. Only an untyped program can fail to match.
#[inline]
fn destructure<Place: Copy>(pattern: &Pattern<Place>, value: Value, bind: &mut impl FnMut(Place, Value)) -> Result<()> {
    match pattern {
        Pattern::Bind(place) => bind(*place, value),
        Pattern::Ignore => {}
        Pattern::Unit => value.as_unit()?,
        Pattern::Tuple(parts) => destructure_tuple(parts, value, bind)?,
    }
    Ok(())
}

#[inline(never)]
fn destructure_tuple<Place: Copy>(
    parts: &[Pattern<Place>],
    value: Value,
    bind: &mut impl FnMut(Place, Value),
) -> Result<()> {
    match value {
        Value::Tuple(mut tuple) if tuple.len() == parts.len() => {
            parts.iter().enumerate().try_for_each(|(index, part)| destructure(part, tuple.take_part(index), bind))
        }
        other => Err(other.mismatch("type", &format!("a tuple of {} parts", parts.len()))),
    }
}
