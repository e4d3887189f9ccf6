use std::sync::Arc;

use futures::StreamExt;
use protocol::message::{Message, MessageDraft, MessageType};
use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::client::IntoClientRequest;
use tokio_tungstenite::tungstenite::{Error as SocketError, Message as Frame};
use transport::*;

use crate::support::*;

pub fn message_client(url: &Endpoint) -> MessageClient {
    MessageClient::new(AgentClient::new(url.clone()), caller(), Arc::new(SelfCertifyingOnly))
}

fn request(message: &str, stream: bool) -> MessageDraft {
    let body = json!({"capability": "chat", "params": {"message": message}, "stream": stream});
    MessageDraft { kind: MessageType::ArohaRequest, to: callee().did, correlation_id: "saga-1".into(), body }
}

pub async fn replies(prepared: PreparedMessage) -> Result<Vec<Message>, CallError> {
    let (mut replies, mut all) = (prepared.send().await?, Vec::new());
    while let Some(reply) = replies.next().await? {
        all.push(reply);
    }
    Ok(all)
}

async fn first_frame(url: &Endpoint, query: &str, header: Option<(&'static str, &str)>) -> Result<Frame, SocketError> {
    let mut request = format!("ws://{}/aroha/stream?{query}", url.authority()).into_client_request()?;
    if let Some((name, value)) = header {
        request.headers_mut().insert(name, value.parse().unwrap());
    }
    let socket = tokio::net::TcpStream::connect(url.authority()).await?;
    tokio_tungstenite::client_async(request, socket).await?.0.next().await.unwrap()
}

#[tokio::test]
async fn refusals_and_failures_come_back_as_signed_errors() {
    let (server, seen) = serve(settings(ServerAuth::Signature)).await;
    let client = message_client(server.url());
    let refused = client.prepare(request("hi", false)).with_mandate(|_| Ok::<_, ()>("bad".into())).unwrap();
    let without_mandate = refused.request().body;
    let shapeless = client.prepare(MessageDraft { body: json!({}), ..request("hi", false) });
    for (prepared, code) in [
        (refused, "Aroha_FORBIDDEN"),
        (shapeless, "Aroha_INVALID_PARAMS"),
        (client.prepare(request("fail", false)), "Aroha_INTERNAL_ERROR"),
    ] {
        let [reply] = &replies(prepared).await.unwrap()[..] else { panic!("one reply was expected") };
        assert_eq!((reply.kind(), &reply.body()["code"]), (MessageType::ArohaError, &json!(code)));
    }
    assert_eq!(post(server.url(), "/aroha/v1", &[], &without_mandate).await.1["code"], "Aroha_REPLAY_DETECTED");
    assert_eq!(seen.runs.lock().len(), 1);
}

#[tokio::test]
async fn a_message_that_fails_its_checks_is_refused_over_http() {
    let (server, seen) = serve(settings(ServerAuth::None)).await;
    let body = message_client(server.url()).prepare(request("hi", false)).request().body;
    for (body, status) in [
        ("[]".to_owned(), 400),
        (body.replace("\"hi\"", "\"ho\""), 401),
        (body.replace(caller().did.as_str(), "did:aroha:who"), 401),
    ] {
        assert_eq!(post(server.url(), "/aroha/v1", &[], &body).await.0, status);
    }
    let (bearer, _) = serve(settings(ServerAuth::Bearer(TOKEN.into()))).await;
    assert_eq!(post(bearer.url(), "/aroha/v1", &[], &body).await.0, 401);
    assert!(seen.runs.lock().is_empty());
    assert_eq!(post(server.url(), "/aroha/v1", &[], &body).await.0, 200);
}

#[tokio::test]
async fn a_stream_loses_no_event_and_ends_with_the_reply() {
    let (server, _) = serve(settings(ServerAuth::Signature)).await;
    let client = message_client(server.url());
    let frames = replies(client.prepare(request("count", true))).await.unwrap();
    let (last, tokens) = frames.split_last().unwrap();
    let deltas: Vec<_> = tokens[1..].iter().map(|frame| frame.body()["data"]["delta"].clone()).collect();
    assert_eq!(deltas, (0..200).map(|number| Value::from(number.to_string())).collect::<Vec<_>>());
    assert_eq!((&last.body()["final"], &last.body()["data"]["message"]), (&json!(true), &json!("heard count")));
    assert_eq!(replies(client.prepare(request("fail", true))).await.unwrap()[1].body()["event"], "error");
}

#[tokio::test]
async fn a_stream_token_works_once_and_only_for_its_own_caller() {
    let (server, seen) = serve(settings(ServerAuth::Signature)).await;
    let url = server.url();
    let (status, accepted) =
        post(url, "/aroha/v1", &[], &message_client(url).prepare(request("hi", true)).request().body).await;
    assert_eq!(status, 202);
    seen.settled.notified().await;
    let query = format!("cid=saga-1&tok={}", accepted["streamToken"].as_str().unwrap());
    let is_1008 = |frame| matches!(frame, Ok(Frame::Close(Some(close))) if u16::from(close.code) == 1008);

    for header in [("origin", "https://page.example"), ("host", "rebound.example")] {
        assert!(
            matches!(first_frame(url, &query, Some(header)).await, Err(SocketError::Http(reply)) if reply.status() == 403)
        );
    }
    assert!(is_1008(first_frame(url, "cid=saga-1&tok=guess", None).await));
    assert!(is_1008(first_frame(url, &query.replace("saga-1", "saga-2"), None).await));
    assert!(first_frame(url, &query, None).await.unwrap().to_text().unwrap().contains("heard "));
    assert!(is_1008(first_frame(url, &query, None).await));
}

#[tokio::test]
async fn closing_the_socket_cancels_the_run() {
    let (server, seen) = serve(settings(ServerAuth::Signature)).await;
    let mut replies = message_client(server.url()).prepare(request("hang", true)).send().await.unwrap();
    assert_eq!(replies.next().await.unwrap().unwrap().body()["event"], "token");
    drop(replies);
    seen.settled.notified().await;
}

#[tokio::test]
async fn a_forged_or_repeated_reply_counts_as_none() {
    let answering = async |key| {
        let draft = MessageDraft { kind: MessageType::ArohaResponse, to: caller().did, ..request("", false) };
        let reply = draft.sign(&callee().did, &key, std::time::SystemTime::now().into()).json().to_string();
        let router = axum::Router::new().fallback(async move || reply);
        listener::Listener::bind(0).await.unwrap().serve(router, None)
    };
    let forger = answering(signer(9).key).await;
    let error = replies(message_client(forger.url()).prepare(request("hi", false))).await.unwrap_err();
    assert!(error.to_string().contains("signature is invalid") && !error.never_ran(), "{error}");

    let repeater = answering(callee().key).await;
    let client = message_client(repeater.url());
    assert_eq!(replies(client.prepare(request("hi", false))).await.unwrap().len(), 1);
    assert!(replies(client.prepare(request("hi", false))).await.unwrap_err().to_string().contains("replay"));
    let unknown = MessageDraft { to: "did:aroha:who".parse().unwrap(), ..request("hi", false) };
    assert!(replies(client.prepare(unknown)).await.unwrap_err().never_ran());
}
