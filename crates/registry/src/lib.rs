//! Finding and publishing agents: a client for any Aroha registry, the local hub, and IPFS content identifiers.

mod client;
pub mod content_id;
mod hub;
mod record;
mod reputation;
pub mod web;

pub use client::{
    AgentListing, AgentListingPage, PAGE_SIZE, Publication, PublishedAgent, RegistryClient, RegistryError,
    ResolvedAgent,
};
pub use hub::{LocalHub, generate_api_key};
pub use record::{ListingText, RecordVisibility, RegistryRecord};
pub use reputation::{Dealing, Reputation};
