package proxy

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/audit"
	"github.com/toolgate/toolgate/internal/policy"
	"github.com/toolgate/toolgate/internal/worker/admit"
)

type brokenHistories struct{}

func (brokenHistories) Read(context.Context, admit.HistoryQuery, time.Time) (policy.History, error) {
	return policy.History{}, errors.New("down")
}

func (brokenHistories) Note(context.Context, admit.ReplyNote) error { return errors.New("down") }

func TestWithoutLabelsOnlyWhatAFlowCouldMatchIsRefused(t *testing.T) {
	const labels = "default: allow\nlabels: {list_vms: [untrusted], delete_vm: [outbound]}\n"
	f := newFixture(t, labels+"flows: [{after: [untrusted], calls: [outbound], action: deny}]")
	broken, reading := histories{store: brokenHistories{}, log: quiet}, f.call(callOf("list_vms", "{}"))

	_, refusal := broken.recall(t.Context(), reading)
	assert.Nil(t, refusal)
	_, refusal = broken.recall(t.Context(), f.call(callOf("delete_vm", "{}")))
	require.NotNil(t, refusal)
	assert.Equal(t, audit.Unavailable, refusal.outcome)

	late := inspected{data: []byte("{}"), status: audit.Succeeded}
	require.ErrorContains(t, broken.noteReply(t.Context(), reading, late, true), "withheld")
	assert.NoError(t, broken.noteReply(t.Context(), newFixture(t, labels).call(callOf("list_vms", "{}")), late, true), "no flow would miss it")
}
