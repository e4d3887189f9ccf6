use std::io;
use std::path::PathBuf;

const WAY_OUT: &str = "restore it from a copy, or move it away and restore your identities from their backup";

#[derive(Debug, thiserror::Error)]
pub enum VaultError {
    #[error("there is no usable keychain ({0}); start one, or use the passphrase vault")]
    NoKeychain(String),
    #[error("the keychain is locked; unlock it and try again")]
    KeychainLocked,
    #[error("the keychain did not answer within {0} seconds; if it is asking for its password, enter it and try again")]
    KeychainSilent(u64),
    #[error("the keychain failed: {0}")]
    Keychain(String),
    #[error("the vault is locked; enter its passphrase")]
    Locked,
    #[error("the passphrase cannot be empty")]
    EmptyPassphrase,
    #[error("the passphrase is wrong")]
    WrongPassphrase,
    #[error("the encrypted file cannot be read: {0}")]
    Damaged(String),
    #[error("the vault {} is damaged and was left untouched: {cause}; {WAY_OUT}", path.display())]
    DamagedVault { path: PathBuf, cause: String },
    #[error("the vault {} was written by a newer Mandate Studio and was left untouched; update this one", .0.display())]
    NewerVault(PathBuf),
    #[error("the file was encrypted for another use, not as {0:?}")]
    WrongPurpose(String),
    #[error("the encrypted file has format {0}, which needs a newer Mandate Studio")]
    NewerFormat(u8),
    #[error("an encrypted file holds at most {} MiB", crate::sealed::MAX_BYTES >> 20)]
    TooLarge,
    #[error("no key could be derived from the passphrase: {0}")]
    Derivation(String),
    #[error("cannot use {}: {cause}", path.display())]
    File { path: PathBuf, cause: io::Error },
    #[error("the vault was interrupted before it finished")]
    Interrupted,
}
