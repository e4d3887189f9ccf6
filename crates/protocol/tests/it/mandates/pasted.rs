use protocol::mandate::{Form, Pasted};
use protocol::presentation::{Presentation, PresentedRequest};
use serde_json::json;

use super::*;

fn as_people_paste(text: &str) -> Vec<String> {
    let lines: Vec<_> = text.as_bytes().chunks(61).map(|line| str::from_utf8(line).unwrap()).collect();
    vec![
        text.to_owned(),
        format!("  {text}\n"),
        lines.join("\n"),
        lines.join("\r\n\t "),
        lines.join("\u{200b}"),
        format!("\"{text}\","),
        format!("'{text}';"),
        format!("`{text}`"),
        format!("“{text}”"),
        format!("Bearer {text}"),
        format!("authorization: bearer {text}"),
        format!("\"Aroha-Mandate: {}\"", lines.join("\n")),
        format!("\u{feff}{text}\r\n"),
        format!("{text}=="),
    ]
}

#[test]
fn a_pasted_chain_reads_as_the_clean_one() {
    let (money, both) = (json!({"spendLimitUsd": 5}), json!({"spendLimitUsd": 5, "allowed": ["book"]}));
    for (form, terms) in [(Form::V2, money.clone()), (Form::V2, both), (Form::Jwt, money)] {
        let chain = issue(form, &[terms.clone(), terms]);
        let (text, tokens) = (chain.text(), chain.tokens());
        let carriers = [
            json!(tokens),
            json!({"id": "1", "chain": text}),
            json!({"token": text}),
            json!({"v": 1, "chain": tokens}),
            json!({"message": "hello", "context": {"aroha": {"chain": tokens}}}),
        ];
        for pasted in as_people_paste(&text).into_iter().chain(carriers.map(|json| format!("\u{feff}{json:#}"))) {
            let read = Pasted::read(&pasted).unwrap_or_else(|fault| panic!("{fault}: {pasted}"));
            assert_eq!((read.chain.text(), read.presentation.is_some()), (text.clone(), false));
        }
    }
}

#[test]
fn a_pasted_header_gives_its_chain_and_its_holder() {
    let chain = issue(Form::V2, &[json!({"spendLimitUsd": 5})]);
    let request = PresentedRequest { audience: "did:aroha:shop", method: "GET", target: "/", body: b"" };
    for pasted in as_people_paste(&Presentation::sign(&chain, &party(2), &request, now()).unwrap()) {
        let read = Pasted::read(&pasted).unwrap();
        assert_eq!((read.chain.text(), read.presentation.unwrap().holder), (chain.text(), party(2).did));
    }
}

#[test]
fn what_is_not_a_token_is_named() {
    let token = issue(Form::V2, &[json!({"spendLimitUsd": 5})]).text();
    for (pasted, cause) in [
        (" \n", "is empty"),
        ("Bearer ", "is empty"),
        ("hello, world", "not a whole mandate token"),
        ("https://shop.example", "a JWT has three parts"),
        ("{\"chain\": [", "the JSON is broken"),
        ("{\"chain\": [{}]}", "holds no mandate"),
        ("{}", "holds no mandate"),
    ] {
        let fault = Pasted::read(pasted).err().unwrap();
        assert!(fault.message.contains(cause), "{pasted}: {fault}");
    }
    for length in 1..token.len() {
        assert!(Pasted::read(&token[..length]).is_err(), "cut at {length}");
    }
}
