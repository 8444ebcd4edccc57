CREATE OR REPLACE VIEW uncounted_calls WITH (security_invoker) AS
SELECT c.org_id, m.subject::text COLLATE "C" AS subject, m.minute::timestamptz AS minute, m.server::text AS server,
    m.name::text AS name, m.outcome::text AS outcome, m.calls::bigint AS calls, m.would_be::bigint AS would_be
FROM audit_chains c, LATERAL (
    SELECT CASE WHEN tail.agent IS NULL THEN 'tool' ELSE 'agent' END AS subject, coalesce(tail.tool, tail.agent) AS name,
        tail.minute, tail.server, tail.outcome, count(*) AS calls, count(*) FILTER (WHERE tail.would_be <> '') AS would_be
    FROM (
        SELECT a.kind, date_bin('1 minute', a.time, 'epoch') AS minute, a.server, a.tool, a.agent, a.outcome, a.would_be FROM audit_log a
        WHERE a.org_id = c.org_id AND a.chain = c.id AND a.seq > c.head_seq - c.uncounted AND a.seq <= c.head_seq
        ORDER BY a.seq OFFSET 0) tail
    WHERE tail.kind = 'call' GROUP BY tail.minute, tail.server, tail.outcome, GROUPING SETS (tail.tool, tail.agent)) m;

DROP INDEX audit_log_person;

-- Row security would hide the personal keys from this statement.
ALTER TABLE client_connections NO FORCE ROW LEVEL SECURITY;
DELETE FROM client_connections WHERE key_hash IS NOT NULL;
ALTER TABLE client_connections FORCE ROW LEVEL SECURITY;
ALTER TABLE client_connections DROP COLUMN key_hash, ALTER COLUMN code_hash SET NOT NULL;

ALTER TABLE agents DROP COLUMN personal_keys, DROP COLUMN key_issued_by;
