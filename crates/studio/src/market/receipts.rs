//! A signed receipt for every payment and refund: the payee's if it gave a valid one, or else the payer's.

use authority::{Payment, PaymentState};
use protocol::receipt::{Receipt, ReceiptDraft, Transfer, TransferKind};
use protocol::{Did, PublicKey, Timestamp, Usd};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use ts_rs::TS;

use super::statement::NO_MONEY_MOVES;
use crate::{Error, Result, Studio, now};

/// For a payment that was made for no named action, such as a budget sent to a remote agent.
pub(super) const BARE_PAYMENT: &str = "payment";

#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct PaymentReceipts {
    pub payment: Payment,
    #[serde(flatten)]
    pub paid: SignedReceipt,
    pub refund: Option<SignedReceipt>,
    pub note: &'static str,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct SignedReceipt {
    /// An Aroha action receipt.
    pub receipt: Value,
    /// What its `argsSha256` is the hash of.
    pub receipt_args: Value,
    pub signer: Did,
    pub signer_key_b64: PublicKey,
}

impl SignedReceipt {
    pub(super) fn new(receipt: &Receipt, signer: &Did, key: &PublicKey) -> Result<Self> {
        Ok(serde_json::from_value(receipt.attach_to(json!({"signer": signer, "signerKeyB64": key})))?)
    }
}

impl Studio {
    pub async fn payment_receipts(&self, id: &str) -> Result<PaymentReceipts> {
        let payment = self.payment(id.trim()).await?;
        let refund = match payment.state {
            PaymentState::Held => return Err(Error::refused("that payment is only held, so it has no receipt yet")),
            PaymentState::Released => return Err(Error::refused("that hold was released, so nothing was paid")),
            PaymentState::Spent => None,
            PaymentState::Refunded => Some(self.receipt_for(&payment, TransferKind::Refund, now()).await?),
        };
        let paid = self.receipt_for(&payment, TransferKind::Payment, payment.at).await?;
        Ok(PaymentReceipts { payment, paid, refund, note: NO_MONEY_MOVES })
    }

    pub(crate) async fn payment(&self, id: &str) -> Result<Payment> {
        self.authority.payment(id).await?.ok_or_else(|| Error::bad_input(format!("there is no payment {id}")))
    }

    /// Keeps the receipt in a provider's CommitAck or CancelAck, if the provider signed it for this very payment.
    pub(crate) async fn keep_provider_receipt(&self, payment_id: &str, ack: &Value) -> Result<()> {
        if ack["receipt"].is_null() {
            return Ok(());
        }
        let Some(payment) = self.authority.payment(payment_id).await? else { return Ok(()) };
        let Some(payee) = &payment.payee else { return Ok(()) };
        let Some((receipt, key)) = self.receipt_in(ack, payee).await else { return Ok(()) };
        let is_for_it = |transfer: &Transfer| {
            (transfer.reference == payment.id || transfer.reference == ack["reservationToken"])
                && (&transfer.payer, &transfer.payee) == (&payment.agent, &payment.payee)
                && (receipt.action(), receipt.mandate_id()) == (&payment.action, Some(&payment.mandate_id))
        };
        match receipt.transfer().filter(is_for_it) {
            Some(transfer) => self.keep(&payment.id, transfer.kind, &SignedReceipt::new(&receipt, payee, &key)?).await,
            None => Ok(()),
        }
    }

    pub(super) async fn keep(&self, payment_id: &str, kind: TransferKind, signed: &SignedReceipt) -> Result<()> {
        let replace = sqlx::query("REPLACE INTO receipts VALUES (?, ?, ?)").bind(payment_id);
        replace.bind(json!(kind).as_str()).bind(json!(signed).to_string()).execute(self.store.writer()).await?;
        Ok(())
    }

    pub(super) async fn receipt_in(&self, holder: &Value, signer: &Did) -> Option<(Receipt, PublicKey)> {
        let key = self.resolve_key(signer).await.ok()?;
        Some((Receipt::attached_to(holder, signer, &key).ok()?, key))
    }

    /// Ours is signed when it is first asked for, and kept. It is the payer's, or the user's where the payer's key is
    /// not here.
    async fn receipt_for(&self, payment: &Payment, kind: TransferKind, at: Timestamp) -> Result<SignedReceipt> {
        let query = sqlx::query_scalar::<_, String>("SELECT signed FROM receipts WHERE payment_id = ? AND kind = ?");
        let kept = query.bind(&payment.id).bind(json!(kind).as_str()).fetch_optional(self.store.reader()).await?;
        let kept: Option<SignedReceipt> = kept.as_deref().map(serde_json::from_str).transpose()?;
        let states_the_amount =
            |kept: &SignedReceipt| Usd::deserialize(&kept.receipt_args["amountUsd"]).ok() == Some(payment.amount_usd);
        if let Some(kept) = kept.filter(states_the_amount) {
            return Ok(kept);
        }
        let signer = match self.directory().await?.holds_key_of(&payment.agent) {
            true => self.signer(&payment.agent).await?,
            false => self.signer(&self.person().await?).await?,
        };
        let transfer = Transfer {
            kind,
            amount_usd: payment.amount_usd,
            payer: payment.agent.clone(),
            payee: payment.payee.clone(),
            reference: payment.id.clone(),
        };
        let action = if payment.action.is_empty() { BARE_PAYMENT } else { &payment.action };
        let chain = self.chain(&payment.mandate_id).await?;
        let draft = ReceiptDraft { action, transfer, mandate: chain.leaf(), correlation_id: payment.run_id.as_deref() };
        let signed = SignedReceipt::new(&draft.sign(&signer, at), &signer.did, &signer.key.public())?;
        self.keep(&payment.id, kind, &signed).await?;
        Ok(signed)
    }
}
