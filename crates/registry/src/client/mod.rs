//! A client for any Aroha registry and its IPFS gateway.

mod error;
mod publish;
mod resolve;
mod search;

use std::time::Duration;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use protocol::Did;
use reqwest::header::RETRY_AFTER;
use reqwest::{Method, RequestBuilder, StatusCode};
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use transport::net::{read_limited, read_reason};
use transport::{Endpoint, NetError};

pub use error::RegistryError;
pub use publish::{Publication, PublishedAgent};
pub use resolve::ResolvedAgent;
pub use search::{AgentListing, AgentListingPage, PAGE_SIZE};

const TIMEOUT: Duration = Duration::from_secs(20);
const MAX_REPLY_BYTES: usize = 2 << 20;
/// Registries count requests by the minute.
const MAX_RETRY_WAIT: Duration = Duration::from_secs(60);
const MAX_RETRIES: u32 = 3;
const PATH_SEGMENT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_');

/// Cheap to clone.
#[derive(Clone)]
pub struct RegistryClient {
    registry: Endpoint,
    gateway: Endpoint,
    api_key: Option<SecretString>,
}

impl RegistryClient {
    /// `gateway` is the URL to which a CID is appended, so it usually ends in `/ipfs`.
    pub fn new(registry: Endpoint, gateway: Endpoint) -> Self {
        Self { registry, gateway, api_key: None }
    }

    /// The key goes to the registry, and to the gateway's host when pinning.
    pub fn with_api_key(self, api_key: SecretString) -> Self {
        Self { api_key: Some(api_key), ..self }
    }

    pub fn registry(&self) -> &Endpoint {
        &self.registry
    }

    pub fn gateway(&self) -> &Endpoint {
        &self.gateway
    }

    /// Tests the API key, and gives the name of its owner.
    pub async fn ping(&self) -> Result<String, RegistryError> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Pong {
            org_name: String,
        }
        self.require_key()?;
        self.json::<Pong>(self.request(Method::GET, "/v1/auth/ping")?).await.map(|pong| pong.org_name)
    }

    fn key(&self) -> Option<&str> {
        self.api_key.as_ref().map(|key| key.expose_secret().trim()).filter(|key| !key.is_empty())
    }

    fn require_key(&self) -> Result<&str, RegistryError> {
        self.key().ok_or(RegistryError::NoApiKey)
    }

    /// Reads carry the key too, or the owner's own private agents would look absent.
    fn request(&self, method: Method, path: &str) -> Result<RequestBuilder, NetError> {
        let request = self.registry.request(method, path)?;
        Ok(self.key().into_iter().fold(request, RequestBuilder::bearer_auth))
    }

    async fn json<T: DeserializeOwned>(&self, request: RequestBuilder) -> Result<T, RegistryError> {
        serde_json::from_slice(&self.send(request, MAX_REPLY_BYTES).await?).map_err(RegistryError::Unreadable)
    }

    /// The body of a successful reply. Waits out a rate limit for as long as the server asks, within reason.
    async fn send(&self, request: RequestBuilder, limit: usize) -> Result<Vec<u8>, RegistryError> {
        let request = request.timeout(TIMEOUT);
        let mut retries = 0;
        loop {
            // Every body here is in memory, so only a header that could not be built prevents a copy.
            let attempt = request.try_clone().ok_or(RegistryError::MalformedApiKey)?;
            let response = attempt.send().await.map_err(NetError::from)?;
            let status = response.status();
            if status.is_success() {
                return Ok(read_limited(response, limit).await?);
            }
            if status != StatusCode::TOO_MANY_REQUESTS {
                let host = response.url().authority().to_owned();
                let reason = read_reason(response, self.key()).await;
                return Err(RegistryError::Refused { host, status: status.as_u16(), reason });
            }
            let asked = response.headers().get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
            let wait = Duration::from_secs(asked.unwrap_or(1 << retries));
            if wait > MAX_RETRY_WAIT || retries == MAX_RETRIES {
                return Err(RegistryError::RateLimited(wait));
            }
            tokio::time::sleep(wait).await;
            retries += 1;
        }
    }
}

fn did_path(prefix: &str, did: &Did) -> String {
    format!("{prefix}/{}", utf8_percent_encode(did.as_str(), PATH_SEGMENT))
}

/// `None` for a 404.
fn if_found<T>(result: Result<T, RegistryError>) -> Result<Option<T>, RegistryError> {
    match result {
        Err(RegistryError::Refused { status: 404, .. }) => Ok(None),
        other => other.map(Some),
    }
}
