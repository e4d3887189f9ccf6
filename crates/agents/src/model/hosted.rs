//! A model on a server, spoken to through genai.

use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use genai::chat::ChatStreamEvent;
use genai::resolver::{AuthData, Endpoint as GenaiEndpoint, ProviderConfig};
use genai::{Headers, ModelIden, ServiceTarget};
use secrecy::{ExposeSecret, SecretString};
use tokio::time::{sleep, timeout};
use transport::Endpoint;

use super::error::Diagnosis;
use super::frames::{FrameWatcher, Seen};
use super::names::ToolNames;
use super::{Model, ModelError, ModelFailure, ModelReply, ModelRequest, OnText, Provider, price, reply, request};

const LIST_TIMEOUT: Duration = Duration::from_secs(15);
/// Each token comes wrapped in a frame many times its size.
const STREAM_BYTES_PER_REPLY_BYTE: usize = 32;

pub struct ModelConfig {
    pub provider: Provider,
    /// May be empty for [`HostedModel::list_models`].
    pub model: String,
    pub base_url: Option<String>,
    pub api_key: Option<SecretString>,
}

#[derive(Clone, Copy, Debug)]
pub struct ModelLimits {
    /// Text and tool arguments together.
    pub reply_bytes: usize,
    /// The longest wait for the next event of a stream.
    pub silence: Duration,
    /// For one reply, retries included.
    pub duration: Duration,
    pub retries: u32,
    /// The wait before the first retry, doubled for each later one, where the server names none.
    pub backoff: Duration,
    /// A longer `Retry-After` is reported and not waited for.
    pub retry_wait: Duration,
}

impl Default for ModelLimits {
    fn default() -> Self {
        Self {
            reply_bytes: 2 << 20,
            silence: Duration::from_secs(120),
            duration: Duration::from_secs(600),
            retries: 2,
            backoff: Duration::from_millis(500),
            retry_wait: Duration::from_secs(60),
        }
    }
}

pub struct HostedModel {
    provider: Provider,
    model: String,
    api_root: String,
    endpoint: Endpoint,
    api_key: Option<SecretString>,
    limits: ModelLimits,
}

impl HostedModel {
    /// Checks the settings, and makes no request.
    pub fn new(config: ModelConfig) -> Result<Self, ModelError> {
        let ModelConfig { provider, model, base_url, api_key } = config;
        let endpoint = provider.api_root(base_url.as_deref()).parse::<Endpoint>();
        let endpoint = endpoint.map_err(|error| ModelError::BaseUrl { provider, reason: error.to_string() })?;
        let key = api_key.as_ref().map(|key| key.expose_secret().trim()).filter(|key| !key.is_empty());
        match key {
            None if provider.needs_key(base_url.as_deref()) => return Err(ModelError::MissingKey(provider)),
            Some(key) if !key.bytes().all(|byte| (b' '..=b'~').contains(&byte)) => {
                return Err(ModelError::MalformedKey(provider));
            }
            _ => {}
        }
        let api_root = endpoint.join("/");
        let api_key = key.map(SecretString::from);
        Ok(Self { provider, model, api_root, endpoint, api_key, limits: ModelLimits::default() })
    }

    pub fn with_limits(self, limits: ModelLimits) -> Self {
        Self { limits, ..self }
    }

    /// The server's models, sorted. This also tests the address and the key, and spends no tokens.
    pub async fn list_models(&self) -> Result<Vec<String>, ModelError> {
        let diagnosis = Diagnosis { model: None, ..self.diagnosis() };
        let config = ProviderConfig {
            endpoint: Some(GenaiEndpoint::from_owned(self.api_root.as_str())),
            auth: Some(self.key().map_or(AuthData::None, AuthData::from_single)),
        };
        let listed = timeout(LIST_TIMEOUT, self.client()?.all_model_names(self.provider.adapter(), config)).await;
        let listed = listed.map_err(|_| ModelError::Silent(LIST_TIMEOUT))?;
        let mut models = listed.map_err(|error| diagnosis.explain(&error))?;
        models.sort();
        Ok(models)
    }

    async fn stream_with_retries(
        &self,
        request: &ModelRequest,
        text: &mut String,
        on_text: &mut OnText<'_>,
    ) -> Result<ModelReply, ModelError> {
        let mut backoff = self.limits.backoff;
        for _ in 0..self.limits.retries {
            let error = match self.stream(request, text, on_text).await {
                Err(error) if text.is_empty() => error,
                outcome => return outcome,
            };
            sleep(error.retry_delay(backoff).filter(|wait| *wait <= self.limits.retry_wait).ok_or(error)?).await;
            backoff = backoff.saturating_mul(2);
        }
        self.stream(request, text, on_text).await
    }

    async fn stream(
        &self,
        request: &ModelRequest,
        text: &mut String,
        on_text: &mut OnText<'_>,
    ) -> Result<ModelReply, ModelError> {
        let diagnosis = self.diagnosis();
        let names = ToolNames::new(request);
        let watcher = Arc::new(FrameWatcher::new(self.provider));
        let (chat, options) = request::translate(self.provider, request, &names);
        let options = options.with_raw_frame_sink_arc(watcher.clone());
        let started = self.client()?.exec_chat_stream(self.target(), chat, Some(&options)).await;
        let mut stream = started.map_err(|error| diagnosis.explain(&error))?.stream;
        let end = loop {
            let event = tokio::select! {
                event = stream.next() => event,
                () = watcher.arrived.notified() => Some(Ok(ChatStreamEvent::Heartbeat)),
                () = sleep(self.limits.silence) => return Err(ModelError::Silent(self.limits.silence)),
            };
            self.check_frames(&watcher.seen.lock())?;
            match event.transpose().map_err(|error| diagnosis.explain(&error))? {
                Some(ChatStreamEvent::Chunk(chunk)) if !chunk.content.is_empty() => {
                    self.check_size(text.len() + chunk.content.len())?;
                    text.push_str(&chunk.content);
                    on_text(&chunk.content);
                }
                Some(ChatStreamEvent::End(end)) => break Some(end),
                Some(_) => {}
                None => break None,
            }
        };
        let seen = std::mem::take(&mut *watcher.seen.lock());
        let (mut reply, usage) = reply::assemble(self.provider, &names, text, seen, end)?;
        let argument_bytes: usize = reply.tool_calls.iter().map(|call| call.arguments.to_string().len()).sum();
        self.check_size(text.len() + argument_bytes)?;
        let cache = usage.and_then(|usage| usage.prompt_tokens_details).unwrap_or_default();
        reply.cost_usd =
            reply.usage.and_then(|tokens| price::cost(self.provider, &self.api_root, &self.model, tokens, cache));
        Ok(reply)
    }

    fn check_frames(&self, seen: &Seen) -> Result<(), ModelError> {
        if let Some(body) = &seen.error {
            return Err(self.diagnosis().reported(body));
        }
        if seen.skipped_event {
            return Err(ModelError::Unreadable("an event came without its name".to_owned()));
        }
        self.check_size(seen.bytes / STREAM_BYTES_PER_REPLY_BYTE)
    }

    fn check_size(&self, bytes: usize) -> Result<(), ModelError> {
        if bytes > self.limits.reply_bytes { Err(ModelError::TooLarge(self.limits.reply_bytes)) } else { Ok(()) }
    }

    /// Names everything, so that genai guesses no adapter and reads no environment variable.
    fn target(&self) -> ServiceTarget {
        // By itself genai cannot leave out an OpenAI key, or send one to Ollama.
        let optional_bearer = |path| {
            let header = self.key().map(|key| Headers::from(("authorization", format!("Bearer {key}"))));
            AuthData::RequestOverride { url: format!("{}{path}", self.api_root), headers: header.unwrap_or_default() }
        };
        let auth = match self.provider {
            Provider::OpenAi => optional_bearer("chat/completions"),
            Provider::Ollama => optional_bearer("api/chat"),
            Provider::Anthropic | Provider::Gemini => AuthData::from_single(self.key().unwrap_or_default()),
        };
        let model = ModelIden::new(self.provider.adapter(), &self.model);
        ServiceTarget { endpoint: GenaiEndpoint::from_owned(self.api_root.as_str()), auth, model }
    }

    fn client(&self) -> Result<genai::Client, ModelError> {
        let server = self.endpoint.authority().to_owned();
        let http =
            self.endpoint.client().map_err(|error| ModelError::Unreachable { server, cause: error.to_string() })?;
        let built = genai::Client::builder().with_reqwest(http.clone()).build();
        built.map_err(|error| self.diagnosis().explain(&error))
    }

    fn key(&self) -> Option<&str> {
        self.api_key.as_ref().map(ExposeSecret::expose_secret)
    }

    fn diagnosis(&self) -> Diagnosis<'_> {
        Diagnosis { server: self.endpoint.authority(), model: Some(&self.model), key: self.key() }
    }
}

#[async_trait::async_trait]
impl Model for HostedModel {
    async fn complete(&self, request: &ModelRequest, on_text: &mut OnText<'_>) -> Result<ModelReply, ModelFailure> {
        if self.model.trim().is_empty() {
            return Err(ModelError::MissingModel.into());
        }
        let mut text = String::new();
        let outcome = timeout(self.limits.duration, self.stream_with_retries(request, &mut text, on_text)).await;
        let outcome = outcome.unwrap_or(Err(ModelError::TooLong(self.limits.duration)));
        outcome.map_err(|error| ModelFailure { error, partial_text: text })
    }
}
