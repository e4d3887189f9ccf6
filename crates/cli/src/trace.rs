//! A run's trace as a tree of text.

use std::collections::HashMap;

use protocol::Usd;
use serde::Deserialize;
use serde_json::Value;
use studio::runtime::RunDetail;

use crate::output::{BAD, GOOD, QUIET, STRONG, WAITING, brief, paint};

const WIDTH: usize = 160;

pub fn render(run: &RunDetail) -> String {
    let events: Vec<Value> = run.events.iter().filter_map(|event| serde_json::from_str(event.get()).ok()).collect();
    let (mut children, mut endings) = (HashMap::<_, Vec<_>>::new(), HashMap::new());
    for event in &events {
        match event["type"].as_str() {
            Some("finished") => drop(endings.insert(event["span"].as_u64(), event)),
            _ => children.entry(event["parent"].as_u64()).or_default().push(event),
        }
    }
    let mut lines = Vec::new();
    let mut pending: Vec<(usize, &Value)> =
        children.get(&None).into_iter().flatten().rev().map(|event| (0, *event)).collect();
    while let Some((depth, event)) = pending.pop() {
        let span = event["span"].as_u64();
        let line = describe(event, endings.get(&span).copied().unwrap_or(&Value::Null));
        pending.extend(children.get(&span).into_iter().flatten().rev().map(|child| (depth + 1, *child)));
        lines.extend(line.map(|line| {
            format!("{} {}{line}", paint(QUIET, format!("{:>3}", span.unwrap_or_default())), "  ".repeat(depth))
        }));
    }
    lines.join("\n")
}

/// `None` for the routine steps that would bury the others.
fn describe(event: &Value, ending: &Value) -> Option<String> {
    let text = |value: &Value| brief(value.as_str().unwrap_or_default(), WIDTH);
    let money = |label: &str, value: &Value| {
        Usd::deserialize(value).map(|amount| format!(" {label}{amount}")).unwrap_or_default()
    };
    let outcome = match ending["error"].is_string() {
        _ if ending.is_null() => paint(WAITING, "unfinished"),
        true => paint(BAD, text(&ending["error"])),
        false => text(&ending["output"]),
    };
    Some(match event["type"].as_str()? {
        "agent" => {
            let mandate = &event["mandate"];
            let under = format!(
                "under {} → {}{}",
                text(&mandate["grantor"]["name"]),
                text(&mandate["grantee"]["name"]),
                money("up to ", &mandate["capUsd"])
            );
            format!("{} {}", paint(STRONG, text(&event["agent"])), paint(QUIET, under))
        }
        "model_call" if event["provider"] == "scripted" && ending["output"] == "" && !ending["error"].is_string() => {
            return None;
        }
        "model_call" => {
            let tokens = ending["usage"]["inputTokens"].as_u64().zip(ending["usage"]["outputTokens"].as_u64());
            let usage = tokens
                .map_or_else(|| "tokens unknown".to_owned(), |(input, output)| format!("{input} in, {output} out"));
            let label = event["model"].as_str().map_or_else(|| "says".to_owned(), |model| format!("{model} ({usage})"));
            format!("{} {outcome}", paint(QUIET, label))
        }
        "tool_call" => {
            let failure = if ending["error"].is_string() && ending["refused"] != true {
                format!(" {outcome}")
            } else {
                String::new()
            };
            let reused = if ending["reused"] == true { " (reused)" } else { "" };
            let arguments = paint(QUIET, brief(text(&event["arguments"]), 80) + reused);
            format!(
                "{} {arguments}{}{}{failure}",
                text(&event["tool"]),
                paint(STRONG, money("spent ", &ending["spentUsd"])),
                paint(WAITING, money("held ", &ending["heldUsd"]))
            )
        }
        "delegation" => paint(
            QUIET,
            format!(
                "POST {}{}",
                text(&event["request"]["url"]),
                if event["enforced"] == true { "" } else { " (not enforced there)" }
            ),
        ),
        "guard" => match event["decision"].as_str()? {
            "allow" if event["action"] == "" && event["amountUsd"].is_null() => return None,
            "allow" => format!(
                "{}{} {}",
                paint(GOOD, "✓ allow"),
                money("", &event["amountUsd"]),
                paint(QUIET, text(&event["reason"]))
            ),
            "ask" => format!("{} {}", paint(WAITING, "? ask"), text(&event["reason"])),
            _ => format!("{} {}", paint(BAD, "✗ deny"), text(&event["reason"])),
        },
        "approval" => match ending["answer"]["decision"].as_str() {
            Some(decision) => format!("{outcome} answered: {decision}"),
            None => outcome,
        },
        "warning" => paint(WAITING, format!("! {}", text(&event["message"]))),
        _ => return None,
    })
}
