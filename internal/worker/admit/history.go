package admit

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	_ "embed"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/redis/go-redis/v9"

	"github.com/toolgate/toolgate/internal/policy"
	"github.com/toolgate/toolgate/internal/policy/tracing"
	"github.com/toolgate/toolgate/internal/secret"
)

const (
	// maxAddresses bounds each of a caller's two sets of addresses.
	maxAddresses = 5000
	// everyAddress is among the traced ones of a caller that has met too many.
	everyAddress = "*"
	// addressBytes of a keyed hash are enough: nobody without the key can search for two that collide.
	addressBytes = 12
	successMark  = "@"
)

var (
	//go:embed labels.lua
	labelsSource string
	//go:embed history_note.lua
	noteSource string
	//go:embed history_read.lua
	readSource string

	noteScript, readScript = redis.NewScript(labelsSource + noteSource), redis.NewScript(readSource)
)

// Carrier is a caller as labels know it: an agent, and the person behind it or uuid.Nil.
type Carrier struct {
	Org, Agent, Person uuid.UUID
}

// keys are those of its labels, its traced addresses and its other addresses.
func (c Carrier) keys() []string {
	labels := c.labelsKey()
	return []string{labels, labels + ":traced", labels + ":known"}
}

func (c Carrier) labelsKey() string {
	return keyBase(c.Org) + "labels:" + c.Agent.String() + ":" + c.Person.String()
}

// Labelling is what one call gives its caller.
type Labelling struct {
	Carrier
	Labels       []string
	CallID       uuid.UUID
	Server, Tool string
}

func (l Labelling) source() string { return l.CallID.String() + " " + l.Server + " " + l.Tool }

// parseSource reads a field's value. clock is Redis's in microseconds at the moment now, which the source's time is put on.
func parseSource(label, value string, clock int64, now time.Time) (policy.LabelSource, error) {
	parts := strings.SplitN(value, " ", 4)
	if len(parts) < 4 {
		return policy.LabelSource{}, fmt.Errorf("the label %s is stored as %q", label, value)
	}
	given, timeErr := strconv.ParseInt(parts[0], 10, 64)
	call, idErr := uuid.Parse(parts[1])
	return policy.LabelSource{Label: label, CallID: call, Server: parts[2], Tool: parts[3], Time: onClock(given, clock, now)}, cmp.Or(timeErr, idErr)
}

func onClock(micros, clock int64, now time.Time) time.Time {
	return now.Add(time.Duration(micros-clock) * time.Microsecond)
}

// Histories keeps what each caller has called and met, over all its sessions, servers and workers.
// The admit script gives a call's labels; this reads them, and adds what only the reply can tell.
type Histories struct {
	redis   redis.UniversalClient
	batcher batcher
	keys    *secret.Keyring
}

// NewHistories returns a Histories that stores addresses as hashes under keys.
func NewHistories(client redis.UniversalClient, keys *secret.Keyring) *Histories {
	return &Histories{redis: client, batcher: batcher{redis: client}, keys: keys}
}

// HistoryQuery asks what the flows of one call need.
type HistoryQuery struct {
	Carrier
	policy.HistoryNeeds
	Server    uuid.UUID
	Addresses []string // in the call's arguments, if the needs have Traced
}

// Read returns a history whose times are as long before now as they are on Redis's clock, so that a worker's own does not matter.
func (h *Histories) Read(ctx context.Context, q HistoryQuery, now time.Time) (policy.History, error) {
	args := []any{len(q.Labels) + len(q.Succeeded)}
	for _, label := range q.Labels {
		args = append(args, label)
	}
	for _, label := range q.Succeeded {
		args = append(args, successField(label, q.Server))
	}
	reply, err := h.batcher.run(ctx, readScript, q.keys()[:2], append(args, h.toLookUp(q)...)).StringSlice()
	if err != nil {
		return policy.History{}, fmt.Errorf("read labels: %w", err)
	}
	clock, _ := strconv.ParseInt(reply[0], 10, 64) // the script wrote both
	traced, _ := strconv.ParseInt(reply[1], 10, 64)
	history := policy.History{Labels: map[string]policy.LabelSource{}, Succeeded: map[string]time.Time{}}
	if len(q.Addresses) > tracing.MaxAddresses {
		history.Traced = now
	} else if traced > 0 {
		history.Traced = onClock(traced, clock, now)
	}
	for i, label := range slices.Concat(q.Labels, q.Succeeded) {
		if reply[2+i] == "" {
			continue
		}
		switch source, err := parseSource(label, reply[2+i], clock, now); {
		case err != nil:
			return policy.History{}, err
		case i < len(q.Labels):
			history.Labels[label] = source
		default:
			history.Succeeded[label] = source.Time
		}
	}
	return history, nil
}

func successField(label string, server uuid.UUID) string {
	return label + successMark + server.String()
}

// toLookUp hashes the addresses under every master key, since they may have been stored under an older one.
func (h *Histories) toLookUp(q HistoryQuery) (members []any) {
	if len(q.Addresses) == 0 || len(q.Addresses) > tracing.MaxAddresses {
		return nil
	}
	for _, key := range h.keys.Keys(secret.MetAddresses) {
		members = append(members, hashAll(key, q.Carrier, q.Addresses)...)
	}
	return append(members, everyAddress)
}

// hashAll binds each hash to the caller, so that Redis does not show who has met the same address.
func hashAll(key []byte, of Carrier, addresses []string) (hashes []any) {
	mac := hmac.New(sha256.New, key)
	for _, address := range addresses {
		mac.Reset()
		mac.Write(slices.Concat(of.Agent[:], of.Person[:], []byte(address)))
		hashes = append(hashes, mac.Sum(nil)[:addressBytes])
	}
	return hashes
}

// ReplyNote is what a reply gives its caller. Labels are given again, since it is late.
type ReplyNote struct {
	Labelling
	ServerID  uuid.UUID
	Succeeded []string // the labels of a call that has
	Met       tracing.Met
	MetFor    time.Duration // how long addresses are kept
}

// Note stores it, unless it gives nothing.
func (h *Histories) Note(ctx context.Context, note ReplyNote) error {
	fields, met := slices.Clone(note.Labels), note.Met
	for _, label := range note.Succeeded {
		fields = append(fields, successField(label, note.ServerID))
	}
	if len(fields)+len(met.Traced)+len(met.Known) == 0 {
		return nil
	}
	untrusted := len(met.Traced)
	if untrusted > tracing.MaxAddresses {
		untrusted, met = -1, tracing.Met{}
	}
	args := []any{strings.Join(fields, " "), note.source(), note.MetFor.Microseconds(), maxAddresses, untrusted}
	args = append(args, hashAll(h.keys.Keys(secret.MetAddresses)[0], note.Carrier, slices.Concat(met.Traced, met.Known))...)
	if err := h.batcher.run(ctx, noteScript, note.keys(), args).Err(); err != nil {
		return fmt.Errorf("note labels: %w", err)
	}
	return nil
}

// Labels returns what each of the callers carries, by label.
func (h *Histories) Labels(ctx context.Context, callers []Carrier) ([][]policy.LabelSource, error) {
	pipe, replies := h.redis.Pipeline(), make([]*redis.MapStringStringCmd, len(callers))
	for i, caller := range callers {
		replies[i] = pipe.HGetAll(ctx, caller.labelsKey())
	}
	if _, err := pipe.Exec(ctx); err != nil {
		return nil, fmt.Errorf("list labels: %w", err)
	}
	carried, now := make([][]policy.LabelSource, len(callers)), time.Now().UTC().Truncate(time.Microsecond)
	for i, reply := range replies {
		for _, label := range slices.Sorted(maps.Keys(reply.Val())) {
			source, err := parseSource(label, reply.Val()[label], now.UnixMicro(), now)
			if err != nil {
				return nil, err
			}
			if !strings.Contains(label, successMark) && now.Sub(source.Time) <= policy.MaxWithin {
				carried[i] = append(carried[i], source)
			}
		}
	}
	return carried, nil
}

// Clear forgets the callers' labels, successes and addresses.
func (h *Histories) Clear(ctx context.Context, callers []Carrier) error {
	var keys []string
	for _, caller := range callers {
		keys = append(keys, caller.keys()...)
	}
	return h.redis.Unlink(ctx, keys...).Err()
}
