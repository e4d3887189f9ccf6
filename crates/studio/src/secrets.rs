//! Which store new secrets go to, and where each existing one is.

use secrecy::SecretString;
use serde::Serialize;
use ts_rs::TS;
use vault::Custody;

use crate::{Error, Result, Studio, Topic};

#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct KeyStorage {
    /// Where a new key would go.
    pub custody: Custody,
    /// Why it cannot be used now, if it cannot.
    pub problem: Option<String>,
    /// A passphrase vault exists, so a passphrase opens it and does not create one.
    pub has_vault: bool,
    pub vault_unlocked: bool,
}

impl Studio {
    /// May wait on the keychain, so the window asks only after it has painted.
    pub async fn key_storage(&self) -> KeyStorage {
        let (custody, vault_unlocked) = (self.custody(), self.vault.is_unlocked());
        let problem = match custody {
            Custody::Keychain => self.vault.keychain_status().await.err(),
            Custody::Passphrase => (!vault_unlocked).then_some(vault::VaultError::Locked),
            Custody::Temporary => None,
        };
        KeyStorage {
            custody,
            problem: problem.map(|problem| problem.to_string()),
            has_vault: self.vault.has_file(),
            vault_unlocked,
        }
    }

    /// Opens the passphrase vault, or chooses the passphrase of a new one.
    pub async fn unlock_vault(&self, passphrase: SecretString) -> Result<()> {
        self.vault.unlock(passphrase).await?;
        self.notices.changed(Topic::Settings);
        Ok(())
    }

    /// Approving, issuing, trusting and exporting need the window, a terminal or the passphrase, none of which an
    /// agent's child process is given.
    pub(crate) async fn require_person(&self, doing: &str) -> Result<()> {
        if self.options.attended || self.options.temporary {
            return Ok(());
        }
        // With no vault yet any passphrase opens one, which must not let a program act for keys in the keychain.
        let in_keychain = sqlx::query_scalar("SELECT count(*) FROM secrets WHERE custody = 'keychain'");
        if self.options.passphrase.is_none() || in_keychain.fetch_one(self.store.reader()).await? {
            return Err(Error::refused(format!(
                "{doing} needs a person: use the window or a terminal, or keep every key in the passphrase vault and set MANDATE_STUDIO_PASSPHRASE"
            )));
        }
        self.open_vault().await
    }

    pub(crate) async fn secret(&self, name: &str) -> Result<Option<SecretString>> {
        // A trial has identities of its own, and borrows only the tokens of the agents that it calls.
        let Some(trial) = self.trial.as_ref().filter(|_| name.starts_with("bearer/")) else {
            return self.own_secret(name).await;
        };
        let secret = trial.stage.host.own_secret(name).await?;
        Ok(secret.inspect(|secret| trial.stage.note_secret(secret)))
    }

    async fn own_secret(&self, name: &str) -> Result<Option<SecretString>> {
        let Some(custody) = self.custody_of(name).await? else { return Ok(None) };
        if custody == Custody::Passphrase {
            self.open_vault().await?;
        }
        let missing = || {
            let place = match custody {
                Custody::Passphrase => format!("the vault {}", self.options.home.join("vault").display()),
                _ => format!("the {custody} store"),
            };
            Error::failed(format!(
                "the secret {name} is no longer in {place}; restore that from a copy, restore your identities from their backup, or enter the secret again"
            ))
        };
        self.vault.get(custody, name).await?.ok_or_else(missing).map(Some)
    }

    pub(crate) async fn custody_of(&self, name: &str) -> Result<Option<Custody>> {
        let query = sqlx::query_scalar::<_, String>("SELECT custody FROM secrets WHERE name = ?").bind(name);
        query
            .fetch_optional(self.store.reader())
            .await?
            .map(|custody| custody.parse().map_err(Error::failed))
            .transpose()
    }

    pub(crate) async fn set_secret(&self, name: &str, secret: SecretString) -> Result<()> {
        let (custody, earlier) = (self.custody(), self.custody_of(name).await?);
        self.open_vault().await?;
        self.vault.set(custody, name, secret).await?;
        sqlx::query("REPLACE INTO secrets VALUES (?, ?)")
            .bind(name)
            .bind(custody.as_str())
            .execute(self.store.writer())
            .await?;
        if let Some(earlier) = earlier.filter(|earlier| *earlier != custody) {
            // The new value is safe; a store that is out of reach now keeps a copy that nothing reads.
            let _ = self.vault.delete(earlier, name).await;
        }
        Ok(())
    }

    pub(crate) async fn delete_secret(&self, name: &str) -> Result<()> {
        let Some(custody) = self.custody_of(name).await? else { return Ok(()) };
        self.open_vault().await?;
        self.vault.delete(custody, name).await?;
        sqlx::query("DELETE FROM secrets WHERE name = ?").bind(name).execute(self.store.writer()).await?;
        Ok(())
    }

    pub(crate) fn custody(&self) -> Custody {
        if self.options.temporary {
            Custody::Temporary
        } else if self.options.passphrase.is_some() || self.vault.is_unlocked() || self.vault.has_file() {
            Custody::Passphrase
        } else {
            Custody::Keychain
        }
    }

    /// Deriving the key is slow on purpose, so the passphrase from the environment is used only when a secret is.
    async fn open_vault(&self) -> Result<()> {
        if let Some(passphrase) = self.options.passphrase.clone().filter(|_| !self.vault.is_unlocked()) {
            self.vault.unlock(passphrase).await?;
        }
        Ok(())
    }
}
