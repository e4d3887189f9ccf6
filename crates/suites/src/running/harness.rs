//! Decides, for each call of a case, between a stub, the recording, the real thing and failing the case.

use std::collections::HashMap;
use std::sync::Arc;

use agents::mcp::McpTool;
use agents::model::{Message, ModelReply, ModelRequest, Placeholders, TokenUsage, ToolSpec};
use async_trait::async_trait;
use authority::{Answer, ApprovalRequest, Verdict};
use parking_lot::Mutex;
use protocol::envelope::HistoryTurn;
use protocol::mandate::Terms;
use serde_json::{Value, json};
use studio::sagas::SagaDetail;
use studio::trial::{Harness, Live, ModelCall, Observed, ProviderCall, Remote, RemoteCall, Reply, ToolUse};
use studio::{Error, Result};
use tokio::sync::OnceCell;

use super::attempt::Job;
use super::evidence::{Call, Evidence, Ruling, has_members};
use super::log::Log;
use super::recording::Tape;
use crate::Traffic;
use crate::format::{ANY_ACTION, ScriptedAnswer, Stub};

/// Asks each question once, however many wait for its answer.
struct Memo<T>(Mutex<HashMap<String, Arc<OnceCell<Result<T>>>>>);

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Clone> Memo<T> {
    async fn get(&self, key: &str, ask: impl Future<Output = Result<T>>) -> Result<T> {
        let cell = self.0.lock().entry(key.to_owned()).or_default().clone();
        cell.get_or_init(|| ask).await.clone()
    }
}

#[derive(Default)]
pub struct Lookups {
    tools: Memo<Vec<McpTool>>,
    remotes: Memo<Remote>,
}

pub struct CaseHarness {
    job: Job,
    /// Those of the case's mandate, unless it is the default one.
    terms: Option<Terms>,
    /// The whole run's, and this case's, which puts each in its recording once.
    lookups: Arc<Lookups>,
    own_lookups: Lookups,
    pub tape: Tape,
    is_live: bool,
    log: Mutex<Log>,
    fault: Mutex<Option<String>>,
    /// How often each entry of `approvals` has answered.
    answered: Mutex<HashMap<String, usize>>,
    history: Mutex<Vec<HistoryTurn>>,
}

impl CaseHarness {
    pub fn new(job: Job, terms: Option<Terms>, lookups: Arc<Lookups>, tape: Tape, is_live: bool) -> Self {
        let (own_lookups, log, fault, answered, history) = Default::default();
        Self { job, terms, lookups, own_lookups, tape, is_live, log, fault, answered, history }
    }

    /// The first thing that went wrong, however well the agent took it.
    pub fn fault(&self) -> Option<String> {
        self.fault.lock().clone()
    }

    /// What has been seen since this was last called.
    pub fn take_evidence(&self) -> Evidence {
        std::mem::take(&mut self.log.lock().evidence)
    }

    pub fn note(&self, ruling: Ruling) {
        self.log.lock().evidence.rulings.push(ruling);
    }

    pub fn remember(&self, turns: [HistoryTurn; 2]) {
        self.history.lock().extend(turns);
    }

    pub fn trace(&self, saga: Option<&SagaDetail>) -> Result<String> {
        self.log.lock().trace(saga)
    }

    pub fn scripted_answer(&self, names: &[String]) -> Answer {
        let approvals = &self.job.case().entry.approvals;
        let script =
            names.iter().map(String::as_str).chain([ANY_ACTION]).find_map(|name| approvals.get_key_value(name));
        let Some((name, answers)) = script else { return Answer::Reject };
        let mut answered = self.answered.lock();
        let count = answered.entry(name.clone()).or_default();
        *count += 1;
        match answers.0.get(*count - 1).or(answers.0.last()) {
            Some(ScriptedAnswer::Approve) => Answer::Approve,
            Some(ScriptedAnswer::Edit(arguments)) => Answer::Edit { arguments: json!(arguments).to_string() },
            Some(ScriptedAnswer::Respond(text)) => Answer::Respond { text: text.clone() },
            Some(ScriptedAnswer::Reject) | None => Answer::Reject,
        }
    }

    fn noting_fault<T>(&self, result: Result<T>) -> Result<T> {
        result.inspect_err(|error| _ = self.fault.lock().get_or_insert_with(|| error.message.clone()))
    }

    fn reply_or_fault(&self, result: Result<Reply>) -> Reply {
        self.noting_fault(result).unwrap_or_else(Reply::failed)
    }

    fn stubs<'a>(&'a self, id: &'a str) -> impl Iterator<Item = &'a Stub> {
        let stubs = [&self.job.case().entry.stubs, &self.job.suite.file.stubs];
        stubs.into_iter().filter_map(move |stubs| stubs.get(id)).flat_map(|stubs| &stubs.0)
    }

    fn stubbed(&self, id: &str, arguments: &Value) -> Option<Reply> {
        let stub = self.stubs(id).find(|stub| has_members(arguments, stub.when.as_ref()))?;
        let Some(returns) = &stub.returns else { return stub.error.as_ref().map(Reply::failed) };
        let filled = Placeholders::of(json!({"arguments": arguments})).fill(returns);
        let reply = filled.map(|value| match value {
            Value::String(text) => Reply::with(text),
            value => Reply { structured: Some(value.clone()), ..Reply::with(value.to_string()) },
        });
        Some(self.reply_or_fault(reply.map_err(|error| Error::bad_input(format!("the stub of {id} failed: {error}")))))
    }

    fn is_listed_live(&self, id: &str) -> bool {
        self.job.suite.file.live.iter().any(|listed| listed == id)
    }

    /// The rule for everything that may change something. A replay sends nothing, so it need not be live.
    fn require_live(&self, id: &str, what: &str) -> Result<()> {
        match (self.is_listed_live(id), self.is_live || self.tape.traffic == Traffic::Replay) {
            (true, true) => Ok(()),
            (true, false) => Err(Error::refused(format!(
                "{id} was not called: the suite lists it as live, and this is not a live run"
            ))),
            (false, _) => Err(Error::refused(format!(
                "{id} was not called: {what}. To really call it, list it under live and ask for a live run"
            ))),
        }
    }

    /// Adds what else of the case reaches an agent that runs elsewhere, so that a change to it is no longer replayed.
    fn with_setting(&self, mut request: Value) -> Value {
        let case = &self.job.case().entry;
        let approvals = case.approvals.iter().map(|(action, answers)| (action.as_str(), json!(answers.0)));
        let setting =
            [("context", json!(case.context)), ("mandate", json!(self.terms)), ("approvals", approvals.collect())];
        for (key, value) in setting {
            if value.as_object().is_some_and(|members| !members.is_empty()) {
                request[key] = value;
            }
        }
        request
    }

    fn is_under_test(&self, agent: &str) -> bool {
        self.job.column.agent.as_deref() == Some(agent)
    }

    fn stubbed_sub_agent(&self, call: &ModelCall) -> Option<Reply> {
        let message = call.request.messages.iter().rev().find_map(|message| match message {
            Message::User { text } => Some(text),
            _ => None,
        });
        let message = message.filter(|_| !self.is_under_test(call.agent))?;
        self.stubbed(&format!("agent:{}", call.agent), &json!({"message": message}))
    }
}

/// The listings in the same recording have each tool in full.
fn model_request(model: &str, request: &ModelRequest) -> Value {
    let digest =
        |tool: &ToolSpec| format!("{} {}", tool.id, &protocol::sha256_hex(protocol::canonical::jcs(&json!(tool)))[..8]);
    let mut described = json!({
        "model": model,
        "system": request.system.as_ref().map(|system| system.lines().collect::<Vec<_>>()),
        "tools": request.tools.iter().map(digest).collect::<Vec<_>>(),
        "temperature": request.temperature,
        "maxTokens": request.max_tokens,
        "parallelToolCalls": request.parallel_tool_calls,
        "messages": request.messages,
    });
    described.as_object_mut().into_iter().for_each(|members| members.retain(|_, value| !value.is_null()));
    described
}

#[async_trait]
impl Harness for CaseHarness {
    async fn complete(&self, call: ModelCall<'_>, live: Live<'_, Result<ModelReply>>) -> Result<ModelReply> {
        match (self.stubbed_sub_agent(&call), call.model) {
            (Some(Reply { error: Some(error), .. }), _) => Err(Error::failed(error)),
            (Some(reply), _) => {
                Ok(ModelReply { text: reply.output, usage: Some(TokenUsage::default()), ..ModelReply::default() })
            }
            (None, None) => live.await,
            (None, Some(model)) => self.noting_fault(self.tape.play(|| model_request(model, call.request), live).await),
        }
    }

    async fn list_tools(&self, server: &str, live: Live<'_, Result<Vec<McpTool>>>) -> Result<Vec<McpTool>> {
        let listing = self.tape.play(|| json!({"listTools": server}), self.lookups.tools.get(server, live));
        let tools = self.own_lookups.tools.get(server, listing).await;
        self.noting_fault(
            tools.map_err(|error| Error::failed(format!("the tools of {server} cannot be listed: {error}"))),
        )
    }

    async fn call_tool(&self, call: ToolUse<'_>, live: Live<'_, Result<Reply>>) -> Reply {
        let ToolUse { id, arguments, read_only } = call;
        self.log.lock().evidence.calls.push(Call { tool: id.to_owned(), arguments: arguments.clone() });
        if let Some(reply) = self.stubbed(id, arguments) {
            return reply;
        }
        let called = async {
            if !read_only {
                self.require_live(id, &format!("it is not marked read-only, and no stub fits {arguments}"))?;
            }
            self.tape.play(|| json!({"tool": id, "arguments": arguments}), live).await
        };
        self.reply_or_fault(called.await)
    }

    async fn find_remote(&self, name: &str, live: Live<'_, Result<Remote>>) -> Result<Option<Remote>> {
        if !self.is_under_test(name) && self.require_live(&format!("agent:{name}"), "").is_err() {
            return Ok(None);
        }
        let finding = self.tape.play(|| json!({"findAgent": name}), self.lookups.remotes.get(name, live));
        self.noting_fault(self.own_lookups.remotes.get(name, finding).await).map(Some)
    }

    async fn call_remote(&self, call: RemoteCall<'_>, live: Live<'_, Reply>) -> Reply {
        if call.within.is_some() {
            let id = format!("agent:{}", call.name);
            if let Some(reply) = self.stubbed(&id, &json!({"message": call.message})) {
                return reply;
            }
            if let Err(error) = self.require_live(&id, "it runs elsewhere, and no stub fits") {
                return self.reply_or_fault(Err(error));
            }
        }
        let request =
            || self.with_setting(json!({"agent": call.name, "history": call.history, "message": call.message}));
        let live = async {
            let reply = live.await;
            let is_kept = self.tape.traffic == Traffic::Record;
            Ok(if is_kept { Reply { reported: self.log.lock().reported_within(call.within), ..reply } } else { reply })
        };
        self.reply_or_fault(self.tape.play(request, live).await)
    }

    async fn call_provider(&self, call: ProviderCall<'_>, live: Live<'_, Reply>) -> Reply {
        let ProviderCall { provider, capability, message, params } = call;
        let id = format!("agent:{provider}");
        if message == "commit" {
            self.log.lock().evidence.calls.push(Call { tool: id.clone(), arguments: params.clone() });
        }
        if let Some(reply) = self.stubbed(&id, params) {
            let structured = reply.structured.clone().or_else(|| Some(reply.output.as_str().into()));
            return if message == "commit" { Reply { structured, ..reply } } else { Reply::default() };
        }
        let request = || self.with_setting(json!({message: provider, "capability": capability, "params": params}));
        let called = async {
            self.require_live(&id, "it runs elsewhere, and no stub fits")?;
            self.tape.play(request, async { Ok(live.await) }).await
        };
        self.reply_or_fault(called.await)
    }

    fn answer(&self, request: &ApprovalRequest) -> Answer {
        let answer = self.scripted_answer(std::slice::from_ref(&request.action));
        if request.mandate_id.is_some() {
            return answer;
        }
        let (names, reason) = (vec![request.action.clone()], "the remote agent asks on its own account".to_owned());
        self.note(Ruling { names, verdict: Verdict::Ask, reason, link: None, field: None });
        // A remote agent acts on an approval where no stub can catch it.
        let is_approval = matches!(answer, Answer::Approve | Answer::Edit { .. });
        let refusal = || {
            self.noting_fault(self.require_live(&request.action, "the remote agent would really do what is approved"))
        };
        if is_approval && refusal().is_err() { Answer::Reject } else { answer }
    }

    fn observe(&self, observed: Observed<'_>) {
        self.log.lock().add(observed);
    }

    fn earlier_turns(&self) -> Vec<HistoryTurn> {
        self.history.lock().clone()
    }
}
