-- Only the branch that is taken runs. An approval counts 1 KiB beside its arguments.
-- name: Usage :one
SELECT (CASE @resource::text
    WHEN 'servers' THEN (SELECT count(*) FROM servers x WHERE x.org_id = o.id)
    WHEN 'agents' THEN (SELECT count(*) FROM agents x WHERE x.org_id = o.id)
    WHEN 'issuers' THEN (SELECT count(*) FROM issuers x WHERE x.org_id = o.id)
    WHEN 'tokens' THEN (SELECT count(*) FROM api_tokens x WHERE x.org_id = o.id)
    WHEN 'invitations' THEN (SELECT count(*) FROM invitations x WHERE x.org_id = o.id AND x.expires_at > now())
    WHEN 'groups' THEN (SELECT count(*) FROM groups x WHERE x.org_id = o.id)
    WHEN 'group_members' THEN (SELECT count(*) FROM group_members x WHERE x.org_id = o.id)
    WHEN 'scim_users' THEN (SELECT count(*) FROM people x WHERE x.org_id = o.id AND x.state <> 'deleted')
    WHEN 'scans' THEN CASE WHEN o.scan_hour = date_trunc('hour', now(), 'UTC') THEN o.scans ELSE 0 END
    WHEN 'policy_versions' THEN (SELECT count(*) FROM policy_versions x WHERE x.org_id = o.id)
        + (SELECT count(*) FROM org_policy_versions x WHERE x.org_id = o.id)
    WHEN 'policy_history_bytes' THEN (SELECT coalesce(sum(octet_length(x.source)), 0) FROM policy_versions x WHERE x.org_id = o.id)
        + (SELECT coalesce(sum(octet_length(x.source)), 0) FROM org_policy_versions x WHERE x.org_id = o.id)
    WHEN 'approval_bytes' THEN (SELECT coalesce(sum(1024 + octet_length(x.sealed_arguments)), 0) FROM approvals x WHERE x.org_id = o.id)
    WHEN 'audit_bytes' THEN (SELECT coalesce(sum(x.bytes), 0) FROM audit_usage x WHERE x.org_id = o.id)
END)::bigint
FROM organizations o WHERE o.id = @org_id;

-- name: CountScan :execrows
UPDATE organizations SET scans = CASE WHEN scan_hour = date_trunc('hour', now(), 'UTC') THEN scans + 1 ELSE 1 END, scan_hour = date_trunc('hour', now(), 'UTC')
WHERE id = @org_id AND (scan_hour <> date_trunc('hour', now(), 'UTC') OR scans < @quota::bigint);

-- name: LockAccount :exec
SELECT pg_advisory_xact_lock(hashtextextended('toolgate.account.' || @user_id::uuid, 0));

-- name: PolicyHashes :many
SELECT s.slug, sha256(convert_to(p.source, 'UTF8'))::bytea AS hash
FROM servers s JOIN policy_versions p ON p.org_id = s.org_id AND p.server_id = s.id AND p.version = s.policy_version
WHERE s.org_id = @org_id ORDER BY s.slug;

-- name: DeleteOldestUndecidedApprovals :many
DELETE FROM approvals d USING (
    SELECT a.id, sum(1024 + octet_length(a.sealed_arguments)) OVER (ORDER BY a.id) - 1024 - octet_length(a.sealed_arguments) AS older_bytes
    FROM approvals a WHERE a.org_id = @org_id AND a.decided_at IS NULL AND approval_status(a.status, a.expires_at) <> 'pending'
) old
WHERE d.org_id = @org_id AND d.id = old.id AND old.older_bytes < @bytes::bigint
RETURNING d.id;

-- name: AddAuditText :exec
UPDATE audit_chains SET text_bytes = text_bytes + @bytes::bigint WHERE org_id = @org_id AND id = @chain;

-- It is for rows that are about to be deleted.
-- name: SubtractAuditText :exec
UPDATE audit_chains c SET text_bytes = greatest(0, c.text_bytes - (
    SELECT coalesce(sum(r.bytes), 0) FROM (SELECT unnest(@seqs::bigint[]) AS seq, unnest(@sizes::bigint[]) AS bytes) r WHERE r.seq > c.measured_from))
WHERE c.org_id = @org_id AND c.id = @chain;

-- name: AuditFull :one
SELECT audit_full FROM organizations WHERE id = @id;

-- name: SetAuditFull :execrows
UPDATE organizations SET audit_full = @audit_full WHERE id = @id AND audit_full <> @audit_full;

-- name: AuditQuotaCrossings :many
SELECT o.id FROM organizations o JOIN audit_usage u ON u.org_id = o.id WHERE o.audit_full <> (u.bytes >= @quota::bigint);
