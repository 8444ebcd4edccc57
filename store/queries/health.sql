-- name: ServerVersion :one
SELECT current_setting('server_version')::text;

-- name: RedisMarks :one
SELECT marks, lost_at FROM redis_marks;

-- name: SaveRedisMarks :exec
INSERT INTO redis_marks (marks, lost_at) VALUES (@marks, @lost_at)
ON CONFLICT (only_row) DO UPDATE SET marks = excluded.marks, lost_at = greatest(redis_marks.lost_at, excluded.lost_at);
