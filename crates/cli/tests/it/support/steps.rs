//! Commands that many tests need on the way to what they check.

use serde_json::Value;

use super::{Sandbox, eventually, items, text};

impl Sandbox {
    /// `mandate issue --to WHO LIMITS`, giving the chain.
    #[track_caller]
    pub fn issue(&self, who: &str, limits: &[&str]) -> String {
        text(&self.run(&[&["mandate", "issue", "--to", who], limits].concat()).ok()["chain"]).to_owned()
    }

    /// `mandate attenuate CHAIN --to WHO LIMITS`, giving the longer chain.
    #[track_caller]
    pub fn attenuate(&self, chain: &str, who: &str, limits: &[&str]) -> String {
        text(&self.run(&[&["mandate", "attenuate", chain, "--to", who], limits].concat()).ok()["chain"]).to_owned()
    }

    /// `identity new NAME FLAGS`, giving the DID.
    #[track_caller]
    pub fn new_identity(&self, name: &str, flags: &[&str]) -> String {
        text(&self.run(&[&["identity", "new", name], flags].concat()).ok()["did"]).to_owned()
    }

    #[track_caller]
    pub fn mandate(&self, chain: &str) -> Value {
        self.run(&["mandate", "show", chain]).ok()
    }

    /// Revokes the chain's last link.
    #[track_caller]
    pub fn revoke(&self, chain: &str) {
        self.run(&["mandate", "revoke", text(&self.mandate(chain)["id"])]).ok();
    }

    /// Spent and remaining, in dollars.
    #[track_caller]
    pub fn balance(&self, chain: &str) -> (f64, f64) {
        let mandate = self.mandate(chain);
        (mandate["spentUsd"].as_f64().unwrap(), mandate["remainingUsd"].as_f64().unwrap())
    }

    /// `runs show` for the run that printed `reply`.
    #[track_caller]
    pub fn trace(&self, reply: &Value) -> Value {
        self.run(&["runs", "show", text(&reply["runId"])]).ok()
    }

    /// The events of that type in the trace of the run that printed `reply`.
    #[track_caller]
    pub fn events(&self, reply: &Value, kind: &str) -> Vec<Value> {
        items(&self.trace(reply)["events"]).filter(|event| event["type"] == kind).cloned().collect()
    }

    #[track_caller]
    pub fn latest_run(&self) -> Value {
        self.run(&["runs", "list"]).ok()[0].clone()
    }

    /// Waits until `action` waits for a person.
    #[track_caller]
    pub fn approval_of(&self, action: &str) -> Value {
        let look = || items(&self.run(&["approvals", "list"]).ok()).find(|asked| asked["action"] == action).cloned();
        eventually(action, look)
    }
}
