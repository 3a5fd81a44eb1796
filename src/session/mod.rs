//! Loads programs and calls their functions.
//!
#![doc = include_str!("../../docs/embedding.md")]

mod data;
mod echo;
mod error;
mod macros;
mod options;
mod profile;

use std::mem::{replace, take};
use std::time::{Duration, Instant};

use xtl_runtime::system::{Host, read_lines};
use xtl_runtime::{Cycles, Value, parallel, storage};

use crate::core::ir::{Program, TopStatement};
use crate::core::{self, Compiler};
use crate::eval::hook::Hook;
use crate::eval::{Evaluator, Failure, Profile, World, with_deep_stack};
use crate::expand::{self, Expander};
use crate::jit::{Jit, Rule};
use crate::syntax::{Diagnostic, Module, ModuleKind, SourceId, SourceMap};
pub use data::{Array, Data};
pub use error::{Error, Place};
use macros::Macros;
pub use options::{Engine, Mode, Options, Source};

/// A program that has been loaded so far, and the values of its definitions.
///
/// A session belongs to the thread that made it, and shares nothing with any other.
pub struct Session {
    options: Options,
    host: Host,
    sources: SourceMap,
    expander: Expander,
    macros: Macros,
    compiler: Compiler,
    program: Program,
    globals: Vec<Option<Value>>,
    cycles: Cycles,
    jit: Option<Jit>,
    profile: Option<Profile>,
    run_time: Duration,
}

/// A name that the program has defined.
#[derive(Clone, Debug)]
pub struct Definition {
    pub name: String,
    pub is_function: bool,
    pub type_text: String,
    /// The statement that defines it.
    pub source: String,
}

impl Session {
    /// Programs print to, and read from, `host`.
    pub fn new(options: Options, host: Host) -> Self {
        let (facts, search_path) = (options.facts.clone(), options.search_path.clone());
        Self {
            host,
            sources: SourceMap::default(),
            expander: Expander::new(expand::Options { facts, search_path }),
            macros: Macros::default(),
            compiler: new_compiler(&options),
            program: Program::default(),
            globals: Vec::new(),
            cycles: Cycles::default(),
            jit: (options.engine != Engine::Interpreter)
                .then(|| Jit::new(options.engine == Engine::JitAlways, options.show_code)),
            profile: options.profile.then(Profile::default),
            run_time: Duration::ZERO,
            options,
        }
    }

    pub fn host(&mut self) -> &mut Host {
        &mut self.host
    }

    /// Checks a program and runs its statements; of a library, prints the exports' types instead. Later
    /// sources see its definitions. If it fails it defines nothing, though its output and assignments stay.
    pub fn load(&mut self, source: Source<'_>) -> Result<(), Error> {
        self.enter(|this| {
            let modules = this.modules(source)?;
            if modules.last().is_some_and(|root| root.kind != ModuleKind::Program) {
                let lines = this.list_types(&modules)?;
                return lines.iter().try_for_each(|line| this.host.write_line(line)).map_err(Error::from);
            }
            this.compile_and_run(&modules).inspect_err(|_| this.expander.undo())
        })
    }

    /// Calls a function of the program, such as `u:a_rea`, with the left argument first. With no arguments,
    /// gives the value of a variable.
    pub fn call(&mut self, name: &str, args: &[Data]) -> Result<Data, Error> {
        self.enter(|this| {
            let types = args.iter().map(Data::type_of).collect::<Result<Vec<_>, _>>()?;
            let instance = this.compiler.instantiate(&mut this.program, None, name, &types);
            let instance = instance.map_err(|fault| Error::before_run(&fault, &this.sources))?;
            this.run(&instance.setup)?;
            let args = args.iter().map(Data::to_value).collect::<Result<_, _>>()?;
            let result = this.evaluate(|evaluator| evaluator.apply(&instance.value, args))?;
            Ok(Data::from_value(&result, &instance.result)?)
        })
    }

    /// The type of each top-level statement, as `xtl type` lists them. Nothing is run or defined.
    pub fn types(&mut self, source: Source<'_>) -> Result<Vec<String>, Error> {
        self.enter(|this| {
            let modules = this.modules(source)?;
            this.list_types(&modules)
        })
    }

    /// The source with each macro call replaced by what it writes.
    pub fn expand(&mut self, source: Source<'_>) -> Result<String, Error> {
        self.enter(|this| {
            let file = this.read(source)?;
            let mut runner = this.macros.runner(&mut this.host);
            let text = this.expander.expanded_text(file, source.path(), &mut this.sources, &mut runner);
            text.inspect(|_| this.expander.undo()).map_err(|fault| Error::before_run(&fault, &this.sources))
        })
    }

    /// The source as `draw` rewrites it. The spans of its errors count from the start of the text.
    pub fn render(
        &mut self,
        source: Source<'_>,
        draw: impl FnOnce(&str) -> Result<String, Diagnostic>,
    ) -> Result<String, Error> {
        let mut alone = SourceMap::default();
        let file = add_source(&mut alone, source)?;
        draw(alone.text(file)).map_err(|fault| Error::before_run(&fault, &alone))
    }

    pub fn definitions(&self) -> Vec<Definition> {
        let definitions = self.compiler.definitions().into_iter();
        definitions
            .map(|definition| Definition {
                name: definition.name.to_string(),
                is_function: definition.name.is_function(),
                type_text: definition.type_text,
                source: self.sources.slice(self.sources.locate(definition.span)).to_owned(),
            })
            .collect()
    }

    /// The time that the JIT has spent compiling.
    pub fn compile_time(&self) -> Duration {
        self.jit.as_ref().map(Jit::compile_time).unwrap_or_default()
    }

    /// The time that the program has spent running, without checking or compiling.
    pub fn run_time(&self) -> Duration {
        self.run_time.saturating_sub(self.compile_time())
    }

    /// What the JIT has compiled, and how.
    pub fn explanation(&self) -> String {
        self.jit
            .as_ref()
            .map_or("Nothing is compiled with --interp.".to_owned(), |jit| jit.report().render(&self.sources))
    }

    /// The names of the optimisations that the JIT has used.
    pub fn optimisations(&self) -> Vec<&'static str> {
        self.jit.iter().flat_map(|jit| jit.report().rules()).map(Rule::name).collect()
    }

    /// Time and allocation by function and by line, if `Options::profile` is set.
    pub fn profile(&self) -> Option<String> {
        self.profile.as_ref().map(|costs| profile::report(costs, &self.program, &self.sources))
    }

    /// Does some work with this session's limits in force, and leaves no output waiting.
    fn enter<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T, Error>) -> Result<T, Error> {
        storage::set_max_items(self.options.max_items);
        parallel::set_threads(self.options.threads);
        let result = with_deep_stack(|| work(self));
        let flushed = self.host.flush();
        result.and_then(|value| Ok(flushed.map(|()| value)?))
    }

    fn read(&mut self, source: Source<'_>) -> Result<SourceId, Error> {
        add_source(&mut self.sources, source)
    }

    fn modules(&mut self, source: Source<'_>) -> Result<Vec<Module>, Error> {
        let file = self.read(source)?;
        let mut runner = self.macros.runner(&mut self.host);
        let modules = self.expander.expand(file, source.path(), &mut self.sources, &mut runner);
        modules.map_err(|fault| Error::before_run(&fault, &self.sources))
    }

    fn list_types(&mut self, modules: &[Module]) -> Result<Vec<String>, Error> {
        self.expander.undo();
        let listing =
            self.compiler.check(modules, &self.sources).map_err(|fault| Error::before_run(&fault, &self.sources))?;
        self.warn(&listing.warnings)?;
        Ok(listing.lines)
    }

    fn compile_and_run(&mut self, modules: &[Module]) -> Result<(), Error> {
        let piece = self.compiler.add(&mut self.program, modules, &self.sources);
        let piece = piece.map_err(|fault| Error::before_run(&fault, &self.sources))?;
        let ran = self.warn(&piece.warnings).and_then(|()| match self.options.echo {
            Some(pause) => self.run_with_echo(&piece, pause),
            None => self.run(&piece.statements),
        });
        if ran.is_err() && self.options.mode != Mode::Script {
            self.compiler.undo();
        }
        ran
    }

    fn warn(&mut self, warnings: &[Diagnostic]) -> Result<(), Error> {
        Ok(warnings.iter().try_for_each(|warning| self.host.write_error_line(&warning.render(&self.sources)))?)
    }

    fn run(&mut self, statements: &[TopStatement]) -> Result<(), Error> {
        self.evaluate(|evaluator| evaluator.run(statements))
    }

    fn evaluate<T>(&mut self, work: impl FnOnce(&mut Evaluator<'_>) -> Result<T, Failure>) -> Result<T, Error> {
        let start = Instant::now();
        let result = work(&mut Evaluator::new(World {
            program: &self.program,
            sources: &self.sources,
            globals: &mut self.globals,
            cycles: &mut self.cycles,
            host: &mut self.host,
            hook: self.jit.as_mut().map(|jit| jit as &mut dyn Hook),
            profile: self.profile.as_mut(),
        }));
        self.run_time += start.elapsed();
        result.map_err(|failure| Error::from_run(failure, &self.sources))
    }
}

impl Drop for Session {
    /// Syntax trees are dropped by recursion, as deep as the longest chain.
    fn drop(&mut self) {
        let compiler = replace(&mut self.compiler, new_compiler(&self.options));
        with_deep_stack(|| drop((self.jit.take(), compiler, take(&mut self.program), take(&mut self.macros))));
    }
}

fn new_compiler(options: &Options) -> Compiler {
    Compiler::new(core::Options {
        typed: options.typed,
        incremental: options.mode != Mode::Script,
        interactive: options.mode == Mode::Interactive,
    })
}

fn add_source(sources: &mut SourceMap, source: Source<'_>) -> Result<SourceId, Error> {
    let file = match source {
        Source::File(path) => sources.add_file(path.to_string_lossy(), read_lines(path)?),
        Source::Text { name, text } => sources.add_file(name, text.replace("\r\n", "\n")),
    };
    file.map_err(|fault| Error::before_run(&fault, sources))
}
