-- name: QueueMail :exec
INSERT INTO mail_queue (id, kind, recipient, organization, invitation) VALUES (@id, @kind, @recipient, @organization, @invitation);

-- name: DeleteLikeMail :exec
DELETE FROM mail_queue WHERE recipient = @recipient AND kind = @kind AND organization IS NOT DISTINCT FROM @organization;

-- name: ClaimMail :one
WITH due AS MATERIALIZED (
    SELECT d.id FROM mail_queue d
    WHERE d.due_at <= now() AND coalesce(d.organization, '00000000-0000-0000-0000-000000000000') <> ALL (@busy_orgs::uuid[])
    ORDER BY d.due_at LIMIT 1 FOR UPDATE SKIP LOCKED
)
UPDATE mail_queue m SET due_at = now() + make_interval(secs => @lease_seconds::float8)
FROM due WHERE m.id = due.id RETURNING m.id, m.organization;

-- name: QueuedMail :one
SELECT kind, recipient, organization, invitation, attempts, extract(epoch FROM now() - created_at)::float8 AS seconds_old
FROM mail_queue WHERE id = @id;

-- name: PostponeMail :exec
UPDATE mail_queue SET attempts = attempts + 1, due_at = now() + make_interval(secs => @seconds::float8) WHERE id = @id;

-- name: DeleteMail :exec
DELETE FROM mail_queue WHERE id = @id;

-- name: ApproversToMail :many
SELECT u.email FROM members m JOIN users u ON u.id = m.user_id
WHERE m.org_id = @org_id AND m.role IN ('approver', 'admin', 'owner') AND u.approval_mail
    AND (u.verified_at IS NOT NULL OR NOT @only_verified::boolean)
ORDER BY u.email;
