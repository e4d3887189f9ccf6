//! Whether a chain is valid, and whether it is trusted.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use authority::Roots;
use protocol::mandate::{Chain, Facts, Fault, Mandate, MandateKind, Pasted, Verifier};
use protocol::{Did, DidKind, PublicKey, Timestamp, Usd};
use rayon::prelude::*;
use serde::Serialize;
use serde_with::skip_serializing_none;

use crate::identity::Directory;
use crate::{Result, Studio, now};

#[derive(Clone, Debug, Default)]
pub struct VerifyOptions {
    /// The chain must start here, and is then trusted.
    pub root: Option<Did>,
    pub at: Option<Timestamp>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize)]
pub struct Verification {
    pub valid: bool,
    pub trusted: bool,
    pub reason: Option<String>,
    pub links: Vec<VerifiedLink>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct VerifiedLink {
    pub id: String,
    pub kind: MandateKind,
    pub grantor: Did,
    pub grantee: Did,
    pub spend_limit_usd: Option<Usd>,
    pub allowed: Option<Vec<String>>,
    pub expires_at: Timestamp,
}

/// All that verifying a chain needs, looked up beforehand.
pub(crate) struct KnownFacts {
    pub directory: Arc<Directory>,
    /// Grantors, by mandate id.
    revoked: HashMap<String, String>,
    resolved: HashMap<Did, std::result::Result<PublicKey, String>>,
}

impl Facts for KnownFacts {
    fn key(&self, did: &Did) -> std::result::Result<PublicKey, String> {
        self.resolved.get(did).cloned().unwrap_or_else(|| self.directory.key(did))
    }

    fn is_revoked(&self, mandate: &Mandate) -> std::result::Result<bool, String> {
        let by_revoked_identity = |did| self.directory.by_did(did).is_some_and(|entry| entry.revoked_at.is_some());
        Ok(self.revoked.get(&mandate.id).is_some_and(|grantor| grantor == mandate.grantor.as_str())
            || by_revoked_identity(&mandate.grantor)
            || by_revoked_identity(&mandate.grantee))
    }
}

impl KnownFacts {
    /// The DIDs of one link whose keys must be looked up elsewhere.
    fn unknown<'a>(&'a self, mandate: &'a Mandate) -> impl Iterator<Item = &'a Did> {
        let grantee = Some(&mandate.grantee).filter(|grantee| grantee.kind() == DidKind::Rotatable);
        [&mandate.grantor]
            .into_iter()
            .chain(grantee)
            .filter(|did| !self.directory.knows_key_of(did) && !self.resolved.contains_key(did))
    }

    pub(super) fn judge(&self, verifier: &Verifier, chain: &Chain, options: &VerifyOptions) -> Verification {
        let root = &chain.root().grantor;
        let fault = match &options.root {
            Some(expected) if expected != root => Some(format!("the chain starts at {root}, not at {expected}")),
            _ => verifier.first_fault(chain, self, options.at.unwrap_or_else(now)).map(|fault| fault.to_string()),
        };
        let valid = fault.is_none();
        let trusted = valid && (options.root.is_some() || self.directory.trusts(root));
        let reason = fault.or_else(|| (!trusted).then(|| authority::Untrusted(root.clone()).to_string()));
        let link = |mandate: &Mandate| VerifiedLink {
            id: mandate.id.clone(),
            kind: mandate.limits.kind(),
            grantor: mandate.grantor.clone(),
            grantee: mandate.grantee.clone(),
            spend_limit_usd: mandate.limits.spending.as_ref().map(|spending| spending.spend_limit_usd.usd()),
            allowed: mandate.limits.task.as_ref().map(|task| task.allowed.clone()),
            expires_at: mandate.expires_at,
        };
        Verification { valid, trusted, reason, links: chain.mandates().map(link).collect() }
    }
}

impl From<Fault> for Verification {
    fn from(fault: Fault) -> Self {
        Self { valid: false, trusted: false, reason: Some(fault.to_string()), links: Vec::new() }
    }
}

impl Studio {
    pub async fn verify_chain(&self, reference: &str, options: &VerifyOptions) -> Result<Verification> {
        let chain = match self.stored_chain(reference).await? {
            Some(chain) => chain,
            None => match Pasted::read(reference) {
                Ok(pasted) => pasted.chain,
                Err(fault) => return Ok(fault.into()),
            },
        };
        Ok(self.facts(&chain).await?.judge(&self.verifier, &chain, options))
    }

    /// Verifies on every core. The results are in the order of `tokens`.
    pub async fn verify_chains(&self, tokens: &[String], options: &VerifyOptions) -> Result<Vec<Verification>> {
        let mut facts = self.local_facts(None).await?;
        let judge = |token: &String| match Pasted::read(token).map(|pasted| pasted.chain) {
            Err(fault) => Ok(fault.into()),
            Ok(chain) if chain.mandates().any(|mandate| facts.unknown(mandate).next().is_some()) => Err(chain),
            Ok(chain) => Ok(facts.judge(&self.verifier, &chain, options)),
        };
        let judged: Vec<std::result::Result<Verification, Chain>> = tokens.par_iter().map(judge).collect();
        let mut results = Vec::with_capacity(judged.len());
        for result in judged {
            results.push(match result {
                Ok(verification) => verification,
                Err(chain) => {
                    self.resolve_keys(&chain, &mut facts).await;
                    facts.judge(&self.verifier, &chain, options)
                }
            });
        }
        Ok(results)
    }

    pub(crate) async fn facts(&self, chain: &Chain) -> Result<KnownFacts> {
        let mut facts = self.local_facts(Some(chain)).await?;
        self.resolve_keys(chain, &mut facts).await;
        Ok(facts)
    }

    async fn local_facts(&self, chain: Option<&Chain>) -> Result<KnownFacts> {
        let revoked = self.authority.revocations(chain).await?.into_iter().map(|(grantor, id)| (id, grantor)).collect();
        Ok(KnownFacts { directory: self.directory().await?, revoked, resolved: HashMap::new() })
    }

    /// A DID is looked up only once a well-signed link has named it, so a forged chain cannot send us to any host.
    async fn resolve_keys(&self, chain: &Chain, facts: &mut KnownFacts) {
        for (index, mandate) in chain.mandates().enumerate() {
            let unknown: HashSet<Did> = facts.unknown(mandate).cloned().collect();
            if unknown.is_empty() {
                continue;
            }
            if let Some(parent) = index.checked_sub(1).map(|parent| chain.up_to(parent)) {
                let forged = |index| {
                    let mut checks = self.verifier.checks(&parent, index, &*facts, now());
                    checks.any(|check| {
                        check.fault.is_some()
                            && matches!(
                                check.rule,
                                protocol::mandate::Rule::Signature | protocol::mandate::Rule::Lineage
                            )
                    })
                };
                if parent.leaf().grantee != mandate.grantor || (0..index).any(forged) {
                    return;
                }
            }
            for did in unknown {
                let key = self.resolve_key(&did).await;
                facts.resolved.insert(did, key);
            }
        }
    }
}
