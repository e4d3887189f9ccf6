//! Signing new links.

use super::chain::{Chain, Form, Link, v2_signed_text};
use super::{Fault, FieldProblem, Limits, Mandate, Tier, VerifiedChain, body, jwt, narrowing};
use crate::{Did, SecretKey, Timestamp};

/// A DID with the key that speaks for it.
#[derive(Clone)]
pub struct Signer {
    pub did: Did,
    pub key: SecretKey,
}

/// What a new link will say, apart from who it is between.
#[derive(Clone, Debug, PartialEq)]
pub struct Grant {
    pub limits: Limits,
    pub expires_at: Timestamp,
}

#[derive(Debug, thiserror::Error)]
pub enum IssueError {
    #[error("{0}")]
    Widens(FieldProblem),
    #[error("only its holder, {0}, can pass this mandate on")]
    NotHolder(Did),
    #[error("a token from SDK 1.x cannot be passed on; ask its grantor for a new one")]
    Unchainable,
    #[error(transparent)]
    Malformed(#[from] Fault),
}

impl Grant {
    /// Each field in which this is wider than `parent`.
    pub fn widenings(&self, parent: &Mandate) -> Vec<FieldProblem> {
        let wider = narrowing::widenings((&parent.limits, parent.expires_at), (&self.limits, self.expires_at));
        wider.iter().map(|change| FieldProblem::wider(change.field, change.complaint())).collect()
    }
}

impl Signer {
    pub fn self_certifying(key: SecretKey) -> Self {
        Self { did: Did::from_key(&key.public()), key }
    }

    /// A new self-certifying identity that lives only in memory.
    pub fn generate() -> Self {
        Self::self_certifying(SecretKey::generate())
    }

    /// Signs the root of a new chain, as a JWT if `form` says so and otherwise as v2.
    pub fn issue(&self, grantee: Did, grant: Grant, form: Form, now: Timestamp) -> Result<VerifiedChain, IssueError> {
        self.append(&[], self.draft(grantee, grant, now), form)
    }

    /// Signs a narrower child of `parent`'s leaf, in the chain's own form.
    pub fn delegate(
        &self,
        parent: &VerifiedChain,
        grantee: Did,
        grant: Grant,
        now: Timestamp,
    ) -> Result<VerifiedChain, IssueError> {
        let (leaf, form) = (parent.leaf(), parent.links()[0].form);
        if leaf.grantee != self.did {
            return Err(IssueError::NotHolder(leaf.grantee.clone()));
        }
        if form == Form::V1SnakeCase {
            return Err(IssueError::Unchainable);
        }
        if let Some(wider) = grant.widenings(leaf).into_iter().next() {
            return Err(IssueError::Widens(wider));
        }
        let tier = match (leaf.tier, &leaf.limits.task) {
            (Tier::Intent, _) => Tier::Cart,
            (_, Some(_)) => Tier::Execution,
            (_, None) => Tier::Payment,
        };
        let child = Mandate { parent_id: Some(leaf.id.clone()), tier, ..self.draft(grantee, grant, now) };
        self.append(parent.links(), child, form)
    }

    fn draft(&self, grantee: Did, grant: Grant, now: Timestamp) -> Mandate {
        Mandate {
            id: uuid::Uuid::new_v4().to_string(),
            parent_id: None,
            grantor: self.did.clone(),
            grantee,
            tier: Tier::Intent,
            issued_at: Some(now),
            expires_at: grant.expires_at,
            limits: grant.limits,
        }
    }

    fn append(&self, ancestors: &[Link], mandate: Mandate, form: Form) -> Result<VerifiedChain, IssueError> {
        if self.did.embedded_key().is_some_and(|key| key != Ok(self.key.public())) {
            return Err(Fault::at("grantor", format!("the signing key is not the key of {}", self.did)).into());
        }
        let body = body::write(&mandate);
        let (form, signed) = match form {
            Form::Jwt => (form, jwt::signed_text(&mandate, &self.key.public())),
            _ => (Form::V2, v2_signed_text(&mandate, &body)),
        };
        let link = Link { signature: self.key.sign(&signed), mandate, form, signed, body };
        let chain = Chain::new(ancestors.iter().cloned().chain([link]).collect())?;
        // Read back from its text, so that nothing is handed out that a verifier would refuse or read differently.
        Ok(VerifiedChain(Chain::parse(&chain.text())?))
    }
}
