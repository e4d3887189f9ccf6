//! Calling agents and serving them: runs over HTTP and SSE, and signed messages over HTTP and WebSocket.
//!
//! This crate proves who is calling. What a caller may do is the application's decision, made in [`Agent::admit`].

mod client;
pub mod endpoint;
mod exposure;
mod identity;
pub mod listener;
pub mod net;
mod server;
mod wire;

pub use client::{
    AgentCard, AgentClient, CallError, CallFailure, DEFAULT_SILENCE_LIMIT, Documents, MessageClient, MessageReplies,
    PreparedMessage, PreparedPost, PreparedRun, RunStep, RunStream, SentRequest,
};
pub use endpoint::{Endpoint, EndpointError};
pub use exposure::{Exposure, HostName, HostNameError};
pub use identity::{KeyResolver, MemoryNonces, NonceStore, NonceStoreError, SelfCertifyingOnly, Signer};
pub use listener::ServerHandle;
pub use net::{NetError, root_cause};
pub use server::{
    Agent, AgentServer, Answering, Doorway, Events, FunctionAgent, Inbound, Refusal, RunUpdate, ServerAuth, Visit,
};
pub use wire::{ReportedUsage, ResumeBody, ResumeDecision, RunBody, RunReply, StreamEvent};

/// Servers answer 413 above this, and clients do not send more.
pub const MAX_REQUEST_BYTES: usize = 1 << 20;
/// The largest JSON reply, and the largest single event of a stream.
pub const MAX_REPLY_BYTES: usize = 8 << 20;
/// The most that one stream may carry in all.
pub const MAX_STREAM_BYTES: usize = 64 << 20;

/// Stands in for a secret wherever one would be shown.
const MASK: &str = "********";

pub mod route {
    pub const RUN: &str = "/v1/run";
    pub const RESUME: &str = "/v1/resume";
    pub const HEALTH: &str = "/health";
    pub const WELL_KNOWN: &str = "/.well-known/aroha-agent.json";
    pub const A2A_CARD: &str = "/.well-known/agent-card.json";
    pub const MESSAGES: &str = "/aroha/v1";
    pub const MESSAGE_STREAM: &str = "/aroha/stream";
}

mod header {
    pub const MANDATE: &str = "aroha-mandate";
    /// Marks a refusal, so that a caller can tell our 503 from a proxy's, after which the agent may have run.
    pub const NOT_RUN: &str = "x-mandate-studio-not-run";
    /// Marks a stream whose agent acts on every decision. The Python SDK's agents take each one as an approval.
    pub const HEEDS_DECISIONS: &str = "x-mandate-studio-heeds-decisions";
}
