//! A run from the playground, as a case.

use std::collections::{BTreeMap, HashMap};

use authority::{Answer, Origin};
use protocol::Usd;
use protocol::mandate::Terms;
use serde::Serialize;
use serde_json::{Map, Value, json};
use studio::runtime::{Finish, RunDetail, RunStatus};
use studio::{Error, Result, Studio};
use ts_rs::TS;

use crate::checking::DEFAULT_MANDATE;
use crate::files::{check_suite, read_suite};
use crate::running::{MODEL_ACTION, slug};
use crate::suite::default_name;
use crate::table;

const MOST_FACTS: usize = 3;
const SHORTEST_FACT: usize = 4;
const LONGEST_EXCERPT: usize = 60;

#[derive(Clone, Debug, Serialize, TS)]
pub struct ProposedCase {
    pub agent: String,
    /// A suite for that agent, which may not exist yet.
    pub suite: String,
    /// One item of `cases`, not indented.
    pub yaml: String,
}

/// The conversation up to and including that run, with its mandate and answers, a stub for each tool that it called,
/// and assertions of what it did.
pub async fn propose_case(studio: &Studio, run_id: &str) -> Result<ProposedCase> {
    let last = studio.run_summary(run_id).await?;
    if !matches!(last.status, RunStatus::Done | RunStatus::Failed) {
        return Err(Error::refused("only a run that came to its end can become a case"));
    }
    let session =
        studio.session_runs(&last.agent, last.caller.as_ref().map(|caller| &caller.did), &last.session_id).await?;
    let earlier = session.into_iter().take_while(|run| run.id != last.id).filter(|run| run.status == RunStatus::Done);
    let (mut draft, mut turns) = (Draft::default(), Vec::new());
    for run in earlier.chain([last.clone()]).collect::<Vec<_>>() {
        turns.push((run.message, draft.read(&studio.run_detail(&run.id).await?)?));
    }
    let mandate = studio.mandate(&last.mandate_id).await?;
    let mandate = match mandate.view.origin {
        Some(Origin::Default) => json!(DEFAULT_MANDATE),
        // Fixed dates would lapse.
        _ => json!(Terms { ttl: None, valid_from: None, valid_until: None, expiry: None, ..mandate.terms }),
    };
    let (suite, taken) = suite_for(studio, &last.agent);
    let wanted = default_name(&last.message);
    let mut names = std::iter::once(wanted.clone()).chain((2..).map(|number| format!("{wanted} ({number})")));
    let name = names.find(|name| !taken.contains(name)).unwrap_or_default();
    Ok(ProposedCase { agent: last.agent, suite, yaml: draft.write(&name, &mandate, &turns) })
}

/// Its name, and those of its cases.
fn suite_for(studio: &Studio, agent: &str) -> (String, Vec<String>) {
    let stem = slug(agent);
    let names = std::iter::once(stem.clone()).chain((2..).map(|number| format!("{stem}-{number}")));
    let fit = |name: String| match read_suite(studio, &name) {
        Err(_) => Some((name, Vec::new())),
        Ok(source) => {
            let suite =
                check_suite(studio, &name, &source.file.text).ok()?.suite.filter(|suite| suite.columns == [agent])?;
            Some((name, suite.cases))
        }
    };
    names.filter_map(fit).next().unwrap_or_default()
}

#[derive(Default)]
struct Draft {
    stubs: BTreeMap<String, Vec<Value>>,
    approvals: BTreeMap<String, Vec<Value>>,
}

impl Draft {
    /// Notes the run's stubs and answers, and returns its assertions.
    fn read(&mut self, run: &RunDetail) -> Result<Vec<Value>> {
        let events: Vec<Value> =
            run.events.iter().map(|event| serde_json::from_str(event.get())).collect::<serde_json::Result<_>>()?;
        let of_type = |kind: &'static str| events.iter().filter(move |event| event["type"] == kind);
        if of_type("model_call").chain(of_type("delegation")).next().is_none() {
            return Err(Error::refused("no agent answered a message in this run, so it cannot become a case"));
        }
        let finishes: HashMap<_, Finish> = of_type("finished")
            .filter_map(|event| Some((event["span"].as_u64(), serde_json::from_value(event.clone()).ok()?)))
            .collect();
        let parse =
            |text: &Value| text.as_str().and_then(|text| serde_json::from_str::<Value>(text).ok()).unwrap_or_default();
        let is_scripted =
            of_type("model_call").next().is_some() && of_type("model_call").all(|call| call["provider"] == "scripted");
        let (mut expect, mut results) = (Vec::new(), Vec::new());
        for event in &events {
            let finish = finishes.get(&event["span"].as_u64());
            let inside = |kind| of_type(kind).filter(|inner| inner["parent"] == event["span"]);
            match event["type"].as_str().unwrap_or_default() {
                "tool_call" if let Some(finish) = finish.filter(|finish| !finish.refused) => {
                    let edit =
                        inside("approval").find_map(|asked| match &finishes.get(&asked["span"].as_u64())?.answer {
                            Some(Answer::Edit { arguments }) => serde_json::from_str(arguments).ok(),
                            _ => None,
                        });
                    let (tool, arguments) = (&event["tool"], edit.unwrap_or_else(|| parse(&event["arguments"])));
                    let handover = inside("delegation").next();
                    // A script may repeat a result to the letter, spaces and all.
                    let result = serde_json::from_str(&finish.output)
                        .ok()
                        .filter(|json: &Value| json.is_object() || json.is_array())
                        .filter(|json| {
                            !is_scripted || serde_json::to_string(json).is_ok_and(|text| text == finish.output)
                        });
                    let result = result.unwrap_or_else(|| finish.output.as_str().into());
                    if event["reported"] != true && handover.is_none_or(|handover| handover["enforced"] != true) {
                        let stub = match &finish.error {
                            None => json!({"when": arguments, "returns": result}),
                            Some(error) => json!({"when": arguments, "error": error}),
                        };
                        self.stubs.entry(tool.as_str().unwrap_or_default().to_owned()).or_default().push(stub);
                    }
                    results.push(result);
                    let has_arguments =
                        handover.is_none() && arguments.as_object().is_some_and(|members| !members.is_empty());
                    expect.push(json!({"called": if has_arguments { json!({"tool": tool, "with": arguments}) } else { tool.clone() }}));
                }
                "guard" if event["decision"] == "deny" => {
                    let action = event["action"].as_str().filter(|action| !action.is_empty()).unwrap_or(MODEL_ACTION);
                    let by = &event["field"];
                    expect.push(json!({"denied": if by.is_null() { json!(action) } else { json!({"action": action, "by": by}) }}));
                }
                "approval" => {
                    let action = event["request"]["action"].as_str().unwrap_or_default();
                    expect.push(json!({"asks": if action.is_empty() { MODEL_ACTION } else { action }}));
                    self.approvals.entry(action.to_owned()).or_default().push(
                        match finish.and_then(|finish| finish.answer.as_ref()) {
                            Some(Answer::Approve) => json!("approve"),
                            Some(Answer::Edit { arguments }) => json!({"edit": parse(&json!(arguments))}),
                            Some(Answer::Respond { text }) => json!({"respond": text}),
                            Some(Answer::Reject) | None => json!("reject"),
                        },
                    );
                }
                _ => {}
            }
        }
        // Only a receipt says what a remote agent spent.
        if run.summary.spent_usd > Usd::ZERO || !of_type("delegation").any(|call| call["parent"].is_null()) {
            expect.push(json!({"spentUsd": run.summary.spent_usd}));
        }
        match &run.summary.error {
            // What comes before may name people, who are others in a test.
            Some(error) => expect.push(json!({"error": error.message.rsplit(": ").next()})),
            None if is_scripted => expect.push(json!({"equals": run.summary.reply})),
            None => {
                expect.extend(facts(&run.summary.reply, &results).into_iter().map(|fact| json!({"contains": fact})))
            }
        }
        Ok(without_repeats(expect))
    }

    fn write(self, name: &str, mandate: &Value, turns: &[(String, Vec<Value>)]) -> String {
        let mut lines = vec![format!("- name: {}", flow(&name.into())), format!("  mandate: {}", flow(mandate))];
        lines.extend((!self.approvals.is_empty()).then(|| "  approvals:".to_owned()));
        for (action, mut answers) in self.approvals {
            let answers =
                if answers.iter().all(|answer| *answer == answers[0]) { answers.remove(0) } else { answers.into() };
            lines.push(format!("    {}: {}", flow(&action.into()), flow(&answers)));
        }
        lines.extend((!self.stubs.is_empty()).then(|| "  stubs:".to_owned()));
        for (tool, stubs) in self.stubs {
            let mut stubs = without_repeats(stubs);
            // A stub also answers calls that have further arguments, so the most particular go first.
            stubs.sort_by_key(|stub| std::cmp::Reverse(stub["when"].as_object().map_or(0, |when| when.len())));
            // The last answers whatever is asked, since a model may word its arguments otherwise next time.
            stubs.last_mut().and_then(Value::as_object_mut).and_then(|stub| stub.shift_remove("when"));
            lines.push(format!("    {}:", flow(&tool.into())));
            lines.extend(stubs.iter().map(|stub| format!("      - {}", flow(stub))));
        }
        let (first, indent) = if turns.len() > 1 { ("    - ", "      ") } else { ("  ", "  ") };
        lines.extend((turns.len() > 1).then(|| "  turns:".to_owned()));
        for (message, expect) in turns {
            lines.extend([format!("{first}say: {}", flow(&message.as_str().into())), format!("{indent}expect:")]);
            lines.extend(
                expect.iter().flat_map(Value::as_object).map(|assertion| format!("{indent}  - {}", members(assertion))),
            );
        }
        lines.join("\n") + "\n"
    }
}

/// What a model's reply should hold however it is worded: what it repeated from its tools, or else how it began.
fn facts(reply: &str, results: &[Value]) -> Vec<String> {
    let (mut facts, mut unread) = (Vec::new(), Vec::from_iter(results.iter().rev()));
    while let Some(value) = unread.pop().filter(|_| facts.len() < MOST_FACTS) {
        match value {
            Value::String(text)
                if (SHORTEST_FACT..=LONGEST_EXCERPT).contains(&text.trim().len())
                    && reply.contains(text)
                    && !facts.contains(text) =>
            {
                facts.push(text.clone());
            }
            Value::Array(items) => unread.extend(items.iter().rev()),
            Value::Object(members) => unread.extend(members.values().rev()),
            _ => {}
        }
    }
    let opening = reply.trim().split(['.', '!', '?', '\n']).next().unwrap_or_default();
    let within_limit = &opening[..opening.floor_char_boundary(LONGEST_EXCERPT)];
    let whole_words = within_limit.rsplit_once(' ').filter(|_| within_limit != opening).map(|(words, _)| words);
    facts.extend((facts.is_empty() && !opening.is_empty()).then(|| whole_words.unwrap_or(within_limit).to_owned()));
    facts
}

fn without_repeats(values: Vec<Value>) -> Vec<Value> {
    let mut seen = std::collections::HashSet::new();
    values.into_iter().filter(|value| seen.insert(value.to_string())).collect()
}

/// One line of YAML. Only a plain word goes without quotes, so no text can become structure or a placeholder.
pub(crate) fn flow(value: &Value) -> String {
    let is_word = |text: &str| {
        text.starts_with(|letter: char| letter.is_ascii_alphabetic())
            && text.chars().all(|letter| letter.is_ascii_alphanumeric() || "_-/".contains(letter))
            && !["true", "false", "null", "yes", "no", "on", "off", "y", "n"].contains(&text.to_lowercase().as_str())
    };
    // JSON leaves some characters as they are that YAML forbids, or takes for the end of a line.
    let escaped =
        |letter: char| match letter.is_control() || "\u{2028}\u{2029}\u{feff}\u{fffe}\u{ffff}".contains(letter) {
            true => format!("\\u{:04x}", letter as u32),
            false => letter.to_string(),
        };
    match value {
        Value::String(text) if is_word(text) => text.clone(),
        Value::String(text) => json!(table::escaped(text)).to_string().chars().map(escaped).collect(),
        Value::Array(items) => format!("[{}]", items.iter().map(flow).collect::<Vec<_>>().join(", ")),
        Value::Object(object) => format!("{{{}}}", members(object)),
        other => other.to_string(),
    }
}

fn members(object: &Map<String, Value>) -> String {
    object
        .iter()
        .map(|(key, value)| format!("{}: {}", flow(&key.as_str().into()), flow(value)))
        .collect::<Vec<_>>()
        .join(", ")
}
