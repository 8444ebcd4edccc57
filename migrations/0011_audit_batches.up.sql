-- The drain stores the calls of many organisations in one statement, so it has a
-- scope of its own. That reaches the audit tables alone, and deletes nothing.
CREATE FUNCTION in_drain() RETURNS boolean LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT current_setting('toolgate.scope', true) = 'drain'
$$;

CREATE OR REPLACE FUNCTION scoped_org() RETURNS uuid LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT nullif(nullif(nullif(current_setting('toolgate.scope', true), ''), 'directory'), 'drain')::uuid
$$;

-- Locking a row takes a policy for UPDATE; this one lets no update through.
CREATE POLICY drain_read ON organizations FOR SELECT USING ((SELECT in_drain()));
CREATE POLICY drain_lock ON organizations FOR UPDATE USING ((SELECT in_drain())) WITH CHECK (false);

-- Beside another policy this one is a filter, which should not read the scope for each row.
ALTER POLICY tenant_read ON audit_log USING (org_id = (SELECT scoped_org()));
CREATE POLICY drain_read ON audit_log FOR SELECT USING ((SELECT in_drain()));
CREATE POLICY drain_append ON audit_log FOR INSERT WITH CHECK ((SELECT in_drain()) AND kind = 'call');

CREATE POLICY drain_append ON audit_results FOR INSERT WITH CHECK ((SELECT in_drain()));

CREATE POLICY drain_read ON audit_chains FOR SELECT USING ((SELECT in_drain()));
CREATE POLICY drain_extend ON audit_chains FOR UPDATE USING ((SELECT in_drain()));

ALTER POLICY tenant ON audit_counts USING (org_id = (SELECT scoped_org()));
CREATE POLICY drain_read ON audit_counts FOR SELECT USING ((SELECT in_drain()));
CREATE POLICY drain_add ON audit_counts FOR INSERT WITH CHECK ((SELECT in_drain()));
CREATE POLICY drain_raise ON audit_counts FOR UPDATE USING ((SELECT in_drain()));

-- Raising six counts costs more than storing a call, so a chain's last rows wait
-- to be counted together. Whoever reads audit_counts must add uncounted_calls.
ALTER TABLE audit_chains ADD COLUMN uncounted bigint NOT NULL DEFAULT 0;

-- With sorting switched off, ORDER BY and OFFSET hold the planner to the chain's index.
CREATE VIEW uncounted_calls WITH (security_invoker) AS
SELECT c.org_id, m.subject::text COLLATE "C" AS subject, m.minute::timestamptz AS minute, m.server::text AS server,
    m.name::text AS name, m.outcome::text AS outcome, m.calls::bigint AS calls, m.would_be::bigint AS would_be
FROM audit_chains c, LATERAL (
    SELECT unnest(ARRAY['tool', 'agent']) AS subject, unnest(ARRAY[tail.tool, tail.agent]) AS name, tail.minute, tail.server, tail.outcome,
        count(*) AS calls, count(*) FILTER (WHERE tail.would_be <> '') AS would_be
    FROM (
        SELECT a.kind, date_bin('1 minute', a.time, 'epoch') AS minute, a.server, a.tool, a.agent, a.outcome, a.would_be FROM audit_log a
        WHERE a.org_id = c.org_id AND a.chain = c.id AND a.seq > c.head_seq - c.uncounted AND a.seq <= c.head_seq
        ORDER BY a.seq OFFSET 0) tail
    WHERE tail.kind = 'call' GROUP BY tail.minute, tail.server, tail.tool, tail.agent, tail.outcome) m;

DO $$
BEGIN
    IF to_regrole('toolgate_app') IS NOT NULL THEN
        GRANT SELECT ON uncounted_calls TO toolgate_app;
    END IF;
END
$$;
