#![no_main]

use xtl::syntax::{SourceMap, scan, to_ascii};
use xtl_fuzz::{accepted, tokens};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut sources = SourceMap::default();
    let lexed = tokens(text, &mut sources);
    accepted(lexed, &sources);
    to_ascii(text);

    let mut end = 0;
    for token in scan(text, 0).into_iter().flatten() {
        let range = token.span.start as usize..token.span.end as usize;
        assert!(end <= range.start && text.get(range.clone()).is_some(), "{token:?} is out of place");
        end = range.end;
    }
});
