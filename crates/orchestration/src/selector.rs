//! Ranks the providers that quoted for a step, and says why each stands where it does.

use std::collections::BTreeMap;

use protocol::{Did, Usd};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

/// Differences are measured against at least this, so that a millisecond of jitter cannot decide.
const LEAST_LATENCY_SPAN_MS: f64 = 1000.0;
const BEST_REPUTATION: f64 = 10_000.0;

/// How the provider of a step that names no agent is chosen. The project's agents that offer it are always asked.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Selection {
    /// More agents to ask: project agents, DIDs or base URLs.
    pub candidates: Vec<String>,
    /// Also asks the agents that the registry lists for the capability, who then see the step's parameters.
    pub registry: bool,
    /// Agents never to ask, by name, URL or DID.
    pub exclude: Vec<String>,
    /// For an agent, 0 to 1. Any other has 0.5.
    pub prefer: BTreeMap<String, f64>,
    pub weights: Weights,
    /// Finds the capability by its schema where an agent has another name for it, and bargains down to amountUsd.
    pub negotiate: bool,
}

/// A provider's answer, and what we know of the provider.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "ProviderQuote")]
pub struct Quote {
    pub name: String,
    pub did: Did,
    /// The provider's own name for what was asked.
    pub capability: String,
    pub price_usd: Usd,
    pub latency_ms: u32,
    /// 0 to 10,000.
    pub reputation: u32,
    /// 0 to 1, as is `availability`.
    pub preference: f64,
    pub availability: f64,
}

/// Only their proportions count.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Weights {
    pub price: f64,
    pub reputation: f64,
    pub latency: f64,
    pub preference: f64,
    pub availability: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "ProviderRanking")]
pub struct Ranking {
    /// The winner first.
    pub ranked: Vec<Ranked>,
    pub dropped: Vec<Dropped>,
    /// Why the winner won, or why nobody did.
    pub reason: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[ts(rename = "RankedProvider")]
pub struct Ranked {
    #[serde(flatten)]
    pub quote: Quote,
    /// 0 to 1: the sum of the contributions.
    pub score: f64,
    pub factors: [Contribution; 5],
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
#[ts(rename = "SelectionContribution")]
pub struct Contribution {
    pub factor: Factor,
    /// 0 to 1, where 1 is best.
    pub value: f64,
    /// The five add up to 1.
    pub weight: f64,
    pub contribution: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
#[ts(rename = "SelectionFactor")]
pub enum Factor {
    Price,
    Reputation,
    Latency,
    Preference,
    Availability,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[ts(rename = "DroppedProvider")]
pub struct Dropped {
    pub name: String,
    pub reason: String,
}

impl Default for Weights {
    fn default() -> Self {
        Self { price: 0.35, reputation: 0.30, latency: 0.15, preference: 0.15, availability: 0.05 }
    }
}

impl Weights {
    /// In the order of [`Factor`]. `None` if one is negative, or all are zero.
    pub fn shares(self) -> Option<[f64; 5]> {
        let weights = [self.price, self.reputation, self.latency, self.preference, self.availability];
        let total: f64 = weights.iter().sum();
        let is_usable = total.is_normal() && weights.iter().all(|weight| *weight >= 0.0);
        is_usable.then(|| weights.map(|weight| weight / total))
    }
}

/// The price in a quote's `result`. Zero is a price; a quote without one cannot be compared, or held to anything.
pub fn quoted_price(result: &Value) -> Result<Usd, String> {
    let stated = [&result["price"], &result["totalPrice"]].into_iter().find(|price| !price.is_null());
    let stated = stated.ok_or("it stated no price")?;
    let amount = if stated.is_object() { &stated["amount"] } else { stated };
    let currency = stated.get("currency").filter(|own| !own.is_null()).unwrap_or(&result["currency"]);
    if !currency.is_null() && !currency.as_str().is_some_and(|currency| currency.eq_ignore_ascii_case("USD")) {
        return Err(format!("its price is in {currency}, and the ledger counts only USD"));
    }
    let dollars = amount.as_f64().or_else(|| amount.as_str()?.parse().ok()).ok_or("its price is not a number")?;
    Usd::try_from(dollars).map_err(|error| format!("its price cannot be used: {error}"))
}

/// `shares` come from [`Weights::shares`]. Equal scores go to the lower price, and then keep their order.
pub fn rank(quotes: Vec<Quote>, dropped: Vec<Dropped>, shares: [f64; 5]) -> Ranking {
    let price = lowest_is_best(&quotes, |quote| quote.price_usd.micros() as f64, 1.0);
    let latency = lowest_is_best(&quotes, |quote| quote.latency_ms.into(), LEAST_LATENCY_SPAN_MS);
    let score = |quote: Quote| {
        let values = [
            (Factor::Price, price(&quote)),
            (Factor::Reputation, f64::from(quote.reputation) / BEST_REPUTATION),
            (Factor::Latency, latency(&quote)),
            (Factor::Preference, quote.preference),
            (Factor::Availability, quote.availability),
        ];
        let factors = values.map(|(factor, value)| {
            let (value, weight) = (value.clamp(0.0, 1.0), shares[factor as usize]);
            Contribution { factor, value, weight, contribution: value * weight }
        });
        Ranked { quote, score: factors.iter().map(|part| part.contribution).sum(), factors }
    };
    let mut ranked: Vec<Ranked> = quotes.into_iter().map(score).collect();
    ranked.sort_by(|left, right| {
        right.score.total_cmp(&left.score).then(left.quote.price_usd.cmp(&right.quote.price_usd))
    });
    Ranking { reason: explain(&ranked, &dropped), ranked, dropped }
}

fn lowest_is_best(quotes: &[Quote], of: fn(&Quote) -> f64, least_span: f64) -> impl Fn(&Quote) -> f64 + use<> {
    let lowest = quotes.iter().map(of).fold(f64::INFINITY, f64::min);
    let span = quotes.iter().map(|quote| of(quote) - lowest).fold(least_span, f64::max);
    move |quote| 1.0 - (of(quote) - lowest) / span
}

fn explain(ranked: &[Ranked], dropped: &[Dropped]) -> String {
    let (winner, second) = match ranked {
        [] if dropped.is_empty() => return "no agent offers it".to_owned(),
        [] => {
            let reasons: Vec<_> = dropped.iter().map(|Dropped { name, reason }| format!("{name}: {reason}")).collect();
            return format!("no candidate could be used ({})", reasons.join("; "));
        }
        [only] => return format!("{} gave the only usable quote, {}", only.quote.name, only.quote.price_usd),
        [winner, second, ..] => (winner, second),
    };
    let leads = winner.factors.iter().zip(&second.factors);
    let leads = leads.map(|(own, other)| (own.factor, own.contribution - other.contribution));
    let (won, lost) = (&winner.quote, &second.quote);
    let ground = match leads.filter(|(_, lead)| *lead > 0.0).max_by(|left, right| left.1.total_cmp(&right.1)) {
        None => return format!("{} tied with {}, and came first", won.name, lost.name),
        Some((Factor::Price, _)) => format!("price: {} against {}", won.price_usd, lost.price_usd),
        Some((Factor::Reputation, _)) => format!("reputation: {} against {}", won.reputation, lost.reputation),
        Some((Factor::Latency, _)) => format!("latency: {} ms against {} ms", won.latency_ms, lost.latency_ms),
        Some((Factor::Preference, _)) => "the step's preference".to_owned(),
        Some((Factor::Availability, _)) => "availability: it has answered more of our requests".to_owned(),
    };
    format!("{} beat {} on {ground}", won.name, lost.name)
}

#[cfg(test)]
mod tests {
    use protocol::SecretKey;
    use serde_json::json;

    use super::*;

    fn quote(name: &str, dollars: f64, latency_ms: u32) -> Quote {
        Quote {
            name: name.to_owned(),
            did: Did::from_key(&SecretKey::generate().public()),
            capability: "book".to_owned(),
            price_usd: dollars.try_into().unwrap(),
            latency_ms,
            reputation: 5000,
            preference: 0.5,
            availability: 1.0,
        }
    }

    fn ranking(quotes: Vec<Quote>, weights: Weights) -> Ranking {
        rank(quotes, Vec::new(), weights.shares().unwrap())
    }

    #[test]
    fn free_is_the_best_price_and_none_is_no_quote() {
        assert_eq!(quoted_price(&json!({"price": 0, "totalPrice": 9})), Ok(Usd::ZERO));
        assert_eq!(quoted_price(&json!({"totalPrice": "1.5"})), Ok(Usd::from_micros(1_500_000)));
        let in_euros = [json!(1), json!({"amount": 1})].map(|price| json!({"price": price, "currency": "EUR"}));
        for result in [json!({}), json!({"price": -1}), json!({"price": "NaN"})].into_iter().chain(in_euros) {
            assert!(quoted_price(&result).is_err(), "{result}");
        }
        let ranking = ranking(vec![quote("paid", 5.0, 1), quote("free", 0.0, 1)], Weights::default());
        assert_eq!(ranking.reason, "free beat paid on price: $0 against $5");
        assert!((ranking.ranked[0].score - 0.775).abs() < 1e-9);
    }

    #[test]
    fn jitter_does_not_outweigh_a_record_and_slowness_does() {
        let proven = |latency_ms| Quote { reputation: 5750, ..quote("proven", 5.0, latency_ms) };
        let reason = |latency_ms| ranking(vec![quote("new", 5.0, 3), proven(latency_ms)], Weights::default()).reason;
        assert_eq!(reason(9), "proven beat new on reputation: 5750 against 5000");
        assert_eq!(reason(2000), "new beat proven on latency: 3 ms against 2000 ms");
    }

    #[test]
    fn weights_are_proportions() {
        let liked = Quote { preference: 1.0, ..quote("liked", 9.0, 1) };
        let ranking = ranking(vec![quote("cheap", 5.0, 1), liked], Weights { preference: 30.0, ..Weights::default() });
        assert_eq!(ranking.ranked[0].quote.name, "liked");
        assert!(ranking.ranked.iter().all(|ranked| ranked.score <= 1.0));
        assert_eq!(Weights { price: -1.0, ..Weights::default() }.shares(), None);
    }
}
