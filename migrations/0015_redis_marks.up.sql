-- Counters that are also in Redis, one for each shard. If Redis's are behind these, it has lost writes.
CREATE TABLE redis_marks (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    marks    bigint[] NOT NULL,
    lost_at  timestamptz -- when they were last found behind
);

CALL protect_table('redis_marks', 'SELECT, INSERT, UPDATE');
CREATE POLICY directory ON redis_marks USING (in_directory());
