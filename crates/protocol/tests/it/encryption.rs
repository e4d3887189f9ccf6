use protocol::encryption::{DecryptError, decrypt, encrypt};
use protocol::{SecretKey, b64u};
use serde_json::{Value, json};
use testkit::{ask_sdk, outside_vectors};

fn key(byte: u8) -> SecretKey {
    SecretKey::from_seed(&[byte; 32])
}

fn body(byte: u8) -> Value {
    json!({"note": "kia ora, Tāmaki 😀".repeat(byte.into()), "fare": 180.5, "legs": [byte, null]})
}

#[test]
fn bodies_cross_to_the_sdk_and_back() {
    let case = |byte| json!({"seed": hex::encode([byte; 32]), "encrypted": encrypt(&body(byte), &key(byte).public())});
    let answers = ask_sdk("encrypted_bodies.py", &(0..16).map(case).collect());
    for byte in 0..16 {
        let answer = &answers[usize::from(byte)];
        assert_eq!(answer["body"], body(byte));
        assert_eq!(decrypt(&answer["encrypted"], &key(byte)), Ok(body(byte)));
    }
}

#[test]
fn the_worked_example_decrypts() {
    let Some(examples) = outside_vectors("examples.json") else { return };
    let seed = hex::decode(examples["keys"]["agent"]["seedHex"].as_str().unwrap()).unwrap();
    let body = decrypt(&examples["encryption"]["encrypted"], &SecretKey::from_seed(&seed.try_into().unwrap()));
    assert_eq!(body.unwrap().to_string(), examples["encryption"]["plaintext"]);
}

#[test]
fn altered_and_unsafe_bodies_are_refused() {
    let [encrypted, again] = [(); 2].map(|()| encrypt(&body(1), &key(1).public()));
    assert_eq!(decrypt(&encrypted, &key(2)), Err(DecryptError::Unauthentic));
    assert_eq!(decrypt(&json!([]), &key(1)), Err(DecryptError::Algorithm));
    let with = |name: &str, value: Value| {
        let mut altered = encrypted.clone();
        altered[name] = value;
        decrypt(&altered, &key(1)).unwrap_err()
    };
    for name in ["epk", "iv", "ciphertext", "tag"] {
        assert_eq!(with(name, again[name].clone()), DecryptError::Unauthentic);
        assert_eq!(with(name, Value::Null), DecryptError::Member(name));
    }
    assert_eq!(with("tag", b64u::encode([0; 4]).into()), DecryptError::Member("tag"));
    assert_eq!(with("epk", b64u::encode([0; 32]).into()), DecryptError::WeakKey);
    assert_eq!(with("alg", "A256GCM".into()), DecryptError::KeyIncluded);
}
