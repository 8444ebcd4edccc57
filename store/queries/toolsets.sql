-- name: PutToolset :exec
INSERT INTO toolsets (org_id, id, slug, listing, client_oauth, members) VALUES (@org_id, @id, @slug, @listing, @client_oauth, @members)
ON CONFLICT (org_id, id) DO UPDATE SET listing = excluded.listing, client_oauth = excluded.client_oauth, members = excluded.members;

-- name: Toolset :one
SELECT * FROM toolsets WHERE org_id = @org_id AND slug = @slug;

-- name: Toolsets :many
SELECT * FROM toolsets WHERE org_id = @org_id AND slug > @after ORDER BY slug LIMIT @size::integer;

-- name: DeleteToolset :execrows
DELETE FROM toolsets WHERE org_id = @org_id AND slug = @slug;

-- name: PutOffers :execrows
INSERT INTO server_offers (org_id, server_id, offers, hash) VALUES (@org_id, @server_id, @offers, encode(sha256(convert_to(@offers, 'UTF8')), 'hex'))
ON CONFLICT (org_id, server_id) DO UPDATE SET offers = excluded.offers, hash = excluded.hash WHERE server_offers.hash <> excluded.hash;

-- name: Offers :many
SELECT server_id, offers FROM server_offers WHERE org_id = @org_id AND server_id = ANY (@servers::uuid[]);

-- name: ListedBytes :one
SELECT ((SELECT coalesce(sum(octet_length(t.definition)), 0) FROM tools t
        WHERE t.org_id = @org_id AND t.server_id = ANY (@servers::uuid[]) AND t.presence <> 'gone')
    + (SELECT coalesce(sum(octet_length(o.offers)), 0) FROM server_offers o WHERE o.org_id = @org_id AND o.server_id = ANY (@servers::uuid[])))::bigint;

-- name: ListedTools :many
SELECT server_id, name, definition FROM tools WHERE org_id = @org_id AND server_id = ANY (@servers::uuid[]) AND presence <> 'gone';

-- name: AnyServerTakesOAuth :one
SELECT EXISTS (SELECT FROM servers WHERE org_id = @org_id AND client_oauth);

-- name: ServersClientOAuth :many
SELECT slug, client_oauth FROM servers WHERE org_id = @org_id;
