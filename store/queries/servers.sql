-- name: InsertServer :exec
INSERT INTO servers (org_id, id, slug, url, sealed_credentials, transport, ca_certificate, connect_timeout, call_timeout)
VALUES (@org_id, @id, @slug, @url, @sealed_credentials, @transport, @ca_certificate, @connect_timeout, @call_timeout);

-- name: Server :one
SELECT sqlc.embed(s), (SELECT count(*) FROM tools t WHERE t.org_id = s.org_id AND t.server_id = s.id)::integer AS tools
FROM servers s WHERE s.org_id = @org_id AND s.slug = @slug;

-- name: Servers :many
SELECT sqlc.embed(s), (SELECT count(*) FROM tools t WHERE t.org_id = s.org_id AND t.server_id = s.id)::integer AS tools
FROM servers s WHERE s.org_id = @org_id AND s.slug > @after ORDER BY s.slug LIMIT @size::integer;

-- name: SetEndpoint :exec
UPDATE servers SET url = @url, sealed_credentials = @sealed_credentials, transport = @transport,
    ca_certificate = @ca_certificate, connect_timeout = @connect_timeout, call_timeout = @call_timeout
WHERE org_id = @org_id AND id = @id;

-- name: SetEnabled :execrows
UPDATE servers SET enabled = @enabled WHERE org_id = @org_id AND id = @id;

-- name: SetScan :exec
UPDATE servers SET scan_status = @status, scan_error = @error, scanned_at = now(),
    profile = coalesce(nullif(@profile::text, ''), profile)
WHERE org_id = @org_id AND id = @id;

-- name: DeleteServer :execrows
DELETE FROM servers WHERE org_id = @org_id AND slug = @slug;

-- name: UpsertTools :exec
INSERT INTO tools (org_id, server_id, name, description, definition)
SELECT @org_id, @server_id, unnest(@names::text[]), unnest(@descriptions::text[]), unnest(@definitions::text[])
ON CONFLICT (org_id, server_id, name) DO UPDATE SET description = excluded.description, definition = excluded.definition
WHERE tools.definition <> excluded.definition;

-- name: DeleteOtherTools :exec
DELETE FROM tools WHERE org_id = @org_id AND server_id = @server_id AND name NOT IN (SELECT unnest(@names::text[]));

-- name: Tools :many
SELECT name, description, definition FROM tools
WHERE org_id = @org_id AND server_id = @server_id AND name > @after ORDER BY name LIMIT @size::integer;
