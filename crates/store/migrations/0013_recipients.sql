-- An agent signs a spending child to itself for each remote sub-agent, and this names that sub-agent.
ALTER TABLE mandates ADD COLUMN meant_for TEXT;

-- The address that a mandate was sent to, for each payment that holds its budget. NULL counts as any.
CREATE TABLE entrusted_payments (
    mandate_id TEXT NOT NULL,
    payment_id TEXT NOT NULL,
    recipient TEXT,
    -- In a copy that is made for a test: what its original had used, which has no payment here.
    carried INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (mandate_id, payment_id)
) STRICT, WITHOUT ROWID;
INSERT INTO entrusted_payments SELECT mandate_id, id, NULL, 0 FROM payments WHERE action = '';
