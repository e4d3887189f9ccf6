use std::time::Duration;

use serde_json::json;
use transport::*;

use crate::support::*;

const STREAM: &str = concat!(
    ": keep-alive\n\n",
    "data: {\"type\":\"token\",\"delta\":\"kia ora 😀\"}\r\n\r\n",
    "data: {\"type\":\"unheard-of\"}\n\n",
    "data:{\"type\":\"tool_call\",\"id\":\"1\",\ndata: \"name\":\"fly\",\"args\":{\"to\":\"Tāmaki\"}}\n\n",
    "data: {\"type\":\"final\",\"message\":\"kia ora 😀!\",\"sessionId\":\"s\",\"usage\":{\"outputTokens\":4}}\n\n",
);

/// Each piece is an HTTP chunk, which the client receives on its own.
async fn sse(pieces: impl IntoIterator<Item = &[u8]>, ending: &str) -> AgentClient {
    let mut response =
        b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream; charset=utf-8\r\nconnection: close\r\ntransfer-encoding: chunked\r\n\r\n".to_vec();
    for piece in pieces.into_iter().filter(|piece| !piece.is_empty()) {
        response.extend([format!("{:x}\r\n", piece.len()).as_bytes(), piece, b"\r\n"].concat());
    }
    response.extend(ending.bytes());
    AgentClient::new(raw_server(response).await)
}

const LAST_CHUNK: &str = "0\r\n\r\n";

async fn failure(status: &str, body: &str) -> CallError {
    let response = format!("HTTP/1.1 {status}\r\nconnection: close\r\n\r\n{body}");
    let client = AgentClient::new(raw_server(response.into()).await).with_bearer(TOKEN.into());
    client.run(RunBody::new("hi")).await.unwrap_err()
}

#[tokio::test]
async fn a_stream_split_at_any_byte_is_read_exactly() {
    let bytes = STREAM.as_bytes();
    let splits = (0..bytes.len()).map(|at| vec![&bytes[..at], &bytes[at..]]);
    for pieces in splits.chain([bytes.chunks(1).collect()]) {
        let (events, reply) = collect(&sse(pieces, LAST_CHUNK).await, RunBody::new("hi")).await.unwrap();
        let call = StreamEvent::ToolCall { id: "1".into(), name: "fly".into(), args: json!({"to": "Tāmaki"}) };
        assert_eq!(events, [token("kia ora 😀"), call]);
        assert_eq!((&*reply.message, &*reply.session_id, reply.usage.output_tokens), ("kia ora 😀!", "s", Some(4)));
    }
}

#[tokio::test]
async fn a_stream_cut_at_any_byte_fails_and_keeps_its_text() {
    let token_end = STREAM.find("\r\n\r").unwrap() + 3;
    for at in 0..STREAM.len() {
        for ending in [LAST_CHUNK, ""] {
            let error = sse([&STREAM.as_bytes()[..at]], ending).await.run(RunBody::new("hi")).await.unwrap_err();
            assert!(!error.never_ran());
            assert_eq!(error.partial_text, if at < token_end { "" } else { "kia ora 😀" }, "cut at {at}");
        }
    }
}

#[tokio::test]
async fn a_malformed_event_fails_the_stream_rather_than_losing_text() {
    for event in ["{\"type\":\"token\",\"delta\":7}", "{\"type\":\"tok", "{\"type\":\"final\"}"] {
        let stream = format!("data: {event}\n\n{STREAM}");
        let error = sse([stream.as_bytes()], LAST_CHUNK).await.run(RunBody::new("hi")).await.unwrap_err();
        assert!(matches!(error.cause, CallFailure::Unreadable(_)), "{error}");
    }
}

#[tokio::test]
async fn errors_name_their_cause_and_whether_the_agent_may_have_run() {
    let detail = r#"{"detail":[{"loc":["body","history",0],"msg":"not a string"}]}"#;
    for (status, body, says, never_ran) in [
        ("401 X", r#"{"error":"Unknown caller key"}"#, "(401): Unknown caller key", true),
        ("401 X", "bad token open-sesame\x1b[2J", "bad token ******** [2J", true),
        ("422 X", detail, "body.history.0: not a string", true),
        ("404 X", "<html>", "not an Aroha agent", true),
        ("401 X", r#"{"error":"Replayed nonce"}"#, "may have run", false),
        ("500 X", r#"{"error":"Internal error"}"#, "Internal error", false),
        ("503 X", "<html>", "Service Unavailable", false),
        ("303 X", "", "303", false),
        ("200 OK", "<html>", "not JSON", false),
        ("200 OK", "[]", "no `message`", false),
    ] {
        let error = failure(status, body).await;
        assert!(error.to_string().contains(says), "{error}");
        assert_eq!(error.never_ran(), never_ran, "{error}");
    }
    let dropped = AgentClient::new(raw_server(Vec::new()).await).run(RunBody::new("hi")).await.unwrap_err();
    assert!(!dropped.never_ran(), "{dropped}");
}

#[tokio::test]
async fn what_cannot_be_sent_never_ran() {
    let unlistening = tokio::net::TcpSocket::new_v4().unwrap();
    unlistening.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let client = AgentClient::new(unlistening.local_addr().unwrap().to_string().parse().unwrap());
    for (client, message, says) in [
        (client.clone(), "hi".to_owned(), "cannot connect to 127.0.0.1"),
        (client.clone(), "x".repeat(MAX_REQUEST_BYTES), "1024 KiB at most"),
        (client.with_bearer("a\r\nx-more: 1".into()), "hi".to_owned(), "authorization header"),
    ] {
        let error = client.run(RunBody::new(message)).await.unwrap_err();
        assert!(error.to_string().contains(says) && error.never_ran(), "{error}");
    }
}

#[tokio::test]
async fn a_redirect_is_never_followed() {
    let (elsewhere, seen) = serve(settings(ServerAuth::None)).await;
    let error = failure(&format!("307 X\r\nlocation: {}/v1/run", elsewhere.url()), "").await;
    assert!(matches!(error.cause, CallFailure::Redirected(_)) && seen.runs.lock().is_empty());
}

#[tokio::test]
async fn oversized_endless_and_silent_replies_stop_at_a_limit() {
    let huge = "x".repeat(MAX_REPLY_BYTES + 1);
    assert!(matches!(failure("200 OK", &huge).await.cause, CallFailure::Net(NetError::TooLarge(MAX_REPLY_BYTES))));
    let one_event = sse([b"data: ", huge.as_bytes(), b"\n\n"], "").await.run(RunBody::new("hi")).await.unwrap_err();
    assert!(matches!(one_event.cause, CallFailure::Net(NetError::TooLarge(MAX_REPLY_BYTES))));
    let comment = format!(":{}\n", &huge[..1 << 20]);
    let endless = sse([comment.as_bytes(); 65], "").await.run(RunBody::new("hi")).await.unwrap_err();
    assert!(matches!(endless.cause, CallFailure::Net(NetError::TooLarge(MAX_STREAM_BYTES))));

    let (server, _) = serve(settings(ServerAuth::None)).await;
    for body in [RunBody::new("hang"), streamed("hang")] {
        let silent = signed_client(&server).with_silence_limit(Duration::from_millis(50)).run(body).await.unwrap_err();
        assert!(matches!(silent.cause, CallFailure::Silent(_)) && !silent.never_ran());
    }
}

#[tokio::test]
async fn a_site_that_is_no_agent_is_called_that() {
    let site = AgentClient::new(raw_server(b"HTTP/1.1 200 OK\r\n\r\n{\"name\":\"shop\"}".into()).await);
    assert!(site.card().await.unwrap_err().to_string().contains("not an Aroha agent"));
}

#[cfg(unix)]
#[tokio::test]
async fn the_curl_command_sends_the_same_bytes_and_holds_no_secret() {
    let (server, seen) = serve(settings(ServerAuth::Bearer(TOKEN.into()))).await;
    let message = "it's $(echo no) `echo no` \"$HOME\" !! \\ \n\0 😀";
    let shown = signed_client(&server).with_bearer(TOKEN.into()).prepare(RunBody::new(message)).request();
    assert!(!format!("{shown:?}{}", shown.curl()).contains(TOKEN));
    let mut shell = tokio::process::Command::new("sh");
    shell.args(["-c", &shown.curl()]).env("AROHA_BEARER_TOKEN", TOKEN).env("no_proxy", "*").output().await.unwrap();
    let (envelope, _) = seen.runs.lock().remove(0);
    assert_eq!((&*envelope.message, envelope.from), (message, Some(caller().did)));
}
