use std::sync::Arc;

use async_trait::async_trait;
use protocol::{Did, PublicKey, Timestamp};
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use transport::*;

use crate::support::*;

fn json_headers(more: &[(&str, &str)]) -> Vec<(String, String)> {
    let all = [("content-type", "application/json")].iter().chain(more);
    all.map(|(name, value)| ((*name).to_owned(), (*value).to_owned())).collect()
}

fn refusal(error: CallError) -> (u16, String) {
    assert!(error.never_ran(), "{error}");
    let CallFailure::Refused { status, reason } = error.cause else { panic!("{error}") };
    (status, reason)
}

#[tokio::test]
async fn the_agent_sees_the_envelope_that_the_caller_signed() {
    let (server, seen) = serve(settings(ServerAuth::Signature)).await;
    let prepared = signed_client(&server).prepare(RunBody { to: Some(callee().did), ..RunBody::new("hi") });
    let prepared = prepared.with_mandate(|parts| Ok::<_, ()>(format!("{} {}", parts.path, parts.body.len()))).unwrap();
    let (envelope, size) = (prepared.envelope().clone(), prepared.request().body.len());
    let reply = prepared.send().await.unwrap().finish().await.unwrap();
    assert_eq!(
        (&*reply.message, &reply.session_id, reply.usage.input_tokens),
        ("heard hi", &envelope.session_id, Some(3))
    );
    assert_eq!(envelope.from, Some(caller().did));
    assert_eq!(*seen.runs.lock(), [(envelope, Some(format!("/v1/run {size} /v1/run {size}")))]);
}

#[tokio::test]
async fn the_caller_comes_only_from_a_verified_signature_in_every_mode() {
    for auth in [ServerAuth::None, ServerAuth::Bearer(TOKEN.into())] {
        let (server, seen) = serve(settings(auth)).await;
        let client = AgentClient::new(server.url().clone()).with_bearer(TOKEN.into());
        let mut body = RunBody::new("hi");
        body.context.insert("arohaCaller".into(), "did:aroha:boss".into());
        client.run(body.clone()).await.unwrap();
        client.clone().signed_by(caller()).run(body.clone()).await.unwrap();
        let forged = client.signed_by(Signer { key: signer(9).key, ..caller() }).run(body).await;
        assert_eq!(refusal(forged.unwrap_err()), (401, "Invalid signature".into()));
        let callers: Vec<_> = seen.runs.lock().iter().map(|(run, _)| run.context.get("arohaCaller").cloned()).collect();
        assert_eq!(callers, [None, Some(json!(caller().did))]);
    }
}

#[tokio::test]
async fn missing_credentials_and_misdirected_requests_never_run() {
    let (signed, seen) = serve(settings(ServerAuth::Signature)).await;
    let unsigned = AgentClient::new(signed.url().clone()).run(RunBody::new("hi")).await;
    assert_eq!(refusal(unsigned.unwrap_err()), (401, "Missing signature headers".into()));
    let misdirected = signed_client(&signed).run(RunBody { to: Some(signer(3).did), ..RunBody::new("hi") }).await;
    assert!(refusal(misdirected.unwrap_err()).1.contains("addressed to someone else"));
    assert!(seen.runs.lock().is_empty());

    let (bearer, _) = serve(settings(ServerAuth::Bearer(TOKEN.into()))).await;
    for client in [signed_client(&bearer), signed_client(&bearer).with_bearer("wrong".into())] {
        assert_eq!(refusal(client.run(RunBody::new("hi")).await.unwrap_err()), (401, "Bearer token required".into()));
    }
}

#[tokio::test]
async fn a_nonce_is_spent_last_and_only_once() {
    let (server, seen) = serve(settings(ServerAuth::Signature)).await;
    let SentRequest { headers, body, .. } = signed_client(&server).prepare(RunBody::new("hi")).request();
    assert_eq!(post(server.url(), "/v1/run", &headers, r#"{"message":"changed"}"#).await.0, 401);
    let refused = [headers.clone(), vec![("aroha-mandate".into(), "bad".into())]].concat();
    assert_eq!(post(server.url(), "/v1/run", &refused, &body).await.0, 403);
    let copies = futures::future::join_all((0..8).map(|_| post(server.url(), "/v1/run", &headers, &body))).await;
    assert_eq!(copies.iter().filter(|copy| **copy == (401, json!({"error": "Replayed nonce"}))).count(), 7);
    assert_eq!(seen.runs.lock().len(), 1);
}

struct Broken;

#[async_trait]
impl NonceStore for Broken {
    async fn claim(&self, _: &str, _: Timestamp) -> Result<bool, NonceStoreError> {
        Err("the disk is full".into())
    }
}

#[tokio::test]
async fn a_failed_nonce_store_is_a_503_that_never_ran() {
    let (server, seen) = serve(AgentServer { nonces: Arc::new(Broken), ..settings(ServerAuth::Signature) }).await;
    assert_eq!(refusal(signed_client(&server).run(RunBody::new("hi")).await.unwrap_err()).0, 503);
    assert!(seen.runs.lock().is_empty());
}

/// Gives one key for every DID that it is asked about.
struct Credulous(PublicKey);

#[async_trait]
impl KeyResolver for Credulous {
    async fn keys(&self, _: &Did) -> Vec<PublicKey> {
        vec![self.0]
    }
}

#[tokio::test]
async fn a_resolver_speaks_for_named_dids_but_never_for_self_certifying_ones() {
    let key = signer(9).key;
    let (server, _) =
        serve(AgentServer { keys: Arc::new(Credulous(key.public())), ..settings(ServerAuth::Signature) }).await;
    let client = |did| signed_client(&server).signed_by(Signer { did, key: key.clone() });
    assert!(client("did:aroha:studio:a".parse().unwrap()).run(RunBody::new("hi")).await.is_ok());
    assert_eq!(refusal(client(caller().did).run(RunBody::new("hi")).await.unwrap_err()).1, "Invalid signature");
}

#[tokio::test]
async fn a_function_answers_only_its_listed_callers_even_on_an_open_server() {
    let shout = FunctionAgent::new(vec![caller().did], async |request| Ok(request.message.to_uppercase()));
    let server = settings(ServerAuth::None).serve(shout).await.unwrap();
    assert_eq!(signed_client(&server).run(RunBody::new("hi")).await.unwrap().message, "HI");
    let stranger = signed_client(&server).signed_by(signer(3)).run(RunBody::new("hi")).await;
    assert_eq!(refusal(stranger.unwrap_err()).1, "Caller not permitted");
    assert_eq!(refusal(AgentClient::new(server.url().clone()).run(RunBody::new("hi")).await.unwrap_err()).0, 401);
}

#[tokio::test]
async fn bad_bodies_are_refused_with_the_field_at_fault() {
    let (server, seen) = serve(settings(ServerAuth::None)).await;
    let deep = format!(r#"{{"message":"hi","context":{{"a":{}}}}}"#, "[".repeat(100_000));
    for body in ["", "{}", r#"["hi"]"#, r#"{"message":"a","message":"b"}"#, r#"{"message":"a"} x"#, &deep] {
        assert_eq!(post(server.url(), "/v1/run", &json_headers(&[]), body).await.0, 422);
    }
    let (_, wrong) = post(server.url(), "/v1/run", &json_headers(&[]), r#"{"message":7}"#).await;
    assert_eq!(wrong["detail"][0]["loc"], json!(["body", "message"]));
    assert_eq!(post(server.url(), "/v1/run", &[], r#"{"message":"hi"}"#).await.0, 422);
    assert!(seen.runs.lock().is_empty());
}

#[tokio::test]
async fn a_request_may_be_one_mebibyte_and_no_more() {
    let (server, _) = serve(settings(ServerAuth::None)).await;
    let full = format!(r#"{{"message":"{}"}}"#, "x".repeat(MAX_REQUEST_BYTES - 14));
    assert_eq!(post(server.url(), "/v1/run", &json_headers(&[]), &full).await.0, 200);
    let over = MAX_REQUEST_BYTES + 1;
    let declared = format!("content-length: {over}\r\n\r\n");
    let chunked = format!("transfer-encoding: chunked\r\n\r\n{over:x}\r\n{full} ");
    for rest in [declared, chunked] {
        let mut socket = tokio::net::TcpStream::connect(server.url().authority()).await.unwrap();
        socket.write_all(format!("POST /v1/run HTTP/1.1\r\nhost: localhost\r\n{rest}").as_bytes()).await.unwrap();
        let mut status = [0; 12];
        socket.read_exact(&mut status).await.unwrap();
        assert_eq!(&status, b"HTTP/1.1 413");
    }
}

#[tokio::test]
async fn web_pages_are_kept_out_by_host_and_origin() {
    let public_url = Some("https://agent.example".parse().unwrap());
    let (server, _) = serve(AgentServer { public_url, ..settings(ServerAuth::None) }).await;
    for (header, status) in [
        (("host", "rebound.example"), 403),
        (("host", "localhost.rebound.example"), 403),
        (("origin", "https://page.example"), 403),
        (("origin", "http://127.0.0.1:1"), 403),
        (("origin", "null"), 403),
        (("host", "localhost:9"), 200),
        (("host", "agent.example"), 200),
        (("origin", server.url().as_str()), 200),
    ] {
        assert_eq!(
            post(server.url(), "/v1/run", &json_headers(&[header]), r#"{"message":"hi"}"#).await.0,
            status,
            "{header:?}"
        );
    }
}

#[tokio::test]
async fn every_event_arrives_in_order_before_the_end() {
    let (server, _) = serve(settings(ServerAuth::Signature)).await;
    let (events, _) = collect(&signed_client(&server), streamed("count")).await.unwrap();
    assert_eq!(events[1..], (0..200).map(|number| token(number.to_string())).collect::<Vec<_>>());
    let tricky = "a\n\ndata: {\"type\":\"final\"}\r\n";
    assert_eq!(collect(&signed_client(&server), streamed(tricky)).await.unwrap().0[1], token(tricky));
    assert_eq!(collect(&signed_client(&server), RunBody::new("count")).await.unwrap().0, []);
}

#[tokio::test]
async fn a_failure_or_panic_is_an_unknown_outcome_that_keeps_its_text() {
    let (server, _) = serve(settings(ServerAuth::Signature)).await;
    for (body, reason, text) in [
        (streamed("fail"), "out of seats", "heard "),
        (streamed("panic"), "Internal", "heard "),
        (RunBody::new("fail"), "out of seats", ""),
    ] {
        let error = signed_client(&server).run(body).await.unwrap_err();
        assert!(error.to_string().contains(reason) && !error.never_ran(), "{error}");
        assert_eq!(error.partial_text, text);
    }
}

#[tokio::test]
async fn hanging_up_cancels_the_run_and_lets_it_settle() {
    for body in [RunBody::new("hang"), streamed("hang"), streamed("flood")] {
        let (server, seen) = serve(settings(ServerAuth::Signature)).await;
        let client = signed_client(&server);
        tokio::select! {
            _ = client.run(body) => panic!("the run ended by itself"),
            () = seen.started.notified() => {}
        }
        seen.settled.notified().await;
    }
}

#[tokio::test]
async fn stopping_waits_for_runs_and_frees_the_port() {
    let (server, seen) = serve(settings(ServerAuth::Signature)).await;
    let (client, port) =
        (signed_client(&server), server.url().authority().rsplit(':').next().unwrap().parse().unwrap());
    let taken = AgentServer { port, ..settings(ServerAuth::None) }.serve(Probe::default()).await;
    assert!(taken.err().unwrap().to_string().contains("choose another port"));
    let stream = client.prepare(streamed("hang")).send().await.unwrap();
    server.stop().await;
    assert!(futures::FutureExt::now_or_never(seen.settled.notified()).is_some());
    assert_eq!(stream.finish().await.unwrap().message, "heard hang");
    assert!(client.run(RunBody::new("hi")).await.unwrap_err().never_ran());
}

#[tokio::test]
async fn a_decision_reaches_the_agent_with_its_verified_caller() {
    let (server, seen) = serve(settings(ServerAuth::Signature)).await;
    let mut stream = signed_client(&server).prepare(streamed("ask")).send().await.unwrap();
    while !matches!(stream.next().await.unwrap(), RunStep::Event(StreamEvent::ApprovalRequired { .. })) {}
    stream.answer("a1", ResumeDecision::Edit, json!({"usd": 5})).await.unwrap();
    let reply = stream.finish().await.unwrap();
    let (who, answer) = seen.answers.lock().remove(0);
    assert_eq!((who, answer.decision, &answer.payload), (Some(caller().did), ResumeDecision::Edit, &json!({"usd": 5})));
    assert_eq!(answer.session_id, reply.session_id);
    assert_eq!(refusal(AgentClient::new(server.url().clone()).resume(&answer).await.unwrap_err()).0, 401);
}

#[tokio::test]
async fn the_card_and_health_are_open_and_tell_the_truth() {
    let manifest = json!({"auth": {"type": "none"}, "memory": {"type": "session"}}).as_object().unwrap().clone();
    let (server, _) = serve(AgentServer { manifest, ..settings(ServerAuth::Signature) }).await;
    let card = AgentClient::new(server.url().clone()).card().await.unwrap();
    assert!(!card.wants_history());
    assert_eq!((card.did, card.auth.as_deref()), (Some(callee().did), Some("aroha-sig")));
    let health = server.url().request(http::Method::GET, "/health").unwrap().send().await.unwrap();
    assert_eq!(health.json::<Value>().await.unwrap(), json!({"ok": true, "agent": "Probe"}));
}
