-- name: UserBySubject :one
SELECT id, email, password_hash FROM users WHERE sso_issuer = @issuer::text AND sso_subject = @subject::text;

-- name: InsertLinkedUser :exec
INSERT INTO users (id, email, password_hash, sso_issuer, sso_subject, verified_at) VALUES (@id, @email, '', @issuer::text, @subject::text, now());

-- name: VacateEmail :one
UPDATE users SET email = id::text, password_hash = id::text WHERE email = @email RETURNING id, coalesce(sso_issuer, '')::text AS issuer;

-- name: DeleteUser :exec
DELETE FROM users WHERE id = @id;

-- name: UnlinkUser :exec
UPDATE users SET sso_issuer = NULL, sso_subject = NULL WHERE id = @id;
