//! Adding a case to a suite's text, which keeps its comments and its layout.

use serde_json::{Value, json};
use studio::project::files;
use studio::{Error, Result, Studio};

use crate::files::{SuiteSource, check_at, empty_suite, save_suite};
use crate::finding::path_of;
use crate::format::yaml;

/// Appends `case`, which is one item of a list, to that suite. A suite that does not exist is made, for `agent`.
pub fn add_case(studio: &Studio, suite: &str, agent: &str, case: &str) -> Result<SuiteSource> {
    let path = path_of(studio, suite.trim())?;
    let before = files::read_text(&path)?;
    if let Some(outline) = before.as_deref().and_then(|before| check_at(studio, &path, before).suite)
        && !outline.agents.iter().any(|tested| tested == agent)
    {
        let tested = outline.columns.join(", ");
        return Err(Error::bad_input(format!(
            "the case was not added, since it is a run of {agent} and the suite {suite} tests {tested}; name another suite"
        )));
    }
    let text = appended(before.as_deref().unwrap_or(&empty_suite(agent)), case)?;
    if let Some(problem) = check_at(studio, &path, &text).problems.first() {
        return Err(Error::bad_input(format!("the case was not added, since the suite would be broken at {problem}")));
    }
    save_suite(studio, suite, &text, before.as_deref().map(files::revision).as_deref())
}

fn appended(text: &str, case: &str) -> Result<String> {
    let added: Vec<Value> = yaml::parse(case).map_err(|problem| Error::bad_input(format!("the case, {problem}")))?;
    let mut expected: Value =
        yaml::parse(text).map_err(|problem| Error::refused(format!("the suite must be fixed first: {problem}")))?;
    let no_list =
        || Error::refused("the suite's cases are not a list with an item on each line, so add this one by hand");
    let cases = expected.as_object_mut().ok_or_else(no_list)?.entry("cases").or_insert(Value::Null);
    *cases = json!([cases.as_array().cloned().unwrap_or_default(), added].concat());

    let mut lines: Vec<String> = text.lines().map(str::to_owned).collect();
    let start = lines.iter().position(|line| line.starts_with("cases:")).unwrap_or_else(|| {
        lines.push("cases:".to_owned());
        lines.len() - 1
    });
    lines[start] = lines[start].replacen("cases: []", "cases:", 1);
    let is_next_key =
        |line: &String| line.starts_with(|letter: char| !letter.is_whitespace() && !"-#".contains(letter));
    let block = &lines[start + 1..];
    let block = &block[..block.iter().position(is_next_key).unwrap_or(block.len())];
    // A comment at the margin, below the last case, is about what follows.
    let length =
        block.iter().rposition(|line| !line.trim().is_empty() && !line.starts_with('#')).map_or(0, |last| last + 1);
    let first_item = block.iter().find(|line| line.trim_start().starts_with('-'));
    let indent = " ".repeat(first_item.map_or(2, |line| line.len() - line.trim_start().len()));
    let end = start + 1 + length;
    lines.splice(end..end, case.trim_end().lines().map(|line| format!("{indent}{line}")));

    let ending = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let text = lines.join(ending) + ending;
    if yaml::parse::<Value>(&text).is_ok_and(|read| read == expected) { Ok(text) } else { Err(no_list()) }
}

#[cfg(test)]
mod tests {
    use super::appended;

    const CASE: &str = "- say: b\n  expect: [{equals: b}]\n";

    #[test]
    fn a_case_goes_after_the_last_and_everything_else_stays() {
        let suite = "# Top\r\ncases:  # Beside\r\n- say: a\r\n  # Inside\r\n\r\n# About the agent\r\nagent: echo";
        let expected = "# Top\r\ncases:  # Beside\r\n- say: a\r\n  # Inside\r\n- say: b\r\n  expect: [{equals: b}]\r\n\r\n# About the agent\r\nagent: echo\r\n";
        assert_eq!(appended(suite, CASE).unwrap(), expected);
    }

    #[test]
    fn a_suite_with_no_cases_gets_its_list() {
        for suite in ["agent: echo\n", "agent: echo\ncases: []\n", "agent: echo\ncases:\n"] {
            assert_eq!(appended(suite, CASE).unwrap(), "agent: echo\ncases:\n  - say: b\n    expect: [{equals: b}]\n");
        }
    }

    #[test]
    fn a_list_on_one_line_is_left_alone() {
        assert!(appended("cases: [{say: a}]\n", CASE).unwrap_err().message.contains("by hand"));
    }
}
