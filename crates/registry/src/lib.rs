//! Finding and publishing agents: a client for any Aroha registry, the local hub, and IPFS content identifiers.

mod catalog;
mod client;
pub mod content_id;
mod diff;
mod hub;
mod record;
mod reputation;
mod statements;
pub mod web;

pub use catalog::{AgentListing, AgentListingPage, Catalog};
pub use client::{
    Listed, MAX_MANIFEST_BYTES, PAGE_SIZE, PinService, Pinner, Publication, PublishedAgent, Redeemed, RegistryClient,
    RegistryError, ResolvedAgent, ResourcePage, Withdrawal, default_gateway,
};
pub use diff::{ManifestDiffLine, ManifestLineChange, manifest_diff, unified_diff};
pub use hub::{LocalHub, generate_api_key, hash_of_key, revoked_at_hub};
pub use record::{
    AccessGrant, ListingText, RecordKind, RecordVisibility, RegistryRecord, ResourceFacts, ResourceRecord, SkillType,
};
pub use reputation::{Dealing, Reputation};
pub use statements::RevocationStatus;

fn now() -> protocol::Timestamp {
    std::time::SystemTime::now().into()
}
