DROP FUNCTION approval_status;
DROP TABLE approvals;
