-- Times are Unix milliseconds, and money is micro-dollars.

-- One row for each link. Ids are unique across grantors, so that a child can never be moved under a twin of its parent.
CREATE TABLE mandates (
    seq INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    parent_id TEXT REFERENCES mandates (id),
    grantor TEXT NOT NULL,
    grantee TEXT NOT NULL,
    digest TEXT NOT NULL,
    origin TEXT NOT NULL,
    ends_at INTEGER NOT NULL,
    revoked_at INTEGER,
    -- From the root down to this link.
    chain TEXT NOT NULL
) STRICT;
CREATE INDEX mandates_by_parent ON mandates (parent_id, grantee);
CREATE INDEX mandates_by_grantee ON mandates (grantee, ends_at);
CREATE INDEX mandates_revoked ON mandates (id, grantor) WHERE revoked_at IS NOT NULL;

-- Running totals, descendants included, so a balance never scans the payments.
CREATE TABLE totals (
    mandate_id TEXT PRIMARY KEY REFERENCES mandates (id),
    spent INTEGER NOT NULL CHECK (spent >= 0),
    held INTEGER NOT NULL CHECK (held >= 0),
    counts TEXT NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE payments (
    id TEXT PRIMARY KEY,
    mandate_id TEXT NOT NULL REFERENCES mandates (id),
    -- A JSON list of the ids that it counts against.
    links TEXT NOT NULL,
    agent TEXT NOT NULL,
    action TEXT NOT NULL,
    run_id TEXT,
    amount INTEGER NOT NULL CHECK (amount >= 0),
    state TEXT NOT NULL,
    at INTEGER NOT NULL
) STRICT;
CREATE INDEX payments_by_state ON payments (state, at);

CREATE TABLE approvals (
    id TEXT PRIMARY KEY,
    state TEXT NOT NULL,
    expires_at INTEGER NOT NULL,
    request TEXT NOT NULL,
    -- The person's signed answer.
    answer TEXT
) STRICT;
CREATE INDEX approvals_waiting ON approvals (expires_at) WHERE state = 'waiting';

CREATE TABLE audit (
    seq INTEGER PRIMARY KEY,
    hash TEXT NOT NULL,
    entry TEXT NOT NULL
) STRICT;
CREATE TRIGGER audit_keeps_its_rows BEFORE DELETE ON audit BEGIN SELECT RAISE(ABORT, 'the audit log is append-only'); END;
CREATE TRIGGER audit_keeps_its_text BEFORE UPDATE ON audit BEGIN SELECT RAISE(ABORT, 'the audit log is append-only'); END;
