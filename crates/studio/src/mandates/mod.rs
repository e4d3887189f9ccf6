//! Issuing mandates, and asking about them.

mod forest;
mod inspect;
mod issue;
mod selection;
mod sentence;
mod templates;
mod verify;
mod what_if;
mod worst_case;

use authority::{StoredMandate, TrustedChain};
use protocol::mandate::{Chain, Pasted};

pub use forest::{MandateDetail, MandateState, MandateView};
pub use inspect::Inspection;
pub use issue::{DraftPreview, Grantable, Issued, MandateDraft};
pub use selection::{MandateFilter, MandateSelection};
pub use templates::{MandateTemplate, TemplateFile};
pub use verify::{Verification, VerifyOptions};
pub use what_if::{GuardAnswer, Question};
pub use worst_case::{Reach, Risk, WorstCase, WorstCaseSubject};

use crate::{Error, Result, Studio, Topic, now};

/// No token is this short, and no id of ours is longer.
const LONGEST_ID: usize = 128;
const SHORTEST_PREFIX: usize = 4;

impl Studio {
    /// The chain that a stored mandate's id, the start of one, or a token as people paste it stands for.
    pub(crate) async fn chain(&self, reference: &str) -> Result<Chain> {
        match self.stored_chain(reference).await? {
            Some(chain) => Ok(chain),
            None => Ok(Pasted::read(reference)?.chain),
        }
    }

    /// `None` if the reference is not a stored id, and should be read as a token.
    async fn stored_chain(&self, reference: &str) -> Result<Option<Chain>> {
        let reference = reference.trim();
        if reference.len() > LONGEST_ID {
            return Ok(None);
        }
        let looks_like_id =
            reference.len() >= 8 && reference.chars().all(|letter| letter.is_ascii_hexdigit() || letter == '-');
        match self.stored_mandate(reference).await {
            Ok(stored) => Ok(Some(stored.chain()?)),
            Err(error) if looks_like_id || error.code != crate::Code::BadInput => Err(error),
            Err(_) => Ok(None),
        }
    }

    async fn stored_mandate(&self, id: &str) -> Result<StoredMandate> {
        let mut found = self.authority.mandates_starting(id).await?;
        found.retain(|stored| stored.id == id || id.len() >= SHORTEST_PREFIX);
        match (found.pop(), found.is_empty()) {
            (Some(stored), true) => Ok(stored),
            (Some(_), false) => Err(Error::bad_input(format!("more than one mandate's id starts with {id}"))),
            (None, _) => Err(authority::Error::NoMandate(id.to_owned()).into()),
        }
    }

    /// The only way from text to something that can be acted on.
    pub(crate) async fn trusted(&self, chain: Chain) -> Result<TrustedChain> {
        self.heed_clock().await?;
        if chain.mandates().any(|mandate| mandate.ends_at() < now()) {
            // It is refused either way; this keeps it so if the clock is set back.
            let _ = self.keep_time().await;
        }
        let facts = self.facts(&chain).await?;
        let verified = self.verifier.verify(chain, &facts, now())?;
        let trusted = TrustedChain::new(verified, &*facts.directory).map_err(Error::refused)?;
        self.heed_revocations(&trusted, &facts.directory).await.map(|()| trusted)
    }

    /// Ends a mandate and all its descendants, runs under them included. Returns its whole id.
    pub async fn revoke_mandate(&self, id: &str) -> Result<String> {
        let stored = self.stored_mandate(id.trim()).await?;
        self.authority.revoke(&stored.id, "revoked by the user", now()).await?;
        self.notices.changed(Topic::Mandates);
        Ok(stored.id)
    }
}
