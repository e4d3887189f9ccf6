use secrecy::ExposeSecret;

use super::*;

fn config(entry: Value) -> ServerConfig {
    serde_json::from_value(entry).unwrap()
}

#[test]
fn commands_and_references_need_trust() {
    assert!(config(json!({"command": "npx", "type": "stdio", "autoApprove": []})).needs_trust());
    assert!(!config(json!({"builtin": "travel"})).needs_trust());
    assert!(!config(json!({"url": "https://tools.example/${not a name}"})).needs_trust());

    let remote = config(json!({"url": "https://tools.example/${?${TEAM}", "headers": {"a": "${env:A}${secret:b.c}"}}));
    let expected = [Reference::Env("A".into()), Reference::Env("TEAM".into()), Reference::Secret("b.c".into())];
    assert!(remote.needs_trust() && remote.references() == expected.into());
    let missing = Connection::new(&remote, options(Path::new("."))).err();
    assert_eq!(missing, Some(McpError::MissingValue(Reference::Env("TEAM".into()))));
}

#[test]
fn an_entry_is_one_kind_of_server() {
    for entry in [json!({}), json!({"command": "a", "url": "b"}), json!({"builtin": "other"}), json!({"command": " "})]
    {
        assert!(serde_json::from_value::<ServerConfig>(entry).is_err());
    }
    assert!(json!(schemars::schema_for!(ServerConfig))["properties"]["command"].is_object());
}

fn import(text: &str) -> (Value, Value, Vec<String>) {
    let Imported { servers, secrets, notes } = import_config(text).unwrap();
    let secrets = secrets.iter().map(|secret| (&secret.name, secret.value.as_ref().map(ExposeSecret::expose_secret)));
    (servers.into_iter().map(|(name, config)| (name, json!(config))).collect(), secrets.collect(), notes)
}

#[test]
fn a_claude_desktop_or_cursor_file_loses_its_secrets() {
    let (servers, secrets, notes) = import(
        r#"{ // mine
          "mcpServers": {
            "code": {"command": "npx", "env": {"GITHUB_TOKEN": "t1", "apiKey": "t2", "AUTHOR": "me", "MAX_TOKENS": 5,
              "KEY_FILE": "/keys/a", "OTHER_KEY": "${env:OTHER}",},},
            "db": {"command": "db", "args": ["--api-key", "t3", "--password=t4", "-e", "DB_SECRET=t5", "--port", "80",
              "postgres://me:t6@db.example/app", "--header", "Authorization: Bearer t7", "--no-auth", "--verbose"]},
            "web": {"url": "https://tools.example/mcp?team=a&api_key=t8", "headers": {"Authorization": "Bearer t9"}},
            "broken": {"args": "t10"}, /* and */ "off": {"command": "off", "disabled": true},
          },
        }"#,
    );
    let expected = json!({
        "code": {"command": "npx", "env": {
            "GITHUB_TOKEN": "${secret:code.GITHUB_TOKEN}", "apiKey": "${secret:code.apiKey}", "AUTHOR": "me",
            "MAX_TOKENS": "5", "KEY_FILE": "/keys/a", "OTHER_KEY": "${env:OTHER}",
        }},
        "db": {"command": "db", "args": [
            "--api-key", "${secret:db.api-key}", "--password=${secret:db.password}", "-e",
            "DB_SECRET=${secret:db.DB_SECRET}", "--port", "80", "${secret:db.argument}", "--header",
            "Authorization: Bearer ${secret:db.Authorization}", "--no-auth", "--verbose",
        ]},
        "web": {
            "url": "https://tools.example/mcp?team=a&api_key=${secret:web.api_key}",
            "headers": {"Authorization": "Bearer ${secret:web.Authorization}"},
        },
    });
    assert_eq!(servers, expected);
    let expected = json!({
        "code.GITHUB_TOKEN": "t1", "code.apiKey": "t2", "db.api-key": "t3", "db.password": "t4", "db.DB_SECRET": "t5",
        "db.argument": "postgres://me:t6@db.example/app", "db.Authorization": "t7", "web.api_key": "t8",
        "web.Authorization": "t9",
    });
    assert_eq!(secrets, expected);
    assert!(notes.len() == 2 && notes[0].starts_with("broken") && !notes[0].contains("t10"));
}

#[test]
fn vs_code_inputs_become_secrets_to_ask_for() {
    let entry = r#""a": {"type": "stdio", "command": "${userHome}/a", "env": {"TOKEN": "${input:key}"}}"#;
    let listed = format!(r#"{{"inputs": [], "servers": {{{entry}}}}}"#);
    for text in [format!(r#"{{"mcp": {listed}}}"#), listed, entry.to_owned()] {
        let (servers, secrets, _) = import(&text);
        assert_eq!(servers, json!({"a": {"command": "${env:HOME}/a", "env": {"TOKEN": "${secret:a.key}"}}}));
        assert_eq!(secrets, json!({"a.key": null}));
    }
}

#[test]
fn a_command_line_or_a_url_becomes_an_entry() {
    let lines = json!({"mcpServers": {
        "files": "API_TOKEN=t1 npx -y files '~/My notes' a=b $(reboot) ~other",
        "web": " https://tools.example/mcp?api_key=t2 ",
        "open": "files 'notes",
        "bare": "A=b",
    }});
    let (servers, secrets, notes) = import(&lines.to_string());
    let args = ["-y", "files", "${env:HOME}/My notes", "a=b", "$(reboot)", "~other"];
    let expected = json!({
        "files": {"command": "npx", "args": args, "env": {"API_TOKEN": "${secret:files.API_TOKEN}"}},
        "web": {"url": "https://tools.example/mcp?api_key=${secret:web.api_key}"},
    });
    assert_eq!((servers, secrets), (expected, json!({"files.API_TOKEN": "t1", "web.api_key": "t2"})));
    assert_eq!(notes.len(), 2, "{notes:?}");
}

#[test]
fn other_text_is_refused_with_the_reason() {
    assert!(matches!(import_config("{\"a\": ").err(), Some(ImportError::Syntax(_))));
    assert!(matches!(import_config(&"[".repeat(100_000)).err(), Some(ImportError::Syntax(_))));
    assert_eq!(import_config("{\"theme\": {}}").err(), Some(ImportError::NoServers));
    assert_eq!(import_config(&" ".repeat(2 << 20)).err(), Some(ImportError::TooLarge));
}
