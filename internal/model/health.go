package model

import (
	"strconv"
	"strings"
	"time"
)

// The oldest major versions that Toolgate supports. Valkey gives its version as Redis 7.
const (
	OldestPostgres = 15
	OldestRedis    = 7
)

// OlderThan reports whether a version, such as "6.2.14", is below a major version. One that cannot be read is not.
func OlderThan(version string, major int) bool {
	text, _, _ := strings.Cut(version, ".")
	number, err := strconv.Atoi(text)
	return err == nil && number < major
}

// RedisNode is what a Redis master says of itself. A field that it leaves out is zero.
type RedisNode struct {
	Address        string
	Version        string
	AppendOnly     bool
	AppendFailing  bool
	EvictionPolicy string
	HasEvicted     bool
}

// RedisMarks are counters that are kept in Redis and copied to PostgreSQL, to notice when Redis loses writes.
type RedisMarks struct {
	Marks  []int64    // one for each shard
	LostAt *time.Time // when they were last found behind
}
