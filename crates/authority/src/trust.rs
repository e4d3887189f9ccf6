//! Valid is not trusted: anyone can mint a key and sign a flawless chain.

use std::ops::Deref;
use std::sync::Arc;

use protocol::Did;
use protocol::mandate::VerifiedChain;

/// The people whose mandates count here.
pub trait Roots {
    fn trusts(&self, person: &Did) -> bool;
}

impl Roots for Did {
    fn trusts(&self, person: &Did) -> bool {
        self == person
    }
}

/// A verified chain that starts at a trusted person: the only thing that the guard accepts. Cheap to clone.
#[derive(Clone, Debug)]
pub struct TrustedChain(Arc<Inner>);

#[derive(Debug)]
struct Inner {
    chain: VerifiedChain,
    digests: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
#[error("the chain is valid, but it starts at {0}, who is not a person you trust")]
pub struct Untrusted(pub Did);

impl TrustedChain {
    pub fn new(chain: VerifiedChain, roots: &impl Roots) -> Result<Self, Untrusted> {
        if !roots.trusts(&chain.root().grantor) {
            return Err(Untrusted(chain.root().grantor.clone()));
        }
        let digests = chain.links().iter().map(|link| link.digest()).collect();
        Ok(Self(Arc::new(Inner { chain, digests })))
    }

    pub(crate) fn ids(&self) -> impl Iterator<Item = &String> {
        self.mandates().map(|mandate| &mandate.id)
    }

    pub(crate) fn digests(&self) -> &[String] {
        &self.0.digests
    }
}

impl Deref for TrustedChain {
    type Target = VerifiedChain;

    fn deref(&self) -> &VerifiedChain {
        &self.0.chain
    }
}
