mod driver;
mod files;
mod machine;
mod simulation;

use orchestration::saga::{Checked, Mention, Plan};
use protocol::money::DecimalMark;

/// The project has every agent and tool but those named `missing`.
fn check(text: &str) -> Checked {
    Plan::check(text, DecimalMark::Point, &|mention| {
        let (Mention::Agent(name) | Mention::Tool(name) | Mention::UndoTool(name)) = mention;
        name.starts_with("missing").then(|| format!("there is no {name}"))
    })
}

#[track_caller]
fn plan(text: &str) -> Plan {
    let checked = check(text);
    checked.plan.unwrap_or_else(|| panic!("{:#?}", checked.problems))
}

fn many_steps(count: usize) -> String {
    let step = |index| format!("  - {{name: s{index}, agent: a, capability: c, amountUsd: 1}}\n");
    format!("steps:\n{}", (0..count).map(step).collect::<String>())
}
