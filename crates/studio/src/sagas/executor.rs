//! Carries out the state machine's commands, on the real ledger, providers and tools.

use std::sync::Arc;
use std::time::Duration;

use authority::{Outcome, TrustedChain};
use orchestration::saga::{
    Command, Effect, Entry, Failure, FailureKind, Plan, Report, Saga, Step, Target, Work, World,
};
use protocol::Timestamp;
use protocol::mandate::{Chain, Signer};
use serde_json::Value;
use tokio_util::task::task_tracker::TaskTrackerToken;

use super::InjectedFault;
use super::providers::Providers;
use super::start::Setup;
use crate::{Code, Error, Result, Studio, Topic, now};

pub(super) const STOPPED: &str = "a person stopped it";
const LINGER: Duration = Duration::from_millis(50);
const INJECTED_HANG: Duration = Duration::from_secs(3);

/// What the sagas of one setup share.
pub(super) struct Context {
    /// On the saga's own project.
    pub studio: Studio,
    pub digest: String,
    pub setup: Setup,
    /// Either may have been lost since the saga started. An undo needs no chain.
    pub chain: Result<TrustedChain>,
    pub signer: Result<Signer>,
    /// The version of the directory that `chain` was verified against.
    pub directory_version: i64,
    /// A link was issued elsewhere, so it can be revoked with no change here.
    pub has_foreign_link: bool,
    pub providers: Providers,
}

pub(super) struct Executor {
    pub context: Arc<Context>,
    pub id: String,
    pub owner: String,
    _driver: TaskTrackerToken,
}

/// Why a command did not succeed.
pub(super) enum Setback {
    /// The saga deals with it.
    Step(Failure),
    /// This process cannot go on, and the saga is left for later.
    Studio(Error),
}

pub(super) type Attempt<T> = std::result::Result<T, Setback>;

impl From<Failure> for Setback {
    fn from(failure: Failure) -> Self {
        Self::Step(failure)
    }
}

impl From<Error> for Setback {
    fn from(error: Error) -> Self {
        match error.code {
            Code::Refused | Code::BadInput | Code::Untrusted => Self::Step(FailureKind::Denied.because(error)),
            _ => Self::Studio(error),
        }
    }
}

impl From<authority::Error> for Setback {
    fn from(error: authority::Error) -> Self {
        Error::from(error).into()
    }
}

impl Context {
    /// Fails where waiting could help, as with a locked vault. A refusal is kept, for the step that runs into it.
    pub async fn new(studio: Studio, digest: String, setup: Setup) -> Result<Arc<Self>> {
        fn unless_passing<T>(result: Result<T>) -> Result<Result<T>> {
            match result {
                Err(error) if error.code != Code::Refused => Err(error),
                result => Ok(result),
            }
        }
        // Read first, so that a change while the chain is verified shows as a later version.
        let directory = studio.directory().await?;
        let signer = unless_passing(studio.signer(&setup.holder).await)?;
        let chain = unless_passing(studio.trusted(Chain::parse(&setup.chain)?).await)?;
        let (directory_version, providers) = (directory.version, Providers::default());
        let has_foreign_link = chain.as_ref().is_ok_and(|chain| !directory.foreign_links(chain).is_empty());
        Ok(Arc::new(Self { studio, digest, setup, chain, signer, directory_version, has_foreign_link, providers }))
    }
}

impl Executor {
    pub fn new(context: Arc<Context>, id: String) -> Result<Self> {
        let (owner, _driver) = (context.studio.lifeline()?.name.clone(), context.studio.sagas.drivers.token());
        Ok(Self { context, id, owner, _driver })
    }

    pub fn plan(&self) -> &Arc<Plan> {
        &self.context.setup.plan
    }

    pub fn step(&self, command: &Command) -> &Step {
        &self.plan().steps[command.step]
    }

    pub fn payment_id(&self, command: &Command) -> String {
        command.record.payment_id(&self.id, command.step)
    }

    async fn attempt(&self, command: &Command) -> Attempt<Report> {
        let (studio, record) = (&self.context.studio, &command.record);
        if !command.delay.is_zero() {
            tokio::time::sleep(command.delay).await;
        }
        let changed = match command.work {
            Work::Quote => return self.quote(command).await,
            Work::Hold => return self.hold(command).await,
            Work::Reserve => return self.reserve(command).await,
            Work::Commit => return self.commit(command).await,
            Work::Undo => return self.undo(command).await,
            Work::Ask => studio.authority.ask(&self.question(command.step, record, &command.params)?).await,
            Work::Withdraw => studio.authority.withdraw(&record.question_id(&self.id, command.step)).await,
            Work::Spend => studio.authority.capture(&self.payment_id(command), record.cost(), now()).await,
            Work::GiveBack => studio.authority.give_back(&self.payment_id(command), now()).await,
        };
        // None of these may be skipped, so any error leaves the saga to be resumed.
        changed.map_err(|error| Setback::Studio(error.into()))?;
        let is_question = matches!(command.work, Work::Ask | Work::Withdraw);
        studio.notices.changed(if is_question { Topic::Approvals } else { Topic::Mandates });
        Ok(Report::Done)
    }

    async fn commit(&self, command: &Command) -> Attempt<Report> {
        self.check_may_commit().await?;
        if command.record.has_lapsed(now()) {
            return Err(FailureKind::Lapsed.because("its hold lapsed").into());
        }
        let step = self.step(command);
        let fault = self.context.setup.faults.get(&step.name);
        if fault == Some(&InjectedFault::Fail) {
            return Err(FailureKind::Denied.because("it was made to fail").into());
        }
        let report = match &step.target {
            Target::Agent { .. } => self.send_commit(command).await,
            Target::Tool { call, .. } => {
                self.call_tool(&call.action, command).await.map(|result| Report::Committed { result, price: None })
            }
        };
        match fault {
            Some(InjectedFault::Hang) => {
                tokio::time::sleep(command.timeout.min(INJECTED_HANG)).await;
                Err(FailureKind::Unknown.because("it was made to hang").into())
            }
            Some(InjectedFault::Crash) if command.record.effect == Effect::None => {
                Err(Setback::Studio(Error::failed(format!("it was made to crash at {}", step.name))))
            }
            _ => report,
        }
    }

    async fn undo(&self, command: &Command) -> Attempt<Report> {
        match &self.step(command).target {
            Target::Agent { .. } => self.send_cancel(command).await,
            Target::Tool { undo: Some(undo), .. } => self.call_tool(&undo.action, command).await.map(|_| Report::Done),
            Target::Tool { undo: None, .. } => Err(FailureKind::Refused.because("it has no undo").into()),
        }
    }

    async fn call_tool(&self, tool: &str, command: &Command) -> Attempt<Value> {
        let params = params_of(command)?;
        let called = within(command, self.context.studio.call_tool_in_full(tool, params)).await?;
        let ((finish, outcome), structured) = called;
        let written = || serde_json::from_str::<Value>(&finish.output).ok();
        match (finish.error.as_ref(), outcome) {
            (None, _) => {
                // Some servers wrap what a tool returns, so an object that the tool wrote itself comes first.
                let result = written().filter(Value::is_object).or(structured).or_else(written);
                Ok(result.unwrap_or_else(|| finish.output.as_str().into()))
            }
            (Some(error), Outcome::Unknown) => Err(FailureKind::Unknown.because(error).into()),
            (Some(error), _) => Err(FailureKind::Refused.because(error).into()),
        }
    }
}

pub(super) fn params_of(command: &Command) -> Attempt<&Value> {
    command.params.as_ref().map_err(|cause| FailureKind::Denied.because(cause).into())
}

pub(super) async fn within<T>(command: &Command, work: impl Future<Output = T>) -> Attempt<T> {
    let silent = |_| FailureKind::Unknown.because(format!("no answer came in {:.1} s", command.timeout.as_secs_f32()));
    Ok(tokio::time::timeout(command.timeout, work).await.map_err(silent)?)
}

impl World for Executor {
    type Error = Error;

    fn now(&self) -> Timestamp {
        now()
    }

    async fn write(&self, entry: Entry, at_rest: Option<&Saga>) -> Result<()> {
        self.record(entry, at_rest).await
    }

    async fn perform(&self, command: Command) -> Result<Report> {
        let attempted = match &self.context.studio.trial {
            Some(trial) => Box::pin(self.on_trial(trial, &command, Box::pin(self.attempt(&command)))).await,
            None => self.attempt(&command).await,
        };
        match attempted {
            Ok(report) => Ok(report),
            Err(Setback::Step(failure)) => Ok(Report::Failed(failure)),
            Err(Setback::Studio(error)) => Err(error),
        }
    }

    async fn linger(&self) {
        tokio::time::sleep(LINGER).await;
    }
}
