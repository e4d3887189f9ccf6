//! Action receipts, version 2. The format has no member for money, so an amount is stated in the action's arguments,
//! which the receipt binds by their hash and which travel beside it.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use serde_with::skip_serializing_none;

use crate::canonical::jcs;
use crate::mandate::{Mandate, Signer};
use crate::{Did, PublicKey, Timestamp, Usd, sha256_hex};

const PURPOSE: &str = "aroha.action-receipt/v2";
const EXECUTED: &str = "executed";

/// A receipt for an action that was carried out, signed here or verified.
#[derive(Clone, Debug)]
pub struct Receipt {
    members: Members,
    arguments: Value,
}

/// What a signer chooses.
pub struct ReceiptDraft<'a> {
    pub action: &'a str,
    pub transfer: Transfer,
    pub mandate: &'a Mandate,
    pub correlation_id: Option<&'a str>,
}

/// The arguments of a receipt that is about money.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Transfer {
    pub kind: TransferKind,
    pub amount_usd: Usd,
    /// Of the payment, in a refund too.
    pub payer: Did,
    pub payee: Option<Did>,
    /// The payment's id, or the reservation or request that it was for.
    pub reference: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TransferKind {
    Payment,
    Refund,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum ReceiptError {
    #[error("it is not a version 2 receipt for an action that was carried out")]
    Malformed,
    #[error("it is not signed by {0}")]
    Signature(Did),
    #[error("it is about other arguments")]
    Arguments,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Members {
    v: u8,
    purpose: String,
    agent_did: String,
    action: String,
    args_sha256: String,
    at: String,
    tainted: bool,
    outcome: String,
    provenance: Option<Vec<String>>,
    approval: Option<Approval>,
    mandate_id: Option<String>,
    mandate_grantor: Option<String>,
    correlation_id: Option<String>,
    requester_did: Option<String>,
    principal_did: Option<String>,
    executor_did: Option<String>,
    presented_hash: Option<String>,
    traceparent: Option<String>,
    room_id: Option<String>,
    on_behalf_of: Option<String>,
    signature: Option<String>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Approval {
    approver_did: String,
    approved_at: String,
    approval_id: String,
    presented_hash: Option<String>,
    approver_signature: Option<String>,
}

impl ReceiptDraft<'_> {
    pub fn sign(self, signer: &Signer, at: Timestamp) -> Receipt {
        let arguments = json!(self.transfer);
        let mut members = Members {
            v: 2,
            purpose: PURPOSE.to_owned(),
            agent_did: signer.did.to_string(),
            action: self.action.to_owned(),
            args_sha256: sha256_hex(jcs(&arguments)),
            at: at.to_string(),
            outcome: EXECUTED.to_owned(),
            mandate_id: Some(self.mandate.id.clone()),
            mandate_grantor: Some(self.mandate.grantor.to_string()),
            correlation_id: self.correlation_id.map(str::to_owned),
            requester_did: Some(self.transfer.payer.to_string()),
            ..Members::default()
        };
        members.signature = Some(signer.key.sign(jcs(&json!(members))));
        Receipt { members, arguments }
    }
}

impl Receipt {
    pub fn verify(receipt: &Value, arguments: &Value, signer: &Did, key: &PublicKey) -> Result<Self, ReceiptError> {
        let members = Members::deserialize(receipt).map_err(|_| ReceiptError::Malformed)?;
        // What does not read back the same has an unknown member, or a null.
        if json!(members) != *receipt || !members.is_well_formed() {
            return Err(ReceiptError::Malformed);
        }
        let signed = jcs(&json!(Members { signature: None, ..members.clone() }));
        if members.agent_did != signer.as_str() || !key.verifies(signed, members.signature.as_deref().unwrap_or("")) {
            return Err(ReceiptError::Signature(signer.clone()));
        }
        if members.args_sha256 != sha256_hex(jcs(arguments)) {
            return Err(ReceiptError::Arguments);
        }
        Ok(Self { members, arguments: arguments.clone() })
    }

    /// Verifies what [`Receipt::attach_to`] put in a message's body or an artifact.
    pub fn attached_to(holder: &Value, signer: &Did, key: &PublicKey) -> Result<Self, ReceiptError> {
        Self::verify(&holder["receipt"], &holder["receiptArgs"], signer, key)
    }

    /// `holder` is an object.
    pub fn attach_to(&self, mut holder: Value) -> Value {
        holder["receipt"] = json!(self.members);
        holder["receiptArgs"] = self.arguments.clone();
        holder
    }

    pub fn transfer(&self) -> Option<Transfer> {
        Transfer::deserialize(&self.arguments).ok()
    }

    pub fn action(&self) -> &str {
        &self.members.action
    }

    pub fn mandate_id(&self) -> Option<&str> {
        self.members.mandate_id.as_deref()
    }
}

impl Members {
    fn is_well_formed(&self) -> bool {
        let is_digest =
            |text: &String| text.len() == 64 && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
        let approved_hash = self.approval.iter().flat_map(|approval| &approval.presented_hash);
        let optional = [
            &self.requester_did,
            &self.principal_did,
            &self.executor_did,
            &self.traceparent,
            &self.room_id,
            &self.on_behalf_of,
        ];
        (self.v, self.purpose.as_str(), self.outcome.as_str()) == (2, PURPOSE, EXECUTED)
            && optional.into_iter().flatten().chain([&self.action, &self.at]).all(|text| !text.is_empty())
            && self.presented_hash.iter().chain(approved_hash).all(is_digest)
    }
}
