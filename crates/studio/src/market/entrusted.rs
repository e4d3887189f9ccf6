//! A mandate sent beyond this ledger is held in full. Its holder's receipt can say how much of that was spent.

use authority::{PaymentState, Standing, TrustedChain};
use protocol::Usd;
use protocol::receipt::{ReceiptDraft, Transfer, TransferKind};
use serde_json::{Value, json};

use super::SignedReceipt;
use super::receipts::BARE_PAYMENT;
use crate::{Result, Studio, Topic, now};

const ARTIFACT_KIND: &str = "aroha.task-receipt";

impl Studio {
    /// What a call must hold, under `payment_id`, to send `chain` away. A call that finds it all held already relies on
    /// that earlier hold, so from here on no receipt for the earlier call can release it.
    pub(crate) async fn begin_entrusting(&self, chain: &TrustedChain, payment_id: &str) -> Result<Usd> {
        loop {
            let left = self.leaf_standing(chain).await?.left(chain.leaf());
            let mut transaction = self.store.begin().await?;
            let query = "SELECT payment_id, receipted FROM entrusted WHERE mandate_id = ? AND receipted IS NOT NULL";
            let receipted: Option<(String, i64)> =
                sqlx::query_as(query).bind(&chain.leaf().id).fetch_optional(&mut *transaction).await?;
            let replace = sqlx::query("REPLACE INTO entrusted VALUES (?, ?, NULL)").bind(&chain.leaf().id);
            replace.bind(payment_id).execute(&mut *transaction).await?;
            transaction.commit().await?;
            match receipted {
                Some((earlier, spent)) => self.capture_if_held(&earlier, Usd::from_micros(spent)).await?,
                None => return Ok(left),
            }
        }
    }

    /// Settles the hold of `request` if the chain's holder signed a receipt for it, and says what was spent.
    pub(crate) async fn settle_by_receipt(
        &self,
        chain: &TrustedChain,
        (payment_id, held): (&str, Usd),
        (request, artifacts): (&str, &[Value]),
    ) -> Result<Option<Usd>> {
        let mandate = chain.leaf();
        let Some(artifact) = artifacts.iter().find(|artifact| artifact["kind"] == ARTIFACT_KIND) else {
            return Ok(None);
        };
        let Some((receipt, key)) = self.receipt_in(artifact, &mandate.grantee).await else { return Ok(None) };
        let is_for_it = |transfer: &Transfer| {
            (transfer.kind, transfer.reference.as_str()) == (TransferKind::Payment, request)
                && receipt.mandate_id() == Some(&mandate.id)
                && (&transfer.payer, transfer.payee.as_ref()) == (&mandate.grantor, Some(&mandate.grantee))
                && transfer.amount_usd <= held
        };
        let Some(spent) = receipt.transfer().filter(is_for_it).map(|transfer| transfer.amount_usd) else {
            return Ok(None);
        };
        let update = sqlx::query("UPDATE entrusted SET receipted = ? WHERE mandate_id = ? AND payment_id = ?");
        let update = update.bind(spent.micros()).bind(&mandate.id).bind(payment_id);
        if update.execute(self.store.writer()).await?.rows_affected() == 0 {
            return Ok(None);
        }
        self.keep(payment_id, TransferKind::Payment, &SignedReceipt::new(&receipt, &mandate.grantee, &key)?).await?;
        self.capture_if_held(payment_id, spent).await?;
        Ok(Some(spent))
    }

    /// What a served agent adds to its reply, to say how much of the chain that came with `request` it has spent
    /// since `before`. It says nothing while any of that money has an unknown outcome.
    pub(crate) async fn spending_artifact(
        &self,
        chain: &TrustedChain,
        request: &str,
        before: &Standing,
    ) -> Result<Option<Value>> {
        let (mandate, after) = (chain.leaf(), self.leaf_standing(chain).await?);
        if after.held > Usd::ZERO {
            return Ok(None);
        }
        let transfer = Transfer {
            kind: TransferKind::Payment,
            amount_usd: after.spent - before.spent,
            payer: mandate.grantor.clone(),
            payee: Some(mandate.grantee.clone()),
            reference: request.to_owned(),
        };
        let draft = ReceiptDraft { action: BARE_PAYMENT, transfer, mandate, correlation_id: Some(request) };
        let receipt = draft.sign(&self.signer(&mandate.grantee).await?, now());
        Ok(Some(receipt.attach_to(json!({"kind": ARTIFACT_KIND, "children": []}))))
    }

    pub(crate) async fn leaf_standing(&self, chain: &TrustedChain) -> Result<Standing> {
        Ok(self.authority.standings(chain).await?.pop().unwrap_or_default())
    }

    pub(crate) async fn capture_if_held(&self, payment_id: &str, spent: Usd) -> Result<()> {
        let captured = self.authority.capture(payment_id, spent, now()).await;
        self.notices.changed(Topic::Mandates);
        if captured.is_err() && self.payment(payment_id).await?.state != PaymentState::Held {
            return Ok(());
        }
        Ok(captured?)
    }
}
