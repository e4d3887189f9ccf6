//! Handing work to another agent, under a narrower mandate.

use std::collections::HashSet;
use std::sync::Arc;

use agents::model::ToolSpec;
use authority::{Origin, Outcome, TrustedChain, Used};
use protocol::mandate::{Grant, Mandate, Terms};
use protocol::money::DecimalMark;
use protocol::{Did, Usd};
use serde_json::{Value, json};
use transport::RunBody;

use super::gate::Gate;
use super::remote::{Call, Callee};
use super::run::Scope;
use super::trace::Finish;
use super::turn::Turn;
use crate::project::Agent;
use crate::{Error, Result, Studio, Topic, now};

/// What binds a mandate to a conversation, and so travels with the work.
pub(crate) const INHERITED_CONTEXT: [&str; 2] = ["roomId", "onBehalfOf"];

impl Turn {
    pub(super) fn sub_agent_tool(&self, reference: &str) -> ToolSpec {
        let callee = self.scope.studio().project.sub_agent(reference).ok().flatten();
        let listed = self.agent.manifest.capabilities.iter().find(|listed| listed.id == format!("agent:{reference}"));
        let about = callee.map_or_else(
            || listed.and_then(|listed| listed.name.clone()).unwrap_or_else(|| reference.to_owned()),
            |callee| {
                format!("{}. {}", callee.manifest.name, callee.manifest.description.as_deref().unwrap_or_default())
            },
        );
        ToolSpec {
            id: format!("agent:{reference}"),
            description: format!("Hands a task to another agent: {}", about.trim()),
            input_schema: json!({
                "type": "object",
                "properties": {"message": {"type": "string", "description": "The task, with everything needed to do it"}},
                "required": ["message"],
            }),
        }
    }

    pub(super) async fn delegate(&self, scope: &Scope, id: &str, arguments: Value) -> Finish {
        self.try_delegate(scope, id, arguments).await.unwrap_or_else(Finish::refused)
    }

    async fn try_delegate(&self, scope: &Scope, id: &str, arguments: Value) -> Result<Finish> {
        let (studio, reference) = (scope.studio(), id.trim_start_matches("agent:"));
        message_in(&arguments)?;
        let in_project = studio.project.sub_agent(reference)?;
        // Asked before anything is signed or any other host is called. The money is held, on the child, further on.
        let (action, permit) = match self.pass(scope, id, arguments).await {
            Gate::Open(action, permit) => (action, permit),
            Gate::Closed(refusal) => return Ok(refusal),
        };
        studio.authority.settle(permit, Outcome::Done, Used::default(), now()).await?;

        let callee = match &in_project {
            Some(agent) if agent.is_local() => Callee::in_process(studio, agent).await?,
            Some(agent) => Callee::of_file(studio, agent).await?,
            None => Callee::named_by(studio, &reference.parse().map_err(Error::bad_input)?).await?,
        };
        // The header is the only carrier of a spending chain that other servers know, and its holder is the caller.
        let is_presented = self.chain.leaf().limits.task.is_none() && !callee.shares_ledger;
        let grantee = if is_presented { Some(&self.did) } else { callee.did.as_ref() };
        let child = match grantee.filter(|_| callee.a2a.is_none()) {
            Some(grantee) => Some(self.child_for(id, grantee, in_project.as_ref(), callee.shares_ledger).await?),
            None => None,
        };
        let body = RunBody {
            // Two callers who pick the same session id must not meet in the callee's memory.
            session_id: Some(
                protocol::sha256_hex(json!([self.envelope.from, self.envelope.session_id]).to_string())[..32]
                    .to_owned(),
            ),
            context: self
                .envelope
                .context
                .iter()
                .filter(|(key, _)| INHERITED_CONTEXT.contains(&key.as_str()))
                .map(|(key, value)| (key.clone(), value.clone()))
                .collect(),
            ..RunBody::new(message_in(&action.arguments)?)
        };
        let call = Call { callee, caller: self.did.clone(), body, chain: child, speaks_aloud: false };
        Ok(call.make(scope).await)
    }

    /// The live child that this callee already has, or else a new one, capped by the agent's file and never by its model.
    async fn child_for(
        &self,
        id: &str,
        grantee: &Did,
        callee: Option<&Arc<Agent>>,
        shares_ledger: bool,
    ) -> Result<TrustedChain> {
        let (studio, parent) = (self.scope.studio(), self.chain.leaf());
        let meant_for = (*grantee == self.did).then_some(id);
        if let Some(child) = studio.child_to_use(&parent.id, grantee, meant_for).await? {
            return Ok(child);
        }
        let mut grant = studio.child_grant(&self.agent, parent, id, callee)?;
        if !shares_ledger {
            self.fit_to_what_is_left(&mut grant).await?;
        }
        let child = studio
            .signer(&self.did)
            .await?
            .delegate(&self.chain, grantee.clone(), grant, now())
            .map_err(Error::refused)?;
        studio.authority.record_first_child(&child, meant_for, now()).await?;
        studio.notices.changed(Topic::Mandates);
        // Another run may have signed one first, and then both use that.
        studio
            .child_to_use(&parent.id, grantee, meant_for)
            .await?
            .ok_or_else(|| Error::failed("the new mandate could not be read back"))
    }

    /// A child that is sent away is held in full, so one for more than its chain has left could never be sent.
    async fn fit_to_what_is_left(&self, grant: &mut Grant) -> Result<()> {
        let standings = self.scope.studio().authority.standings(&self.chain).await?;
        let left = self.chain.mandates().zip(standings).map(|(link, standing)| standing.left(link)).min();
        match left.filter(|left| *left < grant.limits.cap()) {
            Some(Usd::ZERO) => return Err(Error::refused("the mandate has no money left to pass on")),
            Some(left) => grant.limits.spending.iter_mut().for_each(|spending| spending.spend_limit_usd = left.into()),
            None => {}
        }
        Ok(())
    }
}

fn message_in(arguments: &Value) -> Result<&str> {
    arguments["message"]
        .as_str()
        .ok_or_else(|| Error::bad_input("an agent is called with a text argument named \"message\""))
}

impl Studio {
    /// A callee with no live child of its own takes one that was granted for no callee in particular.
    async fn child_to_use(
        &self,
        parent_id: &str,
        grantee: &Did,
        meant_for: Option<&str>,
    ) -> Result<Option<TrustedChain>> {
        let own = self.live_child(parent_id, grantee, meant_for).await;
        let Some(callee) = meant_for.filter(|_| !matches!(own, Ok(Some(_)))) else { return own };
        while let Some(child) = self.live_child(parent_id, grantee, None).await? {
            if self.authority.claim_child(&child.leaf().id, callee).await? {
                return Ok(Some(child));
            }
        }
        own
    }

    /// `None` if `grantee` never had a child of this parent. If it had one that has ended, no agent may sign it a
    /// fresh budget: that would undo a revocation.
    pub(crate) async fn live_child(
        &self,
        parent_id: &str,
        grantee: &Did,
        meant_for: Option<&str>,
    ) -> Result<Option<TrustedChain>> {
        let mut children = self.authority.children_granted_to(parent_id, grantee, meant_for).await?;
        // The child that a saga signs for one step is no budget to reuse, and its end is no revocation.
        children.retain(|child| child.origin != Origin::Received || child.standing.revoked);
        // What a person granted comes before what an agent did.
        children.sort_by_key(|child| child.origin != Origin::Granted);
        let mut ended = None;
        for child in children {
            match self.trusted(child.chain()?).await {
                Ok(child) => return Ok(Some(child)),
                Err(error) => ended = ended.or(Some(error)),
            }
        }
        let name = self.directory().await?.party(grantee).name;
        ended
            .map_or(Ok(None), |error| Err(Error::refused(format!("{name} needs a new mandate from a person: {error}"))))
    }

    /// The child that `agent`, holding `parent`, signs for the sub-agent `id`.
    pub(crate) fn child_grant(
        &self,
        agent: &Agent,
        parent: &Mandate,
        id: &str,
        callee: Option<&Arc<Agent>>,
    ) -> Result<Grant> {
        let mut terms: Terms = agent.settings.delegate.get(id).cloned().unwrap_or_default();
        match &parent.limits.task {
            None => terms = Terms { ttl: terms.ttl, spend_limit_usd: terms.spend_limit_usd, ..Terms::default() },
            Some(task) => {
                let team = callee.filter(|callee| callee.is_local()).map(|callee| self.project.team_of(callee));
                let asked_for: HashSet<String> =
                    agent.capabilities_using(id).into_iter().chain([id.to_owned()]).collect();
                let is_needed = |action: &String| match &team {
                    Some(team) => team
                        .iter()
                        .any(|member| member.declares(action) || member.settings.provides.contains_key(action)),
                    None => asked_for.contains(action),
                };
                let is_passed_on = |action: &&String| {
                    terms.allowed.as_ref().map_or_else(|| is_needed(action), |listed| listed.contains(action))
                };
                terms.allowed = Some(task.allowed.iter().filter(is_passed_on).cloned().collect());
            }
        }
        // The file states the most to pass on. Where the parent has less, the child inherits that instead.
        loop {
            let problems = match terms.resolve(Some(parent), DecimalMark::Point, now()) {
                Ok(grant) => return Ok(grant),
                Err(problems) => problems,
            };
            let mut fields = json!(terms);
            let is_inherited_now = |problem: &protocol::mandate::FieldProblem| {
                problem.widens && fields.as_object_mut().and_then(|fields| fields.shift_remove(problem.field)).is_some()
            };
            if !problems.iter().any(is_inherited_now) {
                let problems: Vec<String> = problems.iter().map(ToString::to_string).collect();
                return Err(Error::refused(format!(
                    "{} cannot pass its mandate on to {id}: {}",
                    agent.name,
                    problems.join("; ")
                )));
            }
            terms = serde_json::from_value(fields)?;
        }
    }
}
