//! Tools, resources and prompts from MCP servers: child processes, streamable HTTP and the built-in example.

mod command_line;
mod config;
mod connection;
mod content;
mod environment;
mod error;
mod form;
mod http;
mod import;
mod log;
mod mask;
mod oauth;
mod process;
mod references;
mod schema;
mod session;
mod stdio;
mod travel;

pub use config::{Builtin, ServerConfig};
pub use connection::{ConnectOptions, Connection, McpLimits};
pub use content::{
    McpContent, McpPrompt, McpPromptArgument, McpPromptMessage, McpResource, McpServerInfo, McpTool, ToolOutput,
};
pub use environment::ChildEnvironment;
pub use error::{CallError, McpError};
pub use form::{FormError, ToolField, ToolFieldKind, ToolForm, ToolFormInput, ToolFormVariant};
pub use import::{ImportError, Imported, ImportedSecret, import_config, labels_a_secret};
pub use mask::{Mask, looks_secret};
pub use oauth::TokenStore;
pub use references::{Piece, Reference, pieces};
pub(crate) use schema::follow_references;
