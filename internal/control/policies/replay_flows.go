package policies

import (
	"cmp"
	"context"
	"reflect"

	"github.com/toolgate/toolgate/internal/audit"
	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/policy"
	"github.com/toolgate/toolgate/internal/policy/simulate"
	"github.com/toolgate/toolgate/internal/wire"
	"github.com/toolgate/toolgate/store"
)

// clearings are the times at which admins cleared labels, and which a replay has yet to reach.
type clearings []model.LabelClearing

func (s *Service) clearings(ctx context.Context, a control.Actor, span model.CallSpan) (clearings, error) {
	if !span.WithForwarded {
		return nil, nil
	}
	return control.Read(ctx, s.store, a, model.Viewer, func(t store.Tenant) (clearings, error) { return t.AuditLog().LabelClearings(ctx, span) })
}

// catchUp applies those that came before a call.
func (c *clearings) catchUp(simulation *simulate.Simulation, call model.JudgedCall) {
	for ; len(*c) > 0 && (*c)[0].Time.Before(call.Time); *c = (*c)[1:] {
		simulation.Clear((*c)[0].AgentID, (*c)[0].Time)
	}
}

// noteForwarded gives the labels of a call that the replay does not judge: a read, a later round of a call, or a call to another server.
func noteForwarded(simulation *simulate.Simulation, server replayedServer, call model.JudgedCall, a simulate.Attempt) {
	read := wire.ReadMethod(call.Method)
	if read != "" {
		a.Tool = policy.ReadAsTool(read)
	}
	switch a.Server = call.Server; {
	case cmp.Or(read, call.Tool) == "": // a method that shadow mode spared
	case server.id != call.ServerID:
		a.Ending = simulate.Failed // its successes were on a server that is gone
		simulation.NoteForwarded(a, policy.AllProposed.List(), false)
	default:
		simulation.NoteForwarded(a, server.Policy.Labels(a.Tool), true)
	}
}

func endingOf(call model.JudgedCall) simulate.Ending {
	switch audit.Status(call.Status) {
	case "":
		return simulate.EndingUnknown
	case audit.Succeeded:
		return simulate.Succeeded
	default:
		return simulate.Failed
	}
}

// relabels reports whether a server's draft can change what the organisation's flows do.
func (now baseline) relabels(draft *policy.Policy) bool {
	was, drafted := now.rules.Labels, draft.Labels
	return len(was.Exact)+len(was.Globs)+len(drafted.Exact)+len(drafted.Globs) > 0 && !reflect.DeepEqual(was, drafted)
}
