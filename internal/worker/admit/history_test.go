package admit

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/policy"
	"github.com/toolgate/toolgate/internal/policy/tracing"
	"github.com/toolgate/toolgate/internal/secret"
)

func (f fixture) histories(masterKeys string) *Histories {
	keys, err := secret.ParseKey(masterKeys)
	require.NoError(f.t, err)
	return NewHistories(f.redis, keys)
}

func TestACallersStateIsBoundedAndExpires(t *testing.T) {
	f, oldKey := newFixture(t), secret.GenerateKey()
	h, who := f.histories(oldKey), Carrier{Org: f.org, Agent: uuid.New()}
	meet := func(met tracing.Met) {
		require.NoError(t, h.Note(t.Context(), ReplyNote{Labelling: Labelling{Carrier: who, Labels: []string{"new"}}, Met: met, MetFor: time.Hour}))
	}
	isTraced := func(h *Histories, addresses ...string) bool {
		history, err := h.Read(t.Context(), HistoryQuery{Carrier: who, HistoryNeeds: policy.HistoryNeeds{Traced: true}, Addresses: addresses}, time.Now())
		require.NoError(t, err)
		return !history.Traced.IsZero()
	}
	many := func(prefix string, count int) (addresses []string) {
		for i := range count {
			addresses = append(addresses, fmt.Sprint(prefix, i))
		}
		return addresses
	}
	stale := fmt.Sprint(time.Now().Add(-policy.MaxWithin-time.Minute).UnixMicro(), " ", uuid.Nil, " server tool")
	require.NoError(t, f.redis.HSet(t.Context(), who.labelsKey(), "old", stale).Err())

	meet(tracing.Met{Traced: []string{"thief@example.net"}})
	assert.Equal(t, []string{"new"}, f.redis.HKeys(t.Context(), who.labelsKey()).Val())
	assert.True(t, isTraced(f.histories(secret.GenerateKey()+","+oldKey), "thief@example.net"), "also while the master key changes")
	assert.False(t, isTraced(h, "friend@example.com"))
	assert.True(t, isTraced(h, many("named", tracing.MaxAddresses+1)...))
	assert.NotContains(t, fmt.Sprint(f.redis.ZRange(t.Context(), who.keys()[1], 0, -1).Val()), "thief")

	for round := range 2 * (maxAddresses/tracing.MaxAddresses + 1) {
		if addresses := many(fmt.Sprint(round, "-"), tracing.MaxAddresses); round <= maxAddresses/tracing.MaxAddresses {
			meet(tracing.Met{Known: addresses})
		} else {
			meet(tracing.Met{Traced: addresses})
		}
	}
	assert.True(t, isTraced(h, "friend@example.com"), "past the bound every address is")
	assert.False(t, isTraced(h), "but a call with none is not")
	for _, key := range who.keys()[1:] {
		assert.InDelta(t, maxAddresses, f.redis.ZCard(t.Context(), key).Val(), 1)
		assert.InDelta(t, time.Hour, f.redis.PTTL(t.Context(), key).Val(), float64(time.Minute))
	}
	assert.InDelta(t, policy.MaxWithin, f.redis.PTTL(t.Context(), who.labelsKey()).Val(), float64(time.Minute))

	require.NoError(t, h.Clear(t.Context(), []Carrier{who}))
	meet(tracing.Met{Traced: many("at once", tracing.MaxAddresses+1)})
	assert.True(t, isTraced(h, "friend@example.com"))
}
