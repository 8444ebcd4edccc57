ALTER TABLE servers ADD COLUMN credentials text NOT NULL DEFAULT 'shared' CHECK (credentials IN ('shared', 'per_person'));

-- A member's own credential for a server: headers, or an OAuth grant.
CREATE TABLE personal_credentials (
    org_id           uuid NOT NULL,
    id               uuid NOT NULL, -- derived from the server and the member; what is sealed is tied to it
    server_id        uuid NOT NULL,
    user_id          uuid NOT NULL,
    revision         uuid NOT NULL, -- new at each connection
    sealed_headers   bytea,
    sealed_grant     bytea,
    grant_summary    text NOT NULL, -- JSON; empty for headers
    grant_lease      uuid,
    grant_busy_until timestamptz NOT NULL DEFAULT 'epoch',
    differing_tools  text NOT NULL DEFAULT '{}', -- JSON
    connected_at     timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (org_id, id),
    UNIQUE (org_id, server_id, user_id),
    FOREIGN KEY (org_id, server_id) REFERENCES servers ON DELETE CASCADE,
    FOREIGN KEY (org_id, user_id) REFERENCES members ON DELETE CASCADE
);
CREATE INDEX ON personal_credentials (org_id, user_id);

CALL protect_table('personal_credentials', 'SELECT, INSERT, UPDATE, DELETE');
CREATE POLICY tenant ON personal_credentials USING (org_id = scoped_org());
