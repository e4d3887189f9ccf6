use sha2::{Digest, Sha256};
use vault::{VaultError, open, seal};

fn reopen(bytes: &[u8]) -> VaultError {
    open("backup", &"right".into(), bytes).unwrap_err()
}

/// Changes the header as a forger would, with a checksum to match.
fn forged(sealed: &[u8], at: usize, bytes: &[u8]) -> Vec<u8> {
    let mut body = sealed[..sealed.len() - 32].to_vec();
    body[at..at + bytes.len()].copy_from_slice(bytes);
    body.extend(Sha256::digest(&body));
    body
}

#[test]
fn opens_only_with_its_passphrase_and_purpose() {
    let sealed = seal("backup", &"right".into(), b"seeds").unwrap();
    assert_eq!(*open("backup", &"right".into(), &sealed).unwrap(), b"seeds");
    assert!(matches!(open("backup", &"wrong".into(), &sealed), Err(VaultError::WrongPassphrase)));
    assert!(matches!(open("vault", &"right".into(), &sealed), Err(VaultError::WrongPurpose(_))));
    assert!(matches!(seal("backup", &"".into(), b"seeds"), Err(VaultError::EmptyPassphrase)));

    let relabelled = forged(&sealed, 8, &Sha256::digest("vault")[..8]);
    assert!(matches!(open("vault", &"right".into(), &relabelled), Err(VaultError::WrongPassphrase)));
}

#[test]
fn damage_anywhere_is_not_taken_for_a_wrong_passphrase() {
    let sealed = seal("backup", &"right".into(), b"seeds").unwrap();
    for at in 0..sealed.len() {
        let mut flipped = sealed.clone();
        flipped[at] ^= 1;
        assert!(matches!(reopen(&flipped), VaultError::Damaged(_)), "flipped at {at}");
        assert!(matches!(reopen(&sealed[..at]), VaultError::Damaged(_)), "cut at {at}");
    }
}

#[test]
fn a_header_cannot_ask_for_any_cost_or_format() {
    let sealed = seal("backup", &"right".into(), b"seeds").unwrap();
    assert!(matches!(reopen(&forged(&sealed, 7, &[2])), VaultError::NewerFormat(2)));
    for cost_at in [16, 20] {
        assert!(matches!(reopen(&forged(&sealed, cost_at, &[0xff; 4])), VaultError::Damaged(_)));
        assert!(matches!(reopen(&forged(&sealed, cost_at, &[0; 4])), VaultError::Derivation(_)));
    }
    assert!(matches!(reopen(&vec![0; (64 << 20) + 1]), VaultError::TooLarge));
}
