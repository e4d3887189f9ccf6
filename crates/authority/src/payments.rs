//! The rows behind the totals.

use std::time::Duration;

use protocol::{Did, Timestamp, Usd};
use serde::Serialize;
use serde_json::json;
use sqlx::SqliteConnection;
use ts_rs::TS;

use crate::{Action, Authority, Error, Result, TrustedChain};

#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Payment {
    pub id: String,
    pub mandate_id: String,
    pub agent: Did,
    pub action: String,
    pub run_id: Option<String>,
    pub amount_usd: Usd,
    pub state: PaymentState,
    pub at: Timestamp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, sqlx::Type, TS)]
#[serde(rename_all = "lowercase")]
#[sqlx(rename_all = "lowercase")]
pub enum PaymentState {
    Held,
    Spent,
    Released,
}

/// What one agent spent under one mandate in one span of time.
#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct SpendBucket {
    pub start: Timestamp,
    pub mandate_id: String,
    pub agent: Did,
    pub amount_usd: Usd,
}

#[derive(sqlx::FromRow)]
struct Row {
    id: String,
    mandate_id: String,
    links: String,
    agent: String,
    action: String,
    run_id: Option<String>,
    amount: i64,
    state: PaymentState,
    at: i64,
}

impl Row {
    fn read(self) -> Result<Payment> {
        let Self { id, mandate_id, action, run_id, state, .. } = self;
        let (amount_usd, at) = (Usd::from_micros(self.amount), Timestamp::from_millis(self.at));
        Ok(Payment { id, mandate_id, agent: stored_did(self.agent)?, action, run_id, amount_usd, state, at })
    }
}

fn stored_did(text: String) -> Result<Did> {
    Did::try_from(text).map_err(|error| Error::Damaged(error.to_string()))
}

pub(crate) async fn hold(
    database: &mut SqliteConnection,
    chain: &TrustedChain,
    action: &Action,
    amount: Usd,
    now: Timestamp,
) -> Result<String> {
    let id = uuid::Uuid::now_v7().to_string();
    sqlx::query("INSERT INTO payments VALUES (?, ?, ?, ?, ?, ?, ?, 'held', ?)")
        .bind(&id)
        .bind(&chain.leaf().id)
        .bind(json!(chain.ids().collect::<Vec<_>>()).to_string())
        .bind(chain.leaf().grantee.as_str())
        .bind(&action.id)
        .bind(&action.run_id)
        .bind(amount.micros())
        .bind(now.millis())
        .execute(database)
        .await?;
    Ok(id)
}

/// A payment that is still held, and the links that it is held against.
pub(crate) async fn held(database: &mut SqliteConnection, id: &str) -> Result<(Payment, Vec<String>)> {
    let row =
        sqlx::query_as("SELECT * FROM payments WHERE id = ? AND state = 'held'").bind(id).fetch_optional(database);
    let row: Row = row.await?.ok_or_else(|| Error::NotHeld(id.to_owned()))?;
    let links = serde_json::from_str(&row.links)?;
    Ok((row.read()?, links))
}

pub(crate) async fn close(database: &mut SqliteConnection, id: &str, spent: Usd) -> Result<()> {
    sqlx::query(
        "UPDATE payments SET state = iif(?2 > 0, 'spent', 'released'), amount = iif(?2 > 0, ?2, amount) WHERE id = ?1",
    )
    .bind(id)
    .bind(spent.micros())
    .execute(database)
    .await?;
    Ok(())
}

impl Authority {
    /// The newest first.
    pub async fn payments(&self, state: PaymentState, limit: u32) -> Result<Vec<Payment>> {
        let query =
            sqlx::query_as("SELECT * FROM payments WHERE state = ? ORDER BY at DESC LIMIT ?").bind(state).bind(limit);
        query.fetch_all(self.store.reader()).await?.into_iter().map(Row::read).collect()
    }

    pub async fn held_payment(&self, id: &str) -> Result<Payment> {
        Ok(held(&mut *self.store.reader().acquire().await?, id).await?.0)
    }

    /// Spending from `since` on, in spans of `width`.
    pub async fn spend_over_time(&self, since: Timestamp, width: Duration) -> Result<Vec<SpendBucket>> {
        let query = "SELECT ?1 + (at - ?1) / ?2 * ?2 AS start, mandate_id, agent, sum(amount) FROM payments
                     WHERE state = 'spent' AND at >= ?1 GROUP BY start, mandate_id ORDER BY start";
        let rows: Vec<(i64, String, String, i64)> = sqlx::query_as(query)
            .bind(since.millis())
            .bind(width.as_millis().max(1) as i64)
            .fetch_all(self.store.reader())
            .await?;
        let read = |(start, mandate_id, agent, amount)| {
            Ok(SpendBucket {
                start: Timestamp::from_millis(start),
                mandate_id,
                agent: stored_did(agent)?,
                amount_usd: Usd::from_micros(amount),
            })
        };
        rows.into_iter().map(read).collect()
    }
}
