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
