#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(pasted) = protocol::mandate::Pasted::read(text) {
        fuzz::exercise(&pasted.chain);
    }
});
