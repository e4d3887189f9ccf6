//! From a DID to its record, key, manifest and endpoint. Records are unsigned, so whatever can be checked is.

use protocol::kel::{KeyEventLog, VerifiedLog};
use protocol::{Did, DidKind, PublicKey, canonical};
use reqwest::Method;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use transport::Endpoint;
use ts_rs::TS;

use super::{RegistryClient, RegistryError, did_path, if_found};
use crate::RegistryRecord;
use crate::content_id::{self, Cid, MAX_BLOCK_BYTES};

#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ResolvedAgent {
    pub record: RegistryRecord,
    /// Checked against the record's CID, DID and key.
    pub manifest: Value,
    /// The exact bytes that the CID names.
    #[serde(skip)]
    pub manifest_bytes: Vec<u8>,
}

impl RegistryClient {
    pub async fn resolve(&self, did: &Did) -> Result<ResolvedAgent, RegistryError> {
        let record = self.checked_record(did).await?;
        let (manifest, manifest_bytes) = self.manifest(&record).await?;
        Ok(ResolvedAgent { record, manifest, manifest_bytes })
    }

    /// Where to call the agent. Its manifest is fetched only if the record has no endpoint.
    pub async fn endpoint_of(&self, did: &Did) -> Result<Endpoint, RegistryError> {
        let record = self.checked_record(did).await?;
        let url = match record.endpoint_url.clone() {
            Some(url) => Some(url),
            None => self.manifest(&record).await?.0["endpoint"].as_str().map(str::to_owned),
        };
        Ok(Endpoint::learnt_from(&self.registry, &url.ok_or_else(|| RegistryError::NoEndpoint(did.clone()))?)?)
    }

    /// The key that the registry has for a named DID. Never cached, so a rotation is seen at once.
    pub async fn named_key(&self, did: &Did) -> Result<PublicKey, RegistryError> {
        if did.kind() != DidKind::Named {
            return Err(RegistryError::NotNamed(did.clone()));
        }
        key_in(&self.checked_record(did).await?)
    }

    /// The registry's log of a rotatable DID, verified against its controller's. A registry can still hold back the
    /// newest events: compare the result with any log that was seen before.
    pub async fn key_log(&self, did: &Did) -> Result<VerifiedLog, RegistryError> {
        let log = self.unverified_key_log(did).await?;
        let controller = match log.controller() {
            Some(controller) => Some(self.unverified_key_log(controller).await?),
            None => None,
        };
        Ok(log.verify(did, controller.as_ref())?)
    }

    pub async fn unverified_key_log(&self, did: &Did) -> Result<KeyEventLog, RegistryError> {
        #[derive(Deserialize)]
        struct Served {
            events: Vec<Value>,
        }
        let served = if_found(self.json::<Served>(self.request(Method::GET, &did_path("/v1/kel", did))?).await)?;
        Ok(KeyEventLog::from_events(&served.ok_or_else(|| RegistryError::NoKeyLog(did.clone()))?.events)?)
    }

    /// A registry refuses an agent's log until it has that of the agent's controller.
    pub async fn post_key_log(&self, log: &KeyEventLog, controller: Option<&KeyEventLog>) -> Result<(), RegistryError> {
        let mut body = json!({"events": log.events()});
        if let Some(controller) = controller {
            body["controllerKel"] = controller.events().into();
        }
        self.json::<IgnoredAny>(self.request(Method::POST, &did_path("/v1/kel", log.did()))?.json(&body)).await?;
        Ok(())
    }

    /// The active record of `did`, if there is one.
    pub(super) async fn record(&self, did: &Did) -> Result<Option<RegistryRecord>, RegistryError> {
        let record: Option<RegistryRecord> =
            if_found(self.json(self.request(Method::GET, &did_path("/v1/agents", did))?).await)?;
        if record.as_ref().is_some_and(|record| record.did != *did) {
            return Err(untrusted(did, "the record is about another DID"));
        }
        Ok(record.filter(|record| record.active != Some(false)))
    }

    async fn checked_record(&self, did: &Did) -> Result<RegistryRecord, RegistryError> {
        let record = self.record(did).await?.ok_or_else(|| RegistryError::NotRegistered(did.clone()))?;
        if did.kind() == DidKind::Rotatable && self.key_log(did).await?.key()? != key_in(&record)? {
            return Err(untrusted(did, "the record's key is not the current one in its key event log"));
        }
        if did.kind() == DidKind::SelfCertifying {
            key_in(&record)?;
        }
        Ok(record)
    }

    pub(super) async fn manifest(&self, record: &RegistryRecord) -> Result<(Value, Vec<u8>), RegistryError> {
        let did = &record.did;
        let cid: Cid = record.manifest_cid.parse().map_err(|_| untrusted(did, "its manifestCID is not a CID"))?;
        let bytes = self.send(self.gateway.request(Method::GET, &format!("/{cid}"))?, MAX_BLOCK_BYTES).await?;
        if !content_id::matches(&cid, &bytes) {
            return Err(untrusted(did, "the gateway's manifest does not match its CID"));
        }
        let Ok(Value::Object(manifest)) = protocol::json::parse_strict(&bytes) else {
            return Err(untrusted(did, "its manifest is not a JSON object"));
        };
        if manifest.get("did").is_some_and(|named| !named.is_null() && named != did.as_str()) {
            return Err(untrusted(did, "its manifest is about another DID"));
        }
        let mut signed = manifest.clone();
        if let Some(signature) = signed.remove("signature")
            && !key_in(record)?.verifies(canonical::legacy_js(&signed.into()), signature.as_str().unwrap_or_default())
        {
            return Err(untrusted(did, "its manifest is not signed by its key"));
        }
        Ok((manifest.into(), bytes))
    }
}

/// The record's key, which for a self-certifying DID must be the one that it spells.
pub(super) fn key_in(record: &RegistryRecord) -> Result<PublicKey, RegistryError> {
    let key = record.public_key_b64.parse().map_err(|_| untrusted(&record.did, "its key is not an Ed25519 key"))?;
    if record.did.embedded_key().is_some_and(|embedded| embedded != Ok(key)) {
        return Err(untrusted(&record.did, "the record's key is not the one that the DID spells"));
    }
    Ok(key)
}

fn untrusted(did: &Did, problem: &'static str) -> RegistryError {
    RegistryError::Untrusted { did: did.clone(), problem }
}
