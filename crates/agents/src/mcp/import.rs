//! Reads the MCP configuration of another app, and takes the secrets out of it.

use std::collections::BTreeMap;

use jsonc_parser::ParseOptions;
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::command_line::{entry_of, entry_of_words};
use super::mask::looks_secret;
use super::references::references_in;
use super::{Reference, ServerConfig};

const MAX_CONFIG_BYTES: usize = 1 << 20;
/// Claude Desktop and Cursor, VS Code's `mcp.json`, and its settings and workspace files.
const SERVER_LISTS: [&str; 4] = ["/mcpServers", "/servers", "/mcp/servers", "/settings/mcp/servers"];

#[derive(Default)]
pub struct Imported {
    /// Entries for `mcp.json`, in the order of the text.
    pub servers: Vec<(String, ServerConfig)>,
    pub secrets: Vec<ImportedSecret>,
    /// What was left out, and why.
    pub notes: Vec<String>,
}

pub struct ImportedSecret {
    /// The `NAME` of a `${secret:NAME}`.
    pub name: String,
    /// `None` where the other app would have asked the user.
    pub value: Option<SecretString>,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum ImportError {
    #[error("the configuration is larger than 1 MiB")]
    TooLarge,
    #[error("the configuration is not JSON: {0}")]
    Syntax(String),
    #[error("no MCP servers were found; paste the whole file, with its \"mcpServers\" or \"servers\" object")]
    NoServers,
}

/// Takes a Claude Desktop, Cursor or VS Code file, or just the servers from one. An entry may also be one line of text:
/// a command or a URL. A broken entry becomes a note.
pub fn import_config(text: &str) -> Result<Imported, ImportError> {
    if text.len() > MAX_CONFIG_BYTES {
        return Err(ImportError::TooLarge);
    }
    let text = text.trim_start_matches('\u{feff}');
    let text = if text.trim_start().starts_with('"') { format!("{{{text}\n}}") } else { text.to_owned() };
    let file: Value = jsonc_parser::parse_to_serde_value(&text, &ParseOptions::default())
        .map_err(|error| ImportError::Syntax(error.to_string()))?;
    let mut imported = Imported::default();
    for (name, entry) in server_list(&file).ok_or(ImportError::NoServers)? {
        let words = || Vec::<String>::deserialize(entry).ok();
        match entry.as_str().map(entry_of).or_else(|| Some(entry_of_words(&words()?))) {
            None => imported.add(name, entry),
            Some(Some(entry)) => imported.add(name, &entry),
            Some(None) => imported.notes.push(format!("{name} was left out: it has no command, or a quote left open")),
        }
    }
    Ok(imported)
}

fn server_list(file: &Value) -> Option<&Map<String, Value>> {
    let is_server = |entry: &Value| entry.get("command").or(entry.get("url")).is_some();
    let named = SERVER_LISTS.iter().find_map(|place| file.pointer(place)?.as_object());
    named.or(file.as_object().filter(|bare| bare.values().any(is_server))).filter(|servers| !servers.is_empty())
}

impl Imported {
    fn add(&mut self, server: &str, entry: &Value) {
        let mut config = match serde_json::from_value(entry.clone()) {
            Ok(_) if entry["disabled"] == true => {
                return self.notes.push(format!("{server} was left out: it is disabled"));
            }
            Ok(config) => config,
            // Serde's own message could quote a secret.
            Err(_) => {
                return self.notes.push(format!("{server} was left out: it needs a valid \"command\" or \"url\""));
            }
        };
        let ignored = ["cwd", "envFile"].into_iter().filter(|key| entry.get(key).is_some());
        self.notes.extend(ignored.map(|key| format!("{server}: \"{key}\" is not used here")));
        if entry["type"] == "sse" {
            self.notes.push(format!("{server} uses the older SSE transport; give it its streamable HTTP URL"));
        }
        let mut extractor = Extractor { server, secrets: &mut self.secrets };
        match &mut config {
            ServerConfig::Stdio { command, args, env } => {
                *command = extractor.translate(command);
                extractor.arguments(args);
                extractor.named(env);
            }
            ServerConfig::Http { url, headers } => {
                *url = extractor.value("url", url);
                extractor.named(headers);
            }
            ServerConfig::Builtin(_) => {}
        }
        self.servers.push((server.to_owned(), config));
    }
}

struct Extractor<'a> {
    server: &'a str,
    secrets: &'a mut Vec<ImportedSecret>,
}

impl Extractor<'_> {
    fn named(&mut self, values: &mut BTreeMap<String, String>) {
        for (name, value) in values {
            *value = self.value(name, value);
        }
    }

    /// Knows `--flag value`, `--flag=value`, `NAME=value` and `Header: value`.
    fn arguments(&mut self, arguments: &mut [String]) {
        let mut flag = None::<String>;
        for argument in arguments {
            let is_name = |name: &str| name.chars().all(|letter| letter.is_alphanumeric() || "-_".contains(letter));
            let labelled =
                argument.split_once(['=', ':']).filter(|(name, rest)| is_name(name) && !rest.starts_with("//"));
            let next_flag = (argument.starts_with('-') && labelled.is_none()).then(|| argument.clone());
            *argument = match (flag.take(), labelled) {
                _ if next_flag.is_some() => argument.clone(),
                (Some(flag), _) if looks_secret(&flag, "any") && !argument.starts_with('-') => {
                    self.value(&flag, argument)
                }
                (_, Some((name, rest))) => {
                    let value = rest.trim_start();
                    format!("{}{}", &argument[..argument.len() - value.len()], self.value(name, value))
                }
                _ => self.value("argument", argument),
            };
            flag = next_flag;
        }
    }

    fn value(&mut self, name: &str, value: &str) -> String {
        let value = self.translate(value);
        if let Some((address, query)) = value.split_once('?').filter(|(address, _)| address.contains("://")) {
            let address = self.value(name, address);
            let parameters = query.split('&').map(|parameter| match parameter.split_once('=') {
                Some((name, value)) => format!("{name}={}", self.value(name, value)),
                None => parameter.to_owned(),
            });
            return format!("{address}?{}", parameters.collect::<Vec<_>>().join("&"));
        }
        let is_secret = looks_secret(name, &value) || labels_a_secret(&value);
        if !is_secret || references_in(&value).next().is_some() || value.contains("${workspaceFolder}") {
            return value;
        }
        match value.strip_prefix("Bearer ") {
            Some(token) => format!("Bearer {}", self.keep(name, Some(token))),
            None => self.keep(name, Some(&value)).to_string(),
        }
    }

    /// Rewrites the variables of VS Code and Cursor.
    fn translate(&mut self, text: &str) -> String {
        let text = text.replace("${userHome}", "${env:HOME}").replace("${pathSeparator}", "/").replace("${/}", "/");
        let (mut translated, mut rest) = (String::new(), text.as_str());
        while let Some((before, input)) = rest.split_once("${input:")
            && let Some((id, after)) = input.split_once('}')
        {
            translated += &format!("{before}{}", self.keep(id, None));
            rest = after;
        }
        translated + rest
    }

    fn keep(&mut self, label: &str, value: Option<&str>) -> Reference {
        let stem = format!("{}.{}", self.server, label.trim_start_matches('-'))
            .replace(|letter: char| !letter.is_ascii_alphanumeric() && !"._-".contains(letter), "_");
        let (mut name, mut number) = (stem.clone(), 1);
        while let Some(taken) = self.secrets.iter().find(|secret| secret.name == name) {
            if taken.value.as_ref().map(ExposeSecret::expose_secret) == value {
                return Reference::Secret(name);
            }
            number += 1;
            name = format!("{stem}-{number}");
        }
        self.secrets.push(ImportedSecret { name: name.clone(), value: value.map(SecretString::from) });
        Reference::Secret(name)
    }
}

/// Whether it has a secret's name and then a value, as a connection string or JSON does.
pub fn labels_a_secret(text: &str) -> bool {
    let is_padding = |letter: char| letter.is_whitespace() || "\"'\\".contains(letter);
    let is_in_name = |letter: char| letter.is_ascii_alphanumeric() || "_-".contains(letter);
    text.match_indices(['=', ':']).any(|(at, _)| {
        let name = text[..at].trim_end_matches(is_padding).rsplit(|letter| !is_in_name(letter)).next();
        let value = text[at + 1..]
            .trim_start_matches(is_padding)
            .split(|letter| is_padding(letter) || ",;}".contains(letter))
            .next();
        name.zip(value).is_some_and(|(name, value)| !value.starts_with('/') && looks_secret(name, value))
    })
}
