CREATE DOMAIN member_role AS text CHECK (VALUE IN ('viewer', 'approver', 'admin', 'owner'));

CREATE TABLE users (
    id            uuid PRIMARY KEY,
    email         text COLLATE "C" NOT NULL UNIQUE,
    password_hash text NOT NULL,
    created_at    timestamptz NOT NULL DEFAULT now()
);

-- A login token is good only while its row exists.
CREATE TABLE logins (
    id         uuid PRIMARY KEY,
    user_id    uuid NOT NULL REFERENCES users ON DELETE CASCADE,
    expires_at timestamptz NOT NULL
);
CREATE INDEX ON logins (user_id);

CREATE TABLE login_failures (
    subject   bytea PRIMARY KEY, -- a hash of an email or of a client address
    failures  integer NOT NULL,
    resets_at timestamptz NOT NULL
);
CREATE INDEX ON login_failures (resets_at);

CREATE TABLE organizations (
    id         uuid PRIMARY KEY,
    slug       text COLLATE "C" NOT NULL UNIQUE,
    name       text NOT NULL,
    version    bigint NOT NULL DEFAULT 0,
    created_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE members (
    org_id     uuid NOT NULL REFERENCES organizations ON DELETE CASCADE,
    user_id    uuid NOT NULL REFERENCES users,
    role       member_role NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (org_id, user_id)
);
CREATE INDEX ON members (user_id);

CREATE TABLE invitations (
    org_id     uuid NOT NULL,
    id         uuid NOT NULL,
    email      text COLLATE "C" NOT NULL,
    role       member_role NOT NULL,
    token_hash bytea NOT NULL,
    inviter_id uuid NOT NULL,
    expires_at timestamptz NOT NULL,
    PRIMARY KEY (org_id, id),
    UNIQUE (org_id, email),
    UNIQUE (token_hash, org_id),
    FOREIGN KEY (org_id, inviter_id) REFERENCES members ON DELETE CASCADE
);

CREATE TABLE api_tokens (
    org_id     uuid NOT NULL,
    id         uuid NOT NULL,
    user_id    uuid NOT NULL,
    name       text NOT NULL,
    role       member_role NOT NULL,
    token_hash bytea NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    expires_at timestamptz,
    scope      text NOT NULL CHECK (scope IN ('organization', 'catalog')),
    quota      integer NOT NULL, -- requests in a UTC day, for a catalogue token
    quota_used bigint NOT NULL DEFAULT 0,
    quota_day  date NOT NULL DEFAULT '-infinity',
    PRIMARY KEY (org_id, id),
    UNIQUE (token_hash, org_id),
    FOREIGN KEY (org_id, user_id) REFERENCES members ON DELETE CASCADE
);

CALL protect_table('users', 'SELECT, INSERT, UPDATE');
CREATE POLICY directory ON users USING (in_directory());
CREATE POLICY tenant ON users FOR SELECT
    USING (EXISTS (SELECT FROM members WHERE org_id = scoped_org() AND user_id = users.id));

CALL protect_table('logins', 'SELECT, INSERT, DELETE');
CREATE POLICY directory ON logins USING (in_directory());

CALL protect_table('login_failures', 'SELECT, INSERT, UPDATE, DELETE');
CREATE POLICY directory ON login_failures USING (in_directory());

CALL protect_table('organizations', 'SELECT, INSERT, UPDATE, DELETE');
CREATE POLICY directory ON organizations FOR SELECT USING (in_directory());
CREATE POLICY tenant ON organizations USING (id = scoped_org());

CALL protect_table('members', 'SELECT, INSERT, UPDATE, DELETE');
CREATE POLICY directory ON members FOR SELECT USING (in_directory());
CREATE POLICY tenant ON members USING (org_id = scoped_org());

CALL protect_table('invitations', 'SELECT, INSERT, DELETE');
CREATE POLICY directory ON invitations FOR SELECT USING (in_directory());
CREATE POLICY tenant ON invitations USING (org_id = scoped_org());

CALL protect_table('api_tokens', 'SELECT, INSERT, DELETE, UPDATE (quota_used, quota_day)');
CREATE POLICY directory ON api_tokens FOR SELECT USING (in_directory());
CREATE POLICY tenant ON api_tokens USING (org_id = scoped_org());
