//! All that is known here about one identity, with no network and no vault.

use protocol::kel::KeyTimeline;
use protocol::{Did, PublicKey, did_document};
use serde::Serialize;
use serde_json::Value;
use transport::Endpoint;
use ts_rs::TS;
use vault::Custody;

use super::{Identity, KeyAction, Party};
use crate::mandates::MandateView;
use crate::{Error, Result, Studio, now};

const MANDATES_SHOWN: u32 = 50;

#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct IdentityDetail {
    #[serde(flatten)]
    pub identity: Identity,
    /// Absent if its private key is not here.
    pub custody: Option<Custody>,
    /// Why it has no key, if it has none here.
    pub key_problem: Option<String>,
    pub document: Option<Value>,
    pub history: Option<KeyHistory>,
    pub can_rotate: bool,
    pub can_recover: bool,
    pub can_revoke: bool,
    /// The first of those that it signed or holds: live ones, then the rest, each newest first.
    pub mandates: Vec<MandateView>,
    pub mandate_count: u32,
}

#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct KeyHistory {
    #[serde(flatten)]
    pub timeline: KeyTimeline,
    pub controller: Option<Party>,
    /// The event at which a second log differed from this one.
    pub forked_at: Option<i64>,
}

impl Studio {
    pub async fn identity_detail(&self, who: &str) -> Result<IdentityDetail> {
        let (entry, directory) = (self.entry(who).await?, self.directory().await?);
        let (did, key) = (&entry.did, directory.key(&entry.did));
        let (mut mandates, mandate_count) = self.mandates_of(did, MANDATES_SHOWN).await?;
        mandates.sort_by_key(|view| view.state);
        let can = |action| directory.check_action(&entry, action).is_ok();
        Ok(IdentityDetail {
            identity: directory.identity(&entry),
            custody: match entry.own_keys().next() {
                Some(key) if entry.revoked_at.is_none() => self.custody_of_key(&key).await?,
                _ => None,
            },
            document: key.as_ref().ok().map(|key| document(did, key, None)),
            key_problem: key.err(),
            history: self.key_history(did.as_str()).await.ok(),
            can_rotate: can(KeyAction::Rotate),
            can_recover: can(KeyAction::Recover),
            can_revoke: can(KeyAction::Revoke),
            mandates,
            mandate_count,
        })
    }

    pub async fn key_history(&self, who: &str) -> Result<KeyHistory> {
        let (did, directory) = (self.rotatable_did(who).await?, self.directory().await?);
        let timeline = directory.timeline(&did).map_err(Error::refused)?;
        let controller = timeline.claimed_controller.as_ref().map(|controller| directory.party(controller));
        Ok(KeyHistory { timeline, controller, forked_at: directory.forked_at(&did) })
    }

    /// `endpoint` is the base URL at which the identity is served, if it is.
    pub async fn did_document(&self, who: &str, endpoint: Option<&str>) -> Result<Value> {
        let endpoint = endpoint.map(str::parse::<Endpoint>).transpose().map_err(Error::bad_input)?;
        let did = self.did_for(who).await?;
        Ok(document(&did, &self.resolve_key(&did).await.map_err(Error::refused)?, endpoint.as_ref()))
    }
}

pub(super) fn document(did: &Did, key: &PublicKey, endpoint: Option<&Endpoint>) -> Value {
    let service = endpoint.map(|endpoint| endpoint.join("/aroha/v1"));
    let mut document = did_document::build(did, key, service.as_deref().unwrap_or_default(), now());
    if service.is_none() {
        document["service"] = Value::Array(Vec::new());
    }
    document
}
