ALTER TABLE payments ADD COLUMN payee TEXT;

ALTER TABLE approvals ADD COLUMN saga_id TEXT;
CREATE INDEX approvals_by_saga ON approvals (saga_id) WHERE saga_id IS NOT NULL;
CREATE INDEX approvals_of_runs ON approvals (state, expires_at) WHERE saga_id IS NULL;
CREATE INDEX approvals_of_sagas ON approvals (state, expires_at, saga_id) WHERE saga_id IS NOT NULL;

-- What a saga was started with: its project, plan, inputs and chain. Later edits to the file do not reach it.
CREATE TABLE saga_setups (digest TEXT PRIMARY KEY, project TEXT NOT NULL, name TEXT NOT NULL, setup TEXT NOT NULL) STRICT;

CREATE TABLE sagas (
    seq INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    setup TEXT NOT NULL REFERENCES saga_setups (digest),
    state TEXT NOT NULL,
    error TEXT,
    -- The process that drives it. None does once it has ended, or while it waits for a person.
    owner TEXT,
    stop_asked INTEGER NOT NULL DEFAULT 0,
    started_at INTEGER NOT NULL,
    changed_at INTEGER NOT NULL
) STRICT;
CREATE INDEX sagas_driven ON sagas (owner) WHERE owner IS NOT NULL;

-- Each row holds the steps that changed, and what is about to be done with them.
CREATE TABLE saga_log (saga INTEGER NOT NULL, entry TEXT NOT NULL) STRICT;
CREATE INDEX saga_log_by_saga ON saga_log (saga);

-- Lets one statement write the entries of many sagas, and bring their rows up to date.
CREATE VIEW saga_writes (id, setup, state, error, owner, at, entry) AS SELECT '', '', '', '', '', 0, '' WHERE false;
CREATE TRIGGER saga_written INSTEAD OF INSERT ON saga_writes BEGIN
    INSERT INTO sagas (id, setup, state, error, owner, started_at, changed_at)
    VALUES (new.id, new.setup, new.state, new.error, new.owner, new.at, new.at)
    ON CONFLICT (id) DO UPDATE SET state = new.state, error = new.error, owner = new.owner, changed_at = new.at;
    INSERT INTO saga_log SELECT seq, new.entry FROM sagas WHERE id = new.id;
END;
