//! Reaching into the data folder, as time, an accident or a later release would.

use sqlx::{Connection, SqliteConnection};

use super::{RUNTIME, Sandbox};

impl Sandbox {
    /// With a copy of a data folder in `fixtures`.
    pub fn released(name: &str) -> Self {
        let (sandbox, fixtures) = (Self::unused(), testkit::repository().join("crates/cli/tests/fixtures"));
        std::fs::create_dir(sandbox.data()).unwrap();
        for file in ["studio.db", "vault"] {
            std::fs::copy(fixtures.join(name).join(file), sandbox.data().join(file)).unwrap();
        }
        sandbox
    }

    /// Files every stored run, saga and test result under this sandbox's project.
    pub fn adopt_history(&self) {
        self.run(&["identity", "list"]).ok();
        let project = self.project().canonicalize().unwrap();
        for table in ["runs", "saga_setups", "test_runs"] {
            self.sql(&format!("UPDATE {table} SET project = '{}'", project.display()));
        }
    }

    /// Runs SQL on the database, and gives the first column of its rows, which must be numbers.
    #[track_caller]
    pub fn sql(&self, statement: &str) -> Vec<i64> {
        let options = sqlx::sqlite::SqliteConnectOptions::new().filename(self.data().join("studio.db"));
        let rows = RUNTIME.block_on(async {
            let mut database = SqliteConnection::connect_with(&options).await?;
            let rows = sqlx::query_scalar(sqlx::AssertSqlSafe(statement)).fetch_all(&mut database).await?;
            database.close().await.map(|()| rows)
        });
        rows.unwrap()
    }

    /// A file of the data folder, or nothing if there is none.
    pub fn stored(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.data().join(name)).unwrap_or_default()
    }

    pub fn store(&self, name: &str, bytes: &[u8]) {
        std::fs::write(self.data().join(name), bytes).unwrap();
    }

    /// Exports the audit log and checks it. Gives its length and its last hash.
    #[track_caller]
    pub fn verified_audit(&self) -> serde_json::Value {
        let file = format!("audit-{}.jsonl", uuid::Uuid::new_v4());
        self.run(&["audit", "export", &file]).ok();
        self.run(&["audit", "verify", &file]).ok()
    }
}
