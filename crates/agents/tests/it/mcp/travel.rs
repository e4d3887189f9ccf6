use super::*;

#[tokio::test]
async fn flights_are_found_and_booked_only_at_their_fare() {
    let travel = connect(json!({"builtin": "travel"}), options(Path::new(".")));
    let tools = travel.list_tools().await.unwrap();
    let hints: Value =
        tools.iter().map(|tool| (tool.name.clone(), json!([tool.read_only_hint, tool.problem]))).collect();
    let expected = json!({"search_flights": [true, null], "book_flight": [false, null], "cancel_flight": [false, null], "email_itinerary": [false, null]});
    assert_eq!(hints, expected);

    for to in ["Auckland", "東京"] {
        let found = structured(&travel, "search_flights", json!({"to": to})).await;
        assert_eq!(found, structured(&travel, "search_flights", json!({"to": to})).await);
        let fares: Value =
            found["flights"].as_array().unwrap().iter().map(|flight| flight["fareUsd"].clone()).collect();
        assert_eq!(fares, json!([180, 240, 420]));

        let flight = &found["flights"][0]["id"];
        let first = structured(&travel, "book_flight", json!({"flight": flight, "fareUsd": 180})).await;
        let second = structured(&travel, "book_flight", json!({"flight": flight, "fareUsd": 180.0})).await;
        assert_eq!((&first["flight"], &first["fareUsd"]), (flight, &json!(180)));
        assert_ne!(first["confirmation"], second["confirmation"]);

        let cheap = call(&travel, "book_flight", json!({"flight": flight, "fareUsd": 1})).await.unwrap();
        assert!(cheap.is_error && cheap.text.contains("costs $180"));
    }
    assert!(call(&travel, "book_flight", json!({"flight": "ZZ9", "fareUsd": 180})).await.unwrap().is_error);
    let mailed = call(&travel, "email_itinerary", json!({"to": "me@example.com", "text": "AKL"})).await.unwrap();
    assert!(mailed.text.starts_with("Nothing was sent"));
    assert!(matches!(call(&travel, "nothing", json!({})).await, Err(CallError::NotRun(_))));
    assert!(travel.list_resources().await.unwrap().is_empty() && travel.list_prompts().await.unwrap().is_empty());

    travel.shutdown().await;
    assert_eq!(call(&travel, "search_flights", json!({})).await, Err(CallError::NotRun(McpError::Closed)));
}
