package proxy

import (
	"crypto/rand"
	"encoding/base64"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/audit"
	"github.com/toolgate/toolgate/internal/secret"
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

// singleUse outlives the continuation, by a margin for workers whose clocks differ.
func (c *continuation) singleUse() admit.Limit {
	return admit.Limit{
		Counter: "continuation:" + c.Nonce, Max: 1, Cost: 1, Window: 2 * continuationLifetime, Refundable: true,
		Outcome: audit.Invalid, Reason: badContinuation,
	}
}

// continuations seals and opens them.
type continuations struct {
	sealer *secret.Sealer
}

// resume opens the call's continuation, if it has one, and gives the server its own state back.
func (s continuations) resume(c call) (call, *Refusal) {
	if state := c.msg.Params.Get("requestState"); state == nil || state.Kind() == 'n' || string(state) == `""` {
		return c, nil
	}
	resumed, valid := s.open(c)
	if !valid {
		return c, toolError(audit.Invalid, "", badContinuation)
	}
	params := c.msg.Params.Without("requestState")
	if resumed.State != nil {
		params = c.msg.Params.With("requestState", resumed.State)
	}
	c.resumed, c.approval, c.msg.Message = &resumed, resumed.Approval, c.msg.WithParams(params)
	return c, nil
}

func (s continuations) open(c call) (opened continuation, valid bool) {
	token, _ := c.msg.Params.Text("requestState")
	sealed, err := base64.RawURLEncoding.Strict().DecodeString(token)
	if err != nil {
		return opened, false
	}
	plain, err := s.sealer.Open(sealed, c.identity())
	if err != nil || json.Unmarshal(plain, &opened, lenient) != nil {
		return opened, false
	}
	return opened, time.Now().Unix() <= opened.Expires && opened.Round <= maxRounds
}

// suspend returns the server's input_required with a continuation as its requestState.
func (s continuations) suspend(c call, reply wire.ServerMessage) ([]byte, error) {
	next := continuation{
		Call:     c.msg.callID,
		Approval: c.approval,
		Nonce:    rand.Text(),
		Round:    1,
		Expires:  time.Now().Add(continuationLifetime).Unix(),
		State:    reply.Result.Get("requestState"),
	}
	if c.resumed != nil {
		next.Call, next.Round = c.resumed.Call, c.resumed.Round+1
	}
	plain, err := json.Marshal(next, lenient)
	if err != nil {
		return nil, errUnreadable
	}
	token := base64.RawURLEncoding.EncodeToString(s.sealer.Seal(plain, c.identity()))
	return reply.WithResult(reply.Result.With("requestState", wire.Quote(token))), nil
}
