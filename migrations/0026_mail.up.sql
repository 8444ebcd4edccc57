-- Mail that is still to be sent. A row says only what kind, and to whom. Its
-- text and its link are made as it is sent, so no link is ever stored.
CREATE TABLE mail_queue (
    id           uuid PRIMARY KEY,
    kind         text NOT NULL,
    recipient    text COLLATE "C" NOT NULL,
    organization uuid REFERENCES organizations ON DELETE CASCADE, -- null for a mail about an account
    invitation   uuid,
    attempts     integer NOT NULL DEFAULT 0,
    created_at   timestamptz NOT NULL DEFAULT now(),
    due_at       timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON mail_queue (due_at);
CREATE INDEX ON mail_queue (recipient);

CALL protect_table('mail_queue', 'SELECT, INSERT, DELETE, UPDATE (attempts, due_at)');
CREATE POLICY directory ON mail_queue USING (in_directory());

-- The links that reset a password or verify an address.
CREATE TABLE account_links (
    token_hash bytea PRIMARY KEY,
    kind       text NOT NULL,
    user_id    uuid NOT NULL REFERENCES users ON DELETE CASCADE,
    email      text COLLATE "C" NOT NULL, -- where it was sent
    expires_at timestamptz NOT NULL
);
CREATE INDEX ON account_links (user_id);
CREATE INDEX ON account_links (expires_at);

CALL protect_table('account_links', 'SELECT, INSERT, DELETE');
CREATE POLICY directory ON account_links USING (in_directory());

-- The mail has a token of its own, which the inviter never sees, so that it proves the address.
ALTER TABLE invitations
    ADD COLUMN mail            text NOT NULL DEFAULT '' CHECK (mail IN ('', 'queued', 'sent', 'failed')),
    ADD COLUMN mail_token_hash bytea,
    ADD UNIQUE (mail_token_hash, org_id);
CALL protect_table('invitations', 'UPDATE (mail, mail_token_hash, expires_at)');

ALTER TABLE users ADD COLUMN approval_mail boolean NOT NULL DEFAULT true;
