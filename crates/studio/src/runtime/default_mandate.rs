//! Every run has a mandate. This is the one that it gets when nobody chose.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use authority::{Effect, Origin, TrustedChain};
use protocol::Did;
use protocol::mandate::{Form, Grant, Limits, TaskConstraints, TaskLimits};

use crate::project::Agent;
use crate::{Error, Result, Studio, Topic, now};

const LIFETIME: Duration = Duration::from_secs(3600);
/// One with less than this left is not used again, so that no run starts on a mandate about to lapse.
pub(crate) const RENEWAL_MARGIN: Duration = Duration::from_secs(20 * 60);

impl Studio {
    /// Today's tools of the agent and its sub-agents, no money, and a person's approval before any remote agent or
    /// any tool that is not marked read-only.
    pub(crate) async fn default_mandate(&self, person: &Did, holder: &Did, agent: &Arc<Agent>) -> Result<TrustedChain> {
        let (mut allowed, mut gated, rules) = (BTreeSet::new(), BTreeSet::new(), self.project.tool_rules());
        for member in self.project.team_of(agent) {
            let tools = self.toolbox(&member).await.tools.into_iter().map(|tool| {
                let is_harmless = rules.good.get(&tool.id).is_some_and(|(rule, _)| rule.effect() == Effect::ReadOnly);
                (tool.id, is_harmless)
            });
            let callees = member.sub_agents().map(|callee| {
                (
                    format!("agent:{callee}"),
                    self.project.sub_agent(callee).is_ok_and(|callee| callee.is_some_and(|callee| callee.is_local())),
                )
            });
            for (id, is_harmless) in tools.chain(callees) {
                gated.extend((!is_harmless).then(|| id.clone()));
                allowed.insert(id);
            }
        }
        self.issue_default(person, holder, allowed.into_iter().collect(), gated.into_iter().collect()).await
    }

    /// Reuses a live one with the same terms, so that a chat does not leave a mandate for each message.
    pub(crate) async fn issue_default(
        &self,
        person: &Did,
        holder: &Did,
        allowed: Vec<String>,
        gated: Vec<String>,
    ) -> Result<TrustedChain> {
        let constraints =
            TaskConstraints { human_gates: (!gated.is_empty()).then_some(gated), ..TaskConstraints::default() };
        let limits =
            Limits { task: Some(TaskLimits { allowed, constraints, ..TaskLimits::default() }), ..Limits::default() };
        let held = self.authority.mandates_held_by(holder, now() + RENEWAL_MARGIN).await?;
        for chain in
            held.iter().filter(|stored| stored.origin == Origin::Default).filter_map(|stored| stored.chain().ok())
        {
            if chain.links().len() == 1
                && chain.root().grantor == *person
                && chain.root().limits == limits
                && let Ok(chain) = self.trusted(chain).await
            {
                return Ok(chain);
            }
        }
        let grant = Grant { limits, expires_at: now() + LIFETIME };
        let chain = self.signer(person).await?.issue(holder.clone(), grant, Form::V2, now()).map_err(Error::failed)?;
        self.authority.record(&chain, Origin::Default, now()).await?;
        self.notices.changed(Topic::Mandates);
        TrustedChain::new(chain, &*self.directory().await?).map_err(Error::refused)
    }
}
