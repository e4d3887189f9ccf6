//! Any token, from any SDK, with every check shown.

use protocol::Timestamp;
use protocol::mandate::{Check, Fault, Pasted};
use serde::Serialize;
use ts_rs::TS;

use super::VerifyOptions;
use super::forest::{MandateView, Viewer};
use crate::identity::Party;
use crate::{Result, Studio, now};

#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Inspection {
    pub at: Timestamp,
    pub valid: bool,
    pub trusted: bool,
    /// Why it is not valid, or not trusted.
    pub reason: Option<String>,
    /// Set if the text could not be read as a chain, and then there are no links.
    pub unreadable: Option<Fault>,
    pub links: Vec<InspectedLink>,
    /// Set if the text was an `Aroha-Mandate` header. Its proof covers a request, so it cannot be checked alone.
    pub header: Option<InspectedHeader>,
}

#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct InspectedLink {
    pub view: MandateView,
    pub checks: Vec<Check>,
    /// The body, as indented JSON.
    pub body: String,
    /// The exact text under the signature.
    pub signed: String,
    pub signature: String,
}

#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct InspectedHeader {
    pub holder: Party,
    pub holder_is_grantee: bool,
    pub expires_at: Timestamp,
    pub expired: bool,
}

impl Studio {
    /// Stores nothing.
    pub async fn inspect(&self, reference: &str, at: Option<Timestamp>) -> Result<Inspection> {
        let at = at.unwrap_or_else(now);
        let stored = self.stored_chain(reference).await?.map(|chain| Ok(Pasted { chain, presentation: None }));
        let Pasted { chain, presentation } = match stored.unwrap_or_else(|| Pasted::read(reference)) {
            Ok(pasted) => pasted,
            Err(fault) => {
                let reason = Some(fault.to_string());
                return Ok(Inspection {
                    at,
                    valid: false,
                    trusted: false,
                    reason,
                    unreadable: Some(fault),
                    links: Vec::new(),
                    header: None,
                });
            }
        };
        let facts = self.facts(&chain).await?;
        let views =
            Viewer { directory: &facts.directory, now: at }.links(&chain, &self.authority.mandates_in(&chain).await?);
        let links = views.into_iter().zip(chain.links()).enumerate().map(|(index, (view, link))| InspectedLink {
            view,
            checks: self.verifier.checks(&chain, index, &facts, at).collect(),
            body: format!("{:#}", link.body),
            signed: link.signed.clone(),
            signature: link.signature.clone(),
        });
        let header = presentation.map(|presentation| InspectedHeader {
            holder: facts.directory.party(&presentation.holder),
            holder_is_grantee: presentation.holder == chain.leaf().grantee,
            expires_at: presentation.expires_at(),
            expired: presentation.expires_at() <= at,
        });
        let verdict = facts.judge(&self.verifier, &chain, &VerifyOptions { root: None, at: Some(at) });
        Ok(Inspection {
            at,
            valid: verdict.valid,
            trusted: verdict.trusted,
            reason: verdict.reason,
            unreadable: None,
            links: links.collect(),
            header,
        })
    }
}
