package admit

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"
	"github.com/redis/go-redis/v9"
)

// maxTasks is how many of an organisation's tasks are remembered. Past it, those that expire first are forgotten.
const maxTasks = 100_000

// Tasks knows who made each of a server's tasks. The server cannot, as all callers reach it with one credential.
type Tasks struct {
	Redis redis.UniversalClient
	Max   int // maxTasks if zero
}

// TaskOwner is a caller of one server.
type TaskOwner struct {
	Org, Server uuid.UUID
	Caller      []byte // unique within the server
	Session     string // the server's own session id, if there is one
}

// Task is what is remembered of one.
type Task struct {
	Call    uuid.UUID `json:"call,omitzero"` // whose result it will be, if that is known
	Started time.Time `json:"started"`
	Tool    string    `json:"tool,omitzero"`    // whose labels its result gives
	IsRead  bool      `json:"is_read,omitzero"` // Tool is then a method
}

type ownedTask struct {
	Task
	Owner string `json:"owner"`
}

func (t Tasks) table(org uuid.UUID) Table {
	return NewTable(t.Redis, org, "tasks", 2*cmp.Or(t.Max, maxTasks)) // each has two fields
}

// fields gives a task two names. An id belongs to whoever got it last, and also to whoever got it in
// the same session: a server with a process for each session may give the same id in several.
func (o TaskOwner) fields(id string) []string {
	return []string{digest(o.Server.String(), id, ""), digest(o.Server.String(), id, o.Session)}
}

func digest(parts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return fmt.Sprintf("%x", sum[:16])
}

// Save notes that the task with id is owner's, for at least lifetime.
func (t Tasks) Save(ctx context.Context, owner TaskOwner, id string, task Task, lifetime time.Duration) error {
	encoded, err := json.Marshal(ownedTask{task, digest(string(owner.Caller))})
	if err != nil {
		return err
	}
	return t.table(owner.Org).Save(ctx, encoded, lifetime, owner.fields(id)...)
}

// Find returns those of the tasks with these ids that are owner's.
func (t Tasks) Find(ctx context.Context, owner TaskOwner, ids ...string) (map[string]Task, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	var fields []string
	for _, id := range ids {
		fields = append(fields, owner.fields(id)...)
	}
	values, err := t.table(owner.Org).Load(ctx, fields...)
	found, caller := map[string]Task{}, digest(string(owner.Caller))
	for i, value := range values {
		var stored ownedTask
		if json.Unmarshal(value, &stored) == nil && stored.Owner == caller {
			found[ids[i/2]] = stored.Task
		}
	}
	return found, err
}
