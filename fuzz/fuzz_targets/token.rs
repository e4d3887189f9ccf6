#![no_main]

use protocol::b64u;
use protocol::mandate::Chain;

// A line of JSON for each token, so that mutations are not lost in base64.
libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(chain) = Chain::from_tokens(&text.lines().map(b64u::encode).collect::<Vec<_>>()) {
        fuzz::exercise(&chain);
    }
});
