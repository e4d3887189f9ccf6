//! An append-only log of every grant, decision and payment. Each entry's hash covers the one before it.

mod export;

use protocol::{Timestamp, canonical, sha256_hex};
use serde::{Deserialize, Serialize};
use serde_json::json;
use store::{Store, Transaction};
use ts_rs::TS;

pub use export::{ExportFault, ExportFormat, ExportSummary, verify_export};

use crate::{Authority, Result, Verdict};

/// Flat, and with no optional member, so that a CSV row holds exactly what was hashed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[ts(rename = "AuditEntry")]
pub struct Event {
    pub seq: i64,
    pub at: Timestamp,
    pub kind: EventKind,
    pub actor: String,
    pub mandate_id: String,
    pub action: String,
    pub amount_micros: i64,
    pub detail: String,
    /// Empty in the first entry.
    pub previous: String,
    /// SHA-256 of the entry's canonical JSON with this member empty.
    pub hash: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
#[ts(rename = "AuditKind")]
pub enum EventKind {
    Grant,
    Revoke,
    Allow,
    Ask,
    Deny,
    Approve,
    Reject,
    Hold,
    Spend,
    Release,
    Refund,
}

impl From<Verdict> for EventKind {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Allow => Self::Allow,
            Verdict::Ask => Self::Ask,
            Verdict::Deny => Self::Deny,
        }
    }
}

impl Event {
    pub(crate) fn new(kind: EventKind, actor: &impl ToString, at: Timestamp) -> Self {
        let [mandate_id, action, detail, previous, hash] = Default::default();
        Self {
            seq: 0,
            at,
            kind,
            actor: actor.to_string(),
            mandate_id,
            action,
            amount_micros: 0,
            detail,
            previous,
            hash,
        }
    }

    /// The members that hold what users, agents and tools wrote.
    fn free_text(&mut self) -> [&mut String; 4] {
        [&mut self.actor, &mut self.mandate_id, &mut self.action, &mut self.detail]
    }

    fn expected_hash(&self) -> String {
        let mut unhashed = json!(self);
        unhashed["hash"] = "".into();
        sha256_hex(canonical::jcs(&unhashed))
    }
}

/// Appends `events`, and commits them together with what they record.
pub(crate) async fn commit(store: &Store, mut transaction: Transaction, events: Vec<Event>) -> Result<()> {
    if events.is_empty() {
        return Ok(transaction.commit().await?);
    }
    let head = sqlx::query_as("SELECT seq, hash FROM audit ORDER BY seq DESC LIMIT 1")
        .fetch_optional(&mut *transaction)
        .await?;
    let (mut seq, mut previous): (i64, String) = head.unwrap_or_default();
    let mut chained = Vec::with_capacity(events.len());
    for event in events {
        seq += 1;
        let mut event = Event { seq, previous, ..event };
        event.free_text().into_iter().for_each(escape_controls);
        event.hash = event.expected_hash();
        previous = event.hash.clone();
        chained.push((seq, serde_json::to_string(&event)?, event.hash));
    }
    let bind = |values: &mut store::RowValues, (seq, entry, hash): (i64, String, String)| {
        values.push_bind(seq).push_bind(entry).push_bind(hash);
    };
    store::insert_rows(&mut transaction, ("INSERT INTO audit (seq, entry, hash)", ""), chained, bind).await?;
    transaction.commit().await?;
    store.mark(seq);
    Ok(())
}

/// Keeps an entry on one line, so that an export still verifies after its line endings were converted.
fn escape_controls(text: &mut String) {
    if text.contains(char::is_control) {
        let spelt =
            |letter: char| if letter.is_control() { letter.escape_default().collect() } else { String::from(letter) };
        *text = text.chars().map(spelt).collect();
    }
}

impl Authority {
    /// Up to `limit` entries before `before`, newest first.
    pub async fn audit_log(&self, before: Option<i64>, limit: u32) -> Result<Vec<Event>> {
        self.flush().await;
        let query = sqlx::query_scalar("SELECT entry FROM audit WHERE seq < ? ORDER BY seq DESC LIMIT ?");
        let entries: Vec<String> =
            query.bind(before.unwrap_or(i64::MAX)).bind(limit).fetch_all(self.store.reader()).await?;
        entries.iter().map(|entry| Ok(serde_json::from_str(entry)?)).collect()
    }
}
