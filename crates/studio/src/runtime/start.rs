//! Starting a run for a person, on whichever agent they name.

use std::sync::Arc;

use authority::{Action, ActionKind, Outcome, TrustedChain, Used};
use protocol::envelope::Envelope;
use protocol::manifest::AuthKind;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use serde_with::skip_serializing_none;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;
use transport::RunBody;
use ts_rs::TS;

use super::fork::Fork;
use super::gate::Gate;
use super::remote::Call;
use super::run::{Run, RunSetup, Scope, TurnResult, Unfinished};
use super::target::Target;
use super::{ApprovalMode, Finish, RunKind, RunSummary, Turn};
use crate::project::Agent;
use crate::{Error, Result, Studio, now};

const DEFAULT_TOKEN_BUDGET: u64 = 500_000;

#[derive(Clone, Default, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct RunRequest {
    /// A project agent's name, a file, a URL or a DID.
    pub agent: String,
    pub message: String,
    /// Who calls; the user unless set.
    pub caller: Option<String>,
    /// A stored mandate's id, or a token. Without one the run gets the default mandate.
    pub mandate: Option<String>,
    /// Starts or continues that conversation.
    pub session_id: Option<String>,
    pub context: Option<Map<String, Value>>,
    /// For a remote agent; by default, what its well-known document asks for.
    pub auth: Option<AuthKind>,
    pub bearer: Option<String>,
    /// For a remote agent: send a signed `ArohaRequest` for this capability to `/aroha/v1`, in place of a run. That is
    /// the default for a server that takes nothing else, and for a URL that ends in `/aroha/v1`.
    pub capability: Option<String>,
    pub approvals: Option<ApprovalMode>,
    pub overrides: Option<Overrides>,
}

/// Changes a project agent for one run, to compare models or prompts. Its sub-agents stay as they are.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields, rename = "RunOverrides")]
pub struct Overrides {
    pub provider: Option<String>,
    pub model: Option<String>,
    pub system_prompt: Option<String>,
}

pub struct StartedRun {
    pub summary: RunSummary,
    ending: JoinHandle<RunSummary>,
}

impl StartedRun {
    pub async fn ended(self) -> Result<RunSummary> {
        self.ending.await.map_err(|error| Error::failed(format!("the run crashed: {error}")))
    }
}

pub(crate) fn token_budget(agent: &Agent) -> u64 {
    agent.settings.token_budget.unwrap_or(DEFAULT_TOKEN_BUDGET)
}

impl Studio {
    /// Fails, recording nothing, if the agent or the mandate cannot be used. After that the run goes on by itself,
    /// and its summary says how it ended.
    pub async fn start_run(&self, request: RunRequest) -> Result<StartedRun> {
        self.launch(request, None).await
    }

    pub(super) async fn launch(&self, request: RunRequest, fork: Option<Fork>) -> Result<StartedRun> {
        let approvals = request.approvals.unwrap_or_default();
        if approvals == ApprovalMode::Approve {
            self.require_person("approving every step").await?;
        }
        if request.message.len() > transport::MAX_REQUEST_BYTES {
            return Err(Error::bad_input("the message is over the limit of 1 MiB"));
        }
        let chosen = match &request.mandate {
            Some(reference) => Some(self.trusted(self.chain(reference).await?).await?),
            None => None,
        };
        let target = self.target(&request).await?;
        let (caller, chain) = match &target {
            Target::Local(agent) => self.local_authority(agent, request.caller.as_deref(), chosen.clone()).await?,
            Target::Remote(callee) => self.remote_authority(callee, request.caller.as_deref(), chosen.clone()).await?,
        };
        let (name, wants_history, budget) = match &target {
            Target::Local(agent) => (agent.name.clone(), !agent.manifest.remembers_sessions(), token_budget(agent)),
            Target::Remote(callee) => (callee.name.clone(), callee.wants_history, DEFAULT_TOKEN_BUDGET),
        };
        let mut envelope = Envelope { from: Some(caller.clone()), ..Envelope::new(request.message, now()) };
        if let Some(session_id) = request.session_id.filter(|session_id| !session_id.is_empty()) {
            envelope.history =
                if wants_history { self.earlier_turns(&name, &caller, &session_id).await? } else { Vec::new() };
            envelope.session_id = session_id;
        }
        let context = request.context.unwrap_or_default();
        let (replay, fork) = fork.map(|fork| (fork.replay, (fork.point, fork.effects))).unzip();
        let setup = RunSetup {
            kind: RunKind::Agent,
            agent: name,
            envelope: &envelope,
            chain: &chain,
            directory: self.directory().await?,
            inbound: false,
            approvals,
            token_budget: budget,
            stop: CancellationToken::new(),
            listener: None,
            overrides: request.overrides.filter(|overrides| *overrides != Overrides::default()),
            fork,
        };
        let scope = Scope { replay: replay.map(|replay| Arc::new(replay.into())), ..Run::begin(self, setup)? };
        let run = scope.run.clone();
        let summary = run.summary();
        let ending = tokio::spawn(async move {
            let result = match target {
                Target::Local(agent) => {
                    let did = chain.leaf().grantee.clone();
                    let envelope = Envelope {
                        to: Some(did.clone()),
                        mandate_token: Some(chain.text()),
                        ..envelope.with_context(context)
                    };
                    Turn { scope, agent, did, chain, envelope }.take().await
                }
                Target::Remote(callee) => {
                    let body = RunBody {
                        session_id: Some(envelope.session_id),
                        history: envelope.history,
                        context,
                        ..RunBody::new(envelope.message)
                    };
                    let chosen = chosen.filter(|_| callee.a2a.is_none());
                    call_remote(
                        &scope,
                        &chain,
                        Call { callee: *callee, caller, body, chain: chosen, speaks_aloud: true },
                    )
                    .await
                }
            };
            run.end(result).await
        });
        Ok(StartedRun { summary, ending })
    }

    /// Checks that the agent and all that it can call are trusted, and gives each its identity now, so that the
    /// trace can name them from its first event.
    pub(crate) async fn ready_team(&self, agent: &Arc<Agent>) -> Result<()> {
        let team = self.project.team_of(agent);
        self.require_trust(&team).await?;
        for member in team.iter().filter(|member| member.is_local()) {
            // One that cannot have an identity fails when it is called, and disables only itself.
            if let Err(error @ Error { code: crate::Code::KeysUnavailable, .. }) = self.did_of(member).await {
                return Err(error);
            }
        }
        Ok(())
    }
}

async fn call_remote(scope: &Scope, chain: &TrustedChain, mut call: Call) -> TurnResult {
    let exchange = |scope: Scope| async move {
        // A mandate that goes along passes the guard when its money is held.
        if call.chain.is_none() {
            let action = Action {
                kind: ActionKind::Entrust,
                id: format!("agent:{}", call.callee.name),
                reaches_out: true,
                ..Action::default()
            };
            let offered = json!({"message": call.body.message});
            match call.pass(&scope, chain, action, offered).await {
                Gate::Closed(refusal) => return refusal,
                Gate::Open(_, permit) => {
                    if let Err(error) =
                        scope.studio().authority.settle(permit, Outcome::Done, Used::default(), now()).await
                    {
                        return Finish::refused(error);
                    }
                }
            }
        }
        call.make(&scope).await
    };
    match scope.unless_revoked(chain, exchange).await {
        (Finish { error: None, output, .. }, _) => Ok(output),
        (Finish { error: Some(error), output, refused, .. }, revoked) => {
            let error = revoked.unwrap_or_else(|| if refused { Error::refused(error) } else { Error::failed(error) });
            Err(Unfinished { error, partial: output })
        }
    }
}
