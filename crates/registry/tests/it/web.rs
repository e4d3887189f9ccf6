use async_trait::async_trait;
use protocol::{Did, did_document, sha256_hex};
use registry::web::{WebKeyError, WebSources, web_keys};
use url::Url;

use crate::support::*;

/// Serves the document of key 1, while DNS names the key of this seed.
struct Site(u8);

fn did() -> Did {
    "did:aroha-web:shop.example:checkout".parse().unwrap()
}

#[async_trait]
impl WebSources for Site {
    async fn document(&self, url: &Url) -> Result<Vec<u8>, WebKeyError> {
        assert_eq!(url.as_str(), "https://shop.example/.well-known/aroha/agents/checkout/did.json");
        Ok(did_document::build(&did(), &key(1).public(), ENDPOINT, now()).to_string().into())
    }

    async fn txt_records(&self, name: &str) -> Result<Vec<String>, WebKeyError> {
        assert_eq!(name, "_aroha.shop.example");
        Ok(vec![format!("v=aroha1; path=checkout; keyhash={}", sha256_hex(key(self.0).public().as_bytes()))])
    }
}

#[tokio::test]
async fn a_web_did_has_a_key_only_when_dns_and_https_agree() {
    assert_eq!(web_keys(&did(), &Site(1), now()).await.unwrap(), [key(1).public()]);
    assert!(matches!(web_keys(&did(), &Site(2), now()).await, Err(WebKeyError::Rules(_))));
}
