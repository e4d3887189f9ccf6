//! The providers, and how each one's own client reads its address.

use std::fmt;
use std::str::FromStr;

use genai::adapter::AdapterKind;
use serde::{Deserialize, Serialize};
use ts_rs::TS;
use url::Url;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
#[ts(rename = "ModelProvider")]
pub enum Provider {
    Anthropic,
    OpenAi,
    Gemini,
    Ollama,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not a model provider; use anthropic, openai, gemini, ollama or scripted")]
pub struct UnknownProvider(String);

impl Provider {
    pub const ALL: [Self; 4] = [Self::Anthropic, Self::OpenAi, Self::Gemini, Self::Ollama];

    pub fn name(self) -> &'static str {
        match self {
            Self::Anthropic => "anthropic",
            Self::OpenAi => "openai",
            Self::Gemini => "gemini",
            Self::Ollama => "ollama",
        }
    }

    pub fn key_variable(self) -> Option<&'static str> {
        match self {
            Self::Anthropic => Some("ANTHROPIC_API_KEY"),
            Self::OpenAi => Some("OPENAI_API_KEY"),
            Self::Gemini => Some("GEMINI_API_KEY"),
            Self::Ollama => None,
        }
    }

    pub fn base_url_variable(self) -> Option<&'static str> {
        match self {
            Self::Anthropic => Some("ANTHROPIC_BASE_URL"),
            Self::OpenAi => Some("OPENAI_BASE_URL"),
            Self::Gemini => None,
            Self::Ollama => Some("OLLAMA_HOST"),
        }
    }

    pub fn default_base_url(self) -> &'static str {
        match self {
            Self::Anthropic => "https://api.anthropic.com",
            Self::OpenAi => "https://api.openai.com/v1",
            Self::Gemini => "https://generativelanguage.googleapis.com",
            Self::Ollama => "http://127.0.0.1:11434",
        }
    }

    /// The vendor's own service needs a key. Any other server decides for itself.
    pub fn needs_key(self, base_url: Option<&str>) -> bool {
        self.key_variable().is_some() && self.api_root(base_url) == self.api_root(None)
    }

    /// The URL, ending in a slash, that request paths are appended to.
    pub(super) fn api_root(self, base_url: Option<&str>) -> String {
        let base = base_url.map(str::trim).filter(|base| !base.is_empty()).unwrap_or(self.default_base_url());
        let base = base.trim_end_matches('/');
        match self {
            Self::OpenAi => format!("{base}/"),
            Self::Anthropic => format!("{}/v1/", base.trim_end_matches("/v1")),
            Self::Gemini => format!("{}/v1beta/", base.trim_end_matches("/v1beta")),
            Self::Ollama => format!("{}/", ollama_host(base).trim_end_matches('/')),
        }
    }

    pub(super) fn adapter(self) -> AdapterKind {
        match self {
            Self::Anthropic => AdapterKind::Anthropic,
            Self::OpenAi => AdapterKind::OpenAI,
            Self::Gemini => AdapterKind::Gemini,
            Self::Ollama => AdapterKind::Ollama,
        }
    }
}

/// `OLLAMA_HOST` also tells the server where to listen, so it may lack a scheme, host or port, or name every interface.
fn ollama_host(text: &str) -> String {
    let mut full = text.to_owned();
    if !text.contains("://") {
        let (authority, path) = text.split_once('/').unwrap_or((text, ""));
        let has_port = authority.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok());
        let host = if authority.starts_with(':') { "127.0.0.1" } else { "" };
        full = format!("http://{host}{authority}{}/{path}", if has_port { "" } else { ":11434" });
    }
    match Url::parse(&full).as_ref().map(Url::host_str) {
        Ok(Some("0.0.0.0")) => full.replacen("0.0.0.0", "127.0.0.1", 1),
        Ok(Some("[::]")) => full.replacen("[::]", "[::1]", 1),
        _ => full,
    }
}

impl FromStr for Provider {
    type Err = UnknownProvider;

    fn from_str(name: &str) -> Result<Self, UnknownProvider> {
        Self::ALL.into_iter().find(|provider| provider.name() == name).ok_or_else(|| UnknownProvider(name.to_owned()))
    }
}

impl fmt::Display for Provider {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

#[cfg(test)]
mod tests {
    use super::Provider::*;

    #[test]
    fn base_urls_read_as_the_vendors_read_them() {
        for (provider, base, root) in [
            (OpenAi, "", "https://api.openai.com/v1/"),
            (OpenAi, "http://localhost:8080/api/", "http://localhost:8080/api/"),
            (Anthropic, "https://proxy.example/claude", "https://proxy.example/claude/v1/"),
            (Anthropic, "https://proxy.example/v1/", "https://proxy.example/v1/"),
            (Gemini, " ", "https://generativelanguage.googleapis.com/v1beta/"),
            (Ollama, "localhost", "http://localhost:11434/"),
            (Ollama, "0.0.0.0:5000", "http://127.0.0.1:5000/"),
            (Ollama, ":5000", "http://127.0.0.1:5000/"),
            (Ollama, "[::]", "http://[::1]:11434/"),
            (Ollama, "https://models.example/ollama", "https://models.example/ollama/"),
        ] {
            assert_eq!(provider.api_root(Some(base)), root);
        }
    }

    #[test]
    fn only_a_vendors_own_service_needs_a_key() {
        assert!(OpenAi.needs_key(None) && OpenAi.needs_key(Some("https://api.openai.com/v1/")));
        assert!(!OpenAi.needs_key(Some("http://127.0.0.1:8080/v1")) && !Ollama.needs_key(None));
    }
}
