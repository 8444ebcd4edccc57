ALTER TABLE audit_log DROP COLUMN toolset;
ALTER TABLE client_connections NO FORCE ROW LEVEL SECURITY;
DELETE FROM client_connections WHERE server_id IS NULL;
ALTER TABLE client_connections FORCE ROW LEVEL SECURITY, DROP COLUMN toolset_id, ALTER COLUMN server_id SET NOT NULL;
ALTER TABLE agents DROP COLUMN server_globs, DROP COLUMN only_toolsets;
DROP TABLE server_offers, toolsets;
