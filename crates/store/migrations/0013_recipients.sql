-- An agent signs a spending child to itself for each remote sub-agent, and this names that sub-agent.
ALTER TABLE mandates ADD COLUMN meant_for TEXT;

-- Whom a mandate was sent to, for each payment that holds its budget. NULL counts as anyone.
CREATE TABLE entrusted_payments (
    mandate_id TEXT NOT NULL,
    payment_id TEXT NOT NULL,
    recipient TEXT,
    PRIMARY KEY (mandate_id, payment_id)
) STRICT, WITHOUT ROWID;
INSERT INTO entrusted_payments SELECT mandate_id, id, NULL FROM payments WHERE action = '';
