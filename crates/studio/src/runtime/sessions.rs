//! What an agent remembers of a conversation. Each caller's is kept apart, whatever session id they choose.

use agents::model::Message;
use protocol::Did;
use protocol::envelope::{Envelope, HistoryTurn};
use serde_json::json;

use super::RunStatus;
use crate::project::Agent;
use crate::{Result, Studio};

pub(super) enum Session {
    Stored {
        studio: Studio,
        key: String,
    },
    /// The agent has no memory, and knows only what the caller sent.
    Given(Vec<Message>),
}

pub(super) fn memory_key(project: &str, agent: &str, caller: Option<&str>, session_id: &str) -> String {
    protocol::sha256_hex(json!([project, agent, caller, session_id]).to_string())
}

impl Session {
    pub fn of(studio: &Studio, agent: &Agent, envelope: &Envelope) -> Self {
        if agent.manifest.remembers_sessions() {
            let key = memory_key(
                &studio.project.key(),
                &agent.name,
                envelope.from.as_ref().map(Did::as_str),
                &envelope.session_id,
            );
            return Self::Stored { studio: studio.clone(), key };
        }
        // A caller cannot speak as the system.
        let turns = envelope.history.iter().map(|turn| match turn.role.as_str() {
            "assistant" => Message::assistant(&turn.content),
            _ => Message::user(&turn.content),
        });
        Self::Given(turns.collect())
    }

    pub async fn recall(&self) -> Result<Vec<Message>> {
        match self {
            Self::Given(messages) => Ok(messages.clone()),
            Self::Stored { studio, key } => {
                let turns = sqlx::query_scalar::<_, String>(
                    "SELECT messages FROM session_turns WHERE session_key = ? ORDER BY rowid",
                );
                let mut messages = Vec::new();
                for turn in turns.bind(key).fetch_all(studio.store.reader()).await? {
                    messages.extend(serde_json::from_str::<Vec<Message>>(&turn)?);
                }
                Ok(messages)
            }
        }
    }

    pub async fn remember(&self, turn: &[Message]) -> Result<()> {
        if let Self::Stored { studio, key } = self {
            let insert =
                sqlx::query("INSERT INTO session_turns VALUES (?, ?)").bind(key).bind(serde_json::to_string(turn)?);
            insert.execute(studio.store.writer()).await?;
        }
        Ok(())
    }
}

impl Studio {
    /// A session that began as a fork goes on from what had been said before the run that it was forked from.
    pub(super) async fn earlier_turns(&self, agent: &str, caller: &Did, session_id: &str) -> Result<Vec<HistoryTurn>> {
        if let Some(trial) = &self.trial {
            return Ok(trial.harness.earlier_turns());
        }
        let mut runs = self.session_runs(agent, Some(caller), session_id).await?;
        let mut origin = runs.first().and_then(|first| first.forked_from.clone());
        while let Some(point) = origin {
            let forked = self.run_summary(&point.run_id).await?;
            let session = self.session_runs(agent, Some(caller), &forked.session_id).await?;
            origin = session.first().and_then(|first| first.forked_from.clone());
            runs.splice(..0, session.into_iter().take_while(|run| run.id != forked.id));
        }
        let answered = runs.into_iter().filter(|run| run.status == RunStatus::Done);
        let turns = answered.flat_map(|run| [("user", run.message), ("assistant", run.reply)]);
        Ok(turns.map(|(role, content)| HistoryTurn { role: role.to_owned(), content }).collect())
    }
}
