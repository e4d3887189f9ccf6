use std::process::Command;

use parking_lot::Mutex;
use secrecy::{ExposeSecret, SecretString};
use testkit::Server;

use super::*;

fn python_over_http(mode: &str) -> Server {
    Server::start(Command::new(testkit::python()).arg(fixture("python_server.py")).arg(mode))
}

#[tokio::test]
async fn the_reference_server_works_over_stdio_and_http() {
    let http = Server::start(Command::new("node").arg(fixture("everything-http.mjs")));
    for config in [json!({"command": fixture("node_modules/.bin/mcp-server-everything")}), json!({"url": http.url()})] {
        let server = connect(config, options(Path::new(".")));
        let tools = server.list_tools().await.unwrap();
        assert!(
            tools.iter().all(|tool| tool.problem.is_none() && ToolForm::new(&tool.input_schema).variants.len() == 1)
        );
        assert!(call(&server, "get-sum", json!({"a": 2, "b": 40})).await.unwrap().text.contains("42"));
        assert!(call(&server, "get-sum", json!({"a": "two"})).await.unwrap().is_error);
        assert!(call(&server, "get-tiny-image", json!({})).await.unwrap().text.contains("[image: image/png]"));

        let resources = server.list_resources().await.unwrap();
        let read = server.read_resource(&resources[0].uri).await.unwrap();
        assert!(matches!(&read[0], McpContent::Text { text, .. } if !text.is_empty()));

        let prompts = server.list_prompts().await.unwrap();
        assert!(prompts.iter().any(|prompt| prompt.name == "args-prompt" && prompt.arguments[0].required));
        let prompt = server.get_prompt("args-prompt", [("city".into(), "Auckland".into())].into()).await.unwrap();
        assert!(prompt[0].text.contains("Auckland"));
        server.shutdown().await;
    }
}

#[tokio::test]
async fn the_filesystem_server_works_in_the_project_folder() {
    let folder = tempfile::tempdir().unwrap();
    let config = json!({"command": fixture("node_modules/.bin/mcp-server-filesystem"), "args": ["."]});
    let server = connect(config, options(folder.path()));
    let note = folder.path().join("note.txt");
    assert!(!call(&server, "write_file", json!({"path": note, "content": "kia ora"})).await.unwrap().is_error);
    assert_eq!(std::fs::read_to_string(&note).unwrap(), "kia ora");
    let tools = server.list_tools().await.unwrap();
    let is_read_only = |name| tools.iter().find(|tool| tool.name == name).unwrap().read_only_hint;
    assert!(is_read_only("read_text_file") && !is_read_only("write_file"));
    server.shutdown().await;
    assert!(server.log().iter().any(|line| line.contains("running on stdio")));
}

#[tokio::test]
async fn a_python_server_works_in_both_eras() {
    let http = python_over_http("http");
    let stdio = json!({"command": testkit::python(), "args": [fixture("python_server.py"), "stdio"]});
    for (config, revision) in [(stdio, "2025-11-25"), (json!({"url": http.url()}), "2026-07-28")] {
        let server = connect(config, options(Path::new(".")));
        assert_eq!(server.connect().await.unwrap().protocol_version, revision);
        let form = ToolForm::new(&server.list_tools().await.unwrap()[0].input_schema);
        let values = [("place".into(), r#"{"city": "AKL"}"#.into()), ("days".into(), "3".into())].into();
        let arguments = form.arguments(&ToolFormInput::Fields { variant: 0, values }).unwrap();
        assert_eq!(structured(&server, "forecast", arguments.into()).await, json!({"city": "AKL", "days": 3}));
        let read = server.read_resource("weather://stations").await.unwrap();
        assert!(matches!(&read[0], McpContent::Text { text, .. } if text == "AKL, SYD"));
        let prompt = server.get_prompt("packing", [("city".into(), "AKL".into())].into()).await.unwrap();
        assert_eq!(prompt, [McpPromptMessage { role: "user", text: "What should I pack for AKL?".into() }]);
    }
}

#[derive(Default)]
struct MemoryStore(Mutex<Option<String>>);

#[async_trait::async_trait]
impl TokenStore for MemoryStore {
    async fn load(&self) -> Result<Option<SecretString>, String> {
        Ok(self.0.lock().clone().map(SecretString::from))
    }

    async fn save(&self, secret: Option<SecretString>) -> Result<(), String> {
        *self.0.lock() = secret.map(|secret| secret.expose_secret().to_owned());
        Ok(())
    }
}

#[tokio::test]
async fn a_bearer_header_is_sent_and_a_wrong_one_is_named() {
    let http = python_over_http("oauth");
    for (token, refusal) in [("standing-token", None), ("wrong", Some(McpError::Unauthorized))] {
        let mut options = options(Path::new("."));
        options.values.insert(Reference::Secret("t".into()), token.into());
        let server = connect(json!({"url": http.url(), "headers": {"Authorization": "Bearer ${secret:t}"}}), options);
        assert_eq!(server.list_tools().await.err(), refusal);
    }
}

#[tokio::test]
async fn an_oauth_sign_in_is_kept_refreshed_and_bound_to_its_url() {
    let http = python_over_http("oauth");
    let store = Arc::new(MemoryStore::default());
    let at = |url: &str| {
        connect(json!({"url": url}), ConnectOptions { tokens: Some(store.clone()), ..options(Path::new(".")) })
    };
    let server = at(http.url());
    assert_eq!(server.connect().await, Err(McpError::Unauthorized));

    let (open, opened) = tokio::sync::oneshot::channel();
    let signing_in = tokio::spawn(async move { server.sign_in(|page| open.send(page.to_owned()).unwrap()).await });
    let Ok(page) = opened.await else { panic!("{:?}", signing_in.await) };
    let browser = reqwest::Client::builder().no_proxy().build().unwrap();
    let page = url::Url::parse(&page).unwrap();
    let (_, callback) = page.query_pairs().find(|(name, _)| name == "redirect_uri").unwrap();
    assert_eq!(browser.get(format!("{callback}?code=stale&state=stale")).send().await.unwrap().status(), 400);
    assert_eq!(browser.get(page).send().await.unwrap().status(), 200);
    signing_in.await.unwrap().unwrap();

    let restarted = at(http.url());
    let first_token = store.0.lock().clone();
    call(&restarted, "expire_tokens", json!({})).await.unwrap();
    assert_eq!(restarted.list_tools().await.unwrap().len(), 2);
    assert_ne!(*store.0.lock(), first_token);
    assert_eq!(at(&format!("{}?other", http.url())).connect().await, Err(McpError::Unauthorized));
}
