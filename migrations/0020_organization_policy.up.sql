-- The highest version is in force. An organisation with no row has no policy.
CREATE TABLE org_policy_versions (
    org_id     uuid NOT NULL REFERENCES organizations ON DELETE CASCADE,
    version    integer NOT NULL,
    source     text NOT NULL,
    author     text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    PRIMARY KEY (org_id, version)
);

CALL protect_table('org_policy_versions', 'SELECT, INSERT');
CREATE POLICY tenant ON org_policy_versions USING (org_id = scoped_org());
