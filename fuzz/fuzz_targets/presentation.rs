#![no_main]

use protocol::b64u;
use protocol::presentation::{Presentation, PresentedRequest};

// The first line is the request's target, and the rest the header's JSON.
libfuzzer_sys::fuzz_target!(|text: &str| {
    let (target, json) = text.split_once('\n').unwrap_or(("/", text));
    let Ok(presentation) = Presentation::parse(&b64u::encode(json)) else { return };
    let Ok(chain) = presentation.chain() else { return };
    let request = PresentedRequest { audience: "did:aroha:shop", method: "GET", target, body: b"" };
    if presentation.check(&chain, &fuzz::key().public(), &request, fuzz::now()).is_ok() {
        assert_eq!(target, "/orders?q=a%20b", "only the seed's request was signed");
    }
});
