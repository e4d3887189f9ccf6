mod prune;

use clap::Subcommand;
use protocol::manifest::AuthKind;
use serde_json::{Value, json};
use studio::mandates::TemplateFile;
use studio::runtime::{ApprovalMode, ForkRequest, Overrides, RunRequest, RunSummary, StepEdit};
use studio::{Result, Studio};

use crate::live_run::{approval_mode, follow};
use crate::output::{BAD, Exit, Output, brief, local_time, paint, plain, table, word};
use crate::{input, trace};

#[derive(Clone, clap::Args)]
pub struct Run {
    /// A project agent's name, a file, a URL or a DID
    agent: String,
    message: String,
    /// Who calls; you, unless set
    #[arg(long = "as", value_name = "WHO")]
    caller: Option<String>,
    /// Without one, the run may spend nothing and asks before anything that is not read-only
    #[arg(long, value_name = "CHAIN")]
    mandate: Option<String>,
    /// Start or continue this conversation
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// For a remote agent: none, bearer or aroha-sig; as it asks, unless set
    #[arg(long, value_parser = input::choice::<AuthKind>)]
    auth: Option<AuthKind>,
    #[arg(long, value_name = "TOKEN")]
    bearer: Option<String>,
    /// A member of the request's context; repeat it for more
    #[arg(long, value_name = "NAME=VALUE", value_parser = input::assignment)]
    context: Vec<(String, Value)>,
    /// For a remote agent: send a signed ArohaRequest for this capability to /aroha/v1
    #[arg(long, value_name = "ID")]
    capability: Option<String>,
    #[command(flatten)]
    options: RunOptions,
}

#[derive(Clone, clap::Args)]
pub struct RunOptions {
    /// Use this provider for this run alone
    #[arg(long)]
    provider: Option<String>,
    /// Use this model for this run alone
    #[arg(long)]
    model: Option<String>,
    /// Use this system prompt for this run alone
    #[arg(long, value_name = "TEXT")]
    system_prompt: Option<String>,
    /// approve, reject, or wait for the window or `approvals`; a prompt on a terminal, else reject, unless set
    #[arg(long, value_name = "MODE", value_parser = input::choice::<ApprovalMode>)]
    approvals: Option<ApprovalMode>,
}

#[derive(Clone, Subcommand)]
pub enum RunsCommand {
    /// List this project's runs, newest first
    List {
        #[arg(long, value_name = "N", default_value_t = 50)]
        limit: u32,
        /// Only runs older than this one
        #[arg(long, value_name = "ID")]
        before: Option<String>,
    },
    /// Show a run's trace
    Show { id: String },
    /// Find runs by words in their messages, tool calls, results and errors
    Search {
        text: String,
        #[arg(long, value_name = "N", default_value_t = 50)]
        limit: u32,
    },
    /// Edit one step of a run and go on from there; nothing that was done is done again
    Fork(Fork),
    /// Remove old runs and their traces; the ledger and the audit log stay whole
    Prune(prune::Prune),
    /// Propose the narrowest mandate that would have allowed these runs
    LeastPrivilege {
        #[arg(required = true)]
        ids: Vec<String>,
        /// Also save it as mandates/NAME.yaml
        #[arg(long, value_name = "NAME")]
        save: Option<String>,
    },
}

#[derive(Clone, clap::Args)]
pub struct Fork {
    id: String,
    /// The step's number in `runs show`. With no edit, a model call is made again
    step: u32,
    /// For an agent's step: what it is asked
    #[arg(long, value_name = "TEXT", group = "edit")]
    message: Option<String>,
    /// For a model call: what the model says
    #[arg(long, value_name = "TEXT", group = "edit")]
    reply: Option<String>,
    /// For a tool call: its arguments
    #[arg(long, value_name = "JSON", group = "edit")]
    arguments: Option<String>,
    /// For a tool call: its result, without calling it
    #[arg(long, value_name = "TEXT", group = "edit")]
    result: Option<String>,
    /// The original run's, unless set
    #[arg(long, value_name = "CHAIN")]
    mandate: Option<String>,
    #[command(flatten)]
    options: RunOptions,
}

impl RunOptions {
    fn overrides(&self) -> Option<Overrides> {
        let Self { provider, model, system_prompt, .. } = self.clone();
        Some(Overrides { provider, model, system_prompt }).filter(|overrides| *overrides != Overrides::default())
    }
}

impl Fork {
    async fn run(self, studio: &Studio, output: Output) -> Result<Exit> {
        let edits = [
            self.message.map(|text| StepEdit::Message { text }),
            self.reply.map(|text| StepEdit::Reply { text }),
            self.arguments.map(|json| StepEdit::Arguments { json }),
            self.result.map(|text| StepEdit::Result { text }),
        ];
        let request = ForkRequest {
            run_id: self.id,
            span: self.step,
            edit: edits.into_iter().flatten().next().unwrap_or(StepEdit::Again),
            mandate: self.mandate.as_deref().map(input::chain).transpose()?,
            overrides: self.options.overrides(),
            approvals: Some(approval_mode(self.options.approvals)),
        };
        let notices = studio.notices();
        follow(studio.fork_run(request).await?, notices, self.options.approvals, studio, output).await
    }
}

impl Run {
    pub async fn run(self, studio: &Studio, output: Output) -> Result<Exit> {
        let request = RunRequest {
            agent: self.agent,
            message: self.message,
            caller: self.caller,
            mandate: self.mandate.as_deref().map(input::chain).transpose()?,
            session_id: self.session,
            context: Some(self.context.into_iter().collect()),
            auth: self.auth,
            bearer: self.bearer,
            capability: self.capability,
            overrides: self.options.overrides(),
            approvals: Some(approval_mode(self.options.approvals)),
        };
        let notices = studio.notices();
        follow(studio.start_run(request).await?, notices, self.options.approvals, studio, output).await
    }
}

impl RunsCommand {
    pub async fn run(self, studio: &Studio, output: Output) -> Result<Exit> {
        match self {
            Self::List { limit, before } => {
                output.show(&studio.runs(before.as_deref(), limit).await?, |runs| list(runs))
            }
            Self::Search { text, limit } => output.show(&studio.search_runs(&text, limit).await?, |runs| list(runs)),
            Self::Fork(fork) => fork.run(studio, output).await,
            Self::Prune(prune) => prune.run(studio, output).await,
            Self::LeastPrivilege { ids, save } => {
                let proposal = studio.least_privilege(&ids).await?;
                if let Some(name) = save {
                    studio.save_template(
                        &name,
                        &TemplateFile { to: Some(proposal.to.clone()), terms: proposal.terms.clone() },
                    )?;
                }
                output.show(&proposal, |proposal| plain(format!("{}\n{:#}", proposal.sentence, json!(proposal.terms))))
            }
            Self::Show { id } => output.show(&studio.run_detail(&id).await?, |run| {
                let ending =
                    run.summary.error.as_ref().map_or_else(|| plain(&run.summary.reply), |error| paint(BAD, error));
                format!(
                    "> {}\n\n{}\n\n{}: {ending}",
                    plain(&run.summary.message),
                    trace::render(run),
                    word(run.summary.status)
                )
            }),
        }
    }
}

fn list(runs: &[RunSummary]) -> String {
    let row = |run: &RunSummary| {
        [
            run.id.clone(),
            local_time(run.started_at),
            run.agent.clone(),
            word(run.status),
            run.spent_usd.to_string(),
            brief(&run.message, 50),
        ]
    };
    table(["ID", "STARTED", "AGENT", "STATUS", "SPENT", "MESSAGE"], runs.iter().map(row), "No runs.")
}
