//! Everything before Commit: quotes, negotiation and reservations.

use std::time::Duration;

use authority::{Effect, Price, Verdict, decide};
use orchestration::negotiation;
use protocol::Usd;
use protocol::message::MessageType;
use serde_json::{Value, json};

use super::reservations::{Promise, Reservation, Stage};
use super::{Admitted, Deal, Declined, Reply, priced, result_of};
use crate::mandates::GuardAnswer;
use crate::project::{Offer, OfferPrice};
use crate::runtime::{ApprovalMode, INHERITED_CONTEXT, LoneCall};
use crate::{Error, now};

const DEFAULT_HOLD: Duration = Duration::from_secs(300);
const CANNOT_RESERVE: &str = "Aroha_RESERVATION_FAILED";

impl Deal {
    pub(super) async fn answer_quote(&self, admitted: &Admitted) -> Reply {
        let (capability, offer) = self.offer(self.body()["capability"].as_str())?;
        let (price, _) = self.quote(capability, offer, admitted).await?;
        Ok((MessageType::ArohaResponse, json!({"capability": capability, "result": priced(json!({}), price)})))
    }

    pub(super) async fn reserve(&self, admitted: &Admitted) -> Reply {
        let (capability, offer) = self.offer(self.body()["capability"].as_str())?;
        let asked = match &self.body()["holdDurationMs"] {
            Value::Null => Some(DEFAULT_HOLD),
            millis => millis.as_f64().and_then(|millis| Duration::try_from_secs_f64(millis / 1000.0).ok()),
        };
        let asked = asked
            .ok_or_else(|| Declined::new("Aroha_INVALID_PARAMS", "holdDurationMs must be a number of milliseconds"))?;
        let (price, mut known) = self.quote(capability, offer, admitted).await?;
        let token = uuid::Uuid::new_v4().to_string();
        (known["price"], known["reservation"]) = (json!(price), json!(token));

        let rules = self.studio.project.tool_rules();
        let rule = |tool: &String| rules.good.get(tool).map(|(rule, _)| rule.clone()).unwrap_or_default();
        if let Some(undo) = offer.undo.as_ref().filter(|undo| rule(&undo.call).price_of(&known) != Price::Free) {
            let fix = format!("mark {} as free in tools.json, since an undo runs without asking", undo.call);
            return Err(Declined::new(CANNOT_RESERVE, fix));
        }
        let (commit_rule, context) = (rule(&offer.commit.call), &self.envelope.context);
        let promise = Promise {
            capability: capability.to_owned(),
            price,
            tool: offer.commit.call.clone(),
            arguments: offer.commit.arguments(&known).map_err(|problem| Declined::new(CANNOT_RESERVE, problem))?,
            undo: offer.undo.clone(),
            needs_no_undo: commit_rule.effect() == Effect::ReadOnly && commit_rule.price_of(&known) == Price::Free,
            known,
            chain: admitted.chain.text(),
            chain_is_callers: admitted.is_callers,
            is_own_saga: admitted.is_own_saga,
            payment_id: context.get("paymentId").and_then(Value::as_str).map(str::to_owned),
            context: INHERITED_CONTEXT
                .iter()
                .filter_map(|key| Some(((*key).into(), context.get(*key)?.clone())))
                .collect(),
        };
        self.check_commit(&promise, admitted).await?;
        let expires_at = now() + asked.min(offer.longest_hold());
        let reservation = Reservation { token, expires_at, promise, stage: Stage::Held };
        reservation.insert(self).await?;
        let ack = json!({"reservationToken": reservation.token, "expiresAt": expires_at});
        Ok((MessageType::ArohaReserveAck, priced(ack, price)))
    }

    /// Promises nothing that the guard would deny as things stand. It decides for good at Commit.
    async fn check_commit(&self, promise: &Promise, Admitted { chain, .. }: &Admitted) -> Result<(), Declined> {
        let (studio, cover) = (&self.studio, self.cover(promise, chain).await?);
        let mut action = studio.action_of(&self.agent, chain, &promise.tool, promise.arguments.clone());
        let bound = |key: &str| promise.context.get(key).and_then(Value::as_str).map(str::to_owned);
        (action.room_id, action.on_behalf_of) = (bound("roomId"), bound("onBehalfOf"));
        let action = self.as_promised(action, promise, cover.is_some());
        let decision = decide(chain, &studio.authority.standings(chain).await.map_err(Error::from)?, &action, now());
        if decision.verdict == Verdict::Deny {
            let answer = GuardAnswer::new(decision, chain, &*studio.directory().await?);
            return Err(Declined::new("Aroha_FORBIDDEN", format!("denied: {}", answer.reason)));
        }
        Ok(())
    }

    /// Nothing is remembered: the price that is agreed is the price that a reservation gets anyway.
    pub(super) async fn negotiate(&self, admitted: &Admitted) -> Reply {
        let (body, offers) = (self.body(), &self.agent.settings.offers);
        let schemas: Vec<_> = offers.iter().map(|(name, offer)| (name.as_str(), offer.input_schema())).collect();
        let schemas: Vec<_> = schemas.iter().map(|(name, schema)| (*name, schema)).collect();
        let (resolved, score) = negotiation::resolve(body, &schemas).unzip();
        let (capability, offer) = self.offer(resolved)?;
        let price = match offer.price_usd {
            _ if body["params"].is_object() => Some(self.quote(capability, offer, admitted).await?.0),
            OfferPrice::Fixed(price) => Some(price),
            OfferPrice::Quoted(_) => None,
        };
        let proposed = &body[match self.message.kind() {
            MessageType::ArohaAccept => "acceptedTerms",
            MessageType::ArohaCounterOffer => "revisedTerms",
            _ => "proposedTerms",
        }];
        let (agrees, terms) = (negotiation::provider_agrees(proposed, price), negotiation::terms_at(price));
        let csn = json!({
            "resolvedCapability": capability,
            "agreedSchema": {"input": offer.input_schema()},
            "schemaHash": body["csn"]["schemaHash"],
            "matchMethod": "schema",
            "compatibilityScore": score,
            "capabilityManifest": (body["csn"]["requestCapabilityManifest"] == true).then(|| self.capability_manifest()),
        });
        match (self.message.kind() == MessageType::ArohaAccept, agrees) {
            (true, true) => {
                Ok((MessageType::ArohaResponse, json!({"capability": capability, "result": {"acceptedTerms": terms}})))
            }
            (true, false) => Err(Declined::new("Aroha_FORBIDDEN", format!("this agent's terms are {terms}"))),
            (false, true) => {
                Ok((MessageType::ArohaAccept, json!({"capability": capability, "acceptedTerms": terms, "csn": csn})))
            }
            (false, false) => Ok((
                MessageType::ArohaCounterOffer,
                json!({"capability": capability, "revisedTerms": terms, "csn": csn}),
            )),
        }
    }

    fn capability_manifest(&self) -> Value {
        let describe = |(name, offer): (&String, &Offer)| {
            json!({
                "name": name,
                "description": offer.description.as_deref().unwrap_or_default(),
                "inputSchema": offer.input_schema(),
                "outputSchema": null,
                "supportsSaga": true,
            })
        };
        let capabilities: Vec<Value> = self.agent.settings.offers.iter().map(describe).collect();
        json!({"agentDID": self.provider, "capabilities": capabilities, "generatedAt": now()})
    }

    fn offer(&self, capability: Option<&str>) -> Result<(&str, &Offer), Declined> {
        let offers = &self.agent.settings.offers;
        let found = capability.and_then(|capability| offers.get_key_value(capability));
        found.map(|(name, offer)| (name.as_str(), offer)).ok_or_else(|| {
            let offered = match offers.keys().map(String::as_str).collect::<Vec<_>>().as_slice() {
                [] => "nothing: its file has no studio.offers".to_owned(),
                names => format!("only {}", names.join(", ")),
            };
            Declined::new("Aroha_UNKNOWN_CAPABILITY", format!("{} offers {offered}", self.agent.manifest.name))
        })
    }

    /// The price for the message's parameters, and what the offer's placeholders stand for so far.
    async fn quote(&self, capability: &str, offer: &Offer, admitted: &Admitted) -> Result<(Usd, Value), Declined> {
        let invalid = |problem| Declined::new("Aroha_INVALID_PARAMS", problem);
        let mut known = json!({"params": offer.params(&self.body()["params"]).map_err(invalid)?});
        if let Some(quote) = &offer.quote {
            let envelope = self.titled("Quote", capability);
            let call = (quote.call.as_str(), quote.arguments(&known).map_err(invalid)?);
            let call =
                LoneCall::begin(&self.studio, (&self.agent, &envelope), &admitted.chain, call, ApprovalMode::Reject)
                    .await?;
            let only_looking = |mut action: authority::Action| {
                if action.effect != Effect::ReadOnly {
                    action.objection = Some(format!("{} quotes, so it must be marked read-only", action.id));
                }
                action
            };
            let finish = match call.authorise(&admitted.chain, only_looking).await {
                Ok(permitted) => call.perform(permitted).await,
                Err(refusal) => *refusal,
            };
            let finish = call.end(finish).await;
            if let Some(error) = finish.error {
                return Err(Declined::new(
                    if finish.refused { "Aroha_FORBIDDEN" } else { "Aroha_NO_INVENTORY" },
                    error,
                ));
            }
            known["quote"] = result_of(&finish.output);
        }
        let price = offer.price(&known).map_err(|problem| Declined::new("Aroha_NO_INVENTORY", problem))?;
        Ok((price, known))
    }
}
