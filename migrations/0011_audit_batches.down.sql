SELECT set_config('toolgate.scope', 'drain', true);
INSERT INTO audit_counts AS c (org_id, span, subject, start, server, name, outcome, calls, would_be)
SELECT org_id, span, subject, date_bin(span * interval '1 second', minute, 'epoch'), server, name, outcome, sum(calls), sum(would_be)
FROM uncounted_calls, unnest(ARRAY[60, 3600, 86400]) AS span GROUP BY 1, 2, 3, 4, 5, 6, 7
ON CONFLICT (org_id, span, subject, start, server, name, outcome)
DO UPDATE SET calls = c.calls + excluded.calls, would_be = c.would_be + excluded.would_be;

DROP VIEW uncounted_calls;
ALTER TABLE audit_chains DROP COLUMN uncounted;
ALTER POLICY tenant_read ON audit_log USING (org_id = scoped_org());
ALTER POLICY tenant ON audit_counts USING (org_id = scoped_org());
DROP FUNCTION in_drain CASCADE; -- with the drain's policies

CREATE OR REPLACE FUNCTION scoped_org() RETURNS uuid LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT nullif(nullif(current_setting('toolgate.scope', true), ''), 'directory')::uuid
$$;
