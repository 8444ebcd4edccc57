-- When the account showed that its address is its own, by mail or through the provider.
ALTER TABLE users ADD COLUMN verified_at timestamptz;

-- role is what the member may do. While a group raises it, own_role keeps what they fall back to.
ALTER TABLE members ADD COLUMN own_role member_role;

CREATE FUNCTION role_rank(role text) RETURNS integer LANGUAGE sql IMMUTABLE AS $$
    SELECT array_position(ARRAY['member', 'viewer', 'approver', 'admin', 'owner'], role)
$$;

CREATE TABLE groups (
    org_id      uuid NOT NULL REFERENCES organizations ON DELETE CASCADE,
    id          uuid NOT NULL,
    name        text COLLATE "C" NOT NULL,
    source      text NOT NULL CHECK (source IN ('manual', 'provider', 'scim')), -- what keeps its members
    external_id text NOT NULL, -- its value in the provider's claim, or SCIM's externalId
    role        text NOT NULL CHECK (role IN ('', 'member', 'viewer', 'approver', 'admin')),
    created_at  timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (org_id, id)
);
CREATE UNIQUE INDEX ON groups (org_id, lower(name));

CREATE TABLE group_members (
    org_id   uuid NOT NULL,
    group_id uuid NOT NULL,
    email    text COLLATE "C" NOT NULL,
    admits   boolean NOT NULL, -- whether the listing lets its account into the organisation
    PRIMARY KEY (org_id, group_id, email),
    FOREIGN KEY (org_id, group_id) REFERENCES groups ON DELETE CASCADE
);
CREATE INDEX ON group_members (email, org_id);

CREATE TABLE group_agents (
    org_id   uuid NOT NULL,
    group_id uuid NOT NULL,
    agent_id uuid NOT NULL,
    PRIMARY KEY (org_id, group_id, agent_id),
    FOREIGN KEY (org_id, group_id) REFERENCES groups ON DELETE CASCADE,
    FOREIGN KEY (org_id, agent_id) REFERENCES agents ON DELETE CASCADE
);

-- SCIM's users: everyone who is a member, was one, or has been provisioned. No group admits one who is not active.
CREATE TABLE people (
    org_id      uuid NOT NULL REFERENCES organizations ON DELETE CASCADE,
    id          uuid NOT NULL DEFAULT gen_random_uuid(),
    email       text COLLATE "C" NOT NULL,
    user_id     uuid REFERENCES users ON DELETE SET NULL, -- the account that has been a member, if any
    state       text NOT NULL DEFAULT 'active' CHECK (state IN ('active', 'inactive', 'deleted')),
    user_name   text NOT NULL,
    external_id text NOT NULL DEFAULT '',
    profile     text NOT NULL DEFAULT '', -- JSON
    created_at  timestamptz NOT NULL DEFAULT now(),
    updated_at  timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (org_id, id),
    UNIQUE (email, org_id)
);
CREATE INDEX ON people (org_id, lower(user_name));
CREATE INDEX ON people (user_id);

ALTER TABLE api_tokens DROP CONSTRAINT api_tokens_scope_check, ADD CONSTRAINT api_tokens_scope_check CHECK (scope IN ('organization', 'catalog', 'scim'));

ALTER TABLE users NO FORCE ROW LEVEL SECURITY;
ALTER TABLE members NO FORCE ROW LEVEL SECURITY;
ALTER TABLE api_tokens NO FORCE ROW LEVEL SECURITY;
UPDATE users SET verified_at = created_at WHERE sso_issuer IS NOT NULL;
INSERT INTO people (org_id, email, user_id, user_name, created_at) SELECT m.org_id, u.email, u.id, u.email, m.created_at FROM members m JOIN users u ON u.id = m.user_id;
UPDATE api_tokens t SET role = m.role FROM members m WHERE m.org_id = t.org_id AND m.user_id = t.user_id AND role_rank(t.role) > role_rank(m.role);
ALTER TABLE users FORCE ROW LEVEL SECURITY;
ALTER TABLE members FORCE ROW LEVEL SECURITY;
CALL protect_table('api_tokens', 'UPDATE (role)');

CALL protect_table('groups', 'SELECT, INSERT, UPDATE, DELETE');
CREATE POLICY tenant ON groups USING (org_id = scoped_org());

CALL protect_table('group_members', 'SELECT, INSERT, UPDATE, DELETE');
CREATE POLICY directory ON group_members FOR SELECT USING (in_directory());
CREATE POLICY tenant ON group_members USING (org_id = scoped_org());

CALL protect_table('group_agents', 'SELECT, INSERT, DELETE');
CREATE POLICY tenant ON group_agents USING (org_id = scoped_org());

CALL protect_table('people', 'SELECT, INSERT, UPDATE, DELETE');
CREATE POLICY directory ON people FOR SELECT USING (in_directory());
CREATE POLICY tenant ON people USING (org_id = scoped_org());

-- The addresses that an organisation lets in without an invitation, whether or not they are members yet.
CREATE VIEW admitted_emails WITH (security_invoker = true) AS
    SELECT org_id, email FROM people WHERE state = 'active'
    UNION
    SELECT l.org_id, l.email FROM group_members l WHERE l.admits AND NOT EXISTS (SELECT FROM people p WHERE p.org_id = l.org_id AND p.email = l.email);

DO $$
BEGIN
    IF to_regrole('toolgate_app') IS NOT NULL THEN
        GRANT SELECT ON admitted_emails TO toolgate_app;
    END IF;
END
$$;

CREATE OR REPLACE FUNCTION may_connect(org uuid, member uuid, agent uuid) RETURNS boolean LANGUAGE sql STABLE AS $$
    SELECT EXISTS (SELECT FROM members WHERE org_id = org AND user_id = member AND role IN ('admin', 'owner'))
        OR EXISTS (SELECT FROM agent_members WHERE org_id = org AND user_id = member AND agent_id = agent)
        OR EXISTS (
            SELECT FROM members m JOIN users u ON u.id = m.user_id
            JOIN group_members l ON l.org_id = m.org_id AND l.email = u.email
            JOIN group_agents a ON a.org_id = l.org_id AND a.group_id = l.group_id
            WHERE m.org_id = org AND m.user_id = member AND a.agent_id = agent)
$$;

-- These are triggers so that they also hold for what an older release does during an upgrade.

CREATE FUNCTION note_joining() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO people (org_id, email, user_id, user_name) SELECT NEW.org_id, email, id, email FROM users WHERE id = NEW.user_id
    ON CONFLICT (email, org_id) DO UPDATE SET user_id = NEW.user_id, state = 'active', updated_at = now();
    RETURN NEW;
END
$$;
CREATE TRIGGER note_joining AFTER INSERT ON members FOR EACH ROW EXECUTE FUNCTION note_joining();

-- SCIM's groups keep the address, because a provider does not send them again when it reactivates someone.
CREATE FUNCTION note_leaving() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    address text := (SELECT email FROM users WHERE id = OLD.user_id);
BEGIN
    UPDATE people SET state = 'inactive', updated_at = now() WHERE org_id = OLD.org_id AND email = address AND state = 'active';
    DELETE FROM group_members l USING groups g
    WHERE l.org_id = OLD.org_id AND l.email = address AND g.org_id = l.org_id AND g.id = l.group_id AND g.source <> 'scim';
    DELETE FROM invitations WHERE org_id = OLD.org_id AND email = address;
    RETURN OLD;
END
$$;
CREATE TRIGGER note_leaving BEFORE DELETE ON members FOR EACH ROW EXECUTE FUNCTION note_leaving();

-- A token falls with its member, and does not rise again. Only an owner has one for SCIM.
CREATE FUNCTION lower_tokens() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM api_tokens WHERE org_id = NEW.org_id AND user_id = NEW.user_id AND scope = 'scim';
    UPDATE api_tokens SET role = NEW.role WHERE org_id = NEW.org_id AND user_id = NEW.user_id AND role_rank(role) > role_rank(NEW.role);
    RETURN NEW;
END
$$;
CREATE TRIGGER lower_tokens AFTER UPDATE OF role ON members FOR EACH ROW WHEN (role_rank(NEW.role) < role_rank(OLD.role)) EXECUTE FUNCTION lower_tokens();
