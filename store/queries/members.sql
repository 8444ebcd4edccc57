-- name: InsertMember :exec
INSERT INTO members (org_id, user_id, role) VALUES (@org_id, @user_id, @role);

-- name: Member :one
SELECT u.id, u.email, m.role, m.created_at AS joined_at FROM members m JOIN users u ON u.id = m.user_id
WHERE m.org_id = @org_id AND m.user_id = @user_id;

-- name: Members :many
SELECT u.id, u.email, m.role, m.created_at AS joined_at FROM members m JOIN users u ON u.id = m.user_id
WHERE m.org_id = @org_id AND u.email > @after ORDER BY u.email LIMIT @size::integer;

-- name: HasMember :one
SELECT EXISTS (SELECT FROM members m JOIN users u ON u.id = m.user_id WHERE m.org_id = @org_id AND u.email = @email);

-- name: HasOwner :one
SELECT EXISTS (SELECT FROM members WHERE org_id = @org_id AND role = 'owner');

-- name: SetMemberRole :exec
UPDATE members SET role = @role WHERE org_id = @org_id AND user_id = @user_id;

-- name: DeleteMember :exec
DELETE FROM members WHERE org_id = @org_id AND user_id = @user_id;
