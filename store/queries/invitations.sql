-- name: InsertInvitation :exec
INSERT INTO invitations (org_id, id, email, role, token_hash, inviter_id, expires_at, mail)
VALUES (@org_id, @id, @email, @role, @token_hash, @inviter_id, @expires_at, @mail);

-- name: Invitations :many
SELECT * FROM invitations WHERE org_id = @org_id AND expires_at > now() AND email > @after ORDER BY email LIMIT @size::integer;

-- name: InvitationByToken :one
SELECT * FROM invitations WHERE (token_hash = @token_hash OR mail_token_hash = @token_hash) AND expires_at > now();

-- name: HasInvitation :one
SELECT EXISTS (SELECT FROM invitations WHERE org_id = @org_id AND email = @email AND expires_at > now());

-- name: RenewInvitation :one
UPDATE invitations SET mail = 'queued', expires_at = @expires_at WHERE org_id = @org_id AND id = @id AND expires_at > now() RETURNING *;

-- name: SetInvitationMailToken :one
UPDATE invitations SET mail_token_hash = @mail_token_hash WHERE org_id = @org_id AND id = @id AND expires_at > now() RETURNING *;

-- name: SetInvitationMail :exec
UPDATE invitations SET mail = @mail WHERE org_id = @org_id AND id = @id;

-- name: VerifiedInviter :one
SELECT u.email FROM invitations i JOIN users u ON u.id = i.inviter_id WHERE i.org_id = @org_id AND i.id = @id AND u.verified_at IS NOT NULL;

-- name: DeleteInvitation :one
DELETE FROM invitations WHERE org_id = @org_id AND id = @id RETURNING *;

-- name: DeleteExpiredInvitations :exec
DELETE FROM invitations WHERE org_id = @org_id AND expires_at <= now();

-- name: DeleteInvitationsBy :exec
DELETE FROM invitations WHERE org_id = @org_id AND inviter_id = @inviter_id AND role <> ALL (@kept_roles::text[]);
