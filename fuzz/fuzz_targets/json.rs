#![no_main]

use protocol::canonical::{jcs, legacy_js, legacy_python};
use protocol::json::parse_strict;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(value) = parse_strict(bytes) else { return };
    for form in [jcs, legacy_js, legacy_python] {
        let text = form(&value);
        let again = parse_strict(text.as_bytes()).expect("canonical JSON is JSON");
        assert_eq!((form(&again), jcs(&again)), (text, jcs(&value)));
    }
});
