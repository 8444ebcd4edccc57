-- name: PutPersonalCredential :exec
INSERT INTO personal_credentials (org_id, id, server_id, user_id, revision, sealed_headers, sealed_grant, grant_summary)
VALUES (@org_id, @id, @server_id, @user_id, @revision, @sealed_headers, @sealed_grant, @grant_summary)
ON CONFLICT (org_id, id) DO UPDATE
SET revision = excluded.revision, sealed_headers = excluded.sealed_headers, sealed_grant = excluded.sealed_grant,
    grant_summary = excluded.grant_summary, grant_lease = NULL, grant_busy_until = 'epoch', connected_at = now();

-- name: PersonalCredential :one
SELECT sqlc.embed(c), u.email FROM personal_credentials c JOIN users u ON u.id = c.user_id WHERE c.org_id = @org_id AND c.id = @id;

-- name: PersonalCredentialsOfServer :many
SELECT sqlc.embed(c), u.email FROM personal_credentials c JOIN users u ON u.id = c.user_id
WHERE c.org_id = @org_id AND c.server_id = @server_id AND u.email > @after ORDER BY u.email LIMIT @size::integer;

-- name: PersonalCredentialsOfMember :many
SELECT * FROM personal_credentials WHERE org_id = @org_id AND user_id = @user_id;

-- name: AllPersonalCredentials :many
SELECT * FROM personal_credentials WHERE org_id = @org_id ORDER BY id;

-- name: PersonalCredentialsByID :many
SELECT * FROM personal_credentials WHERE org_id = @org_id AND id = ANY (@ids::uuid[]) ORDER BY id;

-- name: ServersWithPersonalCredentials :many
SELECT * FROM servers s WHERE s.org_id = @org_id AND (s.credentials = 'per_person'
    OR EXISTS (SELECT FROM personal_credentials c WHERE c.org_id = s.org_id AND c.server_id = s.id AND c.user_id = @user_id))
ORDER BY s.slug;

-- name: SetDifferingTools :exec
UPDATE personal_credentials SET differing_tools = @differing_tools WHERE org_id = @org_id AND id = @id;

-- name: DeletePersonalCredential :exec
DELETE FROM personal_credentials WHERE org_id = @org_id AND id = @id;

-- name: DeletePersonalCredentialsOfServer :execrows
DELETE FROM personal_credentials WHERE org_id = @org_id AND server_id = @server_id;

-- name: LockPersonalGrant :one
SELECT sqlc.embed(c), sqlc.embed(s), u.email, (c.grant_busy_until > clock_timestamp())::boolean AS busy
FROM personal_credentials c JOIN servers s ON s.org_id = c.org_id AND s.id = c.server_id JOIN users u ON u.id = c.user_id
WHERE c.org_id = @org_id AND c.id = @id FOR NO KEY UPDATE OF c;

-- name: LeasePersonalGrant :exec
UPDATE personal_credentials SET grant_lease = @lease, grant_busy_until = clock_timestamp() + make_interval(secs => @seconds::float8)
WHERE org_id = @org_id AND id = @id;

-- name: ReleasePersonalGrant :execrows
UPDATE personal_credentials SET grant_summary = @summary, sealed_grant = @sealed,
    grant_lease = NULL, grant_busy_until = clock_timestamp() + make_interval(secs => @pause_seconds::float8)
WHERE org_id = @org_id AND id = @id AND grant_lease = @lease;

-- name: SetCredentialMode :execrows
UPDATE servers SET credentials = @credentials WHERE org_id = @org_id AND id = @id;
