-- Background work that is due. The directory may claim any organisation's, so a
-- row says only when, and what about; the work itself runs in its organisation.
CREATE TABLE schedule (
    org_id  uuid NOT NULL REFERENCES organizations ON DELETE CASCADE,
    kind    text NOT NULL,
    subject uuid NOT NULL,
    due_at  timestamptz NOT NULL,
    PRIMARY KEY (org_id, kind, subject)
);
CREATE INDEX ON schedule (kind, due_at);

CALL protect_table('schedule', 'SELECT, INSERT, DELETE, UPDATE (due_at)');
CREATE POLICY tenant ON schedule USING (org_id = scoped_org());
CREATE POLICY directory_read ON schedule FOR SELECT USING (in_directory());
CREATE POLICY directory_claim ON schedule FOR UPDATE USING (in_directory());
