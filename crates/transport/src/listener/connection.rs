//! The requests of one connection, each held to the limits on its size and pace.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::response::IntoResponse;
use axum::{Json, Router};
use bytes::Bytes;
use futures::future::{Either, ready};
use futures::{StreamExt, TryFutureExt};
use http::StatusCode;
use http_body_util::BodyExt;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use serde_json::json;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::STOP_GRACE;
use super::room::{Peer, Room};
use super::socket::Socket;
use crate::{Exposure, Refusal};

/// Also how long an idle connection is kept.
const HEADER_TIMEOUT: Duration = Duration::from_secs(10);
const BODY_TIMEOUT: Duration = Duration::from_secs(30);
const MAX_HEADER_BYTES: usize = 64 << 10;
/// Reading more of a body than this takes a seat among the uploads.
const SMALL_BODY_BYTES: usize = 64 << 10;

tokio::task_local! {
    /// Whose request a handler has, since handlers run in their connection's task.
    static CALLER: Caller;
}

#[derive(Clone)]
pub(super) struct Caller {
    pub peer: Arc<Peer>,
    pub uploads: Arc<Room>,
}

/// Lasts from a request's headers until its reply has been handed to the socket.
struct Answering(Option<Arc<Peer>>);

impl Answering {
    fn begin(peer: &Arc<Peer>) -> Self {
        peer.owes_request(false);
        Self(Some(peer.clone()))
    }

    /// After an upgrade, no further request is owed.
    fn with_status(mut self, status: StatusCode) -> Self {
        self.0.take_if(|_| status == StatusCode::SWITCHING_PROTOCOLS);
        self
    }
}

impl Drop for Answering {
    fn drop(&mut self) {
        self.0.iter().for_each(|peer| peer.owes_request(true));
    }
}

pub(super) async fn serve(
    socket: Socket,
    caller: Caller,
    router: Router,
    exposure: Arc<Exposure>,
    [draining, stopping]: [CancellationToken; 2],
) {
    let (router, peer) = (TowerToHyperService::new(router), caller.peer.clone());
    let service = service_fn(|request: http::Request<hyper::body::Incoming>| {
        let answering = Answering::begin(&peer);
        let reply = match exposure.check(request.headers()) {
            Ok(()) => Either::Left(router.call(request)),
            Err(error) => {
                Either::Right(ready(Ok((StatusCode::FORBIDDEN, Json(json!({"error": error}))).into_response())))
            }
        };
        reply.map_ok(|reply| {
            let answering = answering.with_status(reply.status());
            reply.map(|body| holding(body, answering))
        })
    });
    let mut builder = http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(HEADER_TIMEOUT).max_buf_size(MAX_HEADER_BYTES);
    let mut connection = pin!(builder.serve_connection(TokioIo::new(socket), service).with_upgrades());
    let serving = async {
        if draining.run_until_cancelled(connection.as_mut()).await.is_none() {
            connection.as_mut().graceful_shutdown();
            if stopping.run_until_cancelled(connection.as_mut()).await.is_none() {
                let _ = timeout(STOP_GRACE, connection).await;
            }
        }
    };
    peer.evicted.run_until_cancelled(CALLER.scope(caller, serving)).await;
}

/// The same body, which keeps `answering` until it is dropped.
fn holding(body: Body, answering: Answering) -> Body {
    Body::new(body.map_err(move |error| {
        let _held = &answering;
        error
    }))
}

/// A request's body. 413 if it is over `limit`, and 408 if it dawdles.
pub async fn read_body(body: Body, limit: usize) -> Result<Bytes, Refusal> {
    let too_large = || Refusal::new(413, format!("the request is over the limit of {} KiB", limit / 1024));
    if body.size_hint().lower() > limit as u64 {
        return Err(too_large());
    }
    let caller = CALLER.try_with(Caller::clone).ok();
    let owes_request = |owes| caller.iter().for_each(|caller| caller.peer.owes_request(owes));
    let reading = async {
        let (mut chunks, mut bytes, mut seat) = (body.into_data_stream(), Vec::new(), None);
        while let Some(chunk) = chunks.next().await {
            let chunk = chunk.map_err(|_| Refusal::new(400, "the request's body was cut short"))?;
            let length = bytes.len() + chunk.len();
            if length > limit {
                return Err(too_large());
            }
            if let Some(caller) = caller.as_ref().filter(|_| length > SMALL_BODY_BYTES && seat.is_none()) {
                seat = Some(caller.uploads.enter(&caller.peer).await);
            }
            bytes.extend_from_slice(&chunk);
        }
        Ok(bytes.into())
    };
    owes_request(true);
    let read = timeout(BODY_TIMEOUT, reading).await;
    owes_request(false);
    read.map_err(|_| Refusal::new(408, "the request's body did not arrive in time"))?
}
