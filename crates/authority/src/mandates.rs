//! The stored forest of mandates, and their revocation.

use std::collections::HashSet;

use protocol::mandate::{Chain, VerifiedChain};
use protocol::{Did, Timestamp};
use serde::Serialize;
use serde_json::json;
use sqlx::SqliteConnection;
use ts_rs::TS;

use crate::audit::{self, Event, EventKind};
use crate::standing::{StandingRow, standing_columns};
use crate::{Authority, Error, Result, Standing};

/// How a link came to be stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, sqlx::Type, TS)]
#[serde(rename_all = "lowercase")]
#[sqlx(rename_all = "lowercase")]
#[ts(rename = "MandateOrigin")]
pub enum Origin {
    /// A person asked for it.
    Granted,
    /// An agent signed it in a run, to hand work on.
    Delegated,
    /// The Studio issued it for a run that had none, or it descends from such a one.
    Default,
    /// It was signed elsewhere.
    Received,
}

/// The chain is text from the database: verify it before acting on it.
pub struct StoredMandate {
    pub id: String,
    pub origin: Origin,
    pub standing: Standing,
    chain: String,
}

impl StoredMandate {
    pub fn chain(&self) -> Result<Chain> {
        Chain::parse(&self.chain).map_err(|fault| Error::Damaged(format!("mandate {}: {fault}", self.id)))
    }
}

#[derive(sqlx::FromRow)]
struct Row {
    id: String,
    origin: Origin,
    chain: String,
    #[sqlx(flatten)]
    standing: StandingRow,
}

macro_rules! select {
    ($rest:literal) => {
        sqlx::query_as::<_, Row>(concat!(
            "SELECT id, origin, chain, ",
            standing_columns!(),
            " FROM mandates LEFT JOIN totals ON mandate_id = id ",
            $rest
        ))
    };
}

fn read(rows: Vec<Row>) -> Result<Vec<StoredMandate>> {
    let read =
        |Row { id, origin, chain, standing }| Ok(StoredMandate { id, origin, chain, standing: standing.read()? });
    rows.into_iter().map(read).collect()
}

/// Stores the links that are new, and returns their audit events.
pub(crate) async fn insert(
    database: &mut SqliteConnection,
    chain: &VerifiedChain,
    origin: Origin,
    now: Timestamp,
) -> Result<Vec<Event>> {
    let mut events = Vec::new();
    for (index, link) in chain.links().iter().enumerate() {
        let mandate = &link.mandate;
        let stored = sqlx::query_scalar::<_, String>("SELECT digest FROM mandates WHERE id = ?").bind(&mandate.id);
        match stored.fetch_optional(&mut *database).await? {
            Some(digest) if digest == link.digest() => continue,
            Some(_) => return Err(Error::IdTaken(mandate.id.clone())),
            None => {}
        }
        let insert = "INSERT INTO mandates (id, parent_id, grantor, grantee, digest, origin, ends_at, chain)
                      VALUES (?1, ?2, ?3, ?4, ?5, ifnull((SELECT origin FROM mandates WHERE id = ?2 AND origin = 'default'), ?6), ?7, ?8)";
        sqlx::query(insert)
            .bind(&mandate.id)
            .bind(&mandate.parent_id)
            .bind(mandate.grantor.as_str())
            .bind(mandate.grantee.as_str())
            .bind(link.digest())
            .bind(if mandate.id == chain.leaf().id { origin } else { Origin::Received })
            .bind(chain.mandates().take(index + 1).map(|mandate| mandate.ends_at().millis()).min())
            .bind(chain.up_to(index).text())
            .execute(&mut *database)
            .await?;
        events.push(Event {
            mandate_id: mandate.id.clone(),
            action: mandate.limits.task.as_ref().map(|task| task.allowed.join(" ")).unwrap_or_default(),
            amount_micros: mandate.limits.cap().micros(),
            detail: format!("to {} until {}; signed text {}", mandate.grantee, mandate.ends_at(), link.digest()),
            ..Event::new(EventKind::Grant, &mandate.grantor, now)
        });
    }
    Ok(events)
}

impl Authority {
    /// `origin` is the leaf's; ancestors that are new here count as received.
    pub async fn record(&self, chain: &VerifiedChain, origin: Origin, now: Timestamp) -> Result<()> {
        let mut transaction = self.store.begin().await?;
        let events = insert(&mut transaction, chain, origin, now).await?;
        audit::commit(&self.store, transaction, events).await
    }

    /// Records a child that an agent signed in a run, unless that callee already has one under the same parent: two
    /// runs that delegate at once must share one cap. `meant_for` names the callee of a child that an agent signs to
    /// itself. Says whether it was recorded.
    pub async fn record_first_child(
        &self,
        chain: &VerifiedChain,
        meant_for: Option<&str>,
        now: Timestamp,
    ) -> Result<bool> {
        let (leaf, mut transaction) = (chain.leaf(), self.store.begin().await?);
        let siblings = "SELECT count(*) FROM mandates
            WHERE parent_id = ?1 AND grantee = ?2 AND origin != 'received' AND ifnull(meant_for, ?3) IS ?3";
        let siblings = sqlx::query_scalar(siblings).bind(&leaf.parent_id).bind(leaf.grantee.as_str()).bind(meant_for);
        if siblings.fetch_one(&mut *transaction).await? {
            return Ok(false);
        }
        let events = insert(&mut transaction, chain, Origin::Delegated, now).await?;
        let mark = sqlx::query("UPDATE mandates SET meant_for = ? WHERE id = ?").bind(meant_for).bind(&leaf.id);
        mark.execute(&mut *transaction).await?;
        audit::commit(&self.store, transaction, events).await?;
        Ok(true)
    }

    /// Sets a child aside for one callee. `false` if another has it.
    pub async fn claim_child(&self, id: &str, meant_for: &str) -> Result<bool> {
        let claim = sqlx::query("UPDATE mandates SET meant_for = ?2 WHERE id = ?1 AND ifnull(meant_for, ?2) = ?2");
        Ok(claim.bind(id).bind(meant_for).execute(self.store.writer()).await?.rows_affected() == 1)
    }

    /// Permanent, and fatal to every descendant, since each is checked against all its ancestors.
    pub async fn revoke(&self, id: &str, reason: &str, now: Timestamp) -> Result<()> {
        let mut transaction = self.store.begin().await?;
        let stored = sqlx::query_as("SELECT grantor, revoked_at IS NOT NULL FROM mandates WHERE id = ?").bind(id);
        let (grantor, is_revoked): (String, bool) =
            stored.fetch_optional(&mut *transaction).await?.ok_or_else(|| Error::NoMandate(id.to_owned()))?;
        if !is_revoked {
            sqlx::query("UPDATE mandates SET revoked_at = ? WHERE id = ?")
                .bind(now.millis())
                .bind(id)
                .execute(&mut *transaction)
                .await?;
            let event = Event {
                mandate_id: id.to_owned(),
                detail: reason.to_owned(),
                ..Event::new(EventKind::Revoke, &grantor, now)
            };
            audit::commit(&self.store, transaction, vec![event]).await?;
        }
        Ok(())
    }

    /// The grantor and id of each revoked link: those of `chain`, or all.
    pub async fn revocations(&self, chain: Option<&Chain>) -> Result<HashSet<(String, String)>> {
        let query = match chain {
            None => sqlx::query_as("SELECT grantor, id FROM mandates WHERE revoked_at IS NOT NULL"),
            Some(chain) => sqlx::query_as("SELECT grantor, id FROM mandates WHERE revoked_at IS NOT NULL AND id IN (SELECT value FROM json_each(?))")
                .bind(json!(chain.mandates().map(|mandate| &mandate.id).collect::<Vec<_>>()).to_string()),
        };
        Ok(query.fetch_all(self.store.reader()).await?.into_iter().collect())
    }

    /// Those whose id is `id`, or else starts with it.
    pub async fn mandates_starting(&self, id: &str) -> Result<Vec<StoredMandate>> {
        let query = select!("WHERE id >= ?1 AND id < ?1 || char(1114111) ORDER BY id LIMIT 2").bind(id);
        let mut found = read(query.fetch_all(self.store.reader()).await?)?;
        if found.first().is_some_and(|first| first.id == id) {
            found.truncate(1);
        }
        Ok(found)
    }

    /// Parents come before their children.
    pub async fn mandates(&self) -> Result<Vec<StoredMandate>> {
        read(select!("ORDER BY seq").fetch_all(self.store.reader()).await?)
    }

    /// Those with these ids and all above them, parents before their children.
    pub async fn mandates_with_ancestors(&self, ids: &[String]) -> Result<Vec<StoredMandate>> {
        let query = select!(
            "WHERE id IN (WITH RECURSIVE above (link) AS (
                              SELECT value FROM json_each(?) UNION SELECT parent_id FROM mandates JOIN above ON id = link)
                          SELECT link FROM above)
             ORDER BY seq"
        );
        read(query.bind(json!(ids).to_string()).fetch_all(self.store.reader()).await?)
    }

    /// The stored links of a chain, root first.
    pub async fn mandates_in(&self, chain: &Chain) -> Result<Vec<StoredMandate>> {
        let links: Vec<_> = chain.links().iter().map(|link| (&link.mandate.id, link.digest())).collect();
        let query = select!("WHERE (id, digest) IN (SELECT value ->> 0, value ->> 1 FROM json_each(?)) ORDER BY seq");
        read(query.bind(json!(links).to_string()).fetch_all(self.store.reader()).await?)
    }

    /// Those granted to `holder` that have not ended and are not themselves revoked, newest first.
    pub async fn mandates_held_by(&self, holder: &Did, now: Timestamp) -> Result<Vec<StoredMandate>> {
        let query = select!("WHERE grantee = ? AND ends_at >= ? AND revoked_at IS NULL ORDER BY seq DESC");
        read(query.bind(holder.as_str()).bind(now.millis()).fetch_all(self.store.reader()).await?)
    }

    /// The children of `parent_id` that were granted to `holder` and set aside for `meant_for`, in any state,
    /// newest first. `None` gives those that are set aside for no callee.
    pub async fn children_granted_to(
        &self,
        parent_id: &str,
        holder: &Did,
        meant_for: Option<&str>,
    ) -> Result<Vec<StoredMandate>> {
        let query = select!("WHERE parent_id = ?1 AND grantee = ?2 AND meant_for IS ?3 ORDER BY seq DESC");
        let query = query.bind(parent_id).bind(holder.as_str()).bind(meant_for);
        read(query.fetch_all(self.store.reader()).await?)
    }

    /// Those signed by `grantor` that have not ended and are not themselves revoked.
    pub async fn mandates_signed_by(&self, grantor: &Did, now: Timestamp) -> Result<Vec<StoredMandate>> {
        let query = select!("WHERE grantor = ? AND ends_at >= ? AND revoked_at IS NULL ORDER BY seq");
        read(query.bind(grantor.as_str()).bind(now.millis()).fetch_all(self.store.reader()).await?)
    }
}
