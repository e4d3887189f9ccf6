//! The people whose chains count here, and the callers whom served agents admit.

use authority::Roots;
use protocol::kel::KelRole;
use protocol::mandate::Chain;
use protocol::{Did, DidKind, PublicKey, key_file};
use serde::Deserialize;
use ts_rs::TS;

use super::{Directory, Entry, Identity};
use crate::{Error, Result, Studio, Topic};

#[derive(Clone, Debug, Default, Deserialize, TS)]
#[serde(rename_all = "camelCase", default)]
#[ts(optional_fields)]
pub struct TrustRequest {
    pub did: String,
    /// Also accept the chains that start at it.
    pub human: bool,
    pub name: Option<String>,
    /// A public key to pin, raw or SPKI.
    pub key: Option<String>,
}

impl Studio {
    /// Adds to what is already trusted: whatever the request leaves out stays as it was.
    pub async fn trust_identity(&self, request: TrustRequest) -> Result<Identity> {
        let given = |text: Option<String>| text.map(|text| text.trim().to_owned()).filter(|text| !text.is_empty());
        let did = self.did_for(&request.did).await?;
        let pin = given(request.key).map(|key| key_file::import_public(key.as_bytes())).transpose();
        let pin = pin.map_err(Error::bad_input)?;
        self.require_person("trusting someone").await?;
        if did.kind() == DidKind::Rotatable {
            // Its log may come later; until then it has no key.
            let _ = self.resolve_key(&did).await;
        }
        let (_lock, directory) = (self.lock_identities().await?, self.directory().await?);
        let known = directory.by_did(&did).cloned().unwrap_or_else(|| Entry::caller(did.clone()));
        if known.revoked_at.is_some() {
            return Err(Error::refused(format!("the identity {known} has been revoked")));
        }
        let human = known.human || request.human;
        if human && directory.log(&did).is_ok_and(|log| log.log().role() == KelRole::Agent) {
            return Err(Error::refused(format!("the key event log of {did} says that it is an agent, not a person")));
        }
        let public_key = self.key_to_record(&known, human, pin).await?.map(String::from);
        self.save_entry(&Entry { name: given(request.name).or(known.name.clone()), human, public_key, ..known }).await
    }

    /// Its key event log stays, and with it any fork alarm.
    pub async fn untrust_identity(&self, who: &str) -> Result<Identity> {
        self.require_person("changing whom you trust").await?;
        let (_lock, identity) = (self.lock_identities().await?, self.identity(who).await?);
        if identity.own {
            return Err(Error::refused(format!("{} is one of your own identities; revoke it instead", identity.name)));
        }
        let delete = sqlx::query("DELETE FROM identities WHERE did = ?").bind(identity.did.as_str());
        delete.execute(self.store.writer()).await?;
        self.notices.changed(Topic::Identities);
        self.notices.changed(Topic::Mandates);
        Ok(identity)
    }

    /// Refuses the next step of a run that rests on someone who was trusted `at_start`, and no longer is.
    pub(crate) async fn heed_trust(&self, chain: &Chain, caller: Option<&Did>, at_start: &Directory) -> Result<()> {
        let is_outsider = |did: &&Did| at_start.by_did(did).is_some_and(|entry| !entry.own);
        // A caller who brought the chain needs no trust of their own.
        let is_in_chain = |did: &Did| chain.mandates().any(|link| link.grantor == *did || link.grantee == *did);
        let person = Some(&chain.root().grantor).filter(is_outsider);
        let caller = caller.filter(is_outsider).filter(|did| !is_in_chain(did));
        if person.or(caller).is_none() {
            return Ok(());
        }
        let directory = self.directory().await?;
        match person.filter(|did| !directory.trusts(did)).or(caller.filter(|did| !directory.admits(did))) {
            Some(did) => Err(Error::refused(format!("{} is no longer trusted", at_start.party(did).name))),
            None => Ok(()),
        }
    }

    async fn key_to_record(&self, known: &Entry, human: bool, pin: Option<PublicKey>) -> Result<Option<PublicKey>> {
        let (did, directory) = (&known.did, self.directory().await?);
        let proves_its_key = known.own || matches!(did.kind(), DidKind::SelfCertifying | DidKind::Rotatable);
        if did.kind() == DidKind::Rotatable && directory.stored_events(did).is_err() {
            let cause = "a rotatable DID takes its key from its key event log, never from a pin; import the log";
            return if pin.is_some() { Err(Error::refused(cause)) } else { Ok(None) };
        }
        if proves_its_key {
            return same_as_pin(did, directory.key(did).map_err(Error::refused)?, pin).map(Some);
        }
        match pin.or_else(|| directory.key(did).ok()) {
            // A registry's names go to whoever asks first, so a person's key is fixed when they are trusted.
            None if human && did.kind() == DidKind::Named => match self.resolve_did(did.as_str()).await {
                Ok(resolved) => Ok(Some(resolved.public_key_b64)),
                Err(error) => Err(Error::refused(format!("{error}; give this person's public key, to pin it"))),
            },
            key => Ok(key),
        }
    }
}

fn same_as_pin(did: &Did, key: PublicKey, pin: Option<PublicKey>) -> Result<PublicKey> {
    match pin {
        Some(pin) if pin != key => Err(Error::refused(format!("the key of {did} is {key}, not the one given"))),
        _ => Ok(key),
    }
}
