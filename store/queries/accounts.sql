-- name: LockSignups :exec
SELECT pg_advisory_xact_lock(hashtext('toolgate.signups'));

-- name: AnyUser :one
SELECT EXISTS (SELECT FROM users);

-- name: InsertUser :exec
INSERT INTO users (id, email, password_hash) VALUES (@id, @email, @password_hash);

-- name: UserByEmail :one
SELECT id, email, password_hash FROM users WHERE email = @email;

-- name: ReplacePassword :execrows
UPDATE users SET password_hash = @new_hash WHERE id = @id AND password_hash = @old_hash;

-- name: InsertLogin :execrows
INSERT INTO logins (id, user_id, expires_at)
SELECT @id, u.id, @expires_at FROM users u WHERE u.id = @user_id AND u.password_hash = @password_hash FOR SHARE;

-- name: UserByLogin :one
SELECT u.id, u.email, u.password_hash FROM logins l JOIN users u ON u.id = l.user_id
WHERE l.id = @id AND l.expires_at > now();

-- name: DeleteLogin :exec
DELETE FROM logins WHERE id = @id;

-- name: DeleteLogins :exec
DELETE FROM logins WHERE user_id = @user_id;

-- name: DeleteExpiredLogins :exec
DELETE FROM logins WHERE user_id = @user_id AND expires_at <= now();

-- name: Failures :one
SELECT failures, ceil(extract(epoch FROM resets_at - now()))::integer AS seconds_left
FROM login_failures WHERE subject = @subject AND resets_at > now();

-- name: CountFailure :one
INSERT INTO login_failures AS f (subject, failures, resets_at)
VALUES (@subject, 1, now() + make_interval(secs => @window_seconds::float8))
ON CONFLICT (subject) DO UPDATE SET
    failures  = CASE WHEN f.resets_at > now() THEN f.failures + 1 ELSE 1 END,
    resets_at = CASE WHEN f.resets_at > now() THEN f.resets_at ELSE excluded.resets_at END
RETURNING failures, ceil(extract(epoch FROM resets_at - now()))::integer AS seconds_left;

-- name: ClearFailures :exec
DELETE FROM login_failures WHERE subject = @subject;

-- name: PruneFailures :exec
DELETE FROM login_failures WHERE subject IN (
    SELECT subject FROM login_failures WHERE resets_at <= now() LIMIT 100 FOR UPDATE SKIP LOCKED);

-- name: Mailbox :one
SELECT (verified_at IS NOT NULL)::boolean AS verified, approval_mail FROM users WHERE id = @id;

-- name: SetApprovalMail :exec
UPDATE users SET approval_mail = @approval_mail WHERE id = @id;

-- name: VerifyAddress :execrows
UPDATE users SET verified_at = now() WHERE id = @id AND email = @email AND verified_at IS NULL;

-- name: InsertAccountLink :exec
INSERT INTO account_links (token_hash, kind, user_id, email, expires_at)
VALUES (@token_hash, @kind, @user_id, @email, now() + make_interval(secs => @seconds::float8));

-- name: UserByLink :one
SELECT u.id, u.email, u.password_hash FROM account_links l JOIN users u ON u.id = l.user_id AND u.email = l.email
WHERE l.token_hash = @token_hash AND l.kind = @kind AND l.expires_at > now();

-- name: DeleteAccountLinks :exec
DELETE FROM account_links WHERE user_id = @user_id AND kind = @kind;

-- name: DeleteExpiredAccountLinks :exec
DELETE FROM account_links WHERE expires_at <= now();

-- name: DeleteCredentialsOfMember :exec
WITH tokens AS (DELETE FROM api_tokens t WHERE t.org_id = @org_id AND t.user_id = @user_id),
    own AS (DELETE FROM personal_credentials p WHERE p.org_id = @org_id AND p.user_id = @user_id)
DELETE FROM client_connections c WHERE c.org_id = @org_id AND c.user_id = @user_id;
