//! The front end as a whole: parse, resolve, infer, lower. More text can be added to a live program.

use xtl_runtime::Span;

use super::ir::{Expr, Program, TopStatement};
use super::lower::{Definitions, Lowering};
use crate::scope::Scopes;
use crate::scope::term::{Action, BindingId, Step, TermKind};
use crate::syntax::{self, Diagnostic, Module, ModuleId, ModuleKind, Name, SourceMap, Token};
use crate::types::{Type, Types};

/// Any more would only bury the first.
const MAX_WARNINGS: usize = 100;

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub typed: bool,
    /// More may follow, so no global is ever released.
    pub incremental: bool,
    /// Allows `[]E_X`.
    pub interactive: bool,
}

/// Its passes recurse along chains, up to [`syntax::MAX_CHAIN`] deep, which takes a stack of some megabytes.
pub struct Compiler {
    options: Options,
    scopes: Scopes,
    /// `None` when untyped.
    types: Option<Types>,
    definitions: Definitions,
    libraries: Vec<ModuleId>,
    /// How many libraries and globals there were before the last addition.
    committed: (usize, usize),
}

/// What one addition brings.
pub struct Piece {
    /// A definition gives one for each numeric type at which it is used.
    pub statements: Vec<TopStatement>,
    /// The statements of the last module, as they were written.
    pub spans: Vec<Span>,
    pub warnings: Vec<Diagnostic>,
}

/// The type of each top-level item, as `xtl type` prints them.
pub struct Listing {
    pub lines: Vec<String>,
    pub warnings: Vec<Diagnostic>,
}

pub struct Definition {
    pub name: Name,
    /// Empty when untyped.
    pub type_text: String,
    /// The whole statement.
    pub span: Span,
}

/// A function made ready for arguments of given types.
pub struct Instance {
    /// To be run before `value` is evaluated.
    pub setup: Vec<TopStatement>,
    pub value: Expr,
    pub result: Type,
}

#[derive(Default)]
struct Analysis {
    steps: Vec<Step>,
    /// Where the steps of the last module start.
    root: usize,
    spans: Vec<Span>,
    warnings: Vec<Diagnostic>,
}

impl Compiler {
    pub fn new(options: Options) -> Self {
        let (scopes, definitions, libraries, committed) = Default::default();
        Self { options, scopes, types: options.typed.then(Types::default), definitions, libraries, committed }
    }

    /// Compiles modules given in evaluation order, skipping libraries that it has. A failure leaves no trace.
    pub fn add(&mut self, program: &mut Program, modules: &[Module], sources: &SourceMap) -> Result<Piece, Diagnostic> {
        self.transaction(program, |this, program| {
            let Analysis { steps, spans, warnings, .. } = this.analyze(modules, sources)?;
            let release = !this.options.incremental;
            Ok(Piece { statements: this.lowering(program).steps(&steps, release)?, spans, warnings })
        })
    }

    /// Checks modules and lists the last: a program's items, or a library's exports. Nothing stays defined.
    pub fn check(&mut self, modules: &[Module], sources: &SourceMap) -> Result<Listing, Diagnostic> {
        // No global is made, so undoing must forget none.
        self.commit(usize::MAX);
        let is_program = modules.last().is_some_and(|root| root.kind == ModuleKind::Program);
        let listing = self.analyze(modules, sources).and_then(|Analysis { steps, root, warnings, .. }| {
            Ok(Listing { lines: self.list(&steps[root..], is_program)?, warnings })
        });
        self.undo();
        listing
    }

    /// Forgets the names and types of the last addition, as when it has failed at run time.
    pub fn undo(&mut self) {
        self.scopes.roll_back();
        self.types.iter_mut().for_each(Types::roll_back);
        self.libraries.truncate(self.committed.0);
        self.definitions.forget_globals_from(self.committed.1);
    }

    /// The program's own top-level names, oldest first.
    pub fn definitions(&self) -> Vec<Definition> {
        let definition = |binding| Definition {
            name: self.scopes[binding].name.clone(),
            type_text: self.type_of(binding).map(|ty| ty.to_string()).unwrap_or_default(),
            span: self.definitions.statement_of(binding).unwrap_or(self.scopes[binding].span),
        };
        self.scopes.visible(None).into_iter().map(definition).collect()
    }

    /// The type of a top-level name of a library, or of the program if `module` is `None`.
    pub fn signature(&self, module: Option<ModuleId>, name: &str) -> Option<Type> {
        self.type_of(self.scopes.find(module, &Name::new(name))?)
    }

    /// Makes the code of a top-level function for these argument types. With none, it reads any name.
    pub fn instantiate(
        &mut self,
        program: &mut Program,
        module: Option<ModuleId>,
        name: &str,
        arguments: &[Type],
    ) -> Result<Instance, Diagnostic> {
        let undefined = || Diagnostic::error("undefined-name", format!("`{name}` is not defined"));
        let binding = self.scopes.find(module, &Name::new(name)).ok_or_else(undefined)?;
        self.transaction(program, |this, program| {
            let function = this.scopes.term(TermKind::Variable(binding), this.scopes[binding].span);
            let result = match &mut this.types {
                Some(types) => types.check_call(&this.scopes, &function, arguments)?,
                None => Type::Variable(0, Default::default()),
            };
            let (setup, value) = this.lowering(program).term(&function)?;
            Ok(Instance { setup, value, result })
        })
    }

    fn type_of(&self, binding: BindingId) -> Option<Type> {
        self.types.as_ref()?.of_binding(&self.scopes, binding).ok()
    }

    fn lowering<'a>(&'a mut self, program: &'a mut Program) -> Lowering<'a> {
        Lowering::new(program, &mut self.definitions, &self.scopes, self.types.as_ref())
    }

    fn commit(&mut self, globals: usize) {
        self.scopes.commit();
        self.types.iter_mut().for_each(Types::commit);
        self.committed = (self.libraries.len(), globals);
    }

    fn transaction<T>(
        &mut self,
        program: &mut Program,
        work: impl FnOnce(&mut Self, &mut Program) -> Result<T, Diagnostic>,
    ) -> Result<T, Diagnostic> {
        let (functions, globals) = (program.functions.len(), program.globals.len());
        self.commit(globals);
        let outcome = work(self, program);
        if outcome.is_err() {
            self.undo();
            program.functions.truncate(functions);
            program.globals.truncate(globals);
        }
        outcome
    }

    fn analyze(&mut self, modules: &[Module], sources: &SourceMap) -> Result<Analysis, Diagnostic> {
        let mut analysis = Analysis::default();
        for module in modules {
            let is_program = module.kind == ModuleKind::Program;
            if !is_program {
                if self.libraries.contains(&module.id) {
                    continue;
                }
                self.libraries.push(module.id);
            }
            // Spans are joined as the tree is built, so they must first lie in the same text.
            let located = |token: &Token| Token { kind: token.kind.clone(), span: sources.locate(token.span) };
            let statements = syntax::parse(&module.tokens.iter().map(located).collect::<Vec<_>>())?;
            let interactive = self.options.interactive && is_program;
            analysis.root = analysis.steps.len();
            analysis.spans = statements.iter().map(|statement| statement.span).collect();
            analysis.steps.extend(self.scopes.resolve(module, &statements, interactive, &mut analysis.warnings)?);
        }
        analysis.warnings.truncate(MAX_WARNINGS);
        if let Some(types) = &mut self.types {
            types.check(&self.scopes, &analysis.steps)?;
        }
        Ok(analysis)
    }

    fn list(&self, steps: &[Step], is_program: bool) -> Result<Vec<String>, Diagnostic> {
        let (mut lines, Some(types)) = (Vec::new(), &self.types) else { return Ok(Vec::new()) };
        for step in steps {
            if let Action::Evaluate(value) = &step.action {
                lines.push(types.of_term(value)?.to_string());
            }
            for binding in step.action.bindings() {
                let name = &self.scopes[binding].name;
                let is_export = matches!(name.prefix(), Some("l" | "m"));
                if is_export || (is_program && name.prefix() != Some("h")) {
                    lines.push(format!("{name} : {}", types.of_binding(&self.scopes, binding)?));
                }
            }
        }
        Ok(lines)
    }
}
