package proxy

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/audit"
	"github.com/toolgate/toolgate/internal/wire"
)

// lenient lets text from elsewhere be encoded whatever it holds.
var lenient = jsontext.AllowInvalidUTF8(true)

// refuser is the one place where a refusal is recorded and written.
type refuser struct {
	gate     Gate
	observer Observer
	log      *slog.Logger
}

// refuse answers the client whether or not the refusal can be recorded.
func (r refuser) refuse(ctx context.Context, c call, refusal *Refusal, out output) {
	r.record(ctx, c, refusal)
	writeRefusal(out, c, refusal)
}

// record records only a POST, since only that may be a call.
func (r refuser) record(ctx context.Context, c call, refusal *Refusal) {
	if refusal.outcome == "" || c.msg.httpMethod != http.MethodPost {
		return
	}
	record := c.record()
	record.Outcome, record.Rule, record.Reason = refusal.outcome, refusal.rule, refusal.reason
	if !refusal.recordDone && !c.org.AuditFull {
		if _, err := writeRecord(ctx, r.gate, c, record, nil); err != nil {
			c.logger(r.log).Error("refusal not recorded", "outcome", record.Outcome, "error", err)
		}
	}
	r.observer.Observe(ctx, reportOf(c, record))
}

func writeRefusal(out output, c call, refusal *Refusal) {
	id := c.msg.replyID()
	if refusal.form == asToolResult {
		out.message(c.msg.refusalStatus(), encodeRefusedCall(c, refusal))
		return
	}
	for name := range refusal.header {
		out.setHeader(name, refusal.header.Get(name))
	}
	if refusal.retryAfter > 0 {
		out.setHeader("Retry-After", strconv.Itoa(int(refusal.retryAfter.Seconds())))
	}
	if refusal.form == asPlainText || id == nil && out.isStreaming() {
		out.text(refusal.status, id, refusal.text)
		return
	}
	out.message(refusal.status, refusal.rpcError().Reply(id))
}

// refusedCall is the result of a tool call that was not forwarded.
type refusedCall struct {
	ResultType string         `json:"resultType,omitempty"`
	IsError    bool           `json:"isError"`
	Content    [1]textContent `json:"content"`
	Meta       refusalMeta    `json:"_meta"`
}

type refusalMeta struct {
	Decision decisionMeta `json:"toolgate/decision"`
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
	Ran        bool          `json:"ran,omitzero"`
	RanAs      uuid.UUID     `json:"ran_as,omitzero"`
	ConnectURL string        `json:"connect_url,omitempty"`
	RetryAfter int64         `json:"retry_after,omitzero"`
}

// encodeRefusedCall gives a client that cannot take a tool result the same text and decision as an error.
func encodeRefusedCall(c call, refusal *Refusal) []byte {
	decision := decisionMeta{
		Outcome: refusal.outcome, Reason: cmp.Or(refusal.agentReason, refusal.reason), Rule: refusal.rule,
		CallID: c.msg.callID, ApprovalID: c.approval, Ran: refusal.ran, RanAs: refusal.ranAs,
		ConnectURL: refusal.connectURL, RetryAfter: int64(refusal.retryAfter.Seconds()),
	}
	text, meta := strings.TrimSpace(cmp.Or(refusal.text, decision.describe(c.msg.subject()))+" "+refusal.advice), refusalMeta{decision}
	data, _ := json.Marshal(meta, lenient)
	if elicitation := elicitConnection(c, refusal, data); elicitation != nil {
		return elicitation
	}
	if !c.msg.takesToolResult() {
		failure := wire.Error{Code: wire.CodeRefused, Message: text, Data: data}
		return failure.Reply(c.msg.ID)
	}
	result := refusedCall{IsError: true, Content: [1]textContent{{"text", text}}, Meta: meta}
	if c.msg.isStateless() {
		result.ResultType = "complete"
	}
	encoded, _ := json.Marshal(&result, lenient) // strings and numbers always encode
	return wire.Result(c.msg.ID, encoded)
}

// describe tells a model what happened, and whether to try again.
func (d decisionMeta) describe(tool string) string {
	switch d.Outcome {
	case audit.RateLimited:
		return fmt.Sprintf("Rate limit reached: %s did not run. %s Try again in %d s.", tool, d.Reason, d.RetryAfter)
	case audit.Unavailable:
		return fmt.Sprintf("Unavailable: %s did not run. %s Try again later.", tool, d.Reason)
	default:
		return violation(tool, d.Reason)
	}
}
