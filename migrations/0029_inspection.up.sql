-- JSON: what inspection found in a call's arguments. The row's hash covers it.
ALTER TABLE audit_log ADD COLUMN findings text NOT NULL DEFAULT '';

ALTER TABLE servers ADD COLUMN audit_results text NOT NULL DEFAULT 'none' CHECK (audit_results IN ('none', 'redacted'));
ALTER TABLE organizations ADD COLUMN result_retention_days integer NOT NULL DEFAULT 7;

-- What inspection found in the replies to a call. A task's may come long after the call has ended, so a call can have several.
CREATE TABLE audit_inspections (
    org_id  uuid NOT NULL REFERENCES organizations ON DELETE CASCADE,
    call_id uuid NOT NULL,
    digest  bigint NOT NULL, -- of the report, so that the same one is stored once
    report  text NOT NULL, -- JSON
    PRIMARY KEY (org_id, call_id, digest)
);

CALL protect_table('audit_inspections', 'SELECT, INSERT, DELETE');
CREATE POLICY tenant_read ON audit_inspections FOR SELECT USING (org_id = (SELECT scoped_org()));
CREATE POLICY tenant_expire ON audit_inspections FOR DELETE
    USING (org_id = scoped_org() AND call_id < (SELECT first_id_at(now() - interval '23 hours')));
CREATE POLICY drain_append ON audit_inspections FOR INSERT WITH CHECK ((SELECT in_drain()));

-- What calls returned, for the servers that keep it.
CREATE TABLE stored_results (
    org_id         uuid NOT NULL REFERENCES organizations ON DELETE CASCADE,
    call_id        uuid NOT NULL,
    reader_id      uuid NOT NULL, -- the only account that may read it, or the nil UUID
    truncated      boolean NOT NULL,
    sealed_content bytea NOT NULL,
    PRIMARY KEY (org_id, call_id)
);
ALTER TABLE stored_results ALTER COLUMN sealed_content SET STORAGE EXTERNAL; -- it does not compress

-- A running total, since the quota is checked every few seconds.
CREATE TABLE stored_result_totals (
    org_id uuid PRIMARY KEY REFERENCES organizations ON DELETE CASCADE,
    bytes  bigint NOT NULL
);

CALL protect_table('stored_results', 'SELECT, INSERT, UPDATE, DELETE');
CREATE POLICY tenant ON stored_results USING (org_id = (SELECT scoped_org()));
CREATE POLICY drain_read ON stored_results FOR SELECT USING ((SELECT in_drain()));
CREATE POLICY drain_append ON stored_results FOR INSERT WITH CHECK ((SELECT in_drain()));

CALL protect_table('stored_result_totals', 'SELECT, INSERT, UPDATE');
CREATE POLICY tenant ON stored_result_totals USING (org_id = (SELECT scoped_org()));
CREATE POLICY drain_read ON stored_result_totals FOR SELECT USING ((SELECT in_drain()));
CREATE POLICY drain_append ON stored_result_totals FOR INSERT WITH CHECK ((SELECT in_drain()));
CREATE POLICY drain_add ON stored_result_totals FOR UPDATE USING ((SELECT in_drain()));

CREATE OR REPLACE VIEW audit_usage WITH (security_invoker) AS
SELECT org_id, sum(bytes)::bigint AS bytes FROM (
    SELECT org_id, (head_seq - base_seq) * 1024 + text_bytes AS bytes FROM audit_chains
    UNION ALL SELECT org_id, bytes FROM stored_result_totals
) parts GROUP BY org_id;
