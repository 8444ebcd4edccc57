-- name: PutTools :exec
INSERT INTO tools (org_id, server_id, name, presence, description, definition, hash, accepted_definition, accepted_hash,
    assessment, override, category, severity, held_category, held_severity, override_hash, clash, labels)
SELECT @org_id, @server_id, unnest(@names::text[]), unnest(@presences::text[]), unnest(@descriptions::text[]),
    unnest(@definitions::text[]), unnest(@hashes::text[]), unnest(@accepted_definitions::text[]), unnest(@accepted_hashes::text[]),
    unnest(@assessments::text[]), unnest(@overrides::text[]), unnest(@categories::text[]), unnest(@severities::text[]),
    unnest(@held_categories::text[]), unnest(@held_severities::text[]), unnest(@override_hashes::text[]), unnest(@clashes::text[]),
    unnest(@labels::text[])
ON CONFLICT (org_id, server_id, name) DO UPDATE SET presence = excluded.presence, description = excluded.description,
    definition = excluded.definition, hash = excluded.hash, accepted_definition = excluded.accepted_definition,
    accepted_hash = excluded.accepted_hash, assessment = excluded.assessment, override = excluded.override,
    category = excluded.category, severity = excluded.severity,
    held_category = excluded.held_category, held_severity = excluded.held_severity, override_hash = excluded.override_hash,
    clash = excluded.clash, labels = excluded.labels
WHERE tools IS DISTINCT FROM excluded;

-- name: PruneTools :exec
DELETE FROM tools WHERE org_id = @org_id AND server_id = @server_id AND presence = 'gone' AND accepted_hash = '' AND override = '';

-- name: Tools :many
SELECT * FROM tools
WHERE org_id = @org_id AND server_id = @server_id AND name > @after AND (@with_gone::boolean OR presence <> 'gone')
ORDER BY name LIMIT @size::integer;

-- name: OverriddenTools :many
SELECT * FROM tools WHERE org_id = @org_id AND server_id = ANY (@servers::uuid[]) AND override <> '';

-- name: Tool :one
SELECT * FROM tools WHERE org_id = @org_id AND server_id = @server_id AND name = @name AND presence <> 'gone';

-- The cheap search comes first, since few tools have a _meta at all.
-- name: ToolsWithMetaKey :many
SELECT server_id, name, definition, accepted_definition FROM tools
WHERE org_id = @org_id AND server_id = ANY (@servers::uuid[]) AND
    CASE WHEN definition LIKE '%"\_meta"%' OR accepted_definition LIKE '%"\_meta"%' THEN definition || accepted_definition ~* @pattern::text END;
