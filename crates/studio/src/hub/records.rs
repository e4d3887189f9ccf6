//! What an owner does with a record after publishing it.

use registry::{AccessGrant, RecordKind, RecordVisibility, Withdrawal};
use serde::Deserialize;
use ts_rs::TS;

use super::{Registry, given};
use crate::identity::Identity;
use crate::{Error, Result, now};

#[derive(Clone, Debug, Default, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct GrantRequest {
    /// The SHA-256 of the grantee's API key, or a DID.
    pub grantee: String,
    /// Such as `30d`. Unless set, the grant lasts until it is revoked.
    pub ttl: Option<String>,
}

impl Registry {
    pub async fn withdraw(&self, kind: RecordKind, who: &str) -> Result<Withdrawal> {
        let did = self.studio.published_did(kind, who).await?;
        let withdrawal = self.owner().await?.withdraw(kind, &did).await?;
        self.forget_attempt(&did).await?;
        self.refresh().await.map(|()| withdrawal)
    }

    pub async fn set_visibility(&self, kind: RecordKind, who: &str, visibility: RecordVisibility) -> Result<()> {
        let did = self.studio.published_did(kind, who).await?;
        self.owner().await?.set_visibility(kind, &did, visibility).await?;
        self.forget_attempt(&did).await?;
        self.refresh().await
    }

    /// For a named DID. The mandates that its old key signed end.
    pub async fn rotate_key(&self, who: &str) -> Result<Identity> {
        let identity = self.studio.rotate_named_key(who, &self.owner().await?).await?;
        self.refresh().await.map(|()| identity)
    }

    pub async fn grant(&self, kind: RecordKind, who: &str, request: &GrantRequest) -> Result<AccessGrant> {
        self.studio.require_person("sharing a private record").await?;
        let (did, grantee) = (self.studio.published_did(kind, who).await?, request.grantee.trim());
        let is_did = grantee.starts_with("did:");
        // Not repeated, since what was pasted may be the key itself.
        if !is_did && (grantee.len() != 64 || !grantee.bytes().all(|byte| byte.is_ascii_hexdigit())) {
            return Err(Error::bad_input(
                "give the key hash that they get by testing this registry (64 hex digits), or a DID",
            ));
        }
        let life = given(request.ttl.as_deref()).map(humantime::parse_duration).transpose();
        let life = life.map_err(|_| Error::bad_input("write how long it lasts as 12h or 30d"))?;
        let grant = AccessGrant {
            resource_did_hash: did.registry_hash(),
            resource_type: kind,
            grantee_did: is_did.then(|| grantee.to_owned()),
            grantee_key_hash: (!is_did).then(|| grantee.to_lowercase()),
            expires_at: life.map(|life| (now() + life).millis()),
            ..AccessGrant::default()
        };
        let grant = self.owner().await?.grant(&grant).await?;
        self.refresh().await.map(|()| grant)
    }

    pub async fn grants(&self, kind: RecordKind, who: &str) -> Result<Vec<AccessGrant>> {
        let did = self.studio.published_did(kind, who).await?;
        Ok(self.owner().await?.grants(&did).await?)
    }

    pub async fn revoke_grant(&self, id: &str) -> Result<()> {
        self.owner().await?.revoke_grant(id.trim()).await?;
        self.refresh().await
    }
}
