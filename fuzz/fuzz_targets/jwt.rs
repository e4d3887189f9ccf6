#![no_main]

use protocol::b64u;
use protocol::mandate::Chain;

// Lines of JSON, a header and claims for each link, so that mutations are not lost in base64.
libfuzzer_sys::fuzz_target!(|text: &str| {
    let parts: Vec<_> = text.lines().map(b64u::encode).collect();
    let links: Vec<_> = parts.chunks(2).map(|link| format!("{}.unsigned", link.join("."))).collect();
    if let Ok(chain) = Chain::from_tokens(&links) {
        fuzz::exercise(&chain);
    }
});
