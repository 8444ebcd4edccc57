-- Toolsets and servers share one space of slugs, which the lock on the organisation keeps.
CREATE TABLE toolsets (
    org_id       uuid NOT NULL REFERENCES organizations ON DELETE CASCADE,
    id           uuid NOT NULL,
    slug         text COLLATE "C" NOT NULL,
    listing      text NOT NULL CHECK (listing IN ('full', 'search')),
    client_oauth boolean NOT NULL,
    members      text NOT NULL, -- JSON
    created_at   timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (org_id, id),
    UNIQUE (org_id, slug)
);

CALL protect_table('toolsets', 'SELECT, INSERT, UPDATE, DELETE');
CREATE POLICY tenant ON toolsets USING (org_id = scoped_org());

-- The prompts, resources and resource templates that a server listed to its last scan.
CREATE TABLE server_offers (
    org_id    uuid NOT NULL,
    server_id uuid NOT NULL,
    offers    text NOT NULL, -- JSON
    hash      text NOT NULL,
    PRIMARY KEY (org_id, server_id),
    FOREIGN KEY (org_id, server_id) REFERENCES servers ON DELETE CASCADE
);

CALL protect_table('server_offers', 'SELECT, INSERT, UPDATE');
CREATE POLICY tenant ON server_offers USING (org_id = scoped_org());

-- only_toolsets holds slugs, which outlast a toolset: deleting the last must not lift the restriction.
ALTER TABLE agents
    ADD COLUMN server_globs text[] NOT NULL DEFAULT '{}',
    ADD COLUMN only_toolsets text[] NOT NULL DEFAULT '{}';

-- A connection with neither a server nor a toolset is to the organisation's URL.
ALTER TABLE client_connections
    ALTER COLUMN server_id DROP NOT NULL,
    ADD COLUMN toolset_id uuid,
    ADD FOREIGN KEY (org_id, toolset_id) REFERENCES toolsets ON DELETE CASCADE;

ALTER TABLE audit_log ADD COLUMN toolset text NOT NULL DEFAULT '';
