ALTER TABLE approvals DROP COLUMN because;
