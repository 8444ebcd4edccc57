-- name: OrganizationID :one
SELECT id FROM organizations WHERE slug = @slug;

-- name: SetClientOAuth :execrows
UPDATE servers SET client_oauth = @client_oauth WHERE org_id = @org_id AND id = @id;

-- name: RequiresOtherApprover :one
SELECT require_other_approver FROM organizations WHERE id = @id;

-- name: SetRequireOtherApprover :exec
UPDATE organizations SET require_other_approver = @required WHERE id = @id;

-- name: DeleteAssignments :exec
DELETE FROM agent_members WHERE org_id = @org_id AND agent_id = @agent_id;

-- name: InsertAssignments :exec
INSERT INTO agent_members (org_id, agent_id, user_id)
SELECT m.org_id, @agent_id, m.user_id FROM members m JOIN users u ON u.id = m.user_id WHERE m.org_id = @org_id AND u.email = ANY (@emails::text[]);

-- name: ConnectableAgents :many
SELECT a.id, a.name, a.server_globs, a.only_toolsets, a.personal_keys, ARRAY(
    SELECT s.slug FROM agent_grants g JOIN servers s ON s.org_id = g.org_id AND s.id = g.server_id
    WHERE g.org_id = a.org_id AND g.agent_id = a.id)::text[] AS named
FROM agents a
WHERE a.org_id = @org_id AND (a.expires_at IS NULL OR a.expires_at > now()) AND may_connect(a.org_id, @user_id::uuid, a.id)
ORDER BY a.name;

-- name: DeleteUnentitledConnections :execrows
DELETE FROM client_connections c WHERE c.org_id = @org_id AND NOT (may_connect(c.org_id, c.user_id, c.agent_id) AND CASE
    WHEN c.key_hash IS NOT NULL THEN EXISTS (SELECT FROM agents a WHERE a.org_id = c.org_id AND a.id = c.agent_id AND a.personal_keys)
    WHEN c.toolset_id IS NOT NULL THEN EXISTS (SELECT FROM toolsets t WHERE t.org_id = c.org_id AND t.id = c.toolset_id AND t.client_oauth)
    WHEN c.server_id IS NOT NULL THEN EXISTS (SELECT FROM servers s WHERE s.org_id = c.org_id AND s.id = c.server_id AND s.client_oauth)
    ELSE EXISTS (SELECT FROM servers s WHERE s.org_id = c.org_id AND s.client_oauth) END);

-- name: InsertConnection :exec
INSERT INTO client_connections (org_id, id, user_id, agent_id, server_id, toolset_id, client_id, client_name, redirect_uri, challenge, code_hash, expires_at)
VALUES (@org_id, @id, @user_id, @agent_id, @server_id, @toolset_id, @client_id, @client_name, @redirect_uri, @challenge, @code_hash,
    now() + make_interval(secs => @seconds::float8));

-- name: InsertPersonalKey :exec
INSERT INTO client_connections (org_id, id, user_id, agent_id, client_id, client_name, redirect_uri, challenge, key_hash, expires_at)
VALUES (@org_id, @id, @user_id, @agent_id, '', @name, '', '', @key_hash, @expires_at);

-- name: CountConnections :one
SELECT count(*)::integer FROM client_connections WHERE org_id = @org_id AND user_id = @user_id AND expires_at > now();

-- name: Connection :one
SELECT sqlc.embed(c), u.email, a.name AS agent, coalesce(s.slug, '')::text AS server,
    (CASE WHEN c.server_id IS NULL THEN coalesce(t.slug, '*') ELSE '' END)::text AS toolset
FROM client_connections c
JOIN users u ON u.id = c.user_id
JOIN agents a ON a.org_id = c.org_id AND a.id = c.agent_id
LEFT JOIN servers s ON s.org_id = c.org_id AND s.id = c.server_id
LEFT JOIN toolsets t ON t.org_id = c.org_id AND t.id = c.toolset_id
WHERE c.org_id = @org_id AND c.id = @id;

-- name: Connections :many
SELECT sqlc.embed(c), u.email, a.name AS agent, coalesce(s.slug, '')::text AS server,
    (CASE WHEN c.server_id IS NULL THEN coalesce(t.slug, '*') ELSE '' END)::text AS toolset
FROM client_connections c
JOIN users u ON u.id = c.user_id
JOIN agents a ON a.org_id = c.org_id AND a.id = c.agent_id
LEFT JOIN servers s ON s.org_id = c.org_id AND s.id = c.server_id
LEFT JOIN toolsets t ON t.org_id = c.org_id AND t.id = c.toolset_id
WHERE c.org_id = @org_id AND c.id < @before AND c.expires_at > now() AND c.user_id = coalesce(sqlc.narg(user_id), c.user_id)
ORDER BY c.id DESC LIMIT @size::integer;

-- name: LockGrant :one
SELECT c.id, c.client_id, c.redirect_uri, c.challenge, c.refresh_hash, c.refresh_salt,
    coalesce(extract(epoch FROM clock_timestamp() - c.refreshed_at), 0)::float8 AS refresh_age,
    (c.expires_at <= clock_timestamp())::boolean AS expired,
    coalesce(a.expires_at <= clock_timestamp(), false)::boolean AS agent_expired
FROM client_connections c JOIN agents a ON a.org_id = c.org_id AND a.id = c.agent_id
WHERE c.org_id = @org_id AND coalesce(c.server_id, c.toolset_id, c.org_id) = @endpoint_id::uuid AND (c.code_hash = @code_hash OR c.family_hash = @family_hash)
FOR UPDATE OF c;

-- name: SetRefreshToken :exec
UPDATE client_connections SET family_hash = @family_hash, refresh_hash = @refresh_hash, refresh_salt = @refresh_salt, refreshed_at = now(),
    expires_at = now() + make_interval(secs => @seconds::float8)
WHERE org_id = @org_id AND id = @id;

-- name: ConnectionSecondsLeft :one
SELECT extract(epoch FROM expires_at - clock_timestamp())::float8 FROM client_connections WHERE org_id = @org_id AND id = @id FOR UPDATE;

-- name: DeleteConnection :exec
DELETE FROM client_connections WHERE org_id = @org_id AND id = @id;

-- name: ConnectionConfigs :many
SELECT c.id, c.agent_id, coalesce(c.server_id, c.toolset_id, c.org_id)::uuid AS endpoint_id, c.user_id, u.email AS person, c.redirect_uri,
    c.key_hash, c.expires_at, ARRAY(
        SELECT g.name FROM group_members l JOIN groups g ON g.org_id = l.org_id AND g.id = l.group_id
        WHERE l.org_id = c.org_id AND l.email = u.email ORDER BY g.name)::text[] AS groups
FROM client_connections c JOIN users u ON u.id = c.user_id
WHERE c.org_id = @org_id AND (@ids::uuid[] IS NULL OR c.id = ANY (@ids));
