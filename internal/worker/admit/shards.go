package admit

import (
	"strconv"

	"github.com/google/uuid"
)

// shards is how many hash tags the organisations are spread over. Counts and
// waiting records are found by it, so it can never change.
const shards = 16

func shardOf(org uuid.UUID) int {
	return int(org[len(org)-1]) % shards
}

// prefix puts an organisation's counts and its audit stream in one cluster
// slot, which a script needs of all its keys.
func prefix(shard int) string {
	return prefixes[shard]
}

var prefixes = func() (all [shards]string) {
	for shard := range all {
		all[shard] = "toolgate:{" + strconv.Itoa(shard) + "}:"
	}
	return all
}()

func streamKey(shard int) string {
	return prefix(shard) + "audit"
}

// waitingKey is the hash of how much each organisation has in the shard's stream.
func waitingKey(shard int) string {
	return prefix(shard) + "waiting"
}

// weight is what a record counts for in its organisation's backlog: one for each KiB begun.
func weight(recordBytes int) int {
	return 1 + recordBytes>>10
}
