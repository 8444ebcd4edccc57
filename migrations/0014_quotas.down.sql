DO $$
BEGIN
    IF to_regrole('toolgate_app') IS NOT NULL THEN
        REVOKE DELETE ON policy_versions FROM toolgate_app;
    END IF;
END
$$;
DROP VIEW audit_usage;
ALTER TABLE audit_chains DROP COLUMN text_bytes, DROP COLUMN measured_from;
ALTER TABLE organizations DROP COLUMN audit_full, DROP COLUMN scan_hour, DROP COLUMN scans;
