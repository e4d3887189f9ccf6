//! What an agent is made of: a model that decides, and tools that act.

pub mod mcp;
pub mod model;
pub mod turn;

/// Stands in for a secret wherever one would be shown.
const MASKED: &str = "********";
