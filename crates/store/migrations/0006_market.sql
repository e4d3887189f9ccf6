-- What our agents have promised as providers. Times are Unix milliseconds.
CREATE TABLE reservations (
    token TEXT PRIMARY KEY,
    provider TEXT NOT NULL,
    -- Only this DID can commit or cancel it.
    holder TEXT NOT NULL,
    expires_at INTEGER NOT NULL,
    -- JSON: the calls, the price and the chain, as they were when it was reserved.
    promise TEXT NOT NULL,
    -- JSON: how far it has got. Every change replaces one exact value, which is what settles a race.
    stage TEXT NOT NULL,
    -- The caller's held payment that covers the commit tool. It covers one reservation only.
    covered_by TEXT UNIQUE
) STRICT, WITHOUT ROWID;
CREATE INDEX reservations_unused ON reservations (expires_at) WHERE stage = '"held"';

CREATE TABLE reputation (
    did TEXT PRIMARY KEY,
    score INTEGER NOT NULL,
    committed INTEGER NOT NULL DEFAULT 0,
    compensated INTEGER NOT NULL DEFAULT 0,
    failed INTEGER NOT NULL DEFAULT 0,
    quotes_asked INTEGER NOT NULL DEFAULT 0,
    quotes_answered INTEGER NOT NULL DEFAULT 0
) STRICT, WITHOUT ROWID;

-- `kind` is payment or refund, and `signed` the receipt with its arguments, as JSON.
CREATE TABLE receipts (
    payment_id TEXT NOT NULL,
    kind TEXT NOT NULL,
    signed TEXT NOT NULL,
    PRIMARY KEY (payment_id, kind)
) STRICT, WITHOUT ROWID;

-- The latest call that took a mandate beyond this ledger. Only that call's receipt can settle its hold.
CREATE TABLE entrusted (
    mandate_id TEXT PRIMARY KEY,
    payment_id TEXT NOT NULL,
    -- What its receipt says was spent, in micro-dollars.
    receipted INTEGER
) STRICT, WITHOUT ROWID;
