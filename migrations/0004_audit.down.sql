DROP TABLE audit_results, audit_log;
