#![no_main]

use xtl::core::ir::Program;
use xtl::core::{Compiler, Options};
use xtl::syntax::{Module, ModuleId, ModuleKind, SourceMap};
use xtl_fuzz::{accepted, tokens};

// Blank lines cut the text into the pieces of a session.
libfuzzer_sys::fuzz_target!(|text: &str| {
    for (typed, incremental) in [(true, false), (true, true), (false, true)] {
        let mut compiler = Compiler::new(Options { typed, incremental, interactive: incremental });
        let (mut program, mut sources) = (Program::default(), SourceMap::default());
        for piece in text.split("\n\n").take(if incremental { usize::MAX } else { 1 }) {
            let Ok(tokens) = tokens(piece, &mut sources) else { continue };
            let modules = [Module { id: ModuleId(0), kind: ModuleKind::Program, tokens, aliases: Vec::new() }];
            let checked = compiler.check(&modules, &sources).err().map(|error| error.code.clone());
            let added = compiler.add(&mut program, &modules, &sources);
            let refused = added.as_ref().err().map(|error| error.code.clone());
            // Listing and lowering each have a limit of their own.
            let is_past_limit = [&checked, &refused].iter().any(|code| code.as_deref() == Some("too-large"));
            assert!(checked == refused || is_past_limit, "a check left a trace: {checked:?}, then {refused:?}");
            accepted(added, &sources);
        }
        compiler.definitions();
    }
});
