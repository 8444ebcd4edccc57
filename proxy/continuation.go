package proxy

import (
	"crypto/rand"
	"encoding/base64"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/audit"
	"github.com/toolgate/toolgate/internal/wire"
	"github.com/toolgate/toolgate/internal/worker/admit"
)

const (
	// continuationLifetime leaves a person time to answer what the server asked.
	continuationLifetime = 30 * time.Minute
	// maxRounds keeps a server that always asks again from being called for free without end.
	maxRounds = 20

	badContinuation = "Invalid params: requestState is forged, expired, already used, or from another call."
)

// continuation lets a call that was answered with input_required go on without
// being charged or approved again. It travels sealed in requestState, bound to
// agent, server, tool and arguments, and works once.
type continuation struct {
	Call     uuid.UUID      `json:"call"` // the call's first request
	Approval uuid.UUID      `json:"approval,omitzero"`
	Nonce    string         `json:"nonce"`
	Round    int            `json:"round"`
	Expires  int64          `json:"expires"`
	State    jsontext.Value `json:"state,omitempty"` // the server's own requestState
}

// resumeCall opens the request's continuation, if it has one, and gives the
// server its own state back. It reports whether the request may go on.
func (x *exchange) resumeCall() bool {
	if state := x.msg.Params.Get("requestState"); state == nil || state.Kind() == 'n' || string(state) == `""` {
		return true
	}
	token, _ := x.msg.Params.Text("requestState")
	sealed, err := base64.RawURLEncoding.Strict().DecodeString(token)
	if err != nil {
		return false
	}
	var resumed continuation
	plain, err := x.continuations.Open(sealed, x.callIdentity())
	if err != nil || json.Unmarshal(plain, &resumed, lenient) != nil || time.Now().Unix() > resumed.Expires || resumed.Round > maxRounds {
		return false
	}
	params := x.msg.Params.Without("requestState")
	if resumed.State != nil {
		params = x.msg.Params.With("requestState", resumed.State)
	}
	x.resumed, x.msg = &resumed, x.msg.WithParams(params)
	return true
}

// singleUse outlives the continuation, by a margin for workers whose clocks differ.
func (c *continuation) singleUse() admit.Limit {
	return admit.Limit{
		Counter: "continuation:" + c.Nonce, Max: 1, Cost: 1, Window: 2 * continuationLifetime,
		Outcome: audit.Invalid, Reason: badContinuation,
	}
}

// suspendCall returns the server's input_required with a continuation as its requestState.
func (x *exchange) suspendCall(msg wire.ServerMessage) ([]byte, error) {
	next := continuation{
		Call:     x.call.ID,
		Approval: x.call.Approval,
		Nonce:    rand.Text(),
		Round:    1,
		Expires:  time.Now().Add(continuationLifetime).Unix(),
		State:    msg.Result.Get("requestState"),
	}
	if x.resumed != nil {
		next.Call, next.Round = x.resumed.Call, x.resumed.Round+1
	}
	plain, err := json.Marshal(next, lenient)
	if err != nil {
		return nil, errUnreadable
	}
	token := base64.RawURLEncoding.EncodeToString(x.continuations.Seal(plain, x.callIdentity()))
	return msg.WithResult(msg.Result.With("requestState", wire.Quote(token))), nil
}

// callIdentity is the same for two requests exactly when they are the same call by the same agent.
func (x *exchange) callIdentity() []byte {
	return slices.Concat(x.sessionOwner(), []byte("\x00"+x.msg.Tool+"\x00"), x.msg.CanonicalArguments())
}
