-- name: InsertAPIToken :exec
INSERT INTO api_tokens (org_id, id, user_id, name, role, scope, quota, token_hash, expires_at)
VALUES (@org_id, @id, @user_id, @name, @role, @scope, @quota, @token_hash, @expires_at);

-- name: APIToken :one
SELECT t.id, t.org_id, t.user_id, u.email AS member, t.name, t.role, t.scope, t.quota, t.created_at, t.expires_at
FROM api_tokens t JOIN users u ON u.id = t.user_id WHERE t.org_id = @org_id AND t.id = @id;

-- name: APITokens :many
SELECT t.id, t.org_id, t.user_id, u.email AS member, t.name, t.role, t.scope, t.quota, t.created_at, t.expires_at
FROM api_tokens t JOIN users u ON u.id = t.user_id
WHERE t.org_id = @org_id AND t.user_id = coalesce(sqlc.narg(user_id), t.user_id) AND t.id::text COLLATE "C" > @after::text
ORDER BY t.id LIMIT @size::integer;

-- name: APITokenByHash :one
SELECT t.id, t.org_id, t.user_id, u.email AS member, t.name, t.role, t.scope, t.quota, t.created_at, t.expires_at
FROM api_tokens t JOIN users u ON u.id = t.user_id
WHERE t.token_hash = @token_hash AND (t.expires_at IS NULL OR t.expires_at > now());

-- name: DeleteAPIToken :exec
DELETE FROM api_tokens WHERE org_id = @org_id AND id = @id;

-- The day never goes back, or a request that waited across midnight would start the count again.
-- name: SpendQuota :one
UPDATE api_tokens SET quota_used = CASE WHEN quota_day < (now() AT TIME ZONE 'UTC')::date THEN 1 ELSE quota_used + 1 END,
    quota_day = greatest(quota_day, (now() AT TIME ZONE 'UTC')::date)
WHERE org_id = @org_id AND id = @id
RETURNING quota_used, ceil(extract(epoch FROM (quota_day + 1)::timestamp - (now() AT TIME ZONE 'UTC')))::integer AS seconds_left;
