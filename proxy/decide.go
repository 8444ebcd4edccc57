package proxy

import (
	"fmt"
	"net/http"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/audit"
	"github.com/toolgate/toolgate/internal/policy"
	"github.com/toolgate/toolgate/internal/wire"
)

// decide asks the server's policy about a tool call. It does no I/O.
func decide(c call, now time.Time) (decision policy.Decision) {
	server := c.route.server
	if actual, found := server.Lookalike(c.msg.Tool); found {
		return policy.Decision{Action: policy.Hide, Rule: "lookalike", Reason: fmt.Sprintf("The name is a variant of %q.", actual)}
	}
	asked := policy.Call{Agent: c.agent.Name, Tool: server.Tool(c.msg.Tool), Arguments: c.msg.Arguments, Now: now}
	c.org.Quota.Parse(len(asked.Arguments), func() { decision = server.Policy.Decide(asked) })
	if c.resumed != nil && c.resumed.Approval != uuid.Nil {
		return asApproved(decision)
	}
	return decision
}

// decideMethod applies the policy's methods to anything but a tool call.
func decideMethod(to route, msg message) (policy.Decision, *Refusal) {
	if to.outage != "" {
		return policy.Decision{}, serviceUnavailable(to.outage)
	}
	if msg.Method == "" {
		return policy.Decision{Action: policy.Allow}, nil
	}
	decision := to.server.Policy.DecideMethod(msg.Method)
	if letsThrough(decision) {
		return decision, nil
	}
	status := http.StatusOK
	if !msg.IsRequest() {
		status = http.StatusForbidden
	}
	refusal := rpcError(status, wire.CodeMethodNotFound, violation(msg.Method, decision.Reason))
	refusal.outcome, refusal.rule, refusal.reason = audit.Denied, decision.Rule, decision.Reason
	return decision, refusal
}

// letsThrough reports whether the policy has the message forwarded, if only because it is in shadow mode.
func letsThrough(decision policy.Decision) bool {
	return decision.Action == policy.Allow || decision.Shadow
}

func needsApproval(decision policy.Decision) bool {
	return decision.Action == policy.RequireApproval && !decision.Shadow
}

// asApproved is what a decision comes to once a person has agreed.
func asApproved(decision policy.Decision) policy.Decision {
	if decision.Action == policy.RequireApproval {
		decision.Action = policy.Allow
	}
	return decision
}
