package proxy

import (
	"context"
	"net/http"
	"strings"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/policy"
	"github.com/toolgate/toolgate/internal/wire"
	"github.com/toolgate/toolgate/internal/worker/snapshot"
)

// serverRequests applies the policy's methods to what a server asks of a client: roots, sampling and elicitation.
type serverRequests struct {
	admitter admitter
	refuser  refuser
}

// check records a request of the server's that the policy stops, or would stop, under a record of its own.
func (s serverRequests) check(ctx context.Context, c call, current *snapshot.Server, method string) (refusal *Refusal) {
	decision := current.Policy.DecideServerRequest(method)
	if decision.Action == policy.Allow {
		return nil
	}
	asked := call{caller: c.caller, endpoint: c.endpoint, route: route{server: current}, session: c.session, msg: message{
		Message: wire.Message{Method: method}, httpMethod: http.MethodPost, header: c.msg.header, callID: uuid.Must(uuid.NewV7()),
	}}
	if decision.Shadow {
		_, refusal = s.admitter.admitMethod(ctx, asked, decision)
	} else {
		refusal = methodDenied(http.StatusOK, method, decision)
	}
	if refusal != nil {
		s.refuser.record(ctx, asked, refusal)
		refusal.outcome = "" // c was admitted
	}
	return refusal
}

// checkInputRequests is check for the requests that a result or a task carries, under the stateless revisions.
func (s serverRequests) checkInputRequests(ctx context.Context, c call, current *snapshot.Server, holder wire.Object) error {
	raw := holder.GetAnyCase("inputRequests")
	if raw.Kind() != '{' || !current.Policy.DeniesServerRequests() {
		return nil
	}
	requests, err := wire.ParseObject(raw)
	if err != nil {
		return errUnreadable
	}
	for _, member := range requests {
		request, _ := wire.ParseObject(member.Value)
		method, _ := request.Text("method")
		if !wire.ValidName(method) {
			return errUnreadable
		}
		if refusal := s.check(ctx, c, current, method); refusal != nil {
			return refusal
		}
	}
	return nil
}

// screenAnswers refuses a client's answer to a request that the policy stops. An agent need not have seen the
// request, since its id is easy to guess. A stateless request also loses the capability, so that it is not asked.
func screenAnswers(rules policy.Combined, msg message) (message, *Refusal) {
	if !rules.DeniesServerRequests() {
		return msg, nil
	}
	var answers []wire.Object
	if msg.Method == "" {
		envelope, _ := wire.ParseObject(msg.Raw) // a GET has none
		answers = append(answers, envelope.Child("result"))
	}
	for _, member := range msg.Params.AnyCase("inputResponses") {
		answer, _ := wire.ParseObject(member.Value)
		answers = append(answers, answer)
	}
	for _, answer := range answers {
		for _, method := range wire.AnsweredMethods(answer) {
			if decision := rules.DecideServerRequest(method); !letsThrough(decision) {
				refusal := methodDenied(msg.refusalStatus(), method, decision)
				refusal.reason = strings.TrimSpace("It answers " + method + ". " + decision.Reason)
				return msg, refusal
			}
		}
	}
	return withoutDeniedCapabilities(rules, msg), nil
}

func withoutDeniedCapabilities(rules policy.Combined, msg message) message {
	declared := msg.Meta().Child(wire.MetaClientCapabilities)
	kept := declared
	for _, method := range wire.ServerRequests {
		if capability, _, _ := strings.Cut(method, "/"); !letsThrough(rules.DecideServerRequest(method)) {
			kept = kept.Without(capability)
		}
	}
	if len(kept) < len(declared) {
		msg.Message = msg.WithParams(msg.Params.With("_meta", msg.Meta().With(wire.MetaClientCapabilities, kept.Bytes()).Bytes()))
	}
	return msg
}
