//! Keys on their way out, and the files that keys, logs and backups travel in.

use std::io::{ErrorKind, Read, Write};
use std::path::Path;

use protocol::key_file::{self, KeyFormat, PublicKeyFormat};
use serde::Deserialize;
use ts_rs::TS;
use zeroize::Zeroizing;

use crate::{Error, Result, Studio};

#[derive(Clone, Copy, Debug, Deserialize, TS)]
#[serde(tag = "half", content = "format", rename_all = "camelCase")]
pub enum KeyExport {
    Private(KeyFormat),
    Public(PublicKeyFormat),
}

impl Studio {
    /// The text of a key file. For a rotatable identity it is the current key alone; a backup moves all of one.
    pub async fn export_key(&self, who: &str, export: KeyExport) -> Result<Zeroizing<String>> {
        match export {
            KeyExport::Private(format) => {
                let did = self.own_entry(who).await?.did;
                self.require_person("exporting a private key").await?;
                Ok(key_file::export_secret(&self.signer(&did).await?.key, format))
            }
            KeyExport::Public(format) => {
                let key = self.resolve_key(&self.entry(who).await?.did).await.map_err(Error::refused)?;
                Ok(key_file::export_public(&key, format).into())
            }
        }
    }
}

/// The file appears whole, readable by the user alone, and never in place of another.
pub fn write_new_file(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || {
        let absolute = std::path::absolute(path)?;
        let mut file = tempfile::NamedTempFile::new_in(absolute.parent().ok_or(ErrorKind::IsADirectory)?)?;
        file.write_all(bytes)?;
        file.as_file().sync_all()?;
        file.persist_noclobber(path).map(drop).map_err(|failure| failure.error)
    };
    write().map_err(|error: std::io::Error| match error.kind() {
        ErrorKind::AlreadyExists => {
            Error::refused(format!("{} already exists and was left as it is; choose a new name", path.display()))
        }
        kind => Error::failed(format!("cannot write {}: {kind}", path.display())),
    })
}

/// Reads one byte more than `limit` at most, so that whoever has the limit can refuse it without the rest being read.
pub fn read_file(path: &Path, limit: usize) -> Result<Zeroizing<Vec<u8>>> {
    let mut bytes = Zeroizing::new(Vec::new());
    let read = std::fs::File::open(path).and_then(|file| file.take(limit as u64 + 1).read_to_end(&mut bytes));
    read.map_err(|error| Error::bad_input(format!("cannot read {}: {error}", path.display())))?;
    Ok(bytes)
}
