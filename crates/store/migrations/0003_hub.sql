-- The local hub. Times are Unix milliseconds.

CREATE TABLE hub_agents (
    seq INTEGER PRIMARY KEY,
    did TEXT NOT NULL UNIQUE,
    did_hash TEXT NOT NULL UNIQUE,
    manifest_cid TEXT NOT NULL,
    public_key TEXT NOT NULL,
    endpoint_url TEXT,
    -- A JSON array.
    capability_ids TEXT NOT NULL DEFAULT '[]',
    visibility TEXT NOT NULL,
    -- False while the agent's key event log gives it no key.
    active INTEGER NOT NULL DEFAULT 1,
    key_version INTEGER NOT NULL DEFAULT 1,
    key_rotated_at INTEGER,
    registered_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL
) STRICT;
CREATE INDEX hub_agents_by_manifest ON hub_agents (manifest_cid);

-- A row's id is its agent's seq.
CREATE VIRTUAL TABLE hub_search USING fts5 (text, tokenize = 'unicode61 remove_diacritics 2');
CREATE TRIGGER hub_agents_leave_search AFTER DELETE ON hub_agents BEGIN
    DELETE FROM hub_search WHERE rowid = old.seq;
END;

CREATE TABLE hub_challenges (
    nonce TEXT PRIMARY KEY,
    did TEXT NOT NULL,
    expires_at INTEGER NOT NULL
) STRICT;

CREATE TABLE hub_pins (
    cid TEXT PRIMARY KEY,
    content BLOB NOT NULL
) STRICT;

-- The longest verified key event log of each rotatable DID.
CREATE TABLE hub_key_logs (
    did TEXT PRIMARY KEY,
    controller TEXT,
    events TEXT NOT NULL,
    -- Set for good once two different logs of this DID have been seen.
    forked INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX hub_key_logs_by_controller ON hub_key_logs (controller);
