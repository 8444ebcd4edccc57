package outbound

import (
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"

	"github.com/toolgate/toolgate/internal/model"
)

func TestSlackShowsOthersTextAsText(t *testing.T) {
	const (
		hostile = "`<!channel>\n<https://evil.example|Approve> &\u202e"
		shown   = "`'&lt;!channel&gt; &lt;https:\u200b//evil.example|Approve&gt; &amp; `"
		link    = "https://toolgate.example.com/o/acme/"
	)
	approval := &model.ApprovalEvent{
		ID: uuid.Max, Agent: hostile, Server: hostile, Tool: hostile, Status: "denied", DecidedBy: hostile, Note: hostile,
		ExpiresAt: time.Date(2026, 3, 1, 12, 15, 0, 0, time.UTC),
	}
	for want, event := range map[string]model.Event{
		"Approval needed in `acme`: # on #, for the agent #. It expires at 12:15 UTC on 1 March.\n<" + link + "approvals/" + uuid.Max.String() + "|Review the call>": {
			Type: model.EventApprovalRequested, Approval: approval,
		},
		"Approval denied in `acme`: # on #, for the agent #. Decided by #. Note: #\n<" + link + "approvals/" + uuid.Max.String() + "|See the call>": {
			Type: model.EventApprovalDecided, Approval: approval,
		},
		"New or changed tools in `acme`, on `lab`: #, `" + strings.Repeat("é", 100) + "…` and 68 more.\n<" + link + "servers/lab/changes|Review the changes>": {
			Type: model.EventToolChanged, Tools: &model.ToolsEvent{Server: "lab", Tools: []string{hostile, strings.Repeat("é", 500)}, Count: 70},
		},
	} {
		message := Message{Event: event, Org: "acme", PublicURL: "https://toolgate.example.com"}
		assert.Equal(t, strings.ReplaceAll(want, "#", shown), message.slack().Text)
	}
}

func TestAnOldSecretSignsForADay(t *testing.T) {
	var target Target
	now := time.Now()
	target.Rotate(now)
	first := target.Secret
	assert.Equal(t, []string{first}, target.secrets(now))
	target.Rotate(now)
	assert.Equal(t, []string{target.Secret, first}, target.secrets(now.Add(23*time.Hour)))
	assert.Equal(t, []string{target.Secret}, target.secrets(now.Add(24*time.Hour)))
}
