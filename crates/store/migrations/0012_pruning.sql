-- Lets a link to a run that was pruned say so. Times are Unix milliseconds.
CREATE TABLE pruned_runs (id TEXT PRIMARY KEY, pruned_at INTEGER NOT NULL) STRICT, WITHOUT ROWID;

-- The minutes in which swept nonces expired. Should the clock return to one, a replay could not be told from a request.
CREATE TABLE swept_minutes (minute INTEGER PRIMARY KEY) STRICT;
CREATE TRIGGER nonces_swept AFTER DELETE ON nonce_log BEGIN
    INSERT OR IGNORE INTO swept_minutes SELECT DISTINCT (value ->> 1) / 60000 FROM json_each(old.nonces);
END;
