//! Who signs here, and how the signatures of others are checked.

use std::time::SystemTime;

use async_trait::async_trait;
use parking_lot::Mutex;
pub use protocol::mandate::Signer;
use protocol::nonce::NonceSet;
use protocol::{Did, PublicKey, Timestamp};

#[async_trait]
pub trait KeyResolver: Send + Sync {
    /// The keys that may sign for `did` now; none if it is unknown. Never asked about a self-certifying DID.
    async fn keys(&self, did: &Did) -> Vec<PublicKey>;
}

/// Knows no DID beyond the self-certifying ones.
pub struct SelfCertifyingOnly;

#[async_trait]
impl KeyResolver for SelfCertifyingOnly {
    async fn keys(&self, _: &Did) -> Vec<PublicKey> {
        Vec::new()
    }
}

pub(crate) async fn keys_of(did: &Did, resolver: &dyn KeyResolver) -> Vec<PublicKey> {
    match did.embedded_key() {
        Some(key) => key.into_iter().collect(),
        None => resolver.keys(did).await,
    }
}

pub type NonceStoreError = Box<dyn std::error::Error + Send + Sync>;

#[async_trait]
pub trait NonceStore: Send + Sync {
    /// Atomically records `key` through `keep_until`, and says whether it was new.
    async fn claim(&self, key: &str, keep_until: Timestamp) -> Result<bool, NonceStoreError>;
}

/// Forgets on a restart, after which a request from the last few minutes could be replayed once.
#[derive(Default)]
pub struct MemoryNonces(Mutex<NonceSet>);

#[async_trait]
impl NonceStore for MemoryNonces {
    async fn claim(&self, key: &str, keep_until: Timestamp) -> Result<bool, NonceStoreError> {
        Ok(self.0.lock().claim(key, keep_until, now()))
    }
}

pub(crate) fn now() -> Timestamp {
    SystemTime::now().into()
}
