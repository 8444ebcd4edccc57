DROP TABLE grant_requests;
ALTER TABLE servers
    DROP COLUMN grant_id, DROP COLUMN grant_summary, DROP COLUMN sealed_grant, DROP COLUMN grant_lease, DROP COLUMN grant_busy_until;
ALTER TABLE users DROP COLUMN sso_issuer, DROP COLUMN sso_subject;
