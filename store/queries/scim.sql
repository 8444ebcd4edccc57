-- name: SCIMUserIDs :many
SELECT p.id FROM people p
WHERE p.org_id = @org_id AND p.state <> 'deleted'
    AND (sqlc.narg(id)::uuid IS NULL OR p.id = sqlc.narg(id))
    AND (sqlc.narg(name)::text IS NULL OR lower(p.user_name) = lower(sqlc.narg(name)))
    AND (sqlc.narg(external_id)::text IS NULL OR p.external_id = sqlc.narg(external_id))
    AND (sqlc.narg(email)::text IS NULL OR p.email = sqlc.narg(email) OR EXISTS (
        SELECT FROM jsonb_array_elements(nullif(p.profile, '')::jsonb -> 'emails') e WHERE lower(e ->> 'value') = sqlc.narg(email)))
ORDER BY p.created_at, p.id;

-- name: SCIMUserNameTaken :one
SELECT EXISTS (SELECT FROM people WHERE org_id = @org_id AND lower(user_name) = lower(@name) AND id <> @id AND state <> 'deleted');

-- name: SCIMUsersByID :many
SELECT * FROM people WHERE org_id = @org_id AND id = ANY (@ids::uuid[]) ORDER BY created_at, id;

-- name: SCIMUserByEmail :one
SELECT * FROM people WHERE org_id = @org_id AND email = @email;

-- name: AwaitedSCIMUsers :many
SELECT * FROM people WHERE org_id = @org_id AND state = 'active' AND user_id IS NULL AND email > @after ORDER BY email LIMIT @size::integer;

-- The row of a deleted user gives way, and hands on the account that was a member.
-- name: InsertSCIMUser :exec
INSERT INTO people (org_id, id, email, user_name, state) VALUES (@org_id, @id, @email, @email, 'inactive')
ON CONFLICT (email, org_id) DO UPDATE SET id = excluded.id, state = excluded.state, created_at = now();

-- name: UpdateSCIMUser :exec
UPDATE people SET email = @email, state = @state, user_name = @user_name, external_id = @external_id, profile = @profile, updated_at = now()
WHERE org_id = @org_id AND id = @id;

-- name: ForgetDeletedSCIMUser :exec
DELETE FROM people WHERE org_id = @org_id AND email = @email AND state = 'deleted';

-- name: TrimDeletedSCIMUsers :exec
DELETE FROM people d WHERE d.org_id = @org_id AND d.id IN (
    SELECT p.id FROM people p WHERE p.org_id = @org_id AND p.state = 'deleted' ORDER BY p.updated_at DESC OFFSET @kept::bigint);

-- name: MoveInSCIMGroups :exec
UPDATE group_members l SET email = @new_email FROM groups g
WHERE l.org_id = @org_id AND l.email = @old_email AND g.org_id = l.org_id AND g.id = l.group_id AND g.source = 'scim';

-- name: DeleteFromAllGroups :exec
DELETE FROM group_members WHERE org_id = @org_id AND email = @email;

-- name: DeleteInvitationTo :exec
DELETE FROM invitations WHERE org_id = @org_id AND email = @email;

-- name: SCIMGroups :many
SELECT g.id, g.name, g.external_id, g.created_at FROM groups g
WHERE g.org_id = @org_id AND g.source = 'scim'
    AND (sqlc.narg(id)::uuid IS NULL OR g.id = sqlc.narg(id))
    AND (sqlc.narg(name)::text IS NULL OR lower(g.name) = lower(sqlc.narg(name) COLLATE "C"))
    AND (sqlc.narg(external_id)::text IS NULL OR g.external_id = sqlc.narg(external_id))
    AND (sqlc.narg(member)::uuid IS NULL OR EXISTS (
        SELECT FROM group_members l JOIN people p ON p.org_id = l.org_id AND p.email = l.email
        WHERE l.org_id = g.org_id AND l.group_id = g.id AND p.id = sqlc.narg(member)))
ORDER BY g.id;

-- name: SCIMGroupMembers :many
SELECT p.id, p.email FROM group_members l JOIN people p ON p.org_id = l.org_id AND p.email = l.email
WHERE l.org_id = @org_id AND l.group_id = @group_id ORDER BY p.email;
