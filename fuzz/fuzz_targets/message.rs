#![no_main]

use protocol::message::UnverifiedMessage;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(unverified) = UnverifiedMessage::parse(bytes) else { return };
    if let Ok((message, _)) =
        unverified.verify(&[fuzz::key().public()], &"did:aroha:shop".parse().unwrap(), fuzz::now())
    {
        assert_eq!(message.to_envelope().message, "hello", "only the seed's body was signed");
    }
});
