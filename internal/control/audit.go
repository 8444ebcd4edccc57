package control

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/audit"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/store"
)

var outcomes = []string{
	string(audit.Allowed), string(audit.Denied), string(audit.RateLimited),
	string(audit.PendingApproval), string(audit.Unavailable), string(audit.Invalid),
}

// Calls searches the recorded calls, newest first.
func (s *Service) Calls(ctx context.Context, a Actor, filter model.CallFilter, page PageRequest) (Page[model.CallRecord], error) {
	calls, err := list(ctx, s, a, model.Viewer, page, func(call model.CallRecord) string { return formatPosition(call.Time, call.ID) },
		func(t store.Tenant, after string, limit int) ([]model.CallRecord, error) {
			from, err := parsePosition(after)
			if err := cmp.Or(checkFilter(filter), err); err != nil {
				return nil, err
			}
			return t.AuditLog().Calls(ctx, filter, from, limit)
		})
	return mapPage(calls, a.presentCall), err
}

func checkFilter(filter model.CallFilter) error {
	spared := []string{"any", string(audit.Denied), string(audit.RateLimited), string(audit.PendingApproval)}
	switch {
	case filter.Outcome != "" && !slices.Contains(outcomes, filter.Outcome):
		return invalid("outcome", "must be one of %s", strings.Join(outcomes, ", "))
	case filter.WouldBe != "" && !slices.Contains(spared, filter.WouldBe):
		return invalid("would_be", "must be one of %s", strings.Join(spared, ", "))
	}
	return nil
}

// Call finds a recorded call.
func (s *Service) Call(ctx context.Context, a Actor, id string) (model.CallRecord, error) {
	call, err := read(ctx, s, a, model.Viewer, func(t store.Tenant) (model.CallRecord, error) { return t.AuditLog().Call(ctx, parseID(id)) })
	return a.presentCall(call), missing(err, "call")
}

// Changes lists the recorded changes, newest first.
func (s *Service) Changes(ctx context.Context, a Actor, page PageRequest) (Page[model.ChangeRecord], error) {
	return list(ctx, s, a, model.Viewer, page, func(change model.ChangeRecord) string { return formatPosition(change.Time, change.ID) },
		func(t store.Tenant, after string, limit int) ([]model.ChangeRecord, error) {
			from, err := parsePosition(after)
			if err != nil {
				return nil, err
			}
			return t.AuditLog().Changes(ctx, from, limit)
		})
}

func (a Actor) presentCall(call model.CallRecord) model.CallRecord {
	if !a.org.Role.Includes(model.Approver) {
		call.Arguments = keysOnly(call.Arguments)
	}
	return call
}

// keysOnly replaces each value of an object with null. What is not an object shows nothing.
func keysOnly(object jsontext.Value) jsontext.Value {
	nothing := jsontext.Value("{}")
	var members map[string]jsontext.Value
	if json.Unmarshal(object, &members, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) != nil {
		return nothing
	}
	for name := range members {
		members[name] = jsontext.Value("null")
	}
	keys, err := json.Marshal(members, json.Deterministic(true))
	if err != nil {
		return nothing
	}
	return keys
}

func formatPosition(at time.Time, id uuid.UUID) string {
	return at.Format(time.RFC3339Nano) + " " + id.String()
}

func parsePosition(text string) (model.LogPosition, error) {
	if text == "" {
		return model.LogPosition{}, nil
	}
	timeText, idText, _ := strings.Cut(text, " ")
	at, timeErr := time.Parse(time.RFC3339Nano, timeText)
	id, idErr := uuid.Parse(idText)
	if timeErr != nil || idErr != nil {
		return model.LogPosition{}, errBadCursor
	}
	return model.LogPosition{Time: at, ID: id}, nil
}
