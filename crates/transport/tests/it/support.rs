use std::sync::Arc;

use async_trait::async_trait;
use parking_lot::Mutex;
use protocol::envelope::Envelope;
use protocol::{Did, SecretKey};
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpListener;
use tokio::sync::Notify;
use transport::{
    Agent, AgentClient, AgentServer, CallError, Endpoint, Events, Inbound, Refusal, ReportedUsage, ResumeBody, RunBody,
    RunReply, RunStep, ServerAuth, ServerHandle, Signer, StreamEvent,
};

pub const TOKEN: &str = "open-sesame";

pub fn signer(seed: u8) -> Signer {
    Signer::self_certifying(SecretKey::from_seed(&[seed; 32]))
}

pub fn caller() -> Signer {
    signer(1)
}

pub fn callee() -> Signer {
    signer(2)
}

pub fn token(delta: impl Into<String>) -> StreamEvent {
    StreamEvent::Token { delta: delta.into() }
}

pub fn streamed(message: &str) -> RunBody {
    RunBody { stream: true, ..RunBody::new(message) }
}

/// Echoes, unless the message names something else to do, and records what it was given.
#[derive(Clone, Default)]
pub struct Probe(pub Arc<Seen>);

#[derive(Default)]
pub struct Seen {
    pub runs: Mutex<Vec<(Envelope, Option<String>)>>,
    pub answers: Mutex<Vec<(Option<Did>, ResumeBody)>>,
    pub started: Notify,
    pub resumed: Notify,
    pub settled: Notify,
}

#[async_trait]
impl Agent for Probe {
    type Ticket = Option<String>;

    async fn admit(&self, inbound: Inbound<'_>) -> Result<Option<String>, Refusal> {
        match inbound.mandate_header {
            Some("bad") => Err(Refusal::new(403, "the mandate does not allow this")),
            header => Ok(header.map(|header| format!("{header} {} {}", inbound.target, inbound.body.len()))),
        }
    }

    async fn run(&self, ticket: Option<String>, envelope: Envelope, events: Events) -> Result<RunReply, String> {
        let message = envelope.message.clone();
        self.0.runs.lock().push((envelope, ticket));
        self.0.started.notify_one();
        events.send(token("heard ")).await;
        match message.as_str() {
            "fail" => return Err("out of seats".into()),
            "panic" => panic!("asked to"),
            "hang" => events.cancellation().cancelled().await,
            "flood" => {
                while !events.cancellation().is_cancelled() {
                    events.send(token("x".repeat(10_000))).await;
                }
            }
            "count" => {
                for number in 0..200 {
                    events.send(token(number.to_string())).await;
                }
            }
            "ask" => {
                events.send(StreamEvent::ApprovalRequired { id: "a1".into(), action: json!({"tool": "pay"}) }).await;
                self.0.resumed.notified().await;
            }
            other => events.send(token(other)).await,
        }
        tokio::task::yield_now().await;
        self.0.settled.notify_one();
        let usage = ReportedUsage { input_tokens: Some(3), output_tokens: None };
        Ok(RunReply { usage, ..RunReply::new(format!("heard {message}")) })
    }

    async fn resume(&self, caller: Option<&Did>, answer: ResumeBody) -> Result<(), Refusal> {
        self.0.answers.lock().push((caller.cloned(), answer));
        self.0.resumed.notify_one();
        Ok(())
    }
}

pub fn settings(auth: ServerAuth) -> AgentServer {
    AgentServer { auth, ..AgentServer::new("Probe", callee()) }
}

pub async fn serve(settings: AgentServer) -> (ServerHandle, Arc<Seen>) {
    let probe = Probe::default();
    (settings.serve(probe.clone()).await.unwrap(), probe.0)
}

pub fn signed_client(server: &ServerHandle) -> AgentClient {
    AgentClient::new(server.url().clone()).signed_by(caller())
}

pub async fn collect(client: &AgentClient, body: RunBody) -> Result<(Vec<StreamEvent>, RunReply), CallError> {
    let (mut stream, mut events) = (client.prepare(body).send().await?, Vec::new());
    loop {
        match stream.next().await? {
            RunStep::Event(event) => events.push(event),
            RunStep::Done(reply) => return Ok((events, reply)),
        }
    }
}

pub async fn post(url: &Endpoint, path: &str, headers: &[(String, String)], body: &str) -> (u16, Value) {
    let request = url.request(http::Method::POST, path).unwrap().body(body.to_owned());
    let response = headers.iter().fold(request, |request, (name, value)| request.header(name, value)).send().await;
    let response = response.unwrap();
    (response.status().as_u16(), response.json().await.unwrap_or_default())
}

/// Answers one request with exactly these bytes, and then closes its side.
pub async fn raw_server(response: Vec<u8>) -> Endpoint {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = listener.local_addr().unwrap().to_string().parse().unwrap();
    tokio::spawn(async move {
        let (mut socket, _) = listener.accept().await?;
        socket.read_u8().await?;
        socket.write_all(&response).await?;
        socket.shutdown().await?;
        tokio::io::copy(&mut socket, &mut tokio::io::sink()).await
    });
    url
}

/// The SDK's scripts block, so they run beside the runtime that serves them.
pub async fn ask_sdk(script: &'static str, input: Value) -> Value {
    tokio::task::spawn_blocking(move || testkit::ask_sdk(script, &input)).await.unwrap()
}
