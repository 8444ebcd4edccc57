-- One log per organisation, of calls and of changes. Names are copied and ids
-- are not foreign keys, so that a row outlives what it speaks of.
CREATE TABLE audit_log (
    org_id uuid NOT NULL REFERENCES organizations ON DELETE CASCADE,
    id     uuid NOT NULL,
    time   timestamptz NOT NULL,
    kind   text NOT NULL CHECK (kind IN ('call', 'change')),

    -- A call.
    server_id      uuid,
    server         text COLLATE "C" NOT NULL DEFAULT '',
    agent_id       uuid,
    agent          text COLLATE "C" NOT NULL DEFAULT '',
    person         text NOT NULL DEFAULT '', -- the member behind the agent
    session        text COLLATE "C" NOT NULL DEFAULT '',
    method         text NOT NULL DEFAULT '',
    tool           text COLLATE "C" NOT NULL DEFAULT '',
    outcome        text COLLATE "C" NOT NULL DEFAULT '',
    would_be       text NOT NULL DEFAULT '', -- the outcome that shadow mode spared an allowed call
    rule           text NOT NULL DEFAULT '',
    reason         text NOT NULL DEFAULT '',
    continues      uuid, -- the call that asked for the input which this one brought
    approval_id    uuid,
    policy_version integer NOT NULL DEFAULT 0,
    arguments      text NOT NULL DEFAULT '', -- JSON as text, so numbers and key order stay exact
    arguments_kept text NOT NULL DEFAULT '', -- redacted, keys or none
    masked         boolean NOT NULL DEFAULT false,
    truncated      boolean NOT NULL DEFAULT false,

    -- A change.
    actor    text NOT NULL DEFAULT '',
    token_id uuid,
    action   text NOT NULL DEFAULT '',
    target   text NOT NULL DEFAULT '',
    detail   text NOT NULL DEFAULT '',

    PRIMARY KEY (org_id, id)
);

-- Each filter has one index, so that a rare value is found without reading the
-- whole log; filters are combined on the narrowest of them. Allowed calls are
-- most of the log, so the index on time already serves them.
CREATE INDEX audit_log_time ON audit_log (org_id, kind, time, id);
CREATE INDEX audit_log_server ON audit_log (org_id, server, time) WHERE kind = 'call';
CREATE INDEX audit_log_agent ON audit_log (org_id, agent, time) WHERE kind = 'call';
CREATE INDEX audit_log_tool ON audit_log (org_id, tool, time) WHERE kind = 'call';
CREATE INDEX audit_log_session ON audit_log (org_id, session, time) WHERE session <> '';
CREATE INDEX audit_log_refusal ON audit_log (org_id, outcome, time) WHERE kind = 'call' AND outcome <> 'allowed';

-- How an allowed call ended. It may arrive before the call's own row.
CREATE TABLE audit_results (
    org_id      uuid NOT NULL REFERENCES organizations ON DELETE CASCADE,
    call_id     uuid NOT NULL,
    status      text NOT NULL,
    http_status integer NOT NULL,
    micros      bigint NOT NULL,
    PRIMARY KEY (org_id, call_id)
);

-- With no policy for UPDATE or DELETE, the tables' owner cannot rewrite them either.
CALL protect_table('audit_log', 'SELECT, INSERT');
CREATE POLICY tenant_read ON audit_log FOR SELECT USING (org_id = scoped_org());
CREATE POLICY tenant_append ON audit_log FOR INSERT WITH CHECK (org_id = scoped_org());

CALL protect_table('audit_results', 'SELECT, INSERT');
CREATE POLICY tenant_read ON audit_results FOR SELECT USING (org_id = scoped_org());
CREATE POLICY tenant_append ON audit_results FOR INSERT WITH CHECK (org_id = scoped_org());
