-- name: InsertInspections :exec
INSERT INTO audit_inspections (org_id, call_id, digest, report)
SELECT i.org_id, i.call_id, hashtextextended(i.report, 0), i.report
FROM (SELECT unnest(@org_ids::uuid[]) AS org_id, unnest(@call_ids::uuid[]) AS call_id, unnest(@reports::text[]) AS report) i
ON CONFLICT DO NOTHING;

-- name: DeleteOldInspections :execrows
DELETE FROM audit_inspections d WHERE d.org_id = @org_id AND d.call_id = ANY (ARRAY(
    SELECT i.call_id FROM audit_inspections i WHERE i.org_id = @org_id AND i.call_id < (SELECT first_id_at(@cutoff))
    ORDER BY i.call_id LIMIT @size::integer));

-- name: InsertStoredResults :exec
WITH added AS (
    INSERT INTO stored_results (org_id, call_id, reader_id, truncated, sealed_content)
    SELECT unnest(@org_ids::uuid[]), unnest(@call_ids::uuid[]), unnest(@reader_ids::uuid[]), unnest(@truncated::boolean[]), unnest(@contents::bytea[])
    ON CONFLICT DO NOTHING RETURNING org_id, octet_length(sealed_content) AS bytes
)
INSERT INTO stored_result_totals AS t (org_id, bytes) SELECT a.org_id, sum(a.bytes) FROM added a GROUP BY a.org_id
ON CONFLICT (org_id) DO UPDATE SET bytes = t.bytes + excluded.bytes;

-- name: StoredResult :one
SELECT reader_id, truncated, sealed_content FROM stored_results WHERE org_id = @org_id AND call_id = @call_id;

-- It gives no row if it deleted none.
-- name: DeleteOldestStoredResults :execrows
WITH deleted AS (
    DELETE FROM stored_results d WHERE d.org_id = @org_id AND d.call_id = ANY (ARRAY(
        SELECT r.call_id FROM stored_results r WHERE r.org_id = @org_id AND r.call_id < (SELECT first_id_at(@cutoff))
        ORDER BY r.call_id LIMIT @size::integer))
    RETURNING octet_length(d.sealed_content) AS bytes
)
UPDATE stored_result_totals t SET bytes = t.bytes - (SELECT sum(x.bytes) FROM deleted x)
WHERE t.org_id = @org_id AND EXISTS (SELECT FROM deleted);

-- name: ResultRetention :one
SELECT result_retention_days FROM organizations WHERE id = @id;

-- name: SetResultRetention :exec
UPDATE organizations SET result_retention_days = @days WHERE id = @id;

-- name: SetAuditResults :execrows
UPDATE servers SET audit_results = @audit_results WHERE org_id = @org_id AND id = @id;
