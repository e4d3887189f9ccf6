//! Publishing an agent, and withdrawing it.

use protocol::{Did, DidKind, SecretKey, canonical};
use reqwest::Method;
use reqwest::header::CONTENT_TYPE;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use transport::Endpoint;
use ts_rs::TS;

use super::resolve::key_in;
use super::{RegistryClient, RegistryError, if_found};
use crate::content_id::{self, Cid};
use crate::record::ownership_statement;
use crate::{ListingText, RegistryRecord};

/// Exactly what will be made public.
#[derive(Clone, Debug)]
pub struct Publication {
    did: Did,
    endpoint: Endpoint,
    text: String,
    has_indexed_capabilities: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct PublishedAgent {
    pub did: Did,
    pub did_hash: String,
    #[serde(rename = "manifestCID")]
    pub manifest_cid: String,
}

impl Publication {
    /// Sets the manifest's `did` and `endpoint`, and publishes every other member as it is given.
    pub fn new(did: Did, endpoint: Endpoint, manifest: Map<String, Value>) -> Self {
        let mut manifest = Value::from(manifest);
        manifest["did"] = did.as_str().into();
        manifest["endpoint"] = endpoint.as_str().into();
        let has_indexed_capabilities = !ListingText::of(&manifest).indexed_ids().is_empty();
        // Gateways parse and rewrite JSON in JavaScript, which leaves this form unchanged.
        Self { did, endpoint, text: canonical::legacy_js(&manifest), has_indexed_capabilities }
    }

    /// The bytes that are pinned.
    pub fn text(&self) -> &str {
        &self.text
    }
}

impl RegistryClient {
    /// Makes the registry show this publication, whatever it showed before, so it is safe to repeat. `key` is the
    /// agent's. A rotatable DID's log goes first, with `post_key_log`.
    pub async fn publish(&self, publication: &Publication, key: &SecretKey) -> Result<PublishedAgent, RegistryError> {
        let Publication { did, endpoint, .. } = publication;
        if Endpoint::learnt_from(&self.registry, endpoint.as_str()).is_err() {
            return Err(RegistryError::LocalEndpoint(endpoint.to_string()));
        }
        self.require_key()?;
        // Asked first, so that nothing is pinned for good when the registry is down.
        let existing = self.record(did).await?;
        let cid = self.pin(publication.text.as_bytes()).await?.to_string();
        let in_place = |record: &RegistryRecord| {
            record.endpoint_url.as_deref() == Some(endpoint.as_str())
                && key_in(record).is_ok_and(|has| has == key.public())
        };
        match &existing {
            Some(record) if in_place(record) => self.set_manifest(did, &cid).await?,
            _ => self.register(publication, key, &cid, existing.as_ref()).await?,
        }

        let record = self.record(did).await?.filter(|record| in_place(record) && record.manifest_cid == cid);
        let record = record.ok_or_else(|| RegistryError::Unconfirmed(did.clone()))?;
        // A registry that could not yet fetch the manifest registers the agent with no capabilities.
        if publication.has_indexed_capabilities && record.capability_ids.is_empty() {
            self.set_manifest(did, &cid).await?;
        }
        Ok(PublishedAgent { did: did.clone(), did_hash: did.registry_hash(), manifest_cid: cid })
    }

    /// Removes the record. The manifest stays pinned.
    pub async fn withdraw(&self, did: &Did) -> Result<(), RegistryError> {
        self.require_key()?;
        let request = self.request(Method::DELETE, &format!("/v1/agents/{}", did.registry_hash()))?;
        if if_found(self.json::<IgnoredAny>(request).await)?.is_some() {
            Ok(())
        } else if self.record(did).await?.is_some() {
            Err(RegistryError::NotOurs(did.clone()))
        } else {
            Err(RegistryError::NotRegistered(did.clone()))
        }
    }

    async fn pin(&self, content: &[u8]) -> Result<Cid, RegistryError> {
        #[derive(Deserialize)]
        struct Pinned {
            cid: String,
        }
        let request = self.gateway.root().request(Method::POST, "/pin")?.bearer_auth(self.require_key()?);
        let pinned: Pinned = self.json(request.header(CONTENT_TYPE, "application/json").body(content.to_vec())).await?;
        pinned.cid.parse().ok().filter(|cid| content_id::matches(cid, content)).ok_or(RegistryError::PinChanged)
    }

    async fn set_manifest(&self, did: &Did, cid: &str) -> Result<(), RegistryError> {
        let request = self.request(Method::PUT, &format!("/v1/agents/{}/manifest", did.registry_hash()))?;
        let updated = if_found(self.json::<IgnoredAny>(request.json(&json!({"manifestCID": cid}))).await)?;
        updated.map(drop).ok_or_else(|| RegistryError::NotOurs(did.clone()))
    }

    /// No route changes an endpoint, so a record that is being `replaced` is withdrawn, as late as possible.
    async fn register(
        &self,
        Publication { did, endpoint, .. }: &Publication,
        key: &SecretKey,
        cid: &str,
        replaced: Option<&RegistryRecord>,
    ) -> Result<(), RegistryError> {
        let mut body = json!({"did": did, "manifestCID": cid, "publicKeyB64": key.public(), "endpointUrl": endpoint});
        let own_key = match did.kind() {
            DidKind::Rotatable => Some(self.key_log(did).await?.key()?),
            _ => did.embedded_key().and_then(Result::ok),
        };
        if own_key.is_some_and(|own| own != key.public()) {
            return Err(RegistryError::WrongKey(did.clone()));
        }
        if did.kind() != DidKind::Rotatable {
            let nonce = self.challenge(did).await?;
            body["challengeSignature"] = key.sign(ownership_statement(did, &nonce)).into();
            body["challengeNonce"] = nonce.into();
        }
        if let Some(record) = replaced {
            body["visibility"] = json!(record.visibility);
            self.withdraw(did).await?;
        }
        match self.json::<IgnoredAny>(self.request(Method::POST, "/v1/agents")?.json(&body)).await {
            Err(RegistryError::Refused { status: 409, .. }) if self.record(did).await?.is_none() => {
                Err(RegistryError::NotOurs(did.clone()))
            }
            // Another publisher got there first; confirming the record shows whether it published the same.
            Ok(_) | Err(RegistryError::Refused { status: 409, .. }) => Ok(()),
            Err(error) => Err(error),
        }
    }

    async fn challenge(&self, did: &Did) -> Result<String, RegistryError> {
        #[derive(Deserialize)]
        struct Challenge {
            nonce: String,
        }
        let request = self.request(Method::POST, "/v1/agents/challenge")?.json(&json!({"did": did}));
        self.json::<Challenge>(request).await.map(|challenge| challenge.nonce)
    }
}
