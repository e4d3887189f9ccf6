//! One run in progress: its trace, its totals, and the way to stop it.

use std::fmt::Write;
use std::sync::Arc;
use std::time::Instant;

use agents::model::TokenUsage;
use authority::{TrustedChain, Verdict};
use parking_lot::Mutex;
use protocol::envelope::Envelope;
use protocol::{Did, Usd};
use tokio::sync::mpsc::UnboundedSender;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use transport::StreamEvent;

use super::fork::{Effects, Replay};
use super::records::Record;
use super::trace::{Finish, RunKind, RunMandate, RunStatus, RunSummary, Step, TraceEvent};
use super::{ApprovalMode, ForkPoint, Overrides};
use crate::identity::Directory;
use crate::trial::Observed;
use crate::{Error, Notice, Result, Studio, now};

/// Of one run's text, this much is indexed for search.
const MOST_SEARCHABLE_BYTES: usize = 256 * 1024;

pub(crate) struct Run {
    pub studio: Studio,
    pub id: String,
    pub caller: Option<Did>,
    pub effects: Effects,
    pub began: Instant,
    /// As it was when the run began.
    pub directory: Arc<Directory>,
    pub approvals: ApprovalMode,
    /// The most tokens that all its agents may use together.
    pub token_budget: u64,
    pub stop: CancellationToken,
    /// Sub-agents still at work, which the run waits for so that their holds are settled and traced.
    pub callees: TaskTracker,
    /// The stream of a served agent's caller.
    listener: Option<UnboundedSender<StreamEvent>>,
    progress: Mutex<Progress>,
    record: Arc<Record>,
}

struct Progress {
    events: u32,
    tokens: u64,
    words: String,
    summary: RunSummary,
}

pub(crate) struct RunSetup<'a> {
    pub kind: RunKind,
    pub agent: String,
    pub envelope: &'a Envelope,
    pub chain: &'a protocol::mandate::Chain,
    pub directory: Arc<Directory>,
    pub inbound: bool,
    pub approvals: ApprovalMode,
    pub token_budget: u64,
    pub stop: CancellationToken,
    pub listener: Option<UnboundedSender<StreamEvent>>,
    pub overrides: Option<Overrides>,
    pub fork: Option<(ForkPoint, Effects)>,
}

/// A place in a run's trace, and what stops the work being done there.
#[derive(Clone)]
pub(crate) struct Scope {
    pub run: Arc<Run>,
    pub span: Option<u32>,
    pub stop: CancellationToken,
    /// In a fork: how the next agent to start here begins its turn.
    pub replay: Option<Arc<Mutex<Replay>>>,
}

/// How a turn ended early, with what had been said by then.
pub(crate) struct Unfinished {
    pub error: Error,
    pub partial: String,
}

pub(crate) type TurnResult = std::result::Result<String, Unfinished>;

impl From<Error> for Unfinished {
    fn from(error: Error) -> Self {
        Self { error, partial: String::new() }
    }
}

impl From<&TurnResult> for Finish {
    fn from(result: &TurnResult) -> Self {
        match result {
            Ok(answer) => Self::with(answer),
            Err(Unfinished { error, partial }) => Self { output: partial.clone(), ..Self::failed(error) },
        }
    }
}

pub(crate) fn stopped() -> Error {
    Error::refused("the run was stopped")
}

impl Run {
    pub fn begin(studio: &Studio, setup: RunSetup) -> Result<Scope> {
        let owner = studio.lifeline()?.name.clone();
        let (forked_from, effects) = setup.fork.unzip();
        let summary = RunSummary {
            id: uuid::Uuid::now_v7().to_string(),
            kind: setup.kind,
            agent: setup.agent,
            caller: setup.envelope.from.as_ref().map(|caller| setup.directory.party(caller)),
            inbound: setup.inbound,
            session_id: setup.envelope.session_id.clone(),
            mandate_id: setup.chain.leaf().id.clone(),
            status: RunStatus::Running,
            message: setup.envelope.message.clone(),
            reply: String::new(),
            error: None,
            started_at: now(),
            ended_at: None,
            usage: Some(TokenUsage { input_tokens: 0, output_tokens: 0 }),
            cost_usd: Some(Usd::ZERO),
            spent_usd: Usd::ZERO,
            denied: 0,
            forked_from,
            overrides: setup.overrides,
        };
        let run = Arc::new(Self {
            studio: studio.clone(),
            id: summary.id.clone(),
            caller: setup.envelope.from.clone(),
            effects: effects.unwrap_or_default(),
            began: Instant::now(),
            directory: setup.directory,
            approvals: setup.approvals,
            token_budget: setup.token_budget,
            stop: setup.stop,
            callees: TaskTracker::new(),
            listener: setup.listener,
            record: Record::new(studio, &summary.id),
            progress: Mutex::new(Progress { events: 0, tokens: 0, words: String::new(), summary }),
        });
        studio.runtime.live.lock().insert(run.id.clone(), (run.stop.clone(), studio.runtime.unfinished.token()));
        run.publish(Some(owner));
        Ok(Scope { stop: run.stop.clone(), run, span: None, replay: None })
    }

    pub async fn end(&self, result: TurnResult) -> RunSummary {
        self.callees.close();
        self.callees.wait().await;
        {
            let summary = &mut self.progress.lock().summary;
            summary.ended_at = Some(now());
            (summary.status, summary.reply, summary.error) = match result {
                Ok(answer) => (RunStatus::Done, answer, None),
                Err(Unfinished { partial, .. }) if self.stop.is_cancelled() => {
                    (RunStatus::Stopped, partial, Some(stopped()))
                }
                Err(Unfinished { error, partial }) => (RunStatus::Failed, partial, Some(error)),
            };
        }
        self.publish(None);
        let (summary, mut words) = (self.summary(), std::mem::take(&mut self.progress.lock().words));
        if self.studio.trial.is_none() {
            let _ = write!(words, " {} {:?} {}", summary.agent, summary.status, summary.message);
            self.record.set_words(words);
        }
        self.studio.runtime.live.lock().remove(&self.id);
        summary
    }

    pub fn summary(&self) -> RunSummary {
        self.progress.lock().summary.clone()
    }

    pub fn tokens_left(&self) -> u64 {
        self.token_budget.saturating_sub(self.progress.lock().tokens)
    }

    /// `charged` is what counts against budgets; it is an estimate where `usage` is not known.
    pub fn add_usage(&self, usage: Option<TokenUsage>, charged: u64, cost: Option<Usd>) {
        let progress = &mut *self.progress.lock();
        let summary = &mut progress.summary;
        progress.tokens = progress.tokens.saturating_add(charged);
        summary.cost_usd = summary.cost_usd.zip(cost).map(|(total, cost)| total + cost);
        summary.usage = summary.usage.zip(usage).map(|(total, usage)| TokenUsage {
            input_tokens: total.input_tokens.saturating_add(usage.input_tokens),
            output_tokens: total.output_tokens.saturating_add(usage.output_tokens),
        });
    }

    /// For money that belongs to no step of the run, so that no step's ending counts it.
    pub fn add_spent(&self, spent: Usd) {
        let summary = &mut self.progress.lock().summary;
        summary.spent_usd = summary.spent_usd + spent;
    }

    pub fn say(&self, span: u32, delta: &str) {
        self.studio.notices.send(|| Notice::Text { run_id: self.id.clone(), span, delta: delta.to_owned() });
        self.tell_caller(|| StreamEvent::Token { delta: delta.to_owned() });
    }

    pub fn tell_caller(&self, event: impl FnOnce() -> StreamEvent) {
        if let Some(listener) = &self.listener {
            let _ = listener.send(event());
        }
    }

    pub fn describe(&self, chain: &protocol::mandate::Chain) -> RunMandate {
        let leaf = chain.leaf();
        RunMandate {
            id: leaf.id.clone(),
            grantor: self.directory.party(&leaf.grantor),
            grantee: self.directory.party(&leaf.grantee),
            cap_usd: leaf.limits.spending.as_ref().map(|_| leaf.limits.cap()),
            allowed: leaf.limits.task.as_ref().map(|task| task.allowed.clone()),
        }
    }

    fn publish(&self, owner: Option<String>) {
        let (studio, summary) = (&self.studio, Arc::new(self.summary()));
        if let Some(trial) = &studio.trial {
            return trial.harness.observe(Observed::Run(&summary));
        }
        self.record.set_summary(summary.clone(), owner);
        studio.notices.send(|| Notice::Run { run: summary });
    }

    /// Returns the event's `seq`.
    fn record(&self, span: Option<u32>, parent: Option<u32>, step: Step) -> u32 {
        // Held while the event is sent on, so that events leave in the order of their numbers.
        let mut progress = self.progress.lock();
        match &step {
            Step::Guard { answer, .. } if answer.decision == Verdict::Deny => progress.summary.denied += 1,
            Step::Finished(finish) => {
                progress.summary.spent_usd = progress.summary.spent_usd + finish.spent_usd.unwrap_or_default()
            }
            _ => {}
        }
        for text in step.words().into_iter().filter(|text| !text.is_empty()) {
            let room = MOST_SEARCHABLE_BYTES.saturating_sub(progress.words.len());
            progress.words.extend([&text[..text.floor_char_boundary(room)], if room > 0 { " " } else { "" }]);
        }
        let seq = progress.events;
        progress.events += 1;
        let event = TraceEvent { seq, at: now(), span: span.unwrap_or(seq), parent, step };
        if let Some(trial) = &self.studio.trial {
            trial.harness.observe(Observed::Event { run_id: &self.id, event: &Arc::new(event) });
            return seq;
        }
        self.record.add_event(&event);
        self.studio.notices.send(|| Notice::Trace { run_id: self.id.clone(), event: Arc::new(event) });
        seq
    }
}

impl Scope {
    pub fn studio(&self) -> &Studio {
        &self.run.studio
    }

    /// Records a step, and returns the scope inside it.
    pub fn open(&self, step: Step) -> Self {
        Self { span: Some(self.run.record(None, self.span, step)), ..self.clone() }
    }

    pub fn finish(&self, finish: Finish) {
        self.run.record(self.span, None, Step::Finished(Box::new(finish)));
    }

    /// Does `work`, stopping it if a link of `chain` is revoked meanwhile, by this process or another.
    pub async fn unless_revoked<T, F: Future<Output = T>>(
        &self,
        chain: &TrustedChain,
        work: impl FnOnce(Self) -> F,
    ) -> (T, Option<Error>) {
        const CHECK_INTERVAL: std::time::Duration = std::time::Duration::from_millis(200);
        let inner = Self { stop: self.stop.child_token(), ..self.clone() };
        let stop = inner.stop.clone();
        let revoked = async {
            loop {
                tokio::time::sleep(CHECK_INTERVAL).await;
                let standings = self.studio().authority.standings(chain).await.unwrap_or_default();
                if let Some(index) = standings.iter().position(|standing| standing.revoked) {
                    return Error::refused(format!(
                        "the run was stopped because link {} of its mandate was revoked",
                        index + 1
                    ));
                }
            }
        };
        let mut work = std::pin::pin!(work(inner));
        tokio::select! {
            done = &mut work => (done, None),
            error = revoked => {
                stop.cancel();
                // It still settles its holds.
                (work.await, Some(error))
            }
        }
    }
}
