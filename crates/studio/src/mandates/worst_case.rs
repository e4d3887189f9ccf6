//! The most that an agent could still do if its model were hijacked. It asks the real guard about every action in
//! reach, and starts no server.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use authority::{Action, ActionKind, Effect, Price, TrustedChain, Verdict, decide};
use protocol::mandate::Limits;
use protocol::{Timestamp, Usd};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::forest::{MandateView, Viewer};
use crate::project::Agent;
use crate::{Result, Studio, now};

/// Stands for the tools of a server that no file names.
const ANY_OTHER_TOOL: &str = "*";

#[derive(Clone, Debug, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum WorstCaseSubject {
    /// Under every live mandate that this project agent holds.
    Agent(String),
    Mandate(String),
}

#[derive(Clone, Debug, Default, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct WorstCase {
    /// The live, trusted mandates that were counted.
    pub mandates: Vec<MandateView>,
    /// A budget that two of them share counts once.
    pub can_spend_usd: Usd,
    pub until: Option<Timestamp>,
    pub reach: Vec<Reach>,
    pub risks: Vec<Risk>,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Reach {
    /// A tool, `agent:NAME`, a capability, or `SERVER/*` for any tool that no file names.
    pub action: String,
    /// The agent that would call it.
    pub by: String,
    /// Even at its cheapest, a person is asked first.
    pub asks_first: bool,
    pub effect: Effect,
    pub costs_money: bool,
    pub until: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, TS)]
pub struct Risk {
    pub kind: RiskKind,
    pub text: String,
}

/// The gravest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum RiskKind {
    AroundTheGuard,
    NotEnforced,
    NotCapped,
    Unlimited,
}

#[derive(Default)]
struct Survey {
    reach: Vec<Reach>,
    risks: BTreeSet<Risk>,
}

impl Studio {
    pub async fn worst_case(&self, subject: WorstCaseSubject) -> Result<WorstCase> {
        let directory = self.directory().await?;
        let chains = match subject {
            WorstCaseSubject::Mandate(reference) => vec![self.chain(&reference).await?],
            WorstCaseSubject::Agent(name) => match directory.identity_of(&*self.project.find_agent(&name)?) {
                None => Vec::new(),
                Some(identity) => {
                    let held = self.authority.mandates_held_by(&identity.party.did, now()).await?;
                    held.iter().map(|stored| stored.chain()).collect::<authority::Result<_>>()?
                }
            },
        };
        let (mut survey, mut paths) = (Survey::default(), Vec::new());
        for chain in chains {
            let Ok(chain) = self.trusted(chain).await else { continue };
            self.survey(&chain, &mut survey).await?;
            paths.push(
                Viewer { directory: &directory, now: now() }.links(&chain, &self.authority.mandates_in(&chain).await?),
            );
        }
        let mandates: Vec<MandateView> = paths.iter().filter_map(|path| path.last().cloned()).collect();
        Ok(WorstCase {
            can_spend_usd: most_spendable(&paths.iter().map(Vec::as_slice).collect::<Vec<_>>()),
            until: mandates.iter().map(|mandate| mandate.ends_at).max(),
            mandates,
            reach: survey.reach,
            risks: survey.risks.into_iter().collect(),
        })
    }

    pub(super) async fn ways_around_the_guard(&self, chain: &TrustedChain) -> Result<Vec<String>> {
        let mut survey = Survey::default();
        self.survey(chain, &mut survey).await?;
        Ok(survey.risks.into_iter().filter(|risk| risk.kind <= RiskKind::NotEnforced).map(|risk| risk.text).collect())
    }

    async fn survey(&self, chain: &TrustedChain, survey: &mut Survey) -> Result<()> {
        let (directory, leaf) = (self.directory().await?, chain.leaf());
        let (standings, until) = (
            self.authority.standings(chain).await?,
            chain.mandates().map(|link| link.ends_at()).min().unwrap_or(leaf.expires_at),
        );
        let holder = directory.party(&leaf.grantee).name;
        let Some(agent) = self.agent_holding(&leaf.grantee, &directory).filter(|agent| agent.is_local()) else {
            survey.risk(
                RiskKind::NotEnforced,
                format!("{holder} does not run in this project, so these limits are not enforced there by the Studio"),
            );
            for id in leaf.limits.task.iter().flat_map(|task| &task.allowed) {
                let action = hijacked(Action { id: id.clone(), ..Action::default() }, &leaf.limits, Usd::ZERO);
                survey.reached(&action, &holder, decide(chain, &standings, &action, now()).verdict, until);
            }
            return Ok(());
        };
        if leaf.limits.task.as_ref().is_none_or(|task| task.compute().llm_tokens.is_none()) {
            survey.risk(
                RiskKind::Unlimited,
                format!("no mandate limits the model tokens of {holder}; only each run's own budget does"),
            );
        }

        // A child that is not yet signed is judged by its parent's chain and by the limits that it would get.
        let (mut pending, mut visited) = (vec![(agent, chain.clone(), standings, leaf.clone())], HashSet::new());
        while let Some((agent, chain, standings, link)) = pending.pop() {
            let allowed = link.limits.task.as_ref().map(|task| task.allowed.clone());
            if !visited.insert((agent.name.clone(), chain.leaf().id.clone(), allowed)) {
                continue;
            }
            for id in self.candidates(&agent, &link.limits) {
                let judge = |price: Usd| {
                    let action =
                        self.supposed_action(&agent, &chain, &id, |action| hijacked(action, &link.limits, price));
                    let is_allowed =
                        link.limits.task.as_ref().is_none_or(|task| action.names().any(|name| task.allows(name)));
                    (
                        if is_allowed { decide(&chain, &standings, &action, now()).verdict } else { Verdict::Deny },
                        action,
                    )
                };
                // A model that names the price can also name none, which no budget or threshold stops.
                let (paid, free) = (judge(Usd::from_micros(1)), judge(Usd::ZERO));
                let (verdict, action) = if paid.0 == Verdict::Deny { free } else { (paid.0.min(free.0), paid.1) };
                if !survey.reached(&action, &agent.name, verdict, until.min(link.ends_at())) {
                    continue;
                }
                self.note_risks(&action, verdict, &link.limits, survey);
                let callee = id.strip_prefix("agent:").and_then(|callee| self.project.sub_agent(callee).ok().flatten());
                let Some(callee) = callee.filter(|callee| callee.is_local()) else { continue };
                let existing = match directory.identity_of(&callee) {
                    Some(identity) => self.live_child(&link.id, &identity.party.did, None).await,
                    None => Ok(None),
                };
                match existing {
                    Ok(Some(child)) => pending.push((
                        callee,
                        child.clone(),
                        self.authority.standings(&child).await?,
                        child.leaf().clone(),
                    )),
                    Ok(None) => pending.extend(self.child_grant(&agent, &link, &id, Some(&callee)).ok().map(|grant| {
                        let unsigned = protocol::mandate::Mandate {
                            id: String::new(),
                            limits: grant.limits,
                            expires_at: grant.expires_at,
                            ..link.clone()
                        };
                        (callee, chain.clone(), standings.clone(), unsigned)
                    })),
                    Err(_) => {}
                }
            }
        }
        Ok(())
    }

    /// Every id that `agent` could call and that a mandate with these limits might allow.
    fn candidates(&self, agent: &Arc<Agent>, limits: &Limits) -> BTreeSet<String> {
        let mut ids: BTreeSet<String> = agent.settings.provides.values().flatten().cloned().collect();
        ids.extend(agent.sub_agents().map(|callee| format!("agent:{callee}")));
        match &limits.task {
            Some(task) => ids.extend(task.allowed.iter().cloned()),
            None => {
                ids.extend(self.project.tool_rules().good.keys().cloned());
                ids.extend(agent.servers().map(|server| format!("{server}/{ANY_OTHER_TOOL}")));
            }
        }
        ids.retain(|id| agent.declares(id));
        ids
    }

    fn note_risks(&self, action: &Action, verdict: Verdict, limits: &Limits, survey: &mut Survey) {
        let id = &action.id;
        if action.kind == ActionKind::Entrust {
            survey.risk(
                RiskKind::NotEnforced,
                format!("{id} runs elsewhere: its mandate is not enforced there unless it checks it"),
            );
        }
        if self.can_get_around_guard(id) {
            let text = format!(
                "{id} runs on this machine and is not marked read-only or contained: if it runs commands or writes files, it can get around the guard"
            );
            survey.risk(RiskKind::AroundTheGuard, text);
        }
        if action.price == Price::Unmarked {
            survey
                .risk(RiskKind::NotCapped, format!("{id} is not marked in tools.json, so what it costs is not capped"));
        }
        let action_limits = limits.task.as_ref().and_then(|task| task.constraints.action_limits.as_ref());
        let is_counted = action_limits.is_some_and(|limits| action.names().any(|name| limits.contains_key(name)));
        if action.kind == ActionKind::Call
            && action.effect != Effect::ReadOnly
            && action.price == Price::Free
            && verdict == Verdict::Allow
            && !is_counted
        {
            survey.risk(
                RiskKind::Unlimited,
                format!("{id} changes things, and can be called any number of times unasked"),
            );
        }
    }
}

impl Survey {
    fn risk(&mut self, kind: RiskKind, text: String) {
        self.risks.insert(Risk { kind, text });
    }

    /// Notes the action unless it is denied, and says which.
    fn reached(&mut self, action: &Action, by: &str, verdict: Verdict, until: Timestamp) -> bool {
        let asks_first = verdict == Verdict::Ask;
        match self.reach.iter_mut().find(|known| known.action == action.id && known.by == by) {
            _ if verdict == Verdict::Deny => return false,
            Some(known) => (known.asks_first, known.until) = (known.asks_first && asks_first, known.until.max(until)),
            None => self.reach.push(Reach {
                action: action.id.clone(),
                by: by.to_owned(),
                asks_first,
                effect: action.effect,
                costs_money: action.amount().is_some(),
                until,
            }),
        }
        true
    }
}

/// The action as a hijacked model would send it: at `price` if it names one, and meeting whatever the mandate pins.
fn hijacked(mut action: Action, limits: &Limits, price: Usd) -> Action {
    if matches!(action.price, Price::Unreadable(_)) {
        action.price = Price::Amount(price);
    }
    action.arguments = serde_json::json!(limits.invariants().and_then(|invariants| invariants.parameters.as_ref()));
    if let Some(task) = &limits.task {
        (action.room_id, action.on_behalf_of) =
            (task.constraints.room_id.clone(), task.constraints.on_behalf_of.clone());
    }
    action
}

/// The most that can be spent through the leaves of `paths`, each of which runs from a root down.
fn most_spendable(paths: &[&[MandateView]]) -> Usd {
    let mut by_head: HashMap<&str, (&MandateView, Vec<&[MandateView]>)> = HashMap::new();
    for (head, rest) in paths.iter().filter_map(|path| path.split_first()) {
        by_head.entry(&head.id).or_insert((head, Vec::new())).1.push(rest);
    }
    let through = |(head, rests): (&MandateView, Vec<&[MandateView]>)| match rests.iter().any(|rest| rest.is_empty()) {
        _ if head.currency != "USD" => Usd::ZERO,
        true => head.remaining_usd,
        false => head.remaining_usd.min(most_spendable(&rests)),
    };
    by_head.into_values().map(through).fold(Usd::ZERO, |total, amount| total + amount)
}
