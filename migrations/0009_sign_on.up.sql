-- What a server's authorization server has granted to Toolgate.
ALTER TABLE servers
    ADD COLUMN grant_id         uuid, -- new at each connection
    ADD COLUMN grant_summary    text NOT NULL DEFAULT '',
    ADD COLUMN sealed_grant     bytea,
    ADD COLUMN grant_lease      uuid, -- of the one renewal in progress
    ADD COLUMN grant_busy_until timestamptz NOT NULL DEFAULT 'epoch'; -- when that lease, or the pause after a failure, ends

-- An admin who has been sent to an authorization server, and has not come back yet.
CREATE TABLE grant_requests (
    org_id         uuid NOT NULL,
    id             uuid NOT NULL,
    server_id      uuid NOT NULL,
    user_id        uuid NOT NULL,
    state_hash     bytea NOT NULL,
    sealed_request bytea NOT NULL,
    expires_at     timestamptz NOT NULL,
    PRIMARY KEY (org_id, id),
    UNIQUE (org_id, user_id, server_id),
    FOREIGN KEY (org_id, server_id) REFERENCES servers ON DELETE CASCADE,
    FOREIGN KEY (org_id, user_id) REFERENCES members ON DELETE CASCADE
);

CALL protect_table('grant_requests', 'SELECT, INSERT, UPDATE, DELETE');
CREATE POLICY tenant ON grant_requests USING (org_id = scoped_org());

-- An account that logs in through an OpenID provider. Its password_hash is empty.
ALTER TABLE users
    ADD COLUMN sso_issuer  text COLLATE "C",
    ADD COLUMN sso_subject text COLLATE "C",
    ADD UNIQUE (sso_issuer, sso_subject);
CALL protect_table('users', 'DELETE');
