package proxy

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/audit"
	"github.com/toolgate/toolgate/internal/wire"
)

// lenient lets text from elsewhere be encoded whatever it holds.
var lenient = jsontext.AllowInvalidUTF8(true)

// plainText, in place of a code, sends a rejection's message as the whole body.
const plainText = 0

// rejection is a request that the proxy answers itself, with an error.
type rejection struct {
	status int
	wire.Error
	challenge string // of a 401, if not the plain one
}

func reject(status, code int, message string) *rejection {
	return &rejection{status: status, Error: wire.Error{Code: code, Message: message}}
}

// refusedCall is the result of a call that was not forwarded. It is a tool
// result, not an error, so that the model reads it and the session lives on.
type refusedCall struct {
	ResultType string         `json:"resultType,omitempty"`
	IsError    bool           `json:"isError"`
	Content    [1]textContent `json:"content"`
	Meta       struct {
		Decision decisionMeta `json:"toolgate/decision"`
	} `json:"_meta"`
}

type textContent struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

type decisionMeta struct {
	Outcome    audit.Outcome `json:"outcome"`
	Reason     string        `json:"reason,omitempty"`
	Rule       string        `json:"rule,omitempty"`
	CallID     uuid.UUID     `json:"call_id"`
	ApprovalID uuid.UUID     `json:"approval_id,omitzero"`
	RanAs      uuid.UUID     `json:"ran_as,omitzero"` // the repeat that used the approval
	RetryAfter int64         `json:"retry_after,omitzero"`
}

func (x *exchange) refuseCall(call *audit.Call, retryAfter time.Duration) {
	decision := decisionMeta{Outcome: call.Outcome, Reason: call.Reason, Rule: call.Rule, CallID: call.ID, ApprovalID: call.Approval}
	var text string
	switch call.Outcome {
	case audit.Invalid:
		x.out.reject(x.msg.ID, reject(http.StatusOK, wire.CodeInvalidParams, call.Reason))
		return
	case audit.RateLimited:
		decision.RetryAfter = wholeSeconds(retryAfter)
		text = fmt.Sprintf("Rate limit reached: %s did not run. %s Try again in %d s.", call.Tool, call.Reason, decision.RetryAfter)
	case audit.Unavailable:
		text = fmt.Sprintf("Unavailable: %s did not run. %s Try again later.", call.Tool, call.Reason)
	default:
		text = violation(call.Tool, call.Reason)
	}
	x.sendRefusal(decision, text)
}

func (x *exchange) sendRefusal(decision decisionMeta, text string) {
	result := refusedCall{IsError: true, Content: [1]textContent{{"text", text}}}
	result.Meta.Decision = decision
	if x.msg.IsStateless() || x.req.Header.Get(wire.HeaderVersion) >= wire.StatelessVersion {
		result.ResultType = "complete"
	}
	encoded, _ := json.Marshal(&result, lenient) // strings and numbers always encode
	x.out.message(http.StatusOK, wire.Result(x.msg.ID, encoded))
}

func violation(subject, reason string) string {
	return strings.TrimSpace("Policy violation: " + subject + " is denied. " + reason)
}

// wholeSeconds rounds up, so that a client which waits this long is not refused again.
func wholeSeconds(wait time.Duration) int64 {
	return max(1, int64((wait+time.Second-1)/time.Second))
}
