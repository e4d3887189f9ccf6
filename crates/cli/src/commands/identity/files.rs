//! Keys and backups, on their way to and from files.

use std::path::{Path, PathBuf};

use secrecy::SecretString;
use serde_json::json;
use studio::identity::{BackupSummary, KeyExport, MAX_BACKUP_BYTES, read_file, write_new_file};
use studio::{Error, Result, Studio};

use crate::output::{Exit, Output, WAITING, paint, plain};
use crate::terminal;

const PASSPHRASE_VARIABLE: &str = "MANDATE_STUDIO_BACKUP_PASSPHRASE";

#[derive(Clone, clap::Args)]
pub struct Export {
    who: String,
    /// A new file that only you can read. Without one, the key is printed
    file: Option<PathBuf>,
    /// The public key, not the private one
    #[arg(long)]
    public: bool,
    /// hex (the default), env or pem; with --public, raw (the default) or pem
    #[arg(long)]
    format: Option<String>,
}

impl Export {
    pub async fn run(self, studio: &Studio, output: Output) -> Result<Exit> {
        let format = self.format.as_deref();
        let (export, field) = match self.public {
            true => (format.unwrap_or("raw").parse().map(KeyExport::Public), "publicKey"),
            false => (format.unwrap_or("hex").parse().map(KeyExport::Private), "privateKey"),
        };
        let key = studio.export_key(&self.who, export.map_err(Error::bad_input)?).await?;
        let mut result = json!(studio.identity(&self.who).await?);
        let Some(path) = self.file.filter(|path| path != Path::new("-")) else {
            result[field] = key.trim_end().into();
            return output.show(&result, |_| key.to_string());
        };
        write_new_file(&path, key.as_bytes())?;
        result["path"] = path.to_string_lossy().into();
        output.show(&result, |_| plain(format!("Saved {}.", path.display())))
    }
}

pub async fn back_up(studio: &Studio, output: Output, file: &str) -> Result<Exit> {
    let summary = studio.back_up_identities(Path::new(file), passphrase(terminal::ask_new_passphrase)?).await?;
    output.show(&summary, |summary| describe("Saved", summary))
}

pub async fn restore(studio: &Studio, output: Output, file: &str) -> Result<Exit> {
    let backup = read_file(Path::new(file), MAX_BACKUP_BYTES)?;
    let summary = studio.restore_identities(&backup, passphrase(terminal::ask_secret)?).await?;
    output.show(&summary, |summary| describe("Restored", summary))
}

fn passphrase(ask: fn(&str) -> Result<SecretString>) -> Result<SecretString> {
    match std::env::var(PASSPHRASE_VARIABLE) {
        Ok(passphrase) if !passphrase.is_empty() => Ok(passphrase.into()),
        _ if terminal::is_attended() => ask("Backup passphrase: "),
        _ => Err(Error::bad_input(format!(
            "a backup has its own passphrase: set {PASSPHRASE_VARIABLE}, or use a terminal"
        ))),
    }
}

fn describe(done: &str, BackupSummary { own, trusted, logs, notes }: &BackupSummary) -> String {
    let counts = format!("{done}. Your identities: {own}; trusted: {trusted}; key event logs: {logs}.");
    std::iter::once(counts).chain(notes.iter().map(|note| paint(WAITING, note))).collect::<Vec<_>>().join("\n")
}
