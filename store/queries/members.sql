-- name: InsertMember :exec
INSERT INTO members AS m (org_id, user_id, role) VALUES (@org_id, @user_id, @role)
ON CONFLICT (org_id, user_id) DO UPDATE SET own_role = excluded.role WHERE role_rank(excluded.role) > role_rank(coalesce(m.own_role, m.role));

-- name: Member :one
SELECT u.id, u.email, m.role, coalesce(m.own_role, m.role)::member_role AS own_role, m.created_at AS joined_at FROM members m JOIN users u ON u.id = m.user_id
WHERE m.org_id = @org_id AND m.user_id = @user_id;

-- name: Members :many
SELECT u.id, u.email, m.role, coalesce(m.own_role, m.role)::member_role AS own_role, m.created_at AS joined_at FROM members m JOIN users u ON u.id = m.user_id
WHERE m.org_id = @org_id AND u.email > @after ORDER BY u.email LIMIT @size::integer;

-- name: HasMember :one
SELECT EXISTS (SELECT FROM members m JOIN users u ON u.id = m.user_id WHERE m.org_id = @org_id AND u.email = @email);

-- name: MemberID :one
SELECT u.id FROM members m JOIN users u ON u.id = m.user_id WHERE m.org_id = @org_id AND u.email = @email;

-- name: HasOwner :one
SELECT EXISTS (SELECT FROM members WHERE org_id = @org_id AND role = 'owner');

-- name: SetOwnRole :exec
UPDATE members SET own_role = @role::member_role WHERE org_id = @org_id AND user_id = @user_id;

-- It gives each member the highest of their own role and their groups'.
-- name: ApplyRoles :many
WITH due AS (
    SELECT m.user_id, u.email, m.role AS was, coalesce(m.own_role, m.role) AS own, (
        SELECT g.role FROM group_members l JOIN groups g ON g.org_id = l.org_id AND g.id = l.group_id
        WHERE l.org_id = m.org_id AND l.email = u.email AND role_rank(g.role) > role_rank(coalesce(m.own_role, m.role))
        ORDER BY role_rank(g.role) DESC LIMIT 1) AS raised
    FROM members m JOIN users u ON u.id = m.user_id
    WHERE m.org_id = @org_id AND (u.email = ANY (@emails::text[]) OR m.user_id = @user_id)
)
UPDATE members m SET role = coalesce(due.raised, due.own), own_role = CASE WHEN due.raised IS NOT NULL THEN due.own END
FROM due WHERE m.org_id = @org_id AND m.user_id = due.user_id AND (due.raised IS NOT NULL OR m.own_role IS NOT NULL)
RETURNING m.user_id, due.email::text AS email, due.was::text AS was, m.role;

-- name: DeleteMember :exec
DELETE FROM members WHERE org_id = @org_id AND user_id = @user_id;
