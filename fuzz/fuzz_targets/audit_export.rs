#![no_main]

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    if let Ok(summary) = authority::audit::verify_export(file) {
        assert!(summary.entries > 0 && summary.head.len() == 64);
    }
});
