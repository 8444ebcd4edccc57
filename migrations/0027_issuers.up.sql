-- Which workloads' own JWTs stand for an agent.
CREATE TABLE issuers (
    org_id         uuid NOT NULL,
    id             uuid NOT NULL,
    agent_id       uuid NOT NULL,
    url            text NOT NULL,
    claims         text NOT NULL, -- JSON
    ca_certificate text NOT NULL,
    created_by     text NOT NULL,
    created_at     timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (org_id, id),
    FOREIGN KEY (org_id, agent_id) REFERENCES agents ON DELETE CASCADE
);
CREATE INDEX ON issuers (org_id, agent_id);

CALL protect_table('issuers', 'SELECT, INSERT, DELETE');
CREATE POLICY tenant ON issuers USING (org_id = scoped_org());
