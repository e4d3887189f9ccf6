//! Commit: the tool runs at most once, and every repeat gets the same answer.

use std::time::Instant;

use authority::TrustedChain;
use protocol::envelope::Envelope;
use protocol::mandate::Chain;
use protocol::message::MessageType;
use protocol::receipt::TransferKind;
use serde_json::json;

use super::reservations::{CHECK_INTERVAL, Reservation, Stage};
use super::{Deal, Declined, Reply, priced, result_of};
use crate::runtime::{ApprovalMode, Finish, LoneCall};
use crate::{Code, Error, Result};

const FAILED: &str = "Aroha_COMMIT_FAILED";

impl Deal {
    pub(super) async fn commit(self, mut reservation: Reservation) -> Reply {
        let (studio, arrived) = (&self.studio, Instant::now());
        loop {
            match reservation.stage.clone() {
                Stage::Committed { ack, .. } => return Ok((MessageType::ArohaCommitAck, ack)),
                Stage::Failed { reason } => return Err(Declined::new(FAILED, reason)),
                Stage::Undoing { .. } | Stage::Cancelled { .. } => {
                    return Err(Declined::new(FAILED, "the reservation was cancelled"));
                }
                Stage::Checking { owner, .. } | Stage::Committing { owner: Some(owner), .. }
                    if studio.is_running(&owner) =>
                {
                    reservation.wait(studio, arrived).await?;
                }
                Stage::Committing { .. } => return Err(Declined::unknown_outcome(FAILED, "the commit")),
                Stage::Checking { charge, .. } => {
                    self.give_back(&charge).await?;
                    reservation.advance(studio, Stage::Held).await?;
                }
                Stage::Held if reservation.has_lapsed() => {
                    let lapsed = format!("the reservation lapsed at {}", reservation.expires_at);
                    return Err(Declined::new("Aroha_RESERVATION_EXPIRED", lapsed));
                }
                Stage::Held => self.attempt(&mut reservation).await?,
            }
        }
    }

    /// Takes a held reservation as far as it goes, unless another message takes it first.
    async fn attempt(&self, reservation: &mut Reservation) -> Result<()> {
        let studio = &self.studio;
        studio.require_trust(std::slice::from_ref(&self.agent)).await?;
        let chain = match studio.trusted(Chain::parse(&reservation.promise.chain)?).await {
            Err(Error { code: Code::Refused, message: reason }) => {
                return reservation.advance(studio, Stage::Failed { reason }).await.map(drop);
            }
            chain => chain?,
        };
        let (owner, charge) = (studio.lifeline()?.name.clone(), uuid::Uuid::now_v7().to_string());
        if !reservation.advance(studio, Stage::Checking { owner: owner.clone(), charge: charge.clone() }).await? {
            return Ok(());
        }
        let result = self.call_tool(reservation, &chain, (&owner, &charge)).await;
        // This process lives on, so a stage that it still owns would keep every later message waiting.
        let left = match &reservation.stage {
            Stage::Checking { charge: own, .. } if *own == charge => Stage::Held,
            Stage::Committing { owner: Some(_), charge: own } if *own == charge => {
                Stage::Committing { owner: None, charge: charge.clone() }
            }
            _ => return result,
        };
        if matches!(left, Stage::Held) {
            self.give_back(&charge).await?;
        }
        reservation.advance(studio, left).await?;
        result
    }

    async fn call_tool(
        &self,
        reservation: &mut Reservation,
        chain: &TrustedChain,
        (owner, charge): (&str, &str),
    ) -> Result<()> {
        let (studio, promise) = (&self.studio, &reservation.promise);
        let is_covered = match self.cover(promise, chain).await? {
            Some(payment) => reservation.take_cover(studio, &payment.id).await?,
            None => false,
        };
        // Signed first, so that a locked vault is found before anything is done.
        let receipt = self.receipt(reservation, TransferKind::Payment).await?;
        let envelope = Envelope { context: promise.context.clone(), ..self.titled("Commit", &promise.capability) };
        let (tool, arguments) = (promise.tool.clone(), promise.arguments.clone());
        let call =
            LoneCall::begin(studio, (&self.agent, &envelope), chain, (&tool, arguments), ApprovalMode::Wait).await?;
        let authorised = {
            let restate = |action| authority::Action {
                payment_id: Some(charge.to_owned()),
                ..self.as_promised(action, promise, is_covered)
            };
            let mut asking = std::pin::pin!(call.authorise(chain, restate));
            tokio::select! {
                authorised = &mut asking => authorised,
                () = self.withdrawal(reservation) => {
                    call.stop();
                    asking.await
                }
            }
        };
        let committing = Stage::Committing { owner: Some(owner.to_owned()), charge: charge.to_owned() };
        let finish = match authorised {
            Err(refusal) => *refusal,
            Ok(permitted) if reservation.has_lapsed() => call.abandon(permitted, "the reservation lapsed").await,
            Ok(permitted) => match reservation.advance(studio, committing).await {
                Ok(true) => call.perform(permitted).await,
                unclaimed => {
                    let finish = call.abandon(permitted, "the reservation was cancelled").await;
                    call.end(finish).await;
                    return unclaimed.map(drop);
                }
            },
        };
        let next = match call.end(finish).await {
            Finish { uncertain: true, .. } => return Ok(()),
            Finish { error: Some(_), refused: true, .. } if reservation.has_lapsed() => return Ok(()),
            Finish { error: Some(reason), .. } => Stage::Failed { reason },
            Finish { output, .. } => {
                let ack = json!({"reservationToken": reservation.token, "result": result_of(&output)});
                Stage::Committed {
                    charge: charge.to_owned(),
                    ack: receipt.attach_to(priced(ack, reservation.promise.price)),
                }
            }
        };
        reservation.advance(studio, next).await.map(drop)
    }

    /// Returns once the reservation has lapsed or been cancelled, when nobody should be asked about it any longer.
    async fn withdrawal(&self, reservation: &Reservation) {
        loop {
            tokio::time::sleep(CHECK_INTERVAL * 8).await;
            if reservation.has_lapsed()
                || matches!(reservation.stored_stage(&self.studio).await, Ok(Stage::Cancelled { .. }))
            {
                return;
            }
        }
    }
}
