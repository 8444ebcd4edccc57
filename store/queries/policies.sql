-- name: InsertPolicyVersion :one
WITH raised AS (
    UPDATE servers s SET policy_version = s.policy_version + 1, mode = @mode WHERE s.org_id = @org_id AND s.id = @server_id
    RETURNING s.org_id, s.id, s.policy_version
)
INSERT INTO policy_versions (org_id, server_id, version, source, author)
SELECT raised.org_id, raised.id, raised.policy_version, @source, @author FROM raised
RETURNING version;

-- name: CurrentPolicy :one
SELECT p.server_id, p.version, p.source, p.author, p.created_at
FROM servers s JOIN policy_versions p ON p.org_id = s.org_id AND p.server_id = s.id AND p.version = s.policy_version
WHERE s.org_id = @org_id AND s.slug = @slug;

-- name: PolicyAt :one
SELECT server_id, version, source, author, created_at FROM policy_versions
WHERE org_id = @org_id AND server_id = @server_id AND version = @version::bigint;

-- name: PolicyVersions :many
SELECT version, author, created_at FROM policy_versions
WHERE org_id = @org_id AND server_id = @server_id AND version < @before::bigint
ORDER BY version DESC LIMIT @size::integer;
