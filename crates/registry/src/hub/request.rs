//! How the hub reads a request and refuses one.

use axum::Json;
use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::request::Parts;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use protocol::kel::KelError;
use protocol::sha256_hex;
use serde::de::DeserializeOwned;
use serde_json::json;
use subtle::ConstantTimeEq;
use transport::Refusal;
use transport::listener::read_body;

use super::Hub;

pub const MAX_BODY_BYTES: usize = 64 * 1024;

#[derive(Debug, thiserror::Error)]
pub enum HubError {
    #[error("{}", .0.message)]
    Refused(Refusal),
    #[error(transparent)]
    KeyLog(#[from] KelError),
    #[error("the hub has a longer key event log for this DID")]
    StaleLog,
    #[error("two different key event logs of this DID have been seen, so it is blocked")]
    ForkedLog,
    #[error("the hub's database is unavailable")]
    Database(#[from] sqlx::Error),
}

impl HubError {
    pub fn refused(status: u16, message: impl Into<String>) -> Self {
        Self::Refused(Refusal::new(status, message))
    }

    pub fn no_such_agent() -> Self {
        Self::refused(404, "no such agent")
    }
}

impl IntoResponse for HubError {
    fn into_response(self) -> Response {
        let (status, code) = match &self {
            Self::Refused(refusal) => return refusal.clone().into_response(),
            Self::StaleLog | Self::KeyLog(KelError::Stale(_)) => (StatusCode::CONFLICT, "stale"),
            Self::ForkedLog | Self::KeyLog(KelError::Duplicity(_)) => (StatusCode::CONFLICT, "duplicity"),
            Self::KeyLog(KelError::ControllerUnavailable(_)) => {
                (StatusCode::UNPROCESSABLE_ENTITY, "controller-unavailable")
            }
            Self::KeyLog(KelError::Revoked(_) | KelError::ControllerRevoked(_)) => (StatusCode::FORBIDDEN, "revoked"),
            Self::KeyLog(_) => (StatusCode::BAD_REQUEST, "invalid"),
            Self::Database(error) => {
                tracing::error!(%error, "the hub's database failed");
                (StatusCode::SERVICE_UNAVAILABLE, "unavailable")
            }
        };
        (status, Json(json!({"error": self.to_string(), "code": code}))).into_response()
    }
}

/// Proof that the request carried the API key.
pub struct Owner;

/// Who is reading. A wrong key gives the anonymous view, so it reveals nothing.
pub type Reader = Result<Owner, HubError>;

impl FromRequestParts<Hub> for Owner {
    type Rejection = HubError;

    async fn from_request_parts(request: &mut Parts, hub: &Hub) -> Result<Self, HubError> {
        let key =
            request.headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.strip_prefix("Bearer "));
        if key.is_some_and(|key| sha256_hex(key.trim()).as_bytes().ct_eq(hub.key_hash.borrow().as_bytes()).into()) {
            Ok(Self)
        } else {
            Err(HubError::refused(401, "the API key is missing or wrong"))
        }
    }
}

/// A JSON body of at most `LIMIT` bytes.
pub struct Posted<T, const LIMIT: usize = MAX_BODY_BYTES>(pub T);

impl<T: DeserializeOwned, const LIMIT: usize> FromRequest<Hub> for Posted<T, LIMIT> {
    type Rejection = HubError;

    async fn from_request(request: Request, _: &Hub) -> Result<Self, HubError> {
        let body = read_body(request.into_body(), LIMIT).await.map_err(HubError::Refused)?;
        let parsed = protocol::json::parse_strict(&body).and_then(serde_json::from_value);
        parsed.map(Self).map_err(|error| HubError::refused(400, format!("the body is malformed: {error}")))
    }
}
