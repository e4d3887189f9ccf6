#![no_main]

use protocol::Did;
use protocol::did_document::DidDocument;
use protocol::web_did::WebDid;

// The first line is a DNS record, and the rest a document.
libfuzzer_sys::fuzz_target!(|text: &str| {
    let (record, json) = text.split_once('\n').unwrap_or(("", text));
    let [named, web] = ["did:aroha:shop", "did:aroha-web:shop.example"].map(|did| did.parse::<Did>().unwrap());
    if let Ok(document) = DidDocument::parse(&named, json.as_bytes()) {
        let _ = document.key_for_proof(None, fuzz::now());
        let _ = document.key_for_proof(Some("did:aroha:shop#key-1"), fuzz::now());
    }
    if let Ok(keys) = WebDid::new(&web).unwrap().accepted_keys(json.as_bytes(), &[record.to_owned()], fuzz::now()) {
        let _ = keys.for_method(None);
    }
});
