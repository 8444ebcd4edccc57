-- What an organisation's latest versions touched, so that a worker reloads only that.
-- A version with no row here, such as an older release makes, counts as touching everything.
CREATE TABLE config_changes (
    org_id  uuid NOT NULL REFERENCES organizations ON DELETE CASCADE,
    version bigint NOT NULL,
    -- A restored backup uses version numbers again, but never an id.
    id      uuid NOT NULL DEFAULT gen_random_uuid(),
    -- Servers, agents and client connections; NULL for all of them.
    touched uuid[],
    PRIMARY KEY (org_id, version)
);

CALL protect_table('config_changes', 'SELECT, INSERT, DELETE');
CREATE POLICY tenant ON config_changes USING (org_id = scoped_org());
