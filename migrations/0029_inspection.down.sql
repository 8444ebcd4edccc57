CREATE OR REPLACE VIEW audit_usage WITH (security_invoker) AS
SELECT org_id, sum((head_seq - base_seq) * 1024 + text_bytes)::bigint AS bytes FROM audit_chains GROUP BY org_id;

DROP TABLE stored_result_totals, stored_results, audit_inspections;
ALTER TABLE organizations DROP COLUMN result_retention_days;
ALTER TABLE servers DROP COLUMN audit_results;
ALTER TABLE audit_log DROP COLUMN findings;
