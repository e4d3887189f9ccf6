//! An HTTP listener, on loopback unless told otherwise, with the defaults that every server here needs.

mod connection;
mod room;
mod socket;

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use tokio::net::{TcpListener, TcpSocket};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use self::connection::Caller;
pub use self::connection::read_body;
use self::room::{Peer, Room};
use self::socket::Socket;
use crate::{Endpoint, Exposure};

const MOST_CONNECTIONS: usize = 2048;
/// Callers who wait for a seat. Past it the system ignores them, and they try again ever more slowly.
const BACKLOG: u32 = 4096;
/// Large bodies that are being read at once.
const MOST_UPLOADS: usize = 64;
/// How long stopping waits for replies to be sent and runs to wind up.
const STOP_GRACE: Duration = Duration::from_secs(10);

#[derive(Debug, thiserror::Error)]
#[error("cannot listen on {address} ({cause}); {}", self.advice())]
pub struct BindError {
    pub address: SocketAddr,
    pub cause: io::Error,
}

impl BindError {
    fn advice(&self) -> &'static str {
        match self.cause.kind() {
            io::ErrorKind::AddrNotAvailable => "choose an address of this machine",
            _ => "choose another port",
        }
    }
}

/// Bound but not yet serving, so that a router can be built knowing its own URL.
pub struct Listener {
    socket: TcpListener,
    url: Endpoint,
    exposure: Exposure,
    pub(crate) work: Work,
}

/// What a server has in flight, and the signal to wind it up.
#[derive(Clone)]
pub(crate) struct Work {
    /// Takes no further request.
    draining: CancellationToken,
    /// Also cancels what is under way.
    pub stopping: CancellationToken,
    pub tasks: TaskTracker,
}

/// Dropping it also stops the server, without waiting.
pub struct ServerHandle {
    url: Endpoint,
    work: Work,
}

impl Listener {
    /// On loopback. Port 0 picks a free one.
    pub async fn bind(port: u16) -> Result<Self, BindError> {
        Self::bind_exposed(port, Exposure::default()).await
    }

    pub async fn bind_exposed(port: u16, exposure: Exposure) -> Result<Self, BindError> {
        let address = SocketAddr::new(exposure.host, port);
        let failed = |cause| BindError { address, cause };
        let socket = listen(address).map_err(failed)?;
        let url = Endpoint::listening_on(socket.local_addr().map_err(failed)?);
        let stopping = CancellationToken::new();
        let work = Work { draining: stopping.child_token(), stopping, tasks: TaskTracker::new() };
        Ok(Self { socket, url, exposure, work })
    }

    pub fn url(&self) -> &Endpoint {
        &self.url
    }

    /// Answers only to the names of its exposure, and to `public_url` if a tunnel or reverse proxy forwards one here.
    pub fn serve(self, router: Router, public_url: Option<&Endpoint>) -> ServerHandle {
        let Self { mut socket, url, exposure, work } = self;
        let exposure = Arc::new(exposure.known_as(public_url));
        let handle = ServerHandle { url, work: work.clone() };
        // Builds each route's service now, instead of once per request.
        let router = router.with_state(());
        let (connections, uploads) = (Room::new(most_connections()), Room::new(MOST_UPLOADS));
        handle.work.tasks.spawn(async move {
            let accepting = async {
                loop {
                    let (stream, _) = axum::serve::Listener::accept(&mut socket).await;
                    let caller = Caller { peer: Peer::new(), uploads: uploads.clone() };
                    let seated = Socket::new(stream, caller.peer.clone(), connections.enter(&caller.peer).await);
                    let signals = [&work.draining, &work.stopping].map(CancellationToken::child_token);
                    work.tasks.spawn(connection::serve(seated, caller, router.clone(), exposure.clone(), signals));
                }
            };
            work.draining.run_until_cancelled(accepting).await;
        });
        handle
    }
}

impl ServerHandle {
    pub fn url(&self) -> &Endpoint {
        &self.url
    }

    /// Frees the port. The future ends when the requests under way have been answered.
    pub fn drain(&self) -> impl Future<Output = ()> + use<> {
        self.work.draining.cancel();
        self.work.tasks.close();
        let tasks = self.work.tasks.clone();
        async move { tasks.wait().await }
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

fn listen(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    // On Windows this would let another program take the port.
    socket.set_reuseaddr(!cfg!(windows))?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}

/// Callers get a third of the files that the process may open. Their runs need another, and the database the rest.
fn most_connections() -> usize {
    #[cfg(unix)]
    if let Some(files) = rustix::process::getrlimit(rustix::process::Resource::Nofile).current {
        return (files / 3).clamp(1, MOST_CONNECTIONS as u64) as usize;
    }
    MOST_CONNECTIONS
}
