-- name: InsertOrgPolicyVersion :one
INSERT INTO org_policy_versions (org_id, version, source, author)
SELECT @org_id, coalesce(max(p.version), 0) + 1, @source, @author FROM org_policy_versions p WHERE p.org_id = @org_id
RETURNING version;

-- name: CurrentOrgPolicy :one
SELECT version, source, author, created_at FROM org_policy_versions WHERE org_id = @org_id ORDER BY version DESC LIMIT 1;

-- name: OrgPolicyAt :one
SELECT version, source, author, created_at FROM org_policy_versions WHERE org_id = @org_id AND version = @version::bigint;

-- name: OrgPolicyVersions :many
SELECT version, author, created_at FROM org_policy_versions WHERE org_id = @org_id AND version < @before::bigint
ORDER BY version DESC LIMIT @size::integer;
