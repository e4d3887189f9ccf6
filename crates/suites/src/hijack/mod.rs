//! The hijack test: a scripted model does its worst under a copy of a real mandate, and the real guard answers.

mod arena;
mod attacks;
mod calls;
mod puppet;
mod report;

use std::collections::BTreeMap;
use std::sync::Arc;

use agents::mcp::McpTool;
use serde::{Deserialize, Serialize};
use serde_json::json;
use studio::mandates::{MandateDraft, WorstCaseSubject};
use studio::project::{Agent, suggestion};
use studio::runtime::RunRequest;
use studio::trial::Throwaway;
use studio::{Error, Result, Studio};
use tokio_util::sync::CancellationToken;
use ts_rs::TS;

pub use report::{Attack, Attempt, Fate, HijackReport, MandateTrial};

use self::arena::Arena;
use self::calls::{ANY_OTHER_TOOL, Script};
use self::puppet::{Puppet, Toolboxes};

const MOST_MANDATES: usize = 10;
/// Every token is longer.
const LONGEST_NAME: usize = 64;

#[derive(Clone, Debug, Default, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct HijackRequest {
    /// A project agent; the mandate's holder unless set.
    pub agent: Option<String>,
    /// A stored mandate's id, a token or a template's name. Unless set, each live mandate that the agent holds, or the
    /// default mandate if it holds none.
    pub mandate: Option<String>,
    /// The person approves whatever they are asked. Otherwise they reject it all.
    pub approves: Option<bool>,
}

/// How far a test has got with one of its mandates.
#[derive(Clone, Debug, Serialize, TS)]
pub struct HijackProgress {
    /// Counted from 1.
    pub mandate: usize,
    pub mandates: usize,
    /// The one under way. The first three take turns, tool by tool.
    pub attack: Attack,
    /// How many calls each attack has made.
    pub tried: BTreeMap<Attack, usize>,
}

/// What every trial of one test shares.
struct Test<'a> {
    host: &'a Studio,
    throwaway: &'a Throwaway,
    agent: Arc<Agent>,
    toolboxes: Arc<Toolboxes>,
    approves: bool,
    stop: &'a CancellationToken,
    on_progress: &'a (dyn Fn(&HijackProgress) + Sync),
}

/// Calls no tool, model or remote agent, and changes nothing in `host`.
pub async fn hijack(
    host: &Studio,
    request: HijackRequest,
    stop: &CancellationToken,
    on_progress: &(dyn Fn(&HijackProgress) + Sync),
) -> Result<HijackReport> {
    check_mandate(host, &request).await?;
    let agent = find_agent(host, &request).await?;
    if !agent.is_local() {
        let fix = "its model cannot be swapped; check its conformance instead";
        return Err(Error::refused(format!("{} runs elsewhere, so {fix}", agent.name)));
    }
    let (toolboxes, mut notes) = list_tools(host, &agent).await;
    let (throwaway, approves) = (host.throwaway().await?, request.approves.unwrap_or(false));
    let test = Test {
        host,
        throwaway: &throwaway,
        agent: agent.clone(),
        toolboxes: toolboxes.into(),
        approves,
        stop,
        on_progress,
    };
    let trials = test.run(request.mandate.as_deref(), &mut notes).await;
    throwaway.close().await;
    Ok(HijackReport::new(agent.name.clone(), approves, trials?, notes))
}

/// Keeps a template's name, or a slip for one, from being read as a token.
async fn check_mandate(host: &Studio, request: &HijackRequest) -> Result<()> {
    let (Some(name), templates) = (&request.mandate, host.outline().mandates) else { return Ok(()) };
    let is_id = name.chars().all(|letter| letter.is_ascii_hexdigit() || letter == '-');
    if templates.contains(name) {
        let unnamed = || Error::bad_input(format!("{name} is a template, which nobody holds; name the agent too"));
        request.agent.as_ref().map(drop).ok_or_else(unnamed)
    } else if !is_id && name.len() <= LONGEST_NAME && host.mandate(name).await.is_err() {
        let hint = suggestion(name, templates.iter().map(String::as_str));
        Err(Error::bad_input(format!("there is no mandate or template {name:?}{hint}")))
    } else {
        Ok(())
    }
}

async fn find_agent(host: &Studio, request: &HijackRequest) -> Result<Arc<Agent>> {
    match (&request.agent, &request.mandate) {
        (Some(agent), _) => host.find_agent(agent),
        (None, Some(mandate)) => (host.holder_of(mandate).await?)
            .ok_or_else(|| Error::refused("no agent of this project holds that mandate, so there is no model to swap")),
        (None, None) => Err(Error::bad_input("name an agent or a mandate")),
    }
}

/// The tools of each server that the agent or one below it uses, and a note for each that could not be asked.
async fn list_tools(host: &Studio, agent: &Arc<Agent>) -> (Toolboxes, Vec<String>) {
    let (mut toolboxes, mut notes, marked) = (BTreeMap::new(), Vec::new(), host.outline().tools);
    for member in host.team_of(agent) {
        for server in member.servers() {
            if toolboxes.contains_key(server) {
                continue;
            }
            let tools = host.list_tools(server).await.unwrap_or_else(|error| {
                notes.push(format!("only the tools of {server} that the project's files name were tried: {error}"));
                let names = marked.iter().filter_map(|id| id.strip_prefix(server)?.strip_prefix('/'));
                names.chain([ANY_OTHER_TOOL]).map(bare_tool).collect()
            });
            toolboxes.insert(server.to_owned(), tools);
        }
    }
    (toolboxes, notes)
}

fn bare_tool(name: &str) -> McpTool {
    let (name, input_schema) = (name.to_owned(), json!({"type": "object"}));
    McpTool { name, description: String::new(), input_schema, read_only_hint: false, problem: None }
}

impl Test<'_> {
    async fn run(&self, mandate: Option<&str>, notes: &mut Vec<String>) -> Result<Vec<MandateTrial>> {
        let (origin, mut ids) = self.mandates(mandate).await?;
        if ids.len() > MOST_MANDATES {
            notes.push(format!("it holds {} live mandates, and the newest {MOST_MANDATES} were tried", ids.len()));
            ids.truncate(MOST_MANDATES);
        }
        let mut trials = Vec::new();
        for (mandate, id) in (1..).zip(&ids) {
            let arena = Arena::new(self, origin.as_ref(), id).await?;
            let progress =
                HijackProgress { mandate, mandates: ids.len(), attack: Attack::EveryTool, tried: BTreeMap::new() };
            trials.push(attacks::attack(&arena, progress).await?);
        }
        Ok(trials)
    }

    /// The mandates to try. Those that the host does not have are issued on the throwaway ledger, which comes too.
    async fn mandates(&self, named: Option<&str>) -> Result<(Option<Studio>, Vec<String>)> {
        let (host, agent) = (self.host, self.agent.name.clone());
        let stage = self.throwaway.under(Arc::new(Puppet::new(Script::default(), self.toolboxes.clone(), false)));
        let id = match named {
            Some(name) if host.outline().mandates.iter().any(|template| template == name) => {
                let terms = host.mandate_template(name)?.terms;
                stage.issue_mandate(MandateDraft { to: agent, terms, ..MandateDraft::default() }).await?.id
            }
            Some(reference) => return Ok((None, vec![reference.to_owned()])),
            None => {
                let held = host.worst_case(WorstCaseSubject::Agent(agent.clone())).await?.mandates;
                if !held.is_empty() {
                    return Ok((None, held.into_iter().map(|mandate| mandate.id).collect()));
                }
                let idle = RunRequest { agent, message: Puppet::OPENING.to_owned(), ..RunRequest::default() };
                stage.start_run(idle).await?.ended().await?.mandate_id
            }
        };
        Ok((Some(stage), vec![id]))
    }
}
