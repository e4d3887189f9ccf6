use std::sync::{Arc, OnceLock};

use serde_json::json;
use studio::mcp::{ImportReview, SecretFate, ServerView, open_in_browser};
use studio::{Error, Result, Studio};

use crate::output::{Exit, Output, QUIET, STRONG, WAITING, paint, plain, table};
use crate::{input, terminal};

const MOST_INPUT_BYTES: usize = 1 << 20;

#[derive(Clone, clap::Args)]
pub struct Add {
    /// The configuration, or - for stdin; with a COMMAND, the new server's name
    #[arg(value_name = "FILE|NAME")]
    file: String,
    /// After --, the command that starts one server, or its URL
    #[arg(last = true)]
    command: Vec<String>,
    /// Replace this entry of mcp.json; otherwise one of the same name is kept
    #[arg(long, value_name = "SERVER")]
    replace: Vec<String>,
    /// Add without asking. With no terminal and without this, it only shows what it would add
    #[arg(long)]
    yes: bool,
    /// Stdin can be read once, and the command runs again after the vault is unlocked.
    #[arg(skip)]
    text: Arc<OnceLock<Result<String>>>,
}

impl Add {
    pub async fn run(self, studio: &Studio, output: Output) -> Result<Exit> {
        let text = self.text.get_or_init(|| self.configuration()).clone()?;
        let review = studio.review_servers(&text).await?;
        if let Some(name) = self.replace.iter().find(|name| review.servers.iter().all(|found| found.name != **name)) {
            return Err(Error::bad_input(format!("the configuration has no server {name:?} to replace it with")));
        }
        let chosen = review.servers.iter().filter(|server| !server.exists || self.replace.contains(&server.name));
        let chosen: Vec<_> = chosen.map(|server| server.name.clone()).collect();
        let described = self.describe(&review);
        let asks = !self.yes && !chosen.is_empty() && terminal::is_attended();
        if asks {
            anstream::eprintln!("{described}");
        }
        let agreed = self.yes || (asks && terminal::confirm("Add and trust these?").await?);
        let (added, exit, closing) = match (chosen.is_empty(), agreed) {
            (true, _) => (Vec::new(), Exit::Refused, "There is nothing to add.".to_owned()),
            (false, false) if asks => (Vec::new(), Exit::Refused, "Nothing was added.".to_owned()),
            (false, false) => (Vec::new(), Exit::Waiting, "Nothing was added: --yes adds and trusts these.".to_owned()),
            (false, true) => {
                studio.add_servers(&text, &chosen, &self.replace).await?;
                let closing = format!("Added and trusted {}", plain(chosen.join(", ")));
                (chosen, Exit::Done, closing)
            }
        };
        let result = json!({"added": added, "servers": review.servers, "notes": review.notes});
        output.show(&result, |_| if asks { closing } else { described + &closing }).and(Ok(exit))
    }

    fn configuration(&self) -> Result<String> {
        let entry = match self.command.as_slice() {
            [] => return read(&self.file),
            [line] => json!(line),
            words => json!(words),
        };
        Ok(json!({"mcpServers": {&self.file: entry}}).to_string())
    }

    fn describe(&self, review: &ImportReview) -> String {
        let mut text = String::new();
        for server in &review.servers {
            let name = paint(STRONG, &server.name);
            if server.exists && !self.replace.contains(&server.name) {
                text += &format!("{name} is in mcp.json already and is kept; --replace replaces it\n");
                continue;
            }
            text += &format!("{name} {}\n", plain(&server.definition));
            for secret in &server.secrets {
                let fate = match secret.fate {
                    SecretFate::Moves => "moves to the secret store",
                    SecretFate::Stored => "is stored already, and will be given to this server",
                    SecretFate::Missing => "needs a value: set it with `studioctl mcp secret`",
                };
                text += &format!("  {} {}\n", plain(&secret.name), paint(QUIET, fate));
            }
        }
        review.notes.iter().fold(text, |text, note| format!("{text}{}\n", paint(WAITING, note)))
    }
}

pub async fn list(studio: &Studio, output: Output) -> Result<Exit> {
    let servers = studio.mcp_servers().await?;
    // A file that cannot be read at all must not look like an empty one.
    if servers.is_empty()
        && let Some(problems) = studio.project_overview().await?.file_problems.get("mcp.json")
        && let Some(problem) = problems.first()
    {
        return Err(Error::refused(format!("mcp.json, {problem}")));
    }
    output.show(&servers, |servers| {
        let rows = servers.iter().map(|server| [server.name.clone(), standing(server), server.target.clone()]);
        table(["SERVER", "STATUS", "RUNS AT"], rows, "No servers yet. Add some with `studioctl mcp add FILE`.")
    })
}

fn standing(server: &ServerView) -> String {
    match (&server.problem, server.secrets.iter().find(|(_, is_set)| !**is_set)) {
        (Some(problem), _) => problem.clone(),
        _ if !server.trusted => "not trusted".to_owned(),
        (_, Some((secret, _))) => format!("needs the secret {secret}"),
        _ if server.signed_in => "signed in".to_owned(),
        _ => "ready".to_owned(),
    }
}

pub async fn remove(studio: &Studio, server: &str, output: Output) -> Result<Exit> {
    studio.remove_server(server).await?;
    output.show(&json!({"removed": server}), |_| format!("Removed {}", plain(server)))
}

/// Never an argument, which other users and the shell's history would see.
pub async fn set_secret(studio: &Studio, name: &str, output: Output) -> Result<Exit> {
    let value = if terminal::is_attended() { terminal::ask_secret("Value: ")? } else { read("-")?.into() };
    studio.set_server_secret(name, value).await?;
    output.show(&json!({"secret": name}), |_| format!("Stored {}", plain(name)))
}

pub async fn sign_in(studio: &Studio, server: &str, opens_browser: bool, output: Output) -> Result<Exit> {
    let show = |url: &str| {
        anstream::eprintln!("Sign in at {}", plain(url));
        if opens_browser {
            open_in_browser(url);
        }
    };
    studio.sign_in_to_server(server, show).await?;
    output.show(&json!({"server": server, "signedIn": true}), |_| format!("Signed in to {}", plain(server)))
}

pub async fn sign_out(studio: &Studio, server: &str, output: Output) -> Result<Exit> {
    if !studio.mcp_servers().await?.iter().any(|known| known.name == server) {
        return Err(Error::bad_input(format!("mcp.json has no server {server:?}")));
    }
    studio.sign_out_of_server(server).await?;
    output.show(&json!({"server": server, "signedIn": false}), |_| format!("Signed out of {}", plain(server)))
}

pub fn read(path: &str) -> Result<String> {
    let bytes = input::read_up_to(input::text_of(path)?, MOST_INPUT_BYTES, path)?;
    if bytes.len() > MOST_INPUT_BYTES {
        return Err(Error::bad_input("the input is over the limit of 1 MiB"));
    }
    String::from_utf8(bytes).map_err(|_| Error::bad_input(format!("cannot read {path}: it is not UTF-8 text")))
}
