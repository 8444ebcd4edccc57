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

    -- Its place in a chain. The hash covers every other column.
    chain bigint NOT NULL DEFAULT 0,
    seq   bigint NOT NULL DEFAULT 0,
    hash  bytea NOT NULL DEFAULT '',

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
CREATE INDEX audit_log_would_be ON audit_log (org_id, time) WHERE would_be <> '';
-- Not unique, so that a forged row cannot keep the true one out.
CREATE INDEX audit_log_chain ON audit_log (org_id, chain, seq);

-- An organisation has one chain, unless that became unusable and another was started.
CREATE TABLE audit_chains (
    org_id         uuid NOT NULL REFERENCES organizations ON DELETE CASCADE,
    id             bigint NOT NULL, -- when it started, in Unix microseconds
    original       boolean NOT NULL, -- it started with its organisation
    retention_days integer NOT NULL,
    base_seq       bigint NOT NULL, -- the last row that retention removed
    base_hash      bytea NOT NULL,
    head_seq       bigint NOT NULL,
    head_hash      bytea NOT NULL,
    tag            bytea NOT NULL, -- a keyed hash of the columns above
    sealed_key     bytea NOT NULL,
    PRIMARY KEY (org_id, id)
);

-- Each call is counted once for each span, under its tool and again under its agent.
CREATE TABLE audit_counts (
    org_id   uuid NOT NULL REFERENCES organizations ON DELETE CASCADE,
    span     integer NOT NULL, -- seconds
    subject  text COLLATE "C" NOT NULL, -- tool or agent
    start    timestamptz NOT NULL,
    server   text COLLATE "C" NOT NULL,
    name     text COLLATE "C" NOT NULL,
    outcome  text COLLATE "C" NOT NULL,
    calls    bigint NOT NULL,
    would_be bigint NOT NULL, -- those of them that shadow mode spared
    PRIMARY KEY (org_id, span, subject, start, server, name, outcome)
);

-- How an allowed call ended. It may arrive before the call's own row.
CREATE TABLE audit_results (
    org_id      uuid NOT NULL REFERENCES organizations ON DELETE CASCADE,
    call_id     uuid NOT NULL,
    status      text NOT NULL,
    http_status integer NOT NULL,
    micros      bigint NOT NULL,
    PRIMARY KEY (org_id, call_id)
);

-- A call's id is a version 7 UUID, which sorts by time: this is the least of an instant.
CREATE FUNCTION first_id_at(instant timestamptz) RETURNS uuid LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT rpad(lpad(to_hex((extract(epoch FROM instant) * 1000)::bigint), 12, '0'), 32, '0')::uuid
$$;

-- With no policy for UPDATE, the tables' owner cannot rewrite them either. Nor can
-- it delete a row younger than the shortest retention, less an hour for clocks.
-- As a subquery, the scope is read once for a batch and not once for each row.
CALL protect_table('audit_log', 'SELECT, INSERT, DELETE');
CREATE POLICY tenant_read ON audit_log FOR SELECT USING (org_id = scoped_org());
CREATE POLICY tenant_append ON audit_log FOR INSERT WITH CHECK (org_id = (SELECT scoped_org()));
CREATE POLICY tenant_expire ON audit_log FOR DELETE USING (org_id = scoped_org() AND time < now() - interval '23 hours');

CALL protect_table('audit_results', 'SELECT, INSERT, DELETE');
CREATE POLICY tenant_read ON audit_results FOR SELECT USING (org_id = scoped_org());
CREATE POLICY tenant_append ON audit_results FOR INSERT WITH CHECK (org_id = (SELECT scoped_org()));
CREATE POLICY tenant_expire ON audit_results FOR DELETE USING (org_id = scoped_org() AND call_id < (SELECT first_id_at(now() - interval '23 hours')));

CALL protect_table('audit_chains', 'SELECT, INSERT, UPDATE, DELETE');
CREATE POLICY tenant ON audit_chains USING (org_id = scoped_org());

CALL protect_table('audit_counts', 'SELECT, INSERT, UPDATE, DELETE');
CREATE POLICY tenant ON audit_counts USING (org_id = scoped_org());
