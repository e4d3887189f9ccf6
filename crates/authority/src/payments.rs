//! The rows behind the totals.

use std::collections::HashMap;
use std::time::Duration;

use protocol::{Did, Timestamp, Usd};
use serde::Serialize;
use serde_json::json;
use sqlx::{SqliteConnection, SqliteExecutor};
use ts_rs::TS;

use crate::{Action, Authority, Error, Result, TrustedChain};

#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Payment {
    pub id: String,
    pub mandate_id: String,
    /// The payer.
    pub agent: Did,
    pub payee: Option<Did>,
    pub action: String,
    /// The run or saga that made it.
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
    /// It was spent, and then given back in full.
    Refunded,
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
    payee: Option<String>,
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
        let (agent, payee) = (stored_did(self.agent)?, self.payee.map(stored_did).transpose()?);
        Ok(Payment { id, mandate_id, agent, payee, action, run_id, amount_usd, state, at })
    }
}

fn stored_did(text: String) -> Result<Did> {
    Did::try_from(text).map_err(|error| Error::Damaged(error.to_string()))
}

/// By id, each with the links that it counts against.
#[derive(Default)]
pub(crate) struct Payments(pub HashMap<String, (Payment, Vec<String>)>);

impl Payments {
    pub async fn load(database: impl SqliteExecutor<'_>, ids: &[&str]) -> Result<Self> {
        if ids.is_empty() {
            return Ok(Self::default());
        }
        let query = sqlx::query_as("SELECT * FROM payments WHERE id IN (SELECT value FROM json_each(?))");
        let rows: Vec<Row> = query.bind(json!(ids).to_string()).fetch_all(database).await?;
        let read = |row: Row| {
            let links = serde_json::from_str(&row.links)?;
            Ok((row.id.clone(), (row.read()?, links)))
        };
        rows.into_iter().map(read).collect::<Result<_>>().map(Self)
    }

    /// One with no amount only remembers that its action was counted, so it starts released.
    pub fn open(&mut self, id: &str, chain: &TrustedChain, action: &Action, now: Timestamp) {
        let payment = Payment {
            id: id.to_owned(),
            mandate_id: chain.leaf().id.clone(),
            agent: chain.leaf().grantee.clone(),
            payee: action.payee.clone(),
            action: action.id.clone(),
            run_id: action.run_id.clone(),
            amount_usd: action.amount().unwrap_or_default(),
            state: if action.amount().is_some() { PaymentState::Held } else { PaymentState::Released },
            at: now,
        };
        self.0.insert(id.to_owned(), (payment, chain.ids().cloned().collect()));
    }

    pub async fn save(&self, database: &mut SqliteConnection, ids: impl Iterator<Item = &String>) -> Result<()> {
        let rows = ids.filter_map(|id| self.0.get(id)).map(|(payment, links)| {
            let Payment { id, mandate_id, agent, payee, action, run_id, amount_usd, state, at } = payment;
            (id, mandate_id, links, agent, action, run_id, amount_usd.micros(), state, at.millis(), payee)
        });
        let rows: Vec<_> = rows.collect();
        if !rows.is_empty() {
            let upsert = "INSERT INTO payments (id, mandate_id, links, agent, action, run_id, amount, state, at, payee)
                          SELECT value ->> 0, value ->> 1, value -> 2, value ->> 3, value ->> 4, value ->> 5, value ->> 6,
                                 value ->> 7, value ->> 8, value ->> 9 FROM json_each(?) WHERE true
                          ON CONFLICT (id) DO UPDATE SET amount = excluded.amount, state = excluded.state";
            sqlx::query(upsert).bind(serde_json::to_string(&rows)?).execute(database).await?;
        }
        Ok(())
    }
}

impl Authority {
    /// The newest first.
    pub async fn payments(&self, state: PaymentState, limit: u32) -> Result<Vec<Payment>> {
        let query =
            sqlx::query_as("SELECT * FROM payments WHERE state = ? ORDER BY at DESC LIMIT ?").bind(state).bind(limit);
        query.fetch_all(self.store.reader()).await?.into_iter().map(Row::read).collect()
    }

    pub async fn payment(&self, id: &str) -> Result<Option<Payment>> {
        Ok(Payments::load(self.store.reader(), &[id]).await?.0.remove(id).map(|(payment, _)| payment))
    }

    pub async fn total_held(&self) -> Result<Usd> {
        let query = sqlx::query_scalar("SELECT ifnull(sum(amount), 0) FROM payments WHERE state = 'held'");
        Ok(Usd::from_micros(query.fetch_one(self.store.reader()).await?))
    }

    pub async fn held_payment(&self, id: &str) -> Result<Payment> {
        let held = self.payment(id).await?.filter(|payment| payment.state == PaymentState::Held);
        held.ok_or_else(|| Error::NotHeld(id.to_owned()))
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
