-- name: InsertInvitation :exec
INSERT INTO invitations (org_id, id, email, role, token_hash, inviter_id, expires_at)
VALUES (@org_id, @id, @email, @role, @token_hash, @inviter_id, @expires_at);

-- name: Invitations :many
SELECT id, org_id, email, role, expires_at FROM invitations
WHERE org_id = @org_id AND expires_at > now() AND email > @after ORDER BY email LIMIT @size::integer;

-- name: InvitationByToken :one
SELECT id, org_id, email, role, expires_at FROM invitations WHERE token_hash = @token_hash AND expires_at > now();

-- name: DeleteInvitation :one
DELETE FROM invitations WHERE org_id = @org_id AND id = @id RETURNING id, org_id, email, role, expires_at;

-- name: DeleteExpiredInvitations :exec
DELETE FROM invitations WHERE org_id = @org_id AND expires_at <= now();

-- name: DeleteInvitationsBy :exec
DELETE FROM invitations WHERE org_id = @org_id AND inviter_id = @inviter_id AND role <> ALL (@kept_roles::text[]);
