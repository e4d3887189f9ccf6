use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::IntoResponse;
use parking_lot::Mutex;

use super::*;

/// A handshake-era server that knows one session at a time.
#[derive(Default)]
struct Sessions {
    current: Option<String>,
    handshakes: usize,
    calls: Vec<String>,
}

async fn handshake_era_server(forgotten: StatusCode) -> (String, Arc<Mutex<Sessions>>) {
    let sessions = Arc::<Mutex<Sessions>>::default();
    let shared = sessions.clone();
    let answer = move |uri: Uri, headers: HeaderMap, axum::Json(request): axum::Json<Value>| async move {
        let mut sessions = shared.lock();
        let reply = |result| axum::Json(json!({"jsonrpc": "2.0", "id": request["id"], "result": result}));
        if request["method"] == "initialize" {
            sessions.handshakes += 1;
            let id = format!("session-{}", sessions.handshakes);
            sessions.current = Some(id.clone());
            let info = json!({"name": "old", "version": "1"});
            let result = json!({"protocolVersion": "2025-03-26", "capabilities": {"tools": {}}, "serverInfo": info});
            return ([("mcp-session-id", id)], reply(result)).into_response();
        }
        match (headers.get("mcp-session-id"), request["params"]["name"].as_str()) {
            (None, _) => StatusCode::BAD_REQUEST.into_response(),
            (Some(id), _) if sessions.current.as_deref() != id.to_str().ok() => forgotten.into_response(),
            (_, None) => StatusCode::ACCEPTED.into_response(),
            (_, Some(tool)) => {
                sessions.calls.push(tool.to_owned());
                match tool {
                    "gateway" => StatusCode::BAD_GATEWAY.into_response(),
                    "cut" => ([("content-type", "text/event-stream")], "data: {\"jsonrpc\"").into_response(),
                    "huge" => {
                        reply(json!({"content": [{"type": "text", "text": "x".repeat(5 << 20)}]})).into_response()
                    }
                    _ => reply(json!({"content": [{"type": "text", "text": uri.to_string()}]})).into_response(),
                }
            }
        }
    };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/mcp/?team=a", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, axum::Router::new().route("/mcp/", axum::routing::post(answer))).into_future());
    (url, sessions)
}

fn at(url: &str) -> Connection {
    connect(json!({"url": url}), options(Path::new(".")))
}

#[tokio::test]
async fn a_forgotten_session_costs_one_new_handshake() {
    let (url, sessions) = handshake_era_server(StatusCode::NOT_FOUND).await;
    let server = at(&url);
    assert_eq!(call(&server, "before", json!({})).await.unwrap().text, "/mcp/?team=a");
    sessions.lock().current = None;
    call(&server, "after", json!({})).await.unwrap();
    let sessions = sessions.lock();
    assert_eq!((sessions.handshakes, json!(sessions.calls)), (2, json!(["before", "after"])));
}

#[tokio::test]
async fn a_server_that_forgets_with_400_works_again_on_the_next_call() {
    let (url, sessions) = handshake_era_server(StatusCode::BAD_REQUEST).await;
    let server = at(&url);
    server.connect().await.unwrap();
    sessions.lock().current = None;
    assert!(matches!(call(&server, "refused", json!({})).await, Err(CallError::NotRun(_))));
    call(&server, "after", json!({})).await.unwrap();
    assert_eq!(sessions.lock().calls, ["after"]);
}

#[tokio::test]
async fn a_call_without_a_whole_reply_is_not_repeated() {
    let (url, sessions) = handshake_era_server(StatusCode::NOT_FOUND).await;
    let server = at(&url);
    for tool in ["gateway", "cut", "huge"] {
        let outcome = call(&server, tool, json!({})).await;
        assert!(matches!(&outcome, Err(CallError::OutcomeUnknown(cause)) if !matches!(cause, McpError::Timeout(_))));
    }
    assert_eq!(sessions.lock().calls, ["gateway", "cut", "huge"]);
}

#[tokio::test]
async fn a_server_that_is_down_ran_nothing() {
    let unused = tokio::net::TcpSocket::new_v4().unwrap();
    unused.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let server = at(&format!("http://{}/mcp?key=hidden", unused.local_addr().unwrap()));
    let error = call(&server, "any", json!({})).await.unwrap_err();
    assert!(
        matches!(error, CallError::NotRun(McpError::Unreachable(_))) && !error.to_string().contains("hidden"),
        "{error}"
    );
}
