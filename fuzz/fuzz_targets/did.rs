#![no_main]

use protocol::Did;
use protocol::web_did::WebDid;

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(typed) = text.parse::<Did>() {
        assert_eq!(typed.as_str().parse().as_ref(), Ok(&typed));
    }
    let Ok(did) = Did::try_from(text.to_owned()) else { return };
    let _ = (did.kind(), did.short());
    if let Some(Ok(key)) = did.embedded_key() {
        assert_eq!(Did::from_key(&key), did, "a key has one DID");
    }
    if let Ok(web) = WebDid::new(&did) {
        assert!(web.document_url().scheme() == "https" && web.document_url().username().is_empty());
    }
});
