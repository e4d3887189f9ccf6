//! Choosing which stored mandates to show, without reading their chains.

use std::collections::HashSet;

use protocol::{Did, Timestamp};
use serde_json::json;
use sqlx::AssertSqlSafe;

use crate::{Authority, Result};

/// Some of the stored mandates.
#[derive(Clone, Copy)]
pub enum Among<'a> {
    All,
    /// Those that someone here chose to give, as against those that agents delegated or others sent.
    Granted,
    HeldBy(&'a [Did]),
    SignedOrHeldBy(&'a Did),
    /// The one with this id, and its descendants.
    Under(&'a str),
    IdStarting(&'a str),
}

impl Among<'_> {
    /// A condition on a row of `mandates`, and the value of its `?1`.
    fn condition(self) -> (&'static str, String) {
        match self {
            Self::All => ("?1 = ''", String::new()),
            Self::Granted => ("origin = ?1", "granted".to_owned()),
            Self::HeldBy(holders) => ("grantee IN (SELECT value FROM json_each(?1))", json!(holders).to_string()),
            Self::SignedOrHeldBy(party) => ("(grantor = ?1 OR grantee = ?1)", party.to_string()),
            Self::Under(id) => (
                "id IN (WITH RECURSIVE below (id) AS (
                            SELECT ?1 UNION SELECT child.id FROM mandates AS child JOIN below ON parent_id = below.id)
                        SELECT id FROM below)",
                id.to_owned(),
            ),
            Self::IdStarting(start) => ("id >= ?1 AND id < ?1 || char(1114111)", start.to_owned()),
        }
    }
}

impl Authority {
    /// The ids of at most `limit`. First come those in force that someone chose to give, then the rest, each newest first.
    pub async fn foremost_mandates(&self, among: Among<'_>, limit: u32, now: Timestamp) -> Result<Vec<String>> {
        let (condition, value) = among.condition();
        // Rows are wide, so each inner query narrows by an index alone.
        let in_force = format!(
            "SELECT id FROM mandates AS listed
             WHERE seq IN (SELECT seq FROM mandates WHERE {condition} AND ends_at >= ?3) AND origin != 'default'
               AND NOT EXISTS (
                   WITH RECURSIVE above (parent, revoked) AS (
                       SELECT listed.parent_id, listed.revoked_at
                       UNION SELECT parent_id, revoked_at FROM mandates JOIN above ON id = parent)
                   SELECT 1 FROM above WHERE revoked IS NOT NULL)
             ORDER BY seq DESC LIMIT ?2"
        );
        let in_force = sqlx::query_scalar(AssertSqlSafe(in_force)).bind(&value).bind(limit).bind(now.millis());
        let mut ids: Vec<String> = in_force.fetch_all(self.store.reader()).await?;
        if ids.len() < limit as usize {
            let newest = format!(
                "SELECT id FROM mandates WHERE seq IN (SELECT seq FROM mandates WHERE {condition} ORDER BY seq DESC LIMIT ?2)
                 ORDER BY seq DESC"
            );
            let newest = sqlx::query_scalar::<_, String>(AssertSqlSafe(newest)).bind(&value).bind(limit);
            let taken: HashSet<String> = ids.iter().cloned().collect();
            ids.extend(newest.fetch_all(self.store.reader()).await?.into_iter().filter(|id| !taken.contains(id)));
            ids.truncate(limit as usize);
        }
        Ok(ids)
    }

    pub async fn count_mandates(&self, among: Among<'_>) -> Result<u32> {
        let (condition, value) = among.condition();
        let count = sqlx::query_scalar(AssertSqlSafe(format!("SELECT count(*) FROM mandates WHERE {condition}")));
        Ok(count.bind(value).fetch_one(self.store.reader()).await?)
    }
}
