//! What a new user can do with no account, key or network.

use serde_json::json;

use crate::support::{MockModel, Reply, Sandbox, Turn, items, text};

#[test]
fn the_demo_needs_no_keychain_passphrase_or_data_folder() {
    let sandbox = Sandbox::unused();
    let demo = Reply::of(sandbox.json_command(&["demo"]).env_remove("MANDATE_STUDIO_PASSPHRASE")).ok();
    assert!(demo["runId"].is_string() && demo["didHash"].is_string(), "{demo}");
    assert_eq!(demo["denied"].as_array().unwrap().len(), 1);
    assert!(!sandbox.data().exists());

    let verdict = sandbox.run(&["mandate", "verify", text(&demo["chain"])]).exits(1);
    assert_eq!((&verdict["valid"], &verdict["trusted"]), (&json!(true), &json!(false)));
}

#[test]
fn an_agent_moves_from_scripted_to_a_model_by_its_provider_field() {
    let mut sandbox = Sandbox::new();
    let model = MockModel::start(&mut sandbox, [Turn::Say("Kia ora to you")]);
    sandbox.agent("greeter", json!({}));
    assert!(text(&sandbox.run(&["run", "greeter", "hello"]).ok()["message"]).contains("hello"));

    sandbox.agent("greeter", json!({"provider": "openai", "model": "small", "systemPrompt": "Be brief."}));
    let reply = sandbox.run(&["run", "greeter", "hello"]).ok();
    assert_eq!(reply["message"], "Kia ora to you");
    assert_eq!(reply["usage"], json!({"inputTokens": 10, "outputTokens": 5}));
    let request = &model.received()[0];
    assert_eq!(request.authorization, format!("Bearer {}", MockModel::KEY));
    assert_eq!((&request.body["model"], &request.body["stream"]), (&json!("small"), &json!(true)));
    assert_eq!(request.body["messages"][0]["content"], "Be brief.");
}

#[test]
fn the_demo_tells_a_person_what_was_booked_and_which_link_ran_out() {
    let demo = Reply::of(&mut Sandbox::new().command(&["demo"]));
    assert_eq!(demo.code, Some(0), "{demo:#?}");
    for shown in ["travel/book_flight", "$180", "link 2", "$500", "$200"] {
        assert!(demo.stdout.contains(shown), "{shown} is missing from {}", demo.stdout);
    }
    assert!(!demo.stdout.contains('\u{1b}'), "colour is for terminals");
}

#[test]
fn init_writes_a_working_project_and_never_overwrites() {
    let sandbox = Sandbox::new();
    let made = sandbox.run(&["init", "trips/may", "--template", "travel"]).ok();
    let path = text(&made["path"]);
    assert!(path.ends_with("trips/may"));
    assert!(items(&sandbox.run(&["agent", "list", "--project", path]).ok()).all(|agent| agent["error"].is_null()));
    let reply = sandbox.run(&["--project", path, "run", "flights", "What flies?"]).ok();
    assert!(text(&reply["message"]).contains("$180"), "{reply}");

    sandbox.write("trips/may/tools.json", "mine");
    sandbox.run(&["init", "trips/may", "--template", "travel"]).fails(1, "tools.json already exists");
    assert_eq!(sandbox.read("trips/may/tools.json"), "mine");
}

/// Each command is a new process, so each step also shows that the earlier ones survived a restart.
#[test]
fn the_main_job_books_one_fare_refuses_the_next_and_asks_before_a_gated_tool() {
    let sandbox = Sandbox::travel();
    let person = sandbox.run(&["identity", "new", "traveller", "--human"]).ok();
    assert!(text(&person["did"]).starts_with("did:aroha:z") && person["publicKeyB64"].is_string(), "{person}");
    let named = sandbox.new_identity("planner", &["--did", "did:aroha:studio:planner"]);
    assert_eq!(named, "did:aroha:studio:planner");
    assert_eq!(sandbox.run(&["agent", "check", "agents/flights.json"]).ok()["name"], "Flights");

    let trip = sandbox.issue("orchestrator", &["--spend", "$500", "--allow", "book-flights", "--ttl", "1h"]);
    sandbox.run(&["mandate", "attenuate", &trip, "--to", "flights", "--spend", "501"]).fails(1, "$501");
    sandbox.run(&["mandate", "attenuate", &trip, "--to", "flights", "--allow", "book-hotels"]).fails(1, "book-hotels");
    let flights = sandbox.attenuate(&trip, "flights", &["--spend", "200"]);
    assert_eq!(sandbox.mandate(&trip)["grantor"]["did"], person["did"]);

    let ask = |message| sandbox.run(&["run", "orchestrator", message, "--mandate", &trip]).ok();
    let booked = ask("Book a flight to Auckland");
    assert!(text(&booked["message"]).starts_with("Booked") && booked["sessionId"].is_string(), "{booked}");
    let delegation = &sandbox.events(&booked, "delegation")[0];
    assert_eq!(delegation["mandate"]["id"], sandbox.mandate(&flights)["id"]);
    assert!(text(&delegation["curl"]).contains("http://127.0.0.1:"), "{delegation}");

    let refused = ask("Book the flight back");
    let denial = sandbox.events(&refused, "guard").into_iter().find(|guard| guard["decision"] == "deny").unwrap();
    assert_eq!((&denial["action"], &denial["link"]), (&json!("travel/book_flight"), &json!(2)));
    assert_eq!((sandbox.balance(&trip), sandbox.balance(&flights)), ((180.0, 320.0), (180.0, 20.0)));

    assert!(text(&ask("Email me")["message"]).contains("not emailed"));
    let waiting = sandbox.spawn(&["run", "orchestrator", "Email me", "--mandate", &trip, "--approvals", "wait"]);
    sandbox.run(&["approvals", "approve", text(&sandbox.approval_of("travel/email_itinerary")["id"])]).ok();
    assert!(text(&waiting.finish().ok()["message"]).contains("The itinerary is ready"));

    assert_eq!(items(&sandbox.run(&["runs", "list"]).ok()).filter(|run| run["status"] == "done").count(), 4);
    assert_eq!(items(&sandbox.run(&["mandate", "list"]).ok()).count(), 2);
    assert_eq!(sandbox.run(&["ledger", "show"]).ok()["spentUsd"], 180);
    let identities = sandbox.run(&["identity", "list"]).ok();
    let mut names: Vec<_> = items(&identities).map(|identity| text(&identity["name"])).collect();
    names.sort_unstable();
    assert_eq!(names, ["flights", "orchestrator", "planner", "traveller"]);
}

#[test]
fn a_run_with_no_mandate_can_look_but_not_spend() {
    let sandbox = Sandbox::travel();
    let reply = sandbox.run(&["run", "orchestrator", "Book a flight", "--approvals", "approve"]).ok();
    assert!(text(&reply["message"]).contains("not booked"), "{reply}");
    let guards = sandbox.events(&reply, "guard");
    let decision = |tool| &guards.iter().rfind(|guard| guard["action"] == tool).unwrap()["decision"];
    assert_eq!((decision("travel/search_flights"), decision("travel/book_flight")), (&json!("allow"), &json!("deny")));
    assert_eq!(sandbox.run(&["ledger", "show"]).ok()["spentUsd"], 0);
}

#[test]
fn first_commands_that_start_together_agree_on_one_person_and_one_agent() {
    let sandbox = Sandbox::new();
    sandbox.agent("echo", json!({}));
    let runs: Vec<_> = (0..4).map(|_| sandbox.spawn(&["run", "echo", "hello"])).collect();
    runs.into_iter().for_each(|run| assert_eq!(run.finish().ok()["message"], "hello"));
    assert_eq!(items(&sandbox.run(&["identity", "list"]).ok()).count(), 2);
    sandbox.issue("echo", &["--spend", "1"]);
}

#[test]
fn a_teammate_runs_an_agent_without_its_key_and_cannot_publish_it() {
    let sandbox = Sandbox::new();
    sandbox.agent("echo", json!({"did": "did:aroha:studio:abc123"}));
    let file = sandbox.read("agents/echo.json");
    assert_eq!(sandbox.run(&["run", "agents/echo.json", "hello"]).ok()["message"], "hello");
    assert_eq!(sandbox.run(&["run", "did:aroha:studio:abc123", "again"]).ok()["message"], "again");
    let server = sandbox.serve(&["agent", "serve", "echo"]);
    sandbox.run(&["publish", "echo", "--endpoint", server.url(), "--yes"]).fails(1, "stand-in");
    assert_eq!(sandbox.read("agents/echo.json"), file);
}
