ALTER TABLE agents
    ADD COLUMN personal_keys boolean NOT NULL DEFAULT false,
    ADD COLUMN key_issued_by text COLLATE "C" NOT NULL DEFAULT ''; -- the email of the one member who has been shown its key

-- The audit log knows who was shown the keys that exist, as far back as it is kept.
DO $$
DECLARE
    org uuid;
    orgs uuid[];
BEGIN
    PERFORM set_config('toolgate.scope', 'directory', true);
    orgs := ARRAY(SELECT id FROM organizations);
    FOREACH org IN ARRAY orgs LOOP
        PERFORM set_config('toolgate.scope', org::text, true);
        UPDATE agents SET key_issued_by = issued.actor
        FROM (
            SELECT DISTINCT ON (target) target, actor FROM audit_log
            WHERE org_id = org AND kind = 'change' AND action IN ('agent.created', 'agent.key_rotated') ORDER BY target, time DESC) issued
        WHERE agents.org_id = org AND agents.name = issued.target;
    END LOOP;
    PERFORM set_config('toolgate.scope', '', true);
END
$$;

-- A personal key is a connection with a key in place of a code, and is good at every URL of its agent.
ALTER TABLE client_connections
    ALTER COLUMN code_hash DROP NOT NULL,
    ADD COLUMN key_hash bytea,
    ADD CONSTRAINT code_or_key CHECK ((code_hash IS NULL) <> (key_hash IS NULL));

CREATE INDEX audit_log_person ON audit_log (org_id, person, time) WHERE person <> '';

-- As before, and a call with a person behind it is also counted under that person.
CREATE OR REPLACE VIEW uncounted_calls WITH (security_invoker) AS
SELECT c.org_id, m.subject::text COLLATE "C" AS subject, m.minute::timestamptz AS minute, m.server::text AS server,
    m.name::text AS name, m.outcome::text AS outcome, m.calls::bigint AS calls, m.would_be::bigint AS would_be
FROM audit_chains c, LATERAL (
    SELECT CASE WHEN tail.tool IS NOT NULL THEN 'tool' WHEN tail.agent IS NOT NULL THEN 'agent' ELSE 'person' END AS subject,
        coalesce(tail.tool, tail.agent, tail.person) AS name,
        tail.minute, tail.server, tail.outcome, count(*) AS calls, count(*) FILTER (WHERE tail.would_be <> '') AS would_be
    FROM (
        SELECT a.kind, date_bin('1 minute', a.time, 'epoch') AS minute, a.server, a.tool, a.agent, a.person, a.outcome, a.would_be FROM audit_log a
        WHERE a.org_id = c.org_id AND a.chain = c.id AND a.seq > c.head_seq - c.uncounted AND a.seq <= c.head_seq
        ORDER BY a.seq OFFSET 0) tail
    WHERE tail.kind = 'call' GROUP BY tail.minute, tail.server, tail.outcome, GROUPING SETS (tail.tool, tail.agent, tail.person)
    HAVING tail.person IS DISTINCT FROM '') m;
