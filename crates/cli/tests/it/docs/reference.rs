//! The references in the manual, against what the program says of itself.

use std::sync::LazyLock;

use serde_json::Value;

use super::pages;
use crate::support::{Reply, Sandbox};

const GENERATED: &str = "<!-- What follows is written from `--help` by `cargo test -p studioctl docs`. -->\n";
const EVERYWHERE: [&str; 3] = ["--project", "--json", "--help"];

/// Every command and group of commands, each group before its members.
static COMMANDS: LazyLock<Vec<Help>> = LazyLock::new(|| Help::walk(&Sandbox::new(), &[]));

struct Help {
    path: Vec<String>,
    text: String,
}

impl Help {
    fn walk(sandbox: &Sandbox, path: &[&str]) -> Vec<Self> {
        let text = Reply::of(&mut sandbox.command(&[path, &["-h"]].concat())).stdout;
        let help = Self { path: path.iter().map(|word| (*word).to_owned()).collect(), text };
        let members: Vec<_> = help.members().flat_map(|name| Self::walk(sandbox, &[path, &[name]].concat())).collect();
        [help].into_iter().chain(members).collect()
    }

    /// The first column under a heading.
    fn listed(&self, heading: &str) -> impl Iterator<Item = &str> {
        let lines = self.text.lines().skip_while(move |line| *line != heading).skip(1);
        let entries = lines.take_while(|line| !line.is_empty()).filter(|line| !line.starts_with("        "));
        entries.filter_map(|line| line.trim().split("  ").next())
    }

    fn members(&self) -> impl Iterator<Item = &str> {
        self.listed("Commands:").filter(|name| *name != "help")
    }

    /// Each with its value, as in `--spend <USD>`.
    fn flags(&self) -> impl Iterator<Item = &str> {
        self.listed("Options:").filter_map(|entry| entry.find("--").map(|start| &entry[start..]))
    }

    fn row(&self) -> String {
        let usage = self.text.lines().find_map(|line| line.strip_prefix("Usage: studioctl ")).unwrap();
        let is_required = |flag: &str| usage.contains(flag);
        let optional = self.flags().filter(|flag| !is_required(flag) && !EVERYWHERE.contains(&name_of(flag)));
        let flags: Vec<_> = optional.map(|flag| format!("`{flag}`")).collect();
        let bare = |text: &str| text.replace(" [OPTIONS]", "").replace(['<', '>'], "").replace('|', "\\|");
        let about = self.text.lines().next().unwrap().replace('|', "\\|");
        format!("| `{}` | {about} | {} |\n", bare(usage), bare(&flags.join(" ")))
    }
}

fn name_of(flag: &str) -> &str {
    flag.split([' ', '[', '=']).next().unwrap_or_default()
}

#[test]
fn the_reference_lists_every_command_and_flag() {
    let file = testkit::repository().join("docs/cli.md");
    let page = std::fs::read_to_string(&file).unwrap();
    let rows: String = COMMANDS.iter().filter(|help| help.members().next().is_none()).map(Help::row).collect();
    let written = page.split_once(GENERATED).expect("the page has its marker").0;
    let current = format!("{written}{GENERATED}\n| Command | Does | Flags |\n|---|---|---|\n{rows}");
    if page != current {
        std::fs::write(file, current).unwrap();
        panic!("docs/cli.md was stale and has been rewritten; commit it");
    }
}

#[test]
fn a_command_that_is_named_in_a_sentence_exists() {
    for page in pages() {
        for span in page.code_spans().filter_map(|span| span.strip_prefix("studioctl ")) {
            let mut help = &COMMANDS[0];
            for word in span.split_whitespace().map(|word| word.trim_matches(['[', ']'])) {
                if word.starts_with("--") && word != "--" {
                    assert!(help.flags().any(|flag| name_of(flag) == name_of(word)), "{}: {span}", page.name);
                } else if help.members().next().is_some() && word.starts_with(char::is_lowercase) {
                    let path = [&help.path[..], &[word.to_owned()]].concat();
                    let member = COMMANDS.iter().find(|other| other.path == path);
                    help = member.unwrap_or_else(|| panic!("{}: {span}", page.name));
                }
            }
        }
    }
}

#[test]
fn the_file_reference_names_every_field_of_an_agent() {
    let schema: Value = serde_json::from_str(&Sandbox::travel().read(".schemas/agent.json")).unwrap();
    let page = pages().into_iter().find(|page| page.name == "agents.md").unwrap();
    let names = |object: &Value| object["properties"].as_object().unwrap().keys().cloned().collect::<Vec<_>>();
    let settings = names(&schema["$defs"]["AgentSettings"]).into_iter().map(|name| format!("studio.{name}"));
    for field in names(&schema).into_iter().chain(settings).chain(names(&schema["$defs"]["Policy"])) {
        assert!(page.code_spans().any(|span| span.starts_with(&field)), "docs/agents.md does not describe {field}");
    }
}
