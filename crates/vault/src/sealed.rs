//! Bytes encrypted under a passphrase, with Argon2id and AES-256-GCM.
//!
//! | bytes | content |
//! |---|---|
//! | 7 + 1 | `MSVAULT`, and the format version |
//! | 8 | the start of SHA-256 of the purpose |
//! | 4 + 4 + 16 | Argon2id memory in KiB and passes (big-endian), and salt |
//! | 12 | nonce |
//! | any + 16 | ciphertext and tag, which also authenticates everything above |
//! | 32 | SHA-256 of everything above, which tells damage from a wrong passphrase |

use aes_gcm::aead::{Aead, Payload};
use aes_gcm::{Aes256Gcm, KeyInit};
use argon2::{Algorithm, Argon2, Params, Version};
use protocol::random_bytes;
use secrecy::{ExposeSecret, SecretString};
use sha2::{Digest, Sha256};
use zeroize::Zeroizing;

use crate::VaultError;

pub(crate) const MAX_BYTES: usize = 64 << 20;

const MAGIC: &[u8] = b"MSVAULT";
const VERSION: u8 = 1;
const MEMORY_KIB: u32 = 64 * 1024;
const PASSES: u32 = 3;
/// The cost is read before anything is authenticated, so a file must not be able to ask for any amount.
const MAX_MEMORY_KIB: u32 = 512 * 1024;
const MAX_PASSES: u32 = 8;

/// Encrypts `plaintext` so that it opens only for the same `purpose`. Slow by design: call it off the async threads.
pub fn seal(purpose: &str, passphrase: &SecretString, plaintext: &[u8]) -> Result<Vec<u8>, VaultError> {
    Key::derive(passphrase, Derivation::fresh())?.seal(purpose, plaintext)
}

/// Undoes [`seal`], and is as slow.
pub fn open(purpose: &str, passphrase: &SecretString, sealed: &[u8]) -> Result<Zeroizing<Vec<u8>>, VaultError> {
    let sealed = Sealed::parse(purpose, sealed)?;
    Key::derive(passphrase, sealed.derivation)?.open(&sealed)
}

/// Everything but the passphrase that decides a key.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Derivation {
    memory_kib: u32,
    passes: u32,
    salt: [u8; 16],
}

impl Derivation {
    pub fn fresh() -> Self {
        Self { memory_kib: MEMORY_KIB, passes: PASSES, salt: random_bytes() }
    }
}

pub(crate) struct Key {
    pub derivation: Derivation,
    bytes: Zeroizing<[u8; 32]>,
}

impl Key {
    pub fn derive(passphrase: &SecretString, derivation: Derivation) -> Result<Self, VaultError> {
        let passphrase = passphrase.expose_secret().as_bytes();
        if passphrase.is_empty() {
            return Err(VaultError::EmptyPassphrase);
        }
        let mut bytes = Zeroizing::new([0; 32]);
        Params::new(derivation.memory_kib, derivation.passes, 1, None)
            .map(|params| Argon2::new(Algorithm::Argon2id, Version::V0x13, params))
            .and_then(|argon2| argon2.hash_password_into(passphrase, &derivation.salt, &mut *bytes))
            .map_err(|error| VaultError::Derivation(error.to_string()))?;
        Ok(Self { derivation, bytes })
    }

    pub fn seal(&self, purpose: &str, plaintext: &[u8]) -> Result<Vec<u8>, VaultError> {
        let Derivation { memory_kib, passes, salt } = self.derivation;
        let nonce: [u8; 12] = random_bytes();
        let (memory_kib, passes) = (memory_kib.to_be_bytes(), passes.to_be_bytes());
        let mut bytes = [MAGIC, &[VERSION], &purpose_tag(purpose), &memory_kib, &passes, &salt, &nonce].concat();
        let ciphertext = self.cipher().encrypt(&nonce.into(), Payload { msg: plaintext, aad: &bytes });
        bytes.extend(ciphertext.map_err(|_| VaultError::TooLarge)?);
        bytes.extend(Sha256::digest(&bytes));
        if bytes.len() > MAX_BYTES { Err(VaultError::TooLarge) } else { Ok(bytes) }
    }

    pub fn open(&self, sealed: &Sealed) -> Result<Zeroizing<Vec<u8>>, VaultError> {
        let payload = Payload { msg: sealed.ciphertext, aad: sealed.header };
        self.cipher()
            .decrypt(&sealed.nonce.into(), payload)
            .map(Zeroizing::new)
            .map_err(|_| VaultError::WrongPassphrase)
    }

    fn cipher(&self) -> Aes256Gcm {
        Aes256Gcm::new((&*self.bytes).into())
    }
}

/// An intact file that has not been decrypted.
pub(crate) struct Sealed<'a> {
    pub derivation: Derivation,
    nonce: [u8; 12],
    header: &'a [u8],
    ciphertext: &'a [u8],
}

impl<'a> Sealed<'a> {
    pub fn parse(purpose: &str, bytes: &'a [u8]) -> Result<Self, VaultError> {
        if bytes.len() > MAX_BYTES {
            return Err(VaultError::TooLarge);
        }
        if !bytes.starts_with(MAGIC) {
            return Err(damaged("it is not one of Mandate Studio's, or its start is lost"));
        }
        let intact = bytes.split_last_chunk::<32>().filter(|(body, checksum)| Sha256::digest(body)[..] == checksum[..]);
        let (body, _) = intact.ok_or_else(|| damaged("it was cut short or altered"))?;

        let mut rest = body.get(MAGIC.len()..).unwrap_or_default();
        let [version] = take(&mut rest)?;
        if version != VERSION {
            return Err(VaultError::NewerFormat(version));
        }
        if take(&mut rest)? != purpose_tag(purpose) {
            return Err(VaultError::WrongPurpose(purpose.to_owned()));
        }
        let (memory_kib, passes) = (u32::from_be_bytes(take(&mut rest)?), u32::from_be_bytes(take(&mut rest)?));
        if memory_kib > MAX_MEMORY_KIB || passes > MAX_PASSES {
            return Err(damaged("it asks for more memory or time than any real one does"));
        }
        let derivation = Derivation { memory_kib, passes, salt: take(&mut rest)? };
        let nonce = take(&mut rest)?;
        Ok(Self { derivation, nonce, header: &body[..body.len() - rest.len()], ciphertext: rest })
    }
}

fn take<const N: usize>(rest: &mut &[u8]) -> Result<[u8; N], VaultError> {
    let (field, after) = rest.split_first_chunk().ok_or_else(|| damaged("its header is incomplete"))?;
    *rest = after;
    Ok(*field)
}

fn purpose_tag(purpose: &str) -> [u8; 8] {
    let digest = Sha256::digest(purpose);
    std::array::from_fn(|index| digest[index])
}

fn damaged(cause: &str) -> VaultError {
    VaultError::Damaged(cause.to_owned())
}
