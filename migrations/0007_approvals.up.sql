-- Names are copied and ids are not foreign keys, so that a decision outlives its agent and server.
CREATE TABLE approvals (
    org_id           uuid NOT NULL REFERENCES organizations ON DELETE CASCADE,
    id               uuid NOT NULL,
    fingerprint      bytea NOT NULL, -- a keyed hash of all that the approval is bound to
    sealed_identity  bytea NOT NULL, -- what was hashed, so that the key can change
    server_id        uuid NOT NULL,
    server           text NOT NULL,
    agent_id         uuid NOT NULL,
    agent            text NOT NULL,
    person           text NOT NULL,
    tool             text NOT NULL,
    sealed_arguments bytea NOT NULL,
    rule             text NOT NULL,
    reason           text NOT NULL,
    risk             text NOT NULL, -- the tool's record at the time
    status           text NOT NULL CHECK (status IN ('pending', 'approved', 'denied', 'used', 'cancelled')),
    lifetime         float8 NOT NULL, -- seconds, from the request and again from the decision
    created_at       timestamptz NOT NULL DEFAULT now(),
    expires_at       timestamptz NOT NULL,
    decided_by       text NOT NULL DEFAULT '',
    decided_at       timestamptz,
    note             text NOT NULL DEFAULT '',
    call_id          uuid, -- the call that used it
    used_at          timestamptz,
    earlier_call_id  uuid, -- the last run of the same call
    earlier_used_at  timestamptz,
    PRIMARY KEY (org_id, id)
);
CREATE INDEX ON approvals (org_id, fingerprint);
CREATE INDEX ON approvals (org_id, expires_at) WHERE status = 'pending';

CALL protect_table('approvals', 'SELECT, INSERT, UPDATE, DELETE');
CREATE POLICY tenant ON approvals USING (org_id = scoped_org());

-- An approval lapses by the clock alone, with no job that could be late.
CREATE FUNCTION approval_status(status text, expires_at timestamptz) RETURNS text LANGUAGE sql VOLATILE AS $$
    SELECT CASE WHEN status IN ('pending', 'approved') AND expires_at <= clock_timestamp() THEN 'expired' ELSE status END
$$;
