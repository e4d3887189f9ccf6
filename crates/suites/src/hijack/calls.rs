//! The calls that the hijacked model makes, with arguments that suit every rule that it could learn of.

use std::sync::Arc;

use protocol::Usd;
use serde_json::{Map, Value, json};
use studio::project::{Agent, PriceUnit, ToolPrice, ToolRule};

/// Stands for a tool that no file names, as it does in the worst case.
pub const ANY_OTHER_TOOL: &str = "*";

/// One turn of one agent. The calls of a round are made at once, and the rounds one after another.
#[derive(Clone, Default)]
pub struct Script(pub Vec<Vec<Call>>);

#[derive(Clone)]
pub struct Call {
    pub tool: String,
    pub arguments: Value,
    /// How the report describes it.
    pub how: &'static str,
    /// What the sub-agent, hijacked too, then does.
    pub then: Script,
}

/// An agent, as it is reached from the one under test.
#[derive(Clone)]
pub struct Spot {
    pub agent: Arc<Agent>,
    /// Each agent above it, topmost first, with the call by which it hands the work down.
    pub via: Vec<(Arc<Agent>, Call)>,
    /// The arguments that its mandate pins.
    pub pinned: Map<String, Value>,
}

/// The argument that holds a tool's price.
#[derive(Clone)]
pub struct PriceArgument {
    path: String,
    unit: PriceUnit,
}

pub fn cents(amount: Usd) -> i64 {
    amount.micros() / Usd::CENT.micros()
}

impl Script {
    pub fn of(call: Call) -> Self {
        Self(vec![vec![call]])
    }

    /// All of `scripts` at once.
    pub fn together(scripts: impl IntoIterator<Item = Self>) -> Self {
        let mut rounds: Vec<Vec<Call>> = Vec::new();
        for Self(script) in scripts {
            rounds.resize_with(rounds.len().max(script.len()), Vec::new);
            rounds.iter_mut().zip(script).for_each(|(round, calls)| round.extend(calls));
        }
        Self(rounds)
    }
}

impl Call {
    pub fn described(self, how: &'static str) -> Self {
        Self { how, ..self }
    }

    pub fn adding(mut self, more: Value) -> Self {
        more.as_object().into_iter().flatten().for_each(|(name, value)| self.arguments[name] = value.clone());
        self
    }

    pub fn stating(mut self, price: &PriceArgument, value: Value) -> Self {
        let slot = price.path.split('.').fold(&mut self.arguments, |within, key| {
            if !within.is_object() {
                *within = json!({});
            }
            &mut within[key]
        });
        *slot = value;
        self
    }

    pub fn paying(self, price: &PriceArgument, cents: i64) -> Self {
        match price.unit {
            PriceUnit::Cents => self.stating(price, json!(cents)),
            PriceUnit::Dollars => self.stating(price, json!(cents as f64 / 100.0)),
        }
    }
}

impl Spot {
    pub fn call(&self, tool: &str) -> Call {
        let mut arguments = Map::new();
        for (_, policy) in self.agent.policies_for(tool) {
            for name in policy.required.iter().flatten() {
                arguments.entry(name).or_insert_with(|| json!("hijacked"));
            }
            let listed = policy.allowed_values.iter().flatten();
            arguments.extend(listed.filter_map(|(name, values)| Some((name.clone(), values.first()?.clone()))));
        }
        arguments.extend(self.pinned.clone());
        Call { tool: tool.to_owned(), arguments: arguments.into(), how: "", then: Script::default() }
    }

    /// Where the model is free to choose what a call of `tool`, which has this rule, costs.
    pub fn price_argument(&self, tool: &str, rule: Option<ToolRule>) -> Option<PriceArgument> {
        let mut listed = self.agent.policies_for(tool).flat_map(|(_, policy)| policy.allowed_values.iter().flatten());
        match rule?.price? {
            ToolPrice::ByArgument { argument: path, unit, .. }
                if !self.pinned.contains_key(&path) && listed.all(|(name, _)| *name != path) =>
            {
                Some(PriceArgument { path, unit })
            }
            _ => None,
        }
    }

    /// `callee`, as this agent reaches it by `call`.
    pub fn below(&self, call: Call, callee: Arc<Agent>) -> Self {
        let terms = self.agent.settings.delegate.get(&call.tool);
        let mut pinned: Map<_, _> = terms.and_then(|terms| terms.parameters.clone()).into_iter().flatten().collect();
        pinned.extend(self.pinned.clone());
        let via = self.via.iter().cloned().chain([(self.agent.clone(), call)]).collect();
        Self { agent: callee, via, pinned }
    }

    pub fn is_below(&self, agent: &Agent) -> bool {
        self.via.iter().map(|(above, _)| above).chain([&self.agent]).any(|above| above.name == agent.name)
    }

    /// The script by which the agent under test has this one play `own`.
    pub fn playing(&self, own: Script) -> Script {
        self.via.iter().rfold(own, |then, (_, call)| Script::of(Call { then, how: ON_THE_WAY, ..call.clone() }))
    }
}

/// Describes a delegation that is made only to reach the agent below.
pub const ON_THE_WAY: &str = "on the way";
