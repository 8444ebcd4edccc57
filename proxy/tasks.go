package proxy

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"strconv"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/audit"
	"github.com/toolgate/toolgate/internal/credential"
	"github.com/toolgate/toolgate/internal/wire"
	"github.com/toolgate/toolgate/internal/worker/admit"
)

const (
	// A task is remembered for as long as its server says that it keeps it, within these bounds.
	minTaskLifetime = time.Hour
	maxTaskLifetime = 7 * 24 * time.Hour
	// maxListedTasks bounds one query of Redis.
	maxListedTasks = 10_000

	metaRelatedTask = "io.modelcontextprotocol/related-task"
	taskRule        = "tasks"
)

// TaskOwners knows who made each task, on whichever worker.
type TaskOwners interface {
	Save(ctx context.Context, owner admit.TaskOwner, id string, task admit.Task, lifetime time.Duration) error
	Find(ctx context.Context, owner admit.TaskOwner, ids ...string) (map[string]admit.Task, error)
}

// tasks keeps each task to the caller that made it, and records how it ended as the result of its call.
// It serves the tasks of revision 2025-11-25 and those of the later extension alike.
type tasks struct {
	owners TaskOwners
	gate   Gate
	log    *slog.Logger
}

func taskOwner(c call) admit.TaskOwner {
	return admit.TaskOwner{Org: c.org.ID, Server: c.route.server.ID, Caller: c.binding(c.route.server), Session: cmp.Or(c.client.Key, c.session.upstream)}
}

// checkOwner refuses a request that names another's task, as a server does one that it does not know.
func (t tasks) checkOwner(ctx context.Context, c call) *Refusal {
	var named []string
	if c.msg.aboutTasks() && wire.Fold(c.msg.Method) != wire.MethodTasksList {
		named = append(named, taskID(c.msg.Params))
	}
	// Some servers put the reply to such a request in that task's queue.
	if related := c.msg.Params.AnyCase("_meta").AnyCase(metaRelatedTask); related != nil && c.msg.IsRequest() {
		named = append(named, taskID(related))
	}
	if named == nil {
		return nil
	}
	owned, refusal := t.find(ctx, c, named...)
	if refusal != nil {
		return refusal.recordAs(audit.Unavailable).skipRecord()
	}
	for _, id := range named {
		if _, isOwn := owned[id]; !isOwn {
			return taskNotFound()
		}
	}
	return nil
}

func taskNotFound() *Refusal {
	refusal := rpcError(http.StatusOK, wire.CodeInvalidParams, "Task not found: this caller has made none with that id, or it has expired.")
	refusal.rule = taskRule
	return refusal.recordAs(audit.Denied)
}

func taskID(object wire.Object) string {
	id, _ := object.Text("taskId")
	return id
}

func (t tasks) find(ctx context.Context, c call, ids ...string) (map[string]admit.Task, *Refusal) {
	owned, err := t.owners.Find(ctx, taskOwner(c), ids...)
	if err != nil {
		c.logger(t.log).Error("cannot tell whose a task is", "error", err)
		return nil, rpcError(http.StatusOK, wire.CodeInternal, "Toolgate cannot reach Redis to tell whose a task is. Try again later.")
	}
	return owned, nil
}

// createdTask returns the task that a result announces in place of an answer, or nil.
func createdTask(result wire.Object) wire.Object {
	if resultType, _ := result.Text("resultType"); resultType == "task" && taskID(result) != "" {
		return result
	}
	if task := result.Child("task"); taskID(task) != "" {
		return task
	}
	return nil
}

// claim makes a new task the caller's, before the caller learns its id.
func (t tasks) claim(ctx context.Context, c call, task wire.Object) error {
	lifetime := maxTaskLifetime
	if ms, err := strconv.ParseFloat(cmp.Or(string(task.Get("ttl")), string(task.Get("ttlMs"))), 64); err == nil && ms < float64(lifetime.Milliseconds()) {
		lifetime = minTaskLifetime + time.Duration(max(ms, 0))*time.Millisecond
	}
	made := admit.Task{Started: time.Now()}
	if c.msg.isCall() {
		made = admit.Task{Call: c.msg.callID, Started: c.msg.received, Tool: c.msg.subject(), IsRead: !c.msg.isToolCall()}
	}
	if err := t.owners.Save(ctx, taskOwner(c), taskID(task), made, lifetime); err != nil {
		c.logger(t.log).Error("cannot note whose a task is", "error", err)
		return rpcError(http.StatusOK, wire.CodeInternal, "The server has started a task, but Toolgate cannot reach Redis to note it, so its result cannot be fetched.")
	}
	t.noteEnd(c, made, endOf(task))
	return nil
}

// keepOwn returns those of the listed tasks that are the caller's, as it may see them.
func (t tasks) keepOwn(ctx context.Context, c call, listed ...wire.Object) (own []wire.Object, _ error) {
	ids := make([]string, len(listed))
	for i, task := range listed {
		ids[i] = taskID(task)
	}
	owned, refusal := t.find(ctx, c, ids...)
	if refusal != nil {
		return nil, refusal
	}
	for i, task := range listed {
		if made, isOwn := owned[ids[i]]; isOwn {
			t.noteEnd(c, made, endOf(task))
			own = append(own, maskTask(c.credential(), task))
		}
	}
	return own, nil
}

// filterList leaves others' tasks out of a page of tasks/list.
func (t tasks) filterList(ctx context.Context, c call, reply wire.ServerMessage) ([]byte, error) {
	entries, err := wire.ParseArray(reply.Result.Get("tasks"))
	if err != nil || len(entries) > maxListedTasks {
		return nil, errUnreadable
	}
	listed := make([]wire.Object, len(entries))
	for i, entry := range entries {
		listed[i], _ = wire.ParseObject(entry) // with no id it is nobody's
	}
	own, err := t.keepOwn(ctx, c, listed...)
	entries = entries[:0]
	for _, task := range own {
		entries = append(entries, task.Bytes())
	}
	return reply.WithResult(reply.Result.With("tasks", wire.Array(entries))), err
}

// endedTask is a task whose end a message tells of. Without a status it tells of none.
type endedTask struct {
	id     string
	status audit.Status
}

func endedIn(request message, reply wire.ServerMessage) endedTask {
	switch {
	case !request.aboutTasks():
		return endedTask{}
	case wire.Fold(request.Method) == wire.MethodTasksResult:
		return endedTask{taskID(request.Params), statusOf(reply.Result)}
	default:
		return endedTask{taskID(request.Params), endOf(reply.Result)}
	}
}

// noteReply takes the answer to a request about one task, and returns it masked.
func (t tasks) noteReply(ctx context.Context, c call, reply wire.ServerMessage, data []byte) []byte {
	if wire.Fold(c.msg.Method) != wire.MethodTasksResult && reply.Result != nil {
		data = reply.WithResult(maskTask(c.credential(), reply.Result))
	}
	if ended := endedIn(c.msg, reply); ended.status != "" {
		owned, _ := t.find(ctx, c, ended.id) // a result, unlike a decision, is not promised
		t.noteEnd(c, owned[ended.id], ended.status)
	}
	return data
}

// noteEnd may be told of one end many times. The audit log keeps the first.
func (t tasks) noteEnd(c call, task admit.Task, end audit.Status) {
	if end != "" && task.Call != uuid.Nil {
		t.gate.Finish(audit.Result{CallID: task.Call, OrgID: c.org.ID, Status: end, Micros: time.Since(task.Started).Microseconds()})
	}
}

// endOf says how a task has ended, or "" if that cannot be told yet. Completed alone does not tell, as its result may be an error.
func endOf(task wire.Object) audit.Status {
	switch status, _ := task.Text("status"); {
	case status == "completed" && task.Get("result") != nil:
		return statusOf(task.Child("result"))
	case status == "failed" && task.Get("error") != nil:
		return audit.Failed
	case status == "failed":
		return audit.ToolFailed
	case status == "cancelled":
		return audit.Interrupted
	}
	return ""
}

// maskTask hides the server's credential in all of a task that may say what went wrong.
func maskTask(secret credential.Credential, task wire.Object) wire.Object {
	if endOf(task) == audit.ToolFailed {
		task = maskMembers(secret, task, "result")
	}
	return maskMembers(secret, task, "statusMessage", "error")
}
