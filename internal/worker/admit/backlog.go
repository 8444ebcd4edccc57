package admit

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/redis/go-redis/v9"

	"github.com/toolgate/toolgate/internal/audit"
)

// The fields of a stream entry; the script writes the first three.
const (
	fieldCall    = "call"
	fieldRefused = "refused"
	fieldWouldBe = "would_be"
	fieldResults = "results"
	fieldStored  = "stored"
	// noteSeparator parts a refusal's outcome, rule and reason.
	noteSeparator = "\x00"
)

const entriesPerRead = 5000

//go:embed acknowledge.lua
var acknowledgeSource string

var acknowledgeScript = redis.NewScript(acknowledgeSource)

// receipt is what was read from one shard.
type receipt struct {
	first, last string         // entry ids
	weights     map[string]int // what it counts for under each field of the shard's waiting hash; how calls ended counts for nothing
}

// Backlog is the audit records that wait in Redis. A record stays until it is
// acknowledged, and every read starts at the oldest, so a reader that dies
// leaves nothing behind to reclaim.
type Backlog struct {
	redis redis.UniversalClient
	log   *slog.Logger
}

// NewBacklog returns the backlog in client's Redis.
func NewBacklog(client redis.UniversalClient, log *slog.Logger) *Backlog {
	return &Backlog{redis: client, log: log}
}

// Shards returns how many parts the backlog has. An organisation's records are all in one.
func (b *Backlog) Shards() int { return shards }

// Read returns the oldest records of a shard.
func (b *Backlog) Read(ctx context.Context, shard int) (audit.Delivery, error) {
	entries, err := b.redis.XRangeN(ctx, streamKey(shard), "-", "+", entriesPerRead).Result()
	if err != nil {
		return audit.Delivery{}, fmt.Errorf("read audit stream: %w", err)
	}
	if len(entries) == 0 {
		return audit.Delivery{Acknowledge: func(context.Context) error { return nil }}, nil
	}
	batch := audit.Batch{Calls: make([]audit.Call, 0, len(entries))}
	read := receipt{first: entries[0].ID, last: entries[len(entries)-1].ID, weights: map[string]int{}}
	for _, entry := range entries {
		if err := read.decode(entry, &batch); err != nil {
			b.log.Error("unreadable audit entry skipped", "error", err, "entry", entry.Values)
		}
	}
	acknowledge := func(ctx context.Context) error { return b.remove(ctx, shard, read) }
	return audit.Delivery{Batch: batch, More: len(entries) == entriesPerRead, Acknowledge: acknowledge}, nil
}

func (b *Backlog) remove(ctx context.Context, shard int, read receipt) error {
	args := []any{read.first, read.last}
	for field, weight := range read.weights {
		args = append(args, field, weight)
	}
	if err := acknowledgeScript.Run(ctx, b.redis, []string{streamKey(shard), waitingKey(shard)}, args...).Err(); err != nil {
		return fmt.Errorf("acknowledge audit entries: %w", err)
	}
	return nil
}

func (r receipt) decode(entry redis.XMessage, batch *audit.Batch) error {
	if encoded, ok := entry.Values[fieldResults].(string); ok {
		var results []audit.Result
		if err := json.Unmarshal([]byte(encoded), &results); err != nil {
			return err
		}
		batch.Results = append(batch.Results, results...)
		return nil
	}
	if encoded, ok := entry.Values[fieldStored].(string); ok {
		stored, err := r.decodeStored(encoded)
		batch.Stored = append(batch.Stored, stored...)
		return err
	}
	encoded, ok := entry.Values[fieldCall].(string)
	if !ok {
		return errors.New("neither a call nor results")
	}
	call := audit.Call{Time: entryTime(entry.ID)}
	if err := json.Unmarshal([]byte(encoded), &call); err != nil {
		return err
	}
	if note, refused := entry.Values[fieldRefused].(string); refused {
		call.Outcome, call.Rule, call.Reason = readNote(note)
		call.WouldBe = ""
	} else if note, full := entry.Values[fieldWouldBe].(string); full {
		call.WouldBe, call.Rule, call.Reason = readNote(note)
	}
	batch.Calls = append(batch.Calls, call)
	r.weights[call.OrgID.String()] += weight(len(encoded))
	return nil
}

func readNote(note string) (outcome audit.Outcome, rule, reason string) {
	name, rest, _ := strings.Cut(note, noteSeparator)
	rule, reason, _ = strings.Cut(rest, noteSeparator)
	return audit.Outcome(name), rule, reason
}

// entryTime reads a stream id, milliseconds-sequence. The sequence stands in
// for microseconds, which keeps calls of one millisecond in their order.
func entryTime(id string) time.Time {
	millisText, sequenceText, _ := strings.Cut(id, "-")
	millis, _ := strconv.ParseInt(millisText, 10, 64)
	sequence, _ := strconv.ParseInt(sequenceText, 10, 64)
	return time.UnixMicro(millis*1000 + min(sequence, 999)).UTC()
}
