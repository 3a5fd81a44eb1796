#![no_main]

use xtl::syntax::{SourceMap, binders, parse, parse_body};
use xtl_fuzz::{accepted, tokens};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut sources = SourceMap::default();
    let Ok(tokens) = tokens(text, &mut sources) else { return };
    let (file, body) = (accepted(parse(&tokens), &sources), accepted(parse_body(&tokens), &sources));
    if let Some(file) = file {
        assert_eq!(binders(&file), binders(&body.expect("whatever is a file is also a body")));
    }
});
