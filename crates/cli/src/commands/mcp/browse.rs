use agents::mcp::McpContent;
use serde_json::json;
use studio::mcp::CatalogTool;
use studio::project::{ToolPrice, ToolRule};
use studio::{Result, Studio};

use crate::output::{Exit, Output, STRONG, WAITING, brief, paint, plain, table};

const DESCRIPTION_WIDTH: usize = 60;

#[derive(Clone, clap::Args)]
pub struct Prompt {
    server: String,
    name: String,
    #[arg(value_name = "NAME=VALUE", value_parser = text_assignment)]
    arguments: Vec<(String, String)>,
}

impl Prompt {
    pub async fn run(self, studio: &Studio, output: Output) -> Result<Exit> {
        let messages = studio.get_prompt(&self.server, &self.name, self.arguments.into_iter().collect()).await?;
        output.show(&messages, |messages| {
            messages
                .iter()
                .map(|message| format!("{}\n{}\n\n", paint(STRONG, message.role), plain(&message.text)))
                .collect()
        })
    }
}

pub async fn show(studio: &Studio, server: &str, output: Output) -> Result<Exit> {
    let (catalog, rules) = (studio.connect_server(server).await?, studio.tool_rules());
    let about = |description: Option<&str>| brief(description.unwrap_or_default(), DESCRIPTION_WIDTH);
    output.show(&catalog, |catalog| {
        let tools = catalog.tools.iter().map(|CatalogTool { tool, .. }| {
            let mark = describe_mark(rules.get(&format!("{server}/{}", tool.name)));
            let unmarked = if tool.read_only_hint { "unmarked; says read-only" } else { "unmarked" };
            let note = tool.problem.clone().unwrap_or_else(|| about(Some(&tool.description)));
            [tool.name.clone(), mark.unwrap_or_else(|| unmarked.to_owned()), note]
        });
        let resources = catalog.resources.iter().map(|found| [found.uri.clone(), about(found.description.as_deref())]);
        let prompts = catalog.prompts.iter().map(|prompt| {
            let arguments: Vec<_> = prompt.arguments.iter().map(|argument| argument.name.as_str()).collect();
            [prompt.name.clone(), arguments.join(", "), about(prompt.description.as_deref())]
        });
        let name = paint(STRONG, catalog.info.name.as_deref().unwrap_or(server));
        let mut parts = vec![
            format!("{name}, on MCP {}", plain(&catalog.info.protocol_version)),
            table(["TOOL", "MARK", "ABOUT"], tools, "No tools."),
            table(["RESOURCE", "ABOUT"], resources, "No resources."),
            table(["PROMPT", "ARGUMENTS", "ABOUT"], prompts, "No prompts."),
        ];
        parts.extend(catalog.problems.iter().map(|problem| paint(WAITING, problem)));
        parts.join("\n\n")
    })
}

pub fn describe_mark(rule: Option<&ToolRule>) -> Option<String> {
    let rule = rule.filter(|rule| rule.is_marked())?;
    Some(match &rule.price {
        Some(ToolPrice::Fixed { usd }) => format!("{usd} a call"),
        Some(ToolPrice::ByArgument { argument, .. }) => format!("priced by {argument}"),
        _ if rule.read_only == Some(true) => "read-only".to_owned(),
        _ => "free".to_owned(),
    })
}

/// The log of a server that fails to start is the one most wanted.
pub async fn log(studio: &Studio, server: &str, output: Output) -> Result<Exit> {
    let connected = studio.connect_server(server).await;
    studio.stop_server(server).await?;
    match (connected, studio.server_log(server)) {
        (Err(error), lines) if lines.is_empty() => Err(error),
        (connected, lines) => {
            output.show(&lines, |lines| plain(lines.join("\n"))).and(Ok(Exit::done_if(connected.is_ok())))
        }
    }
}

pub async fn read(studio: &Studio, server: &str, uri: &str, output: Output) -> Result<Exit> {
    let line = |part: &McpContent| match part {
        McpContent::Text { text, .. } => format!("{}\n", plain(text)),
        McpContent::Binary { uri, .. } => format!("{} is binary; --json gives it in base64\n", plain(uri)),
    };
    output.show(&studio.read_resource(server, uri).await?, |parts| parts.iter().map(line).collect())
}

pub async fn skills(studio: &Studio, name: Option<String>, output: Output) -> Result<Exit> {
    if let Some(name) = name {
        return output.show(&studio.skill_source(&name)?, |skill| plain(&skill.text));
    }
    let skills = studio.skill_names();
    output.show(&json!(skills), |_| {
        table(["SKILL"], skills.iter().map(|name| [name.clone()]), "No skills yet. One is a file skills/NAME/SKILL.md.")
    })
}

fn text_assignment(text: &str) -> std::result::Result<(String, String), &'static str> {
    text.split_once('=').map(|(name, value)| (name.to_owned(), value.to_owned())).ok_or("write it as NAME=VALUE")
}
