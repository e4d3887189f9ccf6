use protocol::canonical::{jcs, legacy_js, legacy_python};
use protocol::json::parse_strict;
use serde_json::{Value, json};

use super::ask_sdk;
use super::generate::Dice;

fn number(dice: &mut Dice) -> Value {
    match dice.below(3) {
        0 => json!(dice.below(usize::MAX) >> dice.below(64)),
        1 => json!(dice.below(1000) as f64 * 10_f64.powi(dice.below(50) as i32 - 25)),
        _ => json!(f64::from_bits(dice.below(usize::MAX) as u64)),
    }
}

fn text(dice: &mut Dice) -> String {
    let pieces = [
        "0",
        "9",
        "10",
        "4294967294",
        "4294967295",
        "a",
        "!",
        "\"\\/",
        "\n\u{1f}",
        "\u{7f}ā\u{2028}",
        "\u{fb33}",
        "😀",
    ];
    (0..dice.below(3)).map(|_| *dice.pick(&pieces)).collect()
}

fn value(dice: &mut Dice, depth: usize) -> Value {
    match dice.below(if depth == 0 { 3 } else { 6 }) {
        0 | 1 => number(dice),
        2 => json!(text(dice)),
        3 => (0..4).map(|_| value(dice, depth - 1)).collect(),
        _ => (0..6).map(|_| (text(dice), value(dice, depth - 1))).collect(),
    }
}

#[test]
fn all_three_forms_match_the_sdks() {
    let mut dice = Dice::seeded();
    let texts: Vec<_> = (0..400).map(|_| value(&mut dice, 2).to_string()).collect();
    for (text, sdk) in texts.iter().zip(ask_sdk(texts.iter().map(|text| json!({"call": "canonical", "text": text})))) {
        let value = parse_strict(text.as_bytes()).unwrap();
        assert_eq!(json!([jcs(&value), legacy_js(&value), legacy_python(&value)]), sdk);
    }
}

#[test]
fn json_that_readers_could_disagree_on_is_refused() {
    for text in [r#"{"a":1,"\u0061":2}"#, r#"[{"a":{"b":1,"b":1}}]"#, r#""\ud800""#, "NaN", "1e999", "{} {}"] {
        assert!(parse_strict(text.as_bytes()).is_err(), "{text}");
    }
}
