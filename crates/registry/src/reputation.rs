//! What we have seen of each agent ourselves. A registry's score is only its word, and plays no part.

use protocol::Did;
use serde::Serialize;
use serde_json::json;
use store::Store;
use ts_rs::TS;

const STARTING_SCORE: u32 = 5000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS, sqlx::FromRow)]
#[serde(rename_all = "camelCase")]
pub struct Reputation {
    /// 0 to 10,000. An agent that we have never dealt with has 5,000.
    pub score: u32,
    pub committed: u32,
    pub compensated: u32,
    pub failed: u32,
    pub quotes_asked: u32,
    pub quotes_answered: u32,
}

/// How one saga step ended for the agent that took it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dealing {
    Committed,
    /// It was committed, and then undone.
    Compensated,
    Failed,
}

impl Default for Reputation {
    fn default() -> Self {
        Self { score: STARTING_SCORE, committed: 0, compensated: 0, failed: 0, quotes_asked: 0, quotes_answered: 0 }
    }
}

impl Reputation {
    pub async fn of(store: &Store, did: &Did) -> sqlx::Result<Self> {
        let query = sqlx::query_as("SELECT * FROM reputation WHERE did = ?").bind(did.as_str());
        Ok(query.fetch_optional(store.reader()).await?.unwrap_or_default())
    }

    /// The share of our requests for a quote that it answered; 1 until it has missed one.
    pub fn availability(&self) -> f64 {
        (f64::from(self.quotes_answered) + 1.0) / (f64::from(self.quotes_asked) + 1.0)
    }

    /// Moves each score 15% of the way to the protocol's mark for that outcome. It joins the caller's transaction, so
    /// that an outcome counts exactly once.
    pub async fn record(database: &mut sqlx::SqliteConnection, dealings: &[(Did, Dealing)]) -> sqlx::Result<()> {
        let row = |(did, dealing): &(Did, Dealing)| match dealing {
            Dealing::Committed => json!([did, 10_000, 1, 0, 0]),
            Dealing::Compensated => json!([did, 3000, 0, 1, 0]),
            Dealing::Failed => json!([did, 1000, 0, 0, 1]),
        };
        // A new row has moved from the starting score, and a known one moves by the same rule from its own.
        let upsert = "INSERT INTO reputation (did, score, committed, compensated, failed)
                      SELECT value ->> 0, (85 * ?1 + 15 * (value ->> 1)) / 100, value ->> 2, value ->> 3, value ->> 4
                      FROM json_each(?2) WHERE true
                      ON CONFLICT DO UPDATE SET score = (85 * (score - ?1) + 100 * excluded.score) / 100,
                          committed = committed + excluded.committed, compensated = compensated + excluded.compensated,
                          failed = failed + excluded.failed";
        let rows = json!(dealings.iter().map(row).collect::<Vec<_>>()).to_string();
        sqlx::query(upsert).bind(STARTING_SCORE).bind(rows).execute(database).await.map(drop)
    }

    /// Each agent that was asked for a quote, and whether it answered.
    pub async fn record_quotes(store: &Store, asked: &[(Did, bool)]) -> sqlx::Result<()> {
        let upsert = "INSERT INTO reputation (did, score, quotes_asked, quotes_answered)
                      SELECT value ->> 0, ?, 1, value ->> 1 FROM json_each(?) WHERE true
                      ON CONFLICT DO UPDATE SET quotes_asked = quotes_asked + 1,
                          quotes_answered = quotes_answered + excluded.quotes_answered";
        sqlx::query(upsert).bind(STARTING_SCORE).bind(json!(asked).to_string()).execute(store.writer()).await.map(drop)
    }
}
