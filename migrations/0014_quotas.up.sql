-- Workers read audit_full with the rest of an organisation's configuration. scans counts those of the hour scan_hour.
ALTER TABLE organizations
    ADD COLUMN audit_full boolean NOT NULL DEFAULT false,
    ADD COLUMN scan_hour timestamptz NOT NULL DEFAULT 'epoch',
    ADD COLUMN scans bigint NOT NULL DEFAULT 0;

-- A running total of the text in a chain's rows after measured_from. Reading the rows before it would stall an upgrade.
ALTER TABLE audit_chains ADD COLUMN text_bytes bigint NOT NULL DEFAULT 0, ADD COLUMN measured_from bigint NOT NULL DEFAULT 0;
SELECT set_config('toolgate.scope', 'drain', true);
UPDATE audit_chains SET measured_from = head_seq;
SELECT set_config('toolgate.scope', '', true);

-- Beside its text, a row counts 1 KiB for its fixed columns, its indexes and its result.
CREATE VIEW audit_usage WITH (security_invoker) AS
SELECT org_id, sum((head_seq - base_seq) * 1024 + text_bytes)::bigint AS bytes FROM audit_chains GROUP BY org_id;

DO $$
BEGIN
    IF to_regrole('toolgate_app') IS NOT NULL THEN
        GRANT SELECT ON audit_usage TO toolgate_app;
    END IF;
END
$$;
