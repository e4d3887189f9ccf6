//! A link in plain words.

use chrono::{DateTime, Local};
use protocol::Timestamp;
use protocol::mandate::Limits;

/// Beyond this many, actions are counted and not named.
const NAMED_ACTIONS: usize = 4;

/// Such as "Alice lets Planner book flights, up to $500, until 14:00."
pub fn sentence(grantor: &str, grantee: &str, limits: &Limits, ends_at: Timestamp, now: Timestamp) -> String {
    let mut clauses = vec![match limits.task.as_ref().map(|task| task.allowed.as_slice()) {
        None => format!("{grantor} lets {grantee} spend on anything"),
        Some([]) => format!("{grantor} lets {grantee} use no tool or agent"),
        Some(allowed) => format!("{grantor} lets {grantee} {}", in_words(allowed)),
    }];
    match &limits.spending {
        None => clauses.push("spending nothing".to_owned()),
        Some(spending) => {
            clauses.push(match spending.currency() {
                "USD" => format!("up to {}", limits.cap()),
                other => format!("up to {} {other}", limits.cap().dollars()),
            });
            clauses.extend(
                spending
                    .require_human_approval_above_usd
                    .map(|threshold| format!("asking first above {}", threshold.usd())),
            );
        }
    }
    let gates = limits.task.as_ref().map(|task| task.gates()).filter(|gates| !gates.is_empty());
    clauses.extend(gates.map(|gates| format!("asking first to {}", in_words(gates))));
    format!("{}, until {}.", clauses.join(", "), local_time(ends_at, now))
}

fn in_words(actions: &[String]) -> String {
    let phrase = |action: &String| match action.strip_prefix("agent:") {
        Some(agent) => format!("call {agent}"),
        None if action.contains(['/', ':']) => format!("use {action}"),
        None => action.replace(['-', '_'], " "),
    };
    let mut phrases: Vec<String> = actions.iter().take(NAMED_ACTIONS).map(phrase).collect();
    if actions.len() > NAMED_ACTIONS {
        phrases.push(format!("{} more", actions.len() - NAMED_ACTIONS));
    }
    match phrases.split_last() {
        Some((last, rest @ [_, ..])) => format!("{} and {last}", rest.join(", ")),
        _ => phrases.concat(),
    }
}

fn local_time(time: Timestamp, now: Timestamp) -> String {
    let local =
        |time: Timestamp| DateTime::from_timestamp_millis(time.millis()).unwrap_or_default().with_timezone(&Local);
    let is_today = local(time).date_naive() == local(now).date_naive();
    local(time).format(if is_today { "%H:%M" } else { "%H:%M on %-d %b %Y" }).to_string()
}
