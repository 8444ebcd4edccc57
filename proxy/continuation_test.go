package proxy

import (
	"testing"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/audit"
	"github.com/toolgate/toolgate/internal/wire"
)

func TestAContinuationServesItsOwnCallOnce(t *testing.T) {
	f := newFixture(t, "default: require_approval\nrate_limit: 1/hour")
	first := f.call(callOf("delete_vm", `{"id":1}`))
	first.approval = uuid.New()
	asked, err := f.inspector().inspect(t.Context(), first, first.route.server,
		[]byte(`{"jsonrpc":"2.0","id":1,"result":{"resultType":"input_required","requestState":"the server's"}}`))
	require.NoError(t, err)
	reply, err := wire.ParseServerMessage(asked.data)
	require.NoError(t, err)
	retry := func(arguments string) (call, *Refusal) {
		return f.continuations.resume(f.call(callOf("delete_vm", arguments+`,"requestState":`+string(reply.Result.Get("requestState")))))
	}

	_, refusal := retry(`{"id":2}`)
	assertRefusal(t, refusal, 200, audit.Invalid, "from another call")

	second, refusal := retry(`{ "id": 1 }`)
	require.Nil(t, refusal)
	assert.Contains(t, string(second.msg.Raw), `"requestState":"the server's"`)
	ticket, refusal := f.decideAndAdmit(second)
	require.Nil(t, refusal, "it needs no second approval")
	assert.Equal(t, []uuid.UUID{first.msg.callID, first.approval}, []uuid.UUID{ticket.Record().Continues, ticket.Record().Approval})

	_, refusal = f.decideAndAdmit(second)
	assertRefusal(t, refusal, 200, audit.Invalid, "already used")
	assert.Zero(t, refusal.retryAfter)
}
