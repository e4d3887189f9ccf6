//! A mandate sent beyond this ledger is held in full. Its holder's receipt can say how much of that was spent.

use authority::{PaymentState, Standing, TrustedChain};
use protocol::Usd;
use protocol::receipt::{ReceiptDraft, Transfer, TransferKind};
use serde_json::{Value, json};

use super::SignedReceipt;
use super::receipts::BARE_PAYMENT;
use crate::{Error, Result, Studio, Topic, now};

const ARTIFACT_KIND: &str = "aroha.task-receipt";
const USED_IN_ALL_AND_BY_RECIPIENT: &str = "SELECT
    ifnull((SELECT spent + held FROM totals WHERE mandate_id = ?1), 0),
    (SELECT ifnull(sum(ifnull(amount, carried)), 0) FROM entrusted_payments AS sent
        LEFT JOIN payments ON payments.id = sent.payment_id AND state IN ('held', 'spent')
        WHERE sent.mandate_id = ?1 AND ifnull(recipient, ?2) = ?2)";

impl Studio {
    /// What a call must hold, under `payment_id`, to send `chain` to `recipient`. A call that finds it all held already
    /// relies on that earlier hold, so from here on no receipt for the earlier call can release it.
    pub(crate) async fn begin_entrusting(
        &self,
        chain: &TrustedChain,
        recipient: &str,
        payment_id: &str,
    ) -> Result<Usd> {
        let mandate = chain.leaf();
        loop {
            let standing = self.leaf_standing(chain).await?;
            let (left, mut transaction) = (standing.left(mandate), self.store.begin().await?);
            let query = sqlx::query_as(USED_IN_ALL_AND_BY_RECIPIENT).bind(&mandate.id).bind(recipient);
            let (used, used_by_recipient): (i64, i64) = query.fetch_one(&mut *transaction).await?;
            if Usd::from_micros(used) != standing.spent + standing.held {
                continue;
            }
            // The recipient counts against the cap only what it has spent itself.
            if used > used_by_recipient {
                let (cap, elsewhere) = (mandate.limits.cap(), Usd::from_micros(used - used_by_recipient));
                return Err(Error::refused(format!(
                    "this mandate would tell {recipient} that it may spend {cap}, but {elsewhere} of that is spent or held elsewhere; send it a mandate of its own ({left} is left to delegate)"
                )));
            }
            if left > Usd::ZERO {
                let insert =
                    sqlx::query("INSERT OR IGNORE INTO entrusted_payments VALUES (?, ?, ?, 0)").bind(&mandate.id);
                insert.bind(payment_id).bind(recipient).execute(&mut *transaction).await?;
            }
            let query = "SELECT payment_id, receipted FROM entrusted WHERE mandate_id = ? AND receipted IS NOT NULL";
            let receipted: Option<(String, i64)> =
                sqlx::query_as(query).bind(&mandate.id).fetch_optional(&mut *transaction).await?;
            let replace = sqlx::query("REPLACE INTO entrusted VALUES (?, ?, NULL)").bind(&mandate.id);
            replace.bind(payment_id).execute(&mut *transaction).await?;
            transaction.commit().await?;
            match receipted {
                Some((earlier, spent)) => self.capture_if_held(&earlier, Usd::from_micros(spent)).await?,
                None => return Ok(left),
            }
        }
    }

    /// Notes what the call that holds `payment_id` has spent. `false` if a later call relies on that hold.
    pub(crate) async fn end_entrusting(&self, chain: &TrustedChain, payment_id: &str, spent: Usd) -> Result<bool> {
        let update = sqlx::query("UPDATE entrusted SET receipted = ? WHERE mandate_id = ? AND payment_id = ?");
        let update = update.bind(spent.micros()).bind(&chain.leaf().id).bind(payment_id);
        Ok(update.execute(self.store.writer()).await?.rows_affected() == 1)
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
        if !self.end_entrusting(chain, payment_id, spent).await? {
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
