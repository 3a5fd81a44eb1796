//! Runs the macros that are written in X_eTaL, each call in a fresh instance of its library.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use xtl_runtime::system::{Capture, Generator, Host, Input, Output};
use xtl_runtime::{Cycles, MacroCall, Value};

use crate::core::ir::{Program, TopStatement};
use crate::core::{self, Compiler, Instance};
use crate::eval::{Evaluator, World};
use crate::expand::{Accepts, MacroRunner};
use crate::syntax::{Diagnostic, MAX_SOURCE_BYTES, Module, ModuleId, SourceMap};
use crate::types::Type;

/// The macro libraries compiled so far.
#[derive(Default)]
pub(super) struct Macros(HashMap<ModuleId, Library>);

struct Library {
    id: ModuleId,
    compiler: Compiler,
    program: Program,
    /// What makes an instance.
    setup: Vec<TopStatement>,
}

pub(super) struct Runner<'a> {
    macros: &'a mut Macros,
    /// The session's, which gets what macros write to standard error.
    host: &'a mut Host,
}

impl Macros {
    pub(super) fn runner<'a>(&'a mut self, host: &'a mut Host) -> Runner<'a> {
        Runner { macros: self, host }
    }

    fn compiled(&mut self, modules: &[Module], sources: &SourceMap) -> Result<&mut Library, Diagnostic> {
        let id = modules.last().expect("a library comes after its imports").id;
        Ok(match self.0.entry(id) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let mut compiler = Compiler::new(core::Options { typed: true, incremental: true, interactive: false });
                let mut program = Program::default();
                let setup = compiler.add(&mut program, modules, sources)?.statements;
                entry.insert(Library { id, compiler, program, setup })
            }
        })
    }
}

impl MacroRunner for Runner<'_> {
    fn check(&mut self, library: &[Module], sources: &SourceMap) -> Result<(), Diagnostic> {
        self.macros.compiled(library, sources).map(drop)
    }

    fn parameters(&mut self, library: &[Module], name: &str, sources: &SourceMap) -> Result<[Accepts; 2], Diagnostic> {
        let library = self.macros.compiled(library, sources)?;
        let signature = library.compiler.signature(Some(library.id), name);
        let parameters = signature.as_ref().map(Type::parameters).unwrap_or_default();
        Ok([0, 1].map(|side| match parameters.get(side) {
            Some(Type::Unit) => Accepts::Unit,
            Some(Type::Char) => Accepts::Text,
            _ => Accepts::Either,
        }))
    }

    fn run(
        &mut self,
        library: &[Module],
        name: &str,
        sides: [Option<&str>; 2],
        call: &mut MacroCall,
        sources: &SourceMap,
    ) -> Result<String, Diagnostic> {
        let library = self.macros.compiled(library, sources)?;
        let types = sides.map(|side| if side.is_some() { Type::Char } else { Type::Unit });
        let mut instance = library.compiler.instantiate(&mut library.program, Some(library.id), name, &types)?;
        library.setup.append(&mut instance.setup);
        if !matches!(instance.result, Type::Char | Type::Variable(..) | Type::Never) {
            let message = format!("a macro must give text, but `{name}` gives {}", instance.result);
            return Err(Diagnostic::error("macro-not-text", message));
        }

        let printed = Capture::with_limit(MAX_SOURCE_BYTES);
        let mut host = Host::new(Output::Capture(printed.clone()), Output::Discard, Input::text(""));
        host.generator = Generator::new(0);
        host.interrupt = self.host.interrupt.clone();
        host.macro_call = Some(call.clone());
        std::mem::swap(&mut host.stderr, &mut self.host.stderr);
        let ran = library.apply(&instance, sides, &mut host, sources);
        std::mem::swap(&mut host.stderr, &mut self.host.stderr);
        *call = host.macro_call.unwrap_or_default();
        ran?;

        let mut text = printed.take();
        text.pop();
        Ok(text)
    }
}

impl Library {
    /// Makes an instance, applies the macro and prints its result.
    fn apply(
        &self,
        instance: &Instance,
        sides: [Option<&str>; 2],
        host: &mut Host,
        sources: &SourceMap,
    ) -> xtl_runtime::Result<()> {
        let (program, globals, cycles) = (&self.program, &mut Vec::new(), &mut Cycles::default());
        let args = sides.iter().map(|side| side.map_or(Ok(Value::Unit), Value::text)).collect::<Result<_, _>>()?;
        let world = World { program, sources, globals, cycles, host, hook: None, profile: None };
        let mut evaluator = Evaluator::new(world);
        let result = evaluator.run(&self.setup).and_then(|()| evaluator.apply(&instance.value, args));
        drop(evaluator);
        host.print(&result.map_err(|failure| failure.error)?)
    }
}
