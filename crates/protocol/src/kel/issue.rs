//! Writing events. Each passes the checks that a stranger's would, so a wrong key is an error and never a broken log.

use serde_json::{Value, json};

use super::{KelError, KelRole, KeyEventLog, digest};
use crate::canonical::jcs;
use crate::{Did, PublicKey, SecretKey, Timestamp};

/// The two logs after a controller acted on an agent. Store them together: neither is of use without the other.
#[derive(Debug)]
pub struct AnchoredLogs {
    pub controller: KeyEventLog,
    pub agent: KeyEventLog,
}

impl KeyEventLog {
    /// Starts an identity whose key is `key`, and which only the holder of `next` can rotate.
    pub fn incept(
        role: KelRole,
        controller: Option<&Did>,
        key: &SecretKey,
        next: &PublicKey,
        now: Timestamp,
    ) -> Result<Self, KelError> {
        let mut event = json!({"v": 1, "type": "inception", "kind": role, "createdAt": now});
        set_keys(&mut event, &key.public(), next);
        if let Some(controller) = controller {
            event["controller"] = json!(controller);
        }
        Self::from_events(&[signed(event, key)])
    }

    /// Makes `next` the current key and commits to `after_next`. Destroy the old key: it can still fork a person's log.
    pub fn rotate(&self, next: &SecretKey, after_next: &PublicKey, now: Timestamp) -> Result<Self, KelError> {
        let mut event = self.draft("rotate", now);
        set_keys(&mut event, &next.public(), after_next);
        self.extended(&signed(event, next))
    }

    /// Ends the identity for good, on the authority of its own next key.
    pub fn revoke(&self, next: &SecretKey, reason: Option<&str>, now: Timestamp) -> Result<Self, KelError> {
        let mut event = self.draft_revocation("next-key", reason, now);
        event["revealedKey"] = next.public().multibase().into();
        self.extended(&signed(event, next))
    }

    /// As the controller, whose current key is `own_key`, gives `agent` a new key and next key.
    pub fn recover_agent(
        &self,
        own_key: &SecretKey,
        agent: &Self,
        key: &PublicKey,
        next: &PublicKey,
        now: Timestamp,
    ) -> Result<AnchoredLogs, KelError> {
        let mut event = agent.draft("recover", now);
        event["auth"] = "controller".into();
        set_keys(&mut event, key, next);
        self.anchor(own_key, agent.extended(&event)?, now)
    }

    /// As the controller, whose current key is `own_key`, ends `agent` for good.
    pub fn revoke_agent(
        &self,
        own_key: &SecretKey,
        agent: &Self,
        reason: Option<&str>,
        now: Timestamp,
    ) -> Result<AnchoredLogs, KelError> {
        self.anchor(own_key, agent.extended(&agent.draft_revocation("controller", reason, now))?, now)
    }

    fn anchor(&self, own_key: &SecretKey, agent: Self, now: Timestamp) -> Result<AnchoredLogs, KelError> {
        let mut event = self.draft("anchor", now);
        event["seals"] = json!([{"did": agent.did(), "seq": agent.events().len() - 1, "digest": agent.last_digest()}]);
        let controller = self.extended(&signed(event, own_key))?;
        // A seal on an out-of-date copy of the agent's log would contradict an earlier one for ever.
        let did = agent.did().clone();
        let agent = agent.verify(&did, Some(&controller))?.log;
        Ok(AnchoredLogs { controller, agent })
    }

    fn draft(&self, kind: &str, now: Timestamp) -> Value {
        json!({"v": 1, "type": kind, "did": self.did(), "seq": self.events().len(), "prior": self.last_digest(), "at": now})
    }

    fn draft_revocation(&self, auth: &str, reason: Option<&str>, now: Timestamp) -> Value {
        let mut event = self.draft("revoke", now);
        event["auth"] = auth.into();
        if let Some(reason) = reason {
            event["reason"] = reason.into();
        }
        event
    }
}

fn set_keys(event: &mut Value, key: &PublicKey, next: &PublicKey) {
    event["keys"] = json!([key.multibase()]);
    event["nextKeyDigest"] = digest(next.as_bytes()).into();
}

fn signed(mut event: Value, key: &SecretKey) -> Value {
    event["sig"] = key.sign(jcs(&event)).into();
    event
}
