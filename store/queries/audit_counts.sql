-- name: AddCounts :exec
INSERT INTO audit_counts AS c (org_id, span, subject, start, server, name, outcome, calls, would_be)
SELECT @org_id, unnest(@spans::bigint[]), unnest(@subjects::text[]), unnest(@starts::timestamptz[]), unnest(@servers::text[]),
    unnest(@names::text[]), unnest(@outcomes::text[]), unnest(@calls::bigint[]), unnest(@would_be::bigint[])
ON CONFLICT (org_id, span, subject, start, server, name, outcome)
DO UPDATE SET calls = c.calls + excluded.calls, would_be = c.would_be + excluded.would_be;

-- name: CountsOverTime :many
SELECT start, outcome, sum(calls)::bigint AS calls, sum(would_be)::bigint AS would_be FROM audit_counts
WHERE org_id = @org_id AND span = @span AND subject = 'agent' AND start >= @since AND start < @until
    AND (@server::text = '' OR server = @server)
GROUP BY start, outcome;

-- A tool belongs to a server, while an agent is the same on all of them.
-- name: Busiest :many
SELECT (CASE WHEN subject = 'tool' THEN server ELSE '' END)::text AS server, name, sum(calls)::bigint AS calls,
    coalesce(sum(calls) FILTER (WHERE outcome <> 'allowed'), 0)::bigint AS stopped, sum(would_be)::bigint AS would_be
FROM audit_counts
WHERE org_id = @org_id AND span = @span AND subject = @subject AND start >= @since AND start < @until
    AND (@server::text = '' OR server = @server) AND name <> ''
GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2 LIMIT @size::integer;

-- name: DeleteOldCounts :exec
DELETE FROM audit_counts WHERE org_id = @org_id AND span = @span AND subject IN ('tool', 'agent') AND start < @before;
