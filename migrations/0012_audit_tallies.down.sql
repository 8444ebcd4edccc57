-- uncounted_calls stays as it is, since its rows add up to the same.
CREATE TABLE audit_counts (
    org_id   uuid NOT NULL REFERENCES organizations ON DELETE CASCADE,
    span     integer NOT NULL,
    subject  text COLLATE "C" NOT NULL,
    start    timestamptz NOT NULL,
    server   text COLLATE "C" NOT NULL,
    name     text COLLATE "C" NOT NULL,
    outcome  text COLLATE "C" NOT NULL,
    calls    bigint NOT NULL,
    would_be bigint NOT NULL,
    PRIMARY KEY (org_id, span, subject, start, server, name, outcome)
);

LOCK TABLE audit_tallies;
SELECT set_config('toolgate.scope', 'drain', true);
INSERT INTO audit_counts
SELECT org_id, span, subject, start, server, name, outcome, sum(calls), sum(would_be) FROM counted_calls GROUP BY 1, 2, 3, 4, 5, 6, 7;
SELECT set_config('toolgate.scope', '', true);

DROP VIEW counted_calls;
DROP TABLE audit_tallies;
DROP FUNCTION summed;
DROP TYPE call_count;

CALL protect_table('audit_counts', 'SELECT, INSERT, UPDATE, DELETE');
CREATE POLICY tenant ON audit_counts USING (org_id = (SELECT scoped_org()));
CREATE POLICY drain_read ON audit_counts FOR SELECT USING ((SELECT in_drain()));
CREATE POLICY drain_add ON audit_counts FOR INSERT WITH CHECK ((SELECT in_drain()));
CREATE POLICY drain_raise ON audit_counts FOR UPDATE USING ((SELECT in_drain()));
