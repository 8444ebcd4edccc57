DROP FUNCTION may_connect;
DROP TABLE client_connections, agent_members;
ALTER TABLE organizations DROP COLUMN require_other_approver;
ALTER TABLE servers DROP COLUMN client_oauth;
