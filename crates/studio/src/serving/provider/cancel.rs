//! Cancel: lets a reservation go, or undoes it if it was committed. It needs no authority beyond the reservation.

use std::time::Instant;

use protocol::mandate::Chain;
use protocol::message::MessageType;
use protocol::receipt::TransferKind;
use serde_json::{Value, json};

use super::reservations::{Reservation, Stage};
use super::{Deal, Declined, Reply, priced};
use crate::Error;
use crate::runtime::{ApprovalMode, Finish, LoneCall};

const FAILED: &str = "Aroha_CANCEL_FAILED";

impl Deal {
    pub(super) async fn cancel(self, mut reservation: Reservation) -> Reply {
        let (studio, arrived) = (&self.studio, Instant::now());
        let ack = priced(json!({"reservationToken": reservation.token}), reservation.promise.price);
        loop {
            let charge = match reservation.stage.clone() {
                Stage::Cancelled { charge, ack } => {
                    // On every repeat, since the process may have ended between the record and the refund.
                    if let Some(charge) = charge {
                        self.give_back(&charge).await?;
                    }
                    return Ok((MessageType::ArohaCancelAck, ack));
                }
                Stage::Held | Stage::Failed { .. } => None,
                Stage::Checking { charge, .. } => Some(charge),
                Stage::Committing { owner: Some(owner), .. } | Stage::Undoing { owner: Some(owner), .. }
                    if studio.is_running(&owner) =>
                {
                    reservation.wait(studio, arrived).await?;
                    continue;
                }
                Stage::Undoing { .. } => return Err(Declined::unknown_outcome(FAILED, "the undo")),
                Stage::Committing { charge, .. } => {
                    self.undo(&mut reservation, None, charge, ack.clone()).await?;
                    continue;
                }
                Stage::Committed { charge, ack: committed } => {
                    let ack = self.receipt(&reservation, TransferKind::Refund).await?.attach_to(ack.clone());
                    self.undo(&mut reservation, Some(&committed["result"]), charge, ack).await?;
                    continue;
                }
            };
            reservation.advance(studio, Stage::Cancelled { charge, ack: ack.clone() }).await?;
        }
    }

    /// `result` is the commit's, if its outcome is known. An undo that certainly did nothing can be asked for again.
    async fn undo(
        &self,
        reservation: &mut Reservation,
        result: Option<&Value>,
        charge: String,
        ack: Value,
    ) -> Result<(), Declined> {
        let (studio, promise) = (&self.studio, &reservation.promise);
        let cancelled = Stage::Cancelled { charge: Some(charge), ack };
        let mut known = promise.known.clone();
        known["result"] = result.cloned().unwrap_or_else(|| json!({}));
        let call = match &promise.undo {
            Some(undo) => undo.arguments(&known).map(|arguments| (undo.call.clone(), arguments)),
            None if promise.needs_no_undo => return Ok(reservation.advance(studio, cancelled).await.map(drop)?),
            None => Err("its offer names no undo".to_owned()),
        };
        let (tool, arguments) = call.map_err(|problem| match result {
            Some(_) => Declined::new(FAILED, format!("{} cannot be undone: {problem}", promise.capability)),
            None => Declined::unknown_outcome(FAILED, "the commit, which nothing here can undo,"),
        })?;
        let envelope = self.titled("Undo", &promise.capability);
        let chain = Chain::parse(&promise.chain).map_err(Error::from)?;

        let before = reservation.stage.clone();
        if !reservation.advance(studio, Stage::Undoing { owner: Some(studio.lifeline()?.name.clone()) }).await? {
            return Ok(());
        }
        let call = LoneCall::begin(studio, (&self.agent, &envelope), &chain, (&tool, arguments), ApprovalMode::Reject);
        let finish = match call.await {
            Ok(call) => {
                let finish = call.undo().await;
                call.end(finish).await
            }
            Err(error) => Finish::failed(Declined::from(error).message),
        };
        let (next, result) = match finish {
            Finish { uncertain: true, .. } => (Stage::Undoing { owner: None }, Ok(())),
            Finish { error: Some(error), .. } => (before, Err(Declined::for_now(FAILED, error))),
            Finish { .. } => (cancelled, Ok(())),
        };
        reservation.advance(studio, next).await?;
        result
    }
}
