//! A project can come from anyone. What it would run, and what would loosen the guard, waits until the user has seen it.

use std::collections::HashMap;
use std::sync::Arc;

use serde::Serialize;
use serde_json::{Value, json};
use ts_rs::TS;

use super::{Agent, Project, ToolRule};
use crate::{Code, Result, Studio, Topic};

#[derive(Clone, Debug, Serialize, TS)]
pub struct TrustItem {
    /// `server NAME`, `tool SERVER/TOOL` or `agent NAME`.
    pub subject: String,
    /// What is being trusted, as JSON.
    pub definition: String,
    /// Names exactly this definition, so that one which changes while it is being read is not accepted.
    pub digest: String,
    pub trusted: bool,
}

impl TrustItem {
    fn new(subject: String, definition: &Value) -> Self {
        let digest = protocol::sha256_hex(protocol::canonical::jcs(&json!([subject, definition])));
        Self { subject, definition: format!("{definition:#}"), digest, trusted: false }
    }
}

/// A definition, and any others whose trust covers it because it is only stricter.
#[derive(Clone)]
pub(super) struct Claim {
    item: TrustItem,
    looser: Option<String>,
    /// It grants nothing, so it needs trust only if it replaces something that was trusted.
    is_empty: bool,
}

impl Claim {
    fn new(subject: String, definition: &Value) -> Self {
        Self { item: TrustItem::new(subject, definition), looser: None, is_empty: false }
    }

    fn of_tool(id: &str, rule: &ToolRule) -> Self {
        let ungated = TrustItem::new(format!("tool {id}"), &json!(ToolRule { approval: None, ..rule.clone() }));
        Self { looser: Some(ungated.digest), ..Self::new(format!("tool {id}"), &json!(rule)) }
    }

    fn of_agent(agent: &Agent) -> Self {
        let settings = &agent.settings;
        let mut definition =
            json!({"provides": settings.provides, "delegate": settings.delegate, "policy": settings.policy});
        if !settings.offers.is_empty() {
            definition["offers"] = json!(settings.offers);
        }
        Self {
            is_empty: settings.provides.is_empty() && settings.delegate.is_empty() && settings.policy.is_empty(),
            ..Self::new(format!("agent {}", agent.name), &definition)
        }
    }
}

impl Project {
    /// For `agents` and the servers that they use, or with `None` for the whole project.
    fn claims(&self, agents: Option<&[Arc<Agent>]>) -> Vec<Claim> {
        let all: Vec<_> = if agents.is_none() { self.agents().collect() } else { Vec::new() };
        let is_used = |id: &str| agents.is_none_or(|agents| agents.iter().any(|agent| agent.declares(id)));
        let of_agents = agents.unwrap_or(&all).iter().map(|agent| Claim::of_agent(agent));
        self.tool_claims(is_used).into_iter().chain(of_agents).collect()
    }

    /// For servers and tool rules. `is_used` is asked about `SERVER/` and `SERVER/TOOL`.
    fn tool_claims(&self, is_used: impl Fn(&str) -> bool) -> Vec<Claim> {
        let (servers, rules) = (self.servers(), self.tool_rules());
        let of_servers = servers.claims.get_or_init(|| {
            let needy = servers.good.iter().filter(|(_, (server, _))| server.needs_trust());
            needy.map(|(name, (_, json))| (format!("{name}/"), Claim::new(format!("server {name}"), json))).collect()
        });
        let of_tools = rules
            .claims
            .get_or_init(|| rules.good.iter().map(|(id, (rule, _))| (id.clone(), Claim::of_tool(id, rule))).collect());
        let used = of_servers.iter().chain(of_tools).filter(|(id, _)| is_used(id));
        used.map(|(_, claim)| claim.clone()).collect()
    }
}

impl Studio {
    /// Everything in the project that needs trust, and whether it has it.
    pub async fn trust_items(&self) -> Result<Vec<TrustItem>> {
        self.judge(self.project.claims(None)).await
    }

    /// Trusts the items with these digests, or with `None` all as they are now, and lists them all.
    pub async fn trust_project(&self, digests: Option<Vec<String>>) -> Result<Vec<TrustItem>> {
        self.require_person("trusting a project").await?;
        self.accept(|item| digests.as_ref().is_none_or(|digests| digests.contains(&item.digest))).await?;
        self.trust_items().await
    }

    /// For what the user has just written through the Studio itself.
    pub(crate) async fn accept(&self, is_accepted: impl Fn(&TrustItem) -> bool) -> Result<()> {
        let items = self.project.claims(None).into_iter().map(|claim| claim.item).filter(is_accepted);
        let rows: Vec<_> = items.map(|item| [item.subject, item.digest]).collect();
        sqlx::query("REPLACE INTO project_trust SELECT ?, value ->> 0, value ->> 1 FROM json_each(?)")
            .bind(self.project.key())
            .bind(json!(rows).to_string())
            .execute(self.store.writer())
            .await?;
        self.notices.changed(Topic::Project);
        Ok(())
    }

    pub(crate) async fn require_trust(&self, agents: &[Arc<Agent>]) -> Result<()> {
        // An agent that uses no tool and calls nobody has nothing to be trusted with.
        if agents.iter().all(|agent| agent.servers().chain(agent.sub_agents()).next().is_none()) {
            return Ok(());
        }
        self.require_claims(self.project.claims(Some(agents))).await
    }

    pub(crate) async fn require_server_trust(&self, name: &str, definition: &Value) -> Result<()> {
        self.require_claims(vec![Claim::new(format!("server {name}"), definition)]).await
    }

    /// For tools that are called with no agent: their servers, and their rules.
    pub(crate) async fn require_tool_trust(&self, tools: &[&str]) -> Result<()> {
        if tools.is_empty() {
            return Ok(());
        }
        let is_about = |subject: &str, tool: &str| match subject.split_once(' ') {
            Some(("server", name)) => tool.split_once('/').is_some_and(|(server, _)| server == name),
            about => about == Some(("tool", tool)),
        };
        let mut claims = self.project.tool_claims(|_| true);
        claims.retain(|claim| tools.iter().any(|tool| is_about(&claim.item.subject, tool)));
        self.require_claims(claims).await
    }

    async fn require_claims(&self, claims: Vec<Claim>) -> Result<()> {
        // A trial does nothing itself: what its harness lets through needs the trust of its host.
        if self.trial.is_some() {
            return Ok(());
        }
        let waiting: Vec<String> =
            self.judge(claims).await?.into_iter().filter(|item| !item.trusted).map(|item| item.subject).collect();
        match waiting.is_empty() {
            true => Ok(()),
            false => Err(Code::Untrusted.because(format!(
                "this project has definitions that are new or changed: {}. Review and trust them in the window, or with `studioctl trust`",
                waiting.join(", ")
            ))),
        }
    }

    async fn judge(&self, claims: Vec<Claim>) -> Result<Vec<TrustItem>> {
        let subjects: Vec<&String> = claims.iter().map(|claim| &claim.item.subject).collect();
        let query = "SELECT subject, digest FROM project_trust
                     WHERE project = ? AND subject IN (SELECT value FROM json_each(?))";
        let query = sqlx::query_as(query).bind(self.project.key()).bind(json!(subjects).to_string());
        let accepted: HashMap<String, String> = query.fetch_all(self.store.reader()).await?.into_iter().collect();
        let judge = |Claim { item, looser, is_empty }| {
            let accepted = accepted.get(&item.subject);
            let trusted = accepted.map_or(is_empty, |digest| *digest == item.digest || Some(digest) == looser.as_ref());
            (!is_empty || !trusted).then_some(TrustItem { trusted, ..item })
        };
        Ok(claims.into_iter().filter_map(judge).collect())
    }
}
