ALTER TABLE servers ADD COLUMN client_oauth boolean NOT NULL DEFAULT false;
ALTER TABLE organizations ADD COLUMN require_other_approver boolean NOT NULL DEFAULT false;

-- The agents that a member below admin may connect a client as.
CREATE TABLE agent_members (
    org_id   uuid NOT NULL,
    agent_id uuid NOT NULL,
    user_id  uuid NOT NULL,
    PRIMARY KEY (org_id, agent_id, user_id),
    FOREIGN KEY (org_id, agent_id) REFERENCES agents ON DELETE CASCADE,
    FOREIGN KEY (org_id, user_id) REFERENCES members ON DELETE CASCADE
);

-- A member's consent that a client act as an agent on a server. Its tokens are good only while the row exists.
CREATE TABLE client_connections (
    org_id       uuid NOT NULL,
    id           uuid NOT NULL,
    user_id      uuid NOT NULL,
    agent_id     uuid NOT NULL,
    server_id    uuid NOT NULL,
    client_id    text NOT NULL,
    client_name  text NOT NULL,
    redirect_uri text NOT NULL,
    challenge    text NOT NULL,
    code_hash    bytea NOT NULL, -- kept after use, so that a second use is noticed
    family_hash  bytea, -- of what all its refresh tokens share; null until the code is used
    refresh_hash bytea, -- of the current one
    created_at   timestamptz NOT NULL DEFAULT now(),
    refreshed_at timestamptz,
    expires_at   timestamptz NOT NULL, -- of the code, and then of the current refresh token
    PRIMARY KEY (org_id, id),
    UNIQUE (org_id, code_hash),
    UNIQUE (org_id, family_hash),
    FOREIGN KEY (org_id, user_id) REFERENCES members ON DELETE CASCADE,
    FOREIGN KEY (org_id, agent_id) REFERENCES agents ON DELETE CASCADE,
    FOREIGN KEY (org_id, server_id) REFERENCES servers ON DELETE CASCADE
);
CREATE INDEX ON client_connections (org_id, user_id);

CALL protect_table('agent_members', 'SELECT, INSERT, DELETE');
CREATE POLICY tenant ON agent_members USING (org_id = scoped_org());

CALL protect_table('client_connections', 'SELECT, INSERT, DELETE, UPDATE (family_hash, refresh_hash, refreshed_at, expires_at)');
CREATE POLICY tenant ON client_connections USING (org_id = scoped_org());

-- One rule for giving a connection and for taking it away.
CREATE FUNCTION may_connect(org uuid, member uuid, agent uuid) RETURNS boolean LANGUAGE sql STABLE AS $$
    SELECT EXISTS (SELECT FROM members WHERE org_id = org AND user_id = member AND role IN ('admin', 'owner'))
        OR EXISTS (SELECT FROM agent_members WHERE org_id = org AND user_id = member AND agent_id = agent)
$$;
