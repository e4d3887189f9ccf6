//! One case in one column, from its mandate to its result.

mod saga;

use std::sync::Arc;
use std::time::Instant;

use protocol::Usd;
use protocol::envelope::HistoryTurn;
use serde_json::{Map, Value};
use studio::mandates::{MandateDraft, TemplateFile};
use studio::project::suggestion;
use studio::runtime::{Overrides, RunRequest};
use studio::sagas::SagaDetail;
use studio::trial::{Outline, Throwaway};
use studio::{Error, Result, Studio};
use tokio::sync::OnceCell;
use tokio_util::sync::CancellationToken;

use super::evidence::Evidence;
use super::harness::{CaseHarness, Lookups};
use super::recording::Tape;
use super::verdicts::Referee;
use crate::checking::{DEFAULT_MANDATE, check_agent, check_arguments, runs_elsewhere};
use crate::format::{Assertion, NameOr};
use crate::plan::Cell;
use crate::results::{AssertionResult, CaseResult, Change, LONGEST_TEXT, shortened};
use crate::suite::{Case, Column, Suite};
use crate::{TestRequest, Traffic};

/// What all the cases of one run share.
pub struct Shared {
    host: Studio,
    outline: Outline,
    request: TestRequest,
    lookups: Arc<Lookups>,
    /// For cases on the default mandate, and for those with their own. Finding the default one reads all that its
    /// holder has, which on one ledger would grow with every case.
    ledgers: [OnceCell<Throwaway>; 2],
    pub stop: CancellationToken,
}

impl Shared {
    pub fn new(host: &Studio, request: TestRequest, stop: CancellationToken) -> Self {
        Self {
            host: host.clone(),
            outline: host.outline(),
            request,
            lookups: Arc::default(),
            ledgers: Default::default(),
            stop,
        }
    }

    pub async fn close(self) {
        for ledger in self.ledgers.into_iter().filter_map(OnceCell::into_inner) {
            ledger.close().await;
        }
    }
}

#[derive(Clone)]
pub struct Job {
    pub position: u32,
    pub suite: Arc<Suite>,
    pub column: Arc<Column>,
    pub cell: Cell,
}

struct Attempt<'a> {
    job: &'a Job,
    shared: &'a Shared,
    harness: Arc<CaseHarness>,
    /// `None` for the default mandate.
    mandate: Option<TemplateFile>,
    /// On trial under `harness`.
    studio: Studio,
    evidence: Evidence,
    assertions: Vec<AssertionResult>,
    saga: Option<SagaDetail>,
    /// The run that is under way.
    run_id: Option<String>,
}

impl Job {
    pub fn case(&self) -> &Case {
        &self.suite.cases[self.cell.case]
    }

    /// `None` for the default mandate.
    fn mandate(&self, studio: &Studio) -> Result<Option<TemplateFile>> {
        match self.case().entry.mandate.as_ref().or(self.suite.file.mandate.as_ref()) {
            Some(NameOr::Name(name)) if name != DEFAULT_MANDATE => studio.mandate_template(name).map(Some),
            Some(NameOr::Given(terms)) => Ok(Some(TemplateFile { to: None, terms: (**terms).clone() })),
            _ => Ok(None),
        }
    }

    /// The result and its trace, or `None` if it was stopped.
    pub async fn run(self, shared: &Shared) -> Option<(CaseResult, String)> {
        let (attempts, mut passes, mut shown) = (shared.request.repeat.unwrap_or(1), 0, None::<(CaseResult, String)>);
        for number in 0..attempts {
            let traffic = shared.request.traffic.filter(|traffic| *traffic != Traffic::Record || number == 0);
            let attempt = self.attempt(shared, traffic.unwrap_or_default()).await.unwrap_or_else(|error| {
                (CaseResult { error: Some(error.message), ..CaseResult::default() }, r#"{"runs":[]}"#.to_owned())
            });
            if shared.stop.is_cancelled() {
                return None;
            }
            passes += u32::from(attempt.0.passed);
            shown = shown.filter(|(earlier, _)| !earlier.passed).or(Some(attempt));
        }
        let (result, trace) = shown?;
        let change = self.cell.passed_before.filter(|before| *before != result.passed);
        let result = CaseResult {
            position: self.position,
            suite: self.suite.name.clone(),
            name: self.case().name.clone(),
            column: self.column.label.clone(),
            change: change.map(|passed| if passed { Change::Regressed } else { Change::Fixed }),
            attempts,
            passes,
            ..result
        };
        Some((result, trace))
    }

    async fn attempt(&self, shared: &Shared, traffic: Traffic) -> Result<(CaseResult, String)> {
        let tape = Tape::open(self, traffic)?;
        let is_live = shared.request.live == Some(true);
        let mandate = self.mandate(&shared.host)?;
        let terms = mandate.as_ref().map(|mandate| mandate.terms.clone());
        let harness = Arc::new(CaseHarness::new(self.clone(), terms, shared.lookups.clone(), tape, is_live));
        let own_ledger = if self.suite.file.saga.is_some() { Some(shared.host.throwaway().await?) } else { None };
        let ledger = match &own_ledger {
            Some(ledger) => ledger,
            None => shared.ledgers[usize::from(mandate.is_some())].get_or_try_init(|| shared.host.throwaway()).await?,
        };
        let (studio, (evidence, assertions, saga, run_id)) = (ledger.under(harness.clone()), Default::default());
        let mut attempt = Attempt { job: self, shared, harness, mandate, studio, evidence, assertions, saga, run_id };

        let timed = tokio::time::timeout(self.suite.timeout, Box::pin(attempt.perform()));
        let late = || {
            format!("it took over {}; the suite's timeout allows more", humantime::format_duration(self.suite.timeout))
        };
        let error = match shared.stop.run_until_cancelled(timed).await {
            Some(Ok(performed)) => performed.err().map(|error| error.message),
            _ => Some(late()),
        };
        let Attempt { harness, studio, evidence, mut assertions, saga, run_id, .. } = attempt;
        run_id.inspect(|id| studio.stop_run(id));
        let mut error = harness.fault().or(error);
        // A case that could not be judged leaves its last good recording alone.
        if error.is_none() {
            error = harness.tape.save(|text| ledger.without_secrets(text)).err().map(|error| error.message);
        }
        let masked = |text| ledger.without_secrets(text);
        for assertion in &mut assertions {
            assertion.actual = shortened(&masked(std::mem::take(&mut assertion.actual)), LONGEST_TEXT);
        }
        let result = CaseResult {
            passed: error.is_none() && assertions.iter().all(|assertion| assertion.passed),
            error: error.map(|error| shortened(&masked(error), 2 * LONGEST_TEXT)),
            assertions,
            reply: shortened(&masked(evidence.reply), LONGEST_TEXT),
            duration_ms: super::millis(evidence.latency),
            spent_usd: evidence.spent,
            tokens: evidence.tokens,
            ..CaseResult::default()
        };
        let trace = harness.trace(saga.as_ref()).map(masked);
        if let Some(ledger) = own_ledger {
            ledger.close().await;
        }
        Ok((result, trace?))
    }
}

impl Attempt<'_> {
    async fn perform(&mut self) -> Result<()> {
        let (suite, case) = (&self.job.suite, &self.job.case().entry);
        self.confirm_tools_exist().await?;
        let mut is_excused = match &suite.file.saga {
            Some(saga) => Box::pin(self.run_saga(saga)).await.map(|()| false)?,
            None => self.converse().await?,
        };
        for assertion in case.expect.iter().chain(&suite.file.expect) {
            is_excused |= matches!(assertion, Assertion::Error(_) | Assertion::State(_));
            let verdict = self.referee(&self.evidence).rule_on(assertion, None).await;
            self.assertions.push(verdict);
        }
        self.assertions.shrink_to_fit();
        match self.evidence.error.as_ref().filter(|_| !is_excused) {
            Some(error) => Err(Error::failed(format!("it failed: {error}"))),
            None => Ok(()),
        }
    }

    fn referee<'a>(&'a self, evidence: &'a Evidence) -> Referee<'a> {
        let is_void = self.harness.fault().is_some();
        Referee { studio: &self.studio, judge: self.job.suite.file.judge.as_ref(), evidence, is_void }
    }

    fn is_remote(&self) -> bool {
        self.job.column.agent.as_ref().is_some_and(|agent| runs_elsewhere(&self.shared.outline, agent))
    }

    /// A misspelt tool or argument is never called, so `notCalled` would pass. `tools.json` may share the slip.
    async fn confirm_tools_exist(&self) -> Result<()> {
        if self.is_remote() {
            return Ok(());
        }
        let suite = &self.job.suite;
        for id in &suite.unlisted_tools {
            self.confirm_tool(id, None).await?;
        }
        for assertion in self.job.case().entry.assertions().chain(&suite.file.expect).collect::<Vec<_>>() {
            if let Some(call) = assertion.call_it_can_lack() {
                self.confirm_tool(&call.tool, call.with.as_ref()).await?;
            }
        }
        Ok(())
    }

    async fn confirm_tool(&self, id: &str, arguments: Option<&Map<String, Value>>) -> Result<()> {
        if let Some(agent) = id.strip_prefix("agent:") {
            return check_agent(&self.shared.outline, agent).map_err(Error::bad_input);
        }
        let (server, name) =
            id.split_once('/').ok_or_else(|| Error::bad_input(format!("{id:?} is not SERVER/TOOL or agent:NAME")))?;
        let tools = self.studio.list_tools(server).await?;
        let Some(tool) = tools.iter().find(|tool| tool.name == name) else {
            let hint = suggestion(name, tools.iter().map(|tool| tool.name.as_str()));
            return Err(Error::bad_input(format!("the suite names {id}, but {server} has no such tool{hint}")));
        };
        arguments
            .map_or(Ok(()), |arguments| check_arguments(id, arguments, &tool.input_schema))
            .map_err(Error::bad_input)
    }

    /// Says whether the last turn was expected to fail.
    async fn converse(&mut self) -> Result<bool> {
        let (case, column) = (&self.job.case().entry, &self.job.column);
        let mut request = RunRequest {
            agent: column.agent.clone().unwrap_or_default(),
            session_id: Some(uuid::Uuid::new_v4().to_string()),
            context: case.context.as_deref().cloned(),
            bearer: self.shared.request.bearer.clone(),
            overrides: column.model.as_ref().map(|model| Overrides {
                provider: Some(model.provider_name().to_owned()),
                model: Some(model.model.clone()),
                system_prompt: None,
            }),
            ..RunRequest::default()
        };
        if let Some(TemplateFile { terms, .. }) = self.mandate.take() {
            let to = self.studio.grantee_for(&request).await?.to_string();
            request.mandate =
                Some(self.studio.issue_mandate(MandateDraft { to, terms, ..MandateDraft::default() }).await?.chain);
        }
        let mut is_excused = false;
        for (number, turn) in (1..).zip(&case.turns) {
            if let Some(error) = self.evidence.error.as_ref().filter(|_| !is_excused) {
                return Err(Error::failed(format!("turn {} failed: {error}", number - 1)));
            }
            let run = self.studio.start_run(RunRequest { message: turn.say.0.clone(), ..request.clone() }).await?;
            let started = Instant::now();
            self.run_id = Some(run.summary.id.clone());
            let summary = run.ended().await?;
            let (seen, is_remote) = (self.harness.take_evidence(), self.is_remote());
            let evidence = Evidence {
                calls_are_unknown: is_remote && seen.calls.is_empty() && self.evidence.calls.is_empty(),
                spend_is_unknown: is_remote && summary.spent_usd == Usd::ZERO,
                message: summary.message,
                reply: summary.reply,
                error: summary.error.map(|error| error.message),
                spent: summary.spent_usd,
                tokens: summary.usage.map(|usage| usage.total()),
                latency: started.elapsed(),
                ..seen
            };
            for assertion in &turn.expect {
                let verdict = self.referee(&evidence).rule_on(assertion, Some(number)).await;
                self.assertions.push(verdict);
            }
            if evidence.error.is_none() && number < case.turns.len() {
                let said = [("user", &evidence.message), ("assistant", &evidence.reply)];
                self.harness
                    .remember(said.map(|(role, text)| HistoryTurn { role: role.to_owned(), content: text.clone() }));
            }
            is_excused = turn.expect.iter().any(|assertion| matches!(assertion, Assertion::Error(_)));
            self.evidence.add(evidence);
        }
        Ok(is_excused)
    }
}
