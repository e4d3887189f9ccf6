#![no_main]

use protocol::kel::KeyEventLog;

libfuzzer_sys::fuzz_target!(|json: &[u8]| {
    let Ok(log) = KeyEventLog::parse(json) else { return };
    let again = KeyEventLog::parse(log.to_json().as_bytes()).expect("what was read can be written");
    if let Ok(verified) = again.verify(log.did(), None) {
        assert_eq!(verified.key().is_err(), log.is_revoked());
    }
});
