-- JSON from servers is kept as text: jsonb reorders keys, rewrites numbers and refuses \u0000.

CREATE TABLE servers (
    org_id             uuid NOT NULL REFERENCES organizations ON DELETE CASCADE,
    id                 uuid NOT NULL,
    slug               text COLLATE "C" NOT NULL,
    url                text NOT NULL,
    sealed_credentials bytea,
    transport          text NOT NULL,
    ca_certificate     text NOT NULL,
    connect_timeout    integer NOT NULL, -- seconds
    call_timeout       integer NOT NULL, -- seconds; 0 for none
    enabled            boolean NOT NULL DEFAULT true,
    audit_arguments    text NOT NULL DEFAULT 'redacted' CHECK (audit_arguments IN ('redacted', 'keys', 'none')),
    policy_version     integer NOT NULL DEFAULT 0,
    mode               text NOT NULL DEFAULT 'enforce' CHECK (mode IN ('enforce', 'shadow')), -- as that version says
    scan_status        text NOT NULL DEFAULT '',
    scan_error         text NOT NULL DEFAULT '',
    scanned_at         timestamptz NOT NULL DEFAULT now(),
    profile            text NOT NULL DEFAULT '{}', -- what the server last said of itself
    probe              text NOT NULL DEFAULT '{}', -- what we last found out about it
    pinned             boolean NOT NULL DEFAULT false, -- it has had its first complete scan
    created_at         timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (org_id, id),
    UNIQUE (org_id, slug)
);

-- A tool that is gone keeps its row, so that its pin and override hold if it comes back.
CREATE TABLE tools (
    org_id              uuid NOT NULL,
    server_id           uuid NOT NULL,
    name                text COLLATE "C" NOT NULL,
    presence            text NOT NULL CHECK (presence IN ('scanned', 'relayed', 'gone')),
    description         text NOT NULL,
    definition          text NOT NULL, -- as last seen
    hash                text NOT NULL,
    accepted_definition text NOT NULL, -- empty until one is accepted
    accepted_hash       text NOT NULL,
    assessment          text NOT NULL, -- the classifier's
    override            text NOT NULL, -- an admin's, or empty
    category            text NOT NULL, -- of the two together, for workers
    severity            text NOT NULL,
    PRIMARY KEY (org_id, server_id, name),
    FOREIGN KEY (org_id, server_id) REFERENCES servers ON DELETE CASCADE
);

CREATE TABLE policy_versions (
    org_id     uuid NOT NULL,
    server_id  uuid NOT NULL,
    version    integer NOT NULL,
    source     text NOT NULL,
    author     text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    PRIMARY KEY (org_id, server_id, version),
    FOREIGN KEY (org_id, server_id) REFERENCES servers ON DELETE CASCADE
);

CREATE TABLE agents (
    org_id     uuid NOT NULL REFERENCES organizations ON DELETE CASCADE,
    id         uuid NOT NULL,
    name       text COLLATE "C" NOT NULL,
    key_hash   bytea NOT NULL CHECK (length(key_hash) = 32),
    created_at timestamptz NOT NULL DEFAULT now(),
    expires_at timestamptz,
    PRIMARY KEY (org_id, id),
    UNIQUE (org_id, name),
    UNIQUE (org_id, key_hash)
);

CREATE TABLE agent_grants (
    org_id    uuid NOT NULL,
    agent_id  uuid NOT NULL,
    server_id uuid NOT NULL,
    PRIMARY KEY (org_id, agent_id, server_id),
    FOREIGN KEY (org_id, agent_id) REFERENCES agents ON DELETE CASCADE,
    FOREIGN KEY (org_id, server_id) REFERENCES servers ON DELETE CASCADE
);

CALL protect_table('servers', 'SELECT, INSERT, UPDATE, DELETE');
CREATE POLICY tenant ON servers USING (org_id = scoped_org());

CALL protect_table('tools', 'SELECT, INSERT, UPDATE, DELETE');
CREATE POLICY tenant ON tools USING (org_id = scoped_org());

CALL protect_table('policy_versions', 'SELECT, INSERT');
CREATE POLICY tenant ON policy_versions USING (org_id = scoped_org());

CALL protect_table('agents', 'SELECT, INSERT, UPDATE, DELETE');
CREATE POLICY tenant ON agents USING (org_id = scoped_org());

CALL protect_table('agent_grants', 'SELECT, INSERT, DELETE');
CREATE POLICY tenant ON agent_grants USING (org_id = scoped_org());
