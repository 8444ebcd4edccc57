-- name: InsertIssuer :one
INSERT INTO issuers (org_id, id, agent_id, url, claims, ca_certificate, created_by)
VALUES (@org_id, @id, @agent_id, @url, @claims, @ca_certificate, @created_by) RETURNING created_at;

-- name: Issuers :many
SELECT sqlc.embed(i), a.name AS agent FROM issuers i JOIN agents a ON a.org_id = i.org_id AND a.id = i.agent_id
WHERE i.org_id = @org_id AND i.id < @before AND (sqlc.narg(id)::uuid IS NULL OR i.id = sqlc.narg(id))
    AND (@agents::uuid[] IS NULL OR i.agent_id = ANY (@agents))
ORDER BY i.id DESC LIMIT @size::integer;

-- name: DeleteIssuer :exec
DELETE FROM issuers WHERE org_id = @org_id AND id = @id;
