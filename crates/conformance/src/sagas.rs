//! Reserve, Commit and Cancel, which are sent only when the user has named something to book.

use std::time::Duration;

use protocol::mandate::Chain;
use protocol::message::{Message, MessageDraft, MessageType};
use protocol::receipt::{Receipt, ReceiptError};
use protocol::{Timestamp, Usd};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::chains::Plan;
use crate::exchange::{Exchange, Outcome};
use crate::finding::Finding;
use crate::requests::{Route, carrying};
use crate::{Booking, Checker, Error, Status, Tier, now};

const HOLD: Duration = Duration::from_secs(120);
const BRIEF_HOLD: Duration = Duration::from_secs(1);
const LONGEST_WAIT: Duration = Duration::from_secs(10);
/// For clocks that differ a little.
const MARGIN: Duration = Duration::from_millis(500);

/// An id and a title.
type Named = (&'static str, &'static str);

const RESERVE: Named = ("saga.reserve", "Holds a reservation, with a token and an expiry");
const CANCEL: Named = ("saga.cancel", "Takes the same Cancel twice");
const OVER_BUDGET: Named = ("saga.over-budget", "Refuses a mandate that cannot cover the price");
const COMMIT: Named = ("saga.commit", "Answers a repeated Commit as it did the first");
const RECEIPT: Named = ("saga.receipt", "Signs a receipt for the payment");
const UNDO: Named = ("saga.undo", "Undoes a purchase when it is cancelled");
const UNRESERVED: Named = ("saga.unreserved", "Commits nothing that is not held");
const LAPSE: Named = ("saga.hold-expires", "Lets a hold lapse");
const ALL: [Named; 8] = [RESERVE, CANCEL, OVER_BUDGET, COMMIT, RECEIPT, UNDO, UNRESERVED, LAPSE];

/// The messages about one reservation.
struct Deal<'a> {
    booking: &'a Booking,
    chain: Option<&'a Chain>,
    correlation_id: String,
}

struct Answer {
    request: Message,
    exchange: Exchange,
}

impl<'a> Deal<'a> {
    fn new(booking: &'a Booking, chain: Option<&'a Chain>) -> Self {
        Self { booking, chain, correlation_id: format!("saga-{}", uuid::Uuid::new_v4()) }
    }

    fn another(&self) -> Self {
        Self::new(self.booking, self.chain)
    }
}

impl Answer {
    fn is(&self, kind: MessageType) -> bool {
        self.exchange.json["type"] == json!(kind)
    }

    fn body(&self) -> &Value {
        &self.exchange.json["body"]
    }

    fn token(&self) -> Option<&str> {
        self.body()["reservationToken"].as_str().filter(|_| self.is(MessageType::ArohaReserveAck))
    }

    fn expires_at(&self) -> Option<Timestamp> {
        Timestamp::deserialize(&self.body()["expiresAt"]).ok()
    }
}

impl Checker<'_> {
    pub(crate) async fn check_sagas(&mut self) -> Result<(), Error> {
        let unfinished = match &self.setup.booking {
            _ if !self.server.routes.contains(&Route::Message) => {
                Some("it has no /aroha/v1, so it takes no part in sagas")
            }
            None => Some("it needs a reservation, which is made only when asked for"),
            Some(booking) => self.check_booking(booking).await?,
        };
        let Some(reason) = unfinished else { return Ok(()) };
        for named in ALL {
            if self.checks.iter().all(|check| check.id != named.0) {
                self.note_saga(named, Finding::skip(reason));
            }
        }
        Ok(())
    }

    /// Goes as far as it may and can. If that is not to the end, it says why.
    async fn check_booking(&mut self, booking: &Booking) -> Result<Option<&'static str>, Error> {
        let chain = match booking.budget {
            Some(budget) => Some(self.mandate_for(budget).await?),
            None => None,
        };
        let deal = Deal::new(booking, chain.as_ref());
        let held = self.reserve(&deal, "a reservation", HOLD).await?;
        self.note_saga(RESERVE, self.holds(&held));
        let Some(token) = held.token() else { return Ok(Some("it needs a reservation, and none was given")) };

        let first = self.cancel(&deal, "a Cancel", token).await?;
        let second = self.cancel(&deal, "the same Cancel, sent again,", token).await?;
        let found = vec![self.acknowledges_cancel(&first, token), self.acknowledges_cancel(&second, token)];
        self.note_saga(CANCEL, Finding::of_all(found));
        let found = self.refuses_over_budget(booking, &held).await?;
        self.note_saga(OVER_BUDGET, found);
        if !booking.commit {
            return Ok(Some("it needs a purchase, which is made only when asked for"));
        }

        let Some(bought) = self.check_purchase(&deal.another()).await? else {
            return Ok(Some("it needs a purchase, and none went through"));
        };
        let mut findings = Vec::new();
        let made_up = uuid::Uuid::new_v4().to_string();
        for (what, token) in [("a Commit of a made-up token", made_up.as_str()), ("a Commit after Cancel", token)] {
            findings.push(self.refuses_commit(&deal, what, token, &bought).await?);
        }
        self.note_saga(UNRESERVED, Finding::of_all(findings));
        let found = self.lets_hold_lapse(&deal.another(), &bought).await?;
        self.note_saga(LAPSE, found);
        Ok(None)
    }

    fn holds(&self, held: &Answer) -> Finding {
        let exchange = &held.exchange;
        match held.token().zip(held.expires_at()) {
            _ if exchange.outcome != Outcome::Served => Finding::skip(format!(
                "{}; check the capability, its parameters and the budget",
                exchange.was("not given")
            )),
            None => Finding::fail("the answer is not an ArohaReserveAck with a reservationToken and an expiresAt"),
            Some((_, expiry)) => self.if_signed(held, format!("it is held until {expiry}")),
        }
        .shown_by([exchange])
    }

    fn acknowledges_cancel(&self, answer: &Answer, token: &str) -> Finding {
        match answer.is(MessageType::ArohaCancelAck) {
            true => self.if_signed(answer, answer.exchange.was("acknowledged")),
            false => Finding::fail(format!("{}; {}", answer.exchange.was("not acknowledged"), left_standing(token))),
        }
        .shown_by([&answer.exchange])
    }

    fn if_signed(&self, answer: &Answer, detail: String) -> Finding {
        let signed = self.server.signs_reply(&answer.request, &answer.exchange);
        if signed.status == Status::Pass { Finding::pass(detail) } else { Finding { evidence: Vec::new(), ..signed } }
    }

    async fn refuses_over_budget(&mut self, booking: &Booking, held: &Answer) -> Result<Finding, Error> {
        let price = Usd::deserialize(&held.body()["price"]).ok();
        if price == Some(Usd::ZERO) {
            return Ok(Finding::skip("that capability is free, so no budget is too small; name one with a price"));
        }
        // The server names the price, so it must not be able to raise what is signed above what the user allowed.
        let short = price.map_or(0, |price| (price.micros() - Usd::CENT.micros()).max(0));
        let budget = Usd::from_micros(short).min(booking.budget.unwrap_or_default());
        let chain = self.mandate_for(budget).await?;
        let deal = Deal::new(booking, Some(&chain));
        let probe = self.reserve(&deal, &format!("a reservation under a mandate of {budget}"), HOLD).await?;
        let mut found = Finding::turned_down(&probe.exchange, &held.exchange);
        if found.status == Status::Pass && booking.budget.is_none() {
            found = Finding::skip("a refusal shows nothing, since it has accepted no mandate; give a budget")
                .shown_by(&found.evidence);
        }
        match probe.token() {
            Some(token) => self.tidy(&deal, token, found).await,
            None => Ok(found),
        }
    }

    /// Buys one and undoes it. Gives the Commit that was acknowledged, as a control.
    async fn check_purchase(&mut self, deal: &Deal<'_>) -> Result<Option<Exchange>, Error> {
        let held = self.reserve(deal, "a second reservation", HOLD).await?;
        let Some(token) = held.token() else {
            self.note_saga(COMMIT, Finding::skip(held.exchange.was("not given")).shown_by([&held.exchange]));
            return Ok(None);
        };
        let first = self.commit(deal, "a Commit of what is held", token).await?;
        if !first.is(MessageType::ArohaCommitAck) {
            let found = Finding::skip(first.exchange.was("not acknowledged")).shown_by([&first.exchange]);
            let found = self.tidy(deal, token, found).await?;
            self.note_saga(COMMIT, found);
            return Ok(None);
        }
        let second = self.commit(deal, "the same Commit, sent again,", token).await?;
        let undone = self.cancel(deal, "a Cancel after Commit", token).await?;
        let found = match second.is(MessageType::ArohaCommitAck) && second.body() == first.body() {
            true => self.if_signed(&first, second.exchange.was("given the same answer")),
            false => Finding::fail(second.exchange.was("given a different answer")),
        };
        self.note_saga(COMMIT, found.shown_by([&first.exchange, &second.exchange]));
        self.note_saga(RECEIPT, self.signs_receipt(&first).shown_by([&first.exchange]));
        self.note_saga(UNDO, self.acknowledges_cancel(&undone, token));
        Ok(Some(first.exchange))
    }

    fn signs_receipt(&self, ack: &Answer) -> Finding {
        let Some(key) = self.server.key().filter(|_| !ack.body()["receipt"].is_null()) else {
            return Finding::inapplicable("it gives no receipt that can be verified, and need not");
        };
        let receipt = Receipt::attached_to(ack.body(), &self.server.addressee, &key);
        match receipt.and_then(|receipt| receipt.transfer().ok_or(ReceiptError::Arguments)) {
            Ok(transfer) => Finding::pass(format!("it signed for {}", transfer.amount_usd)),
            Err(error) => Finding::fail(format!("its receipt cannot be trusted: {error}")),
        }
    }

    async fn lets_hold_lapse(&self, deal: &Deal<'_>, bought: &Exchange) -> Result<Finding, Error> {
        let held = self.reserve(deal, "a reservation for one second", BRIEF_HOLD).await?;
        let Some(token) = held.token() else {
            return Ok(Finding::skip(held.exchange.was("not given")).shown_by([&held.exchange]));
        };
        let wait = held.expires_at().map(|expiry| expiry.since(now())).filter(|wait| *wait <= LONGEST_WAIT);
        let Some(wait) = wait else {
            let found = Finding::inapplicable("it holds for longer than the checks wait, which is ten seconds");
            return self.tidy(deal, token, found.shown_by([&held.exchange])).await;
        };
        tokio::time::sleep(wait + MARGIN).await;
        self.refuses_commit(deal, "a Commit after the hold had lapsed", token, bought).await
    }

    async fn refuses_commit(
        &self,
        deal: &Deal<'_>,
        what: &str,
        token: &str,
        bought: &Exchange,
    ) -> Result<Finding, Error> {
        let found = Finding::turned_down(&self.commit(deal, what, token).await?.exchange, bought);
        if found.status == Status::Pass { Ok(found) } else { self.tidy(deal, token, found).await }
    }

    /// Cancels what a check has left held or bought, and says in `found` if that did not work.
    async fn tidy(&self, deal: &Deal<'_>, token: &str, mut found: Finding) -> Result<Finding, Error> {
        let answer = self.cancel(deal, "the Cancel that tidies up", token).await?;
        if !answer.is(MessageType::ArohaCancelAck) {
            (found.status, found.applies) = (Status::Fail, true);
            found.detail += &format!("; {}", left_standing(token));
        }
        Ok(found.shown_by([&answer.exchange]))
    }

    async fn mandate_for(&mut self, budget: Usd) -> Result<Chain, Error> {
        self.issue(&Plan::spending(&self.setup.person, &self.setup.caller.did, &self.server.addressee, budget)).await
    }

    async fn reserve(&self, deal: &Deal<'_>, what: &str, hold: Duration) -> Result<Answer, Error> {
        let Booking { capability, params, .. } = deal.booking;
        let body = json!({"capability": capability, "params": params, "holdDurationMs": hold.as_secs() * 1000});
        self.tell(deal, what, MessageType::ArohaReserve, body).await
    }

    async fn commit(&self, deal: &Deal<'_>, what: &str, token: &str) -> Result<Answer, Error> {
        self.tell(deal, what, MessageType::ArohaCommit, json!({"reservationToken": token})).await
    }

    async fn cancel(&self, deal: &Deal<'_>, what: &str, token: &str) -> Result<Answer, Error> {
        let body = json!({"reservationToken": token, "reason": "Conformance check"});
        self.tell(deal, what, MessageType::ArohaCancel, body).await
    }

    async fn tell(&self, deal: &Deal<'_>, what: &str, kind: MessageType, body: Value) -> Result<Answer, Error> {
        let (caller, to) = (&self.setup.caller, self.server.addressee.clone());
        let draft = MessageDraft { kind, to, correlation_id: deal.correlation_id.clone(), body };
        let request = draft.sign(&caller.did, &caller.key, now());
        let sent = match deal.chain {
            Some(chain) => carrying(&request).presenting(chain, caller, &self.server.audience)?,
            None => carrying(&request),
        };
        Ok(Answer { exchange: self.line.send(what, &sent).await, request })
    }

    fn note_saga(&mut self, (id, title): Named, found: Finding) {
        self.note(id, Tier::Full, title, found);
    }
}

fn left_standing(token: &str) -> String {
    format!("the reservation {} may still stand, so ask its owner to cancel it", transport::net::one_line(token))
}
