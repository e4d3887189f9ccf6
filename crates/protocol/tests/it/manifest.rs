use protocol::manifest::{AuthKind, CapabilityTarget, Manifest};
use serde_json::{from_value, json};

#[test]
fn a_minimal_manifest_requires_signed_requests() {
    let capabilities =
        ["mcp:weather", "agent:did:aroha:flights", "skill:summarise", "book"].map(|id| json!({"id": id}));
    let written = json!({"arohaProtocolVersion": "1.0", "name": "Planner", "capabilities": capabilities});
    let manifest: Manifest = from_value(written.clone()).unwrap();
    assert_eq!((manifest.problems(), manifest.auth_kind()), (Vec::new(), AuthKind::ArohaSig));
    assert_eq!(json!(manifest), written);

    use CapabilityTarget::*;
    let targets: Vec<_> = manifest.capabilities.iter().map(|capability| capability.target()).collect();
    assert_eq!(targets, [Mcp("weather"), Agent("did:aroha:flights"), Skill("summarise"), Offered("book")]);
}

#[test]
fn every_problem_has_its_path() {
    let capabilities = ["mcp:", "book", "book"].map(|id| json!({"id": id}));
    let written = json!({"name": " ", "did": "alice", "endpoint": "ftp://agent.example", "capabilities": capabilities});
    let problems = from_value::<Manifest>(written).unwrap().problems();
    let paths: Vec<_> = problems.iter().map(|(path, _)| path.join(".")).collect();
    assert_eq!(paths, ["arohaProtocolVersion", "name", "did", "endpoint", "capabilities.0.id", "capabilities.2.id"]);
}
