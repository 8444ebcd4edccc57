-- name: InsertGroup :exec
INSERT INTO groups (org_id, id, name, source, external_id, role) VALUES (@org_id, @id, @name, @source, @external_id, @role);

-- name: UpdateGroup :exec
UPDATE groups SET name = @name, source = @source, external_id = @external_id, role = @role WHERE org_id = @org_id AND id = @id;

-- name: DeleteGroup :exec
DELETE FROM groups WHERE org_id = @org_id AND id = @id;

-- name: Groups :many
SELECT g.id, g.name, g.source, g.external_id, g.role, g.created_at,
    ARRAY(SELECT l.email FROM group_members l WHERE l.org_id = g.org_id AND l.group_id = g.id ORDER BY l.email)::text[] AS members,
    ARRAY(SELECT a.name FROM group_agents x JOIN agents a ON a.org_id = x.org_id AND a.id = x.agent_id
        WHERE x.org_id = g.org_id AND x.group_id = g.id ORDER BY a.name)::text[] AS agents
FROM groups g
WHERE g.org_id = @org_id AND g.name > @after AND g.id = coalesce(sqlc.narg(id), g.id)
    AND (sqlc.narg(name)::text IS NULL OR lower(g.name) = lower(sqlc.narg(name) COLLATE "C"))
ORDER BY g.name LIMIT @size::integer;

-- name: GroupNames :many
SELECT name FROM groups WHERE org_id = @org_id ORDER BY name;

-- name: GroupsOf :many
SELECT g.name FROM group_members l JOIN groups g ON g.org_id = l.org_id AND g.id = l.group_id
WHERE l.org_id = @org_id AND l.email = @email
    AND EXISTS (SELECT FROM members m JOIN users u ON u.id = m.user_id WHERE m.org_id = l.org_id AND u.email = l.email)
ORDER BY g.name;

-- name: GroupMemberships :many
SELECT l.email, array_agg(g.name ORDER BY g.name)::text[] AS names
FROM members m JOIN users u ON u.id = m.user_id
JOIN group_members l ON l.org_id = m.org_id AND l.email = u.email
JOIN groups g ON g.org_id = l.org_id AND g.id = l.group_id
WHERE m.org_id = @org_id GROUP BY l.email;

-- name: GroupListings :many
SELECT l.email, (CASE
    WHEN EXISTS (SELECT FROM members m JOIN users u ON u.id = m.user_id WHERE m.org_id = l.org_id AND u.email = l.email) THEN 'joined'
    WHEN EXISTS (SELECT FROM admitted_emails a WHERE a.org_id = l.org_id AND a.email = l.email) THEN 'awaited'
    WHEN EXISTS (SELECT FROM people p WHERE p.org_id = l.org_id AND p.email = l.email) THEN 'removed'
    ELSE 'needs_invitation' END)::text AS standing
FROM group_members l WHERE l.org_id = @org_id AND l.group_id = @group_id ORDER BY l.email;

-- name: InsertGroupMembers :exec
INSERT INTO group_members (org_id, group_id, email, admits) SELECT @org_id, @group_id, unnest(@emails::text[]), @admits
ON CONFLICT (org_id, group_id, email) DO UPDATE SET admits = true WHERE excluded.admits AND NOT group_members.admits;

-- name: DeleteGroupMembers :exec
DELETE FROM group_members WHERE org_id = @org_id AND group_id = @group_id AND email = ANY (@emails::text[]);

-- name: DeleteGroupAgents :exec
DELETE FROM group_agents WHERE org_id = @org_id AND group_id = @group_id;

-- name: InsertGroupAgents :exec
INSERT INTO group_agents (org_id, group_id, agent_id)
SELECT a.org_id, @group_id, a.id FROM agents a WHERE a.org_id = @org_id AND a.name = ANY (@names::text[]);

-- name: ProviderGroups :many
SELECT g.id, g.name, g.external_id AS claim,
    EXISTS (SELECT FROM group_members l WHERE l.org_id = g.org_id AND l.group_id = g.id AND l.email = @email) AS listed
FROM groups g WHERE g.org_id = @org_id AND g.source = 'provider' ORDER BY g.name;

-- name: ConnectionsOfEmails :many
SELECT c.id FROM client_connections c JOIN users u ON u.id = c.user_id WHERE c.org_id = @org_id AND u.email = ANY (@emails::text[]);

-- name: AwaitingOrganizations :many
SELECT a.org_id FROM admitted_emails a
WHERE a.email = @email AND NOT EXISTS (SELECT FROM members m JOIN users u ON u.id = m.user_id WHERE m.org_id = a.org_id AND u.email = a.email)
ORDER BY a.org_id;

-- name: AwaitedAccounts :many
SELECT u.id, u.email FROM users u
WHERE u.email = ANY (@emails::text[])
    AND (u.verified_at IS NOT NULL OR EXISTS (SELECT FROM people p WHERE p.org_id = @org_id AND p.email = u.email AND p.user_id = u.id))
    AND EXISTS (SELECT FROM admitted_emails a WHERE a.org_id = @org_id AND a.email = u.email)
    AND NOT EXISTS (SELECT FROM members m WHERE m.org_id = @org_id AND m.user_id = u.id)
ORDER BY u.email;
