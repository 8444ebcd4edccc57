CREATE TABLE webhooks (
    org_id        uuid NOT NULL REFERENCES organizations ON DELETE CASCADE,
    id            uuid NOT NULL,
    name          text NOT NULL,
    format        text NOT NULL CHECK (format IN ('standard', 'slack')),
    events        text[] NOT NULL,
    enabled       boolean NOT NULL,
    sealed_target bytea NOT NULL, -- its URL and signing secrets
    busy_until    timestamptz NOT NULL DEFAULT 'epoch', -- one process at a time sends its events
    created_at    timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (org_id, id)
);

-- Both the queue and the log.
CREATE TABLE webhook_deliveries (
    org_id          uuid NOT NULL,
    webhook_id      uuid NOT NULL,
    id              uuid NOT NULL, -- sorts by time of creation
    event           text NOT NULL,
    status          text NOT NULL DEFAULT 'pending' CHECK (status IN ('pending', 'delivered', 'failed')),
    attempts        integer NOT NULL DEFAULT 0,
    http_status     integer NOT NULL DEFAULT 0,
    error           text NOT NULL DEFAULT '',
    created_at      timestamptz NOT NULL DEFAULT clock_timestamp(),
    last_attempt_at timestamptz,
    next_attempt_at timestamptz CHECK ((next_attempt_at IS NOT NULL) = (status = 'pending')),
    PRIMARY KEY (org_id, webhook_id, id),
    FOREIGN KEY (org_id, webhook_id) REFERENCES webhooks ON DELETE CASCADE
);
CREATE INDEX webhook_deliveries_due ON webhook_deliveries (org_id, webhook_id, next_attempt_at) WHERE status = 'pending';

CALL protect_table('webhooks', 'SELECT, INSERT, UPDATE, DELETE');
CREATE POLICY tenant ON webhooks USING (org_id = scoped_org());

CALL protect_table('webhook_deliveries', 'SELECT, INSERT, UPDATE, DELETE');
CREATE POLICY tenant ON webhook_deliveries USING (org_id = scoped_org());
