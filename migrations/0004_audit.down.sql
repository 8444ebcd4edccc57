DROP TABLE audit_counts, audit_chains, audit_results, audit_log;
DROP FUNCTION first_id_at;
