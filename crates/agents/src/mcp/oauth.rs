//! Signing in to an HTTP server with OAuth, through the browser and a loopback redirect.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::Query;
use axum::http::StatusCode;
use rmcp::transport::auth::{
    AuthClient, AuthError, AuthorizationManager, AuthorizationRequest, AuthorizationSession, CredentialStore,
    StoredCredentials,
};
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use transport::Endpoint;
use url::{Position, Url};

use super::http::ServerUrl;

type Failure = Box<dyn std::error::Error + Send + Sync>;

const BROWSER_WAIT: Duration = Duration::from_secs(300);

/// Keeps one server's sign-in, which is one secret string. Errors are messages for the user.
#[async_trait::async_trait]
pub trait TokenStore: Send + Sync {
    async fn load(&self) -> Result<Option<SecretString>, String>;
    /// `None` forgets it.
    async fn save(&self, secret: Option<SecretString>) -> Result<(), String>;
}

/// A client that sends the stored token and refreshes it. `None` until the user has signed in.
pub(super) async fn signed_in_client(
    server: &ServerUrl,
    store: &Arc<dyn TokenStore>,
) -> Result<Option<AuthClient<reqwest::Client>>, Failure> {
    let mut manager = manager(server, store).await?;
    let client = server.client()?;
    Ok(manager.initialize_from_store().await?.then(|| AuthClient::new(client, manager)))
}

pub(super) async fn sign_in(
    server: &ServerUrl,
    store: &Arc<dyn TokenStore>,
    open: impl FnOnce(&str),
) -> Result<(), Failure> {
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let request = AuthorizationRequest::new(format!("http://{}/callback", listener.local_addr()?))
        .with_client_name("Mandate Studio")
        .with_initial_scope_selection();
    let mut manager = manager(server, store).await?;
    manager.set_metadata(manager.resolve_metadata().await?.metadata);
    let session = AuthorizationSession::new(manager, request).await.map_err(|(_, error)| error)?;

    // The server chose this address, and the caller hands it to the operating system.
    let page = Url::parse(session.get_authorization_url())?;
    Endpoint::learnt_from(&server.origin, &page[..Position::BeforePath])?;
    let state = page.query_pairs().find(|(name, _)| name == "state").unwrap_or_default().1.into_owned();
    open(page.as_str());

    let answer = tokio::time::timeout(BROWSER_WAIT, receive_redirect(listener, state.clone())).await;
    let answer = answer.ok().flatten().ok_or("the browser did not come back within five minutes")?;
    let Some(code) = answer.get("code") else {
        let reason = answer.get("error_description").or(answer.get("error"));
        return Err(reason.map_or("the server gave no code", String::as_str).into());
    };
    session.handle_callback_with_issuer(code, &state, answer.get("iss").map(String::as_str)).await?;
    Ok(())
}

/// The query of the first request that carries `state`. Any other is turned away.
async fn receive_redirect(listener: TcpListener, state: String) -> Option<HashMap<String, String>> {
    let (sender, mut receiver) = tokio::sync::mpsc::channel(1);
    let callback = move |Query(query): Query<HashMap<String, String>>| async move {
        if query.get("state") == Some(&state) && sender.try_send(query).is_ok() {
            (StatusCode::OK, "You can close this page and return to Mandate Studio.")
        } else {
            (StatusCode::BAD_REQUEST, "This is not the sign-in that Mandate Studio is waiting for.")
        }
    };
    let finished = CancellationToken::new();
    let _finish_on_return = finished.clone().drop_guard();
    let server = axum::serve(listener, axum::Router::new().route("/callback", axum::routing::get(callback)));
    tokio::spawn(server.with_graceful_shutdown(finished.cancelled_owned()).into_future());
    receiver.recv().await
}

async fn manager(server: &ServerUrl, store: &Arc<dyn TokenStore>) -> Result<AuthorizationManager, Failure> {
    let url = server.url.as_str();
    // For a remote server, rmcp's own client is the one that refuses private addresses learnt from it.
    let mut manager = AuthorizationManager::new(url).await?;
    if server.origin.is_loopback() {
        manager.with_client(server.client()?)?;
    }
    manager.set_credential_store(BoundStore { url: url.to_owned(), store: store.clone() });
    Ok(manager)
}

/// Gives tokens only to the URL that they were issued for, whatever the project file later says.
struct BoundStore {
    url: String,
    store: Arc<dyn TokenStore>,
}

#[derive(Serialize, Deserialize)]
struct SignIn {
    url: String,
    credentials: StoredCredentials,
}

#[async_trait::async_trait]
impl CredentialStore for BoundStore {
    async fn load(&self) -> Result<Option<StoredCredentials>, AuthError> {
        let secret = self.store.load().await.map_err(AuthError::CredentialStoreError)?;
        let stored = secret.and_then(|secret| serde_json::from_str::<SignIn>(secret.expose_secret()).ok());
        Ok(stored.filter(|stored| stored.url == self.url).map(|stored| stored.credentials))
    }

    async fn save(&self, credentials: StoredCredentials) -> Result<(), AuthError> {
        let secret = serde_json::to_string(&SignIn { url: self.url.clone(), credentials })
            .map_err(|error| AuthError::CredentialStoreError(error.to_string()))?;
        self.store.save(Some(secret.into())).await.map_err(AuthError::CredentialStoreError)
    }

    async fn clear(&self) -> Result<(), AuthError> {
        self.store.save(None).await.map_err(AuthError::CredentialStoreError)
    }
}
