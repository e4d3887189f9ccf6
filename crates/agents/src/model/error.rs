//! Why a model gave no reply, in words that name the cause and never hold the key.

use std::time::Duration;

use reqwest::header::{HeaderMap, RETRY_AFTER};
use serde_json::Value;

use super::Provider;

#[derive(Debug, thiserror::Error)]
#[error("{error}")]
pub struct ModelFailure {
    pub error: ModelError,
    /// The text that had been streamed before the failure.
    pub partial_text: String,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ModelError {
    #[error("the {provider} base URL cannot be used: {reason}")]
    BaseUrl { provider: Provider, reason: String },
    #[error("{0} needs an API key; add one in Settings or set {name}", name = .0.key_variable().unwrap_or("it"))]
    MissingKey(Provider),
    #[error("the {0} API key holds characters that no key has; paste it again")]
    MalformedKey(Provider),
    #[error("no model is named; set \"model\" in the agent")]
    MissingModel,
    #[error("cannot reach the model server at {server} ({cause}); check that it is running and the base URL is right")]
    Unreachable { server: String, cause: String },
    #[error("{server} refused the API key (HTTP {status}); check the key")]
    KeyRefused { server: String, status: u16 },
    #[error("{server} does not know the model {model:?}; check its name and the base URL ({detail})")]
    UnknownModel { server: String, model: String, detail: String },
    #[error("{server} answered with a redirect, which a key never follows; use the final address as the base URL")]
    Redirected { server: String },
    #[error("{server} answered HTTP {status}: {detail}{}", wait_hint(.retry_after))]
    Status { server: String, status: u16, detail: String, retry_after: Option<Duration> },
    #[error("the model server reported an error: {0}")]
    Reported(String),
    #[error("the model stopped without finishing its reply ({0})")]
    Stopped(String),
    #[error("the model's reply was cut off before its end")]
    Cut,
    #[error("the model's reply cannot be read: {0}")]
    Unreadable(String),
    #[error("the model's reply passed the limit of {0} bytes")]
    TooLarge(usize),
    #[error("the model sent nothing for {0:?}")]
    Silent(Duration),
    #[error("the model's reply was still going after {0:?}")]
    TooLong(Duration),
    #[error("the script uses {{{{{0}}}}}, and the last result has nothing there")]
    Placeholder(String),
    #[error("what the placeholders stand for is over the limit of 16 MiB")]
    Overfilled,
}

fn wait_hint(retry_after: &Option<Duration>) -> String {
    retry_after.map(|wait| format!("; try again in {} s", wait.as_secs())).unwrap_or_default()
}

impl From<ModelError> for ModelFailure {
    fn from(error: ModelError) -> Self {
        Self { error, partial_text: String::new() }
    }
}

impl ModelError {
    /// How long to wait before asking again, where asking again may help.
    pub(super) fn retry_delay(&self, backoff: Duration) -> Option<Duration> {
        match self {
            Self::Status { status: 408 | 429 | 500.., retry_after, .. } => Some(retry_after.unwrap_or(backoff)),
            Self::Cut => Some(backoff),
            Self::Reported(detail) if detail.to_lowercase().contains("overloaded") => Some(backoff),
            _ => None,
        }
    }
}

/// What is needed to word a failure of one request.
pub(super) struct Diagnosis<'a> {
    pub server: &'a str,
    pub model: Option<&'a str>,
    pub key: Option<&'a str>,
}

impl Diagnosis<'_> {
    pub fn explain(&self, error: &genai::Error) -> ModelError {
        use genai::Error::{ChatResponse, HttpError, StreamParse, WebAdapterCall, WebStream};
        use genai::webc::Error::{Reqwest, ResponseFailedStatus};
        match error {
            HttpError { status, body, headers, .. }
            | WebAdapterCall { webc_error: ResponseFailedStatus { status, body, headers }, .. } => {
                self.explain_status(status.as_u16(), body, headers)
            }
            WebAdapterCall { webc_error: Reqwest(error), .. } => self.explain_network(error),
            WebAdapterCall { .. } => ModelError::Unreadable("it is not JSON; check the base URL".to_owned()),
            WebStream { error, .. } => match (error.downcast_ref(), error.downcast_ref()) {
                (Some(error), _) => self.explain(error),
                (_, Some(error)) => self.explain_network(error),
                _ => ModelError::Unreadable(self.clean(&error.to_string())),
            },
            ChatResponse { body, .. } => self.reported(body),
            StreamParse { serde_error, .. } if serde_error.is_eof() => ModelError::Cut,
            StreamParse { serde_error, .. } => ModelError::Unreadable(serde_error.to_string()),
            other => ModelError::Unreadable(self.clean(&other.to_string())),
        }
    }

    pub fn reported(&self, body: &Value) -> ModelError {
        ModelError::Reported(self.clean(&message_in(body)))
    }

    fn explain_network(&self, error: &reqwest::Error) -> ModelError {
        if error.is_connect() {
            ModelError::Unreachable { server: self.server.to_owned(), cause: transport::root_cause(error) }
        } else {
            ModelError::Cut
        }
    }

    fn explain_status(&self, status: u16, body: &str, headers: &HeaderMap) -> ModelError {
        let server = self.server.to_owned();
        let detail = self.clean(&serde_json::from_str(body).map_or_else(|_| body.to_owned(), |json| message_in(&json)));
        // Gemini refuses a key with 400. A refusal's text is dropped, because some quote part of the key.
        let is_about_key = detail.to_lowercase().contains("api key");
        match (status, self.model) {
            (300..400, _) => ModelError::Redirected { server },
            (401, _) => ModelError::KeyRefused { server, status },
            (400 | 403, _) if is_about_key => ModelError::KeyRefused { server, status },
            (404, Some(model)) => ModelError::UnknownModel { server, model: model.to_owned(), detail },
            _ => ModelError::Status { server, status, detail, retry_after: retry_after(headers) },
        }
    }

    fn clean(&self, text: &str) -> String {
        let text = self.key.map_or_else(|| text.to_owned(), |key| text.replace(key, crate::MASKED));
        match text.trim() {
            "" => "no reason given".to_owned(),
            text => text.chars().take(500).collect(),
        }
    }
}

fn message_in(body: &Value) -> String {
    let places = ["/error/message", "/0/error/message", "/error", "/message", "/detail", ""];
    places.iter().find_map(|place| body.pointer(place)?.as_str()).map_or_else(|| body.to_string(), str::to_owned)
}

/// The header holds either seconds or a date.
fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let text = headers.get(RETRY_AFTER)?.to_str().ok()?.trim();
    match text.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => {
            let date = chrono::DateTime::parse_from_rfc2822(text).ok()?;
            Some(date.signed_duration_since(chrono::Utc::now()).to_std().unwrap_or_default())
        }
    }
}
