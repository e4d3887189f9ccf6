//! Language models behind one trait: four hosted or local providers, and scripts that need no model at all.

mod conversation;
mod error;
mod frames;
mod history;
mod hosted;
mod names;
mod price;
mod provider;
mod reply;
mod request;
mod schema;
mod script;
mod template;

pub use conversation::{
    MalformedArguments, Message, ModelReply, ModelRequest, ProviderData, TokenUsage, ToolCall, ToolResult, ToolSpec,
};
pub use error::{ModelError, ModelFailure};
pub use hosted::{HostedModel, ModelConfig, ModelLimits};
pub use provider::{Provider, UnknownProvider};
pub use script::{Script, ScriptCall, ScriptRule, ScriptStep};
pub use template::Placeholders;

/// Receives each piece of a reply's text as it arrives.
pub type OnText<'a> = dyn FnMut(&str) + Send + 'a;

#[async_trait::async_trait]
pub trait Model: Send + Sync {
    /// Streams one reply. Dropping the future cancels the request.
    async fn complete(&self, request: &ModelRequest, on_text: &mut OnText<'_>) -> Result<ModelReply, ModelFailure>;
}
