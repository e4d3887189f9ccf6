//! The travel example's MCP servers. All that they say is made up, and they book, keep and send nothing.

mod calendar;
mod flights;
mod forecasts;
mod hotels;

use rmcp::{Json, ServerHandler, ServiceExt};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::io::DuplexStream;

use super::Builtin;

/// Runs the server until the returned end of its pipe is dropped.
pub(super) fn start(server: Builtin) -> DuplexStream {
    match server {
        Builtin::Travel => serve(flights::Travel),
        Builtin::Hotels => serve(hotels::Hotels),
        Builtin::Calendar => serve(calendar::Calendar),
        Builtin::Forecasts => serve(forecasts::Forecasts),
    }
}

fn serve(server: impl ServerHandler) -> DuplexStream {
    let (client_end, server_end) = tokio::io::duplex(64 << 10);
    tokio::spawn(async move {
        if let Ok(server) = server.serve(server_end).await {
            let _ = server.waiting().await;
        }
    });
    client_end
}

#[derive(Deserialize, JsonSchema)]
struct Cancellation {
    /// The reference that it was made with. Cancelling what was never made does no harm.
    reference: String,
}

#[derive(Serialize, JsonSchema)]
struct Cancelled {
    /// Its confirmation.
    cancelled: String,
}

impl Cancellation {
    fn confirm(self) -> Json<Cancelled> {
        Json(Cancelled { cancelled: confirmation(Some(&self.reference)) })
    }
}

/// It follows from the reference, if there is one, so that nothing has to be remembered.
fn confirmation(reference: Option<&str>) -> String {
    let seed = reference.map_or_else(|| protocol::random_bytes::<16>().to_vec(), |reference| reference.into());
    protocol::sha256_hex(seed)[..8].to_uppercase()
}
