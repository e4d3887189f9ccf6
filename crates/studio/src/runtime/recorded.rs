//! A stored trace, read back as a tree of steps.

use std::collections::HashMap;

use protocol::Usd;
use serde::Deserialize;
use serde_json::Value;

use super::history::RunDetail;
use super::trace::Finish;
use crate::Result;

pub(super) struct Recorded {
    steps: HashMap<u32, RecordedStep>,
    /// In the order in which they began.
    children: HashMap<Option<u32>, Vec<u32>>,
}

/// The members of every kind of step that forks and proposals read.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct RecordedStep {
    #[serde(rename = "type")]
    pub kind: String,
    pub span: u32,
    pub parent: Option<u32>,
    pub agent: String,
    pub envelope: Value,
    pub mandate: Value,
    pub enforced: bool,
    pub request: Value,
    pub tool: String,
    pub call_id: String,
    pub arguments: String,
    pub action: String,
    pub decision: String,
    pub field: Option<String>,
    pub amount_usd: Option<Usd>,
    /// Absent if the run ended first.
    #[serde(skip)]
    pub finish: Option<Finish>,
}

impl Recorded {
    pub fn read(run: &RunDetail) -> Result<Self> {
        let mut recorded = Self { steps: HashMap::new(), children: HashMap::new() };
        for event in &run.events {
            let step: RecordedStep = serde_json::from_str(event.get())?;
            if step.kind != "finished" {
                recorded.children.entry(step.parent).or_default().push(step.span);
                recorded.steps.insert(step.span, step);
            } else if let Some(opened) = recorded.steps.get_mut(&step.span) {
                opened.finish = Some(serde_json::from_str(event.get())?);
            }
        }
        Ok(recorded)
    }

    pub fn steps(&self) -> impl Iterator<Item = &RecordedStep> {
        self.steps.values()
    }

    pub fn children(&self, parent: Option<u32>) -> impl Iterator<Item = &RecordedStep> {
        self.children.get(&parent).into_iter().flatten().map(|span| &self.steps[span])
    }

    /// The step at `span`, and then each that it is inside.
    pub fn lineage(&self, span: u32) -> impl Iterator<Item = &RecordedStep> {
        std::iter::successors(self.steps.get(&span), |step| self.steps.get(&step.parent?))
    }
}
