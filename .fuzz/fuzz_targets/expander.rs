#![no_main]

use xtl::{Host, Input, Options, Output, Session, Source};

libfuzzer_sys::fuzz_target!(|text: &str| {
    // An import or an include must not leave the folder in which the fuzzer runs.
    if text.contains("..") || text.contains("\"/") {
        return;
    }
    let host = Host::new(Output::Discard, Output::Discard, Input::text(""));
    let mut session = Session::new(Options::default(), host);
    let source = Source::text(text);
    for error in [session.expand(source).err(), session.types(source).err()].into_iter().flatten() {
        assert!(error.to_string().starts_with("error["));
    }
});
