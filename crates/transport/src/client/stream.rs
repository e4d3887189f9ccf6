//! Reads a run's reply, whether it comes as JSON or as a stream of events.

use std::num::NonZeroUsize;

use bytes::Bytes;
use http::header::CONTENT_TYPE;
use protocol::Did;
use protocol::envelope::Envelope;
use reqwest::Response;
use serde_json::Value;
use sse_core::{SseDecoder, SseEvent};

use super::{AgentClient, CallError, CallFailure};
use crate::net::one_line;
use crate::{MAX_REPLY_BYTES, MAX_STREAM_BYTES, NetError, ResumeBody, ResumeDecision, RunReply, StreamEvent, header};

const MAX_EVENT_BYTES: NonZeroUsize = NonZeroUsize::new(MAX_REPLY_BYTES).expect("the limit is not zero");

#[derive(Clone, Debug, PartialEq)]
pub enum RunStep {
    Event(StreamEvent),
    /// Its `message` is the whole answer, and may hold text that never came as a token.
    Done(RunReply),
}

pub struct RunStream {
    client: AgentClient,
    to: Option<Did>,
    session_id: String,
    heeds_decisions: bool,
    /// `None` once we have hung up.
    response: Option<Response>,
    rejected: bool,
    format: Format,
    received_bytes: usize,
    text: String,
}

enum Format {
    Json(Vec<u8>),
    Events { decoder: SseDecoder, unread: Bytes },
}

impl RunStream {
    pub(super) fn new(client: AgentClient, request: Envelope, response: Response) -> Self {
        // What was asked for says nothing: the SDK streams whenever its handler is a generator.
        let media_type = response.headers().get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
        let format = if media_type.is_some_and(|value| value.to_ascii_lowercase().starts_with("text/event-stream")) {
            Format::Events { decoder: SseDecoder::with_limit(MAX_EVENT_BYTES), unread: Bytes::new() }
        } else {
            Format::Json(Vec::new())
        };
        Self {
            client,
            to: request.to,
            session_id: request.session_id,
            heeds_decisions: response.headers().contains_key(header::HEEDS_DECISIONS),
            response: Some(response),
            rejected: false,
            format,
            received_bytes: 0,
            text: String::new(),
        }
    }

    /// Call it until it gives `Done` or an error. It is safe to cancel, so it can sit in a `select!`.
    pub async fn next(&mut self) -> Result<RunStep, CallError> {
        let step = self.read_step().await;
        match &step {
            Ok(RunStep::Event(StreamEvent::Token { delta })) => self.text.push_str(delta),
            Ok(RunStep::Event(_)) => {}
            // A JSON reply has been read to its end by now, so its connection goes back to the pool.
            Ok(RunStep::Done(_)) | Err(_) => self.response = None,
        }
        step.map_err(|cause| CallError { cause, partial_text: self.text.clone() })
    }

    /// Reads to the end. Nobody is there to approve anything, so a request for approval is rejected.
    pub async fn finish(mut self) -> Result<RunReply, CallError> {
        loop {
            match self.next().await? {
                RunStep::Done(reply) => return Ok(reply),
                RunStep::Event(StreamEvent::ApprovalRequired { id, .. }) => {
                    self.answer(&id, ResumeDecision::Reject, Value::Null).await?;
                }
                RunStep::Event(_) => {}
            }
        }
    }

    /// The tokens so far.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Whether the agent is known to tell decisions apart. If not, only approving and rejecting are possible.
    pub fn heeds_decisions(&self) -> bool {
        self.heeds_decisions
    }

    /// Answers an `approval_required` event. An agent that would take a rejection as an approval is hung up on
    /// instead, and `next` then fails with `Rejected`. After an error the run is still waiting.
    pub async fn answer(
        &mut self,
        approval_id: &str,
        decision: ResumeDecision,
        payload: Value,
    ) -> Result<(), CallError> {
        let with_text = |cause| CallError { cause, partial_text: self.text.clone() };
        if self.heeds_decisions || decision == ResumeDecision::Approve {
            let (session_id, approval_id) = (self.session_id.clone(), approval_id.to_owned());
            let answer = ResumeBody { session_id, approval_id, decision, payload, to: self.to.clone() };
            // The run has started, so this must not read as a call that never ran.
            let undelivered = |error| with_text(CallFailure::Failed(format!("the decision was not taken: {error}")));
            self.client.resume(&answer).await.map_err(undelivered)
        } else if decision == ResumeDecision::Reject {
            (self.response, self.rejected) = (None, true);
            Ok(())
        } else {
            Err(with_text(CallFailure::DecisionIgnored))
        }
    }

    async fn read_step(&mut self) -> Result<RunStep, CallFailure> {
        let Some(response) = &mut self.response else {
            return Err(if self.rejected { CallFailure::Rejected } else { CallFailure::Cut });
        };
        loop {
            if let Format::Events { decoder, unread } = &mut self.format {
                while let Some(event) = decoder.next(unread) {
                    if let SseEvent::Message(event) = event.map_err(|_| NetError::TooLarge(MAX_REPLY_BYTES))?
                        && let Some(step) = read_event(&event.data, &self.session_id)?
                    {
                        return Ok(step);
                    }
                }
            }
            let chunk = self.client.unless_silent(response.chunk()).await??;
            self.received_bytes += chunk.as_ref().map_or(0, Bytes::len);
            let limit = if matches!(self.format, Format::Json(_)) { MAX_REPLY_BYTES } else { MAX_STREAM_BYTES };
            if self.received_bytes > limit {
                return Err(NetError::TooLarge(limit).into());
            }
            match (&mut self.format, chunk) {
                (Format::Json(body), Some(chunk)) => body.extend_from_slice(&chunk),
                (Format::Json(body), None) => return read_reply(parse(body)?, &self.session_id),
                (Format::Events { unread, .. }, Some(chunk)) => *unread = chunk,
                (Format::Events { .. }, None) => return Err(CallFailure::Cut),
            }
        }
    }
}

/// `None` for an empty event, and for a type that we do not know.
fn read_event(data: &str, session_id: &str) -> Result<Option<RunStep>, CallFailure> {
    if data.trim().is_empty() {
        return Ok(None);
    }
    let json = parse(data.as_bytes())?;
    match json["type"].as_str() {
        Some("final") => read_reply(json, session_id).map(Some),
        Some("error") => Err(CallFailure::Failed(one_line(json["message"].as_str().unwrap_or("it gave no reason")))),
        Some(kind) if StreamEvent::TYPES.contains(&kind) => serde_json::from_value(json)
            .map(|event| Some(RunStep::Event(event)))
            .map_err(|error| CallFailure::Unreadable(one_line(&format!("an event is malformed ({error})")))),
        _ => Ok(None),
    }
}

fn read_reply(json: Value, session_id: &str) -> Result<RunStep, CallFailure> {
    let reply = RunReply::read(json, session_id).map(RunStep::Done);
    reply.ok_or_else(|| CallFailure::Unreadable("it has no `message` text".to_owned()))
}

fn parse(bytes: &[u8]) -> Result<Value, CallFailure> {
    serde_json::from_slice(bytes).map_err(|error| CallFailure::Unreadable(format!("it is not JSON ({error})")))
}
