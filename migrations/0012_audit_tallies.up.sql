-- Calls that are spread over many tools seldom raise the same count, and a row
-- for each count cost more than the calls' own. So a row holds a period's counts.
CREATE TYPE call_count AS (
    server   text COLLATE "C",
    name     text COLLATE "C",
    outcome  text COLLATE "C",
    calls    bigint,
    would_be bigint -- those of them that shadow mode spared
);

CREATE FUNCTION summed(counts call_count[]) RETURNS call_count[] LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT ARRAY(SELECT (server, name, outcome, sum(calls), sum(would_be))::call_count FROM unnest(counts) GROUP BY server, name, outcome)
$$;

-- Each call is counted once for each span, under its tool and again under its agent.
-- An agent can make up any number of tool names, so a full part is left alone and the next begun.
CREATE TABLE audit_tallies (
    org_id  uuid NOT NULL REFERENCES organizations ON DELETE CASCADE,
    span    integer NOT NULL, -- seconds
    subject text COLLATE "C" NOT NULL, -- tool or agent
    start   timestamptz NOT NULL,
    part    bigint NOT NULL, -- from 0
    counts  call_count[] NOT NULL,
    PRIMARY KEY (org_id, span, subject, start, part)
);
-- No plan depends on what is in the arrays, and sampling them costs more than writing them.
ALTER TABLE audit_tallies ALTER counts SET STATISTICS 0;

-- The lock keeps out a drain that would add to the counts while they are copied.
LOCK TABLE audit_counts;
SELECT set_config('toolgate.scope', 'drain', true);
INSERT INTO audit_tallies
SELECT org_id, span, subject, start, part, array_agg((server, name, outcome, calls, would_be)::call_count)
FROM (SELECT *, (row_number() OVER (PARTITION BY org_id, span, subject, start) - 1) / 4096 AS part FROM audit_counts) c
GROUP BY org_id, span, subject, start, part;
SELECT set_config('toolgate.scope', '', true);
DROP TABLE audit_counts;

CALL protect_table('audit_tallies', 'SELECT, INSERT, UPDATE, DELETE');
CREATE POLICY tenant ON audit_tallies USING (org_id = (SELECT scoped_org()));
CREATE POLICY drain_read ON audit_tallies FOR SELECT USING ((SELECT in_drain()));
CREATE POLICY drain_add ON audit_tallies FOR INSERT WITH CHECK ((SELECT in_drain()));
CREATE POLICY drain_raise ON audit_tallies FOR UPDATE USING ((SELECT in_drain()));

-- Whoever reads this must add uncounted_calls.
CREATE VIEW counted_calls WITH (security_invoker) AS
SELECT t.org_id, t.span, t.subject, t.start, c.server::text AS server, c.name::text AS name, c.outcome::text AS outcome,
    c.calls::bigint AS calls, c.would_be::bigint AS would_be
FROM audit_tallies t, unnest(t.counts) c;

-- As before, but with one row for an agent however many tools it called.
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

DO $$
BEGIN
    IF to_regrole('toolgate_app') IS NOT NULL THEN
        GRANT SELECT ON counted_calls TO toolgate_app;
    END IF;
END
$$;
