//! What has been used of each link.

use std::collections::{BTreeMap, HashMap};

use protocol::Usd;
use protocol::mandate::Mandate;
use serde::{Deserialize, Serialize};
use serde_json::json;
use sqlx::{SqliteConnection, SqliteExecutor};
use ts_rs::TS;

use crate::{Authority, Error, Result, TrustedChain};

/// A link's totals, its descendants' included.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Standing {
    pub revoked: bool,
    pub spent: Usd,
    pub held: Usd,
    pub counts: Counts,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", default)]
#[ts(rename = "UsageCounts")]
pub struct Counts {
    pub llm_tokens: u64,
    pub web_requests: u64,
    pub execution_time_ms: u64,
    /// Only for actions that the link limits.
    pub actions: BTreeMap<String, u64>,
}

impl Standing {
    pub fn left(&self, mandate: &Mandate) -> Usd {
        mandate.limits.cap() - self.spent - self.held
    }
}

/// The columns that [`StandingRow`] reads, from `mandates LEFT JOIN totals`.
macro_rules! standing_columns {
    () => {
        "revoked_at IS NOT NULL AS revoked, ifnull(spent, 0) AS spent, ifnull(held, 0) AS held, ifnull(counts, '{}') AS counts"
    };
}
pub(crate) use standing_columns;

#[derive(sqlx::FromRow)]
pub(crate) struct StandingRow {
    revoked: bool,
    spent: i64,
    held: i64,
    counts: String,
}

impl StandingRow {
    pub(crate) fn read(self) -> Result<Standing> {
        let (spent, held) = (Usd::from_micros(self.spent), Usd::from_micros(self.held));
        Ok(Standing { revoked: self.revoked, spent, held, counts: serde_json::from_str(&self.counts)? })
    }
}

/// The standings of stored links, by id, each with the digest of the link that it belongs to.
#[derive(Default)]
pub(crate) struct Standings(pub HashMap<String, (String, Standing)>);

impl Standings {
    pub async fn load<'a>(database: impl SqliteExecutor<'_>, ids: impl Iterator<Item = &'a String>) -> Result<Self> {
        #[derive(sqlx::FromRow)]
        struct Row {
            id: String,
            digest: String,
            #[sqlx(flatten)]
            standing: StandingRow,
        }
        let ids = json!(ids.collect::<std::collections::HashSet<_>>()).to_string();
        let query = concat!(
            "SELECT id, digest, ",
            standing_columns!(),
            " FROM mandates LEFT JOIN totals ON mandate_id = id WHERE id IN (SELECT value FROM json_each(?))"
        );
        let rows: Vec<Row> = sqlx::query_as(query).bind(ids).fetch_all(database).await?;
        rows.into_iter().map(|row| Ok((row.id, (row.digest, row.standing.read()?)))).collect::<Result<_>>().map(Self)
    }

    /// One for each link of `chain`. A link that is not stored has used nothing.
    pub fn of(&self, chain: &TrustedChain) -> Result<Vec<Standing>> {
        let standing = |(mandate, digest): (&Mandate, &String)| match self.0.get(&mandate.id) {
            Some((stored, _)) if stored != digest => Err(Error::IdTaken(mandate.id.clone())),
            stored => Ok(stored.map(|(_, standing)| standing.clone()).unwrap_or_default()),
        };
        chain.mandates().zip(chain.digests()).map(standing).collect()
    }

    pub async fn save(&self, database: &mut SqliteConnection, ids: impl Iterator<Item = &String>) -> Result<()> {
        let row = |(id, (_, totals)): (&String, &(String, Standing))| {
            json!([id, totals.spent.micros(), totals.held.micros(), json!(totals.counts).to_string()])
        };
        let rows: Vec<_> = ids.filter_map(|id| self.0.get_key_value(id)).map(row).collect();
        if !rows.is_empty() {
            sqlx::query(
                "REPLACE INTO totals SELECT value ->> 0, value ->> 1, value ->> 2, value ->> 3 FROM json_each(?)",
            )
            .bind(json!(rows).to_string())
            .execute(database)
            .await?;
        }
        Ok(())
    }
}

impl Authority {
    /// As things stand now. Only [`Authority::authorise`] decides against totals that cannot move.
    pub async fn standings(&self, chain: &TrustedChain) -> Result<Vec<Standing>> {
        let ids: Vec<&String> = chain.ids().collect();
        Standings::load(self.store.reader(), ids.into_iter()).await?.of(chain)
    }
}
