package proxy

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/audit"
)

func TestFinishGivesBackOnlyTheCostOfACallThatNeverLeft(t *testing.T) {
	for status, givenBack := range map[audit.Status]bool{audit.NotSent: true, audit.Interrupted: false, audit.Succeeded: false} {
		f := newFixture(t, "tools: {list_vms: {action: allow, rate_limit: {max: 5, window: 1h, per: agent, cost: args.amount}}}")
		c := f.call(callOf("list_vms", `{"amount":5}`))
		ticket, refusal := f.decideAndAdmit(c)
		require.Nil(t, refusal)
		f.finisher.finish(t.Context(), ticket, c, audit.Result{Status: status}, f.finisher.begin(t.Context(), ticket, c))

		require.Len(t, f.gate.results, 1)
		assert.Equal(t, c.msg.callID, f.gate.results[0].CallID)
		assert.Equal(t, status, f.observer.reports[0].Status)
		_, refusal = f.decideAndAdmit(c)
		assert.Equal(t, givenBack, refusal == nil, status)
	}
}

func TestFinishNotesNothingOfAnUnrecordedMessage(t *testing.T) {
	f := newFixture(t, "default: allow")
	assert.Equal(t, ran, f.post(ping).Body.String())
	assert.Empty(t, f.gate.results)
	assert.Empty(t, f.observer.reports)
}
