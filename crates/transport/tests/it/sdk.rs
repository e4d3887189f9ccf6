//! Both directions against the official Python SDK.

use protocol::envelope::HistoryTurn;
use protocol::message::{MessageDraft, MessageType};
use serde_json::{Value, json};
use testkit::{Server, sdk_command};
use transport::*;

use crate::messages::{message_client, replies};
use crate::support::*;

fn sdk_agent(arguments: &[&str]) -> (Server, AgentClient) {
    let server = Server::start(sdk_command("serve_agent.py").args(arguments));
    let client = AgentClient::new(server.url().parse().unwrap());
    (server, client)
}

#[tokio::test]
async fn we_call_its_agents_in_every_mode() {
    for auth in ["none", "bearer", "aroha-sig"] {
        let (_server, open) = sdk_agent(&["--auth", auth, "--token", TOKEN]);
        assert_eq!(open.card().await.unwrap().auth.as_deref(), Some(auth));
        let client = match auth {
            "bearer" => open.clone().with_bearer(TOKEN.into()),
            "aroha-sig" => open.clone().signed_by(caller()),
            _ => open.clone(),
        };
        let answer = "SDK heard: kia ora 😀";
        for (body, expected) in [(RunBody::new("kia ora 😀"), vec![]), (streamed("kia ora 😀"), vec![token(answer)])]
        {
            let (events, reply) = collect(&client, RunBody { to: Some(callee().did), ..body }).await.unwrap();
            assert_eq!((events, &*reply.message, reply.usage), (expected, answer, ReportedUsage::default()));
        }
        let history = vec![HistoryTurn { role: "user".into(), content: "before".into() }];
        let seen = client.run(RunBody { history: history.clone(), ..RunBody::new("inspect") }).await.unwrap().message;
        let context = if auth == "aroha-sig" { json!({"arohaCaller": caller().did}) } else { json!({}) };
        assert_eq!(serde_json::from_str::<Value>(&seen).unwrap(), json!({"history": history, "context": context}));
        assert!(!client.run(RunBody::new("fail")).await.unwrap_err().never_ran());
        assert_eq!(open.run(RunBody::new("hi")).await.is_err_and(|error| error.never_ran()), auth != "none");
    }
}

#[tokio::test]
async fn its_generators_stream_unasked_and_fail_midway() {
    let (_server, client) = sdk_agent(&["--auth", "none", "--stream", "--memory", "session"]);
    assert!(!client.card().await.unwrap().wants_history());
    let (events, reply) = collect(&client, RunBody::new("hi")).await.unwrap();
    assert_eq!((events, &*reply.message), (vec![token("SDK"), token(" heard:"), token(" hi")], "SDK heard: hi"));
    assert_eq!(client.run(RunBody::new("fail")).await.unwrap_err().partial_text, "About to ");
}

#[tokio::test]
async fn only_an_approval_lets_its_agent_act() {
    let (_server, client) = sdk_agent(&["--approval"]);
    let client = client.signed_by(caller());
    let actions = async || client.run(RunBody::new("actions")).await.unwrap().message;
    assert!(matches!(client.run(RunBody::new("pay")).await.unwrap_err().cause, CallFailure::Rejected));

    let mut stream = client.prepare(streamed("pay")).send().await.unwrap();
    let RunStep::Event(StreamEvent::ApprovalRequired { id, action }) = stream.next().await.unwrap() else { panic!() };
    assert_eq!(action["args"]["text"], "pay");
    let edited = stream.answer(&id, ResumeDecision::Edit, json!({})).await.unwrap_err();
    assert!(matches!(edited.cause, CallFailure::DecisionIgnored));
    assert!(!stream.answer("other", ResumeDecision::Approve, Value::Null).await.unwrap_err().never_ran());
    assert_eq!(actions().await, "0");
    stream.answer(&id, ResumeDecision::Approve, Value::Null).await.unwrap();
    assert_eq!(stream.finish().await.unwrap().message, "SDK heard: pay");
    assert_eq!(actions().await, "1");
}

#[tokio::test]
async fn it_calls_our_agents_in_every_mode() {
    let (open, _) = serve(settings(ServerAuth::None)).await;
    let (bearer, _) = serve(settings(ServerAuth::Bearer(TOKEN.into()))).await;
    let (signed, _) = serve(settings(ServerAuth::Signature)).await;
    let targets = json!([
        {"url": open.url()},
        {"url": bearer.url(), "bearer": TOKEN},
        {"url": signed.url(), "did": caller().did, "seed": "01".repeat(32)},
    ]);
    let results = ask_sdk("post_runs.py", targets).await;
    for (index, repeated) in [200, 200, 401].into_iter().enumerate() {
        let (plain, stream) = (&results[index][0], &results[index][1]);
        assert_eq!(plain["events"][0]["message"], "heard kia ora 😀");
        assert_eq!(stream["events"][1], json!({"type": "token", "delta": "kia ora 😀"}));
        assert_eq!(
            (&stream["events"][2]["type"], &stream["events"][2]["usage"]),
            (&json!("final"), &json!({"inputTokens": 3}))
        );
        assert_eq!([&plain["repeated"], &stream["repeated"]], [repeated; 2]);
    }
}

/// Keys and numbers on which the canonical forms differ.
fn awkward_params() -> Value {
    json!({"message": "ā😀", "10": 10.0, "9": 1e21, "!": null, "\u{fb33}": [1e-7], "😀": {"b": 1, "2": 0.5}})
}

#[tokio::test]
async fn we_exchange_messages_with_its_server() {
    let server = Server::start(&mut sdk_command("serve_messages.py"));
    let url: Endpoint = server.url().parse().unwrap();
    let to = AgentClient::new(url.clone()).card().await.unwrap().did.unwrap();
    let prepare = |capability| {
        let body = json!({"capability": capability, "params": awkward_params()});
        let draft = MessageDraft { kind: MessageType::ArohaRequest, to: to.clone(), correlation_id: "c".into(), body };
        message_client(&url).prepare(draft)
    };
    let echo = prepare("echo");
    let SentRequest { headers, body, .. } = echo.request();
    assert_eq!(replies(echo).await.unwrap()[0].body()["result"], awkward_params());
    assert_eq!(post(&url, "/aroha/v1", &headers, &body).await, (401, json!({"error": "Nonce replay detected"})));
    assert!(replies(prepare("later")).await.unwrap().is_empty());
}

#[tokio::test]
async fn its_client_exchanges_messages_with_our_server() {
    let (server, seen) = serve(settings(ServerAuth::Signature)).await;
    let body = json!({"capability": "chat", "params": awkward_params()});
    let messages = json!([{"type": "ArohaRequest", "body": body}, {"type": "ArohaReserve", "body": body}]);
    let asked = json!({"url": server.url(), "did": caller().did, "seed": "01".repeat(32), "messages": messages});
    let results = ask_sdk("send_messages.py", asked).await;
    for (index, kind) in ["ArohaResponse", "ArohaError"].into_iter().enumerate() {
        assert_eq!(results[index]["reply"]["type"], kind);
        assert_eq!(results[index]["problems"], json!([null, "Nonce replay detected"]));
        assert_eq!(results[index]["repeated"], 401);
    }
    assert_eq!(results[0]["reply"]["body"]["result"]["message"], "heard ā😀");
    assert_eq!(seen.runs.lock().len(), 1);
}
