-- A row with no rule was refused before the policy was asked, and one that continues a call was not charged again.
-- name: JudgedCalls :many
SELECT a.id, a.time, a.server, a.agent, a.person, a.session, a.tool, a.outcome, a.rule, a.reason, a.masked, a.truncated, a.arguments_kept,
    (a.approval_id IS NOT NULL)::boolean AS held,
    (CASE WHEN @with_arguments::boolean THEN a.arguments ELSE '' END)::text AS arguments,
    (@with_arguments::boolean AND coalesce(
        (SELECT r.status = 'not_sent' FROM audit_results r WHERE r.org_id = a.org_id AND r.call_id = a.id), false))::boolean AS unsent
FROM audit_log a
WHERE a.org_id = @org_id AND a.kind = 'call' AND a.server_id = ANY (@server_ids::uuid[])
    AND (@server::text = '' OR a.server = @server) -- for its index
    AND a.time >= @after_time AND (a.time, a.id) > (@after_time, @after_id::uuid) AND a.time < @until
    AND a.method = 'tools/call' AND a.rule NOT IN ('', 'sessions') AND a.continues IS NULL
    AND a.outcome NOT IN ('invalid', 'unavailable')
ORDER BY a.time, a.id LIMIT @size::integer;
