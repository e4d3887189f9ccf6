//! A row of `identities`.

use std::fmt;

use protocol::{Did, PublicKey};
use serde::{Deserialize, Serialize};
use sqlx::SqliteConnection;

use super::Directory;
use crate::{Error, Result, now};

const LONGEST_NAME: usize = 80;

/// Its serialised form is part of the backup format.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, sqlx::FromRow)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Entry {
    #[sqlx(try_from = "String")]
    pub did: Did,
    pub name: Option<String>,
    /// We hold its key.
    pub own: bool,
    pub human: bool,
    pub public_key: Option<String>,
    pub next_key: Option<String>,
    pub stands_in_for: Option<String>,
    pub created_at: i64,
    pub revoked_at: Option<i64>,
}

impl Entry {
    pub(super) fn own(name: &str, did: Did, key: &PublicKey, human: bool) -> Self {
        let name = Some(name.trim().to_owned());
        Self { name, own: true, human, public_key: Some(key.to_string()), ..Self::caller(did) }
    }

    pub(super) fn caller(did: Did) -> Self {
        Self {
            did,
            name: None,
            own: false,
            human: false,
            public_key: None,
            next_key: None,
            stands_in_for: None,
            created_at: now().millis(),
            revoked_at: None,
        }
    }

    /// The public halves of the keys that it has in the vault.
    pub(super) fn own_keys(&self) -> impl Iterator<Item = PublicKey> {
        [&self.public_key, &self.next_key].into_iter().flatten().filter(|_| self.own).filter_map(|key| key.parse().ok())
    }

    pub(super) fn check_name(&self, directory: &Directory) -> Result<()> {
        let Some(name) = &self.name else { return Ok(()) };
        if !(1..=LONGEST_NAME).contains(&name.chars().count())
            || name.starts_with("did:")
            || name.contains(char::is_control)
        {
            return Err(Error::bad_input(format!(
                "a name has 1 to {LONGEST_NAME} characters on one line, and does not start with did:"
            )));
        }
        match directory.by_name(name) {
            Some(other) if other.did != self.did => {
                Err(Error::refused(format!("there is already an identity named {name}")))
            }
            _ => Ok(()),
        }
    }

    pub(super) async fn insert(&self, database: &mut SqliteConnection) -> Result<()> {
        self.write("INSERT INTO identities VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", database).await
    }

    /// Inserts or updates. A revocation is never undone.
    pub(super) async fn save(&self, database: &mut SqliteConnection) -> Result<()> {
        let upsert =
            "INSERT INTO identities VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9) ON CONFLICT (did) DO UPDATE SET
            name = ?2, own = ?3, human = ?4, public_key = ?5, next_key = ?6, revoked_at = ifnull(revoked_at, ?9)";
        self.write(upsert, database).await
    }

    async fn write(&self, statement: &'static str, database: &mut SqliteConnection) -> Result<()> {
        let query = sqlx::query(statement)
            .bind(self.did.as_str())
            .bind(&self.name)
            .bind(self.own)
            .bind(self.human)
            .bind(&self.public_key)
            .bind(&self.next_key)
            .bind(&self.stands_in_for)
            .bind(self.created_at)
            .bind(self.revoked_at);
        match query.execute(database).await {
            Err(sqlx::Error::Database(error)) if error.is_unique_violation() => {
                Err(Error::refused("an identity with that name or DID was added at the same moment"))
            }
            written => Ok(written.map(drop)?),
        }
    }
}

/// The name that people read.
impl fmt::Display for Entry {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.name.clone().unwrap_or_else(|| self.did.short()))
    }
}
