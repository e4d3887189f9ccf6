//! What an agent wants to do, in the terms that mandates limit.

use std::collections::BTreeMap;

use protocol::mandate::Access;
use protocol::{Did, Usd};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

/// The defaults assume the worst: irreversible, with every input that a constraint could ask for missing.
#[derive(Clone, Debug, Default)]
pub struct Action {
    pub kind: ActionKind,
    /// `SERVER/TOOL`, `agent:NAME` or a capability. Empty for a bare payment.
    pub id: String,
    /// The acting agent's capabilities that use it. Allowing one of them allows the action.
    pub capabilities: Vec<String>,
    pub effect: Effect,
    pub price: Price,
    pub payee: Option<Did>,
    pub merchant_category: Option<String>,
    pub data: BTreeMap<String, Access>,
    /// Sends something beyond this machine.
    pub reaches_out: bool,
    pub arguments: Value,
    pub room_id: Option<String>,
    pub on_behalf_of: Option<String>,
    /// Why the project's own rules want a person to look, whatever the mandate says.
    pub caution: Option<String>,
    /// Why the project's own rules refuse it, whatever the mandate says.
    pub objection: Option<String>,
    pub run_id: Option<String>,
    /// A new id for its payment, from a caller that must be able to find the payment after a crash.
    pub payment_id: Option<String>,
    /// It carries out a saga step that has passed the guard, so its capability's gates and counts have been applied.
    pub is_part_of_step: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum ActionKind {
    /// A tool or a payment.
    #[default]
    Call,
    /// Work given to an agent whose every action comes back to this guard.
    Handover,
    /// Work given to an agent beyond this ledger. Its amount is the whole budget sent along, not one payment, and
    /// the limits on single payments travel in the chain.
    Entrust,
    Model,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum Effect {
    ReadOnly,
    Reversible,
    #[default]
    Irreversible,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Price {
    #[default]
    Free,
    Amount(Usd),
    /// It has a price, and this is why it could not be read.
    Unreadable(String),
    /// Nobody has said whether it costs anything.
    Unmarked,
}

impl Action {
    /// Charges `amount` for a tool whose own cost is not known. A person is still asked.
    pub fn price_if_unmarked(&mut self, amount: Usd) {
        if self.price == Price::Unmarked {
            self.caution = Some(format!("{} is not marked in tools.json, so its cost is not capped", self.id));
            self.price = Price::Amount(amount);
        }
    }

    pub fn amount(&self) -> Option<Usd> {
        match self.price {
            Price::Amount(amount) if amount > Usd::ZERO => Some(amount),
            _ => None,
        }
    }

    /// Whether it changes something outside the agent.
    pub(crate) fn acts(&self) -> bool {
        matches!(self.kind, ActionKind::Call | ActionKind::Entrust) && self.effect != Effect::ReadOnly
    }

    /// Every id by which a mandate can allow or block it.
    pub fn names(&self) -> impl Iterator<Item = &String> {
        std::iter::once(&self.id).filter(|id| !id.is_empty()).chain(&self.capabilities)
    }

    /// The ids whose gates and counts apply. Searching for flights does not use up "book-flights, once".
    pub(crate) fn counted_names(&self) -> impl Iterator<Item = &String> {
        self.names().filter(|name| (self.acts() && !self.is_part_of_step) || **name == self.id)
    }
}
