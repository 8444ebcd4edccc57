-- The earlier calls that made a flow hold this one, as JSON.
ALTER TABLE approvals ADD COLUMN because text NOT NULL DEFAULT '';
