package proxy

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"strconv"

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

// refuse answers the client whether or not the refusal can be recorded. Only a POST is, since only that may be a call.
func (r refuser) refuse(ctx context.Context, c call, refusal *Refusal, out *replyWriter) {
	if refusal.outcome != "" && c.msg.httpMethod == http.MethodPost {
		record := c.record()
		record.Outcome, record.Rule, record.Reason = refusal.outcome, refusal.rule, refusal.reason
		if !refusal.recordDone && !c.org.AuditFull {
			if _, err := writeRecord(ctx, r.gate, c, record, nil); err != nil {
				c.logger(r.log).Error("refusal not recorded", "outcome", record.Outcome, "error", err)
			}
		}
		r.observer.Observe(ctx, reportOf(c, record))
	}
	writeRefusal(out, c, refusal)
}

func writeRefusal(out *replyWriter, c call, refusal *Refusal) {
	id := c.msg.replyID()
	if refusal.form == asToolResult {
		out.message(refusal.status, wire.Result(id, encodeToolResult(c, refusal)))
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
	failure := wire.Error{Code: refusal.code, Message: refusal.text}
	out.message(refusal.status, failure.Reply(id))
}

// refusedCall is the result of a tool call that was not forwarded.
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
	RanAs      uuid.UUID     `json:"ran_as,omitzero"`
	RetryAfter int64         `json:"retry_after,omitzero"`
}

func encodeToolResult(c call, refusal *Refusal) jsontext.Value {
	decision := decisionMeta{
		Outcome: refusal.outcome, Reason: cmp.Or(refusal.agentReason, refusal.reason), Rule: refusal.rule,
		CallID: c.msg.callID, ApprovalID: c.approval, RanAs: refusal.ranAs, RetryAfter: int64(refusal.retryAfter.Seconds()),
	}
	result := refusedCall{IsError: true, Content: [1]textContent{{"text", cmp.Or(refusal.text, decision.describe(c.msg.Tool))}}}
	result.Meta.Decision = decision
	if c.msg.IsStateless() || c.msg.header.Get(wire.HeaderVersion) >= wire.StatelessVersion {
		result.ResultType = "complete"
	}
	encoded, _ := json.Marshal(&result, lenient) // strings and numbers always encode
	return encoded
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
