//! Private keys go between Rust and files: the webview only ever names a path.

use std::path::{Path, PathBuf};

use protocol::kel::MAX_LOG_BYTES;
use protocol::key_file::MAX_KEY_FILE_BYTES;
use studio::identity::*;
use studio::{Error, Result};

commands! { |_, studio|
    identities() -> Vec<Identity> => studio.identities().await;
    identity(who: String) -> IdentityDetail => studio.identity_detail(&who).await;
    create_identity(identity: NewIdentity) -> Identity => studio.create_identity(identity).await;
    rename_identity(who: String, name: String) -> Identity => studio.rename_identity(&who, &name).await;
    trust_identity(request: TrustRequest) -> Identity => studio.trust_identity(request).await;
    untrust_identity(who: String) -> Identity => studio.untrust_identity(&who).await;
    resolve_did(did: String) -> ResolvedDid => studio.resolve_did(&did).await;

    preview_key_action(who: String, action: KeyAction) -> KeyActionPreview =>
        studio.preview_key_action(&who, action).await;
    apply_key_action(who: String, action: KeyAction, reason: Option<String>) -> KeyActionOutcome =>
        studio.apply_key_action(&who, action, reason.as_deref()).await;
    send_key_log(who: String) -> () => studio.send_key_log(&who).await;

    import_identity(identity: NewIdentity, path: PathBuf) -> Identity =>
        studio.import_identity(identity, &read_file(full(&path)?, MAX_KEY_FILE_BYTES)?).await;
    export_key(who: String, export: KeyExport, path: PathBuf) -> () =>
        write_new_file(full(&path)?, studio.export_key(&who, export).await?.as_bytes());
    import_key_log(path: PathBuf) -> KeyHistory => studio.import_key_log(&read_file(full(&path)?, MAX_LOG_BYTES)?).await;
    export_key_log(who: String, path: PathBuf) -> () =>
        write_new_file(full(&path)?, studio.export_key_log(&who).await?.as_bytes());
    back_up_identities(path: PathBuf, passphrase: String) -> BackupSummary =>
        studio.back_up_identities(full(&path)?, passphrase.into()).await;
    restore_identities(path: PathBuf, passphrase: String) -> BackupSummary =>
        studio.restore_identities(&read_file(full(&path)?, MAX_BACKUP_BYTES)?, passphrase.into()).await;

    encrypt_payload(who: String, json: String) -> String =>
        Ok(format!("{:#}", studio.encrypt_payload(&who, json.as_bytes()).await?));
    decrypt_payload(who: String, json: String) -> String =>
        Ok(format!("{:#}", studio.decrypt_payload(Some(&who), json.as_bytes()).await?));
}

/// A window has no working folder that the user could know.
fn full(path: &Path) -> Result<&Path> {
    if path.is_absolute() { Ok(path) } else { Err(Error::bad_input("type the file's full path, or browse for it")) }
}
