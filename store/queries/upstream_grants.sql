-- name: SetUpstreamGrant :execrows
UPDATE servers SET grant_id = @grant_id, grant_summary = @summary, sealed_grant = @sealed, grant_lease = NULL, grant_busy_until = 'epoch'
WHERE org_id = @org_id AND id = @id;

-- name: SetOAuthSetup :execrows
UPDATE servers SET oauth_settings = @settings, sealed_oauth_client = @sealed_client WHERE org_id = @org_id AND id = @id;

-- name: LockUpstreamGrant :one
SELECT sqlc.embed(s), (s.grant_busy_until > clock_timestamp())::boolean AS busy
FROM servers s WHERE s.org_id = @org_id AND s.id = @id FOR NO KEY UPDATE;

-- name: LeaseUpstreamGrant :exec
UPDATE servers SET grant_lease = @lease, grant_busy_until = clock_timestamp() + make_interval(secs => @seconds::float8)
WHERE org_id = @org_id AND id = @id;

-- name: ReleaseUpstreamGrant :execrows
UPDATE servers SET grant_summary = @summary, sealed_grant = @sealed,
    grant_lease = NULL, grant_busy_until = clock_timestamp() + make_interval(secs => @pause_seconds::float8)
WHERE org_id = @org_id AND id = @id AND grant_lease = @lease;

-- name: PutGrantRequest :exec
INSERT INTO grant_requests (org_id, id, server_id, user_id, state_hash, sealed_request, expires_at)
VALUES (@org_id, @id, @server_id, @user_id, @state_hash, @sealed_request, @expires_at)
ON CONFLICT (org_id, user_id, server_id) DO UPDATE
SET state_hash = excluded.state_hash, sealed_request = excluded.sealed_request, expires_at = excluded.expires_at;

-- name: TakeGrantRequest :one
DELETE FROM grant_requests WHERE org_id = @org_id AND user_id = @user_id AND state_hash = @state_hash AND expires_at > now()
RETURNING server_id, sealed_request;

-- name: DeleteGrantRequests :exec
DELETE FROM grant_requests WHERE org_id = @org_id AND server_id = @server_id;
