//! The narrowest mandate that would have allowed some runs.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use protocol::Usd;
use protocol::mandate::{Terms, Typed};
use serde::Serialize;
use ts_rs::TS;

use super::recorded::Recorded;
use crate::mandates::MandateDraft;
use crate::{Error, Result, Studio};

/// Nobody could issue a mandate and use it in much less.
const SHORTEST_LIFETIME_MINUTES: u64 = 5;

#[derive(Clone, Debug, Serialize, TS)]
#[ts(rename = "MandateProposal")]
pub struct Proposal {
    /// The agent that the runs were sent to.
    pub to: String,
    pub terms: Terms,
    pub sentence: String,
}

#[derive(Default)]
struct Needs {
    calls: BTreeMap<String, u64>,
    /// Capabilities that were sent to remote agents, whose calls we do not see.
    entrusted: BTreeSet<String>,
    gated: BTreeSet<String>,
    total: Usd,
    largest_payment: Usd,
    depth: usize,
    /// `None` once a run's usage is not known.
    tokens: Option<u64>,
    time: Duration,
}

impl Studio {
    /// Enough for all of `run_ids` together, and for nothing that the guard denied in them.
    pub async fn least_privilege(&self, run_ids: &[String]) -> Result<Proposal> {
        let (mut needs, mut agents) = (Needs { tokens: Some(0), ..Needs::default() }, BTreeSet::new());
        for id in run_ids.iter().collect::<BTreeSet<_>>() {
            let run = self.run_detail(id).await?;
            needs.add(&Recorded::read(&run)?);
            let summary = run.summary;
            needs.tokens = needs.tokens.zip(summary.usage).map(|(tokens, usage)| tokens + usage.total());
            needs.time += summary.ended_at.unwrap_or(summary.started_at).since(summary.started_at);
            agents.insert(summary.agent);
        }
        let (Some(to), true) = (agents.pop_first(), agents.is_empty()) else {
            return Err(Error::bad_input("choose one or more runs, all of the same agent: a mandate has one holder"));
        };
        let terms = needs.terms();
        let preview = self
            .preview_mandate(MandateDraft { to: to.clone(), terms: terms.clone(), ..MandateDraft::default() })
            .await?;
        let sentence = preview.sentence.ok_or_else(|| {
            Error::refused(format!("no mandate can be proposed for {to}, which is not an agent of this project"))
        })?;
        Ok(Proposal { to, terms, sentence })
    }
}

impl Needs {
    fn add(&mut self, run: &Recorded) {
        for step in run.steps() {
            match (step.kind.as_str(), step.decision.as_str()) {
                ("guard", "allow") => {
                    let amount = step.amount_usd.unwrap_or_default();
                    self.total = self.total + amount;
                    if !step.action.is_empty() {
                        *self.calls.entry(step.action.clone()).or_default() += 1;
                        self.largest_payment = self.largest_payment.max(amount);
                    }
                }
                ("guard", "ask") if step.field.as_deref() == Some("humanGates") => {
                    self.gated.insert(step.action.clone());
                }
                ("delegation", _) => {
                    self.depth =
                        self.depth.max(run.lineage(step.span).filter(|step| step.kind == "delegation").count());
                    let sent = step.mandate["allowed"].as_array().into_iter().flatten().filter(|_| !step.enforced);
                    self.entrusted.extend(sent.filter_map(|action| Some(action.as_str()?.to_owned())));
                }
                _ => {}
            }
        }
    }

    fn terms(self) -> Terms {
        let count = |count: u64| Typed::Number(count.into());
        let amount = |amount: Usd| {
            serde_json::json!(amount).as_number().cloned().filter(|_| amount > Usd::ZERO).map(Typed::Number)
        };
        let minutes = (self.time.as_secs() * 2).div_ceil(60).max(SHORTEST_LIFETIME_MINUTES);
        let gated: Vec<String> = self.gated.into_iter().filter(|action| self.calls.contains_key(action)).collect();
        Terms {
            ttl: Some(format!("{minutes}m")),
            spend_limit_usd: amount(self.total),
            max_amount: amount(self.largest_payment)
                .filter(|_| self.largest_payment < self.total && self.entrusted.is_empty()),
            allowed: Some(
                self.calls.keys().cloned().chain(self.entrusted).collect::<BTreeSet<_>>().into_iter().collect(),
            ),
            human_gates: (!gated.is_empty()).then_some(gated),
            action_limits: (!self.calls.is_empty())
                .then(|| self.calls.into_iter().map(|(action, times)| (action, count(times))).collect()),
            llm_tokens: self.tokens.filter(|tokens| *tokens > 0).map(count),
            max_delegation_depth: Some(count(self.depth as u64)),
            ..Terms::default()
        }
    }
}
