//! Native code for a lowered unit. Only this module sees Cranelift.
//!
//! Every function gives a status before its results: zero, or the reason that it gave up, in which case it
//! has released all that it held.

mod arithmetic;
mod batches;
mod control;
mod function;
mod heap;
mod lanes;
mod threads;
mod totals;
mod vector;

use std::fmt::Write;
use std::rc::Rc;

use anyhow::{Context, Result, anyhow};
use cranelift_codegen::ir::{AbiParam, Signature, types};
use cranelift_codegen::isa::{CallConv, OwnedTargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_jit::{ArenaMemoryProvider, JITBuilder, JITModule};
use cranelift_module::{FuncId, Module, default_libcall_names};
use target_lexicon::Architecture;
use xtl_runtime::abi::Entry;

use self::function::Emitter;
pub use self::function::status_of;
use super::CodeForm;
use super::ir::{Stmt, Type, Unit};
use super::passes::vectorise::Plans;

/// The processor that this is running on.
pub struct Target(OwnedTargetIsa);

/// Machine code, which is freed with it.
pub struct Native {
    module: Option<JITModule>,
    pub entry: Entry,
}

/// A function that has been declared, and is yet to be defined.
enum Job {
    Function(usize),
    /// The body of a `Parallel`.
    Kernel(Rc<Stmt>),
    /// A call of this function of the runtime that keeps every register.
    Relay(*const ()),
}

/// Address space for the code of each statement of the IR, and for any unit.
const ARENA_BYTES_EACH: usize = 4 << 10;
const ARENA_BYTES_LEAST: usize = 256 << 10;

impl Target {
    pub fn host() -> Result<Target> {
        let mut flags = settings::builder();
        flags.set("opt_level", "speed")?;
        flags.set("enable_verifier", if cfg!(debug_assertions) { "true" } else { "false" })?;
        flags.set("enable_multi_ret_implicit_sret", "true")?;
        flags.set("unwind_info", "false")?;
        let isa = cranelift_native::builder().map_err(|reason| anyhow!(reason))?;
        Ok(Target(isa.finish(settings::Flags::new(flags))?))
    }

    /// Whether every vector operation that is emitted is legal. On x86-64 shuffles and comparisons need SSE 4.2.
    pub fn has_vectors(&self) -> bool {
        match self.0.triple().architecture {
            Architecture::X86_64 => {
                self.0.isa_flags().iter().any(|flag| flag.name == "has_sse42" && flag.as_bool() == Some(true))
            }
            architecture => matches!(architecture, Architecture::Aarch64(_)),
        }
    }

    /// Adds the code to `text` in the form asked for.
    pub fn compile(&self, unit: &Unit, plans: &Plans, listing: Option<CodeForm>, text: &mut String) -> Result<Native> {
        let size: usize = unit.functions.iter().map(|function| function.body.size()).sum();
        let mut builder = JITBuilder::with_isa(self.0.clone(), default_libcall_names());
        builder.memory_provider(Box::new(ArenaMemoryProvider::new_with_size(
            ARENA_BYTES_LEAST + size * ARENA_BYTES_EACH,
        )?));
        let mut module = JITModule::new(builder);
        let signatures =
            (0..unit.functions.len()).map(|index| function_signature(&module, unit, index)).collect::<Vec<_>>();
        let ids = signatures
            .iter()
            .map(|signature| module.declare_anonymous_function(signature).map_err(anyhow::Error::from))
            .collect::<Result<Vec<_>, _>>()?;
        let mut jobs: Vec<(FuncId, Job)> =
            ids.iter().enumerate().rev().map(|(index, &id)| (id, Job::Function(index))).collect();
        let (mut context, mut scratch) = (module.make_context(), FunctionBuilderContext::new());
        while let Some((id, job)) = jobs.pop() {
            context.func.signature = module.declarations().get_function_decl(id).signature.clone();
            let builder = FunctionBuilder::new(&mut context.func, &mut scratch);
            Emitter::new(builder, &mut module, unit, plans, &ids, &mut jobs).emit(&job);
            context.set_disasm(listing == Some(CodeForm::Assembly));
            module.define_function(id, &mut context).with_context(|| context.func.to_string())?;
            match listing {
                Some(CodeForm::Clif) => writeln!(text, "; {id}\n{}", context.func)?,
                Some(CodeForm::Assembly) => writeln!(
                    text,
                    "; {id}\n{}",
                    context.compiled_code().and_then(|code| code.vcode.as_deref()).unwrap_or_default()
                )?,
                _ => {}
            }
            module.clear_context(&mut context);
        }
        module.finalize_definitions()?;
        // SAFETY: the first function was declared with the signature of an entry.
        let entry = unsafe { std::mem::transmute::<*const u8, Entry>(module.get_finalized_function(ids[0])) };
        Ok(Native { module: Some(module), entry })
    }
}

impl Drop for Native {
    fn drop(&mut self) {
        if let Some(module) = self.module.take() {
            // SAFETY: the code is only ever called through a borrow of this, so none of it is running.
            unsafe { module.free_memory() }
        }
    }
}

fn scalar_type(ty: &Type) -> types::Type {
    if *ty == Type::Float { types::F64 } else { types::I64 }
}

fn signature(
    convention: CallConv,
    params: impl IntoIterator<Item = types::Type>,
    results: impl IntoIterator<Item = types::Type>,
) -> Signature {
    let mut signature = Signature::new(convention);
    signature.params.extend(params.into_iter().map(AbiParam::new));
    signature.returns.extend(results.into_iter().map(AbiParam::new));
    signature
}

/// The entry takes its inputs and gives its outputs in memory, and the others in registers.
fn function_signature(module: &JITModule, unit: &Unit, index: usize) -> Signature {
    if index == 0 {
        return signature(module.isa().default_call_conv(), [types::I64; 2], [types::I64]);
    }
    let function = &unit.functions[index];
    let params = function.body.params.iter().map(|&param| scalar_type(unit.ty(param)));
    signature(
        CallConv::Tail,
        [types::I64].into_iter().chain(params),
        [types::I64].into_iter().chain(function.results.iter().map(scalar_type)),
    )
}
