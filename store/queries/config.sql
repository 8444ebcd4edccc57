-- name: ServerConfigs :many
SELECT sqlc.embed(s), p.source
FROM servers s JOIN policy_versions p ON p.org_id = s.org_id AND p.server_id = s.id AND p.version = s.policy_version
WHERE s.org_id = @org_id ORDER BY s.slug;

-- name: ToolConfigs :many
SELECT server_id, name, presence, hash, accepted_hash, category, severity FROM tools WHERE org_id = @org_id ORDER BY server_id, name;

-- name: AgentConfigs :many
SELECT a.id, a.name, a.key_hash, a.expires_at,
    ARRAY(SELECT g.server_id FROM agent_grants g WHERE g.org_id = a.org_id AND g.agent_id = a.id)::uuid[] AS servers
FROM agents a WHERE a.org_id = @org_id ORDER BY a.name;
