//! JSON that only one identity can read.

use protocol::encryption;
use protocol::json::parse_strict;
use serde_json::Value;

use crate::{Error, Result, Studio};

const MAX_PLAINTEXT_BYTES: usize = 8 << 20;
/// Leaves room for the longest plaintext in base64.
pub const MAX_PAYLOAD_BYTES: usize = 2 * MAX_PLAINTEXT_BYTES;

impl Studio {
    /// The result does not say who sent it.
    pub async fn encrypt_payload(&self, to: &str, json: &[u8]) -> Result<Value> {
        let body = read(json, MAX_PLAINTEXT_BYTES)?;
        let key = self.resolve_key(&self.who(to).await?).await.map_err(Error::refused)?;
        Ok(encryption::encrypt(&body, &key))
    }

    /// As the user, unless `who` is given.
    pub async fn decrypt_payload(&self, who: Option<&str>, json: &[u8]) -> Result<Value> {
        let (encrypted, did) = (read(json, MAX_PAYLOAD_BYTES)?, self.who_or_person(who).await?);
        if self.directory().await?.party(&did).human {
            self.require_person("decrypting what was sent to a human identity").await?;
        }
        encryption::decrypt(&encrypted, &self.signer(&did).await?.key).map_err(Error::refused)
    }
}

fn read(json: &[u8], limit: usize) -> Result<Value> {
    if json.len() > limit {
        return Err(Error::bad_input(format!("the payload is over {} MiB", limit >> 20)));
    }
    parse_strict(json).map_err(|error| Error::bad_input(format!("the payload is not JSON: {error}")))
}
