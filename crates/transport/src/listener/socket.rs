//! A caller's socket, which keeps its seat for as long as it is open and gives up on a caller who stops reading.

use std::io::{self, IoSlice};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;
use tokio::time::{Sleep, sleep};

use super::room::{Peer, Seat};

const WRITE_TIMEOUT: Duration = Duration::from_secs(30);

pub(super) struct Socket {
    stream: TcpStream,
    peer: Arc<Peer>,
    /// Runs while the caller's buffers are full.
    stall: Option<Pin<Box<Sleep>>>,
    _seat: Seat,
}

impl Socket {
    pub fn new(stream: TcpStream, peer: Arc<Peer>, seat: Seat) -> Self {
        // Without it each small event waits for the one before to be acknowledged. Failing costs only that delay.
        let _ = stream.set_nodelay(true);
        Self { stream, peer, stall: None, _seat: seat }
    }
}

impl AsyncRead for Socket {
    fn poll_read(mut self: Pin<&mut Self>, context: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_read(context, buffer)
    }
}

impl AsyncWrite for Socket {
    fn poll_write(self: Pin<&mut Self>, context: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(context, &[IoSlice::new(bytes)])
    }

    fn poll_write_vectored(self: Pin<&mut Self>, context: &mut Context, slices: &[IoSlice]) -> Poll<io::Result<usize>> {
        let Self { stream, peer, stall, .. } = self.get_mut();
        let written = Pin::new(stream).poll_write_vectored(context, slices);
        if written.is_pending() != stall.is_some() {
            peer.owes_reading(written.is_pending());
            *stall = written.is_pending().then(|| Box::pin(sleep(WRITE_TIMEOUT)));
        }
        match stall {
            Some(stall) => stall.as_mut().poll(context).map(|()| Err(io::ErrorKind::TimedOut.into())),
            None => written,
        }
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}
