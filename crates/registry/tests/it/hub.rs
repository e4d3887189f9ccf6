use registry::{RegistryError, content_id};
use serde_json::{Value, json};
use transport::Signer;

use crate::support::*;

#[tokio::test]
async fn publishing_again_updates_whatever_changed() {
    let (hub, _folder) = new_hub().await;
    let (client, mut agent) = (hub.client(), Signer { did: "did:aroha:studio:a".parse().unwrap(), key: key(1) });
    let first = publish(client, &agent, ENDPOINT, json!({"name": "Weather"})).await.unwrap();
    assert_eq!(publish(client, &agent, ENDPOINT, json!({"name": "Weather"})).await.unwrap(), first);
    let resolved = anonymous(&hub).resolve(&agent.did).await.unwrap();
    assert_eq!(content_id::v0(&resolved.manifest_bytes).to_string(), first.manifest_cid);
    assert_eq!(resolved.manifest, json!({"name": "Weather", "did": agent.did, "endpoint": ENDPOINT}));

    publish(client, &agent, ENDPOINT, json!({"name": "Tides"})).await.unwrap();
    assert_eq!((names(client, "tide").await, names(client, "weather").await), (vec!["Tides".to_owned()], vec![]));
    publish(client, &agent, "localhost:4001/v1/run", json!({"name": "Tides"})).await.unwrap();
    assert_eq!(client.endpoint_of(&agent.did).await.unwrap().as_str(), "http://localhost:4001");
    agent.key = key(2);
    publish(client, &agent, "localhost:4001", json!({"name": "Tides"})).await.unwrap();
    assert_eq!(client.named_key(&agent.did).await.unwrap(), key(2).public());

    client.withdraw(&agent.did).await.unwrap();
    assert!(matches!(client.resolve(&agent.did).await, Err(RegistryError::NotRegistered(_))));
    assert!(matches!(client.withdraw(&agent.did).await, Err(RegistryError::NotRegistered(_))));
    assert!(names(client, "tides").await.is_empty());
}

#[tokio::test]
async fn a_failed_publish_leaves_the_listing_as_it_was() {
    let (hub, _folder) = new_hub().await;
    publish(hub.client(), &signer(1), ENDPOINT, json!({"name": "Kept"})).await.unwrap();
    let wrong_key = Signer { key: key(2), ..signer(1) };
    assert!(matches!(publish(hub.client(), &wrong_key, ENDPOINT, json!({})).await, Err(RegistryError::WrongKey(_))));
    let huge = publish(hub.client(), &signer(1), ENDPOINT, json!({"name": "x".repeat(70_000)})).await;
    assert!(matches!(huge, Err(RegistryError::Refused { status: 413, .. })));
    assert!(matches!(publish(&anonymous(&hub), &signer(1), ENDPOINT, json!({})).await, Err(RegistryError::NoApiKey)));
    assert_eq!(names(hub.client(), "").await, ["Kept"]);
}

#[tokio::test]
async fn every_write_needs_the_api_key() {
    let (hub, _folder) = new_hub().await;
    let agent =
        format!("/v1/agents/{}", publish(hub.client(), &signer(1), ENDPOINT, json!({})).await.unwrap().did_hash);
    let routes = format!(
        "GET /v1/auth/ping,POST /pin,POST /v1/agents,POST /v1/agents/challenge,DELETE {agent},DELETE {agent}/admin,\
         PUT {agent}/manifest,PATCH {agent}/visibility"
    );
    for route in routes.split(',') {
        assert_eq!(call(&hub, route, "wrong", Value::Null).await.0, 401, "{route}");
    }
    assert_eq!(hub.client().ping().await.unwrap(), "Local hub");
    assert!(matches!(anonymous(&hub).with_api_key("a\nb".into()).ping().await, Err(RegistryError::MalformedApiKey)));
    assert_eq!(call(&hub, "GET /health", "", Value::Null).await.1["activeAgents"], 1);
    let from_page =
        hub.url().request(reqwest::Method::GET, "/v1/agents").unwrap().header("origin", "https://page.example");
    assert_eq!(from_page.send().await.unwrap().status(), 403);
}

#[tokio::test]
async fn registering_takes_a_fresh_proof_by_the_right_key() {
    let (hub, _folder) = new_hub().await;
    let challenge = async |did: &str| {
        call(&hub, "POST /v1/agents/challenge", API_KEY, json!({"did": did})).await.1["nonce"].clone()
    };
    let register = async |did: &str, nonce: &Value, signing: u8| {
        let signature = key(signing).sign(format!(r#"{{"action":"prove-ownership","did":"{did}","nonce":{nonce}}}"#));
        let body = json!({
            "did": did, "manifestCID": "QmUnpinned", "publicKeyB64": key(1).public().standard_base64(),
            "challengeNonce": nonce, "challengeSignature": signature,
        });
        call(&hub, "POST /v1/agents", API_KEY, body).await.0
    };
    let (did, foreign) = ("did:aroha:example", signer(2).did.to_string());
    let spent = challenge(did).await;
    assert_eq!(register(did, &spent, 2).await, 403);
    assert_eq!(register(did, &spent, 1).await, 403);
    assert_eq!(register(did, &challenge("did:aroha:other").await, 1).await, 403);
    assert_eq!(register(did, &Value::Null, 1).await, 400);
    assert_eq!(register(&foreign, &challenge(&foreign).await, 1).await, 400);
    assert_eq!(register(did, &challenge(did).await, 1).await, 201);
    assert_eq!(register(did, &challenge(did).await, 1).await, 409);
    assert!(hub.client().search("", 1).await.unwrap().agents[0].manifest_problem.is_some());
}

#[tokio::test]
async fn hidden_agents_look_absent_and_stay_hidden_when_republished() {
    let (hub, _folder) = new_hub().await;
    for (seed, visibility) in [(1, "public"), (2, "unlisted"), (3, "private")] {
        let published = publish(hub.client(), &signer(seed), ENDPOINT, json!({})).await.unwrap();
        let route = format!("PATCH /v1/agents/{}/visibility", published.did_hash);
        assert_eq!(call(&hub, &route, API_KEY, json!({"visibility": visibility})).await.0, 200);
        publish(hub.client(), &signer(seed), "moved.example", json!({"name": visibility})).await.unwrap();
    }
    let stranger = anonymous(&hub).with_api_key("wrong".into());
    assert_eq!(names(hub.client(), "").await, ["private", "unlisted", "public"]);
    assert_eq!(
        (names(&stranger, "").await, stranger.search("private", 1).await.unwrap().total),
        (vec!["public".to_owned()], 0)
    );
    assert!(stranger.resolve(&signer(2).did).await.is_ok());
    assert!(matches!(stranger.resolve(&signer(3).did).await, Err(RegistryError::NotRegistered(_))));
}

#[tokio::test]
async fn search_reads_manifests_and_takes_text_as_text() {
    let (hub, _folder) = new_hub().await;
    let capabilities = json!([{"id": "book-flights"}, {"id": "mcp:fares", "name": "Airline prices"}]);
    let flights = json!({"name": "Flights", "description": "To Tāmaki or elsewhere", "capabilities": capabilities});
    publish(hub.client(), &signer(1), ENDPOINT, flights).await.unwrap();
    publish(hub.client(), &signer(2), ENDPOINT, json!({"name": "Hotels"})).await.unwrap();
    for text in
        ["FLIGHT", "tamaki", "book-flights", "mcp:fares", "airline pri", "OR", "\"flights", "-flights*", "(to)\0"]
    {
        assert_eq!(names(hub.client(), text).await, ["Flights"], "{text}");
    }
    for text in ["flights OR hotels", "NOT hotels", "text:hotels", "*", "\"", "%", "' OR 1=1 --"] {
        assert!(names(hub.client(), text).await.is_empty(), "{text}");
    }

    let list = async |query: &str| call(&hub, &format!("GET /v1/agents?{query}"), "", Value::Null).await;
    let second = list("page=2&limit=1").await.1;
    assert_eq!((&second["total"], &second["page"]), (&json!(2), &json!(2)));
    assert_eq!(second["agents"][0]["capabilityIds"], json!(["book-flights"]));
    assert_eq!(list("offset=1&limit=0").await.1, second["agents"]);
    assert_eq!(list("capabilities=book-flights").await.1, second["agents"]);
    assert_eq!(list("capabilities=book-flights,other").await.1, json!([]));
    assert_eq!(list(&format!("page={}", i64::MAX)).await.1["agents"], json!([]));
    assert_eq!(list("page=first").await.0, 400);
}

#[tokio::test]
async fn hubs_share_a_database_and_it_outlives_them() {
    let (one, folder) = new_hub().await;
    let other = hub_in(&folder).await;
    let publishing = (0..12).map(async |seed| {
        let hub = if seed % 2 == 0 { &one } else { &other };
        publish(hub.client(), &signer(seed / 2), ENDPOINT, json!({"name": "Twin"})).await.unwrap();
    });
    futures::future::join_all(publishing).await;
    one.stop().await;
    other.stop().await;
    assert_eq!(names(hub_in(&folder).await.client(), "twin").await.len(), 6);
    for file in std::fs::read_dir(folder.path()).unwrap() {
        let content = std::fs::read(file.unwrap().path()).unwrap_or_default();
        assert!(!String::from_utf8_lossy(&content).contains(API_KEY));
    }
}
