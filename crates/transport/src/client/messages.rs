//! Sends signed protocol messages, and verifies everything that comes back.

use std::sync::Arc;

use futures::StreamExt;
use http::{Method, StatusCode, Version, header};
use parking_lot::Mutex;
use protocol::PublicKey;
use protocol::message::{Message, MessageDraft, MessageError, MessageType, UnverifiedMessage};
use protocol::nonce::NonceSet;
use protocol::request_signature::RequestParts;
use serde_json::Value;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::handshake::{client::generate_key, derive_accept_key};
use tokio_tungstenite::tungstenite::protocol::{Message as Frame, Role, WebSocketConfig};

use super::outgoing::Outgoing;
use super::{AgentClient, CallError, CallFailure, SentRequest};
use crate::identity::{keys_of, now};
use crate::net::{one_line, read_limited};
use crate::{KeyResolver, MAX_REPLY_BYTES, MAX_STREAM_BYTES, NetError, Signer, route};

type Socket = WebSocketStream<reqwest::Upgraded>;

/// Cheap to clone. It refuses a reply that it or a clone has seen before.
#[derive(Clone)]
pub struct MessageClient {
    client: AgentClient,
    signer: Arc<Signer>,
    keys: Arc<dyn KeyResolver>,
    seen: Arc<Mutex<NonceSet>>,
}

/// A signed message that has not been sent.
pub struct PreparedMessage {
    client: MessageClient,
    outgoing: Outgoing,
    message: Message,
}

/// The answers to one message: one reply, a stream of them, or none if the agent only accepted it.
pub struct MessageReplies {
    client: MessageClient,
    request: Message,
    keys: Vec<PublicKey>,
    source: Source,
    received_bytes: usize,
    text: String,
}

enum Source {
    Body(Vec<u8>),
    Socket(Box<Socket>),
    Ended,
}

impl MessageClient {
    /// `client` gives the address, any bearer token and the silence limit.
    pub fn new(client: AgentClient, signer: Signer, keys: Arc<dyn KeyResolver>) -> Self {
        Self { client, signer: Arc::new(signer), keys, seen: Arc::default() }
    }

    /// Our servers stream their answer to an `ArohaRequest` whose body has `"stream": true`.
    pub fn prepare(&self, draft: MessageDraft) -> PreparedMessage {
        let message = draft.sign(&self.signer.did, &self.signer.key, now());
        let outgoing = Outgoing::new(self.client.clone(), route::MESSAGES, message.json());
        PreparedMessage { client: self.clone(), outgoing, message }
    }

    /// Upgrades an ordinary request, so that the socket keeps the endpoint's rules.
    async fn connect(&self, correlation_id: &str, token: &str) -> Result<Socket, CallFailure> {
        let key = generate_key();
        let request = (self.client.endpoint.request(Method::GET, route::MESSAGE_STREAM)?)
            .query(&[("cid", correlation_id), ("tok", token)])
            .version(Version::HTTP_11)
            .header(header::CONNECTION, "upgrade")
            .header(header::UPGRADE, "websocket")
            .header(header::SEC_WEBSOCKET_VERSION, "13")
            .header(header::SEC_WEBSOCKET_KEY, &key);
        let response = self.client.unless_silent(request.send()).await??;
        let accept = response.headers().get(header::SEC_WEBSOCKET_ACCEPT);
        if accept.is_none_or(|accept| *accept != derive_accept_key(key.as_bytes())) {
            return Err(CallFailure::Unreadable(format!("the WebSocket upgrade got {}", response.status())));
        }
        let config = WebSocketConfig::default().max_message_size(Some(MAX_REPLY_BYTES));
        Ok(Socket::from_raw_socket(response.upgrade().await?, Role::Client, Some(config)).await)
    }
}

impl PreparedMessage {
    /// Adds the `Aroha-Mandate` header that `present` makes for these exact bytes.
    pub fn with_mandate<E>(mut self, present: impl FnOnce(RequestParts) -> Result<String, E>) -> Result<Self, E> {
        self.outgoing.present(present)?;
        Ok(self)
    }

    pub fn request(&self) -> SentRequest {
        self.outgoing.shown()
    }

    pub fn message(&self) -> &Message {
        &self.message
    }

    /// Nothing is sent unless the recipient's key is known, since no reply could be verified.
    pub async fn send(self) -> Result<MessageReplies, CallError> {
        let Self { client, outgoing, message } = self;
        let keys = keys_of(message.recipient(), &*client.keys).await;
        if keys.is_empty() {
            return Err(CallFailure::UnknownRecipient(message.recipient().clone()).into());
        }
        let response = outgoing.send().await?;
        let accepted = response.status() == StatusCode::ACCEPTED;
        let body = client.client.unless_silent(read_limited(response, MAX_REPLY_BYTES)).await??;
        let source = if !accepted {
            Source::Body(body)
        } else if let Some(token) = serde_json::from_slice::<Value>(&body).unwrap_or_default()["streamToken"].as_str() {
            // The message was accepted, so this must not read as a call that never ran.
            let unopened = |error| CallFailure::Failed(format!("its stream could not be opened: {error}"));
            Source::Socket(Box::new(client.connect(message.correlation_id(), token).await.map_err(unopened)?))
        } else {
            Source::Ended
        };
        Ok(MessageReplies { client, request: message, keys, source, received_bytes: 0, text: String::new() })
    }
}

impl MessageReplies {
    /// The next verified reply, which may be an `ArohaError`; `None` after the last. It is safe to cancel.
    pub async fn next(&mut self) -> Result<Option<Message>, CallError> {
        let reply = self.read().await;
        let stream_body = match &reply {
            Ok(Some(reply)) if reply.kind() == MessageType::ArohaStream => Some(reply.body()),
            _ => None,
        };
        match stream_body.filter(|body| body["final"] != true) {
            Some(body) if body["event"] == "token" => {
                self.text.push_str(body["data"]["delta"].as_str().unwrap_or_default())
            }
            Some(_) => {}
            None => self.source = Source::Ended,
        }
        reply.map_err(|cause| CallError { cause, partial_text: self.text.clone() })
    }

    async fn read(&mut self) -> Result<Option<Message>, CallFailure> {
        let (bytes, alone) = match &mut self.source {
            Source::Ended => return Ok(None),
            Source::Body(body) => (std::mem::take(body).into(), true),
            Source::Socket(socket) => loop {
                let frame = self.client.client.unless_silent(socket.next()).await?.ok_or(CallFailure::Cut)?;
                let frame = frame.map_err(|error| NetError::Broken(error.to_string()))?;
                self.received_bytes += frame.len();
                match frame {
                    _ if self.received_bytes > MAX_STREAM_BYTES => {
                        return Err(NetError::TooLarge(MAX_STREAM_BYTES).into());
                    }
                    Frame::Text(_) | Frame::Binary(_) => break (frame.into_data(), false),
                    Frame::Close(Some(close)) if !close.reason.is_empty() => {
                        return Err(CallFailure::Failed(one_line(&close.reason)));
                    }
                    Frame::Close(_) => return Err(CallFailure::Cut),
                    _ => {}
                }
            },
        };
        let now = now();
        let (reply, claim) = UnverifiedMessage::parse(&bytes)?.verify_reply(&self.keys, &self.request, now)?;
        if alone && reply.kind() == MessageType::ArohaStream {
            Err(MessageError::Unrelated("type").into())
        } else if !self.client.seen.lock().claim(&claim.key, claim.keep_until, now) {
            Err(MessageError::Replayed.into())
        } else {
            Ok(Some(reply))
        }
    }
}
