-- Row security does not bind a superuser, so every transaction drops to this
-- role. An owner that may not create roles goes without: forced row security
-- binds it directly.
DO $$
BEGIN
    BEGIN
        CREATE ROLE toolgate_app NOLOGIN NOSUPERUSER NOBYPASSRLS;
    EXCEPTION
        -- Roles belong to the cluster, where another database may be migrating right now.
        WHEN duplicate_object OR unique_violation OR insufficient_privilege THEN NULL;
    END;
    IF to_regrole('toolgate_app') IS NULL THEN
        RETURN;
    END IF;
    EXECUTE format('GRANT USAGE ON SCHEMA %I TO toolgate_app', current_schema());
    IF (SELECT rolbypassrls AND NOT rolsuper FROM pg_roles WHERE rolname = current_user) THEN
        BEGIN
            GRANT toolgate_app TO CURRENT_USER;
        EXCEPTION
            WHEN unique_violation OR insufficient_privilege THEN NULL;
        END;
    END IF;
END
$$;

-- A transaction is scoped to one organisation, or to the directory: the tables
-- that say who a caller is. With neither scope it sees nothing.
CREATE FUNCTION scoped_org() RETURNS uuid LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT nullif(nullif(current_setting('toolgate.scope', true), ''), 'directory')::uuid
$$;

CREATE FUNCTION in_directory() RETURNS boolean LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT current_setting('toolgate.scope', true) = 'directory'
$$;

CREATE PROCEDURE protect_table(target regclass, allowed text) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('ALTER TABLE %s ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY', target);
    IF to_regrole('toolgate_app') IS NOT NULL THEN
        EXECUTE format('GRANT %s ON %s TO toolgate_app', allowed, target);
    END IF;
END
$$;
