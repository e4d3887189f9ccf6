//! Adding servers from another app's configuration, removing them, and setting their secrets.

use agents::mcp::{Imported, ServerConfig, import_config};
use secrecy::{ExposeSecret, SecretString};
use serde::Serialize;
use serde_json::json;
use ts_rs::TS;

use super::secret_names;
use crate::project::{SERVERS, files, suggestion};
use crate::{Code, Error, Result, Studio};

/// What adding a pasted configuration would do. It holds no secret's value.
#[derive(Clone, Debug, Serialize, TS)]
#[ts(rename = "McpImportReview")]
pub struct ImportReview {
    pub servers: Vec<ReviewedServer>,
    /// What was left out or changed, and why.
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ReviewedServer {
    pub name: String,
    /// Exactly what goes to `mcp.json`.
    pub definition: String,
    pub runs_command: bool,
    /// `mcp.json` has an entry of this name.
    pub exists: bool,
    pub secrets: Vec<ReviewedSecret>,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct ReviewedSecret {
    pub name: String,
    pub fate: SecretFate,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum SecretFate {
    /// Its value is in the text, and moves to the secret store.
    Moves,
    /// The server would be given a value that is stored already.
    Stored,
    /// It has to be set before the server can start.
    Missing,
}

impl Studio {
    pub async fn review_servers(&self, text: &str) -> Result<ImportReview> {
        let imported = read_import(text)?;
        let mut servers = Vec::new();
        for (name, config) in &imported.servers {
            let mut secrets = Vec::new();
            for name in secret_names(config) {
                let fate = match (pasted_value(&imported, &name), self.custody_of(&self.server_secret(&name)).await?) {
                    (Some(_), _) => SecretFate::Moves,
                    (None, Some(_)) => SecretFate::Stored,
                    (None, None) => SecretFate::Missing,
                };
                secrets.push(ReviewedSecret { name, fate });
            }
            servers.push(ReviewedServer {
                name: name.clone(),
                definition: format!("{:#}", json!(config)),
                runs_command: matches!(config, ServerConfig::Stdio { .. }),
                exists: self.project.servers().names.contains(name),
                secrets,
            });
        }
        Ok(ImportReview { servers, notes: imported.notes })
    }

    /// Adds and trusts the reviewed servers in `add` and `replace`. Only one in `replace` may take an entry's place.
    pub async fn add_servers(&self, text: &str, add: &[String], replace: &[String]) -> Result<()> {
        self.require_person("adding a server").await?;
        let (imported, existing) = (read_import(text)?, self.project.servers());
        let is_chosen = |name: &String| add.contains(name) || replace.contains(name);
        let chosen: Vec<_> = imported.servers.iter().filter(|(name, _)| is_chosen(name)).collect();
        let pasted = |config| secret_names(config).filter_map(|name| Some((pasted_value(&imported, &name)?, name)));
        if let Some(problem) = existing.problems.first().filter(|_| existing.names.is_empty()) {
            return Err(Error::refused(format!("mcp.json must be fixed first: {problem}")));
        }
        for (name, config) in &chosen {
            if existing.names.contains(name) && !replace.contains(name) {
                return Err(Code::Conflict.because(format!("mcp.json already has a server named {name}")));
            }
            for (_, secret) in pasted(config) {
                if let Some(other) = self.users_of(&secret).iter().find(|user| !is_chosen(user)) {
                    return Err(Code::Conflict.because(format!(
                        "{name} would overwrite the secret {secret}, which {other} uses; paste it under another name"
                    )));
                }
            }
        }
        for (name, config) in chosen {
            // Should anything fail from here on, the definition being replaced must not get the new secrets.
            self.withdraw_trust(name).await?;
            for (value, secret) in pasted(config) {
                self.set_secret(&self.server_secret(&secret), value.clone()).await?;
            }
            self.write_server(name, Some(config)).await?;
            if pasted(config).next().is_some() {
                self.renew_credentials(name).await?;
            }
            let subject = format!("server {name}");
            let is_reviewed =
                |text: &str| serde_json::from_str::<ServerConfig>(text).is_ok_and(|found| found == *config);
            self.accept(|item| item.subject == subject && is_reviewed(&item.definition)).await?;
        }
        Ok(())
    }

    /// Ends its processes, and forgets its sign-in and the secrets that no other server uses. Its tools' marks stay.
    pub async fn remove_server(&self, name: &str) -> Result<()> {
        self.require_person("removing a server").await?;
        let names = &self.project.servers().names;
        if !names.iter().any(|known| known == name) {
            let hint = suggestion(name, names.iter().map(String::as_str));
            return Err(Error::bad_input(format!("mcp.json has no server {name:?}{hint}")));
        }
        self.withdraw_trust(name).await?;
        self.write_server(name, None).await
    }

    /// Sets the value of `${secret:NAME}`. The servers that use it restart, if they were running.
    pub async fn set_server_secret(&self, name: &str, value: SecretString) -> Result<()> {
        self.require_person("setting a server's secret").await?;
        let (users, value) = (self.users_of(name), value.expose_secret().trim());
        if users.is_empty() {
            return Err(Error::bad_input(format!("no server in mcp.json uses ${{secret:{name}}}")));
        }
        if value.is_empty() {
            return Err(Error::bad_input("the secret is empty"));
        }
        self.set_secret(&self.server_secret(name), value.into()).await?;
        for server in users {
            let was_open = self.runtime.connections.get(&server).is_some_and(|open| !open.stopped.is_cancelled());
            self.renew_credentials(&server).await?;
            if was_open {
                // The secret is set either way, and the server's state says how the restart went.
                let studio = self.clone();
                tokio::spawn(async move { studio.connect_server(&server).await });
            }
        }
        Ok(())
    }

    /// Secrets go before the entry does, so that a locked store leaves something to try again.
    async fn write_server(&self, name: &str, config: Option<&ServerConfig>) -> Result<()> {
        let servers = self.project.servers();
        let before = servers.good.get(name);
        if before.is_some_and(|(before, _)| Some(before) == config) {
            return Ok(());
        }
        let kept: Vec<_> = config.into_iter().flat_map(secret_names).collect();
        let earlier: Vec<_> = before.into_iter().flat_map(|(config, _)| secret_names(config)).collect();
        for secret in earlier {
            if !kept.contains(&secret) && self.users_of(&secret) == [name] {
                self.delete_secret(&self.server_secret(&secret)).await?;
            }
        }
        self.sign_out_of_server(name).await?;
        let (file, section) = SERVERS;
        files::edit_entry(
            &self.project.root().join(file),
            section,
            name,
            config.map(|config| config.entry_over(before)),
        )?;
        self.notices.changed(crate::Topic::Project);
        Ok(())
    }

    async fn withdraw_trust(&self, server: &str) -> Result<()> {
        sqlx::query("DELETE FROM project_trust WHERE project = ? AND subject = ?")
            .bind(self.project.key())
            .bind(format!("server {server}"))
            .execute(self.store.writer())
            .await?;
        Ok(())
    }

    fn users_of(&self, secret: &str) -> Vec<String> {
        let servers = self.project.servers();
        let users = servers.good.iter().filter(|(_, (config, _))| secret_names(config).any(|name| name == secret));
        users.map(|(name, _)| name.clone()).collect()
    }
}

/// VS Code's gallery names servers `owner/name`, but here a `/` parts a server's name from a tool's.
fn read_import(text: &str) -> Result<Imported> {
    let mut imported = import_config(text).map_err(Error::bad_input)?;
    for (written, config) in std::mem::take(&mut imported.servers) {
        let name = written.trim().replace('/', "-");
        if name.is_empty() || imported.servers.iter().any(|(taken, _)| *taken == name) {
            imported.notes.push(format!("{written:?} was left out: it needs a name of its own"));
            continue;
        }
        if name != written {
            imported.notes.push(format!("{written} is named {name} here"));
        }
        imported.servers.push((name, config));
    }
    Ok(imported)
}

fn pasted_value<'a>(imported: &'a Imported, name: &str) -> Option<&'a SecretString> {
    imported.secrets.iter().find(|secret| secret.name == name)?.value.as_ref()
}
