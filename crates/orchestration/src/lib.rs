//! Work that spans several agents, and happens whole or not at all.

pub mod negotiation;
pub mod saga;
pub mod selector;
pub mod yaml;
