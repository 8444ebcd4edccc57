-- A count of changes would come back after a restore or a failover, and a worker would take another
-- configuration for its own. So a new version is the time in microseconds, which a backup does not take back.
-- If the clock is behind the last version, a random step stands in for it.
-- This is a trigger so that it also holds for an older release, which adds one.
CREATE FUNCTION next_version() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.version := extract(epoch FROM clock_timestamp()) * 1000000;
    IF NEW.version <= OLD.version THEN
        NEW.version := OLD.version + 1 + (random() * 1000000)::bigint;
    END IF;
    RETURN NEW;
END
$$;

CREATE TRIGGER next_version BEFORE UPDATE OF version ON organizations
    FOR EACH ROW WHEN (NEW.version > OLD.version) EXECUTE FUNCTION next_version();

-- What an organisation's latest versions touched, so that a worker reloads only that.
-- A version with no row here, such as an older release makes, counts as touching everything.
CREATE TABLE config_changes (
    org_id   uuid NOT NULL REFERENCES organizations ON DELETE CASCADE,
    version  bigint NOT NULL,
    previous bigint NOT NULL,
    -- Servers, agents and client connections; NULL for all of them.
    touched  uuid[],
    PRIMARY KEY (org_id, version)
);

CALL protect_table('config_changes', 'SELECT, INSERT, DELETE');
CREATE POLICY tenant ON config_changes USING (org_id = scoped_org());
