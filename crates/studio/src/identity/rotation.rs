//! Replacing an identity's key, and ending an identity.

use std::collections::HashMap;

use protocol::kel::{KeyEventLog, Standing};
use protocol::{Did, DidKind, SecretKey};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::logs::keep_log;
use super::{Directory, Entry, Identity, Party};
use crate::mandates::MandateState;
use crate::{Code, Error, Result, Studio, now};

const LONGEST_REASON: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum KeyAction {
    /// Moves to the next key, to which the log has committed.
    Rotate,
    /// The controller gives an agent two new keys, when its own are lost or stolen.
    Recover,
    Revoke,
}

#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct KeyActionPreview {
    pub voided: Vec<VoidedMandate>,
    /// The agents that lose their keys along with their controller.
    pub ended_agents: Vec<Party>,
    /// The registry has its log, and answers with the old key until it is sent the new one.
    pub published: bool,
    /// Why the registry could not say whether it has the log.
    pub registry_problem: Option<String>,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct VoidedMandate {
    pub id: String,
    pub sentence: String,
    /// The live mandates below it, which end too.
    pub descendants: u32,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct KeyActionOutcome {
    #[serde(flatten)]
    pub identity: Identity,
    /// What was left undone after the change itself was made.
    pub warning: Option<String>,
}

/// The row and logs after an action, a controller's log first, and the keys that they need.
struct Change {
    entry: Entry,
    logs: Vec<KeyEventLog>,
    keys: Vec<SecretKey>,
}

impl Studio {
    /// Also takes the registry's log, since extending a copy that has fallen behind it would fork the identity.
    pub async fn preview_key_action(&self, who: &str, action: KeyAction) -> Result<KeyActionPreview> {
        let did = self.subject_of(who, action).await?.did;
        let fetched = if did.kind() == DidKind::Rotatable { self.fetch_log(&did).await } else { Ok(false) };
        let ends = action == KeyAction::Revoke;
        let affected = if ends { self.with_controlled_agents(&did).await? } else { vec![did] };
        let (mut voided, mut tops) = (Vec::<VoidedMandate>::new(), HashMap::<String, usize>::new());
        for view in self.mandates().await?.into_iter().filter(|view| view.state < MandateState::Expired) {
            if let Some(top) = view.parent_id.and_then(|parent| tops.get(&parent).copied()) {
                voided[top].descendants += 1;
                tops.insert(view.id, top);
            } else if affected.contains(&view.grantor.did) || (ends && affected.contains(&view.grantee.did)) {
                tops.insert(view.id.clone(), voided.len());
                voided.push(VoidedMandate { id: view.id, sentence: view.sentence, descendants: 0 });
            }
        }
        let directory = self.directory().await?;
        let agents = affected.iter().skip(1).filter(|agent| directory.admits(agent));
        Ok(KeyActionPreview {
            voided,
            ended_agents: agents.map(|agent| directory.party(agent)).collect(),
            published: fetched == Ok(true),
            registry_problem: fetched.err().map(|error| error.message),
        })
    }

    /// A crash at any point leaves an identity that works: new keys reach the vault first, logs and row change in
    /// one transaction, and old keys are destroyed last. `reason` goes into the log of a revocation.
    pub async fn apply_key_action(
        &self,
        who: &str,
        action: KeyAction,
        reason: Option<&str>,
    ) -> Result<KeyActionOutcome> {
        let reason = reason.map(str::trim).filter(|reason| !reason.is_empty());
        if reason.is_some_and(|reason| reason.chars().count() > LONGEST_REASON) {
            return Err(Error::bad_input(format!("a reason has at most {LONGEST_REASON} characters")));
        }
        let _lock = self.lock_identities().await?;
        let (entry, directory) = (self.subject_of(who, action).await?, self.directory().await?);
        let affected = self.with_controlled_agents(&entry.did).await?;
        let before: Vec<Entry> = affected.iter().filter_map(|did| directory.by_did(did).cloned()).collect();
        let change = match action {
            KeyAction::Rotate => self.rotation(entry, &directory).await?,
            KeyAction::Recover => self.recovery(entry, &directory).await?,
            KeyAction::Revoke => self.revocation(entry, &directory, reason).await?,
        };
        for key in &change.keys {
            self.store_key(key).await?;
        }
        let mut transaction = self.store.begin().await?;
        for log in change.logs {
            if keep_log(&mut transaction, log).await? != Standing::Longer {
                return Err(Code::Conflict.because("a newer key event log arrived meanwhile, so nothing was changed"));
            }
        }
        change.entry.save(&mut transaction).await?;
        transaction.commit().await?;
        // From here a failure is no error, or the caller would try again and rotate twice.
        let ended = self.end_void_mandates(&change.entry.did).await;
        let destroyed = self.destroy_spent_keys(&before).await;
        let warning =
            (ended.err().map(|error| format!("its old mandates are void but may still show as live: {error}")))
                .or(destroyed.err().map(|error| format!("an old key could not be destroyed: {error}")));
        Ok(KeyActionOutcome { identity: directory.identity(&change.entry), warning })
    }

    /// The identity, if `action` can be taken on it.
    async fn subject_of(&self, who: &str, action: KeyAction) -> Result<Entry> {
        self.require_person("changing an identity's key").await?;
        let (entry, directory) = (self.entry(who).await?, self.directory().await?);
        directory.check_action(&entry, action).map_err(Error::refused)?;
        Ok(entry)
    }

    async fn rotation(&self, entry: Entry, directory: &Directory) -> Result<Change> {
        let (next, after_next) = (self.next_key(&entry).await?, SecretKey::generate());
        let log = directory.unverified_log(&entry.did).map_err(Error::refused)?;
        let logs = vec![log.rotate(&next, &after_next.public(), now())?];
        Ok(Change { entry: entry.with_keys(&next, &after_next), logs, keys: vec![after_next] })
    }

    async fn recovery(&self, entry: Entry, directory: &Directory) -> Result<Change> {
        let (agent, controller, own_key) = self.as_controller_of(&entry, directory).await?;
        let (key, next) = (SecretKey::generate(), SecretKey::generate());
        let logs = controller.recover_agent(&own_key, &agent, &key.public(), &next.public(), now())?;
        Ok(Change {
            entry: entry.with_keys(&key, &next),
            logs: vec![logs.controller, logs.agent],
            keys: vec![key, next],
        })
    }

    async fn revocation(&self, entry: Entry, directory: &Directory, reason: Option<&str>) -> Result<Change> {
        let logs = match directory.log(&entry.did) {
            // It has no log, or one that is blocked already, so only this machine learns of it.
            Err(_) => Vec::new(),
            // The controller's seal holds even against a thief who has the next key.
            Ok(_) if directory.own_controller(&entry.did).is_some() => {
                let (agent, controller, own_key) = self.as_controller_of(&entry, directory).await?;
                let logs = controller.revoke_agent(&own_key, &agent, reason, now())?;
                vec![logs.controller, logs.agent]
            }
            Ok(log) => vec![log.log().revoke(&self.next_key(&entry).await?, reason, now())?],
        };
        Ok(Change { entry: Entry { revoked_at: Some(now().millis()), ..entry }, logs, keys: Vec::new() })
    }

    async fn next_key(&self, entry: &Entry) -> Result<SecretKey> {
        let next = entry.next_key.as_ref().ok_or_else(|| Error::refused(no_next_key(entry)))?;
        self.load_key(&next.parse().map_err(Error::failed)?).await
    }

    /// The agent's log, its controller's, and the controller's key.
    async fn as_controller_of(
        &self,
        agent: &Entry,
        directory: &Directory,
    ) -> Result<(KeyEventLog, KeyEventLog, SecretKey)> {
        let controller = directory.own_controller(&agent.did).ok_or_else(|| Error::refused(no_controller(agent)))?;
        let read = |did| directory.unverified_log(did).map_err(Error::refused);
        Ok((read(&agent.did)?, read(controller)?, self.signer(controller).await?.key))
    }
}

impl Entry {
    fn with_keys(self, key: &SecretKey, next: &SecretKey) -> Self {
        Self {
            own: true,
            public_key: Some(key.public().to_string()),
            next_key: Some(next.public().to_string()),
            ..self
        }
    }
}

impl Directory {
    pub(super) fn check_action(&self, entry: &Entry, action: KeyAction) -> std::result::Result<(), String> {
        let is_controlled = self.own_controller(&entry.did).is_some();
        match action {
            _ if entry.revoked_at.is_some() => Err(format!("the identity {entry} has been revoked")),
            KeyAction::Revoke if entry.own || is_controlled => Ok(()),
            KeyAction::Recover if is_controlled => Ok(()),
            KeyAction::Revoke => Err(format!("{entry} is not yours to revoke; stop trusting it instead")),
            _ if entry.did.kind() != DidKind::Rotatable => {
                Err(format!("{entry} is not rotatable, so its key cannot change; make a rotatable identity instead"))
            }
            _ if self.log(&entry.did).is_err() => self.log(&entry.did).map(drop),
            KeyAction::Recover => Err(no_controller(entry)),
            KeyAction::Rotate if entry.next_key.is_none() => Err(no_next_key(entry)),
            KeyAction::Rotate => Ok(()),
        }
    }

    fn own_controller(&self, agent: &Did) -> Option<&Did> {
        self.log(agent).ok()?.log().controller().filter(|controller| self.holds_key_of(controller))
    }
}

fn no_next_key(entry: &Entry) -> String {
    format!("the next key of {entry} is not on this machine; restore a backup from the one that changed its key last")
}

fn no_controller(entry: &Entry) -> String {
    format!("only its controller can recover {entry}, and it has none whose key is on this machine")
}
