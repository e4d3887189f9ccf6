//! Someone who types a page's commands into a shell, in the travel example.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use testkit::Server;

use crate::support::{MockModel, Reply, Sandbox, Turn, text};

/// A line that starts with any other program, such as an installer, is only parsed.
const PROGRAMS_RUN: [&str; 4] = ["studioctl", "cd", "mkdir", "printf"];
const SECRET: &str = "a-secret-of-this-test";

pub struct Reader {
    /// By the address that the page gives each. They listen on free ports instead.
    servers: BTreeMap<String, Server>,
    sandbox: Sandbox,
    /// Whoever else a page mentions.
    colleague: Sandbox,
    folder: PathBuf,
    _model: MockModel,
}

impl Reader {
    pub fn new() -> Self {
        let (mut sandbox, mut colleague) = (Sandbox::travel(), Sandbox::new());
        let programs = Path::new(env!("CARGO_BIN_EXE_studioctl")).parent().unwrap().display();
        let mcp_servers = testkit::repository().join("tests/mcp/node_modules/.bin");
        sandbox.set("PATH", &format!("{programs}:{}:{}", mcp_servers.display(), std::env::var("PATH").unwrap()));
        let mut servers: Value = serde_json::from_str(&sandbox.read("mcp.json")).unwrap();
        servers["mcpServers"]["shop"] = json!({"builtin": "travel"});
        sandbox.write("mcp.json", servers);
        colleague.set("AROHA_API_KEY", SECRET);
        colleague.set("AROHA_BEARER_TOKEN", SECRET);
        let model = MockModel::start(&mut sandbox, first_agents_run().into_iter().chain(first_agents_run()));
        Self { servers: BTreeMap::new(), folder: sandbox.project(), sandbox, colleague, _model: model }
    }

    pub fn save(&self, file: &str, content: &str) {
        std::fs::write(self.folder.join(file), content).unwrap();
    }

    /// Whether the line was run. It must exit with 0, unless it ends in a comment such as `# exits 3`.
    pub fn enter(&mut self, line: &str) -> bool {
        let (command, comment) = line.split_once(" # ").unwrap_or((line, ""));
        let program = command.split_whitespace().find(|word| !word.contains('=')).unwrap_or_default();
        if !PROGRAMS_RUN.contains(&program) {
            assert!(!["| studioctl ", "(studioctl ", "& studioctl "].iter().any(|use_| line.contains(use_)), "{line}");
            assert_eq!(Reply::of(Command::new("bash").args(["-nc", line])).code, Some(0), "{line}");
            return false;
        }
        let command = self.with_own_addresses(command.trim_end_matches([' ', '&']));
        if let Some(port) = command.split_whitespace().skip_while(|word| *word != "--port").nth(1) {
            let serve = format!("exec env {} --json", command.replace(&format!("--port {port}"), "--port 0"));
            let server = Server::start(&mut self.shell(&serve));
            assert!(server.ready["url"].is_string(), "{line}: {}", server.ready);
            self.servers.insert(format!("http://127.0.0.1:{port}"), server);
            return true;
        }
        let reply = Reply::of(&mut self.shell(&if program == "cd" { format!("{command}; pwd") } else { command }));
        let expected = comment.strip_prefix("exits ").map_or(0, |rest| rest[..1].parse().unwrap());
        assert_eq!(reply.code, Some(expected), "{line}\n{}{}", reply.stdout, reply.stderr);
        if program == "cd" {
            self.folder = reply.stdout.trim().into();
        }
        true
    }

    fn with_own_addresses(&self, command: &str) -> String {
        let replace = |word: &str| match self.servers.get(word) {
            Some(server) => server.url().to_owned(),
            None if word.contains("://") => panic!("{word} is not served by this page; write a variable for it"),
            None => word.to_owned(),
        };
        command.split(' ').map(replace).collect::<Vec<_>>().join(" ")
    }

    fn shell(&mut self, script: &str) -> Command {
        let mut shell = Command::new("bash");
        shell.args(["-euo", "pipefail", "-c", script]).current_dir(&self.folder).stdin(Stdio::null()).env_clear();
        shell.envs(self.sandbox.command(&[]).get_envs().filter_map(|(name, value)| Some((name, value?))));
        for name in script.split("\"$").skip(1).filter_map(|rest| rest.split('"').next()) {
            shell.envs(self.look_up(name).map(|value| (name, value)));
        }
        shell
    }

    /// What the pages leave for the reader to fill in.
    fn look_up(&mut self, variable: &str) -> Option<String> {
        let ask = |arguments: &[&str], pointer: &str| {
            let answer = Reply::of(self.sandbox.json_command(arguments).current_dir(&self.folder)).ok();
            text(answer.pointer(pointer).unwrap()).to_owned()
        };
        let mut serve = |arguments: &[&str]| {
            let server = self.servers.entry(variable.to_owned()).or_insert_with(|| self.colleague.serve(arguments));
            server.url().to_owned()
        };
        Some(match variable {
            "RUN" => ask(&["runs", "list"], "/0/id"),
            "APPROVAL" => ask(&["approvals", "list"], "/0/id"),
            "FOUND_DID" => ask(&["hub", "search"], "/agents/0/did"),
            "THEIR_DID" => {
                text(&Sandbox::new().run(&["identity", "new", "colleague", "--human"]).ok()["did"]).to_owned()
            }
            "HUB_URL" => serve(&["hub", "serve"]),
            "AGENT_URL" => {
                self.colleague.agent("echo", json!({}));
                format!("{}/.well-known/agent-card.json", serve(&["agent", "serve", "echo", "--auth", "bearer"]))
            }
            "HUB_KEY" | "TOKEN" => SECRET.to_owned(),
            _ => return None,
        })
    }
}

/// What the models of the first agent and its sub-agent do in one run.
fn first_agents_run() -> [Turn; 4] {
    [
        Turn::Call(vec![("librarian", json!({"message": "Create the directory recipes"}))]),
        Turn::Call(vec![("create_directory", json!({"path": "recipes"}))]),
        Turn::Say("It is made."),
        Turn::Say("The librarian has made it."),
    ]
}
