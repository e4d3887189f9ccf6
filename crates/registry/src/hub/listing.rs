//! Resolving, listing and searching.

use axum::Json;
use axum::extract::rejection::QueryRejection;
use axum::extract::{Path, Query, State};
use serde::Deserialize;
use serde_json::{Value, json};
use sqlx::Row;
use sqlx::sqlite::SqliteRow;

use super::request::{HubError, Reader};
use super::{Hub, OWNER_NAME};
use crate::RegistryRecord;
use crate::record::words;

const DEFAULT_LIMIT: i64 = 50;
const MAX_LIMIT: i64 = 100;
const MAX_QUERY_CHARS: usize = 256;
/// Where every agent starts. This hub does not score agents.
const NEUTRAL_REPUTATION: u32 = 5000;

/// Takes whether the owner is reading, a full-text query or null, and a JSON array of required capabilities.
macro_rules! from_listed {
    () => {
        " FROM hub_agents WHERE active AND (visibility = 'public' OR ?1)
            AND (?2 IS NULL OR seq IN (SELECT rowid FROM hub_search WHERE hub_search MATCH ?2))
            AND NOT EXISTS (SELECT 1 FROM json_each(?3) WHERE value NOT IN (SELECT value FROM json_each(capability_ids)))"
    };
}

#[derive(Deserialize)]
pub struct Filter {
    q: Option<String>,
    /// Counted from 1.
    page: Option<i64>,
    limit: Option<i64>,
    offset: Option<i64>,
    #[serde(default)]
    capabilities: String,
}

pub async fn resolve(
    State(hub): State<Hub>,
    reader: Reader,
    Path(id): Path<String>,
) -> Result<Json<RegistryRecord>, HubError> {
    let select = sqlx::query(
        "SELECT * FROM hub_agents WHERE (did_hash = ?1 OR did = ?1) AND active AND (visibility != 'private' OR ?2)",
    );
    let found = select.bind(id).bind(reader.is_ok()).try_map(record).fetch_optional(hub.store.reader()).await?;
    found.map(Json).ok_or_else(HubError::no_such_agent)
}

/// Newest first: a bare array, or `{agents, total, page}` when `q` or `page` is given.
pub async fn list(
    State(hub): State<Hub>,
    reader: Reader,
    filter: Result<Query<Filter>, QueryRejection>,
) -> Result<Json<Value>, HubError> {
    let Query(filter) = filter.map_err(|rejection| HubError::refused(400, rejection.body_text()))?;
    let text = filter.q.as_deref().unwrap_or_default().trim();
    if text.chars().count() > MAX_QUERY_CHARS {
        return Err(HubError::refused(400, format!("a search is at most {MAX_QUERY_CHARS} characters")));
    }
    let search = (!text.is_empty()).then(|| full_text_query(text));
    let capabilities: Value = filter.capabilities.split(',').map(str::trim).filter(|id| !id.is_empty()).collect();
    let limit = filter.limit.unwrap_or(DEFAULT_LIMIT).clamp(1, MAX_LIMIT);
    let offset = match filter.page {
        Some(page) => (page.max(1) - 1).saturating_mul(limit),
        None => filter.offset.unwrap_or(0).max(0),
    };

    let agents = sqlx::query(concat!("SELECT *", from_listed!(), " ORDER BY seq DESC LIMIT ?4 OFFSET ?5"))
        .bind(reader.is_ok())
        .bind(&search)
        .bind(capabilities.to_string())
        .bind(limit)
        .bind(offset)
        .try_map(record)
        .fetch_all(hub.store.reader())
        .await?;
    if filter.q.is_none() && filter.page.is_none() {
        return Ok(Json(json!(agents)));
    }
    let count = sqlx::query_scalar(concat!("SELECT count(*)", from_listed!()));
    let total: i64 =
        count.bind(reader.is_ok()).bind(&search).bind(capabilities.to_string()).fetch_one(hub.store.reader()).await?;
    Ok(Json(json!({"agents": agents, "total": total, "page": (offset / limit).saturating_add(1)})))
}

/// Words hold no quotes, so none can leave its own and be read as syntax. With no word, nothing matches.
fn full_text_query(text: &str) -> String {
    let prefixes: Vec<_> = words(text).map(|word| format!("\"{word}\"*")).collect();
    if prefixes.is_empty() { "\"\"".to_owned() } else { prefixes.join(" ") }
}

fn record(row: SqliteRow) -> sqlx::Result<RegistryRecord> {
    Ok(RegistryRecord {
        did: row.try_get::<String, _>("did")?.try_into().map_err(sqlx::Error::decode)?,
        did_hash: row.try_get("did_hash")?,
        manifest_cid: row.try_get("manifest_cid")?,
        public_key_b64: row.try_get("public_key")?,
        endpoint_url: row.try_get("endpoint_url")?,
        capability_ids: serde_json::from_str(row.try_get("capability_ids")?).map_err(sqlx::Error::decode)?,
        visibility: row.try_get("visibility")?,
        active: row.try_get("active")?,
        reputation_score: Some(NEUTRAL_REPUTATION),
        published_by: Some(OWNER_NAME.to_owned()),
        registered_at: row.try_get("registered_at")?,
        last_updated_at: row.try_get("updated_at")?,
        key_version: row.try_get("key_version")?,
        key_rotated_at: row.try_get("key_rotated_at")?,
    })
}
