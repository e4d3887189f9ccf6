//! An agent file: an Aroha manifest, plus a `studio` object that is never published.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use agents::model::{Provider, Script};
use authority::Policy;
use protocol::mandate::Terms;
use protocol::manifest::{CapabilityTarget, Manifest};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::Problem;
use super::document::{Document, suggestion};
use super::files::revision;
use super::{Offer, OfferPrice};

const SCRIPTED: &str = "scripted";
/// What the official SDK's servers call themselves.
const CUSTOM: &str = "custom";
const EVERY_CALL: &str = "*";
/// In the order in which a file has them.
pub(super) const FIELDS: [&str; 13] = [
    "$schema",
    "arohaProtocolVersion",
    "did",
    "name",
    "description",
    "endpoint",
    "provider",
    "model",
    "systemPrompt",
    "memory",
    "auth",
    "capabilities",
    "studio",
];

#[derive(Clone, Debug)]
pub struct Agent {
    /// Its file's name without `.json`, by which everything refers to it.
    pub name: String,
    pub manifest: Manifest,
    pub settings: AgentSettings,
    pub engine: Engine,
    pub revision: String,
}

/// What answers for an agent.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Engine {
    Scripted,
    Hosted(Provider),
    /// It runs elsewhere, at this base URL.
    Remote(String),
}

static SETTINGS_PROPERTIES: LazyLock<Vec<String>> = LazyLock::new(|| {
    let schema = schemars::schema_for!(AgentSettings);
    schema.as_value()["properties"].as_object().into_iter().flatten().map(|(name, _)| name.clone()).collect()
});

#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct AgentSettings {
    /// What the `scripted` provider does. Without one it echoes.
    pub script: Option<Script>,
    /// For each capability of this agent, the tools (`SERVER/TOOL`) and agents (`agent:NAME`) that it uses.
    pub provides: BTreeMap<String, Vec<String>>,
    /// For a server, the only tools of it that the model is shown. A server that is not named shows them all.
    pub only_tools: BTreeMap<String, Vec<String>>,
    /// The capabilities that sagas can reserve, commit and cancel. Each provides its quote and commit tools.
    pub offers: BTreeMap<String, Offer>,
    /// For each `agent:NAME`, the most that this agent passes on when it signs a mandate for it.
    pub delegate: BTreeMap<String, Terms>,
    /// Rules for a tool, an `agent:NAME`, a capability in `provides`, or `*` for every call. All that match apply.
    pub policy: BTreeMap<String, Policy>,
    pub temperature: Option<f64>,
    /// The most tokens in one reply.
    pub max_tokens: Option<u32>,
    pub parallel_tool_calls: Option<bool>,
    /// The most model calls in one turn; 25 unless set.
    pub max_steps: Option<u32>,
    /// The most tokens in one run, sub-agents included; 500,000 unless set.
    pub token_budget: Option<u64>,
}

/// The whole file, for its JSON Schema.
#[derive(JsonSchema)]
#[expect(dead_code, reason = "only its schema is used")]
pub struct AgentFile {
    #[serde(flatten)]
    manifest: Manifest,
    studio: Option<AgentSettings>,
}

/// `agent` is set unless one of the problems is an error.
pub struct CheckedAgent {
    pub agent: Option<Arc<Agent>>,
    pub problems: Vec<Problem>,
}

impl Agent {
    /// `missing` says what is wrong with a capability that the project lacks.
    pub fn check(name: &str, text: &str, missing: impl Fn(CapabilityTarget) -> Option<String>) -> CheckedAgent {
        let mut document = match Document::parse(text) {
            Ok(document) => document,
            Err(problem) => return CheckedAgent { agent: None, problems: vec![problem] },
        };
        let manifest: Manifest = document.read(&[]).unwrap_or_default();
        let mut settings: AgentSettings = document.read(&["studio"]).unwrap_or_default();
        for (path, message) in manifest.problems() {
            document.error(&path, message);
        }
        let engine = engine(&manifest).map_err(|(field, message)| document.error(&[field], message)).ok();
        provide_offers(&manifest, &mut settings, &mut document);
        check_settings(&manifest, &settings, &mut document);
        for (index, capability) in manifest.capabilities.iter().enumerate() {
            if let Some(message) = missing(capability.target()).filter(|_| !matches!(engine, Some(Engine::Remote(_)))) {
                document.warn(&["capabilities", &index.to_string(), "id"], message);
            }
        }
        let keys: Vec<String> =
            document.value.as_object().into_iter().flat_map(|members| members.keys().cloned()).collect();
        for key in keys.iter().filter(|key| !FIELDS.contains(&key.as_str())) {
            let hint = suggestion(key, FIELDS);
            if SETTINGS_PROPERTIES.contains(key) {
                document.warn(&[key], "this field means nothing here; put it inside \"studio\"");
            } else if !hint.is_empty() {
                document.warn(&[key], format!("this field is kept, but means nothing here{hint}"));
            }
        }
        let agent = engine.filter(|_| !document.has_errors()).map(|engine| Self {
            name: name.to_owned(),
            manifest,
            settings,
            engine,
            revision: revision(text),
        });
        document.problems.sort_by_key(|problem| (problem.line, problem.column));
        CheckedAgent { agent: agent.map(Arc::new), problems: document.problems }
    }

    pub fn is_local(&self) -> bool {
        !matches!(self.engine, Engine::Remote(_))
    }

    pub fn servers(&self) -> impl Iterator<Item = &str> {
        self.targets().filter_map(|target| if let CapabilityTarget::Mcp(server) = target { Some(server) } else { None })
    }

    pub fn skills(&self) -> impl Iterator<Item = &str> {
        self.targets().filter_map(|target| if let CapabilityTarget::Skill(skill) = target { Some(skill) } else { None })
    }

    /// Each as its file names it: a project agent's name, or a DID.
    pub fn sub_agents(&self) -> impl Iterator<Item = &str> {
        self.targets().filter_map(|target| if let CapabilityTarget::Agent(agent) = target { Some(agent) } else { None })
    }

    /// Its capabilities that use the tool or sub-agent `id`.
    pub fn capabilities_using(&self, id: &str) -> Vec<String> {
        let uses = |(_, used): &(&String, &Vec<String>)| used.iter().any(|used| used == id);
        self.settings.provides.iter().filter(uses).map(|(capability, _)| capability.clone()).collect()
    }

    /// The policies that apply to the tool or sub-agent `id`, each with its name.
    pub fn policies_for<'a>(&'a self, id: &'a str) -> impl Iterator<Item = (&'a String, &'a Policy)> {
        let uses =
            move |name: &str| self.settings.provides.get(name).is_some_and(|used| used.iter().any(|used| used == id));
        self.settings.policy.iter().filter(move |(name, _)| *name == EVERY_CALL || *name == id || uses(name))
    }

    /// As one run sees it. Its file stays as it is.
    pub fn with_overrides(&self, overrides: &crate::runtime::Overrides) -> crate::Result<Self> {
        let mut manifest = self.manifest.clone();
        manifest.provider = overrides.provider.clone().or(manifest.provider);
        manifest.model = overrides.model.clone().or(manifest.model);
        manifest.system_prompt = overrides.system_prompt.clone().or(manifest.system_prompt);
        let engine =
            engine(&manifest).map_err(|(field, message)| crate::Error::bad_input(format!("{field}: {message}")))?;
        Ok(Self { manifest, engine, ..self.clone() })
    }

    /// Whether `id` is a tool of one of its servers, or one of its sub-agents.
    pub fn declares(&self, id: &str) -> bool {
        declares(&self.manifest, id)
    }

    fn targets(&self) -> impl Iterator<Item = CapabilityTarget<'_>> {
        self.manifest.capabilities.iter().filter(|_| self.is_local()).map(|capability| capability.target())
    }
}

fn declares(manifest: &Manifest, id: &str) -> bool {
    manifest.capabilities.iter().any(|capability| match capability.target() {
        CapabilityTarget::Mcp(server) => id.strip_prefix(server).is_some_and(|tool| tool.starts_with('/')),
        CapabilityTarget::Agent(_) => capability.id == id,
        _ => false,
    })
}

fn engine(manifest: &Manifest) -> Result<Engine, (&'static str, String)> {
    let choices = || [SCRIPTED].into_iter().chain(Provider::ALL.map(Provider::name)).chain([CUSTOM]);
    let listed = || choices().collect::<Vec<_>>().join(", ");
    let provider = manifest.provider.as_deref().map(|provider| provider.trim().to_lowercase());
    match (provider.as_deref(), &manifest.endpoint) {
        (Some(SCRIPTED), _) => Ok(Engine::Scripted),
        (None | Some(CUSTOM), Some(endpoint)) => Ok(Engine::Remote(endpoint.clone())),
        (Some(CUSTOM), None) => Err(("endpoint", "a custom agent runs elsewhere, so it needs its URL".to_owned())),
        (None, None) => Err(("provider", format!("choose one of {}", listed()))),
        (Some(name), _) => match name.parse() {
            Ok(_) if manifest.model.as_deref().is_none_or(|model| model.trim().is_empty()) => {
                Err(("model", format!("name the {name} model to use")))
            }
            Ok(provider) => Ok(Engine::Hosted(provider)),
            Err(_) => Err(("provider", format!("{name:?} is not one of {}{}", listed(), suggestion(name, choices())))),
        },
    }
}

/// Checks each offer, and adds its tools to what its capability provides. An undo needs no mandate.
fn provide_offers(manifest: &Manifest, settings: &mut AgentSettings, document: &mut Document) {
    for (capability, offer) in &settings.offers {
        let provided = settings.provides.entry(capability.clone()).or_default();
        for (field, tool) in offer.calls().map(|(field, call)| (field, &call.call)) {
            if tool.starts_with("agent:") || !declares(manifest, tool) {
                let message = format!("{tool} is not a tool of a server that is listed in capabilities");
                document.error(&["studio", "offers", capability, field, "call"], message);
            } else if field != "undo" && !provided.contains(tool) {
                provided.push(tool.clone());
            }
        }
        if matches!(&offer.price_usd, OfferPrice::Quoted(text) if !text.contains("{{")) {
            let message = "write a number without quotes, or a placeholder such as {{quote.totalUsd}}";
            document.error(&["studio", "offers", capability, "priceUsd"], message);
        }
        if !manifest.capabilities.iter().any(|listed| listed.id == *capability) {
            let message = "it is not listed in capabilities, so a registry search will not find it";
            document.warn(&["studio", "offers", capability], message);
        }
    }
}

fn check_settings(manifest: &Manifest, settings: &AgentSettings, document: &mut Document) {
    // If the list could not be read, everything that refers to it would be reported too.
    if document.problems.iter().any(|problem| problem.field.starts_with("capabilities")) {
        return;
    }
    let undeclared = |id: &str| format!("{id} is not a tool of a server, or an agent, that is listed in capabilities");
    for (capability, used) in &settings.provides {
        for (index, id) in used.iter().enumerate().filter(|(_, id)| !declares(manifest, id)) {
            document.error(&["studio", "provides", capability, &index.to_string()], undeclared(id));
        }
    }
    for server in settings.only_tools.keys().filter(|server| !declares(manifest, &format!("{server}/"))) {
        document.error(&["studio", "onlyTools", server], format!("mcp:{server} is not listed in capabilities"));
    }
    // A misspelt name would leave its tool without the rules that were meant for it.
    for name in settings
        .policy
        .keys()
        .filter(|name| *name != EVERY_CALL && !settings.provides.contains_key(*name) && !declares(manifest, name))
    {
        document.error(&["studio", "policy", name], format!("{}, nor a capability in provides", undeclared(name)));
    }
    for id in settings.delegate.keys().filter(|id| !declares(manifest, id)) {
        document.error(&["studio", "delegate", id], undeclared(id));
    }
}
