//! A loopback HTTP listener with the defaults that every server here needs.

use std::io;
use std::net::Ipv4Addr;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::response::IntoResponse;
use axum::{Json, Router};
use bytes::Bytes;
use futures::future::{Either, ready};
use http::uri::Authority;
use http::{HeaderMap, StatusCode, header};
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use serde_json::json;
use tokio::net::{TcpListener, TcpStream};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::endpoint::is_loopback;
use crate::{Endpoint, Refusal};

/// Also how long an idle connection is kept.
const HEADER_TIMEOUT: Duration = Duration::from_secs(10);
const BODY_TIMEOUT: Duration = Duration::from_secs(30);
/// How long stopping waits for replies to be sent and runs to wind up.
const STOP_GRACE: Duration = Duration::from_secs(10);

#[derive(Debug, thiserror::Error)]
#[error("cannot listen on port {port} ({cause}); choose another port")]
pub struct BindError {
    pub port: u16,
    pub cause: io::Error,
}

/// Bound but not yet serving, so that a router can be built knowing its own URL.
pub struct Listener {
    socket: TcpListener,
    url: Endpoint,
    pub(crate) work: Work,
}

/// What a server has in flight, and the signal to wind it up.
#[derive(Clone, Default)]
pub(crate) struct Work {
    pub stopping: CancellationToken,
    pub tasks: TaskTracker,
}

/// Dropping it also stops the server, without waiting.
pub struct ServerHandle {
    url: Endpoint,
    work: Work,
}

impl Listener {
    /// Port 0 picks a free one.
    pub async fn bind(port: u16) -> Result<Self, BindError> {
        let failed = |cause| BindError { port, cause };
        let socket = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(failed)?;
        let url = Endpoint::loopback(socket.local_addr().map_err(failed)?.port());
        Ok(Self { socket, url, work: Work::default() })
    }

    pub fn url(&self) -> &Endpoint {
        &self.url
    }

    /// Answers only to loopback names, and to `public_url` if a tunnel or reverse proxy forwards one here.
    pub fn serve(self, router: Router, public_url: Option<&Endpoint>) -> ServerHandle {
        let Self { mut socket, url, work } = self;
        let public_host: Option<Arc<str>> = public_url.map(|url| url.authority().into());
        let handle = ServerHandle { url, work: work.clone() };
        // Builds each route's service now, instead of once per request.
        let router = router.with_state(());
        handle.work.tasks.spawn(async move {
            while let Some((stream, _)) =
                work.stopping.run_until_cancelled(axum::serve::Listener::accept(&mut socket)).await
            {
                work.tasks.spawn(connection(stream, router.clone(), public_host.clone(), work.stopping.child_token()));
            }
        });
        handle
    }
}

impl ServerHandle {
    pub fn url(&self) -> &Endpoint {
        &self.url
    }

    /// Frees the port, cancels the runs and waits for them, for ten seconds at most.
    pub async fn stop(self) {
        self.work.stopping.cancel();
        self.work.tasks.close();
        if timeout(STOP_GRACE, self.work.tasks.wait()).await.is_err() {
            tracing::warn!(url = %self.url, "the server stopped with work unfinished");
        }
    }
}

impl Drop for ServerHandle {
    fn drop(&mut self) {
        self.work.stopping.cancel();
    }
}

/// A request's body. 413 if it is over `limit`, and 408 if it dawdles.
pub async fn read_body(body: Body, limit: usize) -> Result<Bytes, Refusal> {
    let too_large = || Refusal::new(413, format!("the request is over the limit of {} KiB", limit / 1024));
    if body.size_hint().lower() > limit as u64 {
        return Err(too_large());
    }
    // The only other failure is a caller who hung up, and reads no answer.
    let read = timeout(BODY_TIMEOUT, axum::body::to_bytes(body, limit)).await;
    read.map_err(|_| Refusal::new(408, "the request's body did not arrive in time"))?.map_err(|_| too_large())
}

async fn connection(stream: TcpStream, router: Router, public_host: Option<Arc<str>>, stopping: CancellationToken) {
    // Without it each small event waits for the one before to be acknowledged. Failing costs only that delay.
    let _ = stream.set_nodelay(true);
    let router = TowerToHyperService::new(router);
    let service = service_fn(move |request: http::Request<hyper::body::Incoming>| {
        match check_host_and_origin(request.headers(), public_host.as_deref()) {
            Ok(()) => Either::Left(router.call(request)),
            Err(error) => {
                Either::Right(ready(Ok((StatusCode::FORBIDDEN, Json(json!({"error": error}))).into_response())))
            }
        }
    });
    let mut builder = http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(HEADER_TIMEOUT);
    let mut connection = pin!(builder.serve_connection(TokioIo::new(stream), service).with_upgrades());
    if stopping.run_until_cancelled(connection.as_mut()).await.is_none() {
        connection.as_mut().graceful_shutdown();
        let _ = timeout(STOP_GRACE, connection).await;
    }
}

/// Keeps web pages out: a rebound DNS name shows in `Host`, and a cross-site request in `Origin`.
fn check_host_and_origin(headers: &HeaderMap, public_host: Option<&str>) -> Result<(), &'static str> {
    let host = headers.get(header::HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
    let name = host.parse::<Authority>().ok().and_then(|authority| url::Host::parse(authority.host()).ok());
    if !name.is_some_and(|name| is_loopback(&name)) && !public_host.is_some_and(|ours| ours.eq_ignore_ascii_case(host))
    {
        return Err("this server does not answer to that Host; call it as 127.0.0.1 or localhost");
    }
    let is_ours = |origin: &str| origin.split_once("://").is_some_and(|(_, authority)| authority == host);
    match headers.get(header::ORIGIN) {
        Some(origin) if !origin.to_str().is_ok_and(is_ours) => Err("this server refuses requests from web pages"),
        _ => Ok(()),
    }
}
