-- Rows of mandates and approvals are wide, so lists and counts are answered from indexes.
CREATE INDEX mandates_by_end ON mandates (ends_at);
CREATE INDEX mandates_by_grantor ON mandates (grantor, ends_at);
CREATE INDEX mandates_by_origin ON mandates (origin, parent_id);
CREATE INDEX approvals_answered ON approvals (expires_at) WHERE answer IS NOT NULL;
