//! Choosing among providers, and the record of what was paid to them.

mod choosing;
mod entrusted;
mod quoting;
mod receipts;
mod statement;

use registry::Reputation;

pub use choosing::ProviderSearch;
pub use receipts::{PaymentReceipts, SignedReceipt};
pub use statement::{Obligation, Statement};

use crate::{Result, Studio};

impl Studio {
    /// From this user's own sagas alone. `who` is a DID, an identity's name or a project agent.
    pub async fn reputation(&self, who: &str) -> Result<Reputation> {
        Ok(Reputation::of(&self.store, &self.who(who).await?).await?)
    }
}
