//! Who pays for a commit. A payment is charged once, also when the saga and the provider share a ledger.

use authority::{Action, Payment, PaymentState, Price, TrustedChain};
use protocol::mandate::Chain;
use protocol::receipt::{Receipt, ReceiptDraft, Transfer, TransferKind};

use super::Deal;
use super::reservations::{Promise, Reservation};
use crate::{Result, Topic, now};

impl Deal {
    /// The payment that the Reserve named, if it is held in this ledger, by that caller, for this provider, and is
    /// enough for the price, which in turn is enough for the tool.
    pub(super) async fn cover(&self, promise: &Promise, chain: &TrustedChain) -> Result<Option<Payment>> {
        let Some(id) = &promise.payment_id else { return Ok(None) };
        let tool = self.studio.action_of(&self.agent, chain, &promise.tool, promise.arguments.clone());
        Ok(self.studio.authority.payment(id).await?.filter(|payment| {
            payment.state == PaymentState::Held
                && payment.agent == *self.message.sender()
                && payment.payee.as_ref() == Some(&self.provider)
                && payment.amount_usd >= promise.price
                && tool.amount().unwrap_or_default() <= promise.price
        }))
    }

    /// Restates the call of the commit tool as part of the step that was reserved.
    pub(super) fn as_promised(&self, mut action: Action, promise: &Promise, is_covered: bool) -> Action {
        action.is_part_of_step = promise.is_own_saga;
        // A spending mandate allows a saga any capability within its money, free ones included.
        if promise.is_own_saga {
            action.caution = self.studio.declared_action(&self.agent, &action.id, action.arguments.clone()).caution;
        }
        if promise.chain_is_callers && !is_covered {
            action.price_if_unmarked(promise.price);
        }
        if !matches!(action.price, Price::Free | Price::Amount(_)) {
            return action;
        }
        let cost = action.amount().unwrap_or_default();
        // A person may have edited the arguments, and with them the cost.
        if is_covered && cost <= promise.price {
            action.price = Price::Free;
        } else if promise.chain_is_callers {
            action.price = Price::Amount(cost.max(promise.price));
            action.payee.get_or_insert_with(|| self.provider.clone());
        }
        action
    }

    /// Releases or refunds the commit tool's own payment, if there was one.
    pub(super) async fn give_back(&self, charge: &str) -> Result<()> {
        self.studio.authority.give_back(charge, now()).await?;
        self.studio.notices.changed(Topic::Mandates);
        Ok(())
    }

    /// Names the mandate that paid: the covering payment's, or the payer's own link of the chain, or else its last.
    pub(super) async fn receipt(&self, reservation: &Reservation, kind: TransferKind) -> Result<Receipt> {
        let (studio, promise) = (&self.studio, &reservation.promise);
        let chain = match reservation.covered_by(studio).await? {
            Some(id) => studio.chain(&studio.payment(&id).await?.mandate_id).await?,
            None => Chain::parse(&promise.chain)?,
        };
        let payer = self.message.sender();
        let mandate = chain.mandates().rfind(|link| link.grantee == *payer).unwrap_or(chain.leaf());
        let transfer = Transfer {
            kind,
            amount_usd: promise.price,
            payer: payer.clone(),
            payee: Some(self.provider.clone()),
            reference: promise.payment_id.clone().unwrap_or_else(|| reservation.token.clone()),
        };
        let correlation_id = Some(self.message.correlation_id());
        let draft = ReceiptDraft { action: &promise.capability, transfer, mandate, correlation_id };
        Ok(draft.sign(&studio.signer(&self.provider).await?, now()))
    }
}
