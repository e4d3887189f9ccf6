-- The words of each finished run, under the run's `seq`. The text itself is in the trace.
CREATE VIRTUAL TABLE run_words USING fts5 (words, content = '', contentless_delete = 1, detail = none);

-- Attempts within the last minute at calls that a policy limits.
CREATE TABLE recent_calls (key TEXT NOT NULL, at INTEGER NOT NULL) STRICT;
CREATE INDEX recent_calls_by_key ON recent_calls (key);

-- The spending chain that is presented beside a hybrid mandate, and shares its budget.
CREATE TABLE companion_chains (mandate_id TEXT PRIMARY KEY REFERENCES mandates (id), chain TEXT NOT NULL) STRICT;
