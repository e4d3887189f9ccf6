#![no_main]

use protocol::key_file::{KeyFormat, PublicKeyFormat, export_public, export_secret, import_public, import_secret};

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    if let Ok(key) = import_secret(file) {
        assert_eq!(import_secret(export_secret(&key, KeyFormat::Pem).as_bytes()).unwrap().public(), key.public());
    }
    if let Ok(key) = import_public(file) {
        assert_eq!(import_public(export_public(&key, PublicKeyFormat::Pem).as_bytes()).unwrap(), key);
    }
});
