//! OAuth sign-ins, kept in the secret store.

use std::sync::Arc;

use agents::mcp::{ServerConfig, TokenStore};
use secrecy::SecretString;
use serde_json::Value;

use super::connections::{short_hash, usable};
use super::{ServerCatalog, ServerState};
use crate::{Error, Result, Studio};

struct StoredToken {
    studio: Studio,
    secret: String,
}

#[async_trait::async_trait]
impl TokenStore for StoredToken {
    async fn load(&self) -> std::result::Result<Option<SecretString>, String> {
        self.studio.secret(&self.secret).await.map_err(|error| error.message)
    }

    async fn save(&self, token: Option<SecretString>) -> std::result::Result<(), String> {
        let saved = match token {
            Some(token) => self.studio.set_secret(&self.secret, token).await,
            None => self.studio.delete_secret(&self.secret).await,
        };
        saved.map_err(|error| error.message)
    }
}

/// Not for a server that already has a credential. One in its URL would also be repeated in the sign-in page's.
pub(super) fn is_possible(config: &ServerConfig) -> bool {
    let ServerConfig::Http { url, headers } = config else { return false };
    !url.contains("${secret:") && !headers.keys().any(|name| name.eq_ignore_ascii_case("authorization"))
}

/// Returns at once. Where there is no browser, the person follows the address that they are shown.
pub fn open_in_browser(url: &str) {
    let url = url.to_owned();
    std::thread::spawn(move || {
        webbrowser::open(&url).inspect_err(|error| tracing::warn!("no browser opened: {error}"))
    });
}

impl Studio {
    /// Gives `show` the page to open, and waits for the browser to come back. Stopping the server cancels it.
    pub async fn sign_in_to_server(&self, name: &str, show: impl FnOnce(&str) + Send) -> Result<ServerCatalog> {
        self.require_person("signing in to a server").await?;
        if !is_possible(usable(name, &self.project.servers())?) {
            return Err(Error::refused(format!("{name} takes no sign-in: it has no URL, or has a credential already")));
        }
        let secret = self.token_secret(name, &self.open_server(name).await?.definition);
        // A store that is locked should say so now, and not after the visit to the browser.
        self.set_secret(&secret, "none yet".into()).await?;
        self.sign_out_of_server(name).await?;

        let server = self.open_server(name).await?;
        let signing_in = server.connection.sign_in(|url| {
            self.set_state(&server, ServerState::SigningIn { url: url.to_owned() });
            show(url);
        });
        let Some(signed_in) = server.stopped.run_until_cancelled(signing_in).await else {
            return Err(Error::refused("the sign-in was cancelled"));
        };
        self.observed(&server, signed_in)?;
        self.notices.changed(crate::Topic::Tools);
        self.connect_server(name).await
    }

    /// Forgets the tokens of every definition that the server has had, and disconnects.
    pub async fn sign_out_of_server(&self, name: &str) -> Result<()> {
        self.require_person("signing out of a server").await?;
        // Stopped first, or a refresh under way could store a token again.
        self.stop_server(name).await?;
        let tokens = sqlx::query_scalar::<_, String>("SELECT name FROM secrets WHERE name LIKE ? || '%'");
        for token in tokens.bind(self.token_prefix(name)).fetch_all(self.store.reader()).await? {
            self.delete_secret(&token).await?;
        }
        self.renew_credentials(name).await
    }

    pub(super) fn token_store(
        &self,
        name: &str,
        config: &ServerConfig,
        definition: &Value,
    ) -> Option<Arc<dyn TokenStore>> {
        is_possible(config)
            .then(|| Arc::new(StoredToken { studio: self.clone(), secret: self.token_secret(name, definition) }) as _)
    }

    /// Named after the definition that was signed in to, so that a changed one has no token.
    pub(super) fn token_secret(&self, server: &str, definition: &Value) -> String {
        self.token_prefix(server) + &protocol::sha256_hex(protocol::canonical::jcs(definition))
    }

    fn token_prefix(&self, server: &str) -> String {
        format!("mcp-sign-in/{}/{}/", short_hash(&self.project.key()), short_hash(server))
    }
}
