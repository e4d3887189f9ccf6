use serde_json::json;

use crate::support::*;

#[test]
fn a_key_leaves_in_each_format_and_arrives_as_the_same_identity() {
    let (here, there) = (Sandbox::new(), Sandbox::new());
    let made = here.identity(&["new", "planner"]).ok();
    for format in ["hex", "env", "pem"] {
        assert_eq!(here.identity(&["export", "planner", format, "--format", format]).ok()["path"], format);
        there.write("key", here.read(format));
        let named = there.identity(&["import", format, "key", "--did", &format!("did:aroha:user:{format}")]).ok();
        assert_eq!(named["publicKeyB64"], made["publicKeyB64"]);
    }
    assert_eq!(there.identity(&["import", "planner", "key"]).ok()["did"], made["did"]);
    there.identity(&["import", "again", "key"]).fails(1, "already here, as planner");

    // Four identities share the key, and ending one leaves it to the others.
    there.identity(&["revoke", "hex"]).ok();
    there.identity(&["rename", "planner", "env"]).fails(1, "already an identity named env");
    there.identity(&["rename", "planner", "booker"]).ok();
    assert_eq!(there.identity(&["export", "booker"]).ok()["privateKey"], here.read("hex").trim());

    let saved = here.read("pem");
    here.identity(&["export", "planner", "pem"]).fails(1, "already exists");
    assert_eq!(here.read("pem"), saved);
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&here.project().join("pem").metadata().unwrap()) & 0o777, 0o600);

    here.identity(&["export", "planner", "public", "--public", "--format", "pem"]).ok();
    here.identity(&["import", "half", "public"]).fails(2, "looks like a public key");
    let document = here.identity(&["document", "planner", "--endpoint", "http://127.0.0.1:9"]).ok();
    assert_eq!(document["service"][0]["serviceEndpoint"], "http://127.0.0.1:9/aroha/v1");
}

#[test]
fn a_program_without_the_passphrase_cannot_act_for_the_person() {
    let mut home = Sandbox::new();
    home.new_identity("alice", &["--human", "--rotatable"]);
    home.write("key", "07".repeat(32));
    home.set("MANDATE_STUDIO_PASSPHRASE", "");
    home.set("MANDATE_STUDIO_BACKUP_PASSPHRASE", "its own");
    let stranger = Outsider(1).did();
    let commands: [&[&str]; 8] = [
        &["export", "alice"],
        &["import", "mallory", "key", "--human"],
        &["trust", &stranger],
        &["rotate", "alice"],
        &["revoke", "alice"],
        &["rename", "alice", "bob"],
        &["backup", "copy"],
        &["restore", "key"],
    ];
    for command in commands {
        home.identity(command).fails(1, "needs a person");
    }
    assert_eq!(home.identity(&["export", "alice", "--public"]).ok()["publicKey"], home.listed("alice")["publicKeyB64"]);
}

#[test]
fn the_sdk_reads_what_we_encrypt_and_we_read_its_reply() {
    let (home, seed, body) = (Sandbox::new(), "07".repeat(32), json!({"card": "ā 4242", "items": [1, 2.5]}));
    home.write("body.json", &body);
    let encrypted = home.identity(&["encrypt", "--to", &Outsider(7).did(), "body.json"]).ok();
    let [answer] = ask_sdk("encrypted_bodies.py", [json!({"seed": seed, "encrypted": encrypted})]);
    assert_eq!(answer["body"], body);

    home.write("key", seed);
    home.identity(&["import", "reader", "key"]).ok();
    home.new_identity("other", &[]);
    home.write("reply.json", &answer["encrypted"]);
    let reply = std::fs::File::open(home.project().join("reply.json")).unwrap();
    assert_eq!(Reply::of(home.json_command(&["identity", "decrypt", "--as", "reader"]).stdin(reply)).ok(), body);
    home.identity(&["decrypt", "--as", "other", "reply.json"]).fails(1, "encrypted for another key");
    home.identity(&["encrypt", "--to", "reader", "key"]).fails(2, "not JSON");
}
