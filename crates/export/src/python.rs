//! An agent as a project on the official Python SDK.

use std::path::Path;

use agents::mcp::ServerConfig;
use agents::model::Provider;
use protocol::manifest::AuthKind;
use secrecy::SecretString;
use serde_json::{Map, Value, json};
use studio::Result;
use studio::identity::TrustFile;
use studio::project::{Agent, Blueprint, Engine};
use studio::runtime::DEFAULT_MAX_STEPS;

use crate::outbound::{callers, list_model_variables, readme_context};
use crate::servers::PortableServers;
use crate::templates::render;
use crate::{Generated, escape, unenforced};

/// Where the servers' scripts go, so that none takes the place of a generated module.
pub const SERVERS: &str = "servers";
/// Anthropic's API has no default.
const ANTHROPIC_MAX_TOKENS: u32 = 4096;
/// Of the prompt, in one line of source.
const PROMPT_WIDTH: usize = 100;

/// Gives the secrets that it took out.
pub fn generate(
    blueprint: &Blueprint,
    trust: &TrustFile,
    root: &Path,
    generated: &mut Generated,
) -> Result<Vec<SecretString>> {
    let Blueprint { agent, .. } = blueprint;
    let (manifest, bearer) = (&agent.manifest, agent.manifest.auth_kind() == AuthKind::Bearer);
    list_model_variables(agent, generated);
    if bearer {
        generated.reads("AROHA_BEARER_TOKEN", "a long random token, which callers send", true);
    }
    note_what_stays_behind(blueprint, generated);
    let own = blueprint.servers.iter().filter(|(name, _)| agent.servers().any(|used| used == *name));
    let servers =
        PortableServers::new(own.filter(|(_, server)| !matches!(server, ServerConfig::Builtin(_))), generated)?;
    servers.copy_scripts(root, SERVERS, generated)?;
    generated.not_enforced = unenforced::in_python(blueprint);
    generated.commands = commands(generated);

    let skills = agent.skills().filter_map(|skill| blueprint.skills.get(skill));
    let prompt = manifest.system_prompt.iter().chain(skills).map(String::as_str).collect::<Vec<_>>().join("\n\n");
    let (provider, model_template) = match agent.engine {
        Engine::Hosted(Provider::Anthropic) => ("anthropic", "python/anthropic.py"),
        Engine::Hosted(provider) => (provider.name(), "python/openai.py"),
        Engine::Scripted | Engine::Remote(_) => ("scripted", "python/scripted.py"),
    };
    let own = json!({
        "prompt_lines": source_lines(&prompt),
        "callers": callers(trust),
        "bearer": bearer,
        "provider": provider,
        "model": manifest.model.as_deref().unwrap_or_default(),
        "memory": if manifest.remembers_sessions() { "session" } else { "none" },
        "max_steps": agent.settings.max_steps.unwrap_or(DEFAULT_MAX_STEPS),
        "options": model_options(agent),
        "parallel": agent.settings.parallel_tool_calls,
        // Written out here, since a template would sort its keys.
        "script": escape::python(&json!(agent.settings.script.clone().unwrap_or_default())),
        "servers": servers.configs,
        "only_tools": agent.settings.only_tools,
        "has_scripts": !generated.files.is_empty(),
    });
    let mut context = readme_context(agent, generated);
    own.as_object().into_iter().flatten().for_each(|(name, value)| context[name] = value.clone());
    let scripts = std::mem::take(&mut generated.files);
    for (file, template) in [
        ("agent.py", "python/agent.py"),
        ("model.py", model_template),
        ("tools.py", "python/tools.py"),
        ("requirements.txt", "python/requirements.txt"),
        ("README.md", "python/README.md"),
        (".env.example", "env.example"),
    ] {
        generated.add(file, render(template, &context)?);
    }
    generated.add(".gitignore", ".env\n.venv\n__pycache__\n");
    generated.files.extend(scripts);
    Ok(servers.removed)
}

fn note_what_stays_behind(blueprint: &Blueprint, generated: &mut Generated) {
    let agent = &blueprint.agent;
    let is_builtin = |name: &&str| matches!(blueprint.servers.get(*name), Some(ServerConfig::Builtin(_)));
    let servers = agent.servers().filter(is_builtin).map(|name| format!("the built-in server {name}"));
    let callees = agent.sub_agents().map(|name| format!("the sub-agent {name}"));
    let offers = agent.settings.offers.keys().map(|name| format!("the offer {name}"));
    let left_out: Vec<String> = servers.chain(callees).chain(offers).collect();
    if !left_out.is_empty() {
        let list = left_out.join(", ");
        generated
            .notes
            .push(format!("Left out, since only the Studio runs them: {list}. The docker export keeps them."));
    }
    generated.notes.extend(unenforced::closed_auth(agent));
}

fn commands(generated: &Generated) -> Vec<String> {
    let needs_variables = generated.variables.iter().any(|variable| variable.required);
    let variables = ["cp .env.example .env  # then fill it in", "set -a && . ./.env && set +a"];
    let setup = ["python3 -m venv .venv && . .venv/bin/activate", "pip install -r requirements.txt"];
    let all = setup.into_iter().chain(variables.into_iter().filter(|_| needs_variables)).chain(["python agent.py"]);
    all.map(str::to_owned).collect()
}

fn model_options(agent: &Agent) -> Map<String, Value> {
    let (temperature, max_tokens) = (agent.settings.temperature, agent.settings.max_tokens);
    let options = match agent.engine {
        Engine::Hosted(Provider::Anthropic) => [
            ("max_tokens", json!(max_tokens.unwrap_or(ANTHROPIC_MAX_TOKENS))),
            // Its client has no argument for this.
            ("extra_body", json!(temperature.map(|temperature| json!({"temperature": temperature})))),
        ],
        Engine::Hosted(Provider::OpenAi) => {
            [("max_completion_tokens", json!(max_tokens)), ("temperature", json!(temperature))]
        }
        _ => [("max_tokens", json!(max_tokens)), ("temperature", json!(temperature))],
    };
    options.into_iter().filter(|(_, value)| !value.is_null()).map(|(name, value)| (name.to_owned(), value)).collect()
}

/// Pieces that add up to `text`, each ending at a line break or, if that is far off, after a space.
fn source_lines(text: &str) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_inclusive([' ', '\n']) {
        match lines.last_mut() {
            Some(line) if word == "\n" || (!line.ends_with('\n') && line.len() + word.len() <= PROMPT_WIDTH) => {
                line.push_str(word);
            }
            _ => lines.push(word.to_owned()),
        }
    }
    lines
}
