//! What went wrong with a server, and whether a tool may have run.

use std::time::Duration;

use rmcp::ServiceError;
use rmcp::model::ErrorCode;
use rmcp::transport::DynamicTransportError;
use rmcp::transport::streamable_http_client::StreamableHttpError;

use super::Reference;
use super::log::ServerLog;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum McpError {
    #[error("the MCP server's configuration uses {0}, which has no value; set it")]
    MissingValue(Reference),
    #[error("the MCP server's configuration cannot be used: {0}")]
    Config(String),
    #[error("the command {0:?} was not found on your login shell's PATH; install it or give its full path")]
    CommandNotFound(String),
    #[error("the MCP server did not start: {0}")]
    Start(String),
    #[error("cannot reach the MCP server ({0}); check that it is running and the URL is right")]
    Unreachable(String),
    #[error("the MCP server refused access; sign in to it, or check its Authorization header")]
    Unauthorized,
    #[error("signing in to the MCP server failed: {0}")]
    SignIn(String),
    #[error("the MCP server refused the request: {0}")]
    Refused(String),
    #[error("the MCP server failed: {0}")]
    Failed(String),
    #[error("the connection to the MCP server was lost: {0}")]
    Lost(String),
    #[error("the MCP server did not answer within {0:?}")]
    Timeout(Duration),
    #[error("the MCP server's reply passed the limit of {0} bytes")]
    TooLarge(usize),
    #[error("the connection to the MCP server has been shut down")]
    Closed,
}

/// A call that gave no result. A call whose future was dropped has an unknown outcome too.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum CallError {
    #[error("{0}")]
    NotRun(McpError),
    #[error("{0}; the tool may have run")]
    OutcomeUnknown(McpError),
}

impl CallError {
    pub fn cause(&self) -> &McpError {
        let (Self::NotRun(cause) | Self::OutcomeUnknown(cause)) = self;
        cause
    }

    /// Only what proves that the request was never acted on counts as not run.
    pub(super) fn of_request(error: ServiceError, log: &ServerLog) -> Self {
        match error {
            ServiceError::McpError(error) => {
                let refusals = [ErrorCode::INVALID_REQUEST, ErrorCode::METHOD_NOT_FOUND, ErrorCode::INVALID_PARAMS];
                // The TypeScript SDK also says "invalid params" of a tool that ran and returned the wrong shape.
                let lowered = error.message.to_lowercase();
                let is_about_output = lowered.contains("output") || lowered.contains("structured content");
                if refusals.contains(&error.code) && !is_about_output {
                    Self::NotRun(McpError::Refused(log.clean(&error.message)))
                } else {
                    Self::OutcomeUnknown(McpError::Failed(log.clean(&error.message)))
                }
            }
            ServiceError::TransportSend(error) => Self::of_transport(&error, log),
            ServiceError::TransportClosed => Self::OutcomeUnknown(McpError::Lost("it closed; see its log".to_owned())),
            ServiceError::ResponseTooLarge { max_line_length } => {
                Self::OutcomeUnknown(McpError::TooLarge(max_line_length))
            }
            other => Self::OutcomeUnknown(McpError::Failed(log.clean(&other.to_string()))),
        }
    }

    pub(super) fn of_transport(error: &DynamicTransportError, log: &ServerLog) -> Self {
        use StreamableHttpError as Http;
        let describe = |error: &(dyn std::error::Error + 'static)| log.clean(&transport::root_cause(error));
        match error.error.downcast_ref::<Http<reqwest::Error>>() {
            Some(Http::Client(error)) if error.is_connect() => Self::NotRun(McpError::Unreachable(describe(error))),
            Some(Http::AuthRequired(_) | Http::InsufficientScope(_)) => Self::NotRun(McpError::Unauthorized),
            Some(Http::Auth(error)) => Self::NotRun(McpError::SignIn(log.clean(&error.to_string()))),
            Some(Http::HttpStatus(error)) if error.status == 429 => Self::NotRun(McpError::Refused(describe(error))),
            Some(Http::ResponseBodyTooLarge { max_size }) => Self::OutcomeUnknown(McpError::TooLarge(*max_size)),
            // rmcp gives these statuses only as text.
            Some(Http::UnexpectedServerResponse(text)) => match text.get(..8) {
                Some("HTTP 401" | "HTTP 403") => Self::NotRun(McpError::Unauthorized),
                Some(status) if status.starts_with("HTTP 4") => Self::NotRun(McpError::Refused(log.clean(text))),
                _ => Self::OutcomeUnknown(McpError::Failed(log.clean(text))),
            },
            Some(error) => Self::OutcomeUnknown(McpError::Lost(describe(error))),
            // The line that carries a request to a child process was never finished.
            None if error.error.is::<std::io::Error>() => Self::NotRun(McpError::Lost(describe(error))),
            None => Self::OutcomeUnknown(McpError::Lost(describe(error))),
        }
    }
}
