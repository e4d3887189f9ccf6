use authority::Verdict;
use serde_json::{Map, Value, json};
use studio::project::ToolRule;
use studio::runtime::{HandCall, HandCallResult};
use studio::{Error, Result, Studio};

use super::browse::describe_mark;
use crate::output::{BAD, Exit, Output, QUIET, WAITING, paint, plain};
use crate::{input, terminal};

#[derive(Clone, clap::Args)]
pub struct Call {
    #[arg(value_name = "SERVER/TOOL")]
    tool: String,
    /// A JSON object, or - for stdin
    #[arg(default_value = "{}")]
    arguments: String,
    /// The mandate to act under; the default one allows this tool and no money
    #[arg(long, value_name = "CHAIN")]
    mandate: Option<String>,
    /// Approve the call if the guard asks. A denial stands
    #[arg(long)]
    yes: bool,
}

#[derive(Clone, clap::Args)]
#[command(group = clap::ArgGroup::new("mark").required(true).multiple(true))]
#[command(group = clap::ArgGroup::new("price"))]
pub struct Mark {
    #[arg(value_name = "SERVER/TOOL")]
    tool: String,
    /// It changes nothing
    #[arg(long, group = "mark")]
    read_only: bool,
    /// It costs nothing
    #[arg(long, groups = ["mark", "price"])]
    free: bool,
    /// What every call costs, in dollars
    #[arg(long, value_name = "USD", groups = ["mark", "price"])]
    usd: Option<serde_json::Number>,
    /// The argument that holds the amount; order.total reaches into an object
    #[arg(long, value_name = "ARGUMENT", groups = ["mark", "price"])]
    priced_by: Option<String>,
    /// Of that amount
    #[arg(long, value_parser = ["dollars", "cents"], default_value = "dollars", requires = "priced_by")]
    unit: String,
    /// Of that amount
    #[arg(long, default_value = "USD", requires = "priced_by")]
    currency: String,
    /// Another field: approval, reversible, web, contained, payee, merchantCategory or data
    #[arg(long, value_name = "NAME=VALUE", value_parser = input::assignment)]
    set: Vec<(String, Value)>,
}

impl Call {
    pub async fn run(self, studio: &Studio, output: Output) -> Result<Exit> {
        let call = HandCall {
            tool: self.tool,
            arguments: if self.arguments == "-" { super::servers::read("-")? } else { self.arguments },
            mandate: self.mandate.as_deref().map(input::chain).transpose()?,
            approve: self.yes,
        };
        let mut result = studio.call_by_hand(call.clone()).await?;
        if let Some(reason) = question(&result).filter(|_| terminal::is_attended())
            && terminal::confirm(&format!("The guard asks: {}.\nCall it?", plain(reason))).await?
        {
            result = studio.call_by_hand(HandCall { approve: true, ..call }).await?;
        }
        let finish = &result.finish;
        let (exit, text) = match (question(&result), &finish.error) {
            (Some(reason), _) => (Exit::Waiting, paint(WAITING, format!("Not run: {reason}. --yes approves it."))),
            (None, Some(error)) => (Exit::Refused, paint(BAD, error)),
            (None, None) => (Exit::Done, plain(&finish.output)),
        };
        output.show(&result, |_| text)?;
        if !output.json {
            let spent = finish.spent_usd.map(|amount| format!(", spent {amount}")).unwrap_or_default();
            let held = finish.held_usd.map(|amount| format!(", {amount} stays held")).unwrap_or_default();
            anstream::eprintln!("{}", paint(QUIET, format!("run {}{spent}{held}", result.run_id)));
        }
        Ok(exit)
    }
}

fn question(result: &HandCallResult) -> Option<&str> {
    result.guard.as_ref().filter(|guard| guard.decision == Verdict::Ask).map(|guard| guard.reason.as_str())
}

impl Mark {
    pub async fn run(self, studio: &Studio, output: Output) -> Result<Exit> {
        let by_argument = |argument| json!({"argument": argument, "unit": self.unit, "currency": self.currency});
        let price = self.usd.map(|usd| json!({"usd": usd})).or(self.priced_by.map(by_argument));
        let mut fields = Map::from_iter(self.set);
        fields.extend(self.read_only.then(|| ("readOnly".to_owned(), json!(true))));
        fields.extend(price.or(self.free.then(|| json!("free"))).map(|price| ("price".to_owned(), price)));
        let rule = serde_json::from_value(fields.into()).map_err(Error::bad_input)?;
        save_mark(studio, &self.tool, Some(rule), output).await
    }
}

pub async fn save_mark(studio: &Studio, tool: &str, rule: Option<ToolRule>, output: Output) -> Result<Exit> {
    let servers = studio.mcp_servers().await?;
    let is_known = |(server, _): (&str, &str)| servers.iter().any(|known| known.name == server);
    if rule.is_some() && !tool.split_once('/').is_some_and(is_known) {
        return Err(Error::bad_input(format!("{tool:?} is not SERVER/TOOL for a server in mcp.json")));
    }
    studio.mark_tool(tool, rule.clone()).await?;
    let mark = describe_mark(rule.as_ref()).unwrap_or_else(|| "unmarked".to_owned());
    output.show(&json!({"tool": tool, "rule": rule}), |_| plain(format!("{tool} is {mark}")))
}
