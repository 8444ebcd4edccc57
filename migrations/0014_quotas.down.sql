DROP VIEW audit_usage;
ALTER TABLE audit_chains DROP COLUMN text_bytes, DROP COLUMN measured_from;
ALTER TABLE organizations DROP COLUMN audit_full, DROP COLUMN scan_hour, DROP COLUMN scans;
