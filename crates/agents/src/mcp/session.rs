//! One life of a server, from the handshake until it is stopped or dropped.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;
use rmcp::model::{ClientCapabilities, ClientConfig, Implementation, ProtocolVersion};
use rmcp::service::{ClientInitializeError, NotificationContext, RunningService};
use rmcp::transport::{IntoTransport, StreamableHttpClientTransport};
use rmcp::{ClientCacheConfig, ClientHandler, ClientLifecycleMode, ClientServiceExt, RoleClient};

use super::http::ServerUrl;
use super::log::ServerLog;
use super::stdio::ServerProcess;
use super::{CallError, ConnectOptions, McpError, ServerConfig, http, oauth, travel};

const CURRENT_REVISION: ProtocolVersion = ProtocolVersion::V_2026_07_28;

pub(super) type Service = RunningService<RoleClient, Listener>;

pub(super) struct Session {
    pub service: Service,
    process: Mutex<Option<ServerProcess>>,
}

impl Session {
    /// `config` has its references filled in.
    pub async fn open(config: &ServerConfig, options: &ConnectOptions, log: &Arc<ServerLog>) -> Result<Self, McpError> {
        let (service, process) = match config {
            ServerConfig::Stdio { command, args, env } => {
                let (service, process) = open_stdio(command, args, env, options, log).await?;
                (service, Some(process))
            }
            ServerConfig::Http { url, headers } => (open_http(url, headers, options, log).await?, None),
            ServerConfig::Builtin(server) => {
                let opened = handshake(travel::start(*server), ClientLifecycleMode::Initialize, log).await;
                (opened.map_err(|error| explain(&error, log))?, None)
            }
        };
        service.set_response_cache_config(ClientCacheConfig::disabled()).await;
        Ok(Self { service, process: Mutex::new(process) })
    }

    pub fn is_alive(&self) -> bool {
        !self.service.is_transport_closed()
    }

    pub async fn stop(&self) {
        self.service.cancellation_token().cancel();
        let process = self.process.lock().take();
        if let Some(process) = process {
            process.stop().await;
        }
    }
}

/// The handshake is tried first, because many older servers hang or exit on any other opening request. A server that
/// knows only the current revision answers it with an error.
async fn open_stdio(
    command: &str,
    args: &[String],
    env: &BTreeMap<String, String>,
    options: &ConnectOptions,
    log: &Arc<ServerLog>,
) -> Result<(Service, ServerProcess), McpError> {
    let mut first_refusal = None;
    let mut lifecycle = ClientLifecycleMode::Initialize;
    loop {
        let (process, transport) = ServerProcess::start(command, args, env, options, log).await?;
        let error = match handshake(transport, lifecycle, log).await {
            Ok(service) => return Ok((service, process)),
            Err(error) => error,
        };
        process.stop().await;
        match (first_refusal, &*error) {
            (Some(refusal), _) => return Err(refusal),
            (None, ClientInitializeError::JsonRpcError(_)) => first_refusal = Some(explain(&error, log)),
            (None, ClientInitializeError::ConnectionClosed(_) | ClientInitializeError::TransportError { .. }) => {
                let lines = log.lines();
                let last_words = lines[lines.len().saturating_sub(8)..].join("\n");
                return Err(McpError::Start(format!("it exited before answering\n{last_words}").trim_end().to_owned()));
            }
            (None, _) => return Err(explain(&error, log)),
        }
        lifecycle = ClientLifecycleMode::Discover { preferred_versions: vec![CURRENT_REVISION] };
    }
}

/// Stored tokens are read only once the server asks for them, so an open server never touches the keychain.
async fn open_http(
    url: &str,
    headers: &BTreeMap<String, String>,
    options: &ConnectOptions,
    log: &Arc<ServerLog>,
) -> Result<Service, McpError> {
    let server = ServerUrl::parse(url)?;
    let config = http::transport_config(&server, headers, &options.limits)?;
    let has_own_credentials = config.custom_headers.contains_key(&reqwest::header::AUTHORIZATION);
    let lifecycle = ClientLifecycleMode::Auto { preferred_versions: vec![CURRENT_REVISION], legacy_version: None };

    let transport = StreamableHttpClientTransport::with_client(server.client()?, config.clone());
    let opened = handshake(transport, lifecycle.clone(), log).await.map_err(|error| explain(&error, log));
    let store = match (opened, &options.tokens) {
        (Err(McpError::Unauthorized), Some(store)) if !has_own_credentials => store,
        (opened, _) => return opened,
    };
    let client = oauth::signed_in_client(&server, store).await;
    let client = client.map_err(|error| McpError::SignIn(log.clean(&error.to_string())))?;
    let transport = StreamableHttpClientTransport::with_client(client.ok_or(McpError::Unauthorized)?, config);
    handshake(transport, lifecycle, log).await.map_err(|error| explain(&error, log))
}

async fn handshake<E: std::error::Error + Send + Sync + 'static, A>(
    transport: impl IntoTransport<RoleClient, E, A>,
    lifecycle: ClientLifecycleMode,
    log: &Arc<ServerLog>,
) -> Result<Service, Box<ClientInitializeError>> {
    Box::pin(Listener(log.clone()).serve_with_lifecycle(transport, lifecycle)).await.map_err(Box::new)
}

fn explain(error: &ClientInitializeError, log: &ServerLog) -> McpError {
    match error {
        ClientInitializeError::LegacyFallbackFailed { fallback, .. } => explain(fallback, log),
        ClientInitializeError::TransportError { error, .. } => CallError::of_transport(error, log).cause().clone(),
        other => McpError::Start(log.clean(&other.to_string())),
    }
}

/// Offers a server nothing: no sampling, roots or elicitation, which would pass no guard.
pub(super) struct Listener(Arc<ServerLog>);

impl ClientHandler for Listener {
    fn get_info(&self) -> ClientConfig {
        let client = Implementation::new("mandate-studio", env!("CARGO_PKG_VERSION"));
        ClientConfig::new(ClientCapabilities::default(), client)
            .with_protocol_version(ProtocolVersion::LATEST_WITH_INITIALIZE)
    }

    #[expect(deprecated, reason = "handshake-era servers log this way")]
    async fn on_logging_message(
        &self,
        message: rmcp::model::LoggingMessageNotificationParam,
        _: NotificationContext<RoleClient>,
    ) {
        let text = message.data.as_str().map_or_else(|| message.data.to_string(), str::to_owned);
        self.0.push(&format!("{:?}: {text}", message.level));
    }
}
