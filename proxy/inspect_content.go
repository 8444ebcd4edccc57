package proxy

import (
	"context"
	"log/slog"
	"net/http"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/audit"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/policy"
	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/internal/upstream"
	"github.com/toolgate/toolgate/internal/wire"
)

var errUninspectable = &upstream.Error{Cause: "its reply cannot be inspected, and so is not delivered"}

// contentInspector applies the policies' inspect and max_result_bytes to a server's messages, and stores results.
type contentInspector struct {
	gate    Gate
	tasks   tasks
	results *secret.Sealer
	log     *slog.Logger
}

// contentInspection is that of one relay.
type contentInspection struct {
	contentInspector
	report   model.InspectionReport // of the relay's own call
	streamID uuid.UUID              // of the record for findings that belong to no known call, once there is one
}

// origin is the call that a message comes of. The zero value is for one that does not say.
type origin struct {
	callID uuid.UUID
	tool   string // or the method of a read
}

// inspect takes c as it is configured now, and a message that has passed the other checks.
func (i *contentInspection) inspect(ctx context.Context, c call, reply inspected) (inspected, error) {
	server := c.route.server
	if len(reply.data) == 0 || !server.Policy.Inspects() && server.AuditResults != model.KeepRedactedResults {
		return reply, nil
	}
	var msg wire.ServerMessage
	var unreadable error
	c.org.Quota.Parse(len(reply.data), func() { msg, unreadable = wire.ParseServerMessage(reply.data) })
	if isDefinitions(c.msg, msg) {
		return reply, nil
	}
	from := i.originOf(ctx, c, reply)
	if method := msg.Method(); method != "" && method != wire.MethodProgress && reply.endedTask.id == "" {
		from.tool = "" // it names no call, and a connection that has only one stream may have put it on any call's
	}
	rules := server.Policy.OfResults(policyCall(c, policy.Tool{Name: from.tool}, nil, time.Time{}))
	var seen policy.Inspected
	if unreadable == nil {
		c.org.Quota.Parse(len(reply.data), func() {
			seen, unreadable = rules.Apply(reply.data, len(resultIn(c.msg, msg)), isProtocol)
			i.store(c, from, rules, msg, reply)
		})
	}
	switch {
	case unreadable != nil && rules.Enforced() && reply.foreign:
		return inspected{withheld: true}, nil
	case unreadable != nil && rules.Enforced():
		return inspected{}, errUninspectable
	case unreadable != nil:
		return reply, nil //nolint:nilerr // no rule that is enforced needs it read
	}
	i.note(ctx, c, from, seen)
	if reply.data = seen.Message; seen.Withheld() {
		return withhold(c, msg, reply, seen), nil
	}
	return reply, nil
}

// isDefinitions is true of a handshake or a list, which scans and pins look after. A server that
// is confused by equal ids may send a call's result in reply to one, and that is not.
func isDefinitions(request message, msg wire.ServerMessage) bool {
	has := func(members ...string) bool {
		return slices.ContainsFunc(members, func(name string) bool { return msg.Result.GetAnyCase(name) != nil })
	}
	return !request.isCall() && !request.aboutTasks() && !has("content", "contents", "structuredContent", "messages") &&
		has("tools", "prompts", "resources", "resourceTemplates", "capabilities")
}

// originOf trusts only a call's own stream, and a task that Toolgate knows.
func (i *contentInspection) originOf(ctx context.Context, c call, reply inspected) origin {
	task := reply.endedTask.id
	if task == "" && c.msg.isCall() {
		return origin{c.msg.callID, c.msg.subject()}
	}
	if task == "" {
		return origin{}
	}
	owned, _ := i.tasks.find(ctx, c, task) // without it, every rule applies
	return origin{owned[task].Call, owned[task].Tool}
}

// resultIn returns the result or the error that a message carries, itself or in a task.
func resultIn(request message, msg wire.ServerMessage) jsontext.Value {
	holder := msg.Envelope
	switch {
	case !msg.IsResponse():
		holder = msg.Envelope.Child("params")
	case request.aboutTasks() && (msg.Result.Get("result") != nil || msg.Result.Get("error") != nil):
		holder = msg.Result
	}
	if result := holder.Get("result"); result != nil && result.Kind() != 'n' {
		return result
	}
	return holder.Get("error")
}

// withhold tells whoever waits for the message why it does not come.
func withhold(c call, msg wire.ServerMessage, reply inspected, seen policy.Inspected) inspected {
	switch {
	case msg.IsResponse():
		subject := "The request"
		if c.msg.isToolCall() {
			subject = "The tool " + c.msg.Tool
		}
		refusal := toolError(audit.Denied, seen.Rule, seen.Reason)
		refusal.text, refusal.ran = "Policy violation: the result is withheld. "+subject+" did run, so do not repeat it as it is. "+seen.Reason, true
		c.msg.ID = msg.ID()
		reply.data = encodeRefusedCall(c, refusal)
		return reply
	case msg.ID() != nil && msg.Method() != "":
		refusal := rpcError(http.StatusOK, wire.CodeRefused, "Policy violation: the request is withheld from the client. "+seen.Reason)
		return inspected{withheld: true, answer: refusal.rpcError().Reply(msg.ID())}
	}
	return inspected{withheld: true}
}

// note keeps the findings of the relay's own call for its end, so that those of many messages add up.
func (i *contentInspection) note(ctx context.Context, c call, from origin, seen policy.Inspected) {
	if seen.Action == "" {
		return
	}
	report := model.InspectionReport{
		Inspection: model.Inspection{Action: string(seen.Action), Rule: seen.Rule, Shadow: seen.Shadow}, Findings: findings("results", seen.Found),
	}
	switch from.callID {
	case uuid.Nil:
		i.send(c, i.streamRecord(ctx, c), report)
	case c.msg.callID:
		i.report.Add(report)
	default:
		i.send(c, from.callID, report)
	}
}

func (i *contentInspection) end(c call) { i.send(c, c.msg.callID, i.report) }

func (i *contentInspection) send(c call, callID uuid.UUID, report model.InspectionReport) {
	if report.Action != "" && callID != uuid.Nil {
		i.gate.Finish(audit.Result{CallID: callID, OrgID: c.org.ID, Inspection: report})
	}
}

// streamRecord gives uuid.Nil if it cannot be written. The message is still inspected: a result, unlike a decision, is not promised.
func (i *contentInspection) streamRecord(ctx context.Context, c call) uuid.UUID {
	if i.streamID != uuid.Nil || c.org.AuditFull {
		return i.streamID
	}
	c.msg, c.resumed = message{Message: wire.Message{Method: audit.StreamMethod}, callID: uuid.Must(uuid.NewV7())}, nil
	record := c.record()
	record.Outcome, record.Reason = audit.Allowed, "Inspection found something in messages of the server's that name no call."
	if _, err := writeRecord(ctx, i.gate, c, record, nil); err != nil {
		c.logger(i.log).Warn("findings not recorded", "error", err)
		return uuid.Nil
	}
	i.streamID = record.ID
	return i.streamID
}

// store keeps how a call ended, without anything that a rule looks for, whether or not the client gets it.
func (i *contentInspection) store(c call, from origin, rules policy.Inspection, msg wire.ServerMessage, reply inspected) {
	ends := reply.endedTask.status != "" || c.msg.isCall() && reply.isResponse() && reply.status != audit.TaskStarted
	if c.route.server.AuditResults != model.KeepRedactedResults || !ends || from.callID == uuid.Nil {
		return
	}
	content, _ := rules.Conceal(c.credential().MaskStored(resultIn(c.msg, msg)))
	if len(content) == 0 {
		return
	}
	stored := model.StoredResult{OrgID: c.org.ID, CallID: from.callID}
	if c.route.server.PerPerson {
		stored.Reader = c.connection.UserID
	}
	content, stored.Truncated = audit.RedactResult(content)
	stored.Sealed = i.results.Seal(content, stored.Owner())
	i.gate.Store(stored)
}

// keepArguments gives a record as much of the call's arguments as the server's setting keeps, without anything that a rule looks for.
func keepArguments(record *audit.Call, c call) {
	server := c.server()
	mode, arguments := server.AuditArguments, c.msg.Arguments
	if server.Policy.Own != nil && server.Policy.Inspects() {
		var found []policy.Found
		arguments, found = server.Policy.OfArguments(policyCall(c, policy.Tool{Name: c.msg.subject()}, nil, time.Time{})).Conceal(arguments)
		record.Findings, record.Masked = findings("arguments", found), len(found) > 0
		if arguments == nil && record.Masked {
			mode = model.KeepNone
		}
	}
	record.Keep(mode, arguments)
}

func findings(in string, found []policy.Found) (all []model.Finding) {
	for _, f := range found {
		all = append(all, model.Finding{In: in, Kind: f.Kind, Count: f.Count})
	}
	return all
}
