// Package admit is the last step before a call is forwarded. One Redis script
// checks the call's limits, records the decision and charges the counts, so a
// call is counted and recorded, or neither.
//
// When Redis is down, slow or too far ahead of the audit drain, Admit fails
// within a second and the call must be refused.
package admit

import (
	"context"
	_ "embed"
	"encoding/binary"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
	"github.com/redis/go-redis/v9"

	"github.com/toolgate/toolgate/internal/audit"
)

// timeout leaves room to refuse a call within one second.
const timeout = 800 * time.Millisecond

//go:embed admit.lua
var admitSource string

var admitScript = redis.NewScript(labelsSource + admitSource)

// These mean that too many records are waiting for the drain.
var (
	ErrBacklog    = errors.New("the audit backlog is full")
	ErrOrgBacklog = errors.New("the organisation's share of the audit backlog is full")
)

// ErrNoSpace means that Redis might confirm a record that its disk then refuses.
var ErrNoSpace = errors.New("the disk is nearly full")

// BacklogLimits are how many records may wait for the drain.
type BacklogLimits struct {
	Shard int
	Org   int // by weight
}

// Limit is a sliding window that a call must fit into.
type Limit struct {
	Counter string // names the count within the organisation
	Max     int64
	Cost    int64
	Window  time.Duration
	// OncePer, if set, makes the limit count distinct values of it: a value
	// seen within the last window is neither checked nor charged.
	OncePer string
	// Shadow makes the limit note in the record, as WouldBe, that it is full, and
	// let the call through. None of the call's Shadow limits is then charged.
	Shadow bool
	// Refundable says that Refund gives Cost back.
	Refundable bool
	// These go into the record if this limit refuses the call.
	Outcome      audit.Outcome
	Rule, Reason string
}

func keyBase(org uuid.UUID) string { return prefix(shardOf(org)) + org.String() + ":" }

func (l Limit) key(base string) string { return base + "count:" + l.Counter }

func (l Limit) note() string {
	return string(l.Outcome) + noteSeparator + l.Rule + noteSeparator + l.Reason
}

// Verdict is the limits' answer. The zero value refuses.
type Verdict struct {
	Admitted   bool
	Ticket     Ticket // set if the call was admitted, and its record says that it is allowed
	Refused    Limit  // of those that refused, the one with the longest wait
	RetryAfter time.Duration
}

// Gate admits calls.
type Gate struct {
	// CheckSpace, if set before the first call, fails while Redis's disk is nearly full.
	CheckSpace func() error

	redis   redis.UniversalClient
	backlog BacklogLimits
	batcher batcher
	results *resultQueue
}

// NewGate returns a gate that refuses calls once the backlog is full. Close it to send the last results.
func NewGate(client redis.UniversalClient, backlog BacklogLimits, log *slog.Logger) *Gate {
	return &Gate{redis: client, backlog: backlog, batcher: batcher{redis: client}, results: newResultQueue(client, log)}
}

// Admit records call and, if it fits all its limits, charges them and gives its labels. If it does
// not, the record says what the limit does, and nothing is charged or given.
func (g *Gate) Admit(ctx context.Context, call *audit.Call, limits []Limit, labels Labelling) (Verdict, error) {
	if g.CheckSpace != nil {
		if err := g.CheckSpace(); err != nil {
			return Verdict{}, fmt.Errorf("%w: %w", ErrNoSpace, err)
		}
	}
	record, err := json.Marshal(call, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return Verdict{}, fmt.Errorf("encode audit record: %w", err)
	}
	verdict, chargedAt, err := g.run(ctx, call.OrgID, record, limits, labels)
	if verdict.Admitted && call.Outcome == audit.Allowed {
		verdict.Ticket = Ticket{server: call.ServerID, method: call.Method, tool: call.Tool, record: call, limits: limits, chargedAt: chargedAt}
	}
	return verdict, err
}

// Charge applies limits to something that is not a call, and records nothing.
func (g *Gate) Charge(ctx context.Context, org uuid.UUID, limits ...Limit) (Verdict, error) {
	verdict, _, err := g.run(ctx, org, nil, limits, Labelling{})
	return verdict, err
}

func (g *Gate) run(ctx context.Context, org uuid.UUID, record []byte, limits []Limit, labels Labelling) (_ Verdict, chargedAt int64, _ error) {
	shard := shardOf(org)
	base := keyBase(org)
	keys := make([]string, 2+len(limits), 4+len(limits))
	keys[0], keys[1] = streamKey(shard), waitingKey(shard)
	args := make([]any, 6, 6+len(limits))
	numbers := doubles(make([]byte, 0, 16+40*len(limits)), int64(g.backlog.Shard), int64(g.backlog.Org))
	for i, limit := range limits {
		keys[2+i] = limit.key(base)
		var marker, shadow int64
		if limit.OncePer != "" {
			keys = append(keys, base+"seen:"+limit.Counter+":"+limit.OncePer)
			marker = int64(len(keys))
		}
		if limit.Shadow {
			shadow = 1
		}
		numbers, args = doubles(numbers, limit.Max, limit.Cost, limit.Window.Microseconds(), marker, shadow), append(args, limit.note())
	}
	args[0], args[1], args[2], args[3], args[4], args[5] = record, org.String(), weight(len(record)), numbers, "", ""
	if len(labels.Labels) > 0 {
		keys, args[4], args[5] = append(keys, labels.labelsKey()), strings.Join(labels.Labels, " "), labels.source()
	}

	reply, err := g.batcher.run(ctx, admitScript, keys, args).Int64Slice()
	switch {
	case err != nil:
		return Verdict{}, 0, fmt.Errorf("run admit script: %w", err)
	case reply[0] == -1:
		return Verdict{}, 0, ErrBacklog
	case reply[0] < 0:
		return Verdict{}, 0, ErrOrgBacklog
	case reply[0] > 0:
		return Verdict{Refused: limits[reply[0]-1], RetryAfter: time.Duration(reply[1]) * time.Microsecond}, 0, nil
	}
	return Verdict{Admitted: true}, reply[1], nil
}

// doubles appends numbers in the form that Lua has them in, which spares Redis the parsing.
func doubles(packed []byte, numbers ...int64) []byte {
	for _, number := range numbers {
		packed = binary.LittleEndian.AppendUint64(packed, math.Float64bits(float64(number)))
	}
	return packed
}

// Finish notes how an admitted call ended. It does not wait for Redis.
func (g *Gate) Finish(result audit.Result) { g.results.add(result) }

// Close sends the results that are still queued.
func (g *Gate) Close() { g.results.close() }
