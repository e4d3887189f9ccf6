//! The HTTP clients that the whole application shares. None follows a redirect, so no credential can either.

use std::error::Error;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::LazyLock;
use std::time::Duration;

use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use reqwest::{Client, ClientBuilder, Method, RequestBuilder, Response};
use serde_json::Value;

use crate::endpoint::{Endpoint, EndpointError, Reach, is_public};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// Servers drop idle connections after five seconds or more. A request sent down one as it closes would have an
/// unknown outcome, so ours are dropped first.
const IDLE_TIMEOUT: Duration = Duration::from_secs(4);
const MAX_ERROR_BYTES: usize = 64 * 1024;
const MAX_ERROR_CHARS: usize = 500;

#[derive(Clone, Debug, thiserror::Error)]
pub enum NetError {
    /// Nothing was sent.
    #[error("cannot connect to {host} ({cause}); check the address and that it is running")]
    Unreachable { host: String, cause: String },
    #[error("the connection broke before the reply was complete ({0})")]
    Broken(String),
    #[error("no answer came in time")]
    TimedOut,
    #[error("the reply is over the limit of {} KiB", .0 / 1024)]
    TooLarge(usize),
    #[error("cannot set up HTTPS: {0}")]
    Setup(String),
}

impl Endpoint {
    /// The client that keeps this endpoint's rules. Each is built on first use; only HTTPS loads the system's roots.
    pub fn client(&self) -> Result<&'static Client, NetError> {
        type Shared = LazyLock<Result<Client, NetError>>;
        static PLAIN_LOOPBACK: Shared = LazyLock::new(|| build(keeping(Reach::PlainLoopback)));
        static SECURE_LOOPBACK: Shared = LazyLock::new(|| build(keeping(Reach::SecureLoopback)));
        static ANYWHERE: Shared = LazyLock::new(|| build(keeping(Reach::Anywhere)));
        static PUBLIC_ONLY: Shared = LazyLock::new(|| build(keeping(Reach::PublicOnly)));
        let client = match self.reach() {
            Reach::PlainLoopback => &PLAIN_LOOPBACK,
            Reach::SecureLoopback => &SECURE_LOOPBACK,
            Reach::Anywhere => &ANYWHERE,
            Reach::PublicOnly => &PUBLIC_ONLY,
        };
        client.as_ref().map_err(Clone::clone)
    }

    pub fn request(&self, method: Method, path: &str) -> Result<RequestBuilder, NetError> {
        Ok(self.client()?.request(method, self.join(path)))
    }

    /// Asks for `path` as a client that speaks nothing older than TLS 1.3.
    pub async fn try_tls_1_3(&self, path: &str) -> Result<(), NetError> {
        let client = build(keeping(self.reach()).tls_version_min(reqwest::tls::Version::TLS_1_3))?;
        client.get(self.join(path)).timeout(CONNECT_TIMEOUT).send().await?;
        Ok(())
    }
}

/// The whole body, unless it is over `limit` bytes.
pub async fn read_limited(mut response: Response, limit: usize) -> Result<Vec<u8>, NetError> {
    if response.content_length().is_some_and(|length| length > limit as u64) {
        return Err(NetError::TooLarge(limit));
    }
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        if body.len() + chunk.len() > limit {
            return Err(NetError::TooLarge(limit));
        }
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}

/// The reason that an error reply gives, as one short line. `secret` is masked if the server repeats it.
pub async fn read_reason(response: Response, secret: Option<&str>) -> String {
    let status = response.status();
    let body = tokio::time::timeout(CONNECT_TIMEOUT, read_limited(response, MAX_ERROR_BYTES)).await;
    let body = body.ok().and_then(Result::ok).unwrap_or_default();
    let json: Value = serde_json::from_slice(&body).unwrap_or_default();
    let stated = [&json["error"], &json["error"]["message"], &json["detail"]].into_iter().find_map(Value::as_str);
    let mut reason = match (stated, json["detail"].as_array()) {
        (Some(text), _) => text.to_owned(),
        (None, Some(problems)) => problems.iter().map(field_problem).collect::<Vec<_>>().join("; "),
        (None, None) if body.trim_ascii().first().is_none_or(|first| *first == b'<') => {
            status.canonical_reason().unwrap_or("no reason given").to_owned()
        }
        (None, None) => String::from_utf8_lossy(&body).into_owned(),
    };
    if let Some(secret) = secret.filter(|secret| !secret.is_empty()) {
        reason = reason.replace(secret, crate::MASK);
    }
    one_line(&reason)
}

/// Another machine's text, made safe for a terminal and short enough for a message.
pub fn one_line(text: &str) -> String {
    text.trim().chars().take(MAX_ERROR_CHARS).map(|letter| if letter.is_control() { ' ' } else { letter }).collect()
}

fn field_problem(problem: &Value) -> String {
    let steps = problem["loc"].as_array().into_iter().flatten();
    let steps: Vec<_> = steps.map(|step| step.as_str().map_or_else(|| step.to_string(), str::to_owned)).collect();
    format!("{}: {}", steps.join("."), problem["msg"].as_str().unwrap_or("invalid"))
}

fn keeping(reach: Reach) -> ClientBuilder {
    match reach {
        Reach::PlainLoopback => loopback().tls_certs_only([]),
        Reach::SecureLoopback => loopback(),
        Reach::Anywhere => Client::builder(),
        // A proxy would resolve the name itself, out of sight of the check.
        Reach::PublicOnly => Client::builder().no_proxy().dns_resolver(PublicOnly),
    }
}

fn loopback() -> ClientBuilder {
    let addresses = [SocketAddr::from((Ipv4Addr::LOCALHOST, 0)), SocketAddr::from((Ipv6Addr::LOCALHOST, 0))];
    Client::builder().no_proxy().resolve_to_addrs("localhost", &addresses)
}

fn build(builder: ClientBuilder) -> Result<Client, NetError> {
    let builder = builder
        .redirect(reqwest::redirect::Policy::none())
        .connect_timeout(CONNECT_TIMEOUT)
        .pool_idle_timeout(IDLE_TIMEOUT)
        .user_agent(concat!("mandate-studio/", env!("CARGO_PKG_VERSION")));
    builder.build().map_err(|error| NetError::Setup(root_cause(&error)))
}

/// Checks the very addresses that the connection will use, so a name cannot change its answer in between.
struct PublicOnly;

impl Resolve for PublicOnly {
    fn resolve(&self, name: Name) -> Resolving {
        Box::pin(async move {
            let addresses: Vec<_> = tokio::net::lookup_host((name.as_str(), 0)).await?.collect();
            if addresses.iter().all(|address| is_public(address.ip())) {
                Ok(Box::new(addresses.into_iter()) as Addrs)
            } else {
                Err(EndpointError::Private(name.as_str().to_owned()).into())
            }
        })
    }
}

impl From<reqwest::Error> for NetError {
    fn from(error: reqwest::Error) -> Self {
        if error.is_connect() {
            let host = error.url().map_or("the server", |url| url.authority()).to_owned();
            Self::Unreachable { host, cause: root_cause(&error) }
        } else if error.is_timeout() {
            Self::TimedOut
        } else {
            Self::Broken(root_cause(&error.without_url()))
        }
    }
}

/// The innermost error says what happened, and leaves out the URL, which may hold a secret.
pub fn root_cause(error: &(dyn Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| (*error).source()).last().unwrap_or(error).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_learnt_name_that_resolves_to_this_machine_is_never_dialled() {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let client = build(Client::builder().no_proxy().tls_certs_only([]).dns_resolver(PublicOnly)).unwrap();
        let url = format!("http://localhost:{}", listener.local_addr().unwrap().port());
        let error = NetError::from(client.get(url).send().await.unwrap_err());
        assert!(matches!(&error, NetError::Unreachable { cause, .. } if cause.contains("private network")), "{error}");
        assert!(listener.accept().is_err());
    }
}
