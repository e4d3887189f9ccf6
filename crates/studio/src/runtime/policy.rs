//! The parts of an agent's policy that need a memory: rate limits and the response cache.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use authority::{Action, Effect, Outcome};
use serde_json::json;
use sqlx::Acquire;

use super::trace::Finish;
use super::turn::Turn;
use crate::{Result, now};

const MINUTE: Duration = Duration::from_secs(60);
const MOST_CACHED_BYTES: usize = 32 << 20;

#[derive(Default)]
pub(super) struct ResponseCache {
    /// Each result with the time at which it goes stale.
    results: HashMap<String, (Instant, String)>,
    bytes: usize,
}

impl Turn {
    /// Counts an attempt at `id` against each rate limit on it, in every process. Says which is exceeded, if any.
    pub(super) async fn throttle(&self, id: &str) -> Result<Option<String>> {
        let limits: Vec<_> =
            self.agent.policies_for(id).filter_map(|(name, policy)| Some((name, policy.per_minute?))).collect();
        if limits.is_empty() {
            return Ok(None);
        }
        let mut transaction = self.scope.studio().store.begin().await?;
        sqlx::query("DELETE FROM recent_calls WHERE at <= ?")
            .bind((now() - MINUTE).millis())
            .execute(&mut *transaction)
            .await?;
        // Or a clock that was set back would keep the limit reached for as long as it went back.
        sqlx::query("UPDATE recent_calls SET at = ?1 WHERE at > ?1")
            .bind(now().millis())
            .execute(&mut *transaction)
            .await?;
        let mut claims = transaction.begin().await?;
        for (name, limit) in limits {
            let claim = sqlx::query(
                "INSERT INTO recent_calls SELECT ?1, ?2 WHERE (SELECT count(*) FROM recent_calls WHERE key = ?1) < ?3",
            );
            let claimed =
                claim.bind(self.caller_key(json!(name))).bind(now().millis()).bind(limit).execute(&mut *claims).await?;
            if claimed.rows_affected() == 0 {
                claims.rollback().await?;
                transaction.commit().await?;
                return Ok(Some(format!("the policy for {name} allows {limit} calls a minute")));
            }
        }
        claims.commit().await?;
        transaction.commit().await?;
        Ok(None)
    }

    /// Calls a tool that the guard has allowed, unless its policy lets a recent result be given again.
    pub(super) async fn call_or_recall(&self, action: &Action) -> (Finish, Outcome) {
        let studio = self.scope.studio();
        let lifetime = self.agent.policies_for(&action.id).filter_map(|(_, policy)| policy.cache_seconds).min();
        let Some(lifetime) = lifetime.filter(|_| action.effect == Effect::ReadOnly) else {
            return studio.call_tool(&action.id, &action.arguments).await;
        };
        let servers = studio.project.servers();
        let server = action
            .id
            .split_once('/')
            .and_then(|(server, _)| servers.good.get(server))
            .map(|(_, definition)| definition);
        let key = self.caller_key(json!([server, action.id, action.arguments]));
        if let Some((_, output)) =
            studio.runtime.cache.lock().results.get(&key).filter(|(stale_at, _)| Instant::now() < *stale_at)
        {
            return (Finish { reused: true, ..Finish::with(output) }, Outcome::NotDone);
        }
        let (finish, outcome) = studio.call_tool(&action.id, &action.arguments).await;
        if outcome == Outcome::Done {
            let mut cache = studio.runtime.cache.lock();
            if cache.bytes > MOST_CACHED_BYTES {
                *cache = ResponseCache::default();
            }
            cache.bytes += key.len() + finish.output.len();
            cache.results.insert(key, (Instant::now() + Duration::from_secs(lifetime.into()), finish.output.clone()));
        }
        (finish, outcome)
    }

    /// Keeps `what` apart by project, by agent, by who called the agent, and by who started the whole run.
    fn caller_key(&self, what: serde_json::Value) -> String {
        protocol::sha256_hex(
            json!([
                self.scope.studio().project.key(),
                self.agent.name,
                self.envelope.from,
                self.scope.run.caller,
                self.scope.studio().trial.as_ref().map(|trial| trial.id.to_string()),
                what
            ])
            .to_string(),
        )
    }
}
