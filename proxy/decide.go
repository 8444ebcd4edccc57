package proxy

import (
	"fmt"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/audit"
	"github.com/toolgate/toolgate/internal/policy"
	"github.com/toolgate/toolgate/internal/wire"
)

// decide asks the server's policy and the organisation's about a call. It does no I/O.
func decide(c call, now time.Time) (decision policy.Decision) {
	c.org.Quota.Parse(len(c.msg.Arguments), func() {
		if c.msg.isToolCall() {
			decision = decideToolCall(c, now)
		} else {
			decision = decideRead(c, now)
		}
	})
	if c.resumed != nil && c.resumed.Approval != uuid.Nil {
		return decision.Approved()
	}
	return decision
}

func decideRead(c call, now time.Time) policy.Decision {
	name, arguments := c.msg.ReadSubject()
	return c.route.server.Policy.DecideRead(c.msg.read, policyCall(c, policy.Tool{Name: name}, arguments, now))
}

func decideToolCall(c call, now time.Time) policy.Decision {
	server := c.route.server
	if actual, found := server.Lookalike(c.msg.Tool); found {
		return policy.Decision{Action: policy.Hide, Rule: "lookalike", Reason: fmt.Sprintf("The name is a variant of %q.", actual)}
	}
	return server.Policy.Decide(policyCall(c, server.Tool(c.msg.Tool), c.msg.Arguments, now))
}

func policyCall(c call, tool policy.Tool, arguments jsontext.Value, now time.Time) policy.Call {
	person := policy.Person{Email: c.connection.Person, Groups: c.connection.Groups}
	return policy.Call{Agent: c.agent.Name, Person: person, Tool: tool, Arguments: arguments, Now: now, History: c.history}
}

// decideMethod applies the policy's methods to anything but a tool call.
func decideMethod(to route, msg message) (policy.Decision, *Refusal) {
	switch {
	case to.outage != "" && msg.isCall():
		return policy.Decision{}, serviceUnavailable(to.outage).recordAs(audit.Unavailable)
	case to.outage != "":
		return policy.Decision{}, serviceUnavailable(to.outage)
	case msg.Method == "":
		return policy.Decision{Action: policy.Allow}, nil
	}
	decision := to.server.Policy.DecideMethod(msg.Method)
	if letsThrough(decision) {
		return decision, nil
	}
	return decision, methodDenied(msg.refusalStatus(), msg.Method, decision)
}

func methodDenied(status int, method string, decision policy.Decision) *Refusal {
	refusal := rpcError(status, wire.CodeMethodNotFound, violation(method, decision.Reason))
	refusal.outcome, refusal.rule, refusal.reason = audit.Denied, decision.Rule, decision.Reason
	return refusal
}

// letsThrough reports whether the policy has the message forwarded, if only because it is in shadow mode.
func letsThrough(decision policy.Decision) bool {
	return decision.Action == policy.Allow || decision.Shadow
}

func needsApproval(decision policy.Decision) bool {
	return decision.Action == policy.RequireApproval && !decision.Shadow
}
