-- The public catalogue. It holds nothing of any organisation, so every scope
-- may read it. Only the operator's scope, which no request selects, may write.
-- That scope is the nil UUID, which to every other table is an organisation with no rows.
CREATE FUNCTION as_operator() RETURNS boolean LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT current_setting('toolgate.scope', true) = '00000000-0000-0000-0000-000000000000'
$$;

-- A removed entry keeps its row, emptied, so that the change feed can report it.
CREATE TABLE catalog_entries (
    slug    text COLLATE "C" PRIMARY KEY,
    origin  text NOT NULL,          -- 'built-in', 'published' or a registry's URL
    seq     bigint NOT NULL UNIQUE, -- of its latest change; rises in the order of commits
    digest  bytea NOT NULL,
    listing text NOT NULL,
    record  text NOT NULL,
    removed boolean NOT NULL DEFAULT false
);
CREATE INDEX ON catalog_entries (origin);

CREATE TABLE catalog_syncs (
    registry   text PRIMARY KEY,
    started_at timestamptz NOT NULL,
    finished   boolean NOT NULL DEFAULT false
);

CALL protect_table('catalog_entries', 'SELECT, INSERT, UPDATE');
CREATE POLICY anyone ON catalog_entries FOR SELECT USING (true);
CREATE POLICY operator ON catalog_entries USING (as_operator());

CALL protect_table('catalog_syncs', 'SELECT, INSERT, UPDATE');
CREATE POLICY operator ON catalog_syncs USING (as_operator());
