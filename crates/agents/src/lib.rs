//! What an agent is made of: a model that decides, and tools that act.

pub mod mcp;
pub mod model;
pub mod turn;

/// Stands in for a secret wherever one would be shown.
const MASKED: &str = "********";

/// The innermost error says what happened, and leaves out the URL, which may hold a secret.
fn root_cause<'a>(error: &'a (dyn std::error::Error + 'static)) -> &'a (dyn std::error::Error + 'static) {
    error.source().map_or(error, root_cause)
}
