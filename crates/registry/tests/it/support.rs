use protocol::{SecretKey, Timestamp};
use registry::{LocalHub, Publication, PublishedAgent, RegistryClient, RegistryError};
use serde_json::Value;
use store::Store;
use tempfile::TempDir;
use transport::Signer;

pub const API_KEY: &str = "0123456789abcdef0123456789abcdef";
pub const ENDPOINT: &str = "https://agent.example";

pub fn now() -> Timestamp {
    std::time::SystemTime::now().into()
}

pub fn key(seed: u8) -> SecretKey {
    SecretKey::from_seed(&[seed; 32])
}

pub fn signer(seed: u8) -> Signer {
    Signer::self_certifying(key(seed))
}

pub async fn hub_in(folder: &TempDir) -> LocalHub {
    LocalHub::start(Store::open(&folder.path().join("studio.db")).await.unwrap(), 0, API_KEY.into()).await.unwrap()
}

pub async fn new_hub() -> (LocalHub, TempDir) {
    let folder = tempfile::tempdir().unwrap();
    (hub_in(&folder).await, folder)
}

pub fn anonymous(hub: &LocalHub) -> RegistryClient {
    RegistryClient::new(hub.url().clone(), hub.gateway().clone())
}

pub async fn publish(
    client: &RegistryClient,
    agent: &Signer,
    url: &str,
    manifest: Value,
) -> Result<PublishedAgent, RegistryError> {
    let publication = Publication::new(agent.did.clone(), url.parse().unwrap(), manifest.as_object().unwrap().clone());
    client.publish(&publication, &agent.key).await
}

pub async fn names(client: &RegistryClient, text: &str) -> Vec<String> {
    client.search(text, 1).await.unwrap().agents.into_iter().map(|agent| agent.text.name.unwrap_or_default()).collect()
}

/// `route` is a method and a path.
pub async fn call(hub: &LocalHub, route: &str, api_key: &str, body: Value) -> (u16, Value) {
    let (method, path) = route.split_once(' ').unwrap();
    let request = hub.url().request(method.parse().unwrap(), path).unwrap().bearer_auth(api_key);
    let response = if body.is_null() { request } else { request.json(&body) }.send().await.unwrap();
    (response.status().as_u16(), response.json().await.unwrap_or_default())
}
