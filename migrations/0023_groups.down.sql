-- Members fall back to their own roles, and lose the connections that only a group allowed.
CREATE OR REPLACE FUNCTION may_connect(org uuid, member uuid, agent uuid) RETURNS boolean LANGUAGE sql STABLE AS $$
    SELECT EXISTS (SELECT FROM members WHERE org_id = org AND user_id = member AND role IN ('admin', 'owner'))
        OR EXISTS (SELECT FROM agent_members WHERE org_id = org AND user_id = member AND agent_id = agent)
$$;
ALTER TABLE members NO FORCE ROW LEVEL SECURITY;
ALTER TABLE api_tokens NO FORCE ROW LEVEL SECURITY;
ALTER TABLE agent_members NO FORCE ROW LEVEL SECURITY;
ALTER TABLE client_connections NO FORCE ROW LEVEL SECURITY;
UPDATE members SET role = own_role WHERE own_role IS NOT NULL;
DELETE FROM api_tokens WHERE scope = 'scim';
DELETE FROM client_connections WHERE NOT may_connect(org_id, user_id, agent_id);
ALTER TABLE members FORCE ROW LEVEL SECURITY;
ALTER TABLE api_tokens FORCE ROW LEVEL SECURITY;
ALTER TABLE agent_members FORCE ROW LEVEL SECURITY;
ALTER TABLE client_connections FORCE ROW LEVEL SECURITY;

DROP FUNCTION note_joining, note_leaving, lower_tokens, role_rank CASCADE;
DROP VIEW admitted_emails;
DROP TABLE people, group_agents, group_members, groups;
ALTER TABLE api_tokens DROP CONSTRAINT api_tokens_scope_check, ADD CONSTRAINT api_tokens_scope_check CHECK (scope IN ('organization', 'catalog'));
ALTER TABLE members DROP COLUMN own_role;
ALTER TABLE users DROP COLUMN verified_at;
