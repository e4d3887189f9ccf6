use orchestration::saga::Saga;
use protocol::Usd;
use serde_json::{Value, json};

use super::*;

const HEAD: &str = "inputs: {city: AKL}\nsteps:\n  - name: first\n    agent: a\n    capability: c\n";

#[track_caller]
fn assert_refused(text: &str, line: usize, cause: &str) {
    let Checked { plan, problems } = check(text);
    assert!(plan.is_none(), "{text}");
    assert!(problems.iter().any(|problem| problem.line == line && problem.message.contains(cause)), "{problems:#?}");
}

fn bound(text: &str, given: Value) -> Result<Plan, String> {
    plan(text).bind(given.as_object().unwrap(), DecimalMark::Point)
}

#[test]
fn each_mistake_is_refused_with_its_line() {
    for (tail, line, cause) in [
        ("    amountUsd:\n", 6, "this is blank"),
        ("    aproval: true\n", 6, "aproval"),
        ("    after: [first]\n", 6, "first → first"),
        ("    after:\n      - frist\n", 7, "no step \"frist\""),
        ("    params:\n      a: 1\n      b: ['{{inputs.town}}']\n", 8, "no input \"town\""),
        ("    params: {a: '{{city}}'}\n", 6, "is neither"),
        ("    params: {a: '{{steps.first.result}}'}\n", 3, "cycle"),
        ("    amountUsd: -5\n", 6, "negative"),
        ("    amountUsd: €5\n", 6, "not an amount"),
        ("    timeout: 30\n", 6, "such as 500ms"),
        ("    did: nobody\n", 6, "nobody"),
        ("    agent: b\n", 6, "agent"),
        ("    compensate: {tool: s/t}\n", 6, "only a step with"),
        ("    execute: {tool: s/t}\n", 4, "calls a tool"),
        ("  - {name: first, agent: a, capability: c}\n", 6, "already named"),
        ("  - {name: second, agent: missing, capability: c}\n", 6, "no missing"),
        ("  - name: second\n    execute:\n      tool: missing/t\n", 8, "no missing/t"),
        ("  - {name: second, agent: a}\n", 6, "needs a \"capability\""),
        ("approval:\n  rules:\n    - {decision: reject, step: frist}\n", 8, "no step"),
    ] {
        assert_refused(&format!("{HEAD}{tail}"), line, cause);
    }
    assert_refused("steps: []", 1, "1 to 1,000");
    assert_refused("", 1, "");
}

#[test]
fn a_thousand_steps_is_the_limit() {
    assert_eq!(plan(&many_steps(1000)).steps.len(), 1000);
    assert_refused(&many_steps(1001), 2, "has 1001");
}

#[test]
fn a_file_that_expands_or_nests_without_end_is_refused() {
    let layer = |index: usize| format!("      a{index}: &a{index} [{}]\n", format!("*a{},", index - 1).repeat(9));
    let laughs = format!("{HEAD}    params:\n      a0: &a0 [x]\n{}", (1..12).map(layer).collect::<String>());
    let deep = format!("{HEAD}    params: {{a: {}{}}}\n", "[".repeat(100_000), "]".repeat(100_000));
    for text in [laughs, deep] {
        assert!(check(&text).plan.is_none());
    }
}

#[test]
fn steps_keep_the_files_order_unless_one_waits_for_a_later_one() {
    let plan = plan(
        "steps:
  - {name: a, capability: c, after: [c]}
  - {name: b, capability: c, params: {x: '{{steps.a.result.x}}'}}
  - {name: c, capability: c}
  - {name: d, capability: c}",
    );
    let order: Vec<_> = plan.steps.iter().map(|step| (&*step.name, &*step.after, &*step.needs)).collect();
    assert_eq!(order, [("c", &[][..], &[][..]), ("a", &[0], &[]), ("b", &[], &[1]), ("d", &[], &[])]);
}

#[test]
fn inputs_keep_their_type_and_are_never_read_as_references() {
    let text = "inputs: {zip: '1', nights: 1, budget: null, note: ''}
steps:
  - name: a
    capability: c
    amountUsd: '{{inputs.budget}}'
    params: {zip: '{{inputs.zip}}', nights: '{{ inputs.nights }}', text: '{{inputs.nights}} × {{inputs.note}}', country: NO, post: 02134}";
    let plan =
        bound(text, json!({"zip": "2134", "nights": "3", "budget": "$1,200.50", "note": "{{inputs.zip}}"})).unwrap();
    assert_eq!(plan.steps[0].amount, Some(Usd::from_micros(1_200_500_000)));
    let params = Saga::from_entries(plan.clone().into(), []).params(plan.steps[0].call());
    assert_eq!(
        params,
        Ok(json!({"zip": "2134", "nights": 3, "text": "3 × {{inputs.zip}}", "country": "NO", "post": "02134"}))
    );
    assert!(bound(text, json!({})).unwrap_err().contains("\"budget\" has no default"));
    assert!(bound(text, json!({"budgte": 1})).unwrap_err().contains("no input \"budgte\""));
    assert!(bound(text, json!({"budget": "lots"})).unwrap_err().starts_with("line 3"));
}
