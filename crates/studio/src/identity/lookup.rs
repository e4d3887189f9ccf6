//! Keys that the directory does not hold.

use protocol::{Did, PublicKey};

use crate::Studio;

impl Studio {
    /// The key that speaks for `did`, from the directory or else from where its kind of DID is resolved.
    pub(crate) async fn resolve_key(&self, did: &Did) -> Result<PublicKey, String> {
        self.directory().await.map_err(|error| error.message)?.key(did)
    }
}
