//! Versions, and limits on size.

use protocol::mandate::{Chain, Form, IssueError, MAX_LINKS, MAX_TOKEN_BYTES, Pasted};
use serde_json::{Value, json};

use super::*;

fn v1(mut link: Value) -> Value {
    link["v"] = json!(1);
    link
}

#[test]
fn v1_links_are_read_as_the_sdk_reads_them() {
    // Array-index keys are where the v1 key order differs from JCS.
    let mut indexed = task_body();
    indexed["taskConstraints"]["actionLimits"] = json!({"10": 1, "9": 1, "!": 1});
    let snake_case = json!({"v": 1, "seed": 1, "body": {
        "mandate_tier": "intent", "mandate_id": "old", "parent_mandate_id": null,
        "grantor": party(1).did, "grantee": party(2).did, "expires_at": "2027-01-01T01:00:00.123456+00:00",
        "constraints": {"spend_limit_usd": 500.0, "session_limit_usd": 1e-7, "merchant_category": "Māori 😀"},
    }});
    let chains = [
        vec![v1(link(0, spending_body()))],
        vec![v1(link(0, spending_body())), link(1, spending_body())],
        vec![v1(link(0, indexed.clone())), v1(link(1, indexed))],
        vec![snake_case],
        vec![v1(link(1, spending_body()))],
    ];
    let signed = ask_sdk(chains.iter().map(|links| sign_call(links)));
    let text = |index: usize| signed[index]["text"].as_str().unwrap();
    for (index, form) in [Form::V1, Form::V1, Form::V1, Form::V1SnakeCase].into_iter().enumerate() {
        assert_eq!(signed[index]["refusal"], Value::Null);
        let chain = verify(text(index), now()).unwrap();
        assert_eq!(chain.links()[0].form, form);
        verify(&chain.text(), now()).expect("it survives being written again");
    }
    assert!(signed[4]["refusal"].is_string());
    assert_eq!(fault_in(text(4)).1, "parentMandateId");

    let pass_on = |index| {
        let parent = verify(text(index), now()).unwrap();
        party(2).delegate(&parent, party(3).did, grant(&json!({}), Some(parent.leaf())), now())
    };
    assert_eq!(verify(&pass_on(0).unwrap().text(), now()).unwrap().links()[1].form, Form::V2);
    assert!(matches!(pass_on(3), Err(IssueError::Unchainable)));
}

#[test]
fn the_version_and_the_ancestors_must_agree() {
    let token = decode(&issue(Form::V2, &[json!({"spendLimitUsd": 5})]).text());
    for (path, value, field) in
        [("v", json!(3), "v"), ("v", json!("2"), "v"), ("v", json!(1), "chain"), ("chain", json!(null), "chain")]
    {
        let mut token = token.clone();
        set(&mut token, path, value);
        assert_eq!(fault_in(&encode(&token)).1, field);
    }
}

#[test]
fn a_chain_never_mixes_forms_or_kinds() {
    let text = |form, terms| issue(form, &[terms]).text();
    let (money, actions) = (|| json!({"spendLimitUsd": 5}), || json!({"allowed": ["book"]}));
    for links in [
        [text(Form::V2, actions()), text(Form::Jwt, actions())],
        [text(Form::Jwt, actions()), text(Form::Jwt, money())],
        [text(Form::V2, actions()), text(Form::V2, money())],
    ] {
        assert_eq!(Chain::from_tokens(&links).unwrap_err().link, Some(1));
    }
}

/// Parsing has no keys, so whatever it refuses is refused before any signature check.
#[test]
fn a_ninth_link_is_neither_issued_nor_parsed() {
    for (form, terms) in [
        (Form::V2, json!({"spendLimitUsd": 5})),
        (Form::V2, json!({"allowed": ["book"]})),
        (Form::Jwt, json!({"spendLimitUsd": 5})),
    ] {
        let longest = issue(form, &vec![terms.clone(); MAX_LINKS]);
        verify(&longest.text(), now()).unwrap();
        let refused = party(9).delegate(&longest, party(10).did, grant(&terms, Some(longest.leaf())), now());
        assert!(refused.unwrap_err().to_string().contains("9 links"));

        let too_long = match &longest.tokens()[..] {
            [only] => {
                let mut token = decode(only);
                token["chain"].as_array_mut().unwrap().push(json!("never read"));
                encode(&token)
            }
            _ => format!("{}~never-read", longest.text()),
        };
        assert!(Chain::parse(&too_long).unwrap_err().message.contains("9 links"));
    }
}

#[test]
fn oversized_and_overnested_tokens_are_refused_unread() {
    let over = "e".repeat(MAX_TOKEN_BYTES + 1);
    let halves = [&over[..1000], &over[1000..]];
    for fault in [Chain::parse(&over).err(), Chain::from_tokens(&halves).err(), Pasted::read(&over).err()] {
        assert!(fault.unwrap().message.contains("256 KiB"));
    }
    assert!(!Chain::parse(&over[1..]).unwrap_err().message.contains("256 KiB"));
    let nested = protocol::b64u::encode("[".repeat(100_000));
    assert!(Chain::parse(&nested).unwrap_err().message.contains("recursion limit"));
}
