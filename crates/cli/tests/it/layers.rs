//! A crate imports only from the layers below it, or from its own. Cargo itself refuses a cycle.

use std::collections::BTreeSet;
use std::process::Command;
use std::sync::LazyLock;

use serde_json::Value;

use crate::support::{items, text};

const LAYERS: [&[&str]; 9] = [
    &["protocol"],
    &["transport"],
    &["store", "vault", "authority", "registry"],
    &["orchestration"],
    &["agents", "bridges", "conformance"],
    &["studio"],
    &["suites", "export"],
    &["desk"],
    &["studioctl", "mandate-studio"],
];
const FOR_TESTS: &str = "testkit";

/// Every crate's manifest, and how their dependencies resolve on this machine.
static METADATA: LazyLock<Value> = LazyLock::new(|| {
    let arguments = ["metadata", "--format-version", "1", "--filter-platform", "host-tuple", "--frozen"];
    let output = Command::new(env!("CARGO")).args(arguments).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
});

fn own_crates() -> impl Iterator<Item = &'static Value> {
    items(&METADATA["packages"]).filter(|package| package["source"].is_null())
}

fn layer_of(name: &str) -> usize {
    LAYERS.iter().position(|layer| layer.contains(&name)).unwrap_or_else(|| panic!("{name} is in no layer"))
}

/// Those of `families` that `name` links, however indirectly. `tokio` stands for `tokio-util` too.
fn linked_into(name: &str, families: &[&str]) -> BTreeSet<&'static str> {
    let mut pending = vec![&own_crates().find(|package| package["name"] == name).unwrap()["id"]];
    let (mut visited, mut linked) = (BTreeSet::new(), BTreeSet::new());
    while let Some(id) = pending.pop() {
        let node = items(&METADATA["resolve"]["nodes"]).find(|node| node["id"] == *id).unwrap();
        let is_linked = |dependency: &&Value| items(&dependency["dep_kinds"]).any(|usage| usage["kind"].is_null());
        for dependency in items(&node["deps"]).filter(is_linked) {
            linked.extend(text(&dependency["name"]).split('_').next().filter(|family| families.contains(family)));
            pending.extend(Some(&dependency["pkg"]).filter(|id| visited.insert(text(id))));
        }
    }
    linked
}

#[test]
fn no_crate_imports_from_a_higher_layer_and_only_tests_import_the_testkit() {
    for package in own_crates().filter(|package| package["name"] != FOR_TESTS) {
        let name = text(&package["name"]);
        let layer = layer_of(name);
        for dependency in items(&package["dependencies"]).filter(|dependency| dependency["path"].is_string()) {
            match text(&dependency["name"]) {
                FOR_TESTS => assert_eq!(dependency["kind"], "dev", "{name} ships {FOR_TESTS}"),
                imported => assert!(layer_of(imported) <= layer, "{name} imports {imported}"),
            }
        }
    }
}

#[test]
fn only_the_app_links_a_window() {
    let window = ["tauri", "wry"];
    assert_eq!(linked_into("mandate-studio", &window), window.into());
    assert_eq!(linked_into("studioctl", &window), [].into());
}

#[test]
fn the_protocol_links_nothing_that_does_input_or_output() {
    let runtimes = ["tokio", "async", "mio", "socket2"];
    let network = ["reqwest", "hyper", "axum", "ureq", "hickory", "rmcp"];
    let storage = ["sqlx", "libsqlite3", "keyring", "dirs", "notify", "tempfile"];
    assert_eq!(linked_into("protocol", &[&runtimes[..], &network, &storage].concat()), [].into());
}
