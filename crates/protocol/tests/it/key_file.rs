use protocol::key_file::{
    KeyFileError, KeyFormat, MAX_KEY_FILE_BYTES, PublicKeyFormat, export_public, export_secret, import_public,
    import_secret,
};
use protocol::keys::KeyError;
use protocol::{Did, PublicKey, SecretKey, b64u};
use serde_json::{Value, json};
use testkit::{ask_sdk, outside_vectors};

/// The first test key of RFC 8032.
const SEED: &str = "9d61b19deffd5a60ba844af492ec2cc44449c5697b326919703bac031cae7f60";

fn key() -> SecretKey {
    SecretKey::from_seed(&hex::decode(SEED).unwrap().try_into().unwrap())
}

/// The public half, since secrets cannot be compared or printed.
fn secret(file: impl AsRef<[u8]>) -> Result<PublicKey, KeyFileError> {
    import_secret(file.as_ref()).map(|key| key.public())
}

#[test]
fn files_cross_to_pythons_cryptography_and_back() {
    let public = key().public();
    let (private_pem, public_pem) =
        (export_secret(&key(), KeyFormat::Pem), export_public(&public, PublicKeyFormat::Pem));
    let answer = ask_sdk("key_files.py", &json!({"private": *private_pem, "public": public_pem}));
    assert_eq!(answer["halvesMatch"], true);
    let bytes = |digits: &Value| hex::decode(digits.as_str().unwrap()).unwrap();
    let forms = |kind: &str, half: &str| {
        let (pem, der) = (bytes(&answer[kind][half][0]), bytes(&answer[kind][half][1]));
        [pem, hex::encode(&der).into_bytes(), b64u::encode(&der).into_bytes(), der]
    };
    for file in forms("Ed25519", "private") {
        assert_eq!((secret(&file), import_public(&file)), (Ok(public), Err(KeyFileError::PrivateNotPublic)));
    }
    for file in forms("Ed25519", "public") {
        assert_eq!((secret(&file), import_public(&file)), (Err(KeyFileError::PublicNotPrivate), Ok(public)));
    }
    let assert_named = |file: Vec<u8>, cause: &str| {
        for message in [secret(&file), import_public(&file)].map(|result| result.unwrap_err().to_string()) {
            assert!(message.contains(cause), "{message}");
        }
    };
    for kind in ["P-256", "RSA", "X25519"] {
        [forms(kind, "private"), forms(kind, "public")].into_iter().flatten().for_each(|file| assert_named(file, kind));
    }
    for cause in ["ECDSA", "encrypted", "OpenSSH"] {
        assert_named(bytes(&answer[cause]), cause);
    }
}

#[test]
fn every_export_imports() {
    for byte in 0..=255 {
        let key = SecretKey::from_seed(&[byte; 32]);
        for format in ["hex", "env", "pem"] {
            assert_eq!(secret(export_secret(&key, format.parse().unwrap())), Ok(key.public()));
        }
        for format in ["raw", "pem"] {
            assert_eq!(
                import_public(export_public(&key.public(), format.parse().unwrap()).as_bytes()),
                Ok(key.public())
            );
        }
    }
    assert!("jwk".parse::<KeyFormat>().is_err());
}

#[test]
fn secrets_are_read_as_people_save_them() {
    let pem = export_secret(&key(), KeyFormat::Pem).to_string();
    for text in [
        format!("  0x{}\r\n", SEED.to_uppercase()),
        format!("\u{feff}\"{SEED}\""),
        format!("\u{feff}export AROHA_PRIVATE_KEY='{SEED}' # mine\r\nPORT=80\r\n"),
        format!("AROHA_PRIVATE_KEY=00\nAROHA_PRIVATE_KEY = \"{SEED}\"\nAROHA_PRIVATE_KEY=\nOLD_AROHA_PRIVATE_KEY=11"),
        format!("Bag Attributes\r\n{}", pem.replace('\n', "\r\n")),
        format!("{pem}{}", export_public(&key().public(), PublicKeyFormat::Pem)),
        pem.replace('\n', " "),
        json!(pem).to_string(),
    ] {
        assert_eq!(secret(&text), Ok(key().public()), "{text}");
    }
    for order in [u16::to_le_bytes, u16::to_be_bytes] {
        let utf16: Vec<u8> = format!("\u{feff}{SEED}\r\n").encode_utf16().flat_map(order).collect();
        assert_eq!(secret(utf16), Ok(key().public()));
    }
    assert_eq!(secret(key().expose_seed()), Ok(key().public()));
}

#[test]
fn public_keys_are_read_as_people_paste_them() {
    let public = key().public();
    let forms = [public.standard_base64(), public.multibase(), Did::from_key(&public).to_string()];
    for text in &forms {
        assert_eq!(import_public(format!(" {text}\n").as_bytes()), Ok(public), "{text}");
        assert_eq!(secret(text), Err(KeyFileError::PublicNotPrivate));
    }
    assert_eq!(import_public(hex::encode(public.as_bytes()).as_bytes()), Ok(public));
    let Some(examples) = outside_vectors("examples.json") else { return };
    assert_eq!(import_public(examples["humanKeyEncodings"]["spkiDerBase64"].as_str().unwrap().as_bytes()), Ok(public));
    assert_eq!(secret(examples["humanKeyEncodings"]["pkcs8DerHex"].as_str().unwrap()), Ok(public));
}

#[test]
fn mistakes_are_named() {
    let did_key = format!("z{}", bs58::encode([&[0xed, 1], &key().public().as_bytes()[..]].concat()).into_string());
    for (text, error) in [
        (" \n".to_owned(), KeyFileError::Empty),
        (SEED[1..].to_owned(), KeyFileError::HexLength(63)),
        (SEED[2..].to_owned(), KeyFileError::HexLength(62)),
        (format!("# AROHA_PRIVATE_KEY={SEED}"), KeyFileError::EnvUnset),
        (format!("AROHA_PRIVATE_KEY={SEED}"), KeyFileError::PrivateNotPublic),
        (export_secret(&key(), KeyFormat::Pem)[..60].to_owned(), KeyFileError::BrokenPem),
        (did_key, KeyFileError::Multicodec),
        (format!("01{}", "00".repeat(31)), KeyError::Weak.into()),
        ("not a key!".to_owned(), KeyFileError::Unrecognised),
        ("0".repeat(MAX_KEY_FILE_BYTES + 1), KeyFileError::TooLarge),
    ] {
        assert_eq!(import_public(text.as_bytes()), Err(error));
    }
}

#[test]
fn a_file_cut_short_never_gives_another_key() {
    for format in [KeyFormat::Hex, KeyFormat::Env, KeyFormat::Pem] {
        let file = export_secret(&key(), format);
        for length in 0..file.len() {
            assert!(secret(&file[..length]).ok().is_none_or(|read| read == key().public()), "{format:?} at {length}");
        }
    }
}
