-- A row with no rule was refused before the policy was asked, and one that continues a call was not charged again.
-- With flows, every forwarded call counts for its labels, judged or not.
-- name: JudgedCalls :many
SELECT a.id, a.time, a.server_id, a.server, a.agent_id, a.agent, a.person, a.session, a.method, a.tool, a.outcome, a.rule, a.reason,
    a.masked, a.truncated, a.arguments_kept, (a.approval_id IS NOT NULL)::boolean AS held, j.judged::boolean AS judged,
    (CASE WHEN @with_arguments::boolean AND j.judged THEN a.arguments ELSE '' END)::text AS arguments,
    coalesce(r.status, '')::text AS status, coalesce(r.micros, 0)::bigint AS micros
FROM audit_log a
CROSS JOIN LATERAL (
    SELECT a.server_id = ANY (@server_ids::uuid[]) AND a.method = 'tools/call' AND a.rule NOT IN ('', 'sessions') AND a.continues IS NULL
        AND a.outcome NOT IN ('invalid', 'unavailable') AS judged) j
LEFT JOIN LATERAL (
    SELECT e.status, e.micros FROM audit_results e
    WHERE (@with_arguments OR @with_forwarded::boolean) AND e.org_id = a.org_id AND e.call_id = a.id LIMIT 1) r ON true
WHERE a.org_id = @org_id AND a.kind = 'call'
    AND (@server::text = '' OR a.server = @server) -- for its index
    AND a.time >= @after_time AND (a.time, a.id) > (@after_time, @after_id::uuid) AND a.time < @until
    AND (j.judged OR @with_forwarded AND a.outcome = 'allowed')
ORDER BY a.time, a.id LIMIT @size::integer;

-- name: LabelClearings :many
SELECT time, (detail::jsonb ->> 'agent_id')::text AS agent_id FROM audit_log
WHERE org_id = @org_id AND kind = 'change' AND action = @action AND time >= @since AND time < @until ORDER BY time;

-- name: PoliciesWithLabels :many
SELECT p.source FROM servers s JOIN policy_versions p ON p.org_id = s.org_id AND p.server_id = s.id AND p.version = s.policy_version
WHERE s.org_id = @org_id AND s.slug <> @except_slug AND strpos(p.source, 'labels') > 0;
