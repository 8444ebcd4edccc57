-- name: UserBySubject :one
SELECT id, email, password_hash FROM users WHERE sso_issuer = @issuer::text AND sso_subject = @subject::text;

-- name: InsertLinkedUser :exec
INSERT INTO users (id, email, password_hash, sso_issuer, sso_subject, verified_at) VALUES (@id, @email, '', @issuer::text, @subject::text, now());

-- name: LockUserByEmail :one
SELECT id, coalesce(sso_issuer, '')::text AS issuer, (verified_at IS NOT NULL)::boolean AS verified FROM users WHERE email = @email FOR NO KEY UPDATE;

-- name: LinkUser :exec
UPDATE users SET sso_issuer = @issuer::text, sso_subject = @subject::text, password_hash = '' WHERE id = @id;

-- name: VacateEmail :exec
UPDATE users SET email = id::text, password_hash = id::text WHERE id = @id;

-- name: Holdings :one
SELECT (SELECT count(*) FROM api_tokens x WHERE x.org_id = m.org_id AND x.user_id = m.user_id) AS tokens,
    (SELECT count(*) FROM client_connections x WHERE x.org_id = m.org_id AND x.user_id = m.user_id AND x.expires_at > now()) AS connections,
    (SELECT count(*) FROM invitations x WHERE x.org_id = m.org_id AND x.inviter_id = m.user_id AND x.expires_at > now()) AS invitations,
    (SELECT count(*) FROM agent_members x WHERE x.org_id = m.org_id AND x.user_id = m.user_id) AS agents,
    (SELECT count(*) FROM personal_credentials x WHERE x.org_id = m.org_id AND x.user_id = m.user_id) AS credentials
FROM members m WHERE m.org_id = @org_id AND m.user_id = @user_id;

-- name: DeleteUser :exec
DELETE FROM users WHERE id = @id;

-- name: UnlinkUser :exec
UPDATE users SET sso_issuer = NULL, sso_subject = NULL WHERE id = @id;
