CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT, WITHOUT ROWID;
-- Names this folder's secrets in the keychain, and its ledger to the agents that share it.
INSERT INTO settings VALUES ('home', json_quote(lower(hex(randomblob(16)))));

-- Where each secret is kept. The secrets themselves are never here.
CREATE TABLE secrets (name TEXT PRIMARY KEY, custody TEXT NOT NULL) STRICT, WITHOUT ROWID;

-- Identities whose keys we hold (`own`), and the people and callers that the user trusts.
CREATE TABLE identities (
    did TEXT PRIMARY KEY,
    name TEXT UNIQUE,
    own INTEGER NOT NULL,
    human INTEGER NOT NULL,
    -- Always set for our own; for others, a pinned key.
    public_key TEXT,
    -- The key that a rotatable identity of ours has committed to.
    next_key TEXT,
    -- The DID in an agent file whose key we lack.
    stands_in_for TEXT UNIQUE,
    created_at INTEGER NOT NULL,
    revoked_at INTEGER
) STRICT;

-- The longest verified log of each rotatable DID. A fork blocks the DID for good.
CREATE TABLE key_logs (did TEXT PRIMARY KEY, events TEXT NOT NULL, forked_at INTEGER) STRICT;

-- Rises with every change to the two tables above, so that each process knows when its copy is stale.
CREATE TABLE directory_version (version INTEGER NOT NULL) STRICT;
INSERT INTO directory_version VALUES (0);
CREATE TRIGGER identity_added AFTER INSERT ON identities BEGIN UPDATE directory_version SET version = version + 1; END;
CREATE TRIGGER identity_changed AFTER UPDATE ON identities BEGIN UPDATE directory_version SET version = version + 1; END;
CREATE TRIGGER identity_removed AFTER DELETE ON identities BEGIN UPDATE directory_version SET version = version + 1; END;
CREATE TRIGGER key_log_added AFTER INSERT ON key_logs BEGIN UPDATE directory_version SET version = version + 1; END;
CREATE TRIGGER key_log_changed AFTER UPDATE ON key_logs BEGIN UPDATE directory_version SET version = version + 1; END;

-- Definitions in a project's files that the user has seen and accepted.
CREATE TABLE project_trust (
    project TEXT NOT NULL,
    subject TEXT NOT NULL,
    digest TEXT NOT NULL,
    PRIMARY KEY (project, subject)
) STRICT, WITHOUT ROWID;

CREATE TABLE runs (
    seq INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    project TEXT NOT NULL,
    agent TEXT NOT NULL,
    caller TEXT NOT NULL,
    session_id TEXT NOT NULL,
    -- The process that drives it, until it ends.
    owner TEXT,
    summary TEXT NOT NULL
) STRICT;
CREATE INDEX runs_by_project ON runs (project, seq);
CREATE INDEX runs_by_session ON runs (session_id);
CREATE INDEX runs_unfinished ON runs (owner) WHERE owner IS NOT NULL;

-- Each row is a JSON list of the events that reached the disk together.
CREATE TABLE run_events (run_id TEXT NOT NULL, events TEXT NOT NULL) STRICT;
CREATE INDEX run_events_by_run ON run_events (run_id);

-- Session memory. Each row is a JSON list of one turn's messages; the key covers project, agent, caller and session.
CREATE TABLE session_turns (session_key TEXT NOT NULL, messages TEXT NOT NULL) STRICT;
CREATE INDEX session_turns_by_key ON session_turns (session_key);

CREATE TABLE nonces (key TEXT PRIMARY KEY, keep_until INTEGER NOT NULL) STRICT, WITHOUT ROWID;
