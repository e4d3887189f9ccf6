//! What holds in the Studio, and will not hold where an agent is going.

use agents::mcp::ServerConfig;
use protocol::manifest::AuthKind;
use studio::project::{Agent, Blueprint, ToolPrice, ToolRule};

pub fn in_python(blueprint: &Blueprint) -> Vec<String> {
    let agent = &blueprint.agent;
    let is_exported = |server: &&str| !matches!(blueprint.servers.get(*server), Some(ServerConfig::Builtin(_)));
    let servers: Vec<&str> = agent.servers().filter(is_exported).collect();
    let tools = |is_meant: fn(&ToolRule) -> bool| -> Vec<&str> {
        let is_there = |id: &str| id.split_once('/').is_some_and(|(server, _)| servers.contains(&server));
        let rules = blueprint.tool_rules.iter().filter(|(id, rule)| is_there(id) && is_meant(rule));
        rules.map(|(id, _)| id.as_str()).collect()
    };
    let priced = tools(|rule| matches!(rule.price, Some(ToolPrice::Fixed { .. } | ToolPrice::ByArgument { .. })));
    let gated = tools(|rule| rule.approval == Some(true));
    let policies = agent.settings.policy.keys().map(String::as_str).collect();
    let about = |names: Vec<&str>, line: &str| (!names.is_empty()).then(|| format!("{line}: {}.", names.join(", ")));
    [
        Some("Mandates. It reads none, so no allowed list, expiry or revocation limits an admitted caller.".to_owned()),
        about(
            servers,
            "The guard. Without asking anyone, the model can call every tool that it gets from these servers",
        ),
        about(priced, "Spending caps. Nothing holds, counts or limits what these tools pay"),
        about(gated, "Approvals. Nobody is asked before these tools run"),
        about(policies, "Policy. No rule on arguments, amounts or rates holds for these"),
        Some("The token budget. Only the number of model calls in a turn is limited.".to_owned()),
        Some("Traces, the ledger and the audit log. Nothing is recorded.".to_owned()),
        Some("Lasting state. Sessions and used nonces are forgotten when it restarts.".to_owned()),
    ]
    .into_iter()
    .flatten()
    .collect()
}

pub fn in_docker(blueprint: &Blueprint) -> Vec<String> {
    let runs_commands = blueprint.servers.values().any(|server| matches!(server, ServerConfig::Stdio { .. }));
    let lines = [
        "One ledger. The container counts spending in its own volume: a new volume, or a second container, starts \
         each mandate's totals again.",
        "Revoking from the Studio. The container does not hear of it: revoke there too.",
    ];
    let commands = "Secrets kept from tools. A server that runs as a command shares the container's user, and so can \
                    read the key and the passphrase in its environment.";
    lines.into_iter().chain(runs_commands.then_some(commands)).map(str::to_owned).collect()
}

pub fn when_wrapped() -> Vec<String> {
    vec![
        "Mandates. The SDK's server reads none, so the agent is bound only in the tools that go through mcp guard."
            .to_owned(),
    ]
}

/// An export is never open, whatever the agent's file says.
pub fn closed_auth(agent: &Agent) -> Option<String> {
    (agent.manifest.auth_kind() == AuthKind::None)
        .then(|| "The agent's file says auth none. The export takes only signed requests from its callers.".to_owned())
}
